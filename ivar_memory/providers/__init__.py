"""Agent clients: what their hooks send, how they are wired, and how they are launched."""

# Each client's name, which is also that of its module in `settings/`, and the module here that
# reads its payloads.
PROVIDERS = {
    "claude-code": "claude_code",
    "codex": "codex",
    "gemini": "gemini",
    "opencode": "opencode",
    "omp": "omp",
    "cursor": "cursor",
    "t3": "claude_shaped",
    "deepseek": "deepseek",
}
