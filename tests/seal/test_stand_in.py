"""What a sealed server meets in place of the network."""

import shutil
import socket
from contextlib import ExitStack
from dataclasses import replace

import pytest
from seal.sealed import output, python
from servers.running import listing_file, script

from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.folders import Folders
from driftgate.launch.prepare import prepare
from driftgate.launch.process import Children
from driftgate.launch.seal.sealing import Seal
from driftgate.launch.seal.stand_in import BODY_BYTES, MOST_REQUESTS, Blocked
from driftgate.observe.server import Questions, Server

pytestmark = pytest.mark.usefixtures("offline")

FETCH = """
    import sys, urllib.request
    for url in sys.argv[1:]:
        request = urllib.request.Request(url, b'{"a": 1}', {"Notes-Version": "2"}, method="PUT")
        print(urllib.request.urlopen(request).read().decode())
"""


@pytest.mark.parametrize("host", ["this user", "another user"], indirect=True)
def test_a_request_is_answered_and_noted(host, seal):
    seal.stand_in.answer = b"[]"
    assert output(host, python(FETCH, "https://api.notes.test/v1/a%2Fb?q=two+words&empty=&q=2"), seal) == "[]"
    (request,) = seal.stand_in.take_traffic().requests
    assert (request.method, request.scheme, request.host, request.port) == ("PUT", "https", "api.notes.test", 443)
    assert (request.path, request.query) == ("/v1/a%2Fb", (("q", "two words"), ("empty", ""), ("q", "2")))
    assert ("notes-version", "2") in request.headers and request.body == b'{"a": 1}'
    assert seal.stand_in.take_traffic().requests == ()


def test_any_host_and_port_is_answered(host, seal):
    places = [
        ("http", "api.notes.test", 80),
        ("https", "notes", 8443),
        ("https", "192.0.2.7", 443),
        ("http", "localhost", 11434),
        ("https", "127.0.0.1", 9200),
    ]
    output(host, python(FETCH, *(f"{scheme}://{name}:{port}/" for scheme, name, port in places)), seal)
    assert [(each.scheme, each.host, each.port) for each in seal.stand_in.take_traffic().requests] == places


def test_a_proxy_of_the_machine_is_not_used(host, seal):
    host = replace(host, environ=host.environ | {"https_proxy": "http://proxy.test:3128"})
    assert output(host, python(FETCH, "https://api.notes.test/"), seal) == "{}"


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_node_trusts_it(host, seal):
    code = "fetch('https://api.notes.test/a', {method: 'POST', body: 'b'}).then(r => r.text()).then(console.log)"
    assert output(host, ("node", "-e", code), seal) == "{}"
    assert [(each.path, each.body) for each in seal.stand_in.take_traffic().requests] == [("/a", b"b")]


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
def test_java_trusts_it(host, seal):
    call = 'new java.net.URL("https://api.notes.test/a").openStream();'
    (host.root / "A.java").write_text(
        f"class A {{ public static void main(String[] a) throws Exception {{ {call} }} }}"
    )
    output(host, ("java", "A.java"), seal)
    assert [each.path for each in seal.stand_in.take_traffic().requests] == ["/a"]


def test_a_client_that_names_its_own_bundle_trusts_it(host, seal):
    code = """
        import certifi, ssl, urllib.request
        context = ssl.create_default_context(cafile=certifi.where())
        print(urllib.request.urlopen("https://api.notes.test/", context=context).status)
    """
    assert output(host, python(code), seal) == "200"


def test_what_it_cannot_serve_fails_at_once_and_is_named(host, seal):
    code = """
        import contextlib, socket, ssl
        with contextlib.suppress(ssl.SSLError):
            trusts_nobody = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            connection = socket.create_connection(("pinned.test", 443))
            kept_open = connection.dup()
            trusts_nobody.wrap_socket(connection, server_hostname="pinned.test")
        with contextlib.suppress(OSError):
            while kept_open.recv(1000):
                pass
        with contextlib.suppress(ConnectionRefusedError):
            socket.create_connection(("mail.test", 587)).recv(1)
        postgres = socket.create_connection(("db.test", 5432))
        postgres.sendall(bytes([0, 0, 0, 8, 4, 210, 22, 47]))
        redis = socket.create_connection(("cache.test", 6379), timeout=30)
        redis.sendall(b"*1\\r\\n$4\\r\\nPING\\r\\n")
        print(postgres.recv(12), redis.recv(12))
    """
    assert output(host, python(code), seal) == "b'HTTP/1.1 400' b'HTTP/1.1 400'"
    assert set(seal.stand_in.take_traffic().blocked) == {
        Blocked("certificate", "pinned.test:443"),
        Blocked("connection", "mail.test:587"),
        Blocked("connection", "db.test:5432"),
        Blocked("connection", "cache.test:6379"),
    }


def test_a_guard_that_refuses_the_made_up_address_is_told_from_a_lost_request(host, seal):
    look_up = "import socket; socket.gethostbyname('api.notes.test')"
    output(host, python(look_up), seal)
    assert [(each.kind, each.what[:14]) for each in seal.stand_in.take_traffic().blocked] == [
        ("address", "api.notes.test")
    ]
    output(host, python(FETCH, "https://api.notes.test/"), seal)
    assert seal.stand_in.take_traffic().blocked == ()


def test_limits(host, seal):
    code = f"""
        import http.client
        connection = http.client.HTTPConnection("api.notes.test")
        connection.request("POST", "/large", iter([b"x" * {BODY_BYTES}, b"y"]))
        for _ in range({MOST_REQUESTS} + 2):
            connection.getresponse().read()
            connection.request("HEAD", "/")
        connection.getresponse()
    """
    output(host, python(code), seal)
    traffic = seal.stand_in.take_traffic()
    assert (len(traffic.requests), traffic.requests[0].body) == (MOST_REQUESTS, b"x" * BODY_BYTES)


def test_a_server_reaches_its_own_listener_on_a_port_that_another_program_has(host, seal):
    code = """
        import socket, sys
        address = ("127.0.0.1", int(sys.argv[1]))
        listener = socket.create_server(address)
        socket.create_connection(address).sendall(b"mine")
        print(listener.accept()[0].recv(4).decode())
    """
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert output(host, python(code, other.getsockname()[1]), seal) == "mine"


@pytest.mark.parametrize("prefix", [(), ("sh", "-c", '"$@" &', "in-the-background")])
def test_two_http_servers_with_one_port_run_at_once(host, prefix):
    with ExitStack() as stack:
        running = {}
        for name in "ab":
            (host.root / name).mkdir()
            listing = {"token": "real-secret-1", "tools": [{"name": name, "inputSchema": {"type": "object"}}]}
            command = (*prefix, *script("http_server.py", listing_file(host.root / name, listing), 8000))
            spec = ServerSpec(
                name, command, "http://127.0.0.1:8000/mcp", headers={"Authorization": "Bearer real-secret-1"}
            )
            folders = Folders(host)
            stack.callback(folders.close)
            server = Server(spec, host, Children(host), folders, stack.enter_context(Seal(host)).apply)
            running[name] = stack.enter_context(server.started())
        for name, started in running.items():
            assert started.launch.headers["Host"] == "127.0.0.1:8000"
            assert [tool["name"] for tool in started.visit(Questions()).contract.tools] == [name]


def test_a_remote_server_is_never_taken_for_sealed(host, seal):
    with pytest.raises(EvolutionError, match="cannot be sealed"):
        seal.apply(prepare(ServerSpec("s", url="https://notes.test/mcp"), host))
