"""Listing the hazards that a new tool list has and the old one did not."""

import re
from collections.abc import Collection, Iterator

from driftgate.compare.changes import Hazard
from driftgate.compare.hazards.checks import CHECKS, Subject
from driftgate.compare.hazards.limits import LIMITS, Limit
from driftgate.contract.items import by_name
from driftgate.contract.model import Tool
from driftgate.schema.values import equal
from driftgate.text import Sentence, say

_NAMED_STEP = re.compile(r"\.(properties|\$defs|definitions)\.([^.]*)")
_TOOL_COUNT = "tool-count"

Found = dict[tuple[str, str, Sentence], list[Limit]]  # check, path and description


def find_hazards(old: list[Tool], new: list[Tool], clients: Collection[str], server: str = "") -> list[Hazard]:
    limits = [limit for limit in LIMITS if limit.client in clients]
    per_tool = [limit for limit in limits if limit.check != _TOOL_COUNT]
    before = by_name(old)
    hazards: list[Hazard] = []
    for tool in new:
        earlier = before.get(tool["name"], [])
        if not any(equal(tool, other) for other in earlier):
            hazards += _new_hazards(Subject(tool, server), [Subject(other, server) for other in earlier], per_tool)
    if passed := [limit for limit in limits if limit.check == _TOOL_COUNT and len(old) <= limit.value < len(new)]:
        description = say(f"The server now lists {len(new)} tools, more than {max(limit.value for limit in passed)}.")
        hazards.append(_hazard(passed, None, "tools", description, "Merge tools, or let users choose a subset."))
    return hazards


def _new_hazards(subject: Subject, earlier: list[Subject], limits: list[Limit]) -> Iterator[Hazard]:
    found: Found = {}
    for limit in limits:
        find = CHECKS[limit.check].find
        sightings = list(find(subject, limit.value))
        known = [sighting for other in earlier for sighting in find(other, limit.value)] if sightings else []
        vanished = [sighting for sighting in known if sighting not in sightings]
        for path, description in (sighting for sighting in sightings if sighting not in known):
            if origin := next(
                (old for old in vanished if old[1] == description and _may_have_moved(old[0], path)), None
            ):
                vanished.remove(origin)
            else:
                found.setdefault((limit.check, path, description), []).append(limit)
    for (check, path, description), refusing in found.items():
        full_path = f"{subject.name}.{path}" if path else subject.name
        yield _hazard(refusing, subject.name, full_path, description, CHECKS[check].fix)


def _may_have_moved(old_path: str, new_path: str) -> bool:
    """Into `$defs` or a union, say. A field that moves keeps its name, unless it becomes a definition itself."""
    names = [(_NAMED_STEP.findall(path) or [("", "")])[-1] for path in (old_path, new_path)]
    return names[0] == names[1] or any(keyword != "properties" for keyword, _ in names)


def _hazard(limits: list[Limit], tool: str | None, path: str, description: Sentence, fix: str) -> Hazard:
    clients, sources = tuple(limit.client for limit in limits), tuple(dict.fromkeys(limit.source for limit in limits))
    return Hazard(limits[0].check, clients, tool, path, description, say(fix), sources)
