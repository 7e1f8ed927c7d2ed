"""Everything that differs between one server's baseline and what was observed, as plain findings."""

from dataclasses import replace
from datetime import UTC, datetime

from driftgate.compare.audiences import with_audience_changes
from driftgate.compare.calls import CallCoverage, coverage, unsettled_error_notes, with_call_changes, without_knock_ons
from driftgate.compare.changes import SchemaChange
from driftgate.compare.clock import with_earlier_dates
from driftgate.compare.hazards import find_hazards
from driftgate.compare.observations import estimate_tokens, stripped_keyword_notes
from driftgate.compare.stdout import stdout_hazards
from driftgate.config.selection import DEFAULT_SERVER
from driftgate.contract.audiences import every_tool
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.mcpdrift.comparison import LOSSY_NOTE, compare_lossy
from driftgate.policy.apply import judged
from driftgate.policy.model import Policy
from driftgate.policy.verdict import ServerResult
from driftgate.worker.comparer import Comparer


class ServerComparison:
    """The policy only says here what to look at. `apply_policy` gives the findings their weight."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._comparer = Comparer(policy.rename_threshold)

    def result(self, server: str, baseline: Contract, live: Observation, *, is_live: bool = True) -> ServerResult:
        """`is_live` is false where the new side is only another baseline, so that no call was made."""
        changes = self.changes(server, baseline, without_knock_ons(baseline, live), was_replayed=is_live)
        result = ServerResult(server, changes, live=live, notes=list(live.warnings))
        if is_live:
            result = replace(result, calls=_coverage(live))
        if baseline.lossy or live.contract.lossy:
            return replace(result, notes=[*result.notes, LOSSY_NOTE])

        old, new = self.policy.in_scope(baseline), self.policy.in_scope(live.compared)
        result = replace(result, notes=[*result.notes, *unsettled_error_notes(old, new)])
        result = replace(result, hazards=stdout_hazards(old, new, self.policy.clients))
        if old.tools is None or new.tools is None or not result.changes:
            return result
        shown_name = "" if server == DEFAULT_SERVER else server
        # An older baseline lacks the tools that only some clients get, so none of those is new to it.
        offered = new.tools if old.audiences is None else every_tool(new)
        hazards = find_hazards(every_tool(old), offered, self.policy.clients, shown_name, new)
        return replace(
            result,
            hazards=[*result.hazards, *hazards],
            notes=[*result.notes, *stripped_keyword_notes(old.tools, new.tools, result.changes)],
            tokens=(estimate_tokens(old.tools), estimate_tokens(new.tools)),
        )

    def first_result(self, server: str, live: Observation) -> ServerResult:
        """For a server that has no baseline to be compared with."""
        return ServerResult(server, missing_baseline=True, live=live, calls=_coverage(live), notes=list(live.warnings))

    def changes(self, server: str, old: Contract, new: Contract, *, was_replayed: bool = False) -> list[SchemaChange]:
        old, new = self.policy.in_scope(old), self.policy.in_scope(new)
        if old.lossy or new.lossy:
            return [change.on_server(server) for change in compare_lossy(old.tools or [], new.tools or [])]

        today = datetime.now(UTC).date()

        def compare(before: Contract, after: Contract) -> list[SchemaChange]:
            listed = self._comparer.compare(before, with_earlier_dates(before, after, today), server)
            return with_call_changes(listed, before, after, server, was_replayed=was_replayed)

        return with_audience_changes(compare(old, new), old, new, compare, server)

    def is_break(self, change: SchemaChange) -> bool:
        return self.policy.rules.get(change.rule, change.type) == "breaking"

    def any_matter(self, changes: list[SchemaChange]) -> bool:
        """Whether a baseline that lacks these changes is stale."""
        types = {"breaking", "non-breaking", *self.policy.failing_types}
        return any(change.type in types for change in judged(changes, self.policy, {}))


def _coverage(live: Observation) -> CallCoverage | None:
    if not live.contract.calls and not live.replayed:
        return None
    return coverage(live)
