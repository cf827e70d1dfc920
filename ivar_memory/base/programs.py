"""Finding a program without letting a repository supply it."""

import os
import shutil
from collections.abc import Mapping

from ivar_memory.base.files import is_inside


def on_path(name: str, environ: Mapping[str, str], root: str | None = None) -> str | None:
    """Find a program like `shutil.which`, but never in the working folder or under `root`.

    A name with a folder in it is taken as it is.
    """
    if os.path.dirname(name):
        return shutil.which(name)
    endings = environ.get("PATHEXT", ".EXE;.CMD").split(";") if os.name == "nt" else [""]
    if name.upper().endswith(tuple(ending.upper() for ending in endings if ending)):
        endings = [""]
    for folder in environ.get("PATH", os.defpath).split(os.pathsep):
        if os.path.isabs(folder) and not (root and is_inside(root, folder)):
            for file in (os.path.join(folder, name + ending) for ending in endings):
                if os.path.isfile(file) and os.access(file, os.X_OK):
                    return file
    return None
