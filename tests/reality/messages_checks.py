"""What we say that the official clients refuse in a greeting, an envelope or a result, against what they do."""

import json
import subprocess

import pytest
from compare.messages import ODDITIES, RESULTS, STATELESS, response
from reality.clients_checks import SOURCES, command_of, era_spoken_by
from reality.installs import offline
from servers.running import captured

from driftgate.compare.clients.model import Clients, names_of
from driftgate.contract.calls import ListedCall

STEPS = {"initialize": "connect", "server/discover": "connect", "tools/list": "list"}
PINNED = {"handshake": "2025-11-25", "stateless": "2026-07-28"}


def scripted(era, oddity=None, **responses):
    other_greeting = "initialize" if era == "stateless" else "server/discover"
    usual = {method: response(era, method, oddity) for method in RESULTS if method != other_greeting}
    return ("node", str(SOURCES / "scripted.mjs"), json.dumps(usual | responses))


def real_outcomes(client, commands, folder):
    path = folder / "servers.json"
    path.write_text(json.dumps([{"command": command, "seconds": 15} for command in commands]))
    return json.loads(subprocess.check_output(offline(*command_of(client, "sessions"), era_spoken_by(client), path)))


def our_outcome(client, command, folder):
    """From a real capture. A failed call names its clients in words, unless it loses them all."""
    (name,) = names_of(client)
    contract = captured(folder, command, protocol=PINNED[era_spoken_by(client)], calls=(ListedCall("t"),))
    for entry in contract.refused_messages:
        if name in entry["clients"]:
            return STEPS.get(entry["method"], "works")
    (call,) = contract.calls
    return "call" if call.has_failed and (name in call.detail or "official" not in call.detail) else "works"


@pytest.mark.parametrize("client", list(Clients), ids=lambda client: client.name)
def test_client_refuses_the_messages_that_we_say(client, tmp_path):
    era = era_spoken_by(client)
    commands = [scripted(era, oddity) for oddity in ODDITIES[era]]
    outcomes = real_outcomes(client, commands, tmp_path)
    wrong = []
    for oddity, command, real in zip(ODDITIES[era], commands, outcomes, strict=True):
        if (ours := our_outcome(client, command, tmp_path)) != real:
            wrong.append(f"{real}, where we say {ours}: {oddity}")

    refused = len(outcomes) - outcomes.count("works")
    print(f"\n{client.name}: we agree on {len(outcomes) - len(wrong)} of {len(outcomes)} messages; it minds {refused}.")
    assert 0 < refused < len(outcomes)
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("client", list(Clients.STATELESS), ids=lambda client: client.name)
def test_input_required_is_followed_as_the_client_follows_it(client, tmp_path):
    def asking(times, **members):
        asked = {"jsonrpc": "2.0", "result": STATELESS | {"resultType": "input_required", **members}}
        return scripted("stateless", **{"tools/call": [*[asked] * times, response("stateless", "tools/call")]})

    undeclared = {"a": {"method": "roots/list"}}
    commands = [
        asking(10, requestState="s"),
        asking(11, requestState="s"),
        asking(1, inputRequests=undeclared),
        asking(1),
    ]
    ours = [our_outcome(client, command, tmp_path) for command in commands]
    assert ours == real_outcomes(client, commands, tmp_path) == ["works", "call", "call", "call"]
