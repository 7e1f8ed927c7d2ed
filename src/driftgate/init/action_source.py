"""The repository that this copy of driftgate was installed from. A workflow gets the Action from the same place."""

import json
import re
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from driftgate.contract.items import object_at
from driftgate.repository.git import Git

_REMOTE = re.compile(r"(?:(?:https?|ssh)://)?(?:[^/@]*@)?([\w.-]+)(?::\d+)?[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?")


class ActionSource(NamedTuple):
    repository: str  # as `owner/name`
    revision: str


UNKNOWN = ActionSource("YOUR-ORG/driftgate", "main")


def installed_from(project: Path) -> ActionSource:
    """Read from the record that pip, pipx and uv keep of an install. `project` is the user's repository."""
    try:
        record = json.loads(metadata.distribution("driftgate").read_text("direct_url.json") or "{}")
    except (metadata.PackageNotFoundError, ValueError):
        return UNKNOWN

    url = str(record.get("url"))
    commit = object_at(record, "vcs_info").get("commit_id")
    if url.startswith("file:"):
        clone = Git(Path(url2pathname(urlsplit(url).path)))
        # A wheel or an unpacked archive may lie in some other project's repository.
        if not (clone.path / ".git").exists():
            return UNKNOWN
        url = clone.line("remote", "get-url", "origin") or ""
        # A commit that was never pushed is of no use to a workflow.
        commit = clone.line("merge-base", commit or "HEAD", "origin/HEAD")

    remote = _REMOTE.fullmatch(url)
    users_remote = _REMOTE.fullmatch(Git(project).line("remote", "get-url", "origin") or "")
    # On any other host, the same name may be a stranger's.
    if remote is None or remote[1] not in ("github.com", users_remote and users_remote[1]):
        return UNKNOWN
    return ActionSource(remote[2], commit or UNKNOWN.revision)
