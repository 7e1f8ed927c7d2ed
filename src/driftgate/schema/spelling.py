"""A quick test for schemas that differ only in spelling, as all do after a change of generator.

Both are reduced to a normal form, straight from the raw JSON: local references are inlined, and a list of types
becomes a union with one variant for each type. Descriptions and other notes are part of the form. Anything unusual,
such as recursion or a malformed keyword, has no normal form, and is left to the full comparison.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

from driftgate.schema.dialects import DEFINITIONS, LATEST, dialect_of
from driftgate.schema.formats import content_format
from driftgate.schema.keywords import BOUNDS, KINDS_BY_TYPE, PLAIN_KEYWORDS, Malformed
from driftgate.schema.reader import AUXILIARY, CONSTRAINTS
from driftgate.schema.references import Dangling, follow_pointer
from driftgate.schema.strings import FORMATS
from driftgate.schema.values import identity, kind_of

_CONTENT = ("contentEncoding", "contentMediaType")
_NOT_ALWAYS_NOTES = CONSTRAINTS | AUXILIARY | {*_CONTENT, "contentSchema"}
_HOLD_ONE = ("items", "additionalProperties", "propertyNames", "not")
_FOR_ANY_TYPE = {"not", "oneOf"}
_FOR_NUMBERS = {*BOUNDS, "multipleOf"}
_KEYWORDS_BY_TYPE = {
    "string": {"minLength", "maxLength", "pattern", "format", *_CONTENT},
    "integer": _FOR_NUMBERS,
    "number": _FOR_NUMBERS,
    "array": {"items", "prefixItems", "minItems", "maxItems", "uniqueItems"},
    "object": {"properties", "required", "additionalProperties", "propertyNames", "minProperties", "maxProperties"},
    "boolean": set(),
    "null": set(),
}
_MAY_HOLD_FIELDS = ("object", "array", None)
_MOST_VARIANTS = 256

_Entries = frozenset[tuple[str, Hashable]]  # keywords with their values, in no order
_NO_ENTRIES: _Entries = frozenset()


class _Variant(NamedTuple):
    type: str | None  # `None` where the schema names no type
    constraints: _Entries  # a subschema is given by the number of its form
    notes: _Entries = _NO_ENTRIES
    rank: int = 0  # its place in a union, where that matters


class _Form(NamedTuple):
    """A value must fit one of the variants."""

    variants: frozenset[_Variant]
    notes: _Entries = _NO_ENTRIES


class _Unusual(Exception):
    """The schema has no normal form."""


def differ_only_in_spelling(old: Any, new: Any) -> bool:
    """A yes proves that the two accept the same values and carry the same notes. A no says nothing."""
    numbers: dict[_Form, int] = {}
    try:
        return _Normaliser(old, numbers).root() == _Normaliser(new, numbers).root()
    except (_Unusual, Malformed, Dangling, RecursionError):
        return False


class _Normaliser:
    def __init__(self, document: Any, numbers: dict[_Form, int]) -> None:
        """Equal forms get the same number, so that comparing two never has to look below their top."""
        self._document = document
        self._numbers = numbers
        self._dialect = dialect_of(document)
        self._targets: dict[str, _Form | None] = {}  # `None` while it is being worked out

    def root(self) -> _Form:
        document = self._document
        if not isinstance(document, dict) or document.get("type") != "object" or self._dialect in (None, 4):
            raise _Unusual
        return self._form({keyword: value for keyword, value in document.items() if keyword != "$schema"})

    def _number(self, form: _Form) -> int:
        return self._numbers.setdefault(form, len(self._numbers))

    def _form(self, schema: Any) -> _Form:
        if schema is False:
            return _Form(frozenset())
        if schema is True:
            schema = {}
        if not isinstance(schema, dict):
            raise _Unusual
        constraints = {}
        notes = []
        for keyword, value in schema.items():
            if keyword not in _NOT_ALWAYS_NOTES or _is_unenforced(keyword, schema):
                notes.append((keyword, identity(value)))
            elif keyword not in DEFINITIONS:
                constraints[keyword] = value
        form = self._form_of_constraints(constraints)
        if not notes:
            return form
        return _Form(form.variants, _overridden(form.notes, frozenset(notes)))

    def _form_of_constraints(self, constraints: dict[str, Any]) -> _Form:
        if "anyOf" in constraints:
            return self._union(constraints)
        if len(constraints) == 1 and "$ref" in constraints:
            return self._target(constraints["$ref"])
        if len(constraints) == 1 and "allOf" in constraints:
            # Older generators wrap a reference like this, to put a description beside it.
            members = _as_list(constraints["allOf"])
            if len(members) == 1:
                return self._form(members[0])
        return self._split_by_type(constraints)

    def _target(self, reference: Any) -> _Form:
        if not isinstance(reference, str) or not reference.startswith("#/") or "%" in reference:
            raise _Unusual
        if reference not in self._targets:
            self._targets[reference] = None
            self._targets[reference] = self._form(self._pointed_at(reference[1:]))
        form = self._targets[reference]
        if form is None:  # the reference is recursive
            raise _Unusual
        return form

    def _pointed_at(self, pointer: str) -> Any:
        """An `$id` or `$schema` on the way would change the meaning, so the way must have none."""
        way, _, _ = pointer.rpartition("/")
        while way:
            passed = follow_pointer(self._document, way)
            if isinstance(passed, dict) and ("$id" in passed or "$schema" in passed):
                raise _Unusual
            way, _, _ = way.rpartition("/")
        return follow_pointer(self._document, pointer)

    def _union(self, constraints: dict[str, Any]) -> _Form:
        branches = _as_list(constraints.pop("anyOf"))
        if constraints:
            return self._split_by_type(constraints | {"type": _bare_types(branches, beside=constraints)})
        variants: set[_Variant] = set()
        container_branches = 0
        for branch in branches:
            added = _as_branch(self._form(branch))
            if any(variant.type in _MAY_HOLD_FIELDS for variant in added):
                # A server may hand a value to the first variant that fits, and drop the fields that it lacks.
                added = frozenset(_ranked(variant, container_branches) for variant in added)
                container_branches += 1
            variants |= added
        if len(variants) > _MOST_VARIANTS:
            raise _Unusual
        # An optional value may be described inside its `anyOf` or outside.
        present = [variant for variant in variants if variant.type != "null"]
        if len(present) != 1 or not present[0].notes:
            return _Form(frozenset(variants))
        variants.remove(present[0])
        variants.add(present[0]._replace(notes=_NO_ENTRIES))
        return _Form(frozenset(variants), present[0].notes)

    def _split_by_type(self, constraints: dict[str, Any]) -> _Form:
        listed = _listed_values(constraints)
        entries = {}
        for keyword, value in constraints.items():
            if keyword not in ("type", "enum", "const"):
                entries[keyword] = self._value(keyword, value)
        if "type" not in constraints:
            if listed is not None:
                entries["enum"] = frozenset(map(identity, listed))
            return _Form(frozenset([_Variant(None, frozenset(entries.items()))]))
        variants = []
        for name in _type_names(constraints["type"]):
            if variant := _variant_of_type(name, entries, listed):
                variants.append(variant)
        return _Form(frozenset(variants))

    def _value(self, keyword: str, value: Any) -> Hashable:
        if keyword == "properties" and isinstance(value, dict):
            return frozenset([(name, self._number(self._form(child))) for name, child in value.items()])
        if keyword in _HOLD_ONE:
            return self._number(self._form(value))
        if keyword == "oneOf":
            return tuple(map(self._exclusive_branch, _as_list(value)))
        if keyword == "prefixItems" and self._dialect == LATEST:
            return tuple(self._number(self._form(item)) for item in _as_list(value))
        if keyword == "required":
            return frozenset(PLAIN_KEYWORDS[keyword](value))
        if keyword == "format" or keyword in _CONTENT:
            return str(value)
        if keyword in PLAIN_KEYWORDS and keyword not in ("minContains", "maxContains"):
            return identity(PLAIN_KEYWORDS[keyword](value))
        raise _Unusual

    def _exclusive_branch(self, schema: Any) -> int:
        form = self._form(schema)
        if len(form.variants) != 1:  # the notes of a union within a union would lose their place
            raise _Unusual
        return self._number(form)


def _variant_of_type(name: str, entries: dict[str, Hashable], listed: list[Any] | None) -> _Variant | None:
    """What the constraints mean for values of one type, or `None` if they allow no such value."""
    kept = []
    for keyword, value in entries.items():
        if keyword in _KEYWORDS_BY_TYPE[name] or keyword in _FOR_ANY_TYPE:
            kept.append((keyword, value))
    if listed is not None:
        values = frozenset([identity(value) for value in listed if kind_of(value) in KINDS_BY_TYPE[name]])
        if not values and name != "null":
            raise _Unusual
        if not values:
            return None
        if name != "null":  # whose only value needs no listing
            kept.append(("enum", values))
    return _Variant(name, frozenset(kept))


def _as_branch(form: _Form) -> frozenset[_Variant]:
    """The variants that a form adds to a union."""
    if not form.notes:
        return form.variants
    if len(form.variants) != 1:
        raise _Unusual
    (variant,) = form.variants
    return frozenset([variant._replace(notes=_overridden(variant.notes, form.notes))])


def _ranked(variant: _Variant, rank: int) -> _Variant:
    """The variant, marked with how many branches before it could take an object or an array."""
    if variant.rank:  # it comes from a union within this one, and the two orders would mix
        raise _Unusual
    return variant._replace(rank=rank)


def _overridden(inner: _Entries, outer: _Entries) -> _Entries:
    if not inner:
        return outer
    merged = dict(inner) | dict(outer)
    return frozenset(merged.items())


def _bare_types(branches: list[Any], beside: dict[str, Any]) -> list[Any]:
    """The list of types that a union spells out, where it does no more than that."""
    if "type" in beside:
        raise _Unusual
    for branch in branches:
        if not isinstance(branch, dict) or branch.keys() != {"type"}:
            raise _Unusual
    return [branch["type"] for branch in branches]


def _type_names(value: Any) -> list[str]:
    names = value if isinstance(value, list) else [value]
    for name in names:
        if not isinstance(name, str) or name not in KINDS_BY_TYPE:
            raise _Unusual
    return _as_list(names)


def _listed_values(constraints: dict[str, Any]) -> list[Any] | None:
    if "enum" in constraints and "const" in constraints:
        raise _Unusual
    if "const" in constraints:
        return [constraints["const"]]
    if "enum" in constraints:
        return _as_list(constraints["enum"])
    return None


def _as_list(value: Any) -> list[Any]:
    if not isinstance(value, list) or not value:
        raise _Unusual
    return value


def _is_unenforced(keyword: str, schema: dict[str, Any]) -> bool:
    """Whether this is a format or an encoding that nothing checks, and so a note."""
    if keyword == "format":
        return not isinstance(schema["format"], str) or schema["format"] not in FORMATS
    if keyword in _CONTENT:
        content = content_format(schema)
        return content is None or content.keyword != keyword
    return False
