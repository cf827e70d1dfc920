"""OMP. It has no command hooks, so an extension calls the tool."""

from ivar_memory.providers.interface import Client, Instructions, Plugin, Server

CLIENT = Client(
    title="OMP",
    signs=(".omp",),
    commands=("omp",),
    parts=(
        Plugin((".omp/extensions/ivar-memory.js",), "omp.js"),
        Server((".omp/mcp.json",)),
        # It reads CLAUDE.md only while there is no AGENTS.md, so a new one would hide that.
        Instructions(("AGENTS.md", "CLAUDE.md")),
    ),
    approval="Start it at the top of the repository.",
)
