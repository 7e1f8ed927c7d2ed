import json
import os
import socket

import pytest
from servers.http_server import serving
from servers.running import captured, failure, faulty, listed, listing_file, names, script

from driftgate import sizes
from driftgate.contract.baseline import serialise
from driftgate.contract.spec import ServerSpec
from driftgate.launch.host import Host
from driftgate.observe.all import observe_all

LISTING = {"tools": [{"name": "a", "inputSchema": {"x": [1.0, 10**30, None, "é"]}}, {"name": "b"}], "resources": []}
TRANSPORTS = pytest.mark.parametrize(
    ("path", "manners"), [("/mcp", {}), ("/mcp", {"streams": True}), ("/sse", {})], ids=["json", "events", "old-sse"]
)


@pytest.fixture
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@TRANSPORTS
def test_each_transport_gives_the_bytes_that_stdio_gives(tmp_path, path, manners):
    # Past the SDK's own cap on an event.
    listing = LISTING | {"pageSize": 1, "prompts": [{"name": "p", "description": "x" * 1_100_000}]}
    with serving(listing | manners) as server:
        contract = captured(tmp_path, url=server.url + path)
    assert serialise(contract) == serialise(captured(tmp_path, listed(tmp_path, listing)))
    assert "server/discover" not in [method for method, _ in server.requests]
    assert server.requests[-1][0] == "resources/templates/list"


def test_a_stateless_server_gets_its_headers(tmp_path):
    with serving(LISTING | {"eras": ["stateless"]}) as server:
        assert captured(tmp_path, url=server.url + "/mcp").protocol_version == "2026-07-28"
    (first, _), *rest = server.requests
    assert (first, rest[0][0]) == ("initialize", "server/discover")
    assert all((sent["Mcp-Method"], sent["MCP-Protocol-Version"]) == (method, "2026-07-28") for method, sent in rest)


def test_the_baselines_era_is_probed(tmp_path):
    with serving(LISTING | {"eras": ["handshake", "stateless"]}) as server:
        assert captured(tmp_path, url=server.url + "/mcp", baseline="2026-07-28").revisions["2026-07-28"]


@TRANSPORTS
def test_headers_are_sent_and_a_401_is_named(tmp_path, path, manners):
    settings = {"headers": {"Authorization": "Bearer ${TOKEN}"}}
    with serving(LISTING | manners | {"token": "right-1"}) as server:
        assert names(captured(tmp_path, url=server.url + path, environ={"TOKEN": "right-1"}, **settings)) == "ab"
        error = failure(tmp_path, url=server.url + path, environ={"TOKEN": "wrong-1"}, **settings)
    assert (error.code, "HTTP 401" in error.message) == ("UNAUTHORIZED", True)


@TRANSPORTS
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"raw": '{"tools": [{"name": "\xff"}]}'}, "not valid UTF-8"),
        ({"raw": '{"tools": [{"name": "a", "x": 1e999}]}'}, "not a finite number"),
        ({"raw": '{"tools": ['}, "tools/list is not valid JSON: expected value"),
        ({"raw": "[]"}, "tools/list is not valid JSON-RPC."),
        ({"raw": json.dumps({"tools": [{"name": "x" * 200_000}]})}, "more than the limit"),
        ({"statuses": {"tools/list": 500}}, "tools/list with HTTP 500"),
        ({"statuses": {"resources/templates/list": 404}}, "HTTP 404"),
    ],
    ids=["utf-8", "infinity", "syntax", "shape", "size", "500", "404"],
)
def test_faults_are_named(tmp_path, monkeypatch, capfd, path, manners, fault, words):
    monkeypatch.setattr(sizes, "MAX_BYTES", 100_000)
    with serving(LISTING | manners | fault) as server:
        assert words in failure(tmp_path, url=server.url + path).message
    assert capfd.readouterr() == ("", "")


def test_a_wrong_path_reports_the_first_refusal_without_the_query(tmp_path):
    with serving(LISTING) as server:
        error = failure(tmp_path, url=server.url + "/wrong?k=v")
    assert error.message == f"{server.url}/wrong answered initialize with HTTP 404 Not Found."


def test_a_closed_port_is_named(tmp_path, port):
    assert failure(tmp_path, url=f"http://127.0.0.1:{port}/mcp").code == "CONNECTION_FAILED"


def test_a_silent_port_times_out(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert failure(tmp_path, url=f"http://127.0.0.1:{silent.getsockname()[1]}/", timeout=0.3).code == "TIMEOUT"


def test_servers_on_one_port_are_started_awaited_and_stopped_in_turn(tmp_path, port):
    specs = []
    for name, path in (("a", "mcp"), ("b", "sse")):
        (tmp_path / name).mkdir()
        command = script("http_server.py", listing_file(tmp_path / name, {"tools": [{"name": name}]}), port)
        specs.append(ServerSpec(name, command, f"http://127.0.0.1:{port}/{path}"))
    assert [names(found.contract) for found in observe_all(specs, Host(tmp_path, os.environ)).values()] == ["a", "b"]
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", port)) != 0


def test_a_server_that_is_already_there_is_not_taken_for_ours(tmp_path):
    with serving(LISTING) as server:
        assert failure(tmp_path, faulty("hangs"), url=server.url + "/mcp").code == "ADDRESS_IN_USE"


def test_a_server_that_never_listens(tmp_path, port):
    url = f"http://127.0.0.1:{port}/mcp"
    exited = failure(tmp_path, faulty("exits"), url=url)
    assert ("status 3" in exited.message, "cannot reach the database" in exited.log) == (True, True)
    assert f"waiting for {url}" in failure(tmp_path, faulty("hangs"), url=url, timeout=0.3).message


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SSL_CERT_FILE", "absent.pem"),
        ("SSL_CERT_FILE", __file__),
        ("ALL_PROXY", "socks4://me:hunter2@127.0.0.1:{port}"),
        ("HTTPS_PROXY", "http://me:hunter2@127.0.0.1:port"),
    ],
    ids=["no certificates", "not certificates", "socks", "bad proxy"],
)
def test_our_own_clients_faults_are_not_the_servers(tmp_path, monkeypatch, port, name, value):
    for proxy in [key for key in os.environ if key.upper().endswith("_PROXY")]:
        monkeypatch.delenv(proxy)
    monkeypatch.setenv(name, value.format(port=port))
    error = failure(tmp_path, url=f"https://127.0.0.1:{port}/mcp")
    assert (error.code, name in error.suggestion, "hunter2" in str(error)) == ("INVALID_ENVIRONMENT", True, False)
