"""Rules about what tools return. The direction is the reverse of an input's: wider breaks."""

from typing import Any

from driftgate.compare.rules.model import CLOSED, INTEGER, NUMBER, STRING, Listing, Rule, fields, tool


def _outputs(old: Any, new: Any) -> tuple[Listing, Listing]:
    return tool(outputSchema=old), tool(outputSchema=new)


_COUNT = fields(count=INTEGER)

# fmt: off
RULES = [
    Rule("output-schema-removed", "breaking", "output_schema_removed", "high",
         "The output schema was removed.", "Callers can no longer count on structured results.",
         (tool(outputSchema=_COUNT), tool()),
         "Keep the output schema. If the code did not change, look for a lost return annotation."),
    Rule("output-field-removed", "breaking", "field_removed", "high",
         "An output field was removed.", "Callers that read it find nothing.",
         _outputs(fields(count=INTEGER, cursor=STRING), _COUNT),
         "Keep returning the field, and mark it deprecated."),
    Rule("output-field-renamed", "breaking", "field_renamed", "high",
         "An output field was renamed.", "Callers that read the old name find nothing.",
         _outputs(_COUNT, fields(total_count=INTEGER)),
         "Return both names until callers have moved."),
    Rule("output-type-widened", "breaking", "type_changed", "high",
         "An output type was widened or replaced.", "Callers can receive a type that they do not handle.",
         _outputs(_COUNT, fields(count={"type": ["integer", "null"]})),
         "Keep the old type, and return the new kind of value in a new field."),
    Rule("output-field-became-optional", "breaking", "required_changed", "high",
         "An output field became optional.", "Callers count on it being there.",
         _outputs(fields("count", count=INTEGER), _COUNT),
         "Keep returning the field in every result."),
    Rule("output-constraint-relaxed", "breaking", "constraint_changed", "high",
         "An output constraint was relaxed, or an enum value or variant added.",
         "Callers can receive a value that the old contract ruled out.",
         _outputs(fields(state={"enum": ["open"]}), fields(state={"enum": ["open", "closed"]})),
         "Keep results within the old values, or return the new ones in a new field."),
    Rule("output-schema-added", "non-breaking", "output_schema_added", "low",
         "An output schema was added.", "It promises more than before.",
         (tool(), tool(outputSchema=_COUNT))),
    Rule("output-field-added", "non-breaking", "field_added", "medium",
         "An output field was added.", "Callers are taken to skip fields that they do not know.",
         _outputs(_COUNT, fields(count=INTEGER, cursor=STRING))),
    Rule("output-type-narrowed", "non-breaking", "type_changed", "medium",
         "An output type was narrowed.", "Every new result was already possible.",
         _outputs(fields(count=NUMBER), _COUNT)),
    Rule("output-field-became-required", "non-breaking", "required_changed", "medium",
         "An output field became required.", "Every new result was already possible.",
         _outputs(_COUNT, fields("count", count=INTEGER))),
    Rule("output-field-gained-default", "non-breaking", "required_changed", "medium",
         "An output field gained a default, and so is no longer listed as required.",
         "pydantic servers still send it. A zod 3 server may not, which only a listed call can show.",
         _outputs(fields("count", count=INTEGER), fields(count=INTEGER | {"default": 0}))),
    Rule("output-constraint-tightened", "non-breaking", "constraint_changed", "medium",
         "An output constraint was tightened, or an enum value or variant removed.",
         "Every new result was already possible.",
         _outputs(_COUNT, fields(count=INTEGER | {"minimum": 0}))),
    Rule("output-openness-changed", "non-breaking", "constraint_changed", "medium",
         "An output object was opened or closed to undeclared fields.",
         "Callers are taken to skip fields that they do not know.",
         _outputs(_COUNT | CLOSED, _COUNT)),
]
# fmt: on
