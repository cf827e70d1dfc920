"""The Python API, for programs that call a model themselves."""

import os
import time

from ivar_memory.base.errors import BadInput
from ivar_memory.base.user import User
from ivar_memory.context.standing.compose import compose, text_of
from ivar_memory.context.standing.entries import Audience, EntryStore
from ivar_memory.repo.hall import find_hall
from ivar_memory.storage.events import timestamp


def augment(
    base: str, agent: str | None, session: str | None, folder: str | None, query: str
) -> str:
    try:
        hall = find_hall(folder or ".", os.environ)
    except BadInput:
        if folder:
            raise
        hall = None
    user = User(os.environ)
    with EntryStore(hall, user) as entry_store:
        blocks = compose(entry_store, Audience(user.agent(agent), session or ""), query)
        entry_store.count_recall(
            (e for block in blocks for e in block.entries), timestamp(time.time())
        )
        return "\n\n".join(filter(None, [base, text_of(entry_store, blocks)]))
