"""Agent clients: what their hooks send, how they are wired, and how they are launched."""

# Each client's name, and its folder here.
PROVIDERS = {
    "claude-code": "claude_code",
    "codex": "codex",
    "gemini": "gemini",
    "opencode": "opencode",
    "omp": "omp",
    "cursor": "cursor",
    "t3": "t3",
    "deepseek": "deepseek",
}
