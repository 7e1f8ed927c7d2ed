"""The base must be the base, and must do no harm."""

import json
import os
import shutil
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest
from base.projects import CALL, EXPORT, SERVER, base_server, files, first_doing, reply, serving, settings
from package.registry import Registry, wheel_files
from package.registry import settings as registry_settings
from repos import COMMAND, PYTHON, ROOT, search

from driftgate.launch import cache

SITE_PACKAGES = f"lib/python3.{sys.version_info.minor}/site-packages"
FROM_A_LIBRARY = first_doing("import handlers\nlisting['replies']['search'] = handlers.ANSWER")
WORKING, BROKEN = (f"ANSWER = {answer!r}" for answer in (reply({"id": 1}), reply("TypeError", isError=True)))


def write(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def users_python(tmp_path, monkeypatch):
    """An active environment with a dependency in it."""
    folder = tmp_path / "users-python"
    venv.create(folder, symlinks=True)
    write(folder / SITE_PACKAGES, wheel_files("shapes", "1.0", "SIDES = 3"))
    monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("VIRTUAL_ENV", str(folder))
    return folder


def install_editable(environment, project):
    record = "handlers.pth,,\nhandlers-1.dist-info/RECORD,,"
    origin = json.dumps({"url": project.as_uri(), "dir_info": {"editable": True}})
    info = {"RECORD": record, "METADATA": "Name: handlers", "direct_url.json": origin}
    write(environment / SITE_PACKAGES, {f"handlers-1.dist-info/{name}": text for name, text in info.items()})
    write(environment / SITE_PACKAGES, {"handlers.pth": str(project / "src")})


def test_base_borrows_installed_dependencies(repo, recorded, check, users_python):
    recorded(files(command="python server.py listing.json") | first_doing("import shapes"))
    assert base_server(check()) == {"ran": True}


@pytest.mark.parametrize("way", ["active", "named", "wrapped", "PYTHONPATH", "script"])
def test_change_is_never_its_own_base(repo, recorded, check, users_python, way):
    """In each way, a base would run its own server.py and the change's library."""
    python, keys, more = "python", {}, {}
    if way in ("active", "named", "wrapped"):
        install_editable(users_python, repo.path)
    if way == "named":
        python = f"{users_python}/bin/python"
    if way == "wrapped":
        python, more = "sh run.sh", {"run.sh": f'exec {users_python}/bin/python "$@"'}
    if way == "PYTHONPATH":
        keys = {"env": {"PYTHONPATH": f"{repo.path}/src"}}
    server = FROM_A_LIBRARY
    if way == "script":
        server = {"server.py": f"import sys; sys.path.append('{repo.path}/src')\n{server['server.py']}"}
    command = f"{python} server.py listing.json"
    recorded(files(command=command, calls=[CALL], **keys) | server | more | {"src/handlers.py": WORKING})

    done = check({"src/handlers.py": BROKEN})
    assert (done.rules, base_server(done)["ran"]) == (["call-fails"], way == "PYTHONPATH")


def test_absolute_path_into_the_checkout_leads_to_the_bases_copy(repo, recorded, check):
    recorded(files(command=f"{PYTHON} {repo.path}/server.py {repo.path}/listing.json"))
    repo.commit(serving(search(), EXPORT))
    assert check(serving(search())).rules == ["tool-removed"]


@pytest.mark.parametrize("command", ["tracker", "tracker .", "sh run.sh"])
def test_command_that_an_earlier_step_installed_excuses_nothing(recorded, check, tmp_path, monkeypatch, command):
    installed = tmp_path / "installed"
    program = f"#!{PYTHON}\nimport sys; sys.argv[1:] = ['{installed}/listing.json']\n{SERVER}"
    write(installed, {"tracker": program} | serving())
    (installed / "tracker").chmod(0o755)
    monkeypatch.setenv("PATH", f"{installed}:{os.environ['PATH']}")
    recorded(files(command=command, calls=[CALL]) | {"run.sh": "tracker"})

    write(installed, serving(answer=reply("TypeError", isError=True)))
    done = check()
    assert (done.rules, "setup" in base_server(done)["reason"]) == (["call-fails"], True)


def test_base_on_the_changes_new_dependencies_excuses_nothing(recorded, check, users_python):
    write(users_python / SITE_PACKAGES, wheel_files("handlers", "1.0", WORKING))
    command = "python server.py listing.json"
    recorded(files(command=command, calls=[CALL]) | FROM_A_LIBRARY | {"requirements.txt": "handlers==1.0"})
    write(users_python / SITE_PACKAGES, wheel_files("handlers", "1.0", BROKEN))
    assert check({"requirements.txt": "handlers==2.0"}).rules == ["call-fails"]


def test_base_that_lacks_an_untracked_fixture_excuses_nothing(recorded, check):
    """The server hides the cause, so the missing fixture and the new bug read alike."""
    hidden = reply("Error calling tool", isError=True)
    needing = first_doing(f"if not os.path.exists('made.json'): listing['replies']['search'] = {hidden!r}")
    recorded(files(calls=[CALL]) | needing | {".gitignore": "made.json", "made.json": "{}"})
    done = check(serving(answer=hidden))
    assert (done.rules, "lacks made.json" in done.out) == (["call-fails"], True)


@pytest.mark.parametrize("installer", ["uv pip install", "uv pip install --python {python}/bin/python"])
def test_bases_install_leaves_the_users_alone(repo, recorded, check, users_python, monkeypatch, tmp_path, installer):
    registry = Registry()
    for number in ("1.0", "2.0"):
        registry.publish_wheel("handlers", number, f"NUMBER = '{number}'")
    for name, value in (registry_settings(registry.url) | {"UV_CACHE_DIR": str(tmp_path / "uv")}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{Path(sys.executable).parent}")
    setup = f"{installer.format(python=users_python)} -r requirements.txt"
    describing = first_doing("import handlers\nlisting['tools'][0]['description'] = handlers.NUMBER")
    recorded(files(command="python server.py listing.json", setup=setup) | {"requirements.txt": "handlers==1.0"})
    repo.commit(describing)

    done = check({"requirements.txt": "handlers==2.0"})
    registry.close()
    assert [change["wording"] for change in done.changes] == [{"old": "1.0", "new": "2.0"}]
    assert [path.name for path in (users_python / SITE_PACKAGES).glob("handlers-*")] == ["handlers-2.0.dist-info"]


def test_change_is_set_up_again_if_the_bases_setup_replaced_what_it_runs(repo, recorded, check, tmp_path):
    """Like a Docker tag that both setups build. The base's finishes last."""
    shared = tmp_path / "shared"
    shared.mkdir()
    setup = f"if [ -e README.md ]; then :; else sleep 0.5; fi; cp server.py listing.json {shared}"
    recorded(files(command=f"{PYTHON} {shared}/server.py {shared}/listing.json", setup=setup))
    done = check(serving(search(50)) | {"README.md": ""})
    assert (done.rules, base_server(done)["ran"]) == (["constraint-tightened"], False)


@pytest.mark.parametrize("loser", ["raise SystemExit('locked')", "listing['tools'] = []"], ids=["dies", "offers less"])
def test_sides_that_want_one_lock_take_turns(recorded, check, tmp_path, loser):
    locking = first_doing(
        f"import fcntl, time\nlock = open('{tmp_path}/lock', 'w')\n"
        f"try: fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB); time.sleep(0.2)\nexcept OSError: {loser}"
    )
    recorded(files() | locking)
    done = check()
    assert (done.code, done.rules, base_server(done)) == (0, [], {"ran": True})


def test_change_runs_alone_if_the_bases_setup_took_its_services_place(recorded, check, tmp_path):
    """Each setup starts a helper that serves its own answer, and only the first one gets the lock."""
    helper = f"flock -n {tmp_path}/lock sh -c 'cp answer {tmp_path}/answer; sleep 60' & sleep 0.3"
    asking = first_doing(f"listing['tools'][0]['name'] = open('{tmp_path}/answer').read()")
    recorded(files(setup=f"[ ! -e README.md ] || sleep 2; {helper}") | asking | {"answer": "search"})
    done = check({"answer": "gone", "README.md": ""})
    assert (done.code, "compete" in base_server(done)["reason"]) == (1, True)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_base_with_no_setup_gets_a_copy_of_node_modules_that_leads_to_its_own_workspace(repo, recorded, check):
    start = f"require('child_process').spawn('{PYTHON}', ['server.py', require('listing')], {{stdio: 'inherit'}})"
    package = {"packages/listing/index.js": "module.exports = __dirname + '/../../listing.json'"}
    link = {"node_modules/listing": repo.path / "packages/listing"}
    recorded(files(command="node start.js") | {"start.js": start} | package | link)
    repo.commit(serving(search(), EXPORT))
    assert check(serving(search())).rules == ["tool-removed"]


def counting(tmp_path):
    return f"echo built >> {tmp_path}/builds"


def builds(tmp_path):
    count = len((tmp_path / "builds").read_text().split())
    (tmp_path / "builds").unlink()
    return count


def test_base_is_built_once_and_not_at_all_for_the_same_files(repo, recorded, check, cli, tmp_path):
    recorded(files(setup=counting(tmp_path)))
    builds(tmp_path)
    assert (cli("check", "--base", "main").code, builds(tmp_path)) == (0, 1)
    assert (base_server(check({"a": ""}, "--no-setup"))["ran"], (tmp_path / "builds").exists()) == (False, False)
    assert (base_server(check())["ran"], builds(tmp_path)) == (True, 2)
    assert (base_server(check())["ran"], builds(tmp_path)) == (True, 1)


def test_what_a_server_wrote_into_the_kept_base_is_gone_by_the_next_check(repo, recorded, check, tmp_path):
    writing = first_doing("if not os.path.exists('README.md'): open(f'left-{os.getpid()}', 'w')")
    recorded(files() | {"README.md": ""})
    repo.commit(writing | {"README.md": None})
    left = []
    for _ in range(2):
        check()
        left.append(set(tmp_path.glob("cache/sides/*/copy/*/left-*")))
    assert left[0] and left[1] and not left[0] & left[1]


def test_cache_is_bounded(repo, recorded, check, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_SIDES", 1)
    recorded(files())
    check()
    repo.commit({"later.txt": ""}, "main")
    repo.switch("change")
    repo.git("merge", "-q", "main")
    check()
    assert [path.name for path in tmp_path.glob("cache/sides/*/copy/*/*.txt")] == ["later.txt"]
    assert len(list(tmp_path.glob("cache/sides/*/copy"))) == 1

    monkeypatch.setattr(cache, "MOST_BYTES", 10)
    check()
    assert not list(tmp_path.glob("cache/sides/*/copy"))


def test_killed_check_leaves_no_temporary_files(repo, tmp_path):
    (tmp_path / "tmp").mkdir()
    repo.commit(settings(command=COMMAND, setup='touch "$DRIFTGATE_SCRATCH/started"; read -r _ </dev/null || sleep 2'))
    environ = os.environ | {"TMPDIR": str(tmp_path / "tmp"), "PYTHONPATH": str(ROOT / "src")}
    process = subprocess.Popen([sys.executable, "-m", "driftgate", "snapshot"], cwd=repo.path, env=environ)
    wait_until(lambda: any(tmp_path.glob("tmp/*/*/started")))
    process.kill()
    process.wait()
    assert wait_until(lambda: not any((tmp_path / "tmp").iterdir()))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()
