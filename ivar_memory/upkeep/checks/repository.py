"""The settings, the sources and git."""

import os
from collections.abc import Iterator

from ivar_memory.base.files import is_inside, read_inside
from ivar_memory.install import workflow
from ivar_memory.pages.places import scan
from ivar_memory.repo import config
from ivar_memory.repo.git import Git
from ivar_memory.repo.hall import STATE, Hall
from ivar_memory.upkeep.checks.problem import Problem


def settings_file(hall: Hall) -> Iterator[Problem]:
    settings = hall.settings
    for key in settings.unknown_keys():
        yield _unknown_key(f"memory.{key}")
    for number, source in enumerate(settings.written.get("sources") or []):
        for key in sorted(set(source) - set(config.Source.__slots__)):
            yield _unknown_key(f"memory.sources[{number}].{key}")


def _unknown_key(key: str) -> Problem:
    message = f"{config.FILE}: `{key}` is no setting, and is ignored"
    return Problem("config.key_unknown", "warning", message, "Remove it, or upgrade ivar-memory.")


def sources(hall: Hall) -> Iterator[Problem]:
    pages = scan(hall)
    for path in (source.path for source in hall.settings.sources):
        if not os.path.exists(hall.file(path)):
            code, fault = "source.missing", "is not there"
        elif not is_inside(hall.root, hall.file(path)):
            code, fault = "source.outside", "leads out of the repository, and is not read"
        elif not any(path == "." or f"{page}/".startswith(f"{path}/") for page in pages):
            code, fault = "source.empty", "holds no markdown"
        else:
            continue
        hint = f"Correct its path in {config.FILE}, or take it out of `memory.sources`."
        yield Problem(code, "warning", f"the source {path} {fault}", hint)


def history(hall: Hall) -> Iterator[Problem]:
    git = Git(hall)
    if git.run("ls-files", "-z", "--", STATE):
        message = f"{STATE}/ is local state, and git tracks files in it"
        hint = f"Run `git rm -r --cached {STATE}`, and commit. Delete what is not your own."
        yield Problem("state.committed", "warning", message, hint)
    if git.is_shallow():
        message = "this clone is shallow, so broken anchors and merge bases may be out of reach"
        hint = "Run `git fetch --unshallow`. In GitHub Actions, check out with `fetch-depth: 0`."
        yield Problem("git.shallow", "warning", message, hint)


def ci_workflow(hall: Hall) -> Iterator[Problem]:
    data = read_inside(hall.root, hall.file(workflow.PATH), config.MAX_BYTES) or b""
    if workflow.lacks_source(data.decode(errors="replace")):
        message = f"{workflow.SETTING} is empty, so the workflow cannot fetch the tool, and fails"
        yield Problem("ci.source_missing", "warning", message, workflow.HOW_TO_SET)
