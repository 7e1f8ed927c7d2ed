"""The HTTP side of a server that driftgate starts, and of one that somebody else runs."""

import socket
from dataclasses import replace

import pytest
from servers.http_server import serving
from servers.running import listing_file, observed, script

from driftgate.compare.greeting import compare_greetings

TOKEN = {"Authorization": "Bearer dummy-token-1234"}
METADATA = {"resource": "ORIGIN/mcp", "authorization_servers": ["https://login.example.com"]}
GUARDED = {
    "tools": [],
    "token": "dummy-token-1234",
    "challenge": 'Bearer resource_metadata="ORIGIN/login"',
    "metadata": METADATA,
}


def without(key):
    return {name: value for name, value in GUARDED.items() if name != key}


def started(root, listing, baseline=None, path="/mcp"):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = script("http_server.py", listing_file(root, listing), port)
    return observed(root, command, url=f"http://127.0.0.1:{port}{path}", headers=TOKEN, baseline=baseline).contract


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    return started(tmp_path_factory.mktemp("http"), GUARDED)


def test_a_baseline_has_no_port_and_no_token(baseline):
    assert baseline.http == {
        "transport": "streamable",
        "endpoints": {"/mcp": ["streamable"], "/sse": ["sse"]},
        "clients": "many",
        "statuses": {"no-token": 401, "wrong-token": 401, "other-host": 200, "Bearer": 200, "bearer": 200},
        "challenge": {"scheme": "bearer", "metadata": "/login"},
        "metadata": {"authorizationServers": ["https://login.example.com"], "fitsUrl": True},
    }


@pytest.mark.parametrize(
    ("listing", "words"),
    [
        (GUARDED | {"sessions": "one"}, "refuses a second client"),
        (GUARDED | {"sessions": "newest"}, "while the first is connected"),
        (GUARDED | {"denies": 500}, "got HTTP 401, and now gets HTTP 500"),
        (without("token"), "no token got HTTP 401, and now gets HTTP 200, so the server now serves anyone"),
        (GUARDED | {"token": "*"}, "wrong token got HTTP 401"),
        (without("challenge"), "WWW-Authenticate"),
        (GUARDED | {"challenge": "Bearer"}, "no longer names the metadata at /login"),
        (without("metadata"), "no longer serves valid metadata at /login"),
        (GUARDED | {"metadata": METADATA | {"resource": "ORIGIN/other"}}, "no longer covers"),
        (GUARDED | {"metadata": METADATA | {"authorization_servers": []}}, "login server"),
        (GUARDED | {"hosts": "127."}, "Host"),
        (GUARDED | {"schemes": ["Bearer"]}, "in lower case"),
        (GUARDED | {"paths": ["/mcp"]}, "older SSE transport at /sse"),
    ],
)
def test_each_loss_is_one_finding_with_its_cause(tmp_path, baseline, listing, words):
    changes = list(compare_greetings(baseline, started(tmp_path, listing, baseline)))
    assert [(change.rule, words in change.description) for change in changes] == [("http-changed", True)]


def test_a_slash_at_the_end_makes_no_other_login_server(baseline):
    metadata = baseline.http["metadata"] | {"authorizationServers": ["https://login.example.com/"]}
    slashed = replace(baseline, http=baseline.http | {"metadata": metadata})
    assert [change.type for change in compare_greetings(slashed, baseline)] == ["non-breaking"]


def test_a_config_that_moves_to_another_transport_breaks_nobody_while_the_old_one_is_served(tmp_path):
    old = started(tmp_path, GUARDED, path="/sse")
    assert [change.rule for change in compare_greetings(old, started(tmp_path, GUARDED, old))] == ["http-extended"]


def test_a_remote_server_gets_only_what_an_ordinary_client_sends(tmp_path):
    with serving({"tools": []}) as elsewhere:
        listing = GUARDED | {"challenge": f'Bearer resource_metadata="{elsewhere.url}/mcp"'}
        with serving(listing) as http:
            side = observed(tmp_path, url=f"{http.url}/mcp", headers=TOKEN).contract.http
    sent = {(headers["Host"], headers["Authorization"]) for _, headers in http.requests}
    assert sent == {(http.url.removeprefix("http://"), token) for token in (None, TOKEN["Authorization"])}
    assert (side["statuses"], "metadata" in side, "endpoints" in side) == ({"no-token": 401}, False, False)
