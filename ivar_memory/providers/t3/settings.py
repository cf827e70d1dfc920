"""T3 Code. It runs other clients, whose own hooks record its threads."""

from ivar_memory.providers.interface import Client

CLIENT = Client(
    title="T3 Code",
    signs=("t3.json",),
    commands=("t3",),
    parts=(),
    approval="It runs other clients: take the step for each in that client itself.",
    wraps=("claude-code", "codex"),
    why_not_launchable="T3 Code starts other clients itself",
)
