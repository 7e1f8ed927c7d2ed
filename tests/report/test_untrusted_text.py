"""Whatever a server or a pull request supplies stays text, in every format."""

from dataclasses import replace

import pytest
from report.pages import MAIN, Page, failed_call, removed, result
from repos import search

from driftgate.compare.changes import SourceLine
from driftgate.compare.location import Location
from driftgate.errors import EvolutionError
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.report.formats import FORMATS, render

OUR_TAGS = set("h3 p ul li strong b em code pre br sub details summary ins del blockquote".split())  # noqa: SIM905
HOSTILE = [
    "@evil #1 https://evil.example [evil](https://evil.example) ![evil](x) www.evil.example",
    "` evil `` <img src=evil> ``` </summary></details> <!-- evil",
    "evil\n\n# evil\r| evil | evil |\n```\n::error::evil ##[error]evil\n</details>\n",
    "::error::evil " * 20,
    "`evil`",
    "evil\\",
    "{{ evil }} {} \u202eevil\u200b \ud800 \x1b[31m\u2028# evil",
]


def results_full_of(text):
    old = [search(name=text, a={"enum": [text, 1]}), search(**{text: {"type": "number", "title": "A"}, "gone": {}})]
    new = [
        search(name=text, description=text, a={"enum": [1]}) | {text: text},
        search(**{f"{text}2": {"type": "number", "title": text}}),
    ]
    found = result(old, new)
    call = failed_call(text, {text: text}, text)
    changes = [
        *found.changes,
        replace(call, call=replace(call.call, before=text, after=text)),
        removed(text, mentions=(SourceLine(text, 1), Location("prompts", text))),
        replace(removed(f"{text}1", renamed_to=text), rule="tool-renamed"),
    ]
    accepted = [replace(change, accepted=True, reason=text) for change in changes]
    inherited = [replace(change, inherited=text) for change in changes]
    return [
        replace(found, changes=changes),
        ServerResult(text, accepted, notes=[text]),
        ServerResult(f"{text}2", inherited, baseline="outdated"),
    ]


@pytest.mark.parametrize("text", HOSTILE)
def test_untrusted_text_stays_text_wherever_it_is_put(text):
    results = results_full_of(text)
    failed = ServerResult(text, error=EvolutionError("X", text, suggestion=text, log=text))
    for servers in (results[:1], results, [*results, failed]):
        found = Verdict(servers, base=MAIN, answerable_commit=text)
        for markdown in (render(found, "markdown"), render(replace(found, results=servers[:3]), "changelog")):
            page = Page(markdown)
            assert "evil" in page.text
            assert "evil" not in page.prose
            assert page.tags <= OUR_TAGS
        for name in FORMATS:
            output = render(found, name)
            assert not any(mark in output for mark in ("##[", "\x1b", "\u202e", "\u200b", "\u2028", "\ud800", "\r"))
            assert not any(line.lstrip().startswith("::") for line in output.splitlines())
