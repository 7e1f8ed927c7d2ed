"""`driftgate diff`"""

import argparse
from dataclasses import replace

from driftgate.check.comparison import ServerComparison
from driftgate.check.request import read_template
from driftgate.cli.console import print_verdict
from driftgate.config.selection import DEFAULT_SERVER
from driftgate.contract.observation import Observation
from driftgate.contract.surfaces import SURFACES
from driftgate.errors import EvolutionError
from driftgate.files.disk import read_file
from driftgate.policy.acceptances import reasons_by_id
from driftgate.policy.verdict import Verdict
from driftgate.repository.project import BASELINES, load_config, read_acceptances
from driftgate.repository.readers import read_contract
from driftgate.repository.trees import DiskTree
from driftgate.text import say


def run(args: argparse.Namespace) -> int:
    files = DiskTree(args.root)
    policy = load_config(files).policy.failing_on(args.fail_on, may_loosen=True)
    old, new = (read_contract(read_file(path), str(path)) for path in (args.old, args.new))
    if not any(surface.of(old) is not None and surface.of(new) is not None for surface in SURFACES):
        message = say("{} and {} record no list in common, so there is nothing to compare.", args.old, args.new)
        raise EvolutionError("INVALID_FORMAT", message, suggestion=say("Give two listings of the same kind."))
    server = next((path.stem for path in (args.new, args.old) if path.parent.name == BASELINES), DEFAULT_SERVER)
    result = ServerComparison(policy).result(server, old, Observation(new))
    if args.format == "changelog":
        # The reasons are for the reader. Outside a pull request they pass nothing.
        reasons = reasons_by_id(read_acceptances(files))
        result = replace(result, changes=[replace(c, reason=reasons.get(c.id)) for c in result.changes])
    notes: list[str] = []
    template = read_template(files, policy.template, notes)
    return print_verdict(Verdict([result], policy, notes=notes, template=template), args)
