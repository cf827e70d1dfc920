"""Adding and removing each kind of part. Adding twice changes nothing; removing undoes it."""

from ivar_memory.base.files import template
from ivar_memory.install.formats import instructions, json_settings, toml_settings
from ivar_memory.install.formats.text_edits import Unsafe, match_line_ends
from ivar_memory.providers.interface import Hooks, Instructions, Part, Plugin, Server

_PLUGIN_MARK = "Written by `ivar-memory sync`"


def add(text: str | None, part: Part) -> str:
    match part:
        case Instructions():
            return instructions.add(text)
        case Plugin():
            if text and not _is_our_plugin(text):
                raise Unsafe("was not written by ivar-memory")
            return match_line_ends(text or "", template(f"agents/{part.template}"))
        case Hooks():
            return json_settings.add_hooks(text, part)
        case Server() if part.paths[0].endswith(".toml"):
            return toml_settings.add_server(text, part)
    return json_settings.add_server(text, part)


def remove(text: str | None, part: Part) -> str | None:
    """Return `text` without our entries, or None if the file held nothing else."""
    if text is None or "ivar-memory" not in text:
        return text
    match part:
        case Instructions():
            return instructions.remove(text)
        case Plugin():
            return None if _is_our_plugin(text) else text
        case Hooks():
            return json_settings.remove_hooks(text, part)
        case Server() if part.paths[0].endswith(".toml"):
            return toml_settings.remove_server(text, part)
    return json_settings.remove_server(text, part)


def _is_our_plugin(text: str) -> bool:
    return _PLUGIN_MARK in text.partition("\n")[0]
