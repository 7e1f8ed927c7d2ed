import pytest

from driftgate.contract.baseline import same_contract
from driftgate.contract.masking import differing_paths, mask
from driftgate.contract.model import Contract


def listing(value, tool="search"):
    schema = {"properties": {"a.b": {"default": value, "type": "string"}}, "anyOf": [{"default": value}]}
    return Contract(
        tools=[{"name": tool, "inputSchema": schema}],
        prompts=[{"name": "p", "description": value}],
        resources=[{"uri": "file:///a.md", "title": value}],
        resource_templates=[{"uriTemplate": "t://[x]{?q*}", "examples": [value]}],
        capabilities={"experimental": {"id": value}},
        greeting={"instructions": value, "custom": value},
    )


TOOL_PATHS = ["search.inputSchema.anyOf.0.default", "search.inputSchema.properties.a.b.default"]
PATHS = [
    *TOOL_PATHS,
    "prompts.p.description",
    "resources.file:///a.md.title",
    "resourceTemplates.t://[[]x]{[?]q[*]}.examples",
    "capabilities.experimental.id",
    "greeting.custom",
    "instructions",
]


def test_differing_paths():
    assert differing_paths(listing("x"), listing("y")) == PATHS
    assert differing_paths(listing("x"), listing("x")) == []


@pytest.mark.parametrize(
    ("pattern", "hidden"),
    [
        *((path, [path]) for path in PATHS),
        ("*.inputSchema.**.default", TOOL_PATHS),
        ("sea*", TOOL_PATHS),
        ("*", TOOL_PATHS),
        ("*.inputSchema.*.default", []),
        ("*.p.description", []),
        ("**.description", ["prompts.p.description"]),
        ("resources.*.title", ["resources.file:///a.md.title"]),
        ("prompts", ["prompts.p.description"]),
    ],
)
def test_a_pattern_hides_what_it_names_and_no_more(pattern, hidden):
    remaining = differing_paths(mask(listing("x"), [pattern]), mask(listing("y"), [pattern]))
    assert remaining == [path for path in PATHS if path not in hidden]


@pytest.mark.parametrize("tool", ["a.b.c", "instructions", "resources.list", "**", "", "a[0]"])
def test_found_paths_work_as_patterns_for_any_name(tool):
    a, b = listing("x", tool), listing("y", tool)
    paths = differing_paths(a, b)
    assert same_contract(mask(a, paths), mask(b, paths))
    assert mask(a, paths).tools[0]["inputSchema"]["properties"] == {"a.b": {"type": "string"}}
    assert a == listing("x", tool)


def test_a_tool_is_not_hidden_by_a_pattern_for_another_surface():
    contract = Contract(tools=[{"name": "instructions"}, {"name": "resources.list", "title": "T"}])
    assert mask(contract, ["instructions", "resources.*"]) == contract
    assert mask(contract, ["resources.list.*"]).tools[1] == {"name": "resources.list"}
