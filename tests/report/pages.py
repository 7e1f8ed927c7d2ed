"""Verdicts to report on, and a comment as a reader sees it after GitHub's own Markdown parser."""

from dataclasses import replace
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options
from compare.inline import compare

from driftgate.compare.changes import CallEvidence, change
from driftgate.compare.hazards import CLIENTS, find_hazards
from driftgate.compare.location import Location
from driftgate.contract.model import Contract
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.text import say

MAIN = say("{}", "main")


class Page(HTMLParser):
    """`text` is all of it, `prose` what is outside code, and `on_top` what shows before anything is unfolded."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.text, self.prose, self.on_top = set(), "", "", ""
        self._open_tags = []
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE))
        assert self._open_tags == []

    @property
    def lines_on_top(self):
        return [line for line in self.on_top.splitlines() if line.strip()]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "br":
            self.handle_data("\n")
        elif tag == "details" and not attributes:
            self._open_tags.append("closed fold")
        else:
            self._open_tags.append(tag)

    def handle_endtag(self, tag):
        assert self._open_tags.pop() in (tag, "closed fold" if tag == "details" else tag)

    def handle_data(self, data):
        self.text += data
        if "code" not in self._open_tags:
            self.prose += data
        if "closed fold" not in self._open_tags or "summary" in self._open_tags:
            self.on_top += data


def result(old, new, server="tracker"):
    changes = [found.on_server(server) for found in compare(Contract(old), Contract(new))]
    return ServerResult(server, changes, find_hazards(old, new, CLIENTS))


def verdict(old, new, **details):
    return Verdict([replace(result(old, new), hazards=[])], base=MAIN, **details)


def verdict_of(*changes, **details):
    return Verdict([ServerResult("tracker", list(changes))], base=MAIN, **details)


def failed_call(tool="search", arguments=None, after="error: limit must be at most 50"):
    call = CallEvidence(tool, arguments or {"limit": 80}, say("worked"), say("{}", after))
    location = Location("tools", tool, "calls")
    return change("constraint-tightened", location, say("A call that worked now fails."), evidence="run", call=call)


def removed(tool, **details):
    return change("tool-removed", Location("tools", tool), say("The tool was removed."), **details)
