"""Finding the edited lines of many findings, and following a line from one version of a file to another."""

import json

import pytest

from driftgate.check import source_lines
from driftgate.check.source_lines import Edit, EditedLines
from driftgate.compare.changes import change
from driftgate.compare.location import Location


@pytest.mark.parametrize("field", ["limit", "limit_{}"], ids=["one field", "a field each"])
def test_each_of_many_findings_gets_its_line_from_a_few_looks(field, monkeypatch):
    fields = {f"tool_{number}": field.format(number) for number in range(300)}

    def source(maximum):
        tools = [{"name": tool, "inputSchema": {fields[tool]: {"maximum": maximum}}} for tool in fields]
        return json.dumps(tools, indent=1).split("\n")

    looks, has_word = [], source_lines._has_word
    monkeypatch.setattr(source_lines, "_has_word", lambda *arguments: looks.append(1) or has_word(*arguments))
    edited = EditedLines([Edit("tools.json", source(100), source(50))], set(fields))
    places = [Location("tools", tool, "inputSchema", ("properties", fields[tool])) for tool in fields]
    found = [edited.line_at_fault(change("constraint-tightened", place, "")).line for place in places]
    assert found == [row + 1 for row, line in enumerate(source(50)) if "maximum" in line]
    assert len(looks) < 10 * len(fields)


def test_a_line_is_followed_into_the_older_file():
    edit = Edit("f", ["a", "gone", "b", "c", "old", "d"], ["new", "new too", "a", "b", "c", "edited", "d"])
    assert [edit.old_line(line) for line in range(1, 8)] == [None, None, 1, 3, 4, None, 6]
