"""All that the official clients refuse in one tool, prompt, resource or template."""

import re
from collections.abc import Iterator
from typing import Any

from driftgate.compare.as_written import Steps
from driftgate.compare.clients import members
from driftgate.compare.clients.compiling import Fault, compile_faults, is_plainly_sound
from driftgate.compare.clients.model import NOBODY, Clients, Refusal, clients_of
from driftgate.compare.location import Location, Surface
from driftgate.contract.items import object_at
from driftgate.contract.model import SCHEMA_KEYS, Contract, Item, Tool, era_of
from driftgate.text import literal, say

_TYPESCRIPT_2 = Clients.TYPESCRIPT_2 | Clients.TYPESCRIPT_2_STATELESS
_DIALECT = re.compile(r"https?://json-schema\.org/(.*)/schema#?")
_DRAFTS = {"draft-06": 7, "draft-07": 7, "draft/2019-09": 2019, "draft/2020-12": 2020}  # that TypeScript 2 compiles
_SCHEME = re.compile(r"\s*[A-Za-z][A-Za-z0-9+.-]*:")


def refusals_of(item: Item, surface: Surface, server: Contract) -> list[Refusal]:
    """The faults of an item, one for each place, for the clients that can connect to the server."""
    clients = clients_of(server)
    is_stateless = server.protocol_version is not None and era_of(server.protocol_version) == "stateless"
    by_place: dict[Steps, Refusal] = {}
    for refusal in _for_any_client(item, surface):
        if is_stateless and refusal.steps == ("outputSchema", "type") and refusal.hazard == "malformed-member":
            continue  # any root is legal there, and a server wraps it in an object for its handshake clients
        if not (refusal.lose_list | refusal.lose_calls) & clients:
            continue
        first = by_place.get(refusal.steps, refusal)
        by_place[refusal.steps] = first._replace(
            lose_list=(first.lose_list | refusal.lose_list) & clients,
            lose_calls=(first.lose_calls | refusal.lose_calls) & clients,
        )
    return list(by_place.values())


def refusal_location(surface: Surface, name: str, refusal: Refusal) -> Location:
    for side in SCHEMA_KEYS:
        if surface == "tools" and refusal.steps[0] == side:
            return Location(surface, name, side, refusal.steps[1:])
    return Location(surface, name, steps=refusal.steps)


def _for_any_client(item: Item, surface: Surface) -> Iterator[Refusal]:
    if surface == "tools":
        yield from members.member_refusals(item, members.TOOL)
        yield from _field_refusals(item)
        yield from _output_refusals(item)
    elif surface == "prompts":
        yield from members.member_refusals(item, members.PROMPT)
    else:
        yield from members.member_refusals(item, members.RESOURCE)
    if surface == "resources" and not _SCHEME.match(item["uri"]):
        yield Refusal(("uri",), say("the URI has no scheme"), "Start it with one, such as notes://.", Clients.PYTHON_1)


def _field_refusals(tool: Tool) -> Iterator[Refusal]:
    """Of all the schemas inside a schema, clients check the type of its root's own fields only."""
    for side in SCHEMA_KEYS:
        for name, schema in object_at(tool, side, "properties").items():
            if isinstance(schema, dict):
                continue
            steps = (side, "properties", name)
            problem = say("a field's schema is {}, not an object", literal(schema, 40))
            fix = "Write the schema as an object. An empty one allows any value."
            if isinstance(schema, bool):
                yield Refusal(steps, problem, fix, Clients.TYPESCRIPT_1, hazard="boolean-property")
            elif isinstance(schema, list):
                yield Refusal(steps, problem, fix, Clients.PYTHON_2)
            else:
                yield Refusal(steps, problem, fix, Clients.TYPESCRIPT_1 | Clients.PYTHON_2)


def _output_refusals(tool: Tool) -> Iterator[Refusal]:
    """TypeScript 1 compiles every output schema while it lists, and TypeScript 2 when the tool is called."""
    schema = tool.get("outputSchema")
    if not isinstance(schema, dict):
        return
    draft = _declared_draft(schema.get("$schema"))
    if not is_plainly_sound(schema):
        yield from _compile_refusals(schema, draft or 7)
    if draft is None:
        problem = say("the output schema is in the unsupported dialect {}", literal(schema["$schema"]))
        fix = "Use JSON Schema 2020-12 or draft-07."
        yield Refusal(("outputSchema",), problem, fix, NOBODY, _TYPESCRIPT_2, "older-dialect")


def _compile_refusals(schema: dict[str, Any], declared_draft: int) -> Iterator[Refusal]:
    while_listing = dict.fromkeys(compile_faults(schema, 7))
    while_calling = dict.fromkeys(compile_faults(schema, declared_draft))
    for fault in while_listing | while_calling:
        refusal = _does_not_compile(fault)
        if fault in while_listing:
            refusal = refusal._replace(lose_list=Clients.TYPESCRIPT_1)
        if fault in while_calling:
            refusal = refusal._replace(lose_calls=_TYPESCRIPT_2)
        yield refusal


def _declared_draft(dialect: object) -> int | None:
    if not isinstance(dialect, str):
        return 2020
    known = _DIALECT.fullmatch(dialect)
    if known is None:
        return None
    return _DRAFTS.get(known[1])


def _does_not_compile(fault: Fault) -> Refusal:
    steps = ("outputSchema", *fault.steps)
    problem = say("the output schema does not compile, because {}", fault.problem)
    if fault.is_reference:
        fix = "Put the definition inside the output schema."
        return Refusal(steps, problem, fix, NOBODY, hazard="broken-output-reference")
    fix = "Spell it as JSON Schema and JavaScript both allow, or leave it out of the output schema."
    return Refusal(steps, problem, fix, NOBODY, hazard="uncompilable-output")
