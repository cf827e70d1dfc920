"""Git's pre-push hook: putting the gate before whatever is there, and taking it out again.

A shell script gets our lines after its first, and so keeps the name that hook managers go by.
Any other hook is renamed, and called from a script of ours.
"""

import os
import re

from ivar_memory.base.errors import BadInput
from ivar_memory.base.files import is_inside, read_inside, template, write_atomic
from ivar_memory.repo.git import Git
from ivar_memory.repo.hall import Hall

KEPT = ".before-ivar-memory"

_SHELL = re.compile(rb"#! ?\S*/(env +)?(ba|da|k|z)?sh( [^\r\n]*)?\n")
_BLOCK = re.compile(rb"(?ms)^# ivar-memory:begin.*?^# ivar-memory:end\n")
_OWN = f'#!/bin/sh\n[ ! -x "$0{KEPT}" ] || exec "$0{KEPT}" "$@"\n'.encode()


def hook_file(hall: Hall) -> str:
    """Where git looks for the hook. Raises if we may not write there."""
    if (file := _own_file(hall)) is None:
        raise BadInput(
            "hook.path_outside",
            "git's hooks lie outside this repository, where others may share them",
            "Unset core.hooksPath here, or add these lines to that pre-push hook yourself:\n"
            + template("ci/pre-push.sh").rstrip(),
        )
    if _script(file) is None and os.path.lexists(file) and os.path.lexists(file + KEPT):
        raise BadInput(
            "hook.name_taken",
            f"{file} cannot be set aside, since {file}{KEPT} is there too",
            "Delete the one that you no longer need.",
        )
    return file


def install(hall: Hall, file: str) -> list[str]:
    """Add our lines to `hook_file`, or bring them up to date. Gives the paths that changed."""
    before = _script(file)
    first, _, rest = _BLOCK.sub(b"", before or _OWN).partition(b"\n")
    script = first + b"\n" + template("ci/pre-push.sh").encode() + rest
    if script == before:
        return []
    if before is None and os.path.lexists(file):
        os.rename(file, file + KEPT)
    write_atomic(file, script, replace=True)
    if before is None:
        os.chmod(file, 0o755)
    return [_named(hall, file)]


def remove(hall: Hall) -> list[str]:
    """Leave the hook as it was before `install`. Gives the paths that changed."""
    file = _own_file(hall)
    if not file or not _BLOCK.search(before := _script(file) or b""):
        return []
    if (script := _BLOCK.sub(b"", before)) != _OWN:
        write_atomic(file, script, replace=True)
    elif os.path.lexists(file + KEPT):
        os.replace(file + KEPT, file)
    else:
        os.unlink(file)
    return [_named(hall, file)]


def _own_file(hall: Hall) -> str | None:
    named = os.fsdecode(Git(hall).run("rev-parse", "--git-path", "hooks")).rstrip("\r\n")
    folder = os.path.realpath(os.path.join(hall.root, named))
    is_own = is_inside(hall.root, folder) or is_inside(hall.common_dir, folder)
    return os.path.join(folder, "pre-push") if is_own else None


def _script(file: str) -> bytes | None:
    """The hook, if it is a shell script that git runs and that is no link."""
    if os.path.islink(file) or not os.access(file, os.X_OK):
        return None
    data = read_inside(os.path.dirname(file), file, -1)
    return data if data and _SHELL.match(data) else None


def _named(hall: Hall, file: str) -> str:
    return hall.relative(file) or file
