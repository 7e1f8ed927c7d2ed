"""Calls to propose: read-only tools, with arguments that fit their schemas."""

import json

from driftgate.contract.calls import ListedCall
from driftgate.contract.model import Contract, Item
from driftgate.observe.generated.planning import only_reads
from driftgate.observe.generated.sampler import required_arguments
from driftgate.observe.generated.words import Subject

MAX_SUGGESTIONS = 10

_MAX_CHARACTERS = 300


def suggest_calls(contract: Contract) -> list[ListedCall]:
    calls = []
    for tool in contract.tools or ():
        if only_reads(tool) and (call := _call_for(tool)):
            calls.append(call)
    # A call with few arguments is likeliest to work as it stands.
    calls.sort(key=lambda call: (len(call.arguments), call.tool))
    return calls[:MAX_SUGGESTIONS]


def _call_for(tool: Item) -> ListedCall | None:
    arguments = required_arguments(Subject(tool["name"], style="project"), tool.get("inputSchema"))
    if arguments is None:
        return None

    text = json.dumps([tool["name"], arguments])
    # The config would expand `${NAME}`, and so hand the user's variables to the server.
    if len(text) > _MAX_CHARACTERS or "${" in text or not tool["name"]:
        return None
    return ListedCall(tool["name"], arguments)
