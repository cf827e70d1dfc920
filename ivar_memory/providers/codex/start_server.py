"""A script that becomes the MCP server described in a private file.

It keeps a server's arguments and variables off the command line of a client that takes settings
nowhere else. It runs without site packages, so it starts quickly.
"""

import json
import os
import subprocess
import sys


def main(path: str) -> int | str:
    sys.path.append(os.path.abspath(os.path.join(__file__, "../../../..")))
    from ivar_memory.base.programs import on_path

    try:
        with open(path, encoding="utf-8") as file:
            server = json.load(file)
        command, environment = server["command"], os.environ | server["env"]
        if (program := on_path(command[0], environment)) is None:
            return f"ivar-memory: the server's command {command[0]!r} is not installed"
        if os.name == "nt":
            return subprocess.call([program, *command[1:]], env=environment)
        os.execve(program, command, environment)
    except OSError as error:
        return f"ivar-memory: the server did not start: {error}"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
