"""A repository's own comment template."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from report.pages import Page, failed_call, removed, result, verdict, verdict_of
from repos import search

from driftgate.errors import EvolutionError
from driftgate.policy.verdict import ServerResult
from driftgate.report.markdown import render_markdown

# The first release's default, which is what users copied to write their own.
RELEASED = (Path(__file__).parent / "released_comment.md.j2").read_text("utf-8")
RELEASED_BLOCKS = re.findall(r"\{% block \w+ %\}.*?\{% endblock %\}", RELEASED, re.DOTALL)


def comment(template):
    return render_markdown(verdict([search()], [search(50)], template=template))


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{% block header %}Ours: {{ verdict }}\n\n{% endblock %}", "Ours: breaking\n\n- **`search`**"),
        ('{% extends "comment.md.j2" %}{% block footer %}{{ super() }}Ask us.{% endblock %}', "</sub>\nAsk us."),
        ("{{ breaking | length }} only", "1 only"),
        ("{# no block here #}{{ verdict }}, alone", "breaking, alone"),
        ("{{ ''.__class__.__mro__ }}", "template failed"),
        ('{% include "/etc/passwd" %}', "template failed"),
        ("{% for _ in range(99999) %}endless {% endfor %}", "template failed"),
        ("{% block", "template failed"),
    ],
)
def test_own_template_overrides_blocks_in_a_sandbox(template, expected):
    assert expected in comment(template)


@pytest.mark.parametrize(
    "template",
    [
        "{# This extends the default. #}{% block footer %}Ours.{% endblock %}",
        "{% block footer %}Ours. It extends the deadline.{% endblock %}",
        '{% block footer %}Ours. {% raw %}{% extends "x" %}{% endraw %}{% endblock %}',
    ],
)
def test_the_word_extends_does_not_erase_the_report(template):
    assert "Ours." in comment(template)
    assert "The maximum of" in comment(template)


@pytest.mark.parametrize("template", [*RELEASED_BLOCKS, "".join(RELEASED_BLOCKS)], ids=lambda text: text.split()[2])
def test_an_override_written_against_the_first_release_still_shows_everything(template):
    found = result([search()], [search(50, description="New."), search(name="list all")])
    found = replace(found, changes=[*found.changes, failed_call("get"), removed("export")], notes=["A remark."])
    failed = ServerResult("other", error=EvolutionError("X", "It ended.", log="Its last words."))
    text = Page(render_markdown(replace(verdict_of(template=template), results=[found, failed]))).text
    assert "template failed" not in text
    breaks = ["The maximum of", "at most 50", "export", *(c.id for c in found.changes if c.type == "breaking")]
    others = ["The tool was added", "description of", "refused by", "A remark.", "Its last words.", "Intended?"]
    assert [words for words in (*breaks, *others) if words not in text] == []


def test_an_entry_keeps_its_released_values():
    names = [f"t{number:02}" for number in range(12)]
    template = "{% for e in breaking %}{{ e.count }}|{{ e.id }}|{{ e.where }}|{{ e.path }}|{{ e.witness }}{% endfor %}"
    found = verdict([search(name=name) for name in names], [search(50, name=name) for name in names], template=template)
    count, change_id, where, path, witness = render_markdown(found).split("|")
    assert (count, change_id, path) == ("12", "", "`t00.inputSchema.properties.limit`")
    assert where.startswith("`t00`, `t01`") and where.endswith("`t07` and 4 more")
    assert '"limit": 51' in witness
