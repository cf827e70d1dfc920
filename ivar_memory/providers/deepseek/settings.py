"""DeepSeek Harness. A patch loads its bridge for Claude-shaped hooks. Timeouts are in seconds."""

from ivar_memory.providers.interface import Client, Hook, Hooks, Instructions, Plugin

PATCH = ".dsh/ivar-memory.patch.yml"
HOOKS = (
    Hook("SessionStart", "capture", 10),
    Hook("SessionStart", "brief", 10),
    Hook("UserPromptSubmit", "capture", 10),
    Hook("UserPromptSubmit", "recall", 10),
    Hook("PostToolUse", "capture", 10),
    Hook("PostToolUse", "recall", 10),
)

CLIENT = Client(
    title="DeepSeek Harness",
    signs=(".dsh",),
    commands=("dsh",),
    parts=(
        Hooks((".dsh/hooks.json",), "deepseek", HOOKS),
        Plugin((PATCH,), "deepseek.yml"),
        Instructions(("AGENTS.md",)),
    ),
    approval=f"Start it at the top of the repository, with `--patch {PATCH}`.",
    why_not_launchable="no way is known to hand DeepSeek Harness a role for one run",
)
