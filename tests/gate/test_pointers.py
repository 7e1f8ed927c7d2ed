"""Findings point into the repository: at stale names, and at the line at fault."""

import json
import re

import pytest
from repos import Repo, inside, listing, project, search

from driftgate.check.source_lines import Edit, EditedLines
from driftgate.compare.changes import change
from driftgate.compare.location import Location

SEARCH = search(description="Search issues. See also export_csv.")


def readable(*tools):
    return {"listing.json": json.dumps({"tools": tools}, indent=1)}


def test_removed_tool_lists_where_its_name_still_stands(hub):
    files = {
        "README.md": "# Tracker\n\nCall `export_csv`, not export_csv_v2 or bulk-export_csv. Or echo.\n",
        "CHANGELOG.md": "Added export_csv.\n",
    }
    hub.main(inside("mcp", project(SEARCH, search(name="export_csv"), search(name="echo")) | files))
    hub.push({"mcp/listing.json": listing(SEARCH)})
    mentions = {found["toolName"]: found.get("mentions") for found in hub.check(working_directory="mcp").changes}
    in_files = [{"file": "mcp/README.md", "line": 3}, {"file": "mcp/listing.json", "line": 1}]
    assert mentions == {"echo": None, "export_csv": [*in_files, {"path": "search.description"}]}
    assert "mcp/README.md:3" in hub.comment


def test_break_is_annotated_at_the_line_that_changed(hub):
    other = search(name="list_users")
    hub.main(project(other, search()) | readable(other, search()))
    hub.push(readable(other, search(50)))
    line = 1 + readable(other, search(50))["listing.json"].splitlines().index('      "maximum": 50')
    run = hub.check()
    assert run.changes[0]["source"] == {"file": "listing.json", "line": line}
    assert f"::error file=listing.json,line={line}," in run.log


SOURCE = """\
@server.tool()
def search(query: str, limit: int = Field(le=100)):
    return []

@server.tool()
def list_users(limit: int = Field(le=100)):
    return []
"""


@pytest.mark.parametrize(
    ("tool", "new", "line"),
    [
        ("search", SOURCE.replace("100", "50"), 2),
        ("list_users", SOURCE.replace("100", "50"), 6),
        ("list_users", SOURCE.replace("100", "50", 1), None),
        ("search", SOURCE.replace("[]", "None"), None),
        ("search", SOURCE.replace("100", "50", 1).replace("\n\n", "\n\n    print(limit)\n"), None),
    ],
    ids=["first tool", "second tool", "only another tool's line", "no line names it", "two lines could have"],
)
def test_line_is_named_only_with_confidence(tool, new, line):
    finding = change("constraint-tightened", Location("tools", tool, "inputSchema", ("properties", "limit")), "")
    found = EditedLines(
        [Edit("server.py", SOURCE.split("\n"), new.split("\n"))], {"search", "list_users"}
    ).line_at_fault(finding)
    assert (found and found.line) == line


def test_odd_file_names_stay_text_and_spoil_no_check(hub):
    odd = "x\n::error::a,b ##[error]`@octocat<img>\udcff"
    hub.main(project(search(), search(name="export_csv")) | {f"{odd}/tools.py": "a\nexport_csv\nb\n"})
    hub.push({"listing.json": listing(search()), f"{odd}/tools.py": "a\nb\nc\n", f"{odd}.md": "export_csv"})
    job = hub.pull_request()
    Repo(job.workspace).git("fetch", "-q", f"file://{hub.repo.path}", "main")
    run = job.run()
    assert run.code == 1 and run.changes[0]["source"]["line"] == 2 and run.changes[0]["mentions"]
    assert "\n::error::a" not in run.log and "##[" not in run.log
    assert "@octocat" in hub.comment and "@octocat" not in re.sub(r"(`+).*?[^`]\1(?!`)", "", hub.comment)
