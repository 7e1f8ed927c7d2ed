"""Shorthands for capturing the test servers."""

import json
import os
import sys
from pathlib import Path

from driftgate.contract.baseline import serialise
from driftgate.contract.model import Contract
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.host import Host
from driftgate.observe.all import observe_all
from driftgate.observe.plan import Plan
from driftgate.repository.readers import read_contract

SERVERS = Path(__file__).parent


def script(name, *arguments):
    return (sys.executable, str(SERVERS / name), *map(str, arguments))


def faulty(*arguments):
    return script("faulty_server.py", *arguments)


def listing_file(root, listing):
    path = root / "listing.json"
    path.write_text(json.dumps(listing))
    return path


def listed(root, listing):
    return script("listing_server.py", listing_file(root, listing))


def attempt(root, command=None, *, environ=None, host=None, baseline=None, **settings):
    host = Host(root, {"PATH": os.environ["PATH"]} | (environ or {}), **(host or {}))
    # Only the tests that are about revisions pay for the probe's extra start.
    plan = Plan(Contract(protocol_version=baseline)) if baseline else Plan(probes_revisions=False)
    outcome = observe_all([ServerSpec("s", command, **settings)], host, {"s": plan})["s"]
    return outcome if isinstance(outcome, EvolutionError) else outcome.contract


def observed(root, command=None, *, baseline=None, plan=None, environ=None, **settings):
    """The whole observation, planned from a baseline that has been through its file."""
    baseline = baseline and read_contract(serialise(baseline), "baseline")
    host = Host(root, {"PATH": os.environ["PATH"]} | (environ or {}))
    outcome = observe_all([ServerSpec("s", command, **settings)], host, {"s": Plan(baseline, **(plan or {}))})["s"]
    assert not isinstance(outcome, EvolutionError), outcome.to_dict()
    return outcome


def captured(*arguments, **settings):
    outcome = attempt(*arguments, **settings)
    assert isinstance(outcome, Contract), outcome.to_dict()
    return outcome


def failure(*arguments, **settings):
    outcome = attempt(*arguments, **settings)
    assert isinstance(outcome, EvolutionError), outcome
    assert outcome.suggestion
    return outcome


def names(contract):
    return "".join(tool["name"] for tool in contract.tools)
