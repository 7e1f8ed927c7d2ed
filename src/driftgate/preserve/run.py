"""Runs a client against the test server and judges what came back."""

import os
import sys
from pathlib import Path

from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.host import Host
from driftgate.launch.prepare import prepare
from driftgate.launch.process import Children
from driftgate.preserve.checks import run_checks, with_reported_keywords_restored
from driftgate.preserve.losses import changes_of_meaning, raw_differences
from driftgate.preserve.report import Report
from driftgate.preserve.server import serving
from driftgate.text import Sentence, say


def check_client(command: str, spec_version: str | None, timeout: float) -> Report:
    with serving() as (url, observed):
        problem, log = _run_client(command, url, spec_version, timeout)
    if not observed.was_contacted:
        raise EvolutionError(
            "CLIENT_FAILED",
            say("The client {} without sending a request.", problem or say("exited")),
            suggestion=say("It must take a Streamable HTTP URL as its last argument."),
            log=log,
        )
    rest = None if observed.echoed is None else with_reported_keywords_restored(observed.echoed)
    return Report(
        spec_version,
        run_checks(observed, spec_version),
        losses=[] if rest is None else changes_of_meaning(rest),
        differences=[] if rest is None else raw_differences(rest),
        client_problem=problem and f"The client {problem}.",
        client_log=log if problem or rest is None else "",
    )


def _run_client(command: str, url: str, spec_version: str | None, timeout: float) -> tuple[Sentence | None, str]:
    """The shell and the variables are those of the official suite, so that a client written for it runs as it is."""
    env = {"MCP_CONFORMANCE_SCENARIO": "json-schema-2020-12-preservation"}
    env |= {"MCP_CONFORMANCE_PROTOCOL_VERSION": spec_version} if spec_version else {}
    host = Host(Path.cwd(), os.environ)
    launch = prepare(ServerSpec("client", url=url, env=env, inherit_env=True), host)
    shell = ["cmd", "/d", "/c"] if sys.platform == "win32" else ["/bin/sh", "-c"]
    children = Children(host)
    try:
        child = children.start([*shell, f"{command.strip()} {url}"], launch)
        child.close_input()
        if child.exited.wait(timeout):
            problem = child.ending() if child.status else None
        else:
            problem = say(f"was stopped after {timeout:g} s")
        return problem, launch.redactor.log(child.final_log())
    finally:
        children.stop_all()
