"""Writing a new page: whole or not at all, never over another, and only in its kind's folder."""

import hashlib
import os
from datetime import datetime
from typing import NamedTuple

from ivar_memory.authoring.draft import Draft, checked, render
from ivar_memory.authoring.existing import refuse_links
from ivar_memory.authoring.slugs import is_slug, slug_for
from ivar_memory.db import Transaction
from ivar_memory.errors import BadInput
from ivar_memory.files import write_atomic
from ivar_memory.hall import MEMORY, Hall
from ivar_memory.pages.kinds import NUMBERED, split_number
from ivar_memory.pages.place import Place
from ivar_memory.pages.places import place_of, scan
from ivar_memory.redact import env_values, find_secrets
from ivar_memory.search.index import open_index
from ivar_memory.search.indexing.background import refresh_for_hooks
from ivar_memory.search.listing import Listed
from ivar_memory.search.query import similar
from ivar_memory.sessions.journal import PAGE_WRITTEN, record


class Written(NamedTuple):
    """`similar` holds the pages that may already say the same."""

    path: str
    hash: str
    similar: list[Listed]


def write_page(
    hall: Hall, draft: Draft, now: datetime, *, replace: bool = False, session: str | None = None
) -> Written:
    """Write a page. With `replace`, it may take the place of the page that has its slug."""
    refuse_secrets(hall, draft)
    draft = checked(draft)
    data = render(draft).encode()
    slug = _slug(draft)
    folder = f"{MEMORY}/{draft.kind}"
    refuse_links(hall, folder)
    os.makedirs(hall.file(folder), exist_ok=True)
    with open_index(hall) as index:
        alike = similar(index, draft.title, draft.body or "", now)
        # Writers take turns under the index's lock, so that no two get the same number.
        with Transaction(index.db):
            path = _path(hall, draft, slug, replace)
            refuse_links(hall, path)
            try:
                write_atomic(hall.file(path), data, replace=replace)
            except FileExistsError:
                raise _exists(path) from None
    refresh_for_hooks(hall)
    record(hall, PAGE_WRITTEN, f"{path}: {draft.title}", now, session=session, data={"path": path})
    return Written(path, content_hash(data), [page for page in alike if page.path != path])


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _slug(draft: Draft) -> str:
    if draft.slug is None:
        if slug := slug_for(draft.title):
            return slug
        raise _bad_slug("the title has no letter or digit to name the file by", "a-few-words")
    if not is_slug(draft.slug):
        message = f"`{draft.slug[:80]}` is no slug: those are lower-case words joined by hyphens"
        raise _bad_slug(message, slug_for(draft.slug.removesuffix(".md")) or "a-few-words")
    return draft.slug


def _path(hall: Hall, draft: Draft, slug: str, replace: bool) -> str:
    places = (place_of(path, hall.settings) for path in sorted(scan(hall)))
    peers = [place for place in places if place and place.kind == draft.kind]
    peers = [place for place in peers if not place.in_source]
    if draft.kind in NUMBERED:
        slug = _numbered(slug, peers, given=draft.slug is not None, replace=replace)
    same = next((place.path for place in peers if place.slug.lower() == slug), None)
    if same and not replace:
        raise _exists(same)
    if same and draft.kind == "update":
        raise BadInput(
            "page.append_only",
            f"{same} records what a feature did, and is never replaced",
            "Write a new update page.",
        )
    return same or f"{MEMORY}/{draft.kind}/{slug}.md"


def _numbered(slug: str, peers: list[Place], *, given: bool, replace: bool) -> str:
    """`slug` with the next number, unless it means a page that has one."""
    taken = [(*split_number(place.slug), place.slug.lower()) for place in peers]
    for _, rest, whole in reversed(taken):
        if (given and whole == slug) or (replace and rest == slug):
            return whole
    following = max((number or 0 for number, _, _ in taken), default=0) + 1
    if given and slug.startswith(("0", f"{following}-")):  # The author guessed at the number.
        slug = split_number(slug)[1]
    return f"{following:03}-{slug}"


def refuse_secrets(hall: Hall, draft: Draft) -> None:
    """This comes first, because other refusals quote what they were given."""
    known = env_values(hall.root)
    related = [text for relation in draft.relations for text in relation]
    fields = [draft.kind, draft.title, draft.slug, draft.expires_at, *draft.tags, *related]
    for text in (draft.body or "", "\n".join(filter(None, fields))):
        for secret in find_secrets(text, known):
            if secret.sure:
                line = text.count("\n", 0, secret.start) + 1
                where = f"line {line} of the body" if text is draft.body else "the title or a field"
                raise BadInput(
                    "lint.secret",
                    f"{where} holds a secret ({secret.label}), so no page was written",
                    "Write a placeholder such as <your-key>, or say where the secret is kept.",
                )


def _exists(path: str) -> BadInput:
    return BadInput("page.exists", f"{path} already exists", "Edit it, or choose another slug.")


def _bad_slug(message: str, example: str) -> BadInput:
    return BadInput("page.slug_invalid", message, f"Give a slug such as `{example}`.")
