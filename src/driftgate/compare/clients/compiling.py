"""Why the TypeScript clients cannot compile an output schema.

They use Ajv 8, and version 1 reads every schema as draft-07. Ajv does not check the meta-schema. It throws on a few
malformed keywords, and only on those that it reaches: not in an unused definition, nor under a keyword that it lacks.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urljoin

from driftgate.compare.clients.patterns import refused_piece
from driftgate.compare.spelling import Steps, every_part
from driftgate.contract.items import object_at
from driftgate.schema.references import Dangling, Located, References, Remote
from driftgate.text import Sentence, literal, say, shorten

_SCHEMA = (dict, bool)
_NUMBER = (int, float)
_VALUE_TYPES: dict[str, tuple[type, ...]] = {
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
_KEYWORDS = frozenset({*_VALUE_TYPES, "const", "id", "$comment"})  # Ajv skips a schema that has none of these
_TYPES = ("string", "number", "integer", "boolean", "null", "object", "array")
_BUILT_IN_SCHEMAS = ("http://json-schema.org/draft-07/schema", "http://json-schema.org/schema")
_ANCHOR = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)


class Reached(NamedTuple):
    """A schema that the compiler comes to. Its steps read as if each `$ref` were inlined, as a finding's do."""

    steps: Steps
    place: Located


class Fault(NamedTuple):
    steps: Steps
    problem: Sentence
    is_reference: bool = False


class Compilation:
    def __init__(self, schema: dict[str, Any]) -> None:
        self._schema = schema
        self._references = References(schema)
        self._bare_references_seen: set[int] = set()
        self.reached = self._reach()

    def faults(self) -> Iterator[Fault]:
        yield from _identifier_faults(self._schema)
        for steps, place in self.reached:
            for problem in _problems(place.schema):
                yield Fault(steps, problem)
            for problem in self._reference_problems(place):
                yield Fault(steps, problem, is_reference=True)

    def _reach(self) -> list[Reached]:
        reached = [Reached((), self._references.root)]
        seen = {id(self._schema)}
        for steps, place in reached:
            if not isinstance(place.schema, dict):
                continue
            following = []
            if target := self._target(place):
                following.append(Reached(steps, target))
            for more_steps, child in _compiled_children(place.schema):
                following.append(Reached(steps + more_steps, self._references.enter(place, child)))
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
        reference = object_at(place.schema).get("$ref")
        if not isinstance(reference, str) or reference.partition("#")[0] in _BUILT_IN_SCHEMAS:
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


def _compiled_children(schema: dict[str, Any]) -> Iterator[tuple[Steps, Any]]:
    """The subschemas that Ajv compiles. The path of a finding has no step for a branch of a union or a condition."""
    for keyword, value in schema.items():
        if type(value) not in _VALUE_TYPES.get(keyword, ()) or _is_skipped(keyword, schema):
            continue
        if keyword in ("properties", "patternProperties", "dependencies"):
            for name, child in value.items():
                yield (keyword, name), child
        elif keyword in ("allOf", "anyOf", "oneOf"):
            for child in value:
                yield (), child
        elif keyword == "items" and isinstance(value, list):
            for index, child in enumerate(value):
                yield ("prefixItems", str(index)), child
        elif keyword in ("not", "if", "then", "else"):
            yield (), value
        elif keyword in ("items", "additionalItems", "contains", "additionalProperties", "propertyNames"):
            yield (keyword,), value


def _is_skipped(keyword: str, schema: dict[str, Any]) -> bool:
    """Ajv leaves out what cannot affect the outcome."""
    match keyword:
        case "anyOf":
            return any(_allows_everything(branch) for branch in schema["anyOf"])
        case "if":
            return _allows_everything(schema.get("then", True)) and _allows_everything(schema.get("else", True))
        case "then" | "else":
            return "if" not in schema
        case "additionalItems":
            return not isinstance(schema.get("items"), list)
        case "patternProperties":
            governed = [*schema["patternProperties"].values(), schema.get("additionalProperties", True)]
            return all(_allows_everything(child) for child in governed)
    return False


def _problems(schema: Any) -> Iterator[Sentence]:
    if schema is None:
        yield say("null is not a schema")
    if isinstance(schema, dict):
        yield from _keyword_problems(schema)
        yield from _type_problems(schema)
        yield from _pattern_problems(schema)


def _keyword_problems(schema: dict[str, Any]) -> Iterator[Sentence]:
    for keyword, value in schema.items():
        if keyword in _VALUE_TYPES and type(value) not in _VALUE_TYPES[keyword]:
            yield say("{} cannot be {}", keyword, literal(value, 40))
    if "id" in schema:
        yield say("{} is draft-04's spelling of {}", "id", "$id")
    if schema.get("enum") == []:
        yield say("{} is empty", "enum")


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


def _pattern_problems(schema: dict[str, Any]) -> Iterator[Sentence]:
    patterns = []
    if isinstance(schema.get("pattern"), str):
        patterns.append(schema["pattern"])
    if isinstance(schema.get("patternProperties"), dict) and not _is_skipped("patternProperties", schema):
        patterns += schema["patternProperties"]
    for pattern in patterns:
        if piece := refused_piece(pattern):
            yield say("JavaScript refuses {} in the pattern {}", shorten(piece, 40), shorten(pattern, 80))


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
