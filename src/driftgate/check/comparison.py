"""Comparing one server's contracts under a policy."""

from dataclasses import replace

from driftgate.compare.changes import SchemaChange
from driftgate.compare.hazards import find_hazards
from driftgate.compare.observations import estimate_tokens, stripped_keyword_notes
from driftgate.config.selection import DEFAULT_SERVER
from driftgate.contract.masking import mask
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.limits.comparer import Comparer
from driftgate.mcpdrift.comparison import compare_lossy
from driftgate.policy.apply import judged
from driftgate.policy.model import Policy
from driftgate.policy.verdict import ServerResult
from driftgate.text import say


class ServerComparison:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._comparer = Comparer(policy.rename_threshold)

    def result(self, server: str, baseline: Contract, live: Observation) -> ServerResult:
        old, new = self.policy.in_scope(baseline), self.policy.in_scope(live.compared)
        result = ServerResult(server, self._changes(server, old, new), live=live)
        if old.lossy or new.lossy:
            note = "The baseline is mcpdrift's, so only what that records was compared. {} writes a full one."
            return replace(result, notes=[say(note, "driftgate snapshot")])
        if old.tools is None or new.tools is None or not result.changes:
            return result
        shown_name = "" if server == DEFAULT_SERVER else server
        return replace(
            result,
            hazards=find_hazards(old.tools, new.tools, self.policy.clients, shown_name),
            notes=list(stripped_keyword_notes(old.tools, new.tools, result.changes)),
            tokens=(estimate_tokens(old.tools), estimate_tokens(new.tools)),
        )

    def differs(self, server: str, baseline: Contract, live: Contract, also_ignored: tuple[str, ...]) -> bool:
        old, new = (mask(self.policy.in_scope(contract), also_ignored) for contract in (baseline, live))
        return any(map(self.matters, self._changes(server, old, new)))

    def matters(self, change: SchemaChange) -> bool:
        """Whether a baseline that lacks the change is stale."""
        return change.type != "patch" or change.type in self.policy.failing_types

    def _changes(self, server: str, old: Contract, new: Contract) -> list[SchemaChange]:
        if old.lossy or new.lossy:
            found = [change.on_server(server) for change in compare_lossy(old.tools or [], new.tools or [])]
        else:
            found = self._comparer.compare(old, new, server)
        return judged(found, self.policy, {})
