"""What is released keeps working: names may be added, and none may go or change."""

import pytest
from released import surface

BLOCKS = ["header", "errors", "breaking", "hazards", "non_breaking", "patch", "advice", "footer"]
VARIABLES = """
    verdict passed bump icon headline tally growth base accept_command failing_types errors required notes links
    counts.breaking counts.non_breaking counts.patch counts.hazards
    breaking_left_out non_breaking_left_out patch_left_out hazards_left_out
""".split()  # noqa: SIM905
ENTRY_KEYS = ["where", "description", "path", "rule", "id", "count", "witness", "diff", "fix", "example", "reason"]
HAZARD_KEYS = ["where", "description", "rule", "count", "fix"]

# Pinned findings that a later release corrected, as (pair, rule): the pair no longer has that finding.
CORRECTED = {("example of field-renamed", "field-renamed"), ("example of output-field-renamed", "output-field-renamed")}


def rendered(template):
    files = {".driftgate.yml": "template: t.j2", "t.j2": template}
    return surface.diff(surface.BEFORE, surface.AFTER, "--format", "markdown", files=files)


def test_every_released_name_is_still_there():
    released = set(surface.NAMES.read_text().splitlines())
    assert len(released) > 300
    assert sorted(released - surface.current_names()) == []


def test_nothing_released_gained_a_required_argument():
    released = set(surface.NAMES.read_text().splitlines())
    assert [name for name in surface.current_names() - released if name.endswith("required")] == []


@pytest.mark.parametrize("pin", surface.pinned_findings(), ids=lambda pin: pin["name"])
def test_a_finding_keeps_its_id(pin):
    expected = [finding for finding in pin["findings"] if (pin["name"], finding[0]) not in CORRECTED]
    found = surface.findings_of(pin["old"], pin["new"])
    assert [finding for finding in pin["findings"] if finding in found] == expected


@pytest.mark.parametrize("block", BLOCKS)
def test_a_template_block_can_be_overridden(block):
    comment = rendered(f"{{% block {block} %}}Ours.{{{{ super() }}}}{{% endblock %}}")
    assert "Ours." in comment
    assert "template failed" not in comment


def test_every_template_variable_is_defined():
    names = [*VARIABLES, *(f"hazards[0].{key}" for key in HAZARD_KEYS)]
    for entries in ("breaking", "non_breaking", "patch"):
        names += [f"{entries}[0].{key}" for key in ENTRY_KEYS]
    template = "".join(f"{{% if {name} is undefined %}}{name} {{% endif %}}" for name in names)
    assert rendered(f"Undefined: {template}") == "Undefined:\n"
