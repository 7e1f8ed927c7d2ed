"""The bot's short answers to a command."""

from driftgate.action.github.api import GitHubApi
from driftgate.compare.changes import digest
from driftgate.report.escaping import prose
from driftgate.text import Sentence


class Declined(Exception):
    """The command is not carried out, and nothing is at fault."""

    def __init__(self, reason: Sentence) -> None:
        super().__init__(reason)
        self.reason = reason


def reply(api: GitHubApi, pull_number: int, comment_id: int, words: Sentence) -> None:
    """Each project's workflow hears the same comment, so what another has already answered is not repeated."""
    path = f"issues/{pull_number}/comments"
    marker = f"<!-- driftgate-reply:{comment_id}:{digest(str(words))} -->"

    def is_answered() -> bool:
        return any((comment.get("body") or "").startswith(marker) for comment in api.pages(path))

    if not is_answered():
        api.send("POST", path, {"body": f"{marker}\n{prose(words)}"}, is_done=is_answered)
