"""Turning a client's own memory file into a page, which the whole team then has."""

import posixpath
import re
from datetime import datetime

from ivar_memory.authoring.draft import Draft
from ivar_memory.authoring.write import Written, write_page
from ivar_memory.pages.header import split_header
from ivar_memory.pages.model import MAX_TITLE
from ivar_memory.pages.text import normalized
from ivar_memory.sessions.native.memory_files import read_file
from ivar_memory.sessions.native.mirror import Mirror

_HEADING = re.compile(r"\s*# +(\S.*)\n?")


def promote(
    mirrors: list[Mirror], name: str, kind: str, now: datetime, title: str | None = None
) -> Written:
    """Write a page from a memory file, keeping its title and description. The file stays."""
    header = split_header(normalized(read_file(mirrors, name).content))
    fields = {key.flat().lower(): value.flat() for key, value in header.entries}
    label, description = fields.get("name", ""), fields.get("description", "")
    body, heading = header.body, _HEADING.match(header.body)
    stem = posixpath.splitext(posixpath.basename(name))[0]
    candidates = (
        fields.get("title"),
        label if " " in label else None,  # A name of one word is a slug, and says less.
        description if len(description) <= MAX_TITLE else None,
        heading[1].strip() if heading else None,
        re.sub("[-_]+", " ", label or stem),
    )
    title = title or next(filter(None, candidates), stem)
    if heading and heading[1].strip() == title:
        body = body[heading.end() :]
    if description and description != title:
        body = f"{description}\n\n{body.lstrip()}"
    return write_page(mirrors[0].hall, Draft(kind, title, body.strip("\n") or title), now)
