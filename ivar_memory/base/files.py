"""Reading and writing files without surprises: encodings, links, half-written files."""

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_ATTEMPTS = 100


def blob_id(data: bytes) -> str:
    """Git's SHA-1 name for these bytes, so that a file keeps its cache key when committed."""
    import hashlib

    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def is_inside(root: str, path: str) -> bool:
    """Whether `path`, with every link followed, lies under the real folder `root`."""
    real = os.path.normcase(os.path.realpath(path))
    return (real + os.sep).startswith(os.path.normcase(root).rstrip(os.sep) + os.sep)


def read_inside(root: str, path: str, limit: int) -> bytes | None:
    """The start of a regular file under `root`; None for anything else."""
    try:
        if os.path.isfile(path) and is_inside(root, path):
            with open(path, "rb") as file:
                return file.read(limit)
    except OSError:
        pass
    return None


def write_atomic(
    path: str, data: "bytes | Iterable[bytes]", *, replace: bool, mode: int | None = None
) -> None:
    """Write all of `data` or nothing.

    Without `replace`, an existing file raises FileExistsError, even in a race. With it, the
    file keeps its mode, and a symbolic link keeps pointing at it.
    """
    if replace:
        path = os.path.realpath(path)
    # Git never adds a file of this name, so what a killed writer leaves cannot be committed.
    scratch = os.path.join(os.path.dirname(path), f".{os.urandom(8).hex()}.tmp")
    draft = os.path.join(scratch, ".git")
    try:
        os.makedirs(scratch)
        with open(draft, "xb") as file:
            if replace and os.path.exists(path):
                os.chmod(draft, os.stat(path).st_mode & 0o7777)
            elif mode is not None:
                os.chmod(draft, mode)
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        if replace:
            _replace(draft, path)
        else:
            _publish(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from error
    finally:
        if os.path.lexists(draft):
            os.unlink(draft)
        if os.path.lexists(scratch):
            os.rmdir(scratch)


def _replace(draft: str, path: str) -> None:
    """Windows replaces no file that another process has open, as a hook or a virus scanner may."""
    for _ in range(_ATTEMPTS if os.name == "nt" else 0):
        try:
            return os.replace(draft, path)
        except PermissionError:
            time.sleep(0.02)
    return os.replace(draft, path)


def _publish(draft: str, path: str) -> None:
    try:
        (os.rename if os.name == "nt" else os.link)(draft, path)  # Neither replaces a file.
    except FileExistsError:
        raise
    except OSError:  # A file system without hard links: claim the name, then fill it.
        open(path, "xb").close()
        os.replace(draft, path)


def template(name: str) -> str:
    """A file of `templates/`, which a wheel carries inside the package and a checkout beside it."""
    package = os.path.dirname(os.path.dirname(__file__))
    folder = os.path.join(package, "_templates")
    if not os.path.isdir(folder):
        folder = os.path.join(os.path.dirname(package), "templates")
    with open(os.path.join(folder, name), encoding="utf-8") as file:
        return file.read()
