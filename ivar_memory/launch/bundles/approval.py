"""A bundle that came with a repository starts no server until the person has approved it."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterator

from ivar_memory.base.files import is_inside, write_atomic
from ivar_memory.base.user import User
from ivar_memory.launch.bundles.bundle import Bundle
from ivar_memory.providers.interface import LaunchServer
from ivar_memory.repo.hall import Hall


def is_approved(hall: Hall, user: User, bundle: Bundle) -> bool:
    """Return whether the bundle's servers may start.

    Any change to the bundle's folder, or to a file that a command names, withdraws approval.
    """
    if bundle.origin == "user" or not bundle.servers:
        return True
    return os.path.exists(_approval_file(hall, user, bundle))


def approve(hall: Hall, user: User, bundle: Bundle) -> None:
    note = f"{hall.root}\n{bundle.name}\n"
    write_atomic(_approval_file(hall, user, bundle), note.encode(errors="replace"), replace=True)


def commands(bundle: Bundle) -> list[str]:
    """Return each server's command for the user to judge, unredacted: a mask could hide code."""
    return [f"{server.name}: {command_of(server)}" for server in bundle.servers]


def command_of(server: LaunchServer) -> str:
    """Return the server's whole command on one line, with its variables unexpanded."""
    settings = [f"{name}={value}" for name, value in (server.env | server.headers).items()]
    line = shlex.join([*settings, server.command or server.url or "", *server.args])
    return line if line.isprintable() else ascii(line)


def _approval_file(hall: Hall, user: User, bundle: Bundle) -> str:
    digest = hashlib.sha256(ascii((hall.common_dir, bundle.name, bundle.servers)).encode())
    for file in sorted(set(_watched(hall, bundle))):
        if os.path.isfile(file) and is_inside(hall.root, file):
            with open(file, "rb") as opened:
                content = hashlib.file_digest(opened, "sha256").hexdigest()
            digest.update(ascii((hall.relative(file), content)).encode())
    return os.path.join(user.data_folder, "approved", digest.hexdigest())


def _watched(hall: Hall, bundle: Bundle) -> Iterator[str]:
    """Yield the bundle's files, and anything in a server's command that could be a path."""
    for top, folders, files in os.walk(bundle.folder):
        folders[:] = [name for name in folders if name != "__pycache__"]  # Running writes it.
        yield from (os.path.join(top, file) for file in files)
    for server in bundle.servers:
        for word in (server.command or "", *server.args, *server.env.values()):
            for part in (word, *re.split(r"""\$\{?\w+\}?/?|[\s"'=,:;&|<>()]""", word)):
                yield os.path.join(hall.root, part)
