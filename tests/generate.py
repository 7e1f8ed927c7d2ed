"""Seeded random schemas, edits of them, rewrites that keep their meaning, and values to try on them."""

import copy

from driftgate.schema.dialects import every_part

NAMES = ["a", "b", "c"]
SCALARS = [None, True, False, -1, 0, 1, 2, 3, 4, 6, 0.5, 2.5, "", "a", "b", "ab", "abc", "1", "a1"]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
PATTERNS = ["^a", "b$", "^[a-z]+$", "^[a-z0-9]*$", "[0-9]", "^.{2}$"]


def keyword(rng, depth, kind):
    """One keyword that suits the type, as a schema."""

    def sub():
        return schema(rng, depth - 1)

    def branches():
        return [schema(rng, depth - 1, rng.choice([kind, None]), in_place=True) for _ in range(rng.randint(1, 3))]

    def size(*names):
        return {rng.choice(names): rng.randint(0, 3)}

    def inner():
        return schema(rng, depth - 1, kind, in_place=True)

    numeric = [
        lambda: {rng.choice(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]): rng.randint(0, 4)},
        lambda: {"multipleOf": rng.choice([0.5, 1, 2, 3])},
    ]
    by_kind = {
        "integer": numeric,
        "number": numeric,
        "string": [lambda: size("minLength", "maxLength"), lambda: {"pattern": rng.choice(PATTERNS)}],
        "array": [
            lambda: size("minItems", "maxItems"),
            lambda: {"items": sub()},
            lambda: {"items": sub()},
            lambda: {"prefixItems": [sub() for _ in range(rng.randint(1, 2))]},
            lambda: {"uniqueItems": True},
            lambda: {"contains": sub()} | rng.choice([{}, size("minContains", "maxContains")]),
            lambda: {"unevaluatedItems": rng.choice([False, sub()])},
        ],
        "object": [
            *[lambda: {"properties": {name: sub() for name in rng.sample(NAMES, rng.randint(1, 3))}}] * 4,
            *[lambda: {"required": rng.sample(NAMES, rng.randint(1, 2))}] * 2,
            lambda: {"additionalProperties": rng.choice([False, sub()])},
            lambda: {"patternProperties": {rng.choice(PATTERNS): sub()}},
            lambda: {"propertyNames": {"maxLength": rng.randint(1, 2)}},
            lambda: {"dependentRequired": {rng.choice(NAMES): [rng.choice(NAMES)]}},
            lambda: {"dependentSchemas": {rng.choice(NAMES): inner()}},
            lambda: {"unevaluatedProperties": rng.choice([False, sub()])},
            lambda: size("minProperties", "maxProperties"),
        ],
    }
    logic = [
        lambda: {rng.choice(["anyOf", "anyOf", "oneOf", "allOf"]): branches()},
        lambda: {rng.choice(["anyOf", "oneOf"]): branches()},
        lambda: {"not": inner()},
        lambda: {"if": inner(), rng.choice(["then", "else"]): inner()},
    ]
    if depth > 0 and rng.random() < 0.25:
        return rng.choice(logic)()
    if kind not in by_kind or (depth <= 0 and kind in ("array", "object")):
        return {"enum": rng.sample(SCALARS, rng.randint(1, 5))} if rng.random() < 0.3 else {}
    return rng.choice(by_kind[kind])()


def schema(rng, depth=2, kind=None, in_place=False):
    if not in_place and rng.random() < 0.08:
        return {"$ref": "#/$defs/shared"}
    kind = kind or rng.choice([*TYPES, "object", "string", "integer"])
    result = {"type": kind} if rng.random() < 0.85 else {}
    for _ in range(rng.randint(0, 3)):
        result |= keyword(rng, depth, kind)
    return result


def document(rng):
    """An object schema with one definition, which may be recursive."""
    root = {"properties": {name: schema(rng) for name in rng.sample(NAMES, 2)}} | schema(rng, 2, "object", True)
    return root | {"type": "object", "$defs": {"shared": schema(rng, 1, in_place=True)}}


def edited(rng, root):
    root = copy.deepcopy(root)
    path, target = rng.choice(every_part(root))
    removable = [key for key in target if key != "$defs" and (path or key != "type")]
    choice = rng.random()
    if choice < 0.3 and removable:
        del target[rng.choice(removable)]
    elif choice < 0.45 and path:
        target["type"] = rng.sample(TYPES, rng.randint(1, 3))
    else:
        kind = target.get("type")
        target.update(keyword(rng, 1, kind if isinstance(kind, str) else rng.choice(TYPES)))
    return root


def rewritten(rng, root):
    """The same values in other words."""
    root = copy.deepcopy(root)
    for index, (path, target) in enumerate(reversed(every_part(root))):
        for key in ("required", "enum", "anyOf", "oneOf", "allOf"):
            rng.shuffle(target.get(key, []))
        if not path or rng.random() < 0.6:
            continue
        inner, choice = dict(target), rng.randrange(4)
        target.clear()
        if choice == 0:
            root["$defs"][f"moved{index}"] = inner
            target["$ref"] = f"#/$defs/moved{index}"
        elif choice == 1 and "enum" in inner and "allOf" not in inner:
            target.update(inner, allOf=[{"anyOf": [{"const": value} for value in inner["enum"]]}])
            del target["enum"]
        else:
            target[rng.choice(["allOf", "anyOf", "oneOf"])] = [inner]
    return root


def value(rng, depth=3):
    choice = rng.random()
    if depth <= 0 or choice < 0.55:
        return rng.choice(SCALARS)
    if choice < 0.75:
        return [value(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    return arguments(rng, depth)


def arguments(rng, depth=3):
    return {name: value(rng, depth - 1) for name in rng.sample([*NAMES, *NAMES, "xy", "1"], rng.randint(0, 3))}
