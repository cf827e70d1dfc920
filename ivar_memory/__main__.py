"""The entry point of `ivar-memory` and `python -m ivar_memory`."""

import gc
import sys

HOOKS = ("capture", "brief", "recall")


def main() -> None:
    # Modules live until the end, and looking for garbage among them is a tenth of a query.
    gc.disable()
    arguments = sys.argv[1:]
    words = arguments[2:] if arguments[:1] == ["-C"] else arguments
    if words and words[0] in HOOKS and "--help" not in words and "-h" not in words:
        from ivar_memory.hooks import door

        door.run(words[0], arguments)
    if words[:1] == ["query"]:
        from ivar_memory.cli.quick import plain_query

        _collect_seldom()
        if plain_query(arguments):
            return
    from ivar_memory.cli.app import run

    _collect_seldom()
    sys.exit(run(arguments))


def _collect_seldom() -> None:
    gc.freeze()
    gc.set_threshold(50_000)  # Trees and outlines are many small objects, and hold no cycles.
    gc.enable()


if __name__ == "__main__":
    # `python -m` looks for modules in the working folder first, and a repository is not trusted.
    if not sys.flags.safe_path:
        del sys.path[0]
    main()
