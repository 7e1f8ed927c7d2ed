"""Comparing recorded contracts, with no server: two files, or the baselines at two git revisions."""

from dataclasses import dataclass, replace

from driftgate.check.baselines import read_baseline
from driftgate.check.chains import chained_reasons
from driftgate.check.comparison import ServerComparison
from driftgate.check.identity.moves import former_folder
from driftgate.check.identity.renames import KnownServer, addition_of, pair_servers, removal_of
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.errors import EvolutionError
from driftgate.policy.acceptances import Acceptance, reasons_by_id
from driftgate.policy.apply import apply_policy
from driftgate.policy.verdict import ServerResult
from driftgate.repository.checkout import Checkout
from driftgate.repository.commit_tree import CommitTree
from driftgate.repository.project import ACCEPTANCES, find_baseline, read_acceptances, servers_with_baselines
from driftgate.text import say

Contracts = dict[str, Contract]  # by the server's name


@dataclass(frozen=True)
class Accepted:
    """The acceptances whose reasons go into release notes. Outside a pull request they pass nothing."""

    acceptances: list[Acceptance]
    history: CommitTree | None = None  # where the commits that they name can be read


def follow_move(old: CommitTree, new: CommitTree) -> CommitTree:
    if servers_with_baselines(old):
        return old
    folder = former_folder(old, new, servers_with_baselines(new))
    return old if folder is None else old.in_folder(folder)


def contracts_at(tree: CommitTree, revision: str) -> Contracts:
    contracts = {}
    for server in servers_with_baselines(tree):
        baseline = read_baseline(find_baseline(tree, server), f" at {revision}")
        if baseline and baseline.error:
            raise baseline.error
        if baseline and baseline.contract:
            contracts[server] = baseline.contract
    if not contracts:
        message = say("The revision {} has no baseline in {}.", revision, tree.prefix or ".")
        advice = say("Choose a later revision, or name the project's folder with {}.", "--root")
        raise EvolutionError("NO_BASELINE", message, suggestion=advice)
    return contracts


def accepted_between(checkout: Checkout, old: CommitTree, new: CommitTree) -> Accepted:
    """Those that were deleted again in the meantime count too."""
    span = f"{old.commit}..{new.commit}"
    commits = checkout.git.inside(checkout.prefix).line("rev-list", "--reverse", span, "--", ACCEPTANCES) or ""
    acceptances = []
    for commit in (*commits.split(), new.commit):
        acceptances += read_acceptances(checkout.tree(commit), spent_in=(old,))
    return Accepted(list(dict.fromkeys(acceptances)), old)


def compare_recorded(old: Contracts, new: Contracts, comparison: ServerComparison) -> list[ServerResult]:
    former_names = _former_names(old, new)
    new_names = {former: name for name, former in former_names.items()}
    results = []
    for server in old:
        if server not in new:
            results.append(removal_of(server, new_names.get(server)))
    for server, contract in new.items():
        if former_names[server] in old:
            baseline = old[former_names[server]]
            results.append(comparison.result(server, baseline, Observation(contract), is_live=False))
        else:
            results.append(ServerResult(server, [addition_of(server)]))
    return [apply_policy(result, comparison.policy, {}) for result in results]


def with_reasons(
    result: ServerResult, old: Contracts, accepted: Accepted, comparison: ServerComparison
) -> ServerResult:
    reasons = reasons_by_id(accepted.acceptances)
    if accepted.history and result.server in old:
        start = old[result.server]
        reasons |= chained_reasons(start, result, accepted.acceptances, accepted.history, comparison, ("breaking",))
    changes = [replace(found, reason=reasons.get(found.id, found.reason)) for found in result.changes]
    return replace(result, changes=changes)


def _former_names(old: Contracts, new: Contracts) -> dict[str, str]:
    gone = [KnownServer(name, None, contract) for name, contract in old.items() if name not in new]
    added = [KnownServer(name, None, contract) for name, contract in new.items() if name not in old]
    return {name: name for name in new} | pair_servers(gone, added)
