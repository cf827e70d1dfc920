"""Writing and updating session pages, without losing what a person added to them."""

import json
import re
import sqlite3
from datetime import datetime, timedelta

from ivar_memory.base.files import write_atomic
from ivar_memory.base.text import decode
from ivar_memory.pages.expiry import timestamp
from ivar_memory.pages.sessions import is_session_path, session_file, session_path
from ivar_memory.repo.hall import Hall
from ivar_memory.sessions.active import SESSION_STATE, state_parameters
from ivar_memory.sessions.retention import KEPT_DAYS
from ivar_memory.sessions.spool import checksum
from ivar_memory.sessions.summary import Summary, summarise
from ivar_memory.sessions.timeline import session_observations
from ivar_memory.storage.memory_db import is_copy
from ivar_memory.storage.sqlite import Transaction

_START = "<!-- ivar-memory:generated v1 {} -->"
_END = "<!-- /ivar-memory:generated -->"
_GENERATED = re.compile(rf"(?ms)^{_START.format('([0-9a-f]+)')}\n(.*?)^{_END}$\n?")
_HEADER = re.compile(r"(?s)\s*---\n.*?\n---\n")
_EXPIRY = re.compile(r"(?m)^expires_at: (\d{4}-\d\d-\d\dT[\d:]{8}Z)$")


def write_due_pages(hall: Hall, db: sqlite3.Connection, now: datetime) -> list[str]:
    """Write the page of each ended or idle session that has new events, and return their paths.

    With none due, this is one small query. A page that cannot be written stays due: the others are
    written, and then its error is raised.
    """
    due = f"SELECT id FROM sessions WHERE page_due AND {SESSION_STATE} != 'active'"
    sessions = db.execute(due, state_parameters(now)).fetchall()
    if not sessions or is_copy(db):
        return []
    paths, failures = [], []
    for (session,) in sessions:
        try:
            paths.append(write_session_page(hall, db, session))
        except OSError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    return [path for path in paths if path]


def write_session_page(hall: Hall, db: sqlite3.Connection, session: str) -> str | None:
    """Bring a session's page up to date, and return its path. A trivial session has none."""
    with Transaction(db):
        row = db.execute(
            "SELECT provider, first_at, last_at, page, page_due FROM sessions WHERE id = ?",
            (session,),
        ).fetchone()
        if row is None:
            return None
        provider, first_at, last_at, slug, is_due = row
        if is_due and (summary := summarise(session_observations(db, session, None).observations)):
            words = re.findall("[a-z0-9]+", f"{first_at[:10]} {provider or ''}"[:40].lower())
            if not is_session_path(session_path(slug or "")):
                slug = "-".join((*words, checksum(session)[-10:]))
            expiry = timestamp(datetime.fromisoformat(last_at) + timedelta(days=KEPT_DAYS))
            _write(session_file(hall, session_path(slug)), summary, expiry)
        db.execute("UPDATE sessions SET page = ?, page_due = 0 WHERE id = ?", (slug, session))
    return session_path(slug) if slug else None


def _write(file: str, summary: Summary, expiry: str) -> None:
    try:
        with open(file, "rb") as stream:
            old = decode(stream.read(), "surrogateescape")
    except FileNotFoundError:
        old = ""
    except UnicodeDecodeError as error:
        raise OSError(f"{file} is not text, so it is left as it is") from error
    text = _merged(
        old.replace("\r\n", "\n") if old.strip() else _new_page(summary, expiry), summary
    )
    text = _EXPIRY.sub(lambda found: f"expires_at: {max(found[1], expiry)}", text, count=1)
    text = text.replace("\n", "\r\n") if "\r\n" in old else text
    write_atomic(file, text.encode(errors="surrogateescape"), replace=True)


def _new_page(summary: Summary, expiry: str) -> str:
    title = json.dumps(summary.title, ensure_ascii=False)
    header = f"---\ntitle: {title}\nkind: session\npinned: false\nexpires_at: {expiry}\n---\n"
    return f"{header}{_generated_block('')}\n## Notes\n"


def _generated_block(body: str) -> str:
    return f"{_START.format(checksum(body))}\n{body}{_END}\n"


def _merged(old: str, summary: Summary) -> str:
    """Return the page with a new generated block. Edits inside the old one move to the end."""
    if found := _GENERATED.search(old):
        before, after = old[: found.start()], old[found.end() :]
        edited = "" if checksum(found[2]) == found[1] else found[2]
    else:
        before = header[0] if (header := _HEADER.match(old)) else ""
        edited, after = old[len(before) :], ""
    fresh = {*summary.body.split("\n"), _END}
    own = [
        line
        for line in edited.split("\n")
        if line not in fresh and not re.fullmatch(_START.format(".*"), line)
    ]
    moved = "\n" + "\n".join(own) + "\n" if own else ""
    return before + _generated_block(summary.body) + after + moved
