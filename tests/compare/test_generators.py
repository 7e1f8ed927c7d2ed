"""Verdicts where a server does more or less than its schema says, in each position that a field can have."""

import pytest
from compare.test_schemas import CLOSED, INTEGER, NULL, NUMBER, STRING, any_of, array, changes, findings, obj, pet, x

from driftgate.compare.schemas.generators import STOCK_PATTERNS

OPEN = {"additionalProperties": True}
SMALL = INTEGER | {"maximum": 5}
EMAIL = STRING | {"format": "email"}
ZOD_EMAIL = STRING | {"pattern": STOCK_PATTERNS[1].texts[0]}
ZOD_TIME = STRING | {"pattern": r"^(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{6}$"}
DECIMAL = STRING | {"pattern": r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$"}
RICH, BARE = obj("name size", name=STRING, size=INTEGER), obj("name", name=STRING)
RICH_BUT_SMALL = obj("name size", name=STRING, size=SMALL)

POSITIONS = {
    "field": x,
    "nested": lambda schema: obj("x", x=obj("y", y=schema)),
    "array": lambda schema: x(array(schema)),
    "map": lambda schema: x({"type": "object", "additionalProperties": schema}),
    "reference": lambda schema: x({"$ref": "#/$defs/D"}) | {"$defs": {"D": schema}},
    "nullable": lambda schema: x(any_of(schema, NULL)),
    "variant": lambda schema: x({"oneOf": [pet("cat", y=schema), pet("dog")]}),
}


def defaulted(kind, **fields):
    return obj(kind={"const": kind, "default": kind}, **fields)


def discriminated(*branches):
    return {"oneOf": list(branches), "discriminator": {"propertyName": "kind"}}


def json_text(content):
    return STRING | {"contentMediaType": "application/json", "contentSchema": content}


NOW, LATER = defaulted("now"), pet("later")

# Old, new, and the rules of all findings that are more than a patch.
# fmt: off
INPUTS = {
    "closed": (BARE, BARE | CLOSED, ["object-closed"]),
    "uninvited names typed": (BARE, BARE | {"additionalProperties": NUMBER}, ["object-closed"]),
    "every variant closed": (any_of(pet("a", n=NUMBER), pet("b")),
        any_of(pet("a", n=NUMBER) | CLOSED, pet("b") | CLOSED), ["object-closed"]),
    "invited names dropped": (BARE | OPEN, BARE, ["undeclared-fields-lost"]),
    "invited names rejected": (BARE | OPEN, BARE | CLOSED, ["undeclared-fields-lost"]),
    "name pattern dropped": (BARE | {"patternProperties": {"^x-": STRING}}, BARE, ["undeclared-fields-lost"]),
    "free-form respelled": ({"type": "object"} | OPEN, {"type": "object"}, []),
    "listed keys become fields": ({"type": "object", "propertyNames": {"enum": ["a"]}, "additionalProperties": STRING},
        obj(a=STRING), ["constraint-relaxed", "optional-field-added", "type-widened"]),
    "model beside the free-form object": ({"type": "object"}, any_of(BARE, {"type": "object"}), []),
    "open sibling excuses no other variant": (any_of(pet("a") | OPEN, pet("b") | OPEN),
        any_of(pet("a"), pet("b") | OPEN), ["undeclared-fields-lost"]),
    "map falls to a model": (any_of(obj() | {"additionalProperties": INTEGER}, obj(a=INTEGER)),
        any_of(obj() | {"additionalProperties": SMALL}, obj(a=INTEGER)), ["constraint-tightened"]),
    "lax sibling": (any_of(RICH, BARE), any_of(RICH_BUT_SMALL, BARE), ["constraint-tightened"]),
    "lax sibling of an array": (any_of(array(RICH), array(BARE)), any_of(array(RICH_BUT_SMALL), array(BARE)),
        ["constraint-tightened"]),
    "sibling keeps every field": (any_of(RICH | {"required": ["name"]}, obj(name=STRING, size=NUMBER)),
        any_of(RICH_BUT_SMALL | {"required": ["name"]}, obj(name=STRING, size=NUMBER)), []),
    "discriminator added": (any_of(NOW, LATER), discriminated(NOW, LATER), ["field-became-required"]),
    "tag listed as required": (discriminated(NOW, LATER), {"oneOf": [NOW | {"required": ["kind"]}, LATER]}, []),
    "stock pattern": (EMAIL, EMAIL | ZOD_EMAIL, []),
    "stock pattern beside the author's": (EMAIL | {"pattern": "m$"}, {"allOf": [ZOD_EMAIL, {"pattern": "m$"}]}, []),
    "stock pattern with no format before": (STRING, ZOD_EMAIL, ["constraint-tightened"]),
    "stock pattern hides nothing": (EMAIL, EMAIL | ZOD_EMAIL | {"maxLength": 20}, ["constraint-tightened"]),
    "stock pattern on keys": ({"propertyNames": EMAIL}, {"propertyNames": EMAIL | ZOD_EMAIL}, []),
    "time without its format": (STRING | {"format": "time"}, ZOD_TIME, []),
    "time that contradicts its format hides nothing": (obj("at", at=ZOD_TIME | {"format": "time"}, n=INTEGER),
        obj("at", at=ZOD_TIME | {"format": "time"}, n=SMALL), ["constraint-tightened"]),
    "decimal": (any_of(NUMBER, STRING), any_of(NUMBER, DECIMAL), []),
    "string becomes decimal": (STRING, any_of(NUMBER, DECIMAL), ["constraint-tightened", "type-widened"]),
    "JSON text narrowed": (json_text(array(NUMBER)), json_text(array(INTEGER)), ["type-narrowed"]),
    "JSON text loses a field": (json_text(RICH), json_text(BARE), ["field-removed"]),
}
OUTPUTS = {
    "stock pattern gone": (EMAIL | ZOD_EMAIL, EMAIL, []),
    "stock pattern gone with its format": (ZOD_EMAIL, STRING, ["output-constraint-relaxed"]),
    "decimal": (DECIMAL, STRING, []),
    "default gained": (BARE, obj(name=STRING | {"default": ""}), ["output-field-gained-default"]),
    "optional with the same default": (obj("a", a=STRING | {"default": ""}), obj(a=STRING | {"default": ""}),
        ["output-field-became-optional"]),
    "default hides nothing": (BARE, obj(name=any_of(STRING, NULL) | {"default": None}),
        ["output-field-gained-default", "output-type-widened"]),
    "no longer open": (BARE | OPEN, BARE, []),
}
# fmt: on


def rules_found(case, position, keyword):
    old, new, _ = case
    found = changes(POSITIONS[position](old), POSITIONS[position](new), keyword)
    return sorted(change.rule for change in found if change.type != "patch")


@pytest.mark.parametrize("name", INPUTS)
def test_input(name):
    for position in POSITIONS:
        assert rules_found(INPUTS[name], position, "inputSchema") == INPUTS[name][2], position


@pytest.mark.parametrize("name", OUTPUTS)
def test_output(name):
    for position in POSITIONS:
        assert rules_found(OUTPUTS[name], position, "outputSchema") == OUTPUTS[name][2], position


def test_excused_closing_of_a_shared_model_hides_no_loss_elsewhere():
    model = {"$ref": "#/$defs/M"}
    new = obj(a=model, b=model) | {"$defs": {"M": BARE | CLOSED}}
    assert findings(obj(a=BARE, b=BARE | OPEN), new, "inputSchema") == [
        ("undeclared-fields-lost", "b", {"b": {"name": "a", "extra": "a"}}),
        ("object-closed", "a", "proof"),
    ]


def test_excused_closing_hides_no_break_that_only_the_whole_shows():
    model = {"$ref": "#/$defs/M"}
    # The walk looks into a shared definition at so many places only, and here the break is at the last one.
    lax = {f"f{index:02}": any_of(model, {"type": "object"}) for index in range(30)}
    old = obj(**lax, z=model) | {"$defs": {"M": obj(n=NUMBER)}}
    new = obj(**lax, z=model) | {"$defs": {"M": obj(n=INTEGER)}} | CLOSED
    assert findings(old, new, "inputSchema")[0] == ("constraint-tightened", "", {"z": {"n": 1.5}})


def test_call_that_falls_to_a_sibling_is_shown_and_is_no_witness():
    (change,) = changes(x(any_of(RICH, BARE)), x(any_of(RICH_BUT_SMALL, BARE)))
    assert change.evidence == "rule"
    assert '"size": 6' in change.description


ZOD_4 = {"$schema": "http://json-schema.org/draft-07/schema#"}
CAT, NOTE = pet("cat", lives=INTEGER), obj(note=STRING)


@pytest.mark.parametrize(
    ("old", "new", "root", "is_break"),
    [
        ([CAT], [NOTE, CAT], ZOD_4, True),
        ([CAT, NOTE], [NOTE, CAT], ZOD_4, True),
        ([NOTE | {"required": ["note"]}, CAT], [NOTE, CAT], ZOD_4, True),
        ([CAT | CLOSED], [NOTE | CLOSED, CAT | CLOSED], ZOD_4 | CLOSED, True),
        ([CAT], [NOTE | CLOSED, CAT], ZOD_4, False),
        ([CAT], [CAT, NOTE], ZOD_4, False),
        ([CAT], [pet("dog"), CAT], ZOD_4, False),
        ([NOTE, CAT], [NOTE, CAT, pet("dog")], ZOD_4, False),
        ([CAT], [NOTE, CAT], {}, False),
    ],
)
def test_zod_hands_a_call_to_the_first_variant_that_fits(old, new, root, is_break):
    found = changes(x(any_of(*old)) | root, x(any_of(*new)) | root)
    assert any(change.type == "breaking" for change in found) == is_break
