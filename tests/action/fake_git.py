"""The part of GitHub's API that reads a repository."""

import base64
import re

NOT_FOUND = 404, {"message": "Not Found"}


class FakeGit:
    def __init__(self, repo, query, tree_limit):
        self.repo = repo
        self.query = query
        self.tree_limit = tree_limit

    @property
    def routes(self):
        return {
            r"GET contents/(.*)": self.folder,
            r"GET git/trees/(\w+)": self.tree,
            r"GET git/blobs/(\w+)": self.blob,
            r"GET git/ref/(.+)": self.reference,
            r"GET git/matching-refs/(.+)": self.references,
            r"GET git/tags/(\w+)": self.tag,
            r"GET (?:git/)?commits/(\w+)": self.commit,
            r"GET compare/(\w+)\.\.\.(\w+)": self.compare,
        }

    def resolve(self, revision):
        return self.repo.git("rev-parse", "--quiet", "--verify", revision, check=False)

    def folder(self, path):
        ref = self.query["ref"]
        items = [self._item(path, entry) for entry in self._entries(f"{ref}:{path}")[:1000]]
        if items:
            return 200, items
        folder, _, name = path.rpartition("/")
        for entry in self._entries(f"{ref}:{folder}"):
            if entry["path"] == name and entry["type"] == "commit":
                return 200, self._item(folder, entry) | {"type": "submodule"}
        return NOT_FOUND

    def tree(self, sha):
        if not self.resolve(f"{sha}^{{tree}}"):
            return NOT_FOUND
        entries = self._entries(sha, *(["-r", "-t"] if "recursive" in self.query else []))
        return 200, {"sha": sha, "tree": entries[: self.tree_limit], "truncated": len(entries) > self.tree_limit}

    def blob(self, sha):
        content = base64.encodebytes(self.repo.run("cat-file", "blob", sha)).decode()
        return 200, {"encoding": "base64", "content": content}

    def reference(self, name):
        sha = self.resolve(f"refs/{name}")
        if not sha:
            return NOT_FOUND
        return 200, {"ref": f"refs/{name}", "object": {"type": self.repo.git("cat-file", "-t", sha), "sha": sha}}

    def references(self, start):
        return 200, [
            {"ref": name} for name in self.repo.git("for-each-ref", "--format=%(refname)", f"refs/{start}").split()
        ]

    def tag(self, sha):
        words = self.repo.git("cat-file", "tag", sha, check=False).split()
        return (200, {"sha": sha, "object": {"sha": words[1], "type": words[3]}}) if words else NOT_FOUND

    def commit(self, sha):
        line = self.repo.git("rev-list", "--parents", "-1", sha, check=False).split()
        return (200, {"sha": line[0], "parents": [{"sha": parent} for parent in line[1:]]}) if line else NOT_FOUND

    def compare(self, base, head):
        fork_point = self.repo.git("merge-base", base, head, check=False)
        return (200, {"merge_base_commit": {"sha": fork_point}}) if fork_point else NOT_FOUND

    def _entries(self, tree, *flags):
        lines = self.repo.run("ls-tree", "-z", *flags, tree, check=False).decode(errors="replace").split("\0")
        fields = (re.split(r"[ \t]", line, maxsplit=3) for line in lines if line)
        return [{"mode": mode, "type": kind, "sha": sha, "path": path} for mode, kind, sha, path in fields]

    def _item(self, folder, entry):
        """In a listing, GitHub calls a submodule a file. Only the missing `download_url` tells them apart."""
        path = f"{folder}/{entry['path']}".lstrip("/")
        kind = {"040000": "dir", "120000": "symlink"}.get(entry["mode"], "file")
        download = f"https://raw.github.example/{path}" if entry["type"] == "blob" else None
        return {"name": entry["path"], "path": path, "sha": entry["sha"], "type": kind, "download_url": download}
