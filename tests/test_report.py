"""The comment, rendered with GitHub's own Markdown parser."""

from dataclasses import replace
from html.parser import HTMLParser

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from compare.inline import compare
from repos import search

from driftgate.compare.hazards import CLIENTS, find_hazards
from driftgate.contract.model import Contract
from driftgate.errors import EvolutionError
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.report.formats import FORMATS, render
from driftgate.report.markdown import render_markdown
from driftgate.text import say

OUR_TAGS = {
    "h3",
    "h4",
    "p",
    "ul",
    "li",
    "strong",
    "em",
    "code",
    "pre",
    "br",
    "sub",
    "details",
    "summary",
    "ins",
    "del",
    "blockquote",
}
HOSTILE = [
    "@evil #1 https://evil.example [evil](https://evil.example) ![evil](x) www.evil.example",
    "` evil `` <img src=evil> ``` </details> <!-- evil",
    "evil\n\n# evil\r| evil | evil |\n```\n::error::evil ##[error]evil",
    "`evil`",
    "evil\\",
    "{{ evil }} {} \u202eevil\u200b \ud800 \x1b[31m",
]


class Page(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.prose, self._depth = set(), "", 0
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, _):
        self.tags.add(tag)
        self._depth += tag == "code"

    def handle_endtag(self, tag):
        self._depth -= tag == "code"

    def handle_data(self, data):
        self.prose += "" if self._depth else data


def verdict(old, new, **details):
    changes, hazards = compare(Contract(old), Contract(new)), find_hazards(old, new, CLIENTS)
    return Verdict([ServerResult("tracker", changes, hazards)], base=say("{}", "main"), **details)


@pytest.mark.parametrize("text", HOSTILE)
def test_untrusted_text_stays_text_wherever_it_is_put(text):
    old = [search(name=text, a={"enum": [text, 1]}), search(**{text: {"type": "number", "title": "A"}})]
    new = [
        search(name=text, description=text, a={"enum": [1]}) | {text: text},
        search(**{f"{text}2": {"type": "number", "title": text}}),
    ]
    found = verdict(old, new)
    accepted = [replace(change, accepted=True, reason=text) for change in found.changes]
    failed = ServerResult(text, error=EvolutionError("X", text, suggestion=text, log=text))
    found = replace(found, results=[*found.results, ServerResult(text, accepted, notes=[text]), failed])
    for markdown in (render(found, "markdown"), render(replace(found, results=found.results[:2]), "changelog")):
        page = Page(markdown)
        assert "evil" in markdown and "evil" not in page.prose and page.tags <= OUR_TAGS
    for output in (render(found, name) for name in FORMATS):
        assert not any(mark in output for mark in ("##[", "\x1b", "\u202e", "\u200b", "\ud800", "\r"))
        assert not any(line.lstrip().startswith("::") for line in output.splitlines())


def test_same_finding_on_many_tools_is_one_entry():
    names = [f"tool{n:02}" for n in range(20)]
    text = render_markdown(verdict([search(name=n) for n in names], [search(50, name=n) for n in names]))
    assert text.count("The maximum of") == 1 and "20 breaking changes" in text and "`tool07` and 12 more" in text


def test_many_removed_resources_are_one_entry():
    old = Contract(resources=[{"uri": f"t://{n:02}"} for n in range(30)])
    text = render_markdown(Verdict([ServerResult("tracker", compare(old, Contract(resources=[])))]))
    assert "- 30 resources were removed: `t://00`, " in text and text.count("Fix:") == 1


def test_reworded_description_is_a_word_diff_with_hidden_characters_shown():
    words = "one two three four five six seven eight nine ten"
    text = render_markdown(verdict([search(description=f"{words} old")], [search(description=f"{words} new\u200b")]))
    assert "`… six seven eight nine ten` <del>`old`</del> <ins>`new\\u200b`</ins>" in text


def test_long_witness_is_abridged_for_people_and_whole_in_json():
    found = verdict([search(query={"type": "string"})], [search(query={"type": "string", "maxLength": 5000})])
    assert "(5,001 characters)" in render_markdown(found) and "a" * 5001 in render(found, "json")


@pytest.mark.parametrize(("limit", "kept"), [(7000, [10, 10]), (4500, [10, 10]), (2500, [5, 0])])
def test_patches_are_cut_first_and_counted(limit, kept):
    old = [search(name=f"t{n}", description="Old " * 30) for n in range(10)]
    new = [search(n, name=f"t{n}", description=f"New {n} " * 60, **{f"f{n}": {}}) for n in range(10)]
    found = verdict(old, new)
    text = render_markdown(replace(found, results=[replace(found.results[0], hazards=[])]), limit)
    patches = text.count("description of the tool")
    assert len(text.encode()) < limit and f"_{10 - patches} more left out" in text
    assert text.count("The maximum of") >= kept[0] and text.count("optional field") >= kept[1]
    assert patches == 0 or text.count("optional field") == 10


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{% block header %}Ours: {{ verdict }}\n\n{% endblock %}", "Ours: breaking\n\n#### Breaking"),
        ('{% extends "comment.md.j2" %}{% block footer %}{{ super() }}Ask us.{% endblock %}', "</sub>\nAsk us."),
        ("{{ breaking | length }} only", "1 only"),
        ("{{ ''.__class__.__mro__ }}", "template failed"),
        ('{% include "/etc/passwd" %}', "template failed"),
        ("{% for _ in range(99999) %}endless {% endfor %}", "template failed"),
        ("{% block", "template failed"),
    ],
)
def test_own_template_overrides_blocks_in_a_sandbox(template, expected):
    assert expected in render_markdown(verdict([search()], [search(50)], template=template))
