"""What a conversation has been offered, and how much in this turn. Hooks import this module.

Hooks for parallel tool calls run at once, and must not wait for a lock. So each appends its claim
to a log and then replays the log: all of them come to the same answer about who won what.
"""

import json
import os
from collections.abc import Sequence

from ivar_memory.repo.hall import Hall, prepare_state, refuse_link
from ivar_memory.sessions.spool import append_bytes, checksum

Claim = tuple[str, int, int]  # A key, its size, and the limit on the turn's total size.

OVERFLOW_SUFFIX = ".md"  # Files beside the logs, with context too long to inject.
_SUFFIX = ".v1.log"
_NEW_TURN = b"turn"
_MAX_BYTES = 1 << 20


class OfferLog:
    """The log of what one conversation has been offered.

    `made` holds the keys that were offered, and `used` counts this turn's characters. `standing`
    holds a digest of each block of standing context, as it was last injected.
    """

    def __init__(self, hall: Hall, session: str, subagent: str = "") -> None:
        self._hall = hall
        self._file = os.path.join(offers_folder(hall), checksum(f"{session}\0{subagent}") + _SUFFIX)
        self.made: set[str] = set()
        self.used = 0
        self.standing: dict[str, str] = {}
        self._replay()

    def start_turn(self) -> None:
        if self.used:
            self._append(_NEW_TURN)
            self.used = 0

    def note_standing(self, digests: dict[str, str]) -> None:
        if digests != self.standing:
            self._append(json.dumps(digests).encode())
            self.standing = digests

    def forget(self) -> None:
        """Empty the log. After a compaction, the agent no longer has what it was given."""
        if os.path.lexists(self._file):
            os.unlink(self._file)
        self._replay()

    def claim(self, claims: Sequence[Claim], overhead: int = 0) -> list[str]:
        """Return the keys that this caller may offer. `overhead` is counted only once."""
        fits = [key for key, size, room in claims if self.used + overhead + size <= room]
        if self.made.issuperset(fits):
            return []
        caller = os.urandom(6).hex()
        self._append(json.dumps([caller, overhead, claims]).encode())
        return self._replay().get(caller, [])

    def _append(self, line: bytes) -> None:
        prepare_state(self._hall.shared_state)
        os.makedirs(os.path.dirname(self._file), mode=0o700, exist_ok=True)
        append_bytes(self._file, b"\n%b\n" % line, _MAX_BYTES)

    def _replay(self) -> dict[str, list[str]]:
        self.made, self.used, self.standing = set(), 0, {}
        won: dict[str, list[str]] = {}
        for line in self._lines():
            if line == _NEW_TURN:
                self.used = 0
                continue
            try:
                if isinstance(record := json.loads(line), dict):
                    self.standing = record
                    continue
                caller, overhead, claims = record
                for key, size, room in claims:
                    if key not in self.made and self.used + overhead + size <= room:
                        self.made.add(key)
                        self.used, overhead = self.used + overhead + size, 0
                        won.setdefault(caller, []).append(key)
            except (ValueError, TypeError, ArithmeticError, RecursionError):
                continue  # Torn or garbled.
        return won

    def _lines(self) -> list[bytes]:
        refuse_link(self._file)
        try:
            with open(self._file, "rb") as log:
                return [line for line in log.read(_MAX_BYTES).split(b"\n") if line]
        except (FileNotFoundError, NotADirectoryError):
            return []


def offers_folder(hall: Hall) -> str:
    return hall.shared_file("offers")


def remove_logs_before(hall: Hall, seconds: float) -> None:
    """Delete the logs that were last written to before this time."""
    logs = offers_folder(hall)
    for name in os.listdir(logs) if os.path.isdir(logs) else ():
        file = os.path.join(logs, name)
        try:
            if name.endswith((_SUFFIX, OVERFLOW_SUFFIX)) and os.lstat(file).st_mtime < seconds:
                os.unlink(file)
        except OSError:  # Another sweep was first, or the next one tries again.
            continue
