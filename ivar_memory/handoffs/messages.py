"""Messages: a note to a provider or a session, which one reader takes."""

from ivar_memory.base.errors import BadInput
from ivar_memory.base.secrets.redact import env_values, redact
from ivar_memory.handoffs.queue import Item, Listing, Party, QueueAccess, check_size, put, select
from ivar_memory.handoffs.waiting import MESSAGE, WAITING
from ivar_memory.storage.observations import scrubbed

_BOXES = {
    "inbox": WAITING,
    "outbox": """kind = :kind AND expires_at > :at AND CASE WHEN :session IS NULL
        THEN :provider IS NULL OR from_provider = :provider ELSE from_session = :session END""",
}


def send(access: QueueAccess, body: str, subject: str | None, to: Party) -> Item:
    """Queue a message, redacted. It reaches its reader on any branch and in any worktree."""
    if not body.strip():
        raise BadInput("usage.invalid", "the message is empty", "Give it a body.")
    if not (to.provider or to.session):
        hint = "Say which provider or session it goes `to`."
        raise BadInput("usage.invalid", "the message has no address", hint)
    check_size(MESSAGE, (body, subject or ""))
    known = env_values(access.hall.root)
    subject, body = (redact(scrubbed(text), known) for text in (subject or "", body))
    return put(access, MESSAGE, {"subject": subject.strip() or None, "body": body}, to, None)


def list_messages(access: QueueAccess, box: str = "inbox", limit: int | None = None) -> Listing:
    """Return the messages that wait for the caller, or those that it sent, oldest first."""
    if box not in _BOXES:
        raise BadInput("usage.invalid", f"there is no box `{box[:40]}`", "Use inbox or outbox.")
    return select(access, MESSAGE, _BOXES[box], limit)
