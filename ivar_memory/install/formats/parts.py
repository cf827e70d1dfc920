"""The edit for each kind of part. Adding twice changes nothing, and removing undoes adding."""

from ivar_memory.install.formats import instructions, json_settings, plugin, toml_settings
from ivar_memory.providers.interface import Hooks, Instructions, Part, Plugin, Server


def add(text: str | None, part: Part) -> str:
    match part:
        case Instructions():
            return instructions.add(text)
        case Plugin():
            return plugin.add(text, part)
        case Hooks():
            return json_settings.add_hooks(text, part)
        case Server() if part.paths[0].endswith(".toml"):
            return toml_settings.add_server(text, part)
    return json_settings.add_server(text, part)


def remove(text: str | None, part: Part) -> str | None:
    """None when nothing but our entries was in the file."""
    if text is None or "ivar-memory" not in text:
        return text
    match part:
        case Instructions():
            return instructions.remove(text)
        case Plugin():
            return plugin.remove(text)
        case Hooks():
            return json_settings.remove_hooks(text, part)
        case Server() if part.paths[0].endswith(".toml"):
            return toml_settings.remove_server(text, part)
    return json_settings.remove_server(text, part)
