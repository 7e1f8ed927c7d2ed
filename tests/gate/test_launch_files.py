"""Launch files: a plugin's, a bundle's, `server.json` and `package.json`."""

import json

import pytest
from repos import PYTHON, config, listing, project, search

from driftgate.check.launch_files import launch_files_of
from driftgate.contract.spec import ServerSpec
from driftgate.observe.launch_files.edits import edits_of

ROOT = "${CLAUDE_PLUGIN_ROOT}"
REMOTE = {"type": "streamable-http", "url": "https://mcp.example.com/mcp"}
KEY = {"name": "API_KEY", "isRequired": True}


def plugin(script=f"{ROOT}/server.py", listed=f"{ROOT}/listing.json", *more):
    entry = {"command": PYTHON, "args": [script, listed, *more]}
    return {".claude-plugin/plugin.json": "{}", ".mcp.json": json.dumps({"mcpServers": {"notes": entry}})}


def bundle(script="server.py", **settings):
    config = {"command": PYTHON, "args": ["${__dirname}/" + script, "${__dirname}${/}${user_config.file}"]}
    settings |= {"file": {"type": "string", "default": "listing.json"}}
    return {"manifest.json": json.dumps({"name": "notes", "server": {"mcp_config": config}, "user_config": settings})}


def registration(*variables, remotes=(REMOTE,), **package):
    packages = [{"registryType": "npm", "environmentVariables": variables, **package}]
    return {"server.json": json.dumps({"packages": packages, "remotes": remotes})}


def package(bins, **more):
    return {"package.json": json.dumps({"name": "@acme/notes", "bin": bins, **more})}


class Files(dict):
    def read(self, path):
        return self[path].encode() if path in self else None


@pytest.mark.parametrize(
    ("old", "new", "rule", "words"),
    [
        (registration(), registration(KEY), "launch-changed", "now requires API_KEY"),
        (registration(), registration(KEY | {"default": "demo"}), None, ""),
        (registration(KEY), registration(KEY, version="2.0.0"), None, ""),
        (registration(), registration(remotes=[]), "launch-changed", "no longer lists the remote"),
        (registration(), registration(remotes=[REMOTE | {"headers": [KEY]}]), "launch-changed", "API_KEY"),
        (registration(), registration(packageArguments=[{"value": "stdio"}]), "launch-edited", "from none to stdio"),
        (registration(), {"server.json": "{"}, "launch-changed", "valid JSON"),
        (package({"a": "a.js"}), package({"a": "a.js", "b": "b.js"}), "launch-changed", "none is named notes"),
        (package({"a": "a.js"}), package({"a": "a.js", "notes": "b.js"}), "launch-changed", "now runs notes"),
        (package({"a": "a.js"}), package({}), "launch-changed", "has no bin"),
        (package({"a": "a.js"}), package({"a": "a.js", "b": "b.js", "notes": "./a.js"}), None, ""),
        (package("a.js"), package({"notes": "dist/a.js", "b": "b.js"}), None, ""),
        (package({"a": "a.js"}, private=True), package({"a": "a.js", "b": "b.js"}, private=True), None, ""),
        (bundle(), bundle(key={"required": True}), "launch-changed", "requires the setting key"),
        (plugin(), plugin() | {".mcp.json": "{"}, "launch-changed", "no longer has the server notes"),
        (plugin(), {f"plugin/{name}": text for name, text in plugin().items()}, None, ""),
        (plugin(), plugin("a", "b", "--token", "dummy-9f8e7d6c5b4a"), "launch-edited", "--token [redacted]"),
        ({".mcp.json": json.dumps({"mcpServers": {"dev": {"command": "a"}}})}, {}, None, ""),
    ],
)
def test_what_the_text_shows(old, new, rule, words):
    spec = ServerSpec("s")
    found = list(edits_of(launch_files_of(spec, [spec], Files(old), Files(new))))
    assert [(change.rule, words in change.description) for change in found] == ([(rule, True)] if rule else [])


def test_a_file_that_two_servers_share_counts_for_one():
    specs = [ServerSpec("a", cwd="a"), ServerSpec("b", cwd="b")]
    files = [launch_files_of(spec, specs, Files(registration()), Files(registration(KEY))) for spec in specs]
    assert [len(list(edits_of(both))) for both in files] == [1, 0]


@pytest.mark.parametrize(
    ("old", "new", "flags", "rules"),
    [
        (plugin(), plugin("server.py"), [], ["launch-changed"]),
        (plugin(), plugin(listed=f"{ROOT}/less.json") | {"less.json": listing()}, [], ["launch-changed"]),
        (plugin(), plugin(f"{ROOT}/server.py", f"{ROOT}/listing.json", "--quiet"), [], ["launch-edited"]),
        (plugin(), {"listing.json": listing(search(50))}, [], ["constraint-tightened"]),
        (bundle(), bundle("gone.py"), [], ["launch-changed"]),
        (bundle("built.py"), {"notes.txt": "Neither side builds the bundle."}, [], []),
        (plugin(), plugin("server.py"), ["--no-run-base"], ["launch-changed"]),
        (bundle("run.py") | {"run.py": "import runpy"}, {"run.py": None}, ["--no-run-base"], ["launch-changed"]),
    ],
)
def test_an_entry_is_started_as_it_is_written(repo, cli, old, new, flags, rules):
    repo.commit(project() | old)
    repo.commit(new, "pr")
    assert cli("check", "--base", "main", "--json", *flags).rules == rules


def test_a_variable_that_only_the_config_gains_does_not_reach_the_entry(repo, cli):
    files = project() | plugin()
    repo.commit(files)
    needy = {"server.py": "import os; os.environ['NOTES']\n" + files["server.py"]}
    repo.commit(needy | {".driftgate.yml": config("    env: {NOTES: notes.db}")}, "pr")
    assert cli("check", "--base", "main", "--json").rules == ["launch-changed"]


def test_a_broken_entry_is_accepted_like_any_break(repo, cli):
    repo.commit(project() | plugin())
    repo.commit(plugin("server.py"), "pr")
    assert "server.py" in cli("check", "--base", "main").out
    cli("accept", "--reason", "The plugin is retired")
    assert cli("check", "--base", "main").code == 0
