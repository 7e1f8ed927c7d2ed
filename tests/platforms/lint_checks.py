"""`make workflow-lint`: GitHub's parser, actionlint and zizmor, on every workflow that we run, write or document."""

import re
import shutil
import subprocess
import textwrap

import pytest
import yaml
from repos import ROOT, Repo

from driftgate.init.action_source import UNKNOWN
from driftgate.init.workflows import Workflow, workflow_files

_GITHUBS_PARSER = ("node", ROOT / ".build/workflow-parser/parse.mjs")
_YAML_BLOCK = re.compile(r"^ *```ya?ml\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
_USES_US = re.compile(rf"uses: {UNKNOWN.repository}(/host)?@\S+")
# The manual follows actions by tag, and says so.
_DOCS_POLICY = 'rules:\n  unpinned-uses:\n    config:\n      policies:\n        "*": ref-pin\n'
_FRAME = "name: example\non: pull_request\npermissions: {}\njobs:\n"
_JOB = "contract:\n  runs-on: ubuntu-latest\n  steps:\n"


def run(*command, cwd=ROOT):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def lint(folder, files, *zizmor_options):
    repo = Repo(folder)
    repo.write(files)
    run(*_GITHUBS_PARSER, *files, cwd=folder)
    run("zizmor", "--offline", "--strict-collection", *zizmor_options, *files, cwd=folder)
    # actionlint checks inputs and outputs only for an action that it can read.
    repo.write({name: (ROOT / name).read_text() for name in ("action.yml", "host/action.yml", "Dockerfile")})
    repo.write({name: _USES_US.sub(r"uses: .\1/", text) for name, text in files.items()})
    run("actionlint", *files, cwd=folder)


def documented():
    """Whole workflows, and jobs and steps put into one."""
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        for number, block in enumerate(map(textwrap.dedent, _YAML_BLOCK.findall(page.read_text()))):
            if "uses:" in block:
                parsed = yaml.safe_load(block)
                jobs = _JOB + textwrap.indent(block, "    ") if isinstance(parsed, list) else block
                text = block if "jobs" in parsed else _FRAME + textwrap.indent(jobs, "  ")
                yield pytest.param(text, id=f"{page.name}-{number}")


def test_our_own_workflows_actions_and_scripts():
    assert shutil.which("shellcheck"), "Without shellcheck, actionlint skips the scripts."
    run(*_GITHUBS_PARSER, *ROOT.glob(".github/workflows/*.yml"), "action.yml", "host/action.yml")
    run("actionlint")
    run("zizmor", "--offline", "--strict-collection", ".github", "action.yml", "host/action.yml")
    run("shellcheck", "host/install.sh", "tests/image/standins.sh")


def test_githubs_parser_refuses_a_context_in_the_wrong_place(tmp_path):
    (tmp_path / "bad.yml").write_text(_FRAME + "  a:\n    if: secrets.A\n    runs-on: x\n    steps: [{run: x}]\n")
    with pytest.raises(AssertionError, match="secrets"):
        run(*_GITHUBS_PARSER, tmp_path / "bad.yml")


@pytest.mark.parametrize("folder", ["", "apps/mcp"])
@pytest.mark.parametrize("install", [None, "npm ci", "command -v uv || pip install uv # 'a': b\n(cd .. && uv sync)"])
@pytest.mark.parametrize("on_host", [False, True])
def test_what_init_writes(tmp_path, folder, install, on_host):
    lint(
        tmp_path,
        workflow_files(Workflow(folder, "main", install, on_host, UNKNOWN), forks=True, commands=True),
        "--no-config",
    )


@pytest.mark.parametrize("workflow", list(documented()))
def test_what_the_manual_shows(tmp_path, workflow):
    (tmp_path / "policy.yml").write_text(_DOCS_POLICY)
    lint(tmp_path, {".github/workflows/example.yml": workflow}, "--config", "policy.yml")
