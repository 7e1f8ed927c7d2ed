import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from servers.running import SERVERS, captured, failure, faulty, names

from driftgate.contract.calls import ListedCall
from driftgate.contract.spec import ServerSpec
from driftgate.launch import setup_script
from driftgate.launch.host import Host
from driftgate.observe.all import observe_all
from driftgate.observe.run import open_run

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except OSError:
        return False


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def all_gone(pid_file):
    return eventually(lambda: not any(map(is_alive, json.loads(pid_file.read_text()))))


@linux_only
def test_nothing_outlives_a_capture(tmp_path):
    assert names(captured(tmp_path, faulty("children", tmp_path / "pids"))) == "abc"
    assert all_gone(tmp_path / "pids")


@linux_only
def test_an_exit_is_noticed_while_a_grandchild_holds_stdout(tmp_path):
    assert "status 3" in failure(tmp_path, faulty("exits-leaving-children", tmp_path / "pids")).message
    assert all_gone(tmp_path / "pids")


@linux_only
def test_nothing_outlives_ctrl_c(tmp_path):
    program = (
        "import pathlib, signal, sys; from servers.running import *\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "try: attempt(pathlib.Path.cwd(), faulty('hangs-with-children', 'pids'))\n"
        "except KeyboardInterrupt: sys.exit(130)"
    )
    env = os.environ | {"PYTHONPATH": str(SERVERS.parent)}
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, env=env, stderr=subprocess.PIPE) as process:
        assert eventually((tmp_path / "pids").exists)
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=20)[1], process.returncode) == (b"", 130)
    assert all_gone(tmp_path / "pids")


@linux_only
@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs root")
@pytest.mark.skipif(not os.path.exists("/usr/bin/python3"), reason="needs a Python that any user may run")
def test_another_user_runs_everything_and_only_our_processes_are_killed():
    uid = 54321
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(["sleep", "60"], user=uid) as bystander:
        try:
            root = Path(shutil.copytree(SERVERS, folder, dirs_exist_ok=True))
            root.chmod(0o777)
            server = "/usr/bin/python3 faulty_server.py"
            contract = captured(root, f"{server} reports-itself", setup="touch made", host={"user": uid})
            assert (contract.tools[0]["ids"], (root / "made").stat().st_uid) == ([uid, uid, []], uid)
            scratch = {"before_calls": 'touch "$DRIFTGATE_SCRATCH/x"', "calls": (ListedCall("a"),)}
            assert len(captured(root, f"{server} plain", host={"user": uid}, **scratch).calls) == 1
            captured(root, f"{server} children pids", env={"SCRUB": "1"}, host={"user": uid})
            assert all_gone(root / "pids")
            assert bystander.poll() is None
        finally:
            bystander.kill()


def test_eight_servers_run_at_once_and_fail_alone(tmp_path):
    rendezvous = 'touch up-$0; until [ "$(ls up-* | wc -l)" -eq 8 ]; do sleep 0.02; done; exec "$@"'
    habits = ["exits"] + ["plain"] * 7
    specs = [ServerSpec(str(n), ("sh", "-c", rendezvous, str(n), *faulty(habit))) for n, habit in enumerate(habits)]
    failed, *rest = observe_all(specs, Host(tmp_path, os.environ)).values()
    assert (failed.code, [names(found.contract) for found in rest]) == ("SERVER_EXITED", ["abc"] * 7)


@pytest.mark.parametrize(
    ("settings", "code", "words"),
    [
        ({"command": "no-such-program --flag"}, "COMMAND_NOT_FOUND", "no-such-program"),
        ({"command": "./absent"}, "COMMAND_NOT_FOUND", "./absent"),
        ({"command": "A=1 sh"}, "COMMAND_NOT_FOUND", "set variables under env"),
        ({"command": "sh\u00a0server.sh"}, "COMMAND_NOT_FOUND", "no-break space"),
        ({"command": "cargo-x", "host": {"missing_command_hint": "Use the host."}}, "COMMAND_NOT_FOUND", "the host."),
        ({"command": "./data.txt"}, "LAUNCH_FAILED", "Permission denied"),
        ({"command": "sh", "env": {"A": "\0"}}, "LAUNCH_FAILED", "null"),
        ({"command": "sh", "cwd": "absent"}, "INVALID_CONFIG", "absent does not exist"),
        ({"command": "sh 'oops"}, "INVALID_CONFIG", "unclosed quote"),
        ({"command": "cd x && sh"}, "INVALID_CONFIG", "no shell"),
        ({"command": " "}, "INVALID_CONFIG", "no command and no URL"),
        ({"command": "sh", "protocol": "2020"}, "INVALID_CONFIG", "2025-11-25"),
        ({"url": "localhost:8000"}, "INVALID_CONFIG", "not a valid HTTP address"),
        ({"url": "http://127.0.0.1:x/"}, "INVALID_CONFIG", "not a valid HTTP address"),
        ({"command": "sh", "headers": {"A": "b\nc"}}, "INVALID_CONFIG", "header A"),
    ],
)
def test_mistakes_are_named(tmp_path, settings, code, words):
    (tmp_path / "data.txt").touch()
    error = failure(tmp_path, **settings)
    assert (error.code, words in str(error)) == (code, True), str(error)


def test_equal_setups_run_once_and_progress_is_reported(tmp_path):
    (tmp_path / "sub").mkdir()
    lines = []
    specs = [
        ServerSpec(name, faulty("plain"), setup="echo $N >> ran", cwd="sub", env={"N": name[0]})
        for name in ("a1", "a2", "b")
    ]
    observe_all(specs, Host(tmp_path, os.environ, progress=lines.append))
    observe_all(specs, Host(tmp_path, os.environ, run_setup=False))
    assert (tmp_path / "sub" / "ran").read_text() == "a\nb\n"
    assert sorted(lines) == ["Setting up a1", "Setting up b", "Starting a1", "Starting a2", "Starting b"]


@pytest.mark.parametrize("line", ["false", "true && false", "false | cat", "false\r"])
def test_setup_stops_at_the_first_failing_line(tmp_path, line):
    error = failure(tmp_path, faulty("plain"), setup=f"echo building\n{line}\ntouch later\n")
    assert (error.message, error.log) == ("The setup exited with status 1.", "building")
    assert not (tmp_path / "later").exists()


def test_setup_runs_as_a_workflow_step_would(tmp_path):
    captured(tmp_path, faulty("plain"), setup="[ -f absent ] && make\r\ntouch later\r\n")
    assert (tmp_path / "later").exists()


def test_the_shared_setup_gets_only_what_every_server_was_given(tmp_path):
    shared = {"API_KEY": "shared-s3cret-value"}
    specs = [ServerSpec(name, faulty("plain"), env={"OWN": name} | shared) for name in "ab"]
    host = Host(tmp_path, os.environ, setup='echo "own=${OWN:-} key=$API_KEY"; false', setup_env=shared)
    assert [error.log for error in observe_all(specs, host).values()] == ["own= key=[redacted]"] * 2


def test_a_run_lends_folders_and_runs_commands(tmp_path):
    spec = ServerSpec("s", faulty("plain"), env={"API_KEY": "some-s3cret-value"})
    with open_run(Host(tmp_path, os.environ)) as run:
        folder = run.temporary_folder()
        done = run.command(["sh", "-c", "touch made; echo $API_KEY; exit 3"], spec, 60, cwd=folder)
        assert (done.status, done.output, done.log) == (3, "some-s3cret-value\n", "[redacted]")
        assert (folder / "made").exists()
        assert run.command(["sleep", "120"], spec, 0.01).status is None
    assert not folder.exists()


def test_setup_may_use_the_whole_shell_language(tmp_path):
    setup = "if false && true\nthen exit 1\nfi\ncat > out <<EOF\na && b\nc\nEOF\necho 'd &&\ne' >> out\ntrue"
    captured(tmp_path, faulty("plain"), setup=setup)
    assert (tmp_path / "out").read_text() == "a && b\nc\nd &&\ne\n"


@linux_only
def test_what_setup_starts_lives_for_the_run_and_no_longer(tmp_path):
    command = ("sh", "-c", 'kill -0 $(tr -d [] < pids) && exec "$@"', "-", *faulty("plain"))
    captured(tmp_path, command, setup='sleep 120 &\necho "[$!]" > pids')
    assert all_gone(tmp_path / "pids")


def test_setup_has_a_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(setup_script, "SETUP_SECONDS", 0.1)
    assert "did not finish" in failure(tmp_path, faulty("plain"), setup="sleep 120").message
