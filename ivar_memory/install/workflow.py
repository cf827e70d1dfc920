"""The GitHub workflow that runs the gate, and its one setting: where the tool comes from."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

from ivar_memory.base.errors import BadInput
from ivar_memory.base.files import template
from ivar_memory.repo.branches import Branches
from ivar_memory.repo.git import Git
from ivar_memory.repo.hall import Hall

PATH = ".github/workflows/ivar-memory.yml"
SETTING = "IVAR_MEMORY_SOURCE"
_FORM = "URL is the https git URL of ivar-memory, and REF a tag or a full commit id."
HOW_TO_SET = f"Set {SETTING} in {PATH}, or run: ivar-memory init --ci-source URL#REF\n{_FORM}"

# It has no room for a user name, a password, a query or an expression of GitHub's.
_SOURCE = re.compile(r"(https://[\w.-]+(:\d+)?|file://)/[\w./~%+:-]+(#\w[\w./+-]*)?", re.ASCII)
_LINE = re.compile(rf"(?m)^( *{SETTING}:) *([^\r\n]*)")


class Workflow(NamedTuple):
    """`source` is None while the setting is still to be filled in."""

    path: str
    source: str | None


def workflow_text(hall: Hall, existing: str | None, source: str | None) -> str:
    """A workflow that is there stays its owners': only an empty or named source is set."""
    if source is not None and not _SOURCE.fullmatch(source):
        raise BadInput(
            "usage.invalid",
            "--ci-source is not an https or file URL that is free of credentials",
            f"Give URL#REF. {_FORM}\n"
            "For git@HOST:OWNER/NAME.git, the URL is https://HOST/OWNER/NAME.git.",
        )
    text = existing or template("ci/github.yml").replace("@BRANCH@", json.dumps(_base(hall)))
    if source := source or (None if described(text).source else installed_source()):
        return _LINE.sub(rf'\1 "{source}"', text, count=1)
    return text


def described(text: str) -> Workflow:
    line = _LINE.search(text)
    return Workflow(PATH, (line and line[2].strip("\"' ")) or None)


def lacks_source(text: str) -> bool:
    """A workflow that its owners rewrote without the setting needs none."""
    return bool(_LINE.search(text)) and not described(text).source


def installed_source() -> str | None:
    """The repository and commit that this copy was installed from, if a runner can fetch them."""
    from importlib.metadata import PackageNotFoundError, distribution

    with suppress(PackageNotFoundError, ValueError, LookupError, TypeError):
        origin = json.loads(distribution("ivar-memory").read_text("direct_url.json") or "")
        source = f"{origin['url']}#{origin['vcs_info']['commit_id']}"
        is_git = origin["vcs_info"]["vcs"] == "git" and "subdirectory" not in origin
        if is_git and source.startswith("https:") and _SOURCE.fullmatch(source):
            return source
    return None


def _base(hall: Hall) -> str:
    git = Git(hall)
    branches = Branches(git)
    found = branches.likeliest_base()
    return branches.short(hall.settings.base or (found and found[0]) or git.branch() or "main")
