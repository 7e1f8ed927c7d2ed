"""Exact findings for changes to a schema: rule, path below the schema, and witness or other evidence."""

import pytest
from compare.inline import compare

from driftgate.contract.model import Contract

STRING, INTEGER, NUMBER, NULL = ({"type": name} for name in ("string", "integer", "number", "null"))
CLOSED = {"additionalProperties": False}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
DRAFT_2019 = {"$schema": "https://json-schema.org/draft/2019-09/schema"}
HINTED = {"d": STRING | {"default": "asc"}, "e": STRING | {"examples": ["bug"]}, "f": STRING | {"format": "email"}}
BASE64, UNREADABLE = STRING | {"contentEncoding": "base64"}, STRING | {"pattern": "(?>a)"}
SAFE = 2**53 - 1
REWRITTEN = [("schema-rewritten", "", "proof")]


def obj(required="", **properties):
    return {"type": "object", "properties": properties, "required": required.split()}


def x(schema):
    return obj(x=schema)


def any_of(*branches):
    return {"anyOf": list(branches)}


def pet(kind, **fields):
    return obj("kind", kind={"const": kind}, **fields)


def tagged(kinds, **fields):
    return obj("kind", kind={"enum": list(kinds)}, **fields)


def array(items):
    return {"type": "array", "items": items}


def keyed(pattern, values):
    return x({"type": "object", "patternProperties": {pattern: values}} | CLOSED)


def tree(value, name="Node", **more):
    node = obj(**more, value=value, children={"type": "array", "items": {"$ref": f"#/$defs/{name}"}})
    return x({"$ref": f"#/$defs/{name}"}) | {"$defs": {name: node}}


def model(**fields):
    """An optional nested model, as pydantic writes one."""
    return x(any_of({"$ref": "#/$defs/M"}, NULL)) | {"$defs": {"M": obj(**fields)}}


def sms(*required, **fields):
    condition = {"if": {"properties": {"mode": {"const": "sms"}}, "required": ["mode"]}}
    return obj(mode=STRING, to=STRING) | condition | {"then": {"required": list(required), "properties": fields}}


def unevaluated(**fields):
    return {"type": "object", "allOf": [obj(a=STRING), obj(**fields)], "unevaluatedProperties": False}


# fmt: off
INPUTS = {
    "inside an optional model": (model(n=INTEGER | {"maximum": 9}), model(n=INTEGER | {"maximum": 5}),
        [("constraint-tightened", "x.n", {"x": {"n": 6}})]),
    "field removed from an optional model": (model(a=STRING, n=INTEGER), model(a=STRING),
        [("field-removed", "x.n", "rule")]),
    "field removed from a closed object": (obj(a=STRING, n=INTEGER) | CLOSED, obj(a=STRING) | CLOSED,
        [("field-removed", "n", {"n": 1})]),
    "field ruled out": (x(obj(a=STRING)), x(obj(a=False) | CLOSED),
        [("field-removed", "x.a", {"x": {"a": "a"}}), ("object-closed", "x", "proof")]),
    "nested rename is one finding": (model(city=STRING | {"title": "City"}), model(city_name=STRING | {"title": "N"}),
        [("field-renamed", "x.city", "rule")]),
    "rename and an independent tightening": (obj("a", a=STRING), obj("ab", ab=STRING | {"maxLength": 3}),
        [("constraint-tightened", "a", "rule"), ("field-renamed", "a", {"a": "a"})]),
    "names break a tie between renames": (obj(start_at=STRING, end_at=STRING), obj(endAt=STRING, startAt=STRING),
        [("field-renamed", "end_at", "rule"), ("field-renamed", "start_at", "rule")]),
    "a real tie is no rename": (obj(a=STRING), obj(b=STRING, c=STRING),
        [("field-removed", "a", "rule"), ("optional-field-added", "b", "proof"),
         ("optional-field-added", "c", "proof")]),
    "each witness fails for its own reason": (
        obj("a n", a=STRING, n=INTEGER), obj("a n", a=STRING | {"minLength": 2}, n=INTEGER | {"maximum": 0}),
        [("constraint-tightened", "a", {"a": "a", "n": 0}), ("constraint-tightened", "n", {"a": "aa", "n": 1})]),
    "witness is filled plausibly": (obj("d e f", **HINTED), obj("d e f n", **HINTED, n=NULL),
        [("required-field-added", "n", {"d": "asc", "e": "bug", "f": "user@example.com"})]),
    "type replaced": (x(STRING), x(INTEGER), [("type-narrowed", "x", {"x": "a"})]),
    "null dropped": (x(any_of(STRING, NULL)), x(STRING), [("type-narrowed", "x", {"x": None})]),
    "one is not true": (x({"enum": [1, True]}), x({"enum": [True]}), [("type-narrowed", "x", {"x": 1})]),
    "anything to a constant": (x({}), x({"const": "b"}), [("constraint-tightened", "x", {"x": "a"})]),
    "enum as constants": (x(STRING | {"enum": ["a", "b"]}), x(any_of({"const": "b"}, {"const": "a"})), REWRITTEN),
    "constant dropped from a union": (x(any_of({"const": "a"}, {"const": "b"})), x({"const": "a"}),
        [("constraint-tightened", "x", {"x": "b"})]),
    "order is no change": (obj("a b", a={"enum": [1, 2]}, b=STRING), obj("b a", b=STRING, a={"enum": [2, 1]}), []),
    "exclusive integer bound": (x(INTEGER | {"exclusiveMinimum": 0}), x(INTEGER | {"minimum": 1}), REWRITTEN),
    "draft 4 exclusive flag": (x(NUMBER | {"minimum": 0, "exclusiveMinimum": True}) | DRAFT_4,
        x(NUMBER | {"exclusiveMinimum": 0}), REWRITTEN),
    "safe integer bounds": (x(INTEGER), x(INTEGER | {"minimum": -SAFE, "maximum": SAFE}), REWRITTEN),
    "safe bound to int64": (x(INTEGER | {"maximum": SAFE}), x(INTEGER | {"maximum": 2**63 - 1}), REWRITTEN),
    "decimal multiples": (x(NUMBER | {"multipleOf": 0.3}), x(NUMBER | {"multipleOf": 0.1}),
        [("constraint-relaxed", "x", "proof")]),
    "pattern widened": (x(STRING | {"pattern": "^[a-z]+$"}), x(STRING | {"pattern": r"^\w+$"}),
        [("constraint-relaxed", "x", "proof")]),
    "pattern respelled": (x(STRING | {"pattern": "^[0-9]+$"}), x(STRING | {"pattern": r"^\d\d*$"}), REWRITTEN),
    "pattern that cannot be read": (x(UNREADABLE), x(STRING | {"pattern": "(?>b)"}),
        [("schema-undecided", "x", "undecided")]),
    "format added": (x(STRING), x(STRING | {"format": "date"}), [("constraint-tightened", "x", {"x": "a"})]),
    "format that draft 7 lacks": (x(STRING) | DRAFT_7, x(STRING | {"format": "uuid"}) | DRAFT_7,
        [("constraint-tightened", "x", "rule")]),
    "other formats are wording": (x(INTEGER), x(INTEGER | {"format": "int32"}), [("description-changed", "x", "rule")]),
    "tuple across dialects": (x({"items": [STRING], "additionalItems": False}) | DRAFT_7,
        x({"prefixItems": [STRING], "items": False}), REWRITTEN),
    "tuple slot": (x({"prefixItems": [STRING, NUMBER]}), x({"prefixItems": [STRING, INTEGER]}),
        [("type-narrowed", "x.prefixItems.1", {"x": ["a", 1.5]})]),
    "draft 7 ignores what is beside a reference": (
        x({"$ref": "#/definitions/S", "maxLength": 1}) | {"definitions": {"S": STRING}} | DRAFT_7,
        x({"$ref": "#/definitions/S", "maxLength": 1}) | {"definitions": {"S": STRING}},
        [("constraint-tightened", "x", {"x": "aa"})]),
    "map values": (x({"additionalProperties": NUMBER}), x({"additionalProperties": INTEGER}),
        [("type-narrowed", "x.additionalProperties", {"x": {"extra": 1.5}})]),
    "free-form object gains a field": (x({"type": "object"}), x(obj(n=NULL)),
        [("undeclared-fields-lost", "x", "rule"), ("constraint-tightened", "x.n", {"x": {"n": "a"}})]),
    "map gains a field of its own type": (x(obj() | {"additionalProperties": STRING}),
        x(obj(a=STRING) | {"additionalProperties": STRING}), [("optional-field-added", "x.a", "proof")]),
    "free-form object rules out a name": (x({"type": "object"}), x(obj(n=False)),
        [("constraint-tightened", "x.n", {"x": {"n": "a"}})]),
    "free-form root gains a field": ({"type": "object"}, x(STRING), [("optional-field-added", "x", "proof")]),
    "closing a map is more than closing an object": (x({"type": "object"}), x({"type": "object"} | CLOSED),
        [("undeclared-fields-lost", "x", {"x": {"extra": "a"}})]),
    "closing does not hide a tightening": (x(NUMBER), x(INTEGER) | CLOSED,
        [("type-narrowed", "x", {"x": 1.5}), ("object-closed", "", "proof")]),
    "recursive, narrowed": (tree(NUMBER), tree(INTEGER), [("type-narrowed", "x.value", {"x": {"value": 1.5}})]),
    "recursive, widened": (tree(INTEGER), tree(NUMBER, "Tree"), [("type-widened", "x.value", "proof")]),
    "recursive reference of 2019": (obj(n=NUMBER, next={"$recursiveRef": "#"}) | DRAFT_2019,
        obj(n=NUMBER, next={"$ref": "#"}), REWRITTEN),
    "anchor": (x({"$ref": "#s"}) | {"$defs": {"S": STRING | {"$anchor": "s"}}}, x(STRING), REWRITTEN),
    "variant removed": (x({"oneOf": [pet("cat"), pet("dog")]}), x(pet("cat")),
        [("constraint-tightened", "x", {"x": {"kind": "dog"}})]),
    "variant added": (x({"oneOf": [pet("cat"), pet("dog")]}), x({"oneOf": [pet("eel"), pet("dog"), pet("cat")]}),
        [("constraint-relaxed", "x", "proof")]),
    "variant gains a field that another has": (x(any_of(pet("cat", n=NUMBER), pet("dog"))),
        x(any_of(pet("cat", n=NUMBER), pet("dog", n=INTEGER))), [("optional-field-added", "x.n", "proof")]),
    "catch-all hides no removal": (x(any_of(obj("a", a=STRING), {"type": "object"})), x({"type": "object"}),
        [("field-removed", "x.a", "rule")]),
    "catch-all absorbs a tightening": (x(any_of(obj(n=NUMBER), {"type": "object"})),
        x(any_of(obj(n=INTEGER), {"type": "object"})), REWRITTEN),
    "split variant drops a field": (x(obj("kind", kind={"enum": ["cat", "dog"]}, n=NUMBER)),
        x(any_of(pet("cat", n=NUMBER), pet("dog"))), [("field-removed", "x.n", "rule")]),
    "tag value moves to a variant that lacks a field": (x(any_of(tagged("ab", n=NUMBER), tagged("c"))),
        x(any_of(tagged("a", n=NUMBER), tagged("bc"))), [("field-removed", "x.n", "rule")]),
    "split into groups of tags gains a field": (x(tagged("abcd")), x(any_of(tagged("ab"), tagged("cd", n=NUMBER))),
        [("optional-field-added", "x.n", "proof")]),
    "merged variants lose a field, which is no rename": (x(any_of(tagged("a", a=STRING), tagged("b", b=STRING))),
        x(tagged("ab", a=STRING)), [("field-removed", "x.b", "rule"), ("optional-field-added", "x.a", "proof")]),
    "untagged variant added beside a new field": (x(obj("id", id=STRING)),
        x(any_of(obj("id", id=STRING, n=NUMBER), obj("id", id=INTEGER))),
        [("constraint-relaxed", "x", "proof"), ("optional-field-added", "x.n", "proof")]),
    "oneOf overlaps": (x({"oneOf": [STRING, INTEGER]}), x({"oneOf": [STRING, INTEGER, NUMBER]}),
        [("constraint-tightened", "x", {"x": 1}), ("type-widened", "x", "proof")]),
    "allOf merged": (x({"allOf": [obj("a", a=STRING), obj(n=NUMBER)]}), x(obj("a", a=STRING, n=NUMBER)), REWRITTEN),
    "not added": (x(STRING), x(STRING | {"not": {"const": "root"}}), [("constraint-tightened", "x", {"x": "root"})]),
    "then requires more": (sms(), sms("to"), [("field-became-required", "to", {"mode": "sms"})]),
    "then loses a field": (sms(region=STRING), sms(), [("field-removed", "region", "rule")]),
    "dependency across dialects": (obj(a=STRING, b=STRING) | {"dependencies": {"a": ["b"]}} | DRAFT_7,
        obj(a=STRING, b=STRING) | {"dependentRequired": {"a": ["b"]}}, REWRITTEN),
    "unevaluated gains a field": (unevaluated(), unevaluated(n=NUMBER), [("optional-field-added", "n", "proof")]),
    "unevaluated loses a field": (unevaluated(n=NUMBER), unevaluated(), [("field-removed", "n", {"n": 1})]),
    "recursive model gains a field": (tree(STRING), tree(STRING, extra=NULL),
        [("optional-field-added", "x.extra", "proof")]),
    "field moves to a variant that old calls miss": (x(obj("a", a=STRING, n=NUMBER)),
        x(any_of(obj("a", a=STRING), obj("z", z=STRING, n=NUMBER))),
        [("field-removed", "x.n", "rule"), ("constraint-relaxed", "x", "proof")]),
    "variants that differ deep down are paired by content": (x(array(obj("a", a=STRING))),
        x(any_of(array(obj("c", c=STRING)), array(obj("a", a=STRING, n=NUMBER)))),
        [("constraint-relaxed", "x", "proof"), ("optional-field-added", "x.items.n", "proof")]),
    "field removed under a wider name pattern": (keyed("^[a-z]+$", obj(a=STRING)), keyed(r"^\w+$", obj()),
        [("field-removed", "x.patternProperties.^[a-z]+$.a", "rule"), ("constraint-relaxed", "x", "proof")]),
    "closing shuts out a conditional field": (sms(region=STRING), sms(region=STRING) | CLOSED,
        [("constraint-tightened", "region", {"region": "a"}), ("object-closed", "", "proof")]),
    "oneOf gains an alternative field": (obj(a=STRING) | {"oneOf": [{"required": ["a"]}]},
        obj(a=STRING, b=STRING) | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
        [("constraint-relaxed", "", "proof")]),
    "a constant's own description": (x(any_of({"const": 1, "description": "A"}, {"const": 2})),
        x(any_of({"const": 1, "description": "B"}, {"const": 2})), [("description-changed", "x", "rule")]),
    "base64 beside a break in draft 7": (obj("b", b=BASE64, n=NUMBER) | DRAFT_7,
        obj("b", b=BASE64, n=INTEGER) | DRAFT_7, [("type-narrowed", "n", {"b": "e30=", "n": 1.5})]),
    "unreadable field beside a break": (obj("p", p=UNREADABLE, n=NUMBER), obj("p", p=UNREADABLE, n=INTEGER) | CLOSED,
        [("type-narrowed", "n", "rule"), ("object-closed", "", "proof")]),
    "same defect in a second place": (obj(a={"type": "str"}, b=STRING), obj(a={"type": "str"}, b={"type": "str"}),
        [("schema-invalid", "b", "rule")]),
    "root lost": (x(STRING), DRAFT_7, [("schema-invalid", "", "rule")]),
    "schema became null": (x(STRING), None, [("schema-invalid", "", "rule")]),
    "shared defect fails nothing": (obj(x={"$ref": "#/no"}, n=INTEGER), obj(x={"$ref": "#/no"}, n=NUMBER),
        [("type-widened", "n", "proof")]),
    "shared defect hides nothing": (obj(x={"$ref": "#/no"}, n=NUMBER), obj(x={"$ref": "#/no"}, n=INTEGER),
        [("type-narrowed", "n", {"n": 1.5})]),
    "malformed keyword": (x(NUMBER), x(NUMBER | {"minimum": "1"}), [("schema-invalid", "x", "rule")]),
    "same remote reference": (obj(x={"$ref": "a.json"}, n=INTEGER), obj(x={"$ref": "a.json"}, n=NUMBER),
        [("type-widened", "n", "proof")]),
    "new remote reference": (obj(n=NUMBER), obj(n=NUMBER, x={"$ref": "a.json"}),
        [("schema-undecided", "x", "undecided"), ("optional-field-added", "x", "proof")]),
}

OUTPUTS = {
    "enum grew in a list": (x({"items": {"enum": ["a"]}}), x({"items": {"enum": ["a", "b"]}}),
        [("output-constraint-relaxed", "x.items", {"x": ["b"]})]),
    "required field removed": (obj("a", a=STRING), obj(), [("output-field-removed", "a", {})]),
    "field added to a closed model": (x(obj("a", a=STRING) | CLOSED), x(obj("a n", a=STRING, n=NUMBER) | CLOSED),
        [("output-field-added", "x.n", "proof")]),
    "field added to a free-form object": (x({"type": "object"}), x(obj(n=NUMBER)),
        [("output-field-added", "x.n", "proof")]),
    "closed": (x(STRING), x(STRING) | CLOSED, [("output-openness-changed", "", "proof")]),
    "variant added": (x({"oneOf": [pet("cat"), pet("dog")]}), x({"oneOf": [pet("cat"), pet("dog"), pet("eel")]}),
        [("output-constraint-relaxed", "x", {"x": {"kind": "eel"}})]),
    "variant removed": (x(any_of(pet("cat", n=NUMBER), pet("dog"))), x(pet("dog")),
        [("output-constraint-tightened", "x", "proof")]),
    "smaller closed variant excuses nothing": (x(any_of(obj() | CLOSED, obj("n", n=INTEGER) | CLOSED)),
        x(any_of(obj() | CLOSED, obj("n", n=NUMBER) | CLOSED)), [("output-type-widened", "x.n", {"x": {"n": 1.5}})]),
    "closed model gains an error variant": (x(obj(a=STRING) | CLOSED),
        x(any_of(obj(a=STRING) | CLOSED, obj("error", error=STRING) | CLOSED)),
        [("output-constraint-relaxed", "x", {"x": {"error": "a"}})]),
    "every variant opened": (x(any_of(obj() | CLOSED, obj("n", n=INTEGER) | CLOSED)),
        x(any_of(obj(), obj("n", n=INTEGER))), [("output-openness-changed", "x", "proof")]),
    "merged variants lose a field": (x(any_of(pet("cat"), pet("dog", n=NUMBER))),
        x(obj("kind", kind={"enum": ["cat", "dog"]})),
        [("output-field-removed", "x.n", {"x": {"kind": "dog", "n": "a"}})]),
    "split on a boolean gains a field": (x(obj("ok", ok={"type": "boolean"}) | CLOSED),
        x(any_of(obj("ok", ok={"const": True}) | CLOSED, obj("ok", ok={"const": False}, error=STRING) | CLOSED)),
        [("output-field-added", "x.error", "proof")]),
    "root that is no object may be null": (STRING, any_of(STRING, NULL), [("output-type-widened", "", None)]),
    "dangling reference": (x(STRING), x({"$ref": "#/no"}), [("schema-invalid", "x", "rule")]),
}
# fmt: on


def changes(old, new, keyword="inputSchema"):
    tools = [[{"name": "t", "inputSchema": {"type": "object"}, keyword: schema}] for schema in (old, new)]
    return compare(*map(Contract, tools))


def findings(old, new, keyword):
    return [
        (
            change.rule,
            change.path.removeprefix(f"t.{keyword}").replace(".properties.", ".").removeprefix("."),
            change.witness if change.evidence == "witness" else change.evidence,
        )
        for change in changes(old, new, keyword)
    ]


@pytest.mark.parametrize("name", INPUTS)
def test_input(name):
    old, new, expected = INPUTS[name]
    assert findings(old, new, "inputSchema") == expected


@pytest.mark.parametrize("name", OUTPUTS)
def test_output(name):
    old, new, expected = OUTPUTS[name]
    assert findings(old, new, "outputSchema") == expected


def test_path_reads_as_if_references_were_inlined_and_description_names_both_values():
    (change,) = changes(model(n=INTEGER | {"maximum": 9}), model(n=INTEGER | {"maximum": 5}))
    assert change.path == "t.inputSchema.properties.x.properties.n"
    assert change.description == "The maximum of x.n fell from 9 to 5."


def test_field_named_like_a_path_is_not_the_nested_one():
    def both(dotted, nested):
        return obj(a=obj(b=nested), **{"a.properties.b": dotted})

    old = both(NUMBER, NUMBER)
    (dotted,) = changes(old, both(INTEGER, NUMBER))
    (nested,) = changes(old, both(NUMBER, INTEGER))
    together = {change.location: change.id for change in changes(old, both(INTEGER, INTEGER))}
    assert dotted.id == nested.id == together[nested.location] != together[dotted.location]


def test_id_follows_the_values_and_not_their_wording_order_or_spelling():
    def break_id(old, new):
        return changes(old, new)[0].id

    plain = break_id(x({"enum": ["a", "b", "c"]}), x({"enum": ["a"]}))
    moved = x({"$ref": "#/$defs/E", "description": "New."}) | {"$defs": {"E": {"enum": ["a"]}}}
    assert break_id(x({"enum": ["c", "b", "a"]}), moved) == plain
    assert break_id(x({"enum": ["a", "b", "c"]}), x({"enum": ["b"]})) != plain


def test_same_break_in_a_second_variant_is_another_change():
    old = x(any_of(pet("cat", n=NUMBER), pet("dog", n=NUMBER)))
    (one,) = changes(old, x(any_of(pet("cat"), pet("dog", n=NUMBER))))
    (both,) = changes(old, x(any_of(pet("cat"), pet("dog"))))
    assert one.description == 'The field x.n was removed. This applies where kind is "cat".' and one.id != both.id


def either(keyword, *names):
    return obj(a=STRING, b=STRING, c=STRING) | {keyword: [{"required": [name]} for name in names]}


@pytest.mark.parametrize(
    ("old", "new", "rule", "words"),
    [
        (obj(a=STRING, b=STRING, c=STRING), either("anyOf", "a", "b"), "tightened", "x must now have a or b."),
        (either("anyOf", "a", "b"), either("anyOf", "a", "c"), "tightened", "x must now have a or c."),
        (
            either("anyOf", "b", "c"),
            either("oneOf", "b", "c"),
            "tightened",
            "x must now have b or c, and only one of these.",
        ),
        (either("anyOf", "a", "b"), obj(a=STRING, b=STRING, c=STRING), "relaxed", "x need no longer have a or b."),
    ],
)
def test_an_either_or_rule_is_one_constraint(old, new, rule, words):
    (change,) = compare(*(Contract([{"name": "t", "inputSchema": x(schema)}]) for schema in (old, new)))
    assert (change.rule, change.description) == (f"constraint-{rule}", words)
