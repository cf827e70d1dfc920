"""The scripts of `package.json`, which npm, pnpm, yarn and bun run."""

from collections.abc import Iterator, Mapping

from ivar_memory.anchors.trees import last_part
from ivar_memory.statements.project import Project
from ivar_memory.statements.runners.interface import (
    ANY_PACKAGE,
    Call,
    Manifest,
    Runner,
    document,
    given,
    has_any,
    named,
    operands,
    strings,
    table,
    tasks_in,
)
from ivar_memory.statements.shell import Command, Word

_SHARED = "add audit create exec help i info init install link outdated pack patch publish remove"
# What each manager does itself, even if a script has that name.
_VERBS = {
    "pnpm": f"""{_SHARED} approve-builds bin c cache cat-file cat-index ci config dedupe deploy dlx
        doctor env fetch find-hash ignored-builds import install-test it licenses list ll ln login
        logout ls m multi patch-commit patch-remove prune rb rebuild recursive rm root self-update
        server setup store un uninstall unlink up update upgrade version view whoami why""",
    "yarn": f"""{_SHARED} autoclean bin cache check config constraints dedupe dlx explain global
        import licenses list login logout node npm owner patch-commit plugin policies rebuild search
        set stage tag team unlink unplug up upgrade upgrade-interactive version versions why
        workspaces""",
    "bun": f"""{_SHARED} a build c ci completions pm repl rm test uninstall unlink update upgrade
        why x""",
}
_FOLDER = "-C --dir --prefix --cwd"
_PACKAGE = "-F --filter --workspace"
_EVERY_PACKAGE = "-r --recursive -ws --workspaces"


def arguments(command: Command) -> tuple[list[Word], Mapping[str, str]]:
    """The operands and the options of a manager's command."""
    short = "-w" if command.program.text == "npm" else ""  # For pnpm, it takes no value.
    found = list(operands(command.arguments, f"{_FOLDER} {_PACKAGE} {short} --env-file --loglevel"))
    return [word for word, _ in found], found[0][1] if found else {}


def calls(command: Command) -> Iterator[Call]:
    manager = last_part(command.program.text)
    words, options = arguments(command)
    package = given(options, f"{_PACKAGE} -w")
    if manager == "yarn" and len(words) > 2 and words[0].text == "workspace":
        package, words = words[1].text, words[2:]
    if not words or has_any(options, "--if-present -g --global"):
        return
    is_explicit = words[0].text in ("run", "run-script")
    if is_explicit:
        words = words[1:]
    elif _is_built_in(manager, words[0].text):
        return
    if words and words[0].text not in ("env", "restart", "t"):
        name = words[0].text
        only_scripts = manager == "npm" or (manager == "pnpm" and is_explicit)
        is_open = name == "start" or not (only_scripts or ":" in name)  # No program has a colon.
        package = package or (ANY_PACKAGE if has_any(options, _EVERY_PACKAGE) else "")
        yield Call(words[0], given(options, _FOLDER), package, is_open)


def _is_built_in(manager: str, verb: str) -> bool:
    if manager == "npm":
        return verb not in ("start", "stop", "test")
    return verb in _VERBS[manager].split()


def _read(project: Project, path: str) -> Manifest:
    top = document(project, path)
    name = "".join(strings(table(top).get("name")))
    return Manifest(tasks_in(path, table(top, "scripts")), package=name)


RUNNER = Runner(("npm", "pnpm", "yarn", "bun"), "script", calls, named(r"package\.json"), _read)
