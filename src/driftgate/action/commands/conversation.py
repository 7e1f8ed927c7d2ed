"""A command in a comment, the check that it is meant for, and the bot's reply.

Only a comment's first line counts, so a quoted command is none.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from driftgate.action.events import Event, NothingToCheck, reading_payload
from driftgate.action.github.api import GitHubApi
from driftgate.action.github.statuses import Status
from driftgate.compare.changes import digest
from driftgate.report.escaping import prose
from driftgate.text import Sentence, listing, say

_REASON_CHARACTERS = 500
_PLACEHOLDERS = ("REASON", "why")  # as the replies and the report spell it
_COMMAND = re.compile(
    r"""/driftgate \s+ (?P<verb>accept|snapshot)
        \s+ (?P<commit>[0-9a-fA-F]{7,64})
        (?: : (?P<context>"[^"]+"|\S+) )?
        (?: \s+ (?P<reason>.+) )?""",
    re.VERBOSE,
)
_USAGE = say(
    "Write {} or {} on one line, where {} is the pull request's latest commit.",
    *("/driftgate accept SHA REASON", "/driftgate snapshot SHA", "SHA"),
)


class Declined(Exception):
    """The command is not carried out, and nothing is at fault."""

    def __init__(self, reason: Sentence) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True)
class Comment:
    id: int
    pull_number: int
    author: str
    first_line: str


@dataclass(frozen=True)
class Command:
    commit: str  # the start of its id
    context: str | None  # names one of several checks
    reason: str | None  # only `accept` has one

    def spelled(self, context: str) -> str:
        """The same command, for one check."""
        if " " in context:
            context = f'"{context}"'
        if self.reason is None:
            return f"/driftgate snapshot {self.commit}:{context}"
        return f"/driftgate accept {self.commit}:{context} REASON"


def read_comment(event: Event) -> Comment:
    with reading_payload(event):
        issue, comment = event.payload["issue"], event.payload["comment"]
        # Anyone with write access can edit another person's comment, which would record the wrong name.
        if event.payload["action"] != "created" or not issue.get("pull_request"):
            raise NothingToCheck("This is no new comment on a pull request.")
        lines = (comment["body"] or "").strip().splitlines()
        if not lines or lines[0].split()[0] != "/driftgate":
            raise NothingToCheck("The comment is no command.")
        return Comment(int(comment["id"]), int(issue["number"]), comment["user"]["login"], lines[0].strip())


def parse_command(line: str) -> Command:
    match = _COMMAND.fullmatch(line)
    if match is None:
        raise Declined(_USAGE)
    commit = match["commit"].lower()
    context = match["context"] and match["context"].strip('"')
    if match["verb"] == "snapshot":
        return Command(commit, context, reason=None)

    reason = match["reason"]
    if reason is None or reason in _PLACEHOLDERS:
        raise Declined(say("Say why the break is intended: {}.", f"/driftgate accept {commit} REASON"))
    if len(reason) > _REASON_CHARACTERS:
        raise Declined(say(f"The reason is longer than {_REASON_CHARACTERS} characters."))
    return Command(commit, context, reason)


def require_addressed(command: Command, our_context: str, statuses: Mapping[str, Status]) -> None:
    """One command reaches one check, so that a reason given for one break never accepts another project's."""
    meant = _meant_context(command, statuses)
    if meant is not None and meant != our_context.lower():
        raise NothingToCheck("The command is for another status context.")


def _meant_context(command: Command, statuses: Mapping[str, Status]) -> str | None:
    if not statuses:
        return None
    if command.context and command.context.lower() in statuses:
        return command.context.lower()

    candidates = sorted(statuses)
    failing = [context for context in candidates if statuses[context].state == "failure"]
    if command.context is None:
        candidates = failing or candidates
        if len(candidates) == 1:
            return candidates[0]
    choices = [command.spelled(statuses[context].context) for context in candidates]
    raise Declined(say("Say which check you mean. The choices are {}.", listing(choices, 20)))


def reply(api: GitHubApi, pull_number: int, comment_id: int, words: Sentence) -> None:
    """Each project's workflow hears the same comment, so what another has already answered is not repeated."""
    path = f"issues/{pull_number}/comments"
    marker = f"<!-- driftgate-reply:{comment_id}:{digest(str(words))} -->"

    def is_answered() -> bool:
        return any((comment.get("body") or "").startswith(marker) for comment in api.pages(path))

    if not is_answered():
        api.send("POST", path, {"body": f"{marker}\n{prose(words)}"}, is_done=is_answered)
