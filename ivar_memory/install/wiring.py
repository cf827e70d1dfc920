"""Wiring agent clients to the tool, and unwiring them. Every edit is made, or none."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ivar_memory.base.errors import BadInput, EnvironmentFailure
from ivar_memory.install import clients, pre_push, undo_notes
from ivar_memory.install.formats import parts
from ivar_memory.install.formats.pending_edit import PendingEdit, write_all
from ivar_memory.install.formats.text import Unsafe
from ivar_memory.providers import PROVIDERS
from ivar_memory.providers.interface import PROGRAM, Instructions, Part
from ivar_memory.repo import config
from ivar_memory.repo.hall import Hall


class Wired(NamedTuple):
    """A client, and the step that only the person can take, if there is one."""

    name: str
    title: str
    approval: str | None


class Wiring(NamedTuple):
    """`available` names the clients that are installed here and not wired."""

    changed: list[str]
    ignored: list[str]  # Those of `changed` that git ignores, so a commit would not share them.
    providers: list[Wired]
    available: list[str]
    on_path: bool


class Unwiring(NamedTuple):
    changed: list[str]


def sync(hall: Hall, providers: Sequence[str] = (), search_path: str = "") -> Wiring:
    """Wire `providers`, or the clients in use, in a hall that has been set up."""
    if config.document(config.read(hall.root)).get("memory") is None:
        raise BadInput(
            "hall.not_initialized",
            f"This repository is not set up: {config.FILE} has no `memory` key",
            "Run `ivar-memory init`, which also wires the clients.",
        )
    return wire(hall, providers, search_path)


def wire(
    hall: Hall, providers: Sequence[str], search_path: str, also: Sequence[PendingEdit] = ()
) -> Wiring:
    """Add our entries to the clients' files. The drafts in `also` share their fate."""
    names = clients.chosen(hall, providers, search_path)
    files = _Files(hall)
    for part in _parts_of(names):
        files.add(_destination(hall, part), part)
    files.refuse_unsafe()
    if notes := dict(files.notes()):
        kept = undo_notes.load(hall) | notes
        undo_notes.save(hall, {path: note for path, note in kept.items() if note})
    changed = write_all([*also, *files.drafts.values()])
    return Wiring(
        changed,
        _ignored(hall, changed),
        [Wired(name, clients.client(name).title, clients.client(name).approval) for name in names],
        [n for n in clients.installed(search_path) if n not in names and not is_wired(hall, n)],
        clients.is_installed(PROGRAM, search_path),
    )


def unwire(hall: Hall, providers: Sequence[str] = ()) -> Unwiring:
    """Take our entries out of the files of `providers`, or of every client and git's hook."""
    names = clients.chosen(hall, providers, "") if providers else list(PROVIDERS)
    staying = _parts_of(name for name in PROVIDERS if name not in names and is_wired(hall, name))
    needed = {_real(hall, _destination(hall, part)) for part in staying}
    files = _Files(hall)
    for part in _parts_of(names):
        for path in dict.fromkeys([*part.paths, _destination(hall, part)]):
            if _real(hall, path) not in needed:
                files.remove(path, part)
    files.refuse_unsafe()
    notes = undo_notes.load(hall)
    for draft in files.drafts.values():
        if draft.text != draft.before:
            draft.text = undo_notes.restored(draft.text, notes.pop(draft.path, None))
    changed = write_all(files.drafts.values())
    undo_notes.save(hall, notes)
    return Unwiring(changed if providers else changed + pre_push.remove(hall))


class _Files:
    """The drafts of one run, by real name, since a file can hold several parts or have links."""

    def __init__(self, hall: Hall) -> None:
        self.hall = hall
        self.drafts: dict[str, PendingEdit] = {}
        self._added: dict[str, list[Part]] = {}
        self._unsafe: dict[str, tuple[str, str | None]] = {}

    def add(self, path: str, part: Part) -> None:
        try:
            draft = self._open(path)
            if not draft.is_utf8 and not isinstance(part, Instructions):
                raise Unsafe("is not in UTF-8, which the client needs")
            draft.text = parts.add(draft.text, part)
            self._added.setdefault(draft.file, []).append(part)
        except Unsafe as cause:
            _, lines = self._unsafe.get(path, ("", None))
            self._unsafe[path] = (str(cause), parts.add(lines, part))

    def remove(self, path: str, part: Part) -> None:
        with suppress(Unsafe):  # What cannot be opened, we never wrote to.
            draft = self._open(path)
            try:
                draft.text = parts.remove(draft.text, part)
            except Unsafe as cause:
                self._unsafe[path] = (str(cause), None)

    def refuse_unsafe(self) -> None:
        if not self._unsafe:
            return
        causes = "; ".join(f"{path} {cause}" for path, (cause, _) in self._unsafe.items())
        steps = "\n".join(
            f"Mend {path} and run this again, or add these lines to it yourself:\n{lines.rstrip()}"
            if lines
            else f"Mend {path} and run this again, or delete its {PROGRAM} entries yourself."
            for path, (_, lines) in self._unsafe.items()
        )
        raise BadInput("provider.settings_unsafe", f"Nothing was changed: {causes}", steps)

    def notes(self) -> Iterator[tuple[str, object]]:
        """For each file that gets its first entries: what a removal would have to be told."""
        for file, added in self._added.items():
            draft = self.drafts[file]
            if draft.text != draft.before and _without(draft.before, added) == draft.before:
                left = _without(draft.text, added)
                exact = draft.before is None or left == draft.before
                yield draft.path, None if exact else undo_notes.note(draft.before or "", left)

    def _open(self, path: str) -> PendingEdit:
        draft = PendingEdit(self.hall, path)
        return self.drafts.setdefault(draft.file, draft)


def _ignored(hall: Hall, paths: list[str]) -> list[str]:
    from ivar_memory.repo.git import Git

    try:
        listed = paths and Git(hall).ask("check-ignore", "--", *(f"./{path}" for path in paths))
    except EnvironmentFailure:  # The files are written, and this is only advice.
        return []
    return [path for path in paths if f"./{path}" in (listed or "").splitlines()]


def _parts_of(names: Iterable[str]) -> list[Part]:
    return [part for name in names for part in clients.client(name).parts]


def _without(text: str | None, added: Iterable[Part]) -> str | None:
    for part in added:
        text = parts.remove(text, part)
    return text


def _destination(hall: Hall, part: Part) -> str:
    """A file of instructions that stands for another gets the block through that, and only once."""
    path = clients.place(hall, part)
    try:
        text = (PendingEdit(hall, path).text or "") if isinstance(part, Instructions) else ""
    except Unsafe:
        return path
    if re.fullmatch(r"[\w./-]+\.md", text):  # A link, as git checks it out on Windows.
        other = posixpath.normpath(posixpath.join(posixpath.dirname(path), text))
    elif PROGRAM not in text and re.search(r"(?m)^@(\.\.?/)?AGENTS\.md[ \t\r]*$", text):
        other = "AGENTS.md"
    else:
        return path
    return other if os.path.isfile(hall.file(other)) else path


def is_wired(hall: Hall, name: str) -> bool:
    for part in clients.client(name).parts:
        with suppress(Unsafe):
            text = PendingEdit(hall, clients.place(hall, part)).text
            if not isinstance(part, Instructions) and parts.remove(text, part) != text:
                return True
    return False


def _real(hall: Hall, path: str) -> str:
    return os.path.realpath(hall.file(path))
