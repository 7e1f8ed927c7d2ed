"""Pull requests, checked inside the image. `make image-test` runs these; `make test` does not."""

import json
import shutil
import subprocess
import time

import pytest
from action.fake_github import TOKEN
from action.hub import Hub
from image.container import RUNNER, run_step
from image.engines import find_engine
from repos import ROOT, baseline, project

# Fetched once, so that the servers can be installed and run with no network.
FETCH = """
/opt/server/bin/pip download --quiet --dest /packages/wheels -r /packages/requirements.txt
/opt/server/bin/pip install --quiet --target /packages/pytest pytest
mkdir /tmp/notes && cp /packages/package.json /tmp/notes && cd /tmp/notes
npm install --silent --ignore-scripts --no-audit --cache /packages/npm
cp package-lock.json /packages
printf 'no-index = true\\nfind-links = ["/packages/wheels"]\\n' > /packages/uv.toml
chmod -R a+rwX /packages
"""
OFFLINE = """
PIP_NO_INDEX=1
PIP_FIND_LINKS=/packages/wheels
UV_CONFIG_FILE=/packages/uv.toml
NPM_CONFIG_OFFLINE=true
NPM_CONFIG_CACHE=/packages/npm
"""
PYPROJECT = '[project]\nname = "tracker"\nversion = "1"\nrequires-python = "==3.13.*"\ndependencies = ["mcp"]\n'
ONE_PLATFORM = "[tool.uv]\nenvironments = [\"sys_platform == 'linux'\"]\n"  # only its wheels were fetched
# A tool for each example that asks a web API, and the edit that makes it ignore an argument.
PYTHON_TOOL = '''
@server.tool()
def similar(title: str, count: int = 5) -> str:
    """Ask another service for similar issues."""
    import httpx2

    return httpx2.get("https://api.issues.test/similar", params={"title": title, "count": count}).text


if __name__'''
NODE_TOOL = """
const similar = z.object({ title: z.string(), count: z.int().default(5) });
server.registerTool("similar", { inputSchema: similar }, async ({ title, count }) => {
  const reply = await fetch(`https://api.notes.test/similar?title=${title}&count=${count}`);
  return { content: [{ type: "text", text: await reply.text() }] };
});

await server.connect"""


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    engine, start = find_engine(tmp_path_factory.mktemp("engine")), time.monotonic()
    engine.build()
    seconds = time.monotonic() - start
    megabytes = int(shell(engine, "du -sx --block-size=1000000 / | cut -f1"))
    print(f"{type(engine).__name__} built the image in {seconds:.0f} s. It holds {megabytes} MB.")
    return engine


@pytest.fixture(scope="module")
def packages(engine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    for file in ("tracker/requirements.txt", "notes/package.json"):
        shutil.copy(ROOT / "examples" / file, folder)
    shell(engine, FETCH, {"/packages": folder})
    return folder


@pytest.fixture
def hub(engine, packages, tmp_path):
    with engine.offline():
        hub = Hub(tmp_path)
        yield hub
        hub.api.close()


@pytest.fixture
def step(engine, packages):
    return lambda job: run_step(engine, job, packages)


def shell(engine, script, mounts=None):
    done = engine.run(["sh", "-ec", script], mounts=mounts or {}, environ={})
    assert done.returncode == 0, done.stdout
    return done.stdout


def example(name):
    folder = ROOT / "examples" / name
    files = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=folder, text=True)
    return {file: (folder / file).read_text() for file in files.splitlines()}


def assert_limit_broke(hub, run):
    assert run.code == 1, run.log
    assert [(change["rule"], change["witness"]["limit"]) for change in run.changes] == [("constraint-tightened", 51)]
    assert hub.states == ["pending", "failure"]
    assert run.report["results"][0]["base_server"] == {"ran": True}
    assert {status["sha"] for status in hub.api.statuses} == {hub.repo.git("rev-parse", "change")}
    assert "limit" in hub.comment and "limit" in run.summary
    assert (run.outputs["verdict"], run.outputs["breaking-count"]) == ("breaking", "1")
    # A later step runs in the workspace, on the host, as the runner's user.
    for name in ("report-path", "markdown-path", "snapshot-path"):
        assert not run.outputs[name].startswith("/")
        assert subprocess.check_output(["cat", run.outputs[name]], cwd=run.workspace, user=RUNNER)
    assert '"maximum": 50' in (run.workspace / run.outputs["snapshot-path"]).read_text()
    assert hub.repo.git("-C", run.workspace, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    "inputs",
    [
        {"setup": "pip install -r requirements.txt"},
        {"setup": "uv pip install -r requirements.txt"},
        {"setup": "uv sync", "command": "uv run python server.py", "server": "tracker"},
    ],
    ids=["pip", "uv-pip", "uv-run"],
)
def test_breaking_change_to_a_python_server(hub, step, inputs):
    files = example("tracker")
    hub.main(files | {"pyproject.toml": PYPROJECT + ONE_PLATFORM})
    hub.push({"server.py": files["server.py"].replace("le=100", "le=50")})
    job = hub.pull_request(env=OFFLINE, **inputs)
    # What setup-python and setup-uv leave behind names folders of the runner.
    job.environ.update(UV_CACHE_DIR="/github/runner_temp/uv", UV_PYTHON="3.9", VIRTUAL_ENV="/github/workspace/.venv")
    assert_limit_broke(hub, step(job))


def test_breaking_change_to_a_typescript_server(hub, step, packages):
    files = example("notes")
    hub.main(files | {"package-lock.json": (packages / "package-lock.json").read_text()})
    hub.push({"src/server.ts": files["src/server.ts"].replace("max(100)", "max(50)")})
    assert_limit_broke(hub, step(hub.pull_request(env=OFFLINE, setup="npm ci")))


def uv_project(packages):
    files = example("tracker") | {"pyproject.toml": PYPROJECT + ONE_PLATFORM}
    files[".driftgate.yml"] = files[".driftgate.yml"].replace("command: python", "command: uv run python")
    source = files["server.py"].replace("\nif __name__", PYTHON_TOOL)
    return files | {"server.py": source}, {"server.py": source.replace(', "count": count', "")}, "uv sync"


def npm_project(packages):
    files = example("notes") | {"package-lock.json": (packages / "package-lock.json").read_text()}
    source = files["src/server.ts"].replace("\nawait server.connect", NODE_TOOL)
    return files | {"src/server.ts": source}, {"src/server.ts": source.replace("&count=${count}", "")}, "npm ci"


@pytest.mark.parametrize("make_project", [uv_project, npm_project])
def test_ignored_argument_goes_from_red_to_accepted(hub, step, packages, make_project):
    """The baseline lacks the tool, and its schema stays. Only sealed calls to a running base can show the break."""
    on_main, edit, setup = make_project(packages)
    hub.main(on_main)
    head = hub.push(edit)
    red = step(hub.pull_request(env=OFFLINE, setup=setup))
    (result,) = red.report["results"]
    assert (result["base_server"], result["generated_calls"]["reached"]) == ({"ran": True}, 3), red.log
    assert [(change["toolName"], change["rule"]) for change in red.changes] == [("similar", "argument-ignored")]
    assert (red.code, hub.states[-1]) == (1, "failure") and "count=" in hub.comment

    hub.upload(red)
    hub.say(f"/driftgate accept {head} The API chooses the count now", run=step)
    assert hub.states[-1] == "success" and hub.api.statuses[-1]["sha"] == hub.repo.git("rev-parse", "change") != head
    green = step(hub.pull_request(env=OFFLINE, setup=setup))
    assert (green.code, [change["accepted"] for change in green.changes]) == (0, [True]), green.log


def test_setup_can_install_a_global_npm_command(hub, step):
    package = json.dumps({"name": "launcher", "version": "1.0.0", "bin": "launch.sh"})
    hub.main(project() | {"tool/package.json": package, "tool/launch.sh": '#!/bin/sh\nexec python "$@"\n'})
    hub.push({"README.md": "hello"})
    inputs = {"setup": "npm i -g ./tool\nnpx --version", "command": "launcher server.py listing.json"}
    run = step(hub.pull_request(env=OFFLINE, server="tracker", **inputs))
    assert (run.code, run.outputs["verdict"], hub.states) == (0, "unchanged", ["pending", "success"]), run.log


def test_server_finds_no_token_and_writes_only_its_own_copy(hub, step):
    hub.main(project() | {".driftgate/tracker.json": baseline()})
    hub.push({"pry.py": (ROOT / "tests/action/prying_server.py").read_text()})
    command = f"python pry.py {TOKEN[::-1]} /github/workspace /github/runner_temp"
    setup = 'test "$(id -un)" = server\ntest ! -w /github/file_commands/output\ntest ! -w /opt/driftgate\ntouch built'
    job = hub.pull_request(server="tracker", command=command, setup=setup)
    with (job.workspace / ".git/config").open("a") as file:
        file.write(f'[http "https://github.example/"]\n\textraheader = AUTHORIZATION: basic {TOKEN}\n')
    (job.temporary / "git-credentials-1.config").write_text(TOKEN)
    (job.temporary / "commands/output").chmod(0o666)
    run = step(job)
    assert {change["toolName"] for change in run.changes} == {"writes-own-copy", "was-set-up"}, run.log
    assert not (job.workspace / "built").exists()


@pytest.mark.parametrize(
    ("command", "complaint"),
    [("go run .", "host/action.yml"), ("uvicorn app", "was not found"), ("python -c 'import mcp'", "No module named")],
    ids=["other-toolchain", "our-script", "our-package"],
)
def test_what_setup_did_not_install_is_missing(hub, step, command, complaint):
    hub.main(project())
    hub.push({"README.md": "hello"})
    assert (step(hub.pull_request(server="tracker", command=command)).code, hub.states) == (2, ["pending", "error"])
    assert complaint in hub.comment


def test_container_has_dockers_limits(engine):
    status = shell(engine, "cat /proc/self/status; unshare --user true || echo no namespaces")
    assert "Seccomp:\t2" in status and "CapEff:\t00000000a80425fb" in status and "no namespaces" in status


@pytest.mark.parametrize("user", [0, 1001], ids=["root", "ordinary"])
def test_seal_holds_in_the_image(engine, packages, user):
    """As root, the seal's tests also start servers as 10001."""
    as_user = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
    options = ["-q", "-rs", "-p", "no:cacheprovider", "--import-mode=importlib", "--confcutdir=/tests/seal"]
    done = engine.run(
        [*as_user, "/opt/driftgate/bin/python", "-m", "pytest", *options, "/tests/seal"],
        mounts={"/tests": ROOT / "tests", "/packages": packages},
        environ={"PYTHONPATH": "/opt/driftgate/src:/tests:/packages/pytest", "PYTHONDONTWRITEBYTECODE": "1"},
        has_network=False,
    )
    print(done.stdout.splitlines()[-1])
    assert done.returncode == 0 and "network namespace" not in done.stdout, done.stdout


def test_image_has_bytecode_and_no_build_tools(engine):
    imports = "import sys; sys.path.insert(0, '/opt/driftgate/src'); import driftgate.action.main, mcp"
    loading = shell(engine, f'/opt/driftgate/bin/python -I -B -v -c "{imports}"').splitlines()
    loaded = [line for line in loading if line.startswith("# code object from")]
    assert loaded and [line for line in loaded if ".pyc" not in line] == []
    assert shell(engine, "for tool in cc gcc g++ ld make; do command -v $tool || true; done") == ""
