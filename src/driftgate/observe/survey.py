"""Asking a server as each kind of client would: in each era and revision, with and without capabilities.

A stdio server may keep to the era of its first request, refuse a second handshake, or die of a request that it does
not know. So each era gets a start of its own, and so does any question that those two starts leave open.
"""

import contextlib
import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace

from driftgate.contract.audiences import as_listing, is_stateless, listing_for
from driftgate.contract.baseline import same_contract, same_listing
from driftgate.contract.calls import ListedCall, by_key
from driftgate.contract.http import HttpSide, takes_one_client_only
from driftgate.contract.model import FIRST_STATELESS_REVISION, HANDSHAKE_REVISIONS, Audience, Contract, tool_names
from driftgate.contract.shape_differences import bears_out
from driftgate.errors import PassedOver
from driftgate.launch.threads import in_background, result_of
from driftgate.observe.plan import Plan
from driftgate.observe.server import Answers, Questions, Server, Started, Visit

# How long to listen for tools that come late: without a baseline, and with one that says what to expect.
_FIRST_LISTEN_SECONDS = 1.5
_LISTEN_SECONDS = 0.5


def visit_and_survey(server: Server, plan: Plan, calls: Sequence[ListedCall]) -> Contract:
    """All that the server offers, with what came of the calls at one start in each era."""
    baseline = plan.baseline or Contract()
    if not plan.probes_revisions:
        contract = server.visit(questions_for(baseline, calls)).contract
        # In another revision the baseline's are plainly out of date, and carrying them over could hide a dropped one.
        if baseline.protocol_version in (None, contract.protocol_version):
            return replace(contract, revisions=baseline.revisions)

    # Against a base, a call's first outcome is kept, so that one which fails only once is still told.
    if _may_save_time(server, plan, calls) and not (calls and plan.base):
        with PassedOver("the quick way to survey revisions"):
            contract = _Survey(server, plan, calls, saves_time=True).contract()
            if not _may_have_competed(plan.in_scope(baseline), plan.in_scope(contract)):
                return contract
    return _Survey(server, plan, calls, saves_time=False).contract()


def questions_for(known: Contract, calls: Sequence[ListedCall]) -> Questions:
    """For a start that waits only for the tools that the server is known to have."""
    names = [tool["name"] for tool in known.tools or ()]
    return Questions(calls, expected_tools=names, late_tools=known.late_tools or ())


def _may_save_time(server: Server, plan: Plan, calls: Sequence[ListedCall]) -> bool:
    """Whether both eras' stdio starts may run side by side, or one HTTP process may take the calls of both."""
    spec, baseline = server.spec, plan.baseline or Contract()
    if baseline.protocol_version is None or not spec.command or (calls and spec.before_calls):
        return False
    return bool(calls) if spec.url else not is_stateless(baseline) and _has_cores_for_both_eras(plan)


def _has_cores_for_both_eras(plan: Plan) -> bool:
    """Starts that wait for a core gain nothing, and in a new Python environment each would compile the same files."""
    return plan.sides_at_once == 1 or (os.cpu_count() or 1) >= 2 * plan.sides_at_once


def _may_have_competed(old: Contract, new: Contract) -> bool:
    """Two starts can compete for a lock or a file, so what only one of them shows is asked again alone."""
    stateless = (new.revisions or {}).get(FIRST_STATELESS_REVISION)
    if stateless != (old.revisions or {FIRST_STATELESS_REVISION: bool(stateless)}).get(FIRST_STATELESS_REVISION):
        return True
    if old.stdout not in (None, new.stdout) or _has_other_results(old, new):
        return True
    if not tool_names(old.tools) <= tool_names(new.tools):
        return True
    for audience, listing in (new.audiences or {}).items():
        known = listing_for(old, audience)
        as_main = replace(listing, protocol_version=new.protocol_version, capabilities=new.capabilities)
        is_as_expected = same_listing(as_main, as_listing(new)) or (known is not None and same_listing(known, listing))
        if not is_as_expected or _has_other_results(known or old, listing):
            return True
    return False


def _has_other_results(old: Contract, new: Contract) -> bool:
    recorded = by_key(old.calls)
    return any(
        not bears_out(recorded[key], seen) or seen.prints > recorded[key].prints if key in recorded else seen.has_failed
        for key, seen in by_key(new.calls).items()
    )


class _Survey:
    def __init__(self, server: Server, plan: Plan, calls: Sequence[ListedCall], *, saves_time: bool) -> None:
        self._server = server
        self._plan = plan
        self._calls = calls
        self._saves_time = saves_time
        self._baseline = plan.baseline or Contract()
        self._listens_for = 0 if plan.is_drift else _LISTEN_SECONDS
        self._turn_for_calls = threading.Lock()
        self._main = Contract()
        self._http: HttpSide = {}
        self._revisions: dict[str, bool] = {}
        self._repeated: dict[str, bool] = {}
        self._audiences: dict[Audience, Contract] = {}
        self._has_asked_statelessly = False

    def contract(self) -> Contract:
        if self._server.spec.url:
            self._ask_over_http()
        else:
            self._ask_over_stdio()

        if not takes_one_client_only(self._http):
            self._ask_what_is_left()
        return self._assembled()

    def _ask_over_stdio(self) -> None:
        beside = None
        with contextlib.ExitStack() as both:
            with self._server.started(for_calls=bool(self._calls)) as main:
                if self._saves_time:
                    other = both.enter_context(self._server.started())
                    beside = in_background(lambda: self._visit_statelessly(other, self._calls))
                self._visit(main)
            # The first start has stopped by now, in case the other waits for its lock.
            if beside is not None:
                self._take_stateless(result_of(beside))

    def _ask_over_http(self) -> None:
        with self._server.started(for_calls=bool(self._calls)) as started:
            if not self._visit(started).has_broken_off or started.child is None:
                self._ask_on_new_connections(started)
                return
        with self._fresh() as started:
            self._ask_on_new_connections(started)

    def _ask_on_new_connections(self, started: Started) -> None:
        self._http = started.probes.http_side(self._main.protocol_version or "", self._baseline.http or {})
        if takes_one_client_only(self._http):
            return
        if not is_stateless(self._main):
            self._audiences["capable"] = started.probes.visit_as_capable(self._handshake(), self._questions("capable"))
        for revision in HANDSHAKE_REVISIONS:
            if revision not in self._revisions:
                self._learn(started.probes.ask(revision))
        # This comes last, since some servers die of it. The first era's calls may have changed the server's data.
        if not is_stateless(self._main):
            may_call = self._saves_time or started.child is None or not self._calls
            visit = self._visit_statelessly(started, self._calls if may_call else ())
            self._take_stateless(visit)
            if not may_call and visit.contract.tools is not None:
                self._has_asked_statelessly = False

    def _ask_what_is_left(self) -> None:
        """Each of these gets a start of its own, while nothing else runs."""
        if not is_stateless(self._main):
            for _ in range(2):
                if not self._has_asked_statelessly:
                    with self._fresh() as started:
                        self._take_stateless(self._visit_statelessly(started, self._calls))
            if self._needs_a_capable_start():
                with self._fresh() as started:
                    listing = started.probes.visit_as_capable(self._handshake(), self._questions("capable"))
                self._audiences["capable"] = listing

        for revision in reversed(HANDSHAKE_REVISIONS):
            if revision not in self._revisions and self._is_plainly_refused(revision):
                self._revisions[revision] = False
            # Over HTTP it has had a connection. A second try is for a server that an earlier question brought down.
            if revision not in self._revisions and (not self._server.spec.url or self._is_expected(revision)):
                with self._fresh() as started:
                    self._learn(started.probes.ask(revision))

    @contextlib.contextmanager
    def _fresh(self) -> Iterator[Started]:
        """The server may be unable to start without what `before-calls` prepares."""
        with self._server.started(for_calls=bool(self._calls)) as started:
            started.probes.find_transport()
            yield started

    def _visit(self, started: Started) -> Visit:
        seconds = _FIRST_LISTEN_SECONDS if self._plan.baseline is None else self._listens_for
        visit = started.probes.visit(replace(self._questions(None, self._calls), listens_for=seconds))
        self._main = visit.contract
        self._audiences |= visit.others
        self._learn(visit.answers)
        return visit

    def _visit_statelessly(self, started: Started, calls: Sequence[ListedCall]) -> Visit:
        is_expected = self._is_expected(FIRST_STATELESS_REVISION)
        questions = self._questions("stateless", calls)
        visit = started.probes.visit_statelessly(questions, self._handshake(), is_expected=is_expected)
        if started.child is not None and not self._server.spec.url:
            started.child.stop()  # the other start may be waiting for its lock
        return visit

    def _take_stateless(self, visit: Visit) -> None:
        self._has_asked_statelessly = not visit.is_spoiled
        self._learn(visit.answers)
        self._audiences |= visit.others
        is_listed = visit.answers.fresh.get(FIRST_STATELESS_REVISION) and self._server.spec.protocol is None
        if is_listed and not visit.is_spoiled:
            self._audiences["stateless"] = visit.contract

    def _questions(self, audience: Audience | None, calls: Sequence[ListedCall] = ()) -> Questions:
        known = (audience and listing_for(self._baseline, audience)) or self._baseline
        late = {*(self._baseline.late_tools or ()), *(self._main.late_tools or ())}
        expected = tool_names(known.tools).union(self._main.late_tools or ())
        seconds = self._listens_for
        # An SDK may declare `listChanged` to stateless clients for every server, so that says nothing there.
        if audience == "stateless" and self._is_expected(FIRST_STATELESS_REVISION):
            expected, seconds = expected & late, 0
        return Questions(calls, expected, late, seconds, asks_as_others=True, turn_for_calls=self._turn_for_calls)

    def _handshake(self) -> str:
        """The handshake revision that the server is listed in."""
        listed_in = self._main.protocol_version or self._server.spec.protocol or self._baseline.protocol_version
        return listed_in if listed_in in HANDSHAKE_REVISIONS else HANDSHAKE_REVISIONS[-1]

    def _is_expected(self, revision: str) -> bool:
        """A server gets its whole timeout to answer a revision that it is known to answer."""
        is_known = self._revisions.get(revision) or (self._baseline.revisions or {}).get(revision)
        return is_known or revision == self._baseline.protocol_version

    def _needs_a_capable_start(self) -> bool:
        """For a server of both eras it is a third start. A drift run makes it only where clients are told apart."""
        if "capable" in self._audiences:
            return self._audiences["capable"].tools is None and bool(self._server.spec.command)
        plain, capable = self._audiences.get("stateless"), self._audiences.get("capable-stateless")
        if not self._plan.is_drift or plain is None or capable is None:
            return True
        return "capable" in (self._baseline.audiences or ()) or not same_listing(plain, capable)

    def _is_plainly_refused(self, revision: str) -> bool:
        """A no to a repeated handshake is believed where it is no news."""
        if self._repeated.get(revision) is not False or self._is_expected(revision):
            return False
        listed_in = self._main.protocol_version or ""
        if (self._baseline.revisions or {}).get(revision) is False and listed_in == self._baseline.protocol_version:
            return True
        # The listing asked for the newest handshake, so the server has already passed this revision over.
        was_passed_over = revision > listed_in or is_stateless(self._main)
        return was_passed_over and self._server.spec.protocol is None

    def _learn(self, answers: Answers) -> None:
        self._repeated = answers.repeated | self._repeated
        for revision, is_answered in answers.repeated.items():
            if is_answered:
                self._revisions.setdefault(revision, True)
        self._revisions.update(answers.fresh)

    def _assembled(self) -> Contract:
        """A capable client's listing is kept only where it is not the plain one."""
        seen = [self._main, *self._audiences.values()]
        late = sorted({name for listing in seen for name in listing.late_tools or ()})
        kept: dict[Audience, Contract] = {}
        contract = replace(self._main, late_tools=late, revisions=self._revisions, http=self._http, audiences=kept)
        for audience in sorted(self._audiences, key=lambda name: name != "stateless"):
            listing = self._audiences[audience]
            if listing.tools is not None:
                listing = replace(as_listing(listing, with_calls=audience == "stateless"), late_tools=late)
            plain = listing_for(contract, audience)
            if plain is None or not same_contract(plain, listing):
                kept[audience] = listing
        return contract
