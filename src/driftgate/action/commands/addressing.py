"""Which check a command is meant for, where a repository has several."""

from collections.abc import Mapping

from driftgate.action.commands.parsing import Command
from driftgate.action.commands.replies import Declined
from driftgate.action.events import NothingToCheck
from driftgate.action.github.statuses import Status
from driftgate.text import listing, say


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
