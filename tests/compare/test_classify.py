"""Reading the dotted path of a change that a caller of the API detected."""

import pytest

from driftgate import DetectedChange, classify_change


@pytest.mark.parametrize(
    ("tool", "path", "rule"),
    [
        ("t", "t.inputSchema.properties.outputSchemaLimit", "field-removed"),
        ("t", "t.inputSchema.properties.outputSchema", "field-removed"),
        ("t", "t.properties.outputSchema", "field-removed"),
        ("a.outputSchema", "a.outputSchema.inputSchema.properties.n", "field-removed"),
        ("a.inputSchema", "a.inputSchema.outputSchema.properties.n", "output-field-removed"),
        ("t", "t.outputSchema.properties.inputSchema", "output-field-removed"),
    ],
)
def test_side_is_the_step_after_the_tool(tool, path, rule):
    change = classify_change(DetectedChange("field_removed", tool, path, "Gone."))
    assert (change.rule, change.path, change.tool_name) == (rule, path, tool)
