"""The manual's examples run, and its names and links are real."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from repos import GIT_ENV, ROOT, listing, project, search

import driftgate
from driftgate.cli.arguments import build_parser
from driftgate.compare.hazards import CLIENTS
from driftgate.config.parse import SERVER_KEYS, parse_config
from driftgate.policy.acceptances import parse_acceptance
from driftgate.policy.model import Policy

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
ENVIRON = GIT_ENV | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def page(name):
    return (ROOT / name).read_text("utf-8")


def blocks(name, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)
    assert found
    return found


def test_demo_shows_a_break_that_only_a_call_reveals():
    command = [sys.executable, ROOT / "examples/demo.py", "--format", "markdown"]
    rendered = subprocess.run(command, env=ENVIRON, capture_output=True, encoding="utf-8", check=True).stdout
    sealed = ["argument-ignored"] if sys.platform == "linux" else []
    assert re.findall(r"<sub>([a-z-]+) · ", rendered) == ["constraint-tightened", "call-fails", *sealed]


def test_command_line_walk_through(repo):
    shutil.copy(ROOT / "examples/tracker/server.py", repo.path)
    for step in blocks("docs/cli.md", "console")[0].split("$ ")[1:]:
        command, *expected = step.splitlines()
        # A full trial would install the server's dependencies from a registry.
        command = command.replace("driftgate init", "driftgate init --no-setup")
        done = subprocess.run(command, shell=True, cwd=repo.path, env=ENVIRON, capture_output=True, encoding="utf-8")
        assert set(expected) <= set(done.stdout.splitlines()), done.stdout + done.stderr


@pytest.mark.parametrize("source", blocks("docs/python.md", "python"))
def test_python_example(source):
    assert "assert " in source
    exec(source, {})


def test_config_and_acceptance_examples_are_valid():
    assert all(parse_config(text.encode(), "docs").unknown == [] for text in blocks("docs/configuration.md", "yaml"))
    assert parse_acceptance(blocks("docs/formats.md", "yaml")[0].encode(), "docs").ids == ("79b8b814",)


def test_template_and_json_examples_match_a_real_check(repo, cli):
    files = {"listing.json": listing(search(50)), "t.j2": blocks("docs/configuration.md", "jinja")[0]}
    repo.write(project(extra="template: t.j2") | files)
    assert cli("check", "--format", "markdown").out.endswith("Tell the agents team before you merge.\n")
    assert cli("check", "--json").json == json.loads(blocks("docs/formats.md", "json")[0])


def test_every_flag_setting_client_and_public_name_is_documented():
    (commands,) = (action for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction))
    flags = {flag for parser in commands.choices.values() for flag in parser._option_string_actions} - {"-h", "--help"}
    settings = [name.replace("_", "-") for name in vars(Policy())]
    for names, text in (
        (flags, page("docs/cli.md") + page("docs/init.md") + page("docs/preservation.md")),
        ([*settings, *SERVER_KEYS, *CLIENTS], page("docs/configuration.md")),
        (set(driftgate.__all__) - {"__version__"}, page("docs/python.md")),
    ):
        assert [name for name in names if not re.search(rf"[` ]{name}\b", text)] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        file = path.parent / target if target else path
        assert file.exists(), target
        headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], anchor
