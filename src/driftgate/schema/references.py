"""Finding what a reference points at, inside one document. Nothing is ever fetched."""

from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin

from driftgate.schema.dialects import LATEST, dialect_of, subschemas

_FOLDER = "https://driftgate.invalid/"  # a base for relative references, never shown or fetched
_DOCUMENT = f"{_FOLDER}document"
RECURSIVE_ANCHOR = ""  # 2019-09's `$recursiveAnchor` is a dynamic anchor without a name


class Located(NamedTuple):
    schema: Any
    base: str
    dialect: int


class Dangling(Exception):
    """The reference points into this document, at nothing."""


class Remote(Exception):
    """The reference points outside this document."""


class References:
    def __init__(self, schema: Any) -> None:
        self.root = self.enter(Located(None, _DOCUMENT, LATEST), schema)
        self._resources = {_DOCUMENT: self.root}
        self._anchors: dict[tuple[str, str], Located] = {}
        self.dynamic_anchors: dict[str, list[str]] = {}
        self._by_identity: dict[int, Located] = {}
        pending = [self.root]
        for place in pending:
            if isinstance(place.schema, dict):
                self._index(place)
                pending.extend(self.enter(place, child) for _, child in subschemas(place.schema))

    def enter(self, parent: Located, schema: Any) -> Located:
        dialect = dialect_of(schema, parent.dialect) or parent.dialect
        address = _own_id(schema, dialect).partition("#")[0]
        return Located(schema, _join(parent.base, address), dialect)

    def resolve(self, base: str, reference: str) -> Located:
        address, _, fragment = reference.partition("#")
        address, fragment = _join(base, address), unquote(fragment)
        if address not in self._resources:
            raise Remote(f"{address.removeprefix(_FOLDER)}#{fragment}".removesuffix("#"))
        resource = self._resources[address]
        if not fragment:
            return resource
        if fragment.startswith("/"):
            target = _follow(resource.schema, fragment)
            return self._by_identity.get(id(target)) or self.enter(resource, target)
        return self.anchor(resource.base, fragment)

    def resolves(self, reference: str) -> bool:
        """Whether the reference leads somewhere from any resource of the document."""
        for base in self._resources:
            with suppress(Dangling, Remote):
                self.resolve(base, reference)
                return True
        return False

    def anchor(self, base: str, name: str) -> Located:
        if (base, name) not in self._anchors:
            raise Dangling
        return self._anchors[base, name]

    def _index(self, place: Located) -> None:
        schema, base, dialect = place
        self._by_identity.setdefault(id(schema), place)
        self._resources.setdefault(base, place)
        dynamic = schema.get("$dynamicAnchor") if dialect == 2020 else None
        if dialect == 2019 and schema.get("$recursiveAnchor") is True and self._resources[base] is place:
            dynamic = RECURSIVE_ANCHOR
        if isinstance(dynamic, str):
            self.dynamic_anchors.setdefault(base, []).append(dynamic)
        for name in (schema.get("$anchor"), dynamic, _own_id(schema, dialect).partition("#")[2] or None):
            if isinstance(name, str):
                self._anchors.setdefault((base, name), place)


def _own_id(schema: Any, dialect: int) -> str:
    if not isinstance(schema, dict) or (dialect <= 7 and "$ref" in schema):
        return ""
    value = schema.get("id" if dialect == 4 else "$id")
    return value if isinstance(value, str) else ""


def _join(base: str, address: str) -> str:
    try:
        return urljoin(base, address) if address else base
    except ValueError:
        return address


def _follow(schema: Any, pointer: str) -> Any:
    for token in pointer.split("/")[1:]:
        step = token.replace("~1", "/").replace("~0", "~")
        if isinstance(schema, dict) and step in schema:
            schema = schema[step]
        elif isinstance(schema, list) and step in map(str, range(len(schema))):
            schema = schema[int(step)]
        else:
            raise Dangling
    if not isinstance(schema, dict | bool):
        raise Dangling
    return schema
