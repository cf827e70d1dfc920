"""T3 Code's payloads: the clients that it runs send Claude Code's shape."""

from ivar_memory.providers import claude_shaped

read, reply = claude_shaped.read, claude_shaped.reply
