"""What stands between this hall and a memory that works, and mending what is safe to mend."""

from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from typing import NamedTuple

from ivar_memory.base.user import User
from ivar_memory.repo.hall import Hall
from ivar_memory.upkeep.checks import local, pages, repository, semantic, sessions
from ivar_memory.upkeep.checks import user as users
from ivar_memory.upkeep.checks.problem import Problem, attempt
from ivar_memory.upkeep.checks.wiring import wiring_findings


class Diagnosis(NamedTuple):
    """`findings` are what is still wrong; `ok` is false when one of them is an error."""

    ok: bool
    findings: list[Problem]
    fixed: list[Problem]


def doctor(
    hall: Hall, now: datetime, search_path: str = "", *, fix: bool = False, user: User | None = None
) -> Diagnosis:
    """Run every check. Without `fix`, nothing is drained or mended; with it, only local state."""
    checks = [partial(check, hall) for check in _CHECKS]
    checks.append(partial(wiring_findings, hall, search_path))
    checks += [partial(check, hall, now) for check in _CHECKS_IN_TIME]
    mends = _mends(hall, now)
    if user:
        checks.append(partial(users.database, user))
        mends[users.CORRUPT] = partial(users.set_database_aside, user)
    findings, fixed = _examine(checks), []
    if fix and (mendable := [finding for finding in findings if finding.code in mends]):
        needed = dict.fromkeys(mends[finding.code] for finding in mendable)
        trouble = [finding for mend in needed for finding in attempt(mend)]
        findings = _examine(checks, trouble)
        fixed = [finding for finding in mendable if finding not in findings]
    return Diagnosis(all(finding.severity != "error" for finding in findings), findings, fixed)


def _examine(
    checks: Iterable[Callable[[], Iterable[Problem]]], known: Iterable[Problem] = ()
) -> list[Problem]:
    # Several checks can trip over the same fault, such as settings that do not parse.
    findings = dict.fromkeys((*(found for check in checks for found in attempt(check)), *known))
    return sorted(findings, key=lambda finding: finding.severity != "error")


def _mends(hall: Hall, now: datetime) -> dict[str, Callable[[], None]]:
    settle = partial(sessions.settle, hall, now)
    clear_failures = partial(sessions.clear_failures, hall, now)
    return {
        "index.damaged": partial(local.rebuild_index, hall),
        "state.exposed": partial(local.hide_state, hall),
        "memory.db_corrupt": partial(sessions.set_database_aside, hall, now),
        "memory.retention_overdue": settle,
        "memory.spool_orphan": settle,
        "memory.spool_dropped": partial(sessions.clear_drops, hall, now),
        "memory.drain_failed": clear_failures,
        "memory.hook_failed": clear_failures,
    }


_CHECKS = (
    repository.settings_file,
    repository.sources,
    repository.history,
    repository.ci_workflow,
    pages.invalid_pages,
    pages.uncommitted_pages,
    local.index_file,
    local.privacy,
    semantic.meaning,
)
_CHECKS_IN_TIME = (sessions.database, sessions.spooled, sessions.failures)
