"""Making the generated calls on two servers, from sealing them to the record of what differs."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from driftgate.contract.audiences import every_tool
from driftgate.contract.generated import GeneratedCalls, Target, Unreached
from driftgate.contract.model import FIRST_STATELESS_REVISION, Contract, era_of, tool_names
from driftgate.contract.spec import GeneratedSettings, ServerSpec
from driftgate.errors import EvolutionError
from driftgate.observe.generated.planning import Offer, shared_offers
from driftgate.observe.generated.rounds import CallRounds, OnlyOneStarts, Pair
from driftgate.observe.generated.sealed import SealedServer
from driftgate.observe.generated.witnesses import try_witnesses
from driftgate.observe.package.logs import last_line, telling_line
from driftgate.observe.run import Run
from driftgate.observe.server import Server
from driftgate.text import say, shorten

# A server may list a resource for each row of its data, and they all go through one handler.
_MOST_RESOURCES = 50
_MOST_TARGETS = 2_000
_FOR_OTHER_CLIENTS = "only other clients are offered it. To call it, give the server client-capabilities or a protocol"


@dataclass(frozen=True)
class Contender:
    """One of the two servers, with what it listed when it ran unsealed."""

    server: Server
    listing: Contract

    @classmethod
    def of(cls, run: Run, spec: ServerSpec, listing: Contract) -> "Contender":
        # The seal moves an HTTP server to a free port, so it need not keep its turn at the configured one.
        with run.server(spec) as server:
            return cls(server, listing)


def make_generated_calls(
    old: Contender, new: Contender, settings: GeneratedSettings, *, only: Collection[Target] | None = None
) -> GeneratedCalls:
    """The seal must have been proven on this machine. With `only`, other tools get calls only if they create."""
    offers, not_called = _choose(old.listing, new.listing, settings)
    offers = [offer for offer in offers if only is None or offer.target in only or offer.creates]
    sealed_old, sealed_new = (SealedServer(side.server, side.listing.late_tools or ()) for side in (old, new))
    rounds = CallRounds(sealed_old, sealed_new, offers, settings.values)
    try:
        record = _record_of(rounds, _stateless_pair(old, new)) if offers else GeneratedCalls()
    except OnlyOneStarts as failure:
        return GeneratedCalls(obstacle=failure.error.message, only_the_change_fails=True, log=failure.error.log)
    of = len(tool_names(every_tool(new.listing)))
    return record if record.obstacle else replace(record, of=of, unreached=(*record.unreached, *not_called))


def _record_of(rounds: CallRounds, other_era: tuple[str | None, str] | None) -> GeneratedCalls:
    """If the old server stops starting after the first round, what it found is unconfirmed: that error is raised."""
    try:
        first_round = _first_round(rounds)
    except EvolutionError as error:
        reason = say("the server does not start under the seal. {}", error.message)
        if line := telling_line(error.log) or last_line(error.log):
            reason = say("{} Its log says {}.", reason, shorten(line, 200))
        return GeneratedCalls(obstacle=reason)
    rounds.confirm(first_round)
    witnesses = try_witnesses(rounds, rounds.new.server.spec.name)
    if other_era:
        rounds.confirm(rounds.in_other_era(*other_era))
    return replace(rounds.record(), witnesses=witnesses)


def _choose(old: Contract, new: Contract, settings: GeneratedSettings) -> tuple[list[Offer], list[Unreached]]:
    """What gets calls, and why the rest does not."""
    offers: list[Offer] = []
    not_called = []
    resources = 0
    for offer in shared_offers(old, new):
        resources += offer.target.surface == "resources"
        if any(fnmatchcase(offer.target.name, pattern) for pattern in settings.skip):
            not_called.append(Unreached(offer.target, "the config skips it"))
        elif offer.target.surface == "resources" and resources > _MOST_RESOURCES:
            not_called.append(Unreached(offer.target, f"only the first {_MOST_RESOURCES} resources are read"))
        elif len(offers) >= _MOST_TARGETS:
            not_called.append(Unreached(offer.target, f"only {_MOST_TARGETS:,} tools and prompts are called"))
        else:
            offers.append(offer)
    for names, reason in (
        (tool_names(new.tools) - tool_names(old.tools), "it is new"),
        (tool_names(every_tool(new)) - tool_names(new.tools), _FOR_OTHER_CLIENTS),
    ):
        not_called += [Unreached(Target("tools", name), reason) for name in sorted(names)]
    return offers, not_called


def _first_round(rounds: CallRounds) -> list[Pair]:
    """A sealed server cannot write to its project. If either seems to need that, both go on in copies of theirs."""
    try:
        made = rounds.explore(rounds.offers)
    except (EvolutionError, OnlyOneStarts) as failure:
        rounds.run_in_copies(True)
        try:
            return rounds.explore(rounds.offers)
        except (EvolutionError, OnlyOneStarts) as second_failure:
            raise second_failure if isinstance(failure, EvolutionError) else failure from None

    denied = {step.call.target for step, old, new in made if old.was_denied_a_write or new.was_denied_a_write}
    if not denied:
        return made
    # What one tool could not write, another local one may have wanted to read.
    again = [each.offer for name, each in rounds.targets.items() if name in denied or each.is_local]
    rounds.run_in_copies(True)
    try:
        remade = rounds.explore(again)
    except (EvolutionError, OnlyOneStarts):
        rounds.run_in_copies(False)
        return made
    repeated = {offer.target for offer in again}
    return [each for each in made if each.target not in repeated] + remade


def _stateless_pair(old: Contender, new: Contender) -> tuple[str | None, str] | None:
    """The revision in which a client that prefers the stateless era meets each server, if that is another pair.

    The calls so far were in the era of the handshake, unless a server has no other.
    """
    listings = (old.listing, new.listing)
    prefers_the_handshake = any(era_of(listing.protocol_version or "") == "handshake" for listing in listings)
    old_answers, new_answers = ((listing.revisions or {}).get(FIRST_STATELESS_REVISION) for listing in listings)
    if not prefers_the_handshake or not new_answers or new.server.spec.protocol is not None:
        return None
    return FIRST_STATELESS_REVISION if old_answers else None, FIRST_STATELESS_REVISION
