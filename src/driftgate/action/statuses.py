"""Commit statuses. Ours name the base that they were judged on, which is how runs tell whose result is newer."""

import re
from dataclasses import dataclass

from driftgate.action.github import GitHubApi, GitHubError

_DESCRIPTION_CHARACTERS = 140
_NAMED_BASE = re.compile(r", on base ([0-9a-f]{12})$")
_RUN_LINK = re.compile(r"/actions/runs/(\d+)$")


@dataclass(frozen=True)
class Status:
    context: str
    state: str
    base: str  # the start of the commit's id
    run: int | None


def describe(words: str, base: str | None) -> str:
    ending = ""
    if base:
        ending = f", on base {base[:12]}"
    return words[: _DESCRIPTION_CHARACTERS - len(ending)] + ending


def latest_statuses(api: GitHubApi, commit: str) -> dict[str, Status]:
    """The latest status that a driftgate step set in each context, by the context in lower case."""
    try:
        newest_first = list(api.pages(f"commits/{commit}/statuses"))
    except GitHubError as error:
        if error.is_missing or error.is_forbidden:
            return {}
        raise
    statuses: dict[str, Status] = {}
    for described in newest_first:
        base = _NAMED_BASE.search(described.get("description") or "")
        if base is None:
            continue
        run = None
        if link := _RUN_LINK.search(described.get("target_url") or ""):
            run = int(link[1])
        status = Status(described["context"], described.get("state", ""), base[1], run)
        statuses.setdefault(status.context.lower(), status)
    return statuses
