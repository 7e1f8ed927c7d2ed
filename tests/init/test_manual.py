"""What `init` takes from a README, `server.json`, `.env.example` and a command's usage."""

import json

import pytest
from init.projects import readme

from driftgate.contract.model import Contract
from driftgate.init.manual import Manual, harmless_value, modes_in_usage, read_manual
from driftgate.init.project_files import read_project_files
from driftgate.init.widening import tools_only_in_readme

PACKAGE = {"package.json": '{"name": "@acme/notes", "bin": {"notes": "index.js"}}'}
KEY = "q7Zp2mVx9Lk4Rt8Wb3Nc6Yd1"


def manual(repo, files):
    repo.write(PACKAGE | files)
    return read_manual(read_project_files(repo.path), repo.path)


def registry_entry(**package):
    return {"server.json": json.dumps({"packages": [package]})}


@pytest.mark.parametrize(
    ("files", "mode"),
    [
        (readme("npx", "-y", "@acme/notes@latest", f"--key={KEY}", "--stdio"), ("--stdio",)),
        (readme("uv", "--directory", "/path/to/notes", "run", "notes", "mcp", "serve"), ("mcp", "serve")),
        (readme("node", "/path/to/index.js", "--transport", "stdio"), ("--transport", "stdio")),
        ({"README.md": readme("notes", "stdio")["README.md"].replace("\n", "\r\n").encode("utf-16")}, ("stdio",)),
        ({"README.md": "Run `claude mcp add notes -- npx @acme/notes --mcp`."}, ("--mcp",)),
        (registry_entry(packageArguments=[{"type": "positional", "value": "stdio"}]), ("stdio",)),
        (readme("npx", "somebody-elses", "--stdio"), None),
        (readme("notes", "--profile", "server"), None),
        (registry_entry(transport={"type": "sse"}, packageArguments=[{"value": "serve"}]), None),
        ({"README.md": '```\n{"command": 1, "args": [\n```', "server.json": '{"packages": [1]}'}, None),
    ],
)
def test_mode_that_serves_stdio(repo, files, mode):
    assert manual(repo, files).modes[:1] == ((mode,) if mode else ())


@pytest.mark.parametrize(
    ("usage", "modes"),
    [
        ("Usage: notes [sse | stdio]", [("stdio",)]),
        ("usage: notes {serve,export}", [("serve",)]),
        ("Commands:\n  export   Write a file\n  mcp      Talk to agents", [("mcp",)]),
        ("  --transport  http or stdio\n  --mcp-config FILE", [("--transport", "stdio")]),
        ("Usage: notes [options]\n  An MCP server that you run on stdio", []),
    ],
)
def test_modes_in_usage(usage, modes):
    assert modes_in_usage(usage) == modes


@pytest.mark.parametrize(
    ("name", "example", "value"),
    [
        ("API_KEY", KEY, "${API_KEY:-dummy}"),
        ("TENANT", KEY, "dummy"),
        ("WIKI_URL", "https://your-company.net/wiki?key=1", "https://service.example.com/wiki"),
        ("DATABASE", "postgres://app:real@localhost:5432/db", "postgres://dummy:dummy@service.example.com:5432/db"),
        ("DB_HOST", "localhost", "service.example.com"),
        ("FOLDER", "~/Documents", "${DRIFTGATE_SCRATCH}"),
        ("STORE", "/path/to/notes.db", "${DRIFTGATE_SCRATCH}/example.db"),
        ("REGION", "eu-west-1", "eu-west-1"),
        ("TEAM", "${HOME} $(id)", "${DRIFTGATE_SCRATCH}"),
        ("TEAM", "<your team>", "dummy"),
    ],
)
def test_example_becomes_a_value_that_reaches_nothing_real(name, example, value):
    assert harmless_value(name, example) == value


def test_variables_come_in_the_groups_that_document_them(repo):
    files = readme("notes", A="1") | {".env.example": "export B='2' # two\r\n# C=3\n# Prose, with D=4\n"}
    files |= registry_entry(environmentVariables=[{"name": "E", "isRequired": True}])
    assert manual(repo, files).variables == ({"A": "1"}, {"E": "dummy"}, {"E": "dummy"}, {"B": "2"}, {"C": "3"})


def test_only_names_set_out_like_the_listed_tools_count_as_tools():
    tools = [{"name": name, "inputSchema": {"properties": {"note_id": {}}}} for name in ("get_note", "add_note")]
    text = (
        "- **get_note**\n  - `page_size`\n- **add_note**\n- **drop_note**\n- **note_id**\n- **Fast**\n- **well-kept**"
    )
    documented = Manual(f"{text}\n- **notes_token**", variables=({"notes_token": "dummy"},))
    assert tools_only_in_readme(documented, Contract(tools=tools)) == ["drop_note"]
