"""The parts that run nothing: reading the command, the record and logs, and finding the culprit."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from driftgate.contract.model import Contract
from driftgate.contract.observation import BaseServer, Observation
from driftgate.contract.spec import ServerSpec
from driftgate.observe.package import blame, logs
from driftgate.observe.package.command import Command, command_fault, read_command
from driftgate.observe.package.differences import Expectation
from driftgate.observe.package.launches import launches_to_try
from driftgate.observe.package.observer import PackageObserver
from driftgate.observe.package.record import Culprit, Fault, PackageRecord
from driftgate.observe.package.surroundings import anchored, users_environment
from driftgate.observe.plan import Plan
from driftgate.policy.verdict import ServerResult

SPEC = ServerSpec("notes", command="python server.py", package="notes --stdio")
KEY = launches_to_try(SPEC, SPEC).key


def as_json(trial):
    return json.loads(json.dumps(asdict(trial)))


def judge(record, spec=SPEC, base=None):
    result = ServerResult("notes", live=Observation(Contract(), records={"package": record}, base=base))
    observer = PackageObserver()
    return observer.judge(result, observer.record_in(result.live), spec, Plan(base_spec=SPEC, tries_package=True))


@pytest.mark.parametrize(
    "package, command",
    [
        ("notes --stdio", Command("notes", ("--stdio",))),
        ("python3.12 -u -m notes.cli x", Command("python", ("-u", "-m", "notes.cli", "x"))),
        ("node node_modules/notes/cli.js", Command("node", ("node_modules/notes/cli.js",))),
        ("npx -y @acme/notes@latest .", Command("@acme/notes", (".",), is_fetched=True)),
        *(
            (f"{launcher} --stdio", Command("notes", ("--stdio",), is_fetched=True))
            for launcher in (
                *("pnpx notes", "npm exec notes --", "npm x --yes -- notes", "pnpm --silent dlx notes", "bun x notes"),
                *("npx -p @acme/notes notes", "bunx --bun notes", "uvx --python 3.12 notes", "uvx -p 3.12 notes"),
                *("pipx run --spec 'notes>=1,<2' notes", "uv -q tool run notes", "uv run --with notes notes"),
            )
        ),
        ("uvx --from=notes[a,b] serve", Command("serve", (), ("a", "b"), is_fetched=True)),
    ],
)
def test_commands_as_users_write_them(package, command):
    assert read_command(replace(SPEC, package=package)) == command


@pytest.mark.parametrize(
    "package",
    [
        *("python server.py", "python -c 'import notes'", "python '-m notes'", "node dist/index.js", "./notes"),
        *("node node_modules/../../x.js", "/usr/bin/notes", "uv run notes", "npm start", "sh -c notes", "npx ."),
        *("uvx --from . notes", "uvx --with x notes", "npx", "npx node /x.js", "${COMMAND}", "notes 'unclosed"),
    ],
)
def test_commands_that_could_start_the_source_are_refused(package):
    assert command_fault(replace(SPEC, package=package)).code == "INVALID_CONFIG"


@pytest.mark.parametrize(
    "record",
    [
        *(None, {}, [], "fine"),
        as_json(PackageRecord("another")),
        as_json(PackageRecord(KEY)) | {"fault": {"stage": "{}", "detail": "", "breaks": [], "call": None}},
        as_json(PackageRecord(KEY))
        | {"fault": {"stage": "start", "detail": "", "breaks": [], "call": {"arguments": 1}}},
        as_json(PackageRecord(KEY)) | {"culprits": [{"name": 1}]},
        as_json(PackageRecord(KEY)) | {"undeclared": "zod"},
    ],
)
def test_snapshot_without_a_whole_trial_is_never_a_pass(record):
    assert judge(record).error.code == "PACKAGE_NOT_CHECKED"


def test_trial_that_left_out_the_bases_launch_is_not_enough():
    changed = replace(SPEC, package="notes --pipe")
    assert judge(as_json(PackageRecord(launches_to_try(changed, None).key)), changed).error
    assert not judge(as_json(PackageRecord(launches_to_try(changed, SPEC).key)), changed).error


def test_whatever_a_record_says_stays_untrusted_text():
    markup = "**x** @everyone"
    record = PackageRecord(KEY, Fault("start", markup), (Culprit(markup, markup, markup),), undeclared=(markup,))
    verdict = judge(as_json(record))
    for sentence in (verdict.changes[0].description, *verdict.notes):
        assert {is_untrusted for text, is_untrusted in sentence.parts if markup in text} == {True}


def test_an_id_covers_one_fault_on_any_machine():
    def ids(*fields):
        return [change.id for change in judge(PackageRecord(KEY, *fields)).changes]

    one, same = Fault("pack", "No file /a/x.py at line 3"), Fault("install", "No file /b/c/x.py at line 7")
    others = [Fault("command", "notes"), Fault("start", "KeyError"), Fault("behaviour", "", ("tool-removed read",))]
    assert ids(one) == ids(same) and len({ids(fault)[0] for fault in (one, *others)}) == 4
    assert ids(one, (Culprit("mcp", "1", "2"),)) == ids(same, (Culprit("mcp", "1.1", "3"),))
    assert ids(one, (Culprit("mcp", "1", "2"),)) != ids(one, (Culprit("zod", "1", "2"),))
    assert ids(one, (Culprit("mcp", "1", "2"),)) != ids(others[1], (Culprit("mcp", "1", "2"),))


@pytest.mark.parametrize(
    ("on_base", "is_the_changes"),
    [(Fault("start", "KeyError at 12"), False), (Fault("start", "ImportError"), True), (None, True)],
)
def test_only_the_same_fault_of_the_bases_package_excuses_the_changes(on_base, is_the_changes):
    trial = PackageRecord(KEY, Fault("start", "KeyError at 14"), on_base=PackageRecord(KEY, on_base))
    result = judge(as_json(trial), base=BaseServer(Contract()))
    assert (bool(result.changes), bool(result.notes)) == (is_the_changes, not is_the_changes)
    assert judge(trial).changes


@pytest.mark.parametrize("guilty", [["a"], ["k"], ["p"], ["c", "n"]])
def test_culprits_are_found_in_a_few_installs(guilty):
    tries = []

    def works(held):
        tries.append(held)
        return set(guilty) <= set(held)

    assert blame.culprits(list("abcdefghijklmnop"), works) == guilty
    assert len(tries) <= 6 * len(guilty)


@pytest.mark.parametrize(
    "log, is_the_registrys",
    [
        ("npm error code E404\nnpm error 404 Not Found - GET http://127.0.0.1/x", False),
        ("npm error code E503", True),
        ("Could not fetch URL http://127.0.0.1/x/: 404 Client Error: Not Found - skipping", False),
        ("Could not fetch URL http://127.0.0.1/x/: 401 Client Error - skipping", True),
    ],
)
def test_missing_package_is_told_from_a_failing_registry(log, is_the_registrys):
    assert bool(logs.registry_trouble(log)) is is_the_registrys


def test_own_file_as_a_resource_may_move_with_the_install():
    def serving(uri):
        return Contract(resources=[{"uri": uri, "name": "guide"}])

    expectation = Expectation(serving("file://<root>/notes/guide.md"), lambda contract: contract)
    assert expectation.fault_in(serving("file:///tmp/driftgate-x/install-1/notes/guide.md")) is None
    assert expectation.fault_in(serving("file:///tmp/driftgate-x/install-1/notes/other.md"))


def test_only_paths_are_anchored_to_the_checkout(tmp_path):
    (tmp_path / "test").mkdir()
    for value in ("test", "Europe/Paris", "http://127.0.0.1/test", "a=test/", "1.5", "", "/test"):
        assert anchored(value, tmp_path) == value
    assert anchored("--db=test/new.db", tmp_path) == f"--db={tmp_path}/test/new.db"
    assert anchored(".", tmp_path) == str(tmp_path)


def test_nothing_of_the_source_is_in_the_packages_environment(tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/pyvenv.cfg").touch()
    path = f"/checkout/bin:.:/active/bin:{tmp_path}/other/bin:/x/node_modules/.bin:/usr/bin"
    env = {"PATH": path, "VIRTUAL_ENV": "/active", "PYTHONPATH": "src", "NODE_PATH": "x", "KEY": "kept"}

    assert users_environment(env, Path("/checkout"), Path("/install/bin")) == {
        "PATH": "/install/bin:/usr/bin",
        "KEY": "kept",
    }
