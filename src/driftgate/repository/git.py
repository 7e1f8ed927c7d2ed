"""Reading a local git repository. No command that is used here runs the repository's hooks."""

import io
import logging
import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from driftgate.errors import EvolutionError
from driftgate.repository.store import Entry, Store
from driftgate.text import say

COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")

# With these set, git would take the folder that it is run in for the top of the repository.
_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_PLAIN = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_TERMINAL_PROMPT": "0"}
_BLOBS_AT_ONCE = 500
_LIKELY_DEFAULTS = ("origin/main", "origin/master", "main", "master", "trunk", "develop")


class Git:
    def __init__(self, folder: Path, *, trust_owner: bool = False, may_fetch: bool = False) -> None:
        """`trust_owner` is for a container, where the workspace belongs to another user.

        `may_fetch` lets a partial clone get a file that it lacks from its remote, as it does for `git diff`.
        """
        self.path = folder
        self._trust_owner = trust_owner
        self._may_fetch = may_fetch

    def inside(self, folder: str) -> "Git":
        return Git(self.path / folder, trust_owner=self._trust_owner, may_fetch=self._may_fetch)

    def run(self, *arguments: str, feed: bytes = b"") -> bytes | None:
        """The output, or `None` if git failed."""
        settings = ["-c", "core.fsmonitor=false"]
        if self._trust_owner:
            settings += ["-c", "safe.directory=*"]
        command = ["git", *settings, "-C", str(self.path), *arguments]
        environ = {name: value for name, value in os.environ.items() if name not in _SET_FOR_HOOKS} | _PLAIN
        if not self._may_fetch:
            environ["GIT_NO_LAZY_FETCH"] = "1"
        try:
            done = subprocess.run(command, input=feed, capture_output=True, env=environ, timeout=60)
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            complaint = str(error)
        else:
            if done.returncode == 0:
                return done.stdout
            complaint = done.stderr.decode(errors="replace") or f"status {done.returncode}"
        logging.getLogger(__name__).debug("git %s failed: %s", " ".join(arguments), complaint)
        return None

    def line(self, *arguments: str) -> str | None:
        output = self.run(*arguments)
        return None if output is None else os.fsdecode(output).rstrip("\n")

    def records(self, *arguments: str) -> list[str] | None:
        """The output of a command that was given `-z`."""
        output = self.run(*arguments)
        if output is None:
            return None
        return [record for record in os.fsdecode(output).split("\0") if record]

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

    def blobs(self, ids: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
        """The content of each path whose id this clone has."""
        paths = list(ids)
        for start in range(0, len(paths), _BLOBS_AT_ONCE):
            batch = paths[start : start + _BLOBS_AT_ONCE]
            output = io.BytesIO(
                self.run("cat-file", "--batch", feed="".join(f"{ids[p]}\n" for p in batch).encode()) or b""
            )
            for path in batch:
                header = output.readline().split()
                if len(header) == 3:  # Otherwise it says that the object is missing.
                    yield path, output.read(int(header[2]) + 1)[:-1]

    def tags(self) -> list[str]:
        return (self.line("for-each-ref", "--format=%(refname:strip=2)", "refs/tags") or "").split()

    def folder(self, tree_id: str, *, recursive: bool = False) -> dict[str, Entry] | None:
        options = ["-r", "-t"] if recursive else []
        records = self.records("ls-tree", "--full-tree", "-z", *options, "--end-of-options", tree_id)
        if records is None:
            return None
        entries = {}
        for record in records:
            details, _, name = record.partition("\t")
            mode, _kind, object_id = details.split()
            entries[name] = Entry.of(mode, object_id)
        return entries

    def default_branch(self) -> str | None:
        for name in self._likely_default_branches():
            if name and self.commit(name):
                return name
        return None

    def _likely_default_branches(self) -> Iterator[str | None]:
        yield self.line("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
        yield from _LIKELY_DEFAULTS
        yield self.line("config", "init.defaultBranch")
        branches = (self.line("for-each-ref", "--format=%(refname:short)", "refs/heads") or "").split()
        if len(branches) == 1 and not self.line("remote"):
            yield branches[0]


class GitStore(Store):
    """The commits that a local clone has."""

    def __init__(self, git: Git) -> None:
        super().__init__()
        self.git = git

    def files(self, commit: str, ids: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
        missing = dict(ids)
        for path, data in self.git.blobs(ids):
            del missing[path]
            yield path, data
        yield from super().files(commit, missing)

    def tags(self) -> list[str]:
        return self.git.tags()

    def _read_folder(self, commit: str, path: str, folder_id: str) -> dict[str, Entry]:
        entries = self.git.folder(folder_id)
        if entries is None:
            raise _missing(commit, path or self.git.path.name)
        return entries

    def _read_file(self, commit: str, path: str, file_id: str) -> bytes:
        data = self.git.blob(file_id)
        if data is None:
            raise _missing(commit, path)
        return data

    def _read_everything(self, commit: str) -> dict[str, Entry] | None:
        return self.git.folder(commit, recursive=True)

    def tagged_commit(self, tag: str) -> str | None:
        return self.git.commit(f"refs/tags/{tag}")

    def submodule(self, path: str, url: str | None) -> Store:
        return GitStore(self.git.inside(path))


def _missing(commit: str, path: str) -> EvolutionError:
    message = say("git cannot read {} at commit {}.", path, commit[:7])
    advice = say("Fetch that commit in full, and try again. In a workflow, check out with {}.", "fetch-depth: 0")
    return EvolutionError("GIT_ERROR", message, suggestion=advice)
