"""Reading a command from a comment. Only the first line counts, so a quoted command is none."""

import re
from dataclasses import dataclass

from driftgate.action.commands.replies import Declined
from driftgate.action.events import Event, NothingToCheck, reading_payload
from driftgate.text import say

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
