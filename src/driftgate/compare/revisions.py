"""Comparing the protocol revisions that two servers answer."""

from collections.abc import Iterator, Mapping

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.location import Location
from driftgate.contract.http import takes_one_client_only
from driftgate.contract.model import REVISIONS, Contract, Era, era_of
from driftgate.text import listing, say

_LOCATION = Location("server", "protocolVersion")
# The last was never released, but the TypeScript client takes it.
_KNOWN_TO_CLIENTS = (*REVISIONS, "2024-10-07")
_ERAS: tuple[Era, ...] = ("handshake", "stateless")


def compare_revisions(old: Contract, new: Contract) -> Iterator[SchemaChange]:
    before, after = old.protocol_version, new.protocol_version
    if before and after and after != before and after not in _KNOWN_TO_CLIENTS:
        description = say("The server answers with protocol revision {}, which no official client knows.", after)
        yield change("protocol-unknown", _LOCATION, description, values=after)
        return

    losses: list[SchemaChange] = []
    gained = []
    if old.revisions is not None and new.revisions is not None:
        # A server with one session cannot be asked, and that is reported as the cause.
        for era in () if takes_one_client_only(new.http) else _ERAS:
            losses += _losses(era, old.revisions, new.revisions)
        gained = [revision for revision in _answered(new.revisions) if not old.revisions.get(revision)]
    yield from losses

    if before and after and after != before and not losses:
        yield _moved(before, after, new)
        gained = [revision for revision in gained if revision != after]
    if gained:
        description = say("The server now also answers protocol revision {}.", listing(gained))
        yield change("protocol-changed", _LOCATION, description, values={"gained": gained})


def _losses(era: Era, old: Mapping[str, bool], new: Mapping[str, bool]) -> Iterator[SchemaChange]:
    promised = _answered(old, era)
    dropped = [revision for revision in promised if new.get(revision) is False]
    if dropped and dropped == promised and not _answered(new, era):
        description = say(f"The server no longer answers {era} clients, which speak {{}}.", listing(dropped))
        yield change("protocol-era-dropped", _LOCATION, description, values=era)
        return

    for revision in promised:
        if revision in dropped:
            description = say("The server no longer answers protocol revision {}.", revision)
            yield change("protocol-revision-dropped", _LOCATION, description, values=revision)
        elif revision not in new:
            words = "The server could not be shown to answer protocol revision {} still: it failed or stayed silent."
            yield change("protocol-unconfirmed", _LOCATION, say(words, revision), values=revision, evidence="undecided")


def _moved(before: str, after: str, new: Contract) -> SchemaChange:
    """The server was listed in another revision than the baseline was."""
    era = era_of(before)
    others = [after, *_answered(new.revisions or {})]
    if any(era_of(revision) == era for revision in others):
        description = say("The server now answers protocol revision {}; the baseline has {}.", after, before)
        return change("protocol-changed", _LOCATION, description, values=[before, after])
    words = f"The server no longer answers {era} clients: it moved from revision {{}} to {{}}."
    return change("protocol-era-dropped", _LOCATION, say(words, before, after), values=era)


def _answered(revisions: Mapping[str, bool], era: Era | None = None) -> list[str]:
    return [revision for revision in REVISIONS if revisions.get(revision) and era in (None, era_of(revision))]
