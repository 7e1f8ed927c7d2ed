"""Plays every web API that a sealed server calls, over HTTP and HTTPS, and notes the requests."""

import contextlib
import functools
import re
import socket
import ssl
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import h11
import msgspec
import trustme

# Between two takings. Further requests are answered and counted.
MOST_REQUESTS = 100
MOST_BLOCKED = 100
BODY_BYTES = 256 * 1024
HEAD_BYTES = 256 * 1024
# At one time. Further connections are closed at once.
MOST_CONNECTIONS = 256

_CHUNK_BYTES = 64 * 1024
_JOURNAL_BYTES = 16 * 1024 * 1024
_METHOD = re.compile(b"[A-Za-z]")
_TLS_HANDSHAKE = b"\x16"


@dataclass(frozen=True)
class Request:
    method: str
    scheme: str
    host: str
    port: int
    path: str  # as sent, with its percent signs
    query: tuple[tuple[str, str], ...]  # decoded, in the order sent
    headers: tuple[tuple[str, str], ...]  # with names in lower case
    body: bytes


@dataclass(frozen=True)
class Blocked:
    """Something that failed only because of the seal. Writes that the kernel refuses by itself are not seen.

    A `connection` was not HTTP, or went to a unix socket. With `certificate`, the client did not trust the stand-in.
    With `address`, a name was looked up and nothing was sent, as when a server refuses addresses in reserved ranges.
    """

    kind: Literal["connection", "certificate", "address", "file", "signal"]
    what: str


@dataclass(frozen=True)
class Traffic:
    requests: tuple[Request, ...] = ()
    blocked: tuple[Blocked, ...] = ()


class _Destination(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


# A loopback alias with what it stands for, or something that the supervisor blocked.
_JOURNAL_ENTRY = msgspec.json.Decoder(tuple[str, _Destination] | Blocked)


class StandIn:
    """A request is noted before it is answered, so a tool that has returned has all its awaited requests here."""

    def __init__(self) -> None:
        self.answer = b"{}"
        self._listener: _Listener | None = None

    @property
    def certificate(self) -> bytes:
        """The authority that a sealed server must trust. Its key never leaves this process."""
        return _authority().cert_pem.bytes()

    def listen(self, journal: Path) -> int:
        """Forget the last start, and serve the one whose supervisor writes this journal. Returns the port."""
        self.close()
        self._listener = _Listener(self, journal)
        return self._listener.port

    def take_traffic(self) -> Traffic:
        """What the server has sent, and what was blocked, since it started or this was last called."""
        return Traffic() if self._listener is None else self._listener.take_traffic()

    def close(self) -> None:
        if self._listener is not None:
            self._listener.close()
            self._listener = None


class _Listener:
    """The stand-in for one start. The loopback alias at which a connection arrives tells where it was aimed."""

    def __init__(self, stand_in: StandIn, journal: Path) -> None:
        self._stand_in = stand_in
        self._lock = threading.Lock()
        self._journal = journal.open("rb")
        self._unread = b""
        self._destinations: dict[str, _Destination] = {}
        self._requests: list[Request] = []
        self._blocked: list[Blocked] = []
        self._places = threading.Semaphore(MOST_CONNECTIONS)
        self._is_closed = threading.Event()
        self._socket = socket.socket()
        # Every loopback address, and no other.
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        self._socket.bind(("0.0.0.0", 0))
        self._socket.listen(1024)
        self.port: int = self._socket.getsockname()[1]
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def take_traffic(self) -> Traffic:
        self._read_journal()
        with self._lock:
            # The journal has every name that was looked up. Most were then used.
            blocked = [each for each in self._blocked if each.kind != "address"]
            if not self._requests and not blocked:
                blocked = self._blocked
            traffic = Traffic(tuple(self._requests), tuple(blocked))
            self._requests, self._blocked = [], []
        return traffic

    def close(self) -> None:
        self._is_closed.set()
        self._socket.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._socket.close()
        self._journal.close()

    def _note_request(self, request: Request) -> None:
        with self._lock:
            if len(self._requests) < MOST_REQUESTS:
                self._requests.append(request)

    def _note_blocked(self, blocked: Blocked) -> None:
        with self._lock:
            if len(self._blocked) < MOST_BLOCKED and blocked not in self._blocked:
                self._blocked.append(blocked)

    def _read_journal(self) -> None:
        blocked = []
        with self._lock:
            *lines, self._unread = (self._unread + self._journal.read(_JOURNAL_BYTES)).split(b"\n")
            for line in lines:
                # The server's user could have written anything here.
                with contextlib.suppress(msgspec.MsgspecError, UnicodeError):
                    entry = _JOURNAL_ENTRY.decode(line)
                    if isinstance(entry, Blocked):
                        blocked.append(entry)
                    else:
                        self._destinations[entry[0]] = entry[1]
        for each in blocked:
            self._note_blocked(each)

    def _accept(self) -> None:
        while not self._is_closed.is_set():
            try:
                connection, _ = self._socket.accept()
            except OSError:  # closed, or out of descriptors for a moment
                self._is_closed.wait(0.01)
            else:
                # An alias is written before its first connection is let through.
                self._read_journal()
                destination = self._destinations.get(connection.getsockname()[0])
                if destination is not None and self._places.acquire(blocking=False):
                    threading.Thread(target=self._serve, args=(connection, destination), daemon=True).start()
                else:
                    connection.close()

    def _serve(self, connection: socket.socket, destination: _Destination) -> None:
        """Why a connection is given up is noted before it is closed, since closing lets the tool return."""
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(self._places.release)
            cleanup.enter_context(connection)
            try:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if connection.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
                    context = _context_for(destination.host)
                    secured = context.wrap_socket(connection, server_side=True, do_handshake_on_connect=False)
                    connection = cleanup.enter_context(secured)
                    if not _shakes_hands(secured):
                        self._note_blocked(Blocked("certificate", str(destination)))
                        return
                self._converse(connection, destination)
            except (h11.ProtocolError, ValueError):
                self._note_blocked(Blocked("connection", str(destination)))
                # A client gives up on an answer that it cannot read, where after a mere close it would try again.
                with contextlib.suppress(OSError):
                    connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            except OSError:
                return

    def _converse(self, connection: socket.socket, destination: _Destination) -> None:
        scheme = "https" if isinstance(connection, ssl.SSLSocket) else "http"
        http = h11.Connection(h11.SERVER, max_incomplete_event_size=HEAD_BYTES)
        while isinstance(head := _next_event(http, connection), h11.Request):
            if head.method == b"CONNECT":
                raise ValueError("The stand-in is no proxy.")
            self._note_request(_request(head, _read_body(http, connection), scheme, destination))
            connection.sendall(_response(http, self._stand_in.answer, has_body=head.method != b"HEAD"))
            if http.our_state is not h11.DONE:
                return
            http.start_next_cycle()


def _next_event(http: h11.Connection, connection: socket.socket) -> object:
    while (event := http.next_event()) is h11.NEED_DATA:
        # Redis's protocol is text too, and its client would wait for ever while we wait for the end of a head.
        if http.their_state is h11.IDLE and not _METHOD.match(http.trailing_data[0] or b"GET"):
            raise ValueError("This is no HTTP request.")
        if http.they_are_waiting_for_100_continue:
            connection.sendall(http.send(h11.InformationalResponse(status_code=100, headers=[])))
        http.receive_data(connection.recv(_CHUNK_BYTES))
    return event


def _read_body(http: h11.Connection, connection: socket.socket) -> bytes:
    """Reads it all, and keeps no more than the limit."""
    body = bytearray()
    while isinstance(event := _next_event(http, connection), h11.Data):
        body += event.data[: BODY_BYTES - len(body)]
    return bytes(body)


def _request(head: h11.Request, body: bytes, scheme: str, destination: _Destination) -> Request:
    headers = tuple((name.decode(), value.decode(errors="replace")) for name, value in head.headers)
    path, _, query = head.target.decode(errors="replace").partition("?")
    # The header has the name as the server wrote it. What was looked up may have gained a search domain.
    host = urlsplit("//" + dict(headers).get("host", "")).hostname or destination.host
    pairs = tuple(parse_qsl(query, keep_blank_values=True))
    return Request(head.method.decode(), scheme, host, destination.port, path, pairs, headers, body)


def _response(http: h11.Connection, body: bytes, *, has_body: bool) -> bytes:
    headers = [("Content-Type", "application/json"), ("Content-Length", str(len(body)))]
    head = http.send(h11.Response(status_code=200, reason=b"OK", headers=headers))
    return head + (http.send(h11.Data(body)) if has_body else b"") + http.send(h11.EndOfMessage())


def _shakes_hands(connection: ssl.SSLSocket) -> bool:
    try:
        connection.do_handshake()
    except OSError:
        return False
    return True


_AUTHORITY_LOCK = threading.Lock()


def _authority() -> trustme.CA:
    """One for the whole run, however many threads ask first."""
    with _AUTHORITY_LOCK:
        return _new_authority()


@functools.cache
def _new_authority() -> trustme.CA:
    return trustme.CA(organization_name="driftgate's stand-in")


@functools.lru_cache(maxsize=256)
def _context_for(host: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    # A name that a certificate cannot hold, such as one with a space, raises ValueError.
    _authority().issue_cert(host).configure_cert(context)
    context.set_alpn_protocols(["http/1.1"])
    context.num_tickets = 0
    context.sni_callback = _use_certificate_asked_for
    return context


def _use_certificate_asked_for(connection: ssl.SSLSocket | ssl.SSLObject, name: str | None, _: object) -> None:
    if name is not None:
        with contextlib.suppress(ValueError):
            connection.context = _context_for(name)
