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

ORIGINAL_SUFFIX = ".before-ivar-memory"

_SHELL = re.compile(rb"#! ?\S*/(env +)?(ba|da|k|z)?sh( [^\r\n]*)?\n")
_BLOCK = re.compile(rb"(?ms)^# ivar-memory:begin.*?^# ivar-memory:end\n")
_WRAPPER = (
    f'#!/bin/sh\n[ ! -x "$0{ORIGINAL_SUFFIX}" ] || exec "$0{ORIGINAL_SUFFIX}" "$@"\n'.encode()
)


def hook_file(hall: Hall) -> str:
    """Return the path of the pre-push hook. Raises BadInput if we must not write there."""
    if (file := _hook_in_repository(hall)) is None:
        raise BadInput(
            "hook.path_outside",
            "git's hooks lie outside this repository, where others may share them",
            "Unset core.hooksPath here, or add these lines to that pre-push hook yourself:\n"
            + template("ci/pre-push.sh").rstrip(),
        )
    if _script(file) is None and os.path.lexists(file) and os.path.lexists(file + ORIGINAL_SUFFIX):
        raise BadInput(
            "hook.name_taken",
            f"{file} cannot be set aside, since {file}{ORIGINAL_SUFFIX} is there too",
            "Delete the one that you no longer need.",
        )
    return file


def install(hall: Hall, file: str) -> list[str]:
    """Add or update our lines in the hook `file`, and return the paths that changed."""
    before = _script(file)
    first, _, rest = _BLOCK.sub(b"", before or _WRAPPER).partition(b"\n")
    script = first + b"\n" + template("ci/pre-push.sh").encode() + rest
    if script == before:
        return []
    if before is None and os.path.lexists(file):
        os.rename(file, file + ORIGINAL_SUFFIX)
    write_atomic(file, script, replace=True)
    if before is None:
        os.chmod(file, 0o755)
    return [hall.relative(file) or file]


def remove(hall: Hall) -> list[str]:
    """Undo `install`, and return the paths that changed."""
    file = _hook_in_repository(hall)
    if not file or not _BLOCK.search(before := _script(file) or b""):
        return []
    if (script := _BLOCK.sub(b"", before)) != _WRAPPER:
        write_atomic(file, script, replace=True)
    elif os.path.lexists(file + ORIGINAL_SUFFIX):
        os.replace(file + ORIGINAL_SUFFIX, file)
    else:
        os.unlink(file)
    return [hall.relative(file) or file]


def _hook_in_repository(hall: Hall) -> str | None:
    named = os.fsdecode(Git(hall).run("rev-parse", "--git-path", "hooks")).rstrip("\r\n")
    folder = os.path.realpath(os.path.join(hall.root, named))
    is_own = is_inside(hall.root, folder) or is_inside(hall.common_dir, folder)
    return os.path.join(folder, "pre-push") if is_own else None


def _script(file: str) -> bytes | None:
    """Return the hook's content if it is an executable shell script and not a symlink."""
    if os.path.islink(file) or not os.access(file, os.X_OK):
        return None
    data = read_inside(os.path.dirname(file), file, -1)
    return data if data and _SHELL.match(data) else None
