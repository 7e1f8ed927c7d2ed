"""Finding what a reference points at, inside one document. Nothing is ever fetched."""

from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin

from driftgate.schema.dialects import LATEST, dialect_of, parts_in

_FOLDER = "https://driftgate.invalid/"  # a base for relative references, never shown or fetched
_DOCUMENT = f"{_FOLDER}document"
RECURSIVE_ANCHOR = ""  # 2019-09's `$recursiveAnchor` is a dynamic anchor without a name
_PLACING = frozenset({"$schema", "$id", "id"})


class Located(NamedTuple):
    """A raw schema, with what it inherits from the place where it stands."""

    schema: Any
    base: str  # the address that its references are relative to
    dialect: int


class Dangling(Exception):
    """The reference points into this document, at nothing."""


class Remote(Exception):
    """The reference points outside this document."""


class References:
    """An index of one document's resources (the root, and each subschema with an `$id`) and anchors."""

    def __init__(self, schema: Any) -> None:
        self.root = self.enter(Located(None, _DOCUMENT, LATEST), schema)
        self._resources = {_DOCUMENT: self.root}
        self._anchors: dict[tuple[str, str], Located] = {}
        self.dynamic_anchors: dict[str, list[str]] = {}
        self._by_identity: dict[int, Located] = {}
        pending = [self.root]
        for place in pending:  # the list grows as it is read
            if isinstance(place.schema, dict):
                self._index(place)
                for _, child in parts_in(place.schema):
                    pending.append(self.enter(place, child))

    def enter(self, parent: Located, schema: Any) -> Located:
        """Step down from a schema to one of its subschemas."""
        if not isinstance(schema, dict) or _PLACING.isdisjoint(schema):
            return Located(schema, parent.base, parent.dialect)
        dialect = dialect_of(schema, parent.dialect) or parent.dialect
        address = _own_id(schema, dialect).partition("#")[0]
        return Located(schema, _join(parent.base, address), dialect)

    def resolve(self, base: str, reference: str) -> Located:
        address, _, fragment = reference.partition("#")
        address = _join(base, address)
        fragment = unquote(fragment)
        if address not in self._resources:
            raise Remote(f"{address.removeprefix(_FOLDER)}#{fragment}".removesuffix("#"))
        resource = self._resources[address]
        if not fragment:
            return resource
        if fragment.startswith("/"):
            target = follow_pointer(resource.schema, fragment)
            if not isinstance(target, dict | bool):
                raise Dangling
            return self._by_identity.get(id(target)) or self.enter(resource, target)
        return self.anchor(resource.base, fragment)

    def anchor(self, base: str, name: str) -> Located:
        if (base, name) not in self._anchors:
            raise Dangling
        return self._anchors[base, name]

    def _index(self, place: Located) -> None:
        self._by_identity.setdefault(id(place.schema), place)
        self._resources.setdefault(place.base, place)
        names = [place.schema.get("$anchor")]
        dynamic = self._dynamic_anchor(place)
        if isinstance(dynamic, str):
            self.dynamic_anchors.setdefault(place.base, []).append(dynamic)
            names.append(dynamic)
        # Older dialects spell an anchor as the fragment of an id.
        if fragment := _own_id(place.schema, place.dialect).partition("#")[2]:
            names.append(fragment)
        for name in names:
            if isinstance(name, str):
                self._anchors.setdefault((place.base, name), place)

    def _dynamic_anchor(self, place: Located) -> Any:
        if place.dialect == 2020:
            return place.schema.get("$dynamicAnchor")
        is_resource = self._resources[place.base] is place
        if place.dialect == 2019 and is_resource and place.schema.get("$recursiveAnchor") is True:
            return RECURSIVE_ANCHOR
        return None


def _own_id(schema: dict[str, Any], dialect: int) -> str:
    if dialect <= 7 and "$ref" in schema:  # which hides every keyword beside it
        return ""
    value = schema.get("id" if dialect == 4 else "$id")
    if not isinstance(value, str):
        return ""
    return value


def _join(base: str, address: str) -> str:
    if not address:
        return base
    try:
        return urljoin(base, address)
    except ValueError:
        return address


def follow_pointer(schema: Any, pointer: str) -> Any:
    """The value at a JSON pointer."""
    for token in pointer.split("/")[1:]:
        step = token.replace("~1", "/").replace("~0", "~")
        if isinstance(schema, dict) and step in schema:
            schema = schema[step]
        elif isinstance(schema, list) and step in map(str, range(len(schema))):
            schema = schema[int(step)]
        else:
            raise Dangling
    return schema
