"""Finding out which protocol revisions a server answers, with as few starts as will give a sure answer.

A stdio server may keep to the era of its first request, refuse a second handshake, or die of a request that it does
not know. The sure way is therefore one start for each revision. A baseline notes which shortcuts were seen to work
with its server, so that a check seldom needs a second start. Where a shortcut fails, the sure way is taken.
"""

import contextlib
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from driftgate.contract.baseline import same_listing
from driftgate.contract.calls import ListedCall, by_key
from driftgate.contract.model import (
    FIRST_STATELESS_REVISION,
    HANDSHAKE_REVISIONS,
    REVISIONS,
    Contract,
    Route,
    era_of,
)
from driftgate.contract.shape_differences import bears_out
from driftgate.errors import EvolutionError
from driftgate.launch.threads import in_background
from driftgate.observe.plan import Plan
from driftgate.observe.server import Answers, Questions, Server, Visit


def visit_and_survey(server: Server, plan: Plan, calls: Sequence[ListedCall]) -> Contract:
    """The server's listing, the calls of one start, and the revisions that it answers."""
    baseline = plan.baseline or Contract()
    if plan.probes_revisions:
        return _Survey(server, plan).contract(calls)

    visit = server.visit(Questions(calls))
    if baseline.protocol_version in (None, visit.contract.protocol_version):
        return replace(visit.contract, revisions=baseline.revisions, revision_routes=baseline.revision_routes)
    # The baseline's revisions are plainly out of date, and carrying them over could hide a dropped one.
    return _Survey(server, plan).completed(visit)


class _Survey:
    def __init__(self, server: Server, plan: Plan) -> None:
        self._server = server
        self._plan = plan
        self._baseline = plan.baseline or Contract()
        self._before = self._baseline.revisions or {}
        self._known: dict[str, bool] = {}
        self._routes: dict[str, Route] = {}
        self._asked_apart: set[str] = set()

    def contract(self, calls: Sequence[ListedCall]) -> Contract:
        routes = self._shortcuts()
        at_the_end = [revision for revision in REVISIONS if revision not in routes]
        questions = Questions(calls, revisions=at_the_end, expected=self._expected())
        visit = None
        if routes:
            visit = self._quick_visit(questions, routes)
        if visit is None:
            visit = self._server.visit(replace(questions, revisions=REVISIONS))
        return self.completed(visit)

    def completed(self, visit: Visit) -> Contract:
        """The visit's contract, once each revision that it left open has had a start of its own."""
        self._learn(visit.answers)
        for revision in reversed(REVISIONS):
            if revision not in self._known and self._is_plainly_refused(revision, visit):
                self._known[revision] = False
            if revision not in self._known and self._needs_a_start(revision, visit):
                self._ask_alone(revision, visit)
        return replace(visit.contract, revisions=self._known, revision_routes=self._routes)

    def _expected(self) -> list[str]:
        """The revisions that the baseline's server answered."""
        listed_in = self._baseline.protocol_version
        return [revision for revision in REVISIONS if self._before.get(revision) or revision == listed_in]

    def _shortcuts(self) -> dict[str, Route]:
        if self._server.spec.url or self._plan.baseline is None:
            return {}
        if self._baseline.revisions is None and era_of(self._baseline.protocol_version or "") == "handshake":
            return {FIRST_STATELESS_REVISION: "apart"}  # a format 1 baseline knows no shortcut
        routes = self._baseline.revision_routes
        return {revision: routes[revision] for revision in REVISIONS if revision in routes}

    def _quick_visit(self, questions: Questions, routes: dict[str, Route]) -> Visit | None:
        """Visit by the baseline's shortcuts, with any other starts beside it. `None` if that cannot be trusted."""
        questions = replace(questions, discovers_first=routes.get(FIRST_STATELESS_REVISION) == "first")
        apart = [revision for revision, route in routes.items() if route == "apart"]
        try:
            with contextlib.ExitStack() as starts:
                asking = {revision: self._ask_beside(revision, starts) for revision in apart}
                visit = self._server.visit(questions)
                answers = {revision: future.result() for revision, future in asking.items()}
        except EvolutionError:
            return None

        if questions.discovers_first and visit.contract.stdout != self._baseline.stdout:
            return None  # the new text may be a complaint about that first request
        if apart and not self._is_unchanged(visit.contract):
            return None  # the starts may have fought over a lock, a port or a file

        if questions.discovers_first:
            self._routes[FIRST_STATELESS_REVISION] = "first"
        for revision, found in answers.items():
            # A start that lost such a fight says nothing true. Only a yes, or the same as before, is believed.
            answer = found.fresh.get(revision)
            is_as_before = self._baseline.revisions is not None and answer == self._before.get(revision)
            is_harmless_no = answer is False and revision not in self._expected()
            if answer or is_as_before or is_harmless_no:
                self._learn_apart(revision, found, visit)
        return visit

    def _ask_beside(self, revision: str, starts: contextlib.ExitStack) -> Future[Answers]:
        started = starts.enter_context(self._server.started())
        return in_background(partial(started.ask, revision, is_expected=revision in self._expected()))

    def _is_unchanged(self, contract: Contract) -> bool:
        old, new = self._plan.in_scope(self._baseline), self._plan.in_scope(contract)
        seen = by_key(new.calls)
        for key, record in by_key(old.calls).items():
            if key in seen and not bears_out(record, seen[key]):
                return False
        return same_listing(old, new) and old.stdout in (None, new.stdout) and old.views in (None, new.views)

    def _is_plainly_refused(self, revision: str, visit: Visit) -> bool:
        """A no to a repeated handshake is believed where it is no news."""
        if visit.answers.repeated.get(revision) is not False or revision in self._expected():
            return False
        listed_in = visit.contract.protocol_version or ""
        if self._before.get(revision) is False and listed_in == self._baseline.protocol_version:
            return True
        # The listing asked for the newest handshake, so the server has already passed this revision over.
        was_passed_over = revision > listed_in or era_of(listed_in) == "stateless"
        return was_passed_over and self._server.spec.protocol is None

    def _needs_a_start(self, revision: str, visit: Visit) -> bool:
        if self._server.spec.url and not visit.has_broken_off:
            # It has had a connection of its own. A second try is for a server that an earlier question brought down.
            return revision in self._expected()
        return revision not in self._asked_apart

    def _ask_alone(self, revision: str, visit: Visit) -> None:
        is_expected = revision in self._expected()
        with self._server.started() as started:
            answers = started.ask(revision, is_expected=is_expected)
        if not answers.fresh and visit.contract.calls and self._server.spec.before_calls:
            # The server may be unable to start without what that script prepares.
            with self._server.started(for_calls=True) as started:
                answers = started.ask(revision, is_expected=is_expected)
        self._learn_apart(revision, answers, visit)

    def _learn_apart(self, revision: str, answers: Answers, visit: Visit) -> None:
        self._asked_apart.add(revision)
        self._learn(answers)
        if revision != self._revision_with_a_route(visit):
            return
        if answers.greets_after_discovery:
            self._routes[revision] = "first"
        else:
            self._routes[revision] = "apart"

    def _revision_with_a_route(self, visit: Visit) -> str | None:
        """The newest of the other era. A route for any other would record how quickly the server answered."""
        if self._server.spec.url:
            return None
        if era_of(visit.contract.protocol_version or "") == "handshake":
            return FIRST_STATELESS_REVISION
        if self._server.spec.protocol is not None:
            return HANDSHAKE_REVISIONS[-1]
        return None  # the listing has tried the handshake already

    def _learn(self, answers: Answers) -> None:
        for revision, is_answered in answers.repeated.items():
            if is_answered:
                self._known.setdefault(revision, True)
        self._known.update(answers.fresh)
