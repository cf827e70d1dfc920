"""Keeping secrets out of findings, which quote pages, code and commit messages."""

from collections.abc import Sequence

from ivar_memory.base.secrets.redact import env_values, redact
from ivar_memory.repo.hall import Hall
from ivar_memory.statements.model import Finding

_CUT_AT = 400  # A finding keeps no more of its line.

Known = Sequence[tuple[str, str, bool]]


def redacted_findings(hall: Hall, findings: Sequence[Finding]) -> list[Finding]:
    known = env_values(hall.root) if findings else ()
    return [_finding(finding, known) for finding in findings]


def is_redacted(text: str) -> bool:
    return "[REDACTED:" in text


def _finding(finding: Finding, known: Known) -> Finding:
    line = _line(finding.page_text, known)
    # Some values are known to be secrets only by what stands beside them.
    if finding.text in finding.page_text and finding.text not in line and is_redacted(line):
        known = [*known, (finding.text, "secret", True)]
    since = finding.since
    return finding._replace(
        page_text=line,
        text=redact(finding.text, known),
        message=redact(finding.message, known),
        cause=redact(finding.cause, known),
        fix=finding.fix and redact(finding.fix, known),
        nearest=finding.nearest and redact(finding.nearest, known),
        since=since and since._replace(subject=redact(since.subject, known)),
        diff=tuple(redact(each, known) for each in finding.diff),
    )


def _line(text: str, known: Known) -> str:
    """The last word of a line that was cut may be the start of a secret, so it is left out."""
    if len(text) >= _CUT_AT:
        text = text.rpartition(" ")[0] + " …"
    return redact(text, known)
