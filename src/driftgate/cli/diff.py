"""`driftgate diff`"""

import argparse
from functools import partial
from pathlib import Path
from typing import NamedTuple

from driftgate.check import recorded_diff
from driftgate.check.comparison import ServerComparison
from driftgate.check.remarks import read_template
from driftgate.cli.console import print_verdict
from driftgate.config.selection import DEFAULT_SERVER
from driftgate.contract.model import Contract
from driftgate.contract.spec import ServerSpec
from driftgate.contract.surfaces import SURFACES
from driftgate.errors import EvolutionError
from driftgate.files.disk import read_file
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.repository.checkout import Checkout, find_checkout
from driftgate.repository.commit_tree import CommitTree
from driftgate.repository.project import BASELINES, load_config, read_acceptances
from driftgate.repository.readers import read_contract
from driftgate.repository.trees import DiskTree
from driftgate.text import listing, say


class _OldAndNew(NamedTuple):
    old: recorded_diff.Contracts
    new: recorded_diff.Contracts


def run(args: argparse.Namespace) -> int:
    files = DiskTree(args.root)
    policy = load_config(files).policy.failing_on(args.fail_on, may_loosen=True)
    comparison = ServerComparison(policy)

    if args.run:
        template = read_template(files, policy.template)
        results = _compare_running(args, comparison)
        return print_verdict(Verdict(results, policy, notes=template.notes, template=template.text), args)
    if args.command or args.url or args.env or args.header or args.timeout or args.name or args.no_setup:
        message = say("The flags of a server mean nothing where no server is run.")
        raise EvolutionError("USAGE", message, suggestion=say("Add {}, or leave them out.", "--run"))

    checkout = None
    if not (_is_file(args.old) and _is_file(args.new)):
        checkout = find_checkout(args.root)
    old_tree, new_tree = _revision(args.old, checkout), _revision(args.new, checkout)
    if old_tree and new_tree:
        old_tree = recorded_diff.follow_move(old_tree, new_tree)

    sides = _read_sides(args.old, old_tree, args.new, new_tree)
    results = recorded_diff.compare_recorded(sides.old, sides.new, comparison)
    if args.format == "changelog":
        if checkout and old_tree and new_tree:
            accepted = recorded_diff.accepted_between(checkout, old_tree, new_tree)
        else:
            accepted = recorded_diff.Accepted(read_acceptances(files))
        results = [recorded_diff.with_reasons(result, sides.old, accepted, comparison) for result in results]

    template = read_template(files, policy.template)
    return print_verdict(Verdict(results, policy, notes=template.notes, template=template.text), args)


def _compare_running(args: argparse.Namespace, comparison: ServerComparison) -> list[ServerResult]:
    from driftgate.check.running_diff import Named, compare_running
    from driftgate.cli.servers import request

    asked = request(args)
    sides = []
    for name in (args.old, args.new):
        tree = _revision(name, asked.checkout)
        if tree is None:
            message = say("{} takes two git revisions, and {} is none.", "--run", name)
            raise EvolutionError("USAGE", message, suggestion=say("Run it in a checkout, with tags or commits."))
        sides.append(Named(name, tree))
    old, new = sides
    old = old._replace(tree=recorded_diff.follow_move(old.tree, new.tree))
    return compare_running(asked, old, new, comparison, partial(_found_servers, args))


def _found_servers(args: argparse.Namespace) -> list[ServerSpec]:
    from driftgate.cli.init import found_servers

    return found_servers(args)


def _is_file(side: str) -> bool:
    """A file wins over a revision of the same name. A folder does not: `main` or `release` may well be both."""
    return Path(side).exists() and not Path(side).is_dir()


def _revision(side: str, checkout: Checkout | None) -> CommitTree | None:
    if checkout is None or _is_file(side):
        return None
    commit = checkout.git.commit(side)
    if commit is not None:
        return checkout.tree(commit)
    if Path(side).exists():
        return None
    message = say("Cannot read {}: there is no such file, and git knows no such revision.", side)
    advice = say("Check the spelling. A shallow clone lacks earlier tags: run {}.", "git fetch --tags")
    raise EvolutionError("FILE_READ_ERROR", message, path=side, suggestion=advice)


def _read_sides(old: str, old_tree: CommitTree | None, new: str, new_tree: CommitTree | None) -> _OldAndNew:
    if old_tree and new_tree:
        return _OldAndNew(recorded_diff.contracts_at(old_tree, old), recorded_diff.contracts_at(new_tree, new))

    # A file holds one server, so that one is compared.
    if old_tree:
        server, before = _one_server(recorded_diff.contracts_at(old_tree, old), new)
        after = _read(new)
    elif new_tree:
        before = _read(old)
        server, after = _one_server(recorded_diff.contracts_at(new_tree, new), old)
    else:
        server = _baseline_name(new) or _baseline_name(old) or DEFAULT_SERVER
        before, after = _read(old), _read(new)

    if not any(surface.of(before) is not None and surface.of(after) is not None for surface in SURFACES):
        message = say("{} and {} record no list in common, so there is nothing to compare.", old, new)
        raise EvolutionError("INVALID_FORMAT", message, suggestion=say("Give two listings of the same kind."))
    return _OldAndNew({server: before}, {server: after})


def _one_server(contracts: recorded_diff.Contracts, file: str) -> tuple[str, Contract]:
    name = Path(file).stem
    if name in contracts:
        return name, contracts[name]
    if len(contracts) == 1:
        return next(iter(contracts.items()))
    message = say("The revision has baselines for {}, and {} is named after none.", listing(list(contracts)), file)
    raise EvolutionError("USAGE", message, suggestion=say("Name the file {}, or give two revisions.", "<server>.json"))


def _baseline_name(file: str) -> str | None:
    path = Path(file)
    return path.stem if path.parent.name == BASELINES else None


def _read(file: str) -> Contract:
    return read_contract(read_file(Path(file)), file)
