"""What a session did, as the title and the text of its page. No model is involved."""

import re
from collections.abc import Iterable
from string import Template
from typing import NamedTuple

from ivar_memory.base.files import template
from ivar_memory.base.records import counted
from ivar_memory.sessions.checkpoint import files_written
from ivar_memory.sessions.timeline import Observation
from ivar_memory.storage.events import PROMPTED, TOOL

# With these, the longest page stays far below the limit for pages.
_MAX_ITEMS = 30
_ITEM_LENGTH = 400
_TITLE_LENGTH = 70


class Summary(NamedTuple):
    title: str
    body: str


def summarise(events: list[Observation]) -> Summary | None:
    """Return the summary, or None if the session had only one prompt, or only read without one."""
    prompts = [each.text for each in events if each.event == PROMPTED]
    tools = [each for each in events if each.event == TOOL]
    failures = [each.text for each in tools if each.data.get("failed")]
    outcomes = [each for each in events if not each.event.startswith(("session.", "memory."))]
    worked = any(each.data.get("action") in ("edit", "shell") for each in tools)
    if not (worked or failures or outcomes or (prompts and len(prompts) + len(tools) > 1)):
        return None

    first, last = events[0], events[-1]
    provider = next((each.provider for each in events if each.provider), "an agent")
    title = _one_line(prompts[0], _TITLE_LENGTH) if prompts else ""
    title = title or f"Session of {first.at[:10]}"
    features = ", ".join(dict.fromkeys(each.feature for each in events if each.feature))
    where = f" on {features}" if features else ""
    summary = (
        f"Session {first.session} in {provider}{where}, "
        f"{_minute(first.at)} to {_minute(last.at)} UTC: "
        f"{counted(len(prompts), 'prompt')}, {counted(len(tools), 'tool call')}."
    )
    body = Template(template("session.md")).substitute(
        title=_escaped(title),
        summary=_escaped(_one_line(summary, _ITEM_LENGTH)),
        prompts=_bullet_list(prompts),
        files=_bullet_list(file for tool in tools for file in files_written(tool.data)),
        failures=_bullet_list(failures),
        delivery=_bullet_list(f"{each.event}: {each.text}" for each in outcomes),
    )
    return Summary(title, body)


def _bullet_list(texts: Iterable[str]) -> str:
    items = [f"- {_escaped(_one_line(text, _ITEM_LENGTH))}" for text in dict.fromkeys(texts)]
    if len(items) > _MAX_ITEMS:
        items[_MAX_ITEMS // 2 : -_MAX_ITEMS // 2] = [f"- … and {len(items) - _MAX_ITEMS:,} more"]
    return "\n".join(items) or "None."


def _one_line(text: str, length: int) -> str:
    line = " ".join(text.split())
    line = line if len(line) <= length else line[: length - 1].rstrip() + "…"
    return "".join(letter if letter.isprintable() else " " for letter in line)


def _escaped(line: str) -> str:
    """Escape a line so that it opens no HTML, link, heading or code block in the page."""
    return re.sub(r"<|(?<=\])\(|(?<=\[)\[|^[#`~]", r"\\\g<0>", line)


def _minute(at: str) -> str:
    return at[:16].replace("T", " ")
