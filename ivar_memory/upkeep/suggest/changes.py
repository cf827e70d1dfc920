"""The symbols that an edit changed. An observation names only the file, so git is asked."""

from datetime import datetime

from ivar_memory.anchors.code import Code
from ivar_memory.anchors.memo import Memo
from ivar_memory.anchors.model import Target
from ivar_memory.anchors.trees import Tree
from ivar_memory.repo.git import Git

_MAX_FILES = 6
_MAX_SYMBOLS = 4  # With more in one file, the file is cited.
_MAX_COMMITS = 50


class Changes:
    def __init__(self, git: Git, memo: Memo) -> None:
        self._git, self._memo = git, memo
        self._codes: dict[str | None, Code] = {}
        self._now = Code(Tree.of_working_files(git), memo)
        self._head = git.commit_of("HEAD")

    def anchors(self, files: list[str], edited_at: str) -> list[str]:
        """Return citations of what an edit changed in these files, where it still exists."""
        seconds = datetime.fromisoformat(edited_at).timestamp()
        present = [path for path in files if path in self._now.tree.keys and "`" not in path]
        return [
            anchor for path in present[:_MAX_FILES] for anchor in self._changed_in(path, seconds)
        ]

    def _changed_in(self, path: str, seconds: float) -> list[str]:
        old, new = self._before_and_after(path, seconds)
        if path not in old.tree.keys or path not in new.tree.keys:
            return [path]
        names = [name for name in new.symbols(path) if name in self._now.symbols(path)]
        old.prepare_forms(path, names)
        new.prepare_forms(path, names)
        targets = (Target(path, name) for name in names)
        changed = [str(each.symbol) for each in targets if old.form(each) != new.form(each)]
        inner = [name for name in changed if not any(o.startswith(f"{name}.") for o in changed)]
        if not 0 < len(inner) <= _MAX_SYMBOLS or any({" ", "`"} & set(name) for name in inner):
            return [path]
        return [f"{path}#{name}" for name in inner]

    def _before_and_after(self, path: str, seconds: float) -> tuple[Code, Code]:
        """Return the code before and after the edit's commit, else HEAD and the working tree."""
        head = self._at(self._head)
        if path not in head.tree.keys:
            return head, self._now
        options = ("--timestamp", f"--max-count={_MAX_COMMITS}", "HEAD", "--")
        log = self._git.run("rev-list", *options, path).decode()
        commits = [line.split() for line in log.splitlines()]
        since = [commit for time, commit in commits if int(time) > seconds]
        if not commits or (not since and head.lines(path) != self._now.lines(path)):
            return head, self._now
        commit = since[-1] if since else commits[0][1]
        return self._at(self._git.commit_of(f"{commit}^")), self._at(commit)

    def _at(self, commit: str | None) -> Code:
        if commit not in self._codes:
            self._codes[commit] = Code(Tree.of_commit(self._git, commit), self._memo)
        return self._codes[commit]
