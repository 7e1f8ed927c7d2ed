"""Why the TypeScript clients cannot compile an output schema.

They use Ajv 8: version 1 as draft-07 whatever the schema declares, and version 2 in the declared draft. Ajv does not
check the meta-schema. It throws on a few malformed keywords, and only on those that it reaches: not in an unused
definition, nor under a keyword that the draft lacks.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urljoin

from driftgate.compare.as_written import Steps, value_at
from driftgate.compare.clients.patterns import compiles_in_node
from driftgate.schema.dialects import DEFINITIONS, every_part
from driftgate.schema.references import Dangling, Located, References, Remote
from driftgate.text import Sentence, literal, say, shorten

_SCHEMA = (dict, bool)
_NUMBER = (int, float)
_ValueTypes = dict[str, tuple[type, ...]]
_DRAFT_07: _ValueTypes = {
    **dict.fromkeys(["maximum", "minimum", "exclusiveMaximum", "exclusiveMinimum", "multipleOf"], _NUMBER),
    **dict.fromkeys(["maxLength", "minLength", "maxItems", "minItems", "maxProperties", "minProperties"], _NUMBER),
    **dict.fromkeys(["not", "if", "then", "else", "contains", "propertyNames"], _SCHEMA),
    **dict.fromkeys(["additionalProperties", "additionalItems"], _SCHEMA),
    **dict.fromkeys(["allOf", "anyOf", "oneOf", "enum", "required"], (list,)),
    **dict.fromkeys(["properties", "patternProperties", "dependencies"], (dict,)),
    **dict.fromkeys(["pattern", "format", "$ref"], (str,)),
    **dict.fromkeys(["uniqueItems", "nullable"], (bool,)),
    "items": (*_SCHEMA, list),
    "type": (str, list),
}
_DRAFT_2019: _ValueTypes = {
    **_DRAFT_07,
    **dict.fromkeys(["minContains", "maxContains"], _NUMBER),
    **dict.fromkeys(["unevaluatedProperties", "unevaluatedItems"], _SCHEMA),
    **dict.fromkeys(["dependentSchemas", "dependentRequired"], (dict,)),
}
_DRAFT_2020: _ValueTypes = {**_DRAFT_2019, "prefixItems": (list,), "items": _SCHEMA}
_VALUE_TYPES = {7: _DRAFT_07, 2019: _DRAFT_2019, 2020: _DRAFT_2020}
_META_SCHEMAS = {
    7: "http://json-schema.org/draft-07/schema",
    2019: "https://json-schema.org/draft/2019-09/schema",
    2020: "https://json-schema.org/draft/2020-12/schema",
}
_KEYWORDS = frozenset({*_DRAFT_07, "const", "id", "$comment"})  # Ajv skips a schema that has none of these
_TYPES = ("string", "number", "integer", "boolean", "null", "object", "array")

# The keywords that hold schemas, by how they hold them. A finding's path has no step for a branch.
_BY_NAME = ("properties", "patternProperties", "dependencies", "dependentSchemas")
_BRANCHES = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_CONTENTS = (
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
)
_HOLDERS = frozenset(_BY_NAME + _BRANCHES + _CONTENTS)
_PLAIN_REFERENCE = re.compile(r"#/(\$defs|definitions)/([\w.-]+)")
_MOST_STEPS = 200  # of a path, which a chain of references could otherwise make as long as the schema
_ANCHOR = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)


class _Reached(NamedTuple):
    """A schema that the compiler comes to. Its steps read as if each `$ref` were inlined, as a finding's do."""

    steps: Steps
    place: Located


class Fault(NamedTuple):
    steps: Steps
    problem: Sentence
    is_reference: bool = False


def compile_faults(schema: dict[str, Any], draft: int) -> list[Fault]:
    """`draft` is 7, 2019 or 2020."""
    return list(_Compilation(schema, draft).faults())


def is_plainly_sound(root: dict[str, Any]) -> bool:
    """A quick look that clears most schemas for every draft. False only means that they need compiling."""
    pending: list[Any] = [root]
    for schema in pending:  # the list grows as it is read
        if isinstance(schema, bool):
            continue
        if not isinstance(schema, dict):
            return False
        for keyword, value in schema.items():
            if not _is_plain_keyword(keyword, value, root):
                return False
            if keyword in _BY_NAME or keyword in DEFINITIONS:
                pending += value.values()
            elif keyword in _HOLDERS and isinstance(value, list):
                pending += value
            elif keyword in _HOLDERS:
                pending.append(value)
    return True


def _is_plain_keyword(keyword: str, value: Any, root: dict[str, Any]) -> bool:
    if keyword == "type" and isinstance(value, list):
        return all(name in _TYPES for name in value)
    if keyword == "type":
        return value in _TYPES
    if keyword in ("id", "$id", "$anchor", "nullable", "patternProperties"):
        return False
    if keyword in DEFINITIONS:
        return isinstance(value, dict)
    if keyword not in _DRAFT_2020:
        return True
    if type(value) not in _DRAFT_2020[keyword]:
        return False
    if keyword == "pattern":
        return compiles_in_node(value)
    if keyword == "$ref":
        reference = _PLAIN_REFERENCE.fullmatch(value)
        return reference is not None and _is_concrete(value_at(root, reference.groups()))
    return keyword != "enum" or value != []


def _is_concrete(definition: Any) -> bool:
    return isinstance(definition, dict) and "$ref" not in definition


class _Compilation:
    def __init__(self, schema: dict[str, Any], draft: int) -> None:
        self._schema = schema
        self._draft = draft
        self._references = References(schema)
        self._bare_references_seen: set[int] = set()

    def faults(self) -> Iterator[Fault]:
        yield from _identifier_faults(self._schema)
        for steps, place in self._reach():
            if place.schema is None:
                yield Fault(steps, say("null is not a schema"))
            if not isinstance(place.schema, dict):
                continue
            yield from _keyword_faults(place.schema, steps, self._draft)
            for problem in [*_type_problems(place.schema), *_pattern_problems(place.schema, self._draft)]:
                yield Fault(steps, problem)
            for problem in self._reference_problems(place):
                yield Fault(steps, problem, is_reference=True)

    def _reach(self) -> list[_Reached]:
        reached = [_Reached((), self._references.root)]
        seen = {id(self._schema)}
        for steps, place in reached:
            if not isinstance(place.schema, dict):
                continue
            following = []
            if target := self._target(place):
                following.append(_Reached(steps, target))
            for more_steps, child in _compiled_children(place.schema, self._draft):
                child_steps = (steps + more_steps)[:_MOST_STEPS]
                following.append(_Reached(child_steps, self._references.enter(place, child)))
            for entry in following:
                if entry.place.schema is None or id(entry.place.schema) not in seen:
                    seen.add(id(entry.place.schema))
                    reached.append(entry)
        return reached

    def _target(self, place: Located) -> Located | None:
        reference = place.schema.get("$ref")
        if not isinstance(reference, str):
            return None
        if reference == "#/":  # Ajv reads it as the root
            reference = "#"
        try:
            return self._references.resolve(place.base, reference)
        except (Dangling, Remote):
            return None

    def _reference_problems(self, place: Located) -> Iterator[Sentence]:
        reference = place.schema.get("$ref")
        built_in = (_META_SCHEMAS[self._draft], "http://json-schema.org/schema")
        if not isinstance(reference, str) or reference.partition("#")[0] in built_in:
            return
        if self._target(place) is None:
            yield say("the reference {} does not resolve within the schema", literal(reference))
        elif self._is_in_a_loop(place):
            yield say("the reference {} leads to nothing but references", literal(reference))

    def _is_in_a_loop(self, start: Located) -> bool:
        """Each chain of references is followed once, so a loop is found from its first entrance only."""
        chain: set[int] = set()
        place: Located | None = start
        while place is not None and _is_bare_reference(place.schema):
            if id(place.schema) in self._bare_references_seen:
                return id(place.schema) in chain
            chain.add(id(place.schema))
            self._bare_references_seen.add(id(place.schema))
            place = self._target(place)
        return False


def _is_bare_reference(schema: Any) -> bool:
    return isinstance(schema, dict) and _KEYWORDS.intersection(schema) == {"$ref"}


def _allows_everything(schema: Any) -> bool:
    if isinstance(schema, dict):
        return _KEYWORDS.isdisjoint(schema)
    return schema is not False and schema is not None


def _compiled_children(schema: dict[str, Any], draft: int) -> Iterator[tuple[Steps, Any]]:
    for keyword, value in schema.items():
        if keyword not in _HOLDERS or type(value) not in _VALUE_TYPES[draft].get(keyword, ()):
            continue
        if _is_skipped(keyword, schema, draft):
            continue
        if keyword in _BY_NAME:
            for name, child in value.items():
                yield (keyword, name), child
        elif keyword in _BRANCHES and isinstance(value, list):
            for child in value:
                yield (), child
        elif keyword in _BRANCHES:
            yield (), value
        elif isinstance(value, list):
            for index, child in enumerate(value):
                yield ("prefixItems", str(index)), child
        else:
            yield (keyword,), value


def _is_skipped(keyword: str, schema: dict[str, Any], draft: int) -> bool:
    """Ajv leaves out what cannot affect the outcome. After draft-07, it must note what each branch evaluated."""
    match keyword:
        case "if":
            return _allows_everything(schema.get("then", True)) and _allows_everything(schema.get("else", True))
        case "then" | "else":
            return "if" not in schema
        case "additionalItems":
            return not isinstance(schema.get("items"), list)
        case "anyOf" if draft == 7:
            return any(_allows_everything(branch) for branch in schema["anyOf"])
        case "patternProperties" if draft == 7:
            governed = [*schema["patternProperties"].values(), schema.get("additionalProperties", True)]
            return all(_allows_everything(child) for child in governed)
    return False


def _keyword_faults(schema: dict[str, Any], steps: Steps, draft: int) -> Iterator[Fault]:
    value_types = _VALUE_TYPES[draft]
    for keyword, value in schema.items():
        if keyword not in value_types or type(value) in value_types[keyword]:
            continue
        problem = say("{} cannot be {}", keyword, literal(value, 40))
        if keyword == "items" and isinstance(value, list):
            problem = say("{} is a list, which JSON Schema 2020-12 spells {}", "items", "prefixItems")
        # The root's keywords are checked as members of the tool too, and one fault must have one place.
        yield Fault(steps or (keyword,), problem)
    if "id" in schema:
        yield Fault(steps, say("{} is draft-04's spelling of {}", "id", "$id"))
    if schema.get("enum") == []:
        yield Fault(steps, say("{} is empty", "enum"))


def _type_problems(schema: dict[str, Any]) -> Iterator[Sentence]:
    types = schema.get("type") or []
    if isinstance(types, str):
        types = [types]
    if not isinstance(types, list):
        return
    for name in types:
        if name not in _TYPES:
            yield say("JSON Schema has no type {}", literal(name, 40))
    if isinstance(schema.get("nullable"), bool) and not types:
        yield say("{} has no {} beside it", "nullable", "type")
    if schema.get("nullable") is False and "null" in types:
        yield say("{} contradicts the type {}", "nullable: false", "null")


def _pattern_problems(schema: dict[str, Any], draft: int) -> Iterator[Sentence]:
    patterns = []
    if isinstance(schema.get("pattern"), str):
        patterns.append(schema["pattern"])
    if isinstance(schema.get("patternProperties"), dict) and not _is_skipped("patternProperties", schema, draft):
        patterns += schema["patternProperties"]
    for pattern in patterns:
        if not compiles_in_node(pattern):
            yield say("JavaScript refuses the pattern {} under its {} flag", shorten(pattern, 80), "u")


def _identifier_faults(schema: dict[str, Any]) -> Iterator[Fault]:
    """Ajv collects identifiers before it compiles, so those in unused definitions count too."""
    addresses: dict[Steps, str] = {(): ""}  # of each part that has an `$id`, by its steps
    seen: set[str] = set()
    for part in every_part(schema):
        names = []
        address = _enclosing_address(part.steps, addresses)
        if isinstance(part.schema.get("$id"), str):
            address = _joined(address, part.schema["$id"])
            addresses[part.steps] = address
            names.append(address)
        anchor = part.schema.get("$anchor")
        if isinstance(anchor, str) and part.steps:
            names.append(f"{address}#{anchor}")
            if not _ANCHOR.fullmatch(anchor):
                yield Fault(part.steps, say("{} is not a valid anchor", literal(anchor)))
        for name in names:
            if name in seen:
                yield Fault(part.steps, say("two schemas have the identifier {}", literal(name)))
            seen.add(name)


def _enclosing_address(steps: Steps, addresses: dict[Steps, str]) -> str:
    if len(addresses) == 1:
        return addresses[()]
    while steps not in addresses:
        steps = steps[:-1]
    return addresses[steps]


def _joined(base: str, address: str) -> str:
    try:
        return urljoin(base, address).removesuffix("#")
    except ValueError:
        return address
