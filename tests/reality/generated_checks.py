"""Generated calls on published servers: what they reach, what they catch, and what they leave alone."""

import os
import re
import shutil
from contextlib import ExitStack

import pytest
from platforms.network import loopback_only
from reality.published import REGRESSIONS, SERVERS, UNTUNED
from seal.sealed import can_unshare

from driftgate.compare.generated.findings import with_generated_changes
from driftgate.contract.observation import Observation
from driftgate.contract.spec import GeneratedSettings, ServerSpec
from driftgate.launch.host import Host
from driftgate.launch.seal.proof import why_unavailable
from driftgate.observe.generated.run import Contender, make_generated_calls
from driftgate.observe.plan import Plan
from driftgate.observe.run import open_run

RUNS = int(os.environ.get("REALITY_RUNS", "10"))
pytestmark = pytest.mark.skipif(not can_unshare(), reason="needs a network namespace of its own")


def as_a_project(release, folder, edits=()):
    """The release's own code in a folder, as its repository would have it. Returns the command."""
    home = release.install()
    program, *arguments = release.program.split()
    if release.is_node:
        shutil.copytree(home / "node_modules" / release.package, folder, symlinks=True)
        if not (folder / "node_modules").exists():
            (folder / "node_modules").symlink_to(home / "node_modules")
        command = ("node", program, *arguments)
    else:
        script = (home / "bin" / program).read_text()
        module = re.search(r"^from (\w+)", script, re.MULTILINE)[1]
        shutil.copytree(next(home.glob(f"lib/*/site-packages/{module}")), folder / "src" / module)
        (folder / "src/start.py").write_text(script)
        command = (str(home / "bin/python"), "src/start.py", *arguments)
    for file, old, new in edits:
        (path,) = folder.rglob(file)
        assert old in path.read_text(), old
        path.write_text(path.read_text().replace(old, new, 1))
    return command


def compared(tmp_path, old, new, edits=(), times=1):
    """The record of each run of generated calls on these two releases."""
    projects = [(old, tmp_path / "old", ()), (new, tmp_path / "new", edits)]
    commands = [as_a_project(*project) for project in projects]
    with loopback_only(), ExitStack() as runs:
        sides = []
        for (release, folder, _), command in zip(projects, commands, strict=True):
            run = runs.enter_context(open_run(Host(folder, os.environ)))
            spec = ServerSpec("server", command, env=release.env, before_calls=release.data, timeout=120)
            seen = run.observe(spec, Plan(makes_calls=False, probes_revisions=False))
            assert isinstance(seen, Observation), seen.log
            sides.append(Contender.of(run, spec, seen.contract))
        assert why_unavailable(run.host) is None
        records = [make_generated_calls(*sides, GeneratedSettings()) for _ in range(times)]
    record = records[0]
    assert not record.obstacle, record.log
    print(f"\n{old.package} {old.version} to {new.version}: {record.made} calls reach {record.reached} of {record.of}")
    for each in record.unreached:
        print(f"  not reached: {each.target.name}: {each.reason[:150]}")
    for change in with_generated_changes([], record, "server"):
        print(f"  {change.rule}: {change.path}: {change.description} {(change.request or change.call).after[:150]}")
    return records


def red_tools(record):
    return {change.tool_name for change in with_generated_changes([], record, "server") if change.type == "breaking"}


@pytest.fixture(scope="module")
def reach():
    return {}


@pytest.mark.parametrize("name", SERVERS)
def test_a_release_does_not_differ_from_itself(tmp_path, reach, name):
    records = compared(tmp_path, SERVERS[name], SERVERS[name], times=RUNS)
    reach[name] = records[0]
    assert [(record.differences, record.unconfirmed) for record in records] == [((), ())] * RUNS


def test_nine_tools_in_ten_are_reached(reach):
    reached, of = sum(record.reached for record in reach.values()), sum(record.of for record in reach.values())
    print(f"\n{reached} of {of} tools of {len(reach)} servers were reached")
    assert reach.keys() == SERVERS.keys() and reached >= 0.9 * of


@pytest.mark.parametrize("name", REGRESSIONS)
def test_a_published_regression_is_red(tmp_path, name):
    old, new, tools = REGRESSIONS[name]
    assert red_tools(*compared(tmp_path, old, new)) >= set(tools.split())


@pytest.mark.parametrize("name", UNTUNED)
def test_seeded_bugs_are_red(tmp_path, name):
    release, bugs = UNTUNED[name].releases[0], UNTUNED[name].bugs
    (record,) = compared(tmp_path, release, release, bugs.values())
    assert red_tools(record) == bugs.keys() - UNTUNED[name].missed


@pytest.mark.parametrize("name, number", [(name, n) for name in UNTUNED for n in range(1, len(UNTUNED[name].releases))])
def test_a_harmless_release_is_not_red(tmp_path, name, number):
    old, new = UNTUNED[name].releases[number - 1 : number + 1]
    assert red_tools(*compared(tmp_path, old, new)) == set()
