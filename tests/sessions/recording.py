"""Spooling events as the hooks do, at any time."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from ivar_memory.sessions import spool
from ivar_memory.sessions.recording import open_observations
from ivar_memory.sessions.timeline import list_sessions, timeline
from ivar_memory.storage.events import ENDED, PROMPTED, STARTED, TOOL, Event


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def emit(repo, event, text="", at=None, session="s1", **data):
    seconds = (at or ago()).timestamp()
    spool.append(repo.hall, Event(repo.hall, event, text, seconds, session, "codex", data))


def converse(repo, at=None, session="s1", prompt="Mend the pool timeout", ends=True):
    emit(repo, STARTED, "startup", at, session)
    emit(repo, PROMPTED, prompt, at, session)
    emit(repo, TOOL, "Edit src/pool.py", at, session, action="edit", files=["src/pool.py"])
    emit(repo, TOOL, "Bash pytest\nKeyError: zebra", at, session, action="shell", failed=True)
    if ends:
        emit(repo, ENDED, "exit", at, session)


def stored(repo, now=None):
    with open_observations(repo.hall, now or ago()) as db:
        return timeline(db, 10**9).events[::-1]


def sessions(repo, now=None):
    with open_observations(repo.hall, now or ago()) as db:
        return list_sessions(db, now or ago()).sessions


def spool_files(repo):
    return sorted(Path(spool.spool_folder(repo.hall)).glob("*"))
