"""Pairs of tool lists of any length, made from the captured tools and their seeded edits."""

import json
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path
from random import Random

from benchmarks.corpus import Tool
from benchmarks.seeding.cases import INPUT, OUTPUT, Case

# Longer lists repeat this many draws, so that 10,000 tools are ten times the work of 1,000.
_PERIOD = 1000


def write_pair(cases: list[Case], size: int, changed_in_ten: int, seed: int, folder: Path) -> tuple[Path, Path]:
    random, by_tool = Random(seed), defaultdict(list)
    for case in cases:
        if case.new is not None:
            by_tool[case.server, case.old["name"]].append(case)
    tools = random.sample(list(by_tool.values()), len(by_tool))
    drawn = [random.choice(edits) for edits in islice(cycle(tools), _PERIOD)]
    old, new = [], []
    for index, case in zip(range(size), cycle(drawn)):
        assert case.new is not None
        old.append(_distinct(case.old, index))
        new.append(_distinct(case.new if index % 10 < changed_in_ten else case.old, index))
    paths = folder / "old.json", folder / "new.json"
    for path, listing in zip(paths, (old, new), strict=True):
        path.write_text(json.dumps(listing))
    return paths


def _distinct(tool: Tool, index: int) -> Tool:
    """A field of its own in each schema, so that no comparison can stand in for another."""
    marker = {f"option_{index}": {"type": "string"}}
    sides = [side for side in (INPUT, OUTPUT) if side in tool]
    schemas = {side: tool[side] | {"properties": tool[side].get("properties", {}) | marker} for side in sides}
    return tool | schemas | {"name": f"{tool['name']}_{index}"}
