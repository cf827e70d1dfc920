"""Cursor. Timeouts are in seconds.

It hands over a payload by appending a here-document to the command, which only the command's last
part would get. So ours has one part and no guard. Cursor goes on after any status but 2.
"""

from ivar_memory.providers.interface import Client, Hook, Hooks, Instructions, Server

HOOKS = (
    Hook("sessionStart", "capture", 10),
    Hook("sessionStart", "brief", 10),
    Hook("beforeSubmitPrompt", "capture", 10),
    Hook("beforeSubmitPrompt", "recall", 10),
    Hook("postToolUse", "capture", 10),
    Hook("postToolUse", "recall", 10),
    Hook("postToolUseFailure", "capture", 10),
    Hook("postToolUseFailure", "recall", 10),
    Hook("sessionEnd", "capture", 3),
)

CLIENT = Client(
    title="Cursor",
    signs=(".cursor", ".cursorrules"),
    commands=("cursor", "cursor-agent"),
    parts=(
        Hooks((".cursor/hooks.json",), "cursor", HOOKS, str, grouped=False, blank={"version": 1}),
        Server((".cursor/mcp.json",)),
        Instructions(("AGENTS.md",)),
    ),
    approval="Trust the workspace, and enable the server in its settings or with "
    "`agent mcp enable ivar-memory`.",
)
