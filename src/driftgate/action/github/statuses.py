"""Commit statuses. Ours name the base that they were judged on, which is how runs tell whose result is newer."""

import re
from dataclasses import dataclass

from driftgate.action.github.api import GitHubApi, GitHubError

_DESCRIPTION_CHARACTERS = 140
_NAMED_BASE = re.compile(r", on base ([0-9a-f]{12})$")
_RUN_LINK = re.compile(r"/actions/runs/(\d+)$")


@dataclass(frozen=True)
class Status:
    context: str
    state: str
    base: str  # the start of the commit's id
    description: str
    link: str | None

    @property
    def run(self) -> int | None:
        if match := _RUN_LINK.search(self.link or ""):
            return int(match[1])
        return None


def describe(words: str, base: str | None) -> str:
    ending = ""
    if base:
        ending = f", on base {base[:12]}"
    return words[: _DESCRIPTION_CHARACTERS - len(ending)] + ending


def our_statuses(api: GitHubApi, commit: str) -> list[Status] | None:
    """The statuses that driftgate's steps set, newest first, or `None` where they cannot be read."""
    try:
        newest_first = list(api.pages(f"commits/{commit}/statuses"))
    except GitHubError as error:
        if error.is_unavailable:
            return None
        raise
    statuses = []
    for described in newest_first:
        words = described.get("description") or ""
        if base := _NAMED_BASE.search(words):
            state = described.get("state", "")
            statuses.append(Status(described["context"], state, base[1], words, described.get("target_url")))
    return statuses


def latest_statuses(api: GitHubApi, commit: str) -> dict[str, Status]:
    """The latest status in each context, by the context in lower case."""
    latest: dict[str, Status] = {}
    for status in our_statuses(api, commit) or []:
        latest.setdefault(status.context.lower(), status)
    return latest
