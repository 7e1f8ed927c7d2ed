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


def decimal(digits):
    """As pydantic 2.12 and 2.13 list one."""
    return any_of(NUMBER, STRING | {"pattern": r"^(?!^[-+.]*$)[+-]?0*" + digits})


def keyed_map(pattern):
    return {"type": "object", "patternProperties": {pattern: INTEGER}}


def json_text(content):
    return STRING | {"contentMediaType": "application/json", "contentSchema": content}


ANY_DIGITS, TWO_PLACES = decimal(r"\d*\.?\d*$"), decimal(r"\d*\.?\d{0,2}0*$")
FOUR_DIGITS = decimal(r"(?:\d{0,4}|(?=[\d.]{1,5}0*$)\d*\.\d*0*$)")
SIX_DIGITS = decimal(r"(?:\d{0,6}|(?=[\d.]{1,7}0*$)\d*\.\d*0*$)")
PETS = {"oneOf": [pet("cat", lives=INTEGER), pet("dog")]}
EVALUATED = {"unevaluatedProperties": False}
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
    "digits limited": (ANY_DIGITS, FOUR_DIGITS, ["constraint-tightened"]),
    "digits no longer limited": (FOUR_DIGITS, ANY_DIGITS, ["constraint-relaxed"]),
    "fewer digits": (SIX_DIGITS, FOUR_DIGITS, ["constraint-tightened"]),
    "more digits": (FOUR_DIGITS, SIX_DIGITS, ["constraint-relaxed"]),
    "digits now listed": (any_of(NUMBER, STRING), FOUR_DIGITS, []),
    "number gets few places": (NUMBER, TWO_PLACES, ["constraint-tightened", "type-widened"]),
    "integer gets few places": (INTEGER, TWO_PLACES, ["type-widened"]),
    "integer gets few digits": (INTEGER, FOUR_DIGITS, ["constraint-tightened", "type-widened"]),
    "lax sibling with no fields": (any_of(RICH, obj()), any_of(RICH_BUT_SMALL, obj()), ["constraint-tightened"]),
    "free-form sibling": (any_of(RICH, {"type": "object"}), any_of(RICH_BUT_SMALL, {"type": "object"}), []),
    "fields split between a model and an open one": (obj(a=STRING, b=STRING),
        any_of(obj("a", a=STRING), obj(b=STRING) | OPEN), ["constraint-relaxed", "field-removed"]),
    "keys get a pattern": ({"type": "object", "additionalProperties": INTEGER}, keyed_map("^a"),
        ["undeclared-fields-lost"]),
    "keys get a narrower pattern": (keyed_map("^a"), keyed_map("^ab"), ["undeclared-fields-lost"]),
    "union closed": (PETS, PETS | EVALUATED, ["object-closed"]),
    "closed union hides nothing": (PETS, {"oneOf": [pet("cat", lives=SMALL), pet("dog")]} | EVALUATED,
        ["constraint-tightened", "object-closed"]),
    "union closed to a free-form variant": (any_of(BARE, {"type": "object"}),
        any_of(BARE, {"type": "object"}) | EVALUATED, ["constraint-tightened"]),
    "discriminator is one change": (any_of(NOW, defaulted("later")), discriminated(NOW, defaulted("later")),
        ["field-became-required"]),
    "format and its pattern are one change": (STRING, EMAIL | ZOD_EMAIL, ["constraint-tightened"]),
    "format and the author's pattern are two": (STRING, EMAIL | {"pattern": "m$"}, ["constraint-tightened"] * 2),
    "stock pattern beside the author's, respelled": (EMAIL | {"pattern": "m$"},
        {"allOf": [ZOD_EMAIL, {"pattern": ".*m$"}]}, []),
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
FREE_FORM = {"type": "object"} | OPEN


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
        ([FREE_FORM], [CAT, FREE_FORM], ZOD_4, True),
        ([FREE_FORM], [FREE_FORM, CAT], ZOD_4, False),
        ([CAT], [obj(), CAT], ZOD_4, True),
    ],
)
def test_zod_hands_a_call_to_the_first_variant_that_fits(old, new, root, is_break):
    found = changes(x(any_of(*old)) | root, x(any_of(*new)) | root)
    assert any(change.type == "breaking" for change in found) == is_break


def is_broken(old, new):
    return any(change.type == "breaking" for change in changes(old, new))


def test_variant_that_zod_3_shadowed_already_is_no_break_on_zod_4():
    zod_3 = x(any_of(NOTE | CLOSED, CAT | CLOSED)) | CLOSED
    assert not is_broken(zod_3 | ZOD_4, x(any_of(NOTE, CAT)) | ZOD_4)


def test_order_does_not_matter_in_a_union_that_zod_cannot_have_written():
    assert not is_broken(obj() | any_of(CAT) | ZOD_4, obj() | any_of(NOTE, CAT) | ZOD_4)
    assert not is_broken(x(BARE | any_of(CAT)) | ZOD_4, x(BARE | any_of(NOTE, CAT)) | ZOD_4)


def test_tuple_length_that_zod_enforced_all_along_is_no_break():
    pair = array([NUMBER, NUMBER])
    fixed = {"minItems": 2, "maxItems": 2, "additionalItems": False}
    assert not is_broken(x(pair) | ZOD_4, x(pair | fixed) | ZOD_4)
    assert is_broken(x(pair) | ZOD_4, x(array([NUMBER, INTEGER]) | fixed) | ZOD_4)
    assert is_broken(x(pair) | ZOD_4, x(pair | {"maxItems": 2}) | ZOD_4)


def test_empty_zod_object_drops_what_an_open_one_kept():
    assert is_broken(x(obj() | OPEN) | ZOD_4, x(obj()) | ZOD_4)
    assert not is_broken(x(obj() | OPEN), x(obj()))
    assert not is_broken(x(obj()) | ZOD_4, x(obj(a={}) | OPEN) | ZOD_4)
