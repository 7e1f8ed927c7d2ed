"""What `init` writes, unedited, guards all that it could prove."""

import json
import shutil
from datetime import date

import pytest
from init.projects import NODE_SERVER, node_package, python_server, read, readme, tool, tools_named
from package.registry import module_files

from driftgate.check.comparison import ServerComparison
from driftgate.contract.model import Contract
from driftgate.contract.spec import ServerSpec
from driftgate.init.project_files import read_project_files
from driftgate.init.recipe import Found, Recipe
from driftgate.init.releases import with_releases
from driftgate.policy.model import Policy
from driftgate.toolchains.pythons import allowed_versions, environment_command

needs_node = pytest.mark.skipif(not shutil.which("npm"), reason="needs Node")


def servers(repo):
    return read(repo, ".driftgate.yml")["servers"]


@needs_node
def test_sound_package_and_its_releases_are_turned_on(repo, cli):
    repo.commit(node_package(files=["dist"]))
    repo.git("tag", "v1.0.0")
    done = cli("init")
    assert servers(repo)["tracker"].items() >= {"package": "tracker", "version-file": "package.json"}.items()
    assert read(repo, ".driftgate.yml")["users-run"] == "releases"
    assert "the package, which is packed" in done.out.partition("Not guarded")[0]


@needs_node
def test_broken_package_is_named_and_left_off(repo, cli):
    repo.commit(node_package(files=["dist/index.js"]))
    done = cli("init")
    assert done.code == 0 and "broken already" in done.err and "Cannot find module './limits.js'" in done.err
    assert "package" not in servers(repo)["tracker"] and "the package" in done.out.partition("Not guarded")[2]


@pytest.mark.parametrize(
    ("files", "tag", "url", "expected"),
    [
        ({"package.json": '{"name": "a", "version": "1.2.0"}'}, "a@1.2.0", None, ("package.json", True)),
        ({"package.json": '{"name": "a", "version": "1.2.0"}'}, "v1.0.0", None, (None, False)),
        ({"package.json": '{"name": "a", "version": "1.2.0"}'}, "v1.2.0", "http://127.0.0.1/mcp", (None, False)),
        ({"pyproject.toml": 'build-system.requires = ["hatch-vcs"]'}, "v1.0.0", None, (None, True)),
        ({"pyproject.toml": 'build-system.requires = ["hatch-vcs"]'}, "v1.0.0rc1", None, (None, False)),
    ],
    ids=["tagged", "stopped tagging", "hosted", "version from git", "no final release"],
)
def test_releases_are_relied_on_only_where_the_last_one_is_tagged(repo, files, tag, url, expected):
    repo.commit(files)
    repo.git("tag", tag)
    server = Found(Recipe(ServerSpec("a", "a", url), repo.path, package="a"), Contract())
    (server,), users_run_releases = with_releases(read_project_files(repo.path), [server])
    assert (server.recipe.spec.version_file, users_run_releases) == expected


def test_sub_command_comes_from_the_usage_and_adds_up_with_a_variable(repo, cli):
    before = """import os
if "--help" in sys.argv: sys.exit("Commands:\\n  export   Write a file\\n  stdio    Serve")
if sys.argv[1:] != ["stdio"]: sys.exit("What now?")
os.environ["NOTES_SPACE"]"""
    repo.commit({"server.py": python_server(before=before), ".env.example": "NOTES_SPACE=team\nCOLOUR=red"})
    assert cli("init").code == 0
    (server,) = servers(repo).values()
    assert server["command"].endswith("server.py stdio") and server["env"] == {"NOTES_SPACE": "team"}


def test_variables_are_kept_if_they_add_tools_or_are_credentials(repo, cli):
    names = '["get_note"] * ("MINIMAL" not in env) + ["get_page"] * ("WIKI_SPACE" in env) + ["ping"]'
    before = "from os import environ as env\nif 'PLUGIN' in env: sys.exit(1)"
    example = "PLUGIN=a\nMINIMAL=1\nWIKI_SPACE=docs\nCOLOUR=red"
    files = readme("python", "server.py", NOTES_TOKEN="your-token", THEME="dark") | {".env.example": example}
    repo.commit(files | {"server.py": python_server(tools_named(names), before)})
    assert "the listing of 3 tools" in cli("init").out
    assert servers(repo)["default"]["env"] == {"NOTES_TOKEN": "${NOTES_TOKEN:-dummy}", "WIKI_SPACE": "docs"}


def test_tools_behind_a_flag_get_a_second_entry_and_a_shared_break_is_told_once(repo, cli):
    names = '["get_note", "add_note"] + ["print_note"] * ("--caps=pdf,vision" in sys.argv)'
    text = "- `get_note`\n- `add_note`\n## --caps=pdf\n- `print_note`\n## --caps=vision\n- `see_note`\n"
    repo.commit({"README.md": text, "server.py": python_server(tools_named(names))})
    done = cli("init")
    assert "does not list, so they are not guarded: see_note." in done.err
    assert servers(repo)["default-full"]["command"].endswith("server.py --caps=pdf,vision")

    repo.write({"server.py": python_server(tools_named(names.replace('"add_note"', "")))})
    out = cli("check", "--no-base").out
    assert "1 breaking change" in out and "Breaking (1)" in out and out.count("was removed") == 1


def test_all_groups_are_turned_on_and_a_flag_may_swap_tools(repo, cli):
    swapped = '["get_note", "read_file" if "--jail" in sys.argv else "add_note"]'
    names = f'{swapped} + ["get_page"] * (os.getenv("NOTES_TOOLSETS") == "all")'
    text = "- `get_note`\n- `add_note`\n- `read_file`, with `--jail`\n\nSet `NOTES_TOOLSETS=wiki` for more."
    repo.commit({"README.md": text, "server.py": python_server(tools_named(names), "import os")})
    assert "does not list" not in cli("init").err
    assert servers(repo)["default"]["env"] == {"NOTES_TOOLSETS": "all"}
    assert servers(repo)["default-full"]["command"].endswith("server.py --jail")


def test_stdio_is_preferred_and_an_announced_address_ends_the_wait(repo, cli):
    before = """import time
if "--stdio" not in sys.argv:
    print("Listening on http://localhost:9/mcp. Or use --stdio", file=sys.stderr, flush=True)
    time.sleep(0 if "--help" in sys.argv else 3600)
    sys.exit()"""
    repo.commit({"server.py": python_server(before=before)})
    assert cli("init", "--timeout", "3000").code == 0
    assert servers(repo)["default"]["command"].endswith("--stdio") and "url" not in servers(repo)["default"]


def test_default_in_the_order_of_a_set_is_steady(repo, cli):
    repo.commit({"server.py": python_server(tool("','.join(set('abcdefghijklmnop'))"))})
    assert cli("init").code == 0 and "ignore-paths" not in read(repo, ".driftgate.yml")


@pytest.mark.parametrize(
    ("keyword", "new", "is_a_change"),
    [
        ("default", "TODAY", False),
        ("default", "2021-02-03", True),
        ("default", "by TODAY", True),
        ("const", "TODAY", True),
    ],
)
def test_default_that_has_only_moved_on_to_today_is_no_change(keyword, new, is_a_change):
    def listed(value):
        schema = {"type": "object", "properties": {"since": {"type": "string", keyword: value}}}
        return Contract([{"name": "search", "inputSchema": schema}])

    after = listed(new.replace("TODAY", date.today().isoformat()))
    assert bool(ServerComparison(Policy()).changes("a", listed("2020-01-02"), after)) == is_a_change


@needs_node
def test_local_check_installs_again_only_when_the_dependencies_changed(repo, cli):
    def manifest(folder):
        scripts = {"postinstall": "echo >> installs"}
        needs = {"limits": f"file:{folder}"}
        return {
            "package.json": json.dumps({"private": True, "main": "a.js", "scripts": scripts, "dependencies": needs})
        }

    files = {"a.js": NODE_SERVER.replace("LIMITS", '"limits"'), ".gitignore": "node_modules\ninstalls"}
    for folder, maximum in (("old", 100), ("new", 50)):
        module = module_files("limits", "1.0.0", f"exports.maximum = {maximum}")
        files |= {f"vendor/{folder}/{name}": text for name, text in module.items()}
    repo.commit(files | manifest("vendor/old"))
    assert [cli("init").code, cli("check", "--no-base").code, cli("check", "--no-base").code] == [0, 0, 0]
    assert (repo.path / "installs").read_text() == "\n"
    repo.write(manifest("vendor/new"))
    assert cli("check", "--no-base").code == 1


@pytest.mark.parametrize(
    ("manifest", "versions"),
    [
        ('project.requires-python = ">=3.12.2,<3.14"', ["3.13", "3.12"]),
        ('tool.poetry.dependencies.python = "^3.14"', ["3.14", "3.15"]),
        ('tool.poetry.dependencies.python = "~3.11"', ["3.11"]),
        ('project.requires-python = "any"', []),
    ],
)
def test_pythons_that_a_project_allows(repo, manifest, versions):
    repo.write({"pyproject.toml": manifest})
    assert allowed_versions(repo.path) == versions


def test_environment_is_made_with_an_allowed_python_that_this_machine_has(repo, tmp_path, monkeypatch):
    for name, version in (("python3", "3.11"), ("python3.14", "3.14")):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {version}")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    repo.write({"pyproject.toml": 'project.requires-python = ">=3.12"'})
    assert environment_command(repo.path, "v").startswith("python3.14 -m venv --clear v || uv venv")
    repo.write({"pyproject.toml": 'project.requires-python = ">=3.10"'})
    assert environment_command(repo.path, "v") == "python3 -m venv --clear v"


GO_SERVER = """package main

import ("encoding/json"; "fmt"; "os")

func main() {
	for input := json.NewDecoder(os.Stdin); ; {
		var request struct { Id json.RawMessage; Method string }
		if input.Decode(&request) != nil { return }
		answer := `"error": {"code": -32601, "message": "No"}`
		if request.Method == "initialize" { answer = `GREETING` }
		if request.Method == "tools/list" { answer = `LISTING` }
		if request.Id != nil { fmt.Printf(`{"jsonrpc": "2.0", "id": %s, %s}`+"\\n", request.Id, answer) }
	}
}"""
RUST_SERVER = """fn main() {
    for line in std::io::stdin().lines().flatten() {
        let Some((_, rest)) = line.split_once(r#""id": "#) else { continue };
        let mut answer = r#""error": {"code": -32601, "message": "No"}"#;
        if line.contains("initialize") { answer = r#"GREETING"# }
        if line.contains("tools/list") { answer = r#"LISTING"# }
        println!(r#"{{"jsonrpc": "2.0", "id": {}, {}}}"#, rest.split(',').next().unwrap(), answer);
    }
}"""
COMPILED = {
    "go": ({"go.mod": "module example.com/acme/notes/v2\ngo 1.21\n"}, "cmd/notes-mcp/main.go", GO_SERVER),
    "cargo": ({"Cargo.toml": '[package]\nname = "notes"\nversion = "1.0.0"'}, "src/main.rs", RUST_SERVER),
}


@pytest.mark.parametrize("toolchain", COMPILED)
def test_compiled_server_is_built_and_gets_the_host_action(repo, cli, toolchain):
    if not shutil.which(toolchain):
        pytest.skip(f"needs {toolchain}")
    files, main, source = COMPILED[toolchain]
    identity = {"name": "notes", "version": "1"}
    greeting = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": identity}
    listing = {"tools": [{"name": "get_note", "inputSchema": {"type": "object"}}]}
    for name, result in (("GREETING", greeting), ("LISTING", listing)):
        source = source.replace(name, f'"result": {json.dumps(result)}')
    repo.commit(files | {main: source})
    done = cli("init")
    assert done.code == 0 and list(servers(repo)) == ["notes"], done.err
    workflow = (repo.path / ".github/workflows/driftgate.yml").read_text()
    assert "/host@" in workflow and ("go-version-file" in workflow) == (toolchain == "go")

    repo.write({main: source.replace("get_note", "ping")})
    assert cli("check", "--no-base").code == 1


def test_diff_finds_the_server_of_a_project_that_has_no_config(repo, cli):
    repo.commit({"server.py": python_server()})
    repo.git("tag", "v1.0.0")
    repo.commit({"server.py": python_server().replace("'maximum': 100", "'maximum': 50")})
    done = cli("diff", "v1.0.0", "HEAD", "--run", "--json")
    assert (done.code, done.rules, repo.git("status", "--porcelain")) == (1, ["constraint-tightened"], "")


def test_variable_that_only_a_call_asks_for_is_added_and_what_calls_miss_is_said(repo, cli):
    before = """import os
def reply(listing, message, usual=reply):
    if message.get("method") != "tools/call":
        return usual(listing, message)
    text = "Done" if "NOTES_TOKEN" in os.environ else "NOTES_TOKEN is not set"
    text = "No such note" if message["params"]["name"] == "get_note" else text
    result = {"content": [{"type": "text", "text": text}], "isError": text != "Done"}
    return {"jsonrpc": "2.0", "id": message["id"], "result": result}"""
    repo.commit({"server.py": python_server(tools_named(["get_note", "list_notes"]), before)})
    guarded, _, unguarded = cli("init").out.partition("Not guarded")
    if "No generated calls could be made" in unguarded:
        pytest.skip("needs the seal")
    assert "the code of 1 of those tools" in guarded and "get_note, for one: " in unguarded
    assert servers(repo)["default"]["env"] == {"NOTES_TOKEN": "${NOTES_TOKEN:-dummy}"}


def test_documented_arguments_come_first_when_the_failure_names_one(repo, cli):
    source = python_server(before="if '--store' not in sys.argv: sys.exit('Give --store')")
    repo.commit(readme("python", "server.py", "--store", "/path/to/notes", THEME="dark") | {"server.py": source})
    assert cli("init").out.count("Trying") == 2
    assert servers(repo)["default"]["command"].endswith("server.py --store ${DRIFTGATE_SCRATCH}")


@pytest.mark.parametrize("declared", ["mcp", "mcp>=2"])
def test_server_that_a_fresh_install_breaks_is_held_to_the_older_sdk(repo, cli, empty_registry, declared):
    empty_registry.publish_wheel("mcp", "1.30", "FastMCP = 1")
    empty_registry.publish_wheel("mcp", "2.0", "MCPServer = 1")
    repo.commit({"server.py": python_server(before="from mcp import FastMCP"), "requirements.txt": declared})
    done = cli("init")
    if declared == "mcp":
        assert done.code == 0 and "A fresh install is broken already" in done.err
        assert "pip install -r requirements.txt 'mcp<2'" in servers(repo)["default"]["setup"]
    else:
        assert done.code == 2 and "cannot import name 'FastMCP'" in done.err


def test_token_is_tried_without_the_switch_that_a_failure_offers_in_its_place(repo, cli):
    before = """from os import environ as env
if "NOTES_USE_OAUTH" in env: sys.exit("No browser")
if "NOTES_TOKEN" not in env: sys.exit("Please set NOTES_TOKEN, or NOTES_USE_OAUTH=true")"""
    repo.commit({"server.py": python_server(before=before)})
    assert cli("init").code == 0 and servers(repo)["default"]["env"] == {"NOTES_TOKEN": "${NOTES_TOKEN:-dummy}"}
