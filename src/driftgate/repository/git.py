"""Reading a local git repository. Only plumbing is used, so none of the repository's hooks or filters run."""

import os
import subprocess
from pathlib import Path

from driftgate.errors import EvolutionError
from driftgate.repository.trees import CommitTree, Entry
from driftgate.text import say

# With these set, git would take the folder that it is run in for the top of the repository.
_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_TERMINAL_PROMPT": "0"}
_LIKELY_DEFAULTS = ("origin/main", "origin/master", "main", "master", "trunk", "develop")


class Git:
    def __init__(self, folder: Path, *, trust_owner: bool = False) -> None:
        """`trust_owner` is for a container, where the workspace belongs to another user."""
        self._command = ["git", *(["-c", "safe.directory=*"] if trust_owner else []), "-C", str(folder)]

    def run(self, *arguments: str) -> bytes | None:
        environ = {name: value for name, value in os.environ.items() if name not in _SET_FOR_HOOKS} | _OFFLINE
        try:
            done = subprocess.run(
                [*self._command, *arguments], stdin=subprocess.DEVNULL, capture_output=True, env=environ, timeout=60
            )
        except (OSError, ValueError, subprocess.TimeoutExpired):
            return None
        return done.stdout if done.returncode == 0 else None

    def line(self, *arguments: str) -> str | None:
        output = self.run(*arguments)
        return None if output is None else os.fsdecode(output).rstrip("\n")

    def commit(self, revision: str) -> str | None:
        return self.line("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def parents(self, commit: str) -> list[str]:
        """From the commit's own text, which names them even in a clone of depth 1."""
        header = (self.line("cat-file", "commit", commit) or "").partition("\n\n")[0]
        return [line.removeprefix("parent ") for line in header.splitlines() if line.startswith("parent ")]

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.run("merge-base", "--is-ancestor", ancestor, commit) is not None

    def blob(self, blob_id: str) -> bytes | None:
        return self.run("cat-file", "blob", blob_id)

    def folder(self, tree_id: str) -> dict[str, Entry] | None:
        if (output := self.run("ls-tree", "--full-tree", "-z", tree_id)) is None:
            return None
        records = (record.split(maxsplit=2) for record in os.fsdecode(output).split("\0") if record)
        return {rest.partition("\t")[2]: Entry.of(mode, rest.partition("\t")[0]) for mode, _, rest in records}

    def default_branch(self) -> str | None:
        remote = self.line("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
        configured = self.line("config", "init.defaultBranch")
        branches = (self.line("for-each-ref", "--format=%(refname:short)", "refs/heads") or "").split()
        only_branch = branches[0] if len(branches) == 1 and not self.line("remote") else None
        candidates = (remote, *_LIKELY_DEFAULTS, configured, only_branch)
        return next((name for name in candidates if name and self.commit(name)), None)


class GitTree(CommitTree):
    def __init__(self, git: Git, commit: str, prefix: str) -> None:
        super().__init__(prefix)
        self._git = git
        self._commit = commit

    def _list(self, folder: str, folder_id: str | None) -> dict[str, Entry]:
        if (entries := self._git.folder(folder_id or self._commit)) is None:
            raise self._missing(folder or ".")
        return entries

    def _fetch(self, path: str, file_id: str) -> bytes:
        if (data := self._git.blob(file_id)) is None:
            raise self._missing(path)
        return data

    def _missing(self, path: str) -> EvolutionError:
        message = say("git cannot read {} at commit {}.", path, self._commit[:7])
        return EvolutionError("GIT_ERROR", message, suggestion=say("Fetch that commit in full, and try again."))
