"""Where a sealed server's sockets really lead. Each address is changed in its memory before the kernel reads it.

| It aims at                            | It gets                                                  |
|---------------------------------------|----------------------------------------------------------|
| A TCP port on which it listens itself | That listener                                            |
| Any other TCP port, loopback included | The stand-in, at a loopback alias for that host and port |
| UDP port 53                           | A made-up address for each name                          |
| Any other UDP port                    | A socket that nobody reads                               |
| A unix socket                         | Refused, unless it lies where the server may write       |
"""

import contextlib
import errno
import os
import socket
import struct
from typing import NamedTuple

from driftgate.launch.seal.supervisor.calls import Call, Refused
from driftgate.launch.seal.supervisor.kernel import SCOPED_LANDLOCK
from driftgate.launch.seal.supervisor.orders import Journal, Orders

NETWORK_CALLS = ("bind", "listen", "connect", "sendto", "sendmsg", "sendmmsg", "recvfrom")

_DNS_PORT = 53
# These protocols' clients would wait for the stand-in to speak first: FTP, SSH, telnet, mail and MySQL. And DNS.
_PORTS_WITHOUT_HTTP = frozenset({21, 22, 23, 25, _DNS_PORT, 110, 143, 465, 587, 993, 995, 3306, 4222})
# The C library asks these for names and users, or logs to them. Told that they are absent, it goes on without.
_OPTIONAL_SERVICES = ("/run/nscd/", "/run/systemd/", "/run/avahi-daemon/", "/var/lib/sss/", "/dev/log")
_THIS_MACHINE = ("127.0.0.1", "::1", "0.0.0.0", "::")
_V4_IN_V6 = bytes(10) + b"\xff\xff"
_ADDRESS_BYTES = {socket.AF_INET: 16, socket.AF_INET6: 28}
_MOST_ADDRESSES = 65_000
_MESSAGE_HEADER_BYTES = 64
_MOST_MESSAGES = 1024  # The kernel sends no more in one call.
_LISTENING = "0A"


class _Address(NamedTuple):
    """An IP address and port in a caller's memory."""

    pointer: int
    raw: bytes
    family: int
    ip: str
    port: int

    @classmethod
    def parse(cls, pointer: int, raw: bytes, family: int) -> "_Address":
        packed = raw[4:8] if family == socket.AF_INET else raw[8:24].removeprefix(_V4_IN_V6)
        ip = socket.inet_ntop(socket.AF_INET if len(packed) == 4 else socket.AF_INET6, packed)
        return cls(pointer, raw[: _ADDRESS_BYTES[socket.AddressFamily(family)]], family, ip, int.from_bytes(raw[2:4]))

    def change_port(self, call: Call, port: int) -> None:
        call.write(self.pointer + 2, port.to_bytes(2))

    def change_to(self, call: Call, ip: str, port: int) -> bytes:
        before_ip = b"" if self.family == socket.AF_INET else bytes(4) + _V4_IN_V6
        changed = self.raw[:2] + port.to_bytes(2) + before_ip + socket.inet_aton(ip)
        call.write(self.pointer, changed)
        return changed


class NameServer:
    """Gives each name an IPv4 address from a range that is reserved for tests, and no record of another type."""

    def __init__(self, journal: Journal) -> None:
        self.socket = _datagram_socket()
        self._journal = journal
        self.names: dict[str, str] = {}
        self._addresses: dict[str, str] = {}

    def answer(self) -> None:
        query, sender = self.socket.recvfrom(4096)
        labels, end = [], 12
        while end < len(query) and query[end]:
            labels.append(query[end + 1 : end + 1 + query[end]].decode("ascii", "replace").lower())
            end += 1 + query[end]
        record = b""
        if query[end + 1 : end + 3] == b"\0\1":
            # The name in the question, type A, class IN, a minute to live, and four bytes.
            record = struct.pack("!HHHIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(self._address_of(".".join(labels)))
        header = query[:2] + struct.pack("!5H", 0x8180, 1, bool(record), 0, 0)
        self.socket.sendto(header + query[12 : end + 5] + record, sender)

    def _address_of(self, name: str) -> str:
        if name == "localhost" or name.endswith(".localhost"):
            return "127.0.0.1"
        if name.partition(".")[0] != socket.gethostname().lower().partition(".")[0]:
            self._journal.note_blocked("address", name)
        if name not in self._addresses:
            self._addresses[name] = _numbered("198.18", len(self._addresses) % _MOST_ADDRESSES)
            self.names[self._addresses[name]] = name
        return self._addresses[name]


class Network:
    def __init__(self, orders: Orders, landlock: int, journal: Journal) -> None:
        self.name_server = NameServer(journal)
        self._orders = orders
        self._landlock = landlock
        self._journal = journal
        self._sink = _datagram_socket()
        self._aliases: dict[tuple[str, int], str] = {}
        # Sockets are known by their inodes.
        self._listeners: set[int] = set()
        self._ports_asked_for: dict[int, int] = {}
        self._name_servers_asked: dict[int, bytes] = {}
        # For each thread, the name server's address that we last changed, and what we changed it to.
        self._to_restore: dict[int, tuple[_Address, bytes]] = {}

    def judge(self, call: Call) -> None:
        self._restore_name_server(call)
        link = call.link_to(call.integer(0))
        if not os.path.lexists(link):
            raise Refused("a closed socket", errno.EBADF)
        if call.name == "listen":
            self._listeners.add(os.stat(link).st_ino)
        elif call.name == "bind":
            self._move_port(call, link)
        elif call.name == "recvfrom":
            self._name_the_expected_sender(call, link)
        else:
            for pointer, size in _destinations(call):
                self._redirect(call, link, pointer, call.read(pointer, min(size, 128)))

    def _move_port(self, call: Call, link: str) -> None:
        """Two sealed servers may want one port, so each gets a free one in its place."""
        if _protocol(link) != "TCP":
            return
        raw = call.read(call.arguments[1], min(call.integer(2), 128))
        if _family(raw) not in _ADDRESS_BYTES:
            raise Refused("an unknown kind of address")
        address = _Address.parse(call.arguments[1], raw, _family(raw))
        configured, expected = self._orders.front_port or (0, 0)
        if address.port not in (0, expected):
            self._ports_asked_for[os.stat(link).st_ino] = address.port
            address.change_port(call, expected if address.port == configured else 0)

    def _redirect(self, call: Call, link: str, pointer: int, raw: bytes) -> None:
        protocol, family = _protocol(link), _family(raw)
        is_disconnecting = family == socket.AF_UNSPEC and call.name == "connect"
        if protocol == "NETLINK" or is_disconnecting:
            return
        if family == socket.AF_UNIX:
            self._check_unix_socket(call, raw[2:])
        elif family in _ADDRESS_BYTES and protocol == "TCP":
            self._redirect_stream(call, _Address.parse(pointer, raw, family))
        elif family in _ADDRESS_BYTES and protocol == "UDP":
            self._redirect_datagram(call, link, _Address.parse(pointer, raw, family))
        else:
            raise Refused(f"a {protocol} socket")

    def _check_unix_socket(self, call: Call, name: bytes) -> None:
        if name.startswith(b"\0"):
            # A newer Landlock tells the server's own abstract sockets from those of others.
            if self._landlock < SCOPED_LANDLOCK:
                raise Refused("an abstract unix socket")
            return
        path = call.real_path(os.fsdecode(name.partition(b"\0")[0]))
        if not self._orders.may_write(path):
            is_missed = os.path.exists(path) and not path.startswith(_OPTIONAL_SERVICES)
            raise Refused(path, errno.EACCES if is_missed else errno.ENOENT)

    def _redirect_stream(self, call: Call, address: _Address) -> None:
        if address.port == self._orders.stand_in_port and address.ip in self._aliases.values():
            return  # The caller uses an address again that we have changed.
        if address.ip in _THIS_MACHINE and (port := self._own_port(address)):
            address.change_port(call, port)
            return
        host = self.name_server.names.get(address.ip, address.ip)
        destination = (host, address.port)
        if address.port in _PORTS_WITHOUT_HTTP or len(self._aliases) >= _MOST_ADDRESSES:
            raise Refused(f"{host}:{address.port}", errno.ECONNREFUSED)
        if destination not in self._aliases:
            alias = _numbered("127.77", len(self._aliases))
            self._journal.note_alias(alias, *destination)
            self._aliases[destination] = alias
        address.change_to(call, self._aliases[destination], self._orders.stand_in_port)

    def _own_port(self, address: _Address) -> int | None:
        """Where the server's listener for this port really is, provided that nobody else listens there too."""
        if not self._listeners:
            return None
        listening = _listening_ports(prefers_v6=":" in address.ip)
        taken_by_others = {port for inode, port in listening.items() if inode not in self._listeners}
        for inode, port in listening.items():
            if port not in taken_by_others and address.port in (port, self._ports_asked_for.get(inode)):
                return port
        return None

    def _redirect_datagram(self, call: Call, link: str, address: _Address) -> None:
        name_server = self.name_server.socket.getsockname()
        if address.port == _DNS_PORT:
            self._name_servers_asked[os.stat(link).st_ino] = address.raw
            self._to_restore[call.thread] = (address, address.change_to(call, *name_server))
        elif (address.ip, address.port) != name_server:
            address.change_to(call, *self._sink.getsockname())

    def _restore_name_server(self, call: Call) -> None:
        """A resolver keeps the address that we changed, and compares the sender of each answer with it."""
        if call.thread in self._to_restore:
            address, changed = self._to_restore.pop(call.thread)
            with contextlib.suppress(OSError):
                if call.read(address.pointer, len(changed)) == changed:
                    call.write(address.pointer, address.raw[: len(changed)])

    def _name_the_expected_sender(self, call: Call, link: str) -> None:
        """Some resolvers drop an answer from another sender. Told that there is no room, the kernel leaves ours."""
        if expected := self._name_servers_asked.get(os.stat(link).st_ino):
            sender, room = call.arguments[4:6]
            call.write(sender, expected[: struct.unpack("I", call.read(room, 4))[0]])
            call.write(room, bytes(4))


def _destinations(call: Call) -> list[tuple[int, int]]:
    """The place and size of each address that a call sends to."""
    if call.name == "connect":
        return [(call.arguments[1], call.integer(2))]
    if call.name == "sendto":
        return [(call.arguments[4], call.integer(5))]
    count = 1 if call.name == "sendmsg" else min(call.arguments[2] & 0xFFFFFFFF, _MOST_MESSAGES)
    headers = [call.read(call.arguments[1] + _MESSAGE_HEADER_BYTES * index, 12) for index in range(count)]
    return [
        (pointer, size) for pointer, size in (struct.unpack("QI", header) for header in headers) if pointer and size
    ]


def _listening_ports(prefers_v6: bool) -> dict[int, int]:
    ports = {}
    for table in ("tcp6", "tcp") if prefers_v6 else ("tcp", "tcp6"):
        with contextlib.suppress(FileNotFoundError), open(f"/proc/net/{table}") as lines:
            for _, local, _, state, _, _, _, _, _, inode, *_ in map(str.split, lines):
                if state == _LISTENING:
                    ports[int(inode)] = int(local.rpartition(":")[2], 16)
    return ports


def _protocol(link: str) -> str:
    name = os.getxattr(link, "system.sockprotoname").rstrip(b"\0").decode()
    return name.removesuffix("v6").removeprefix("MP")


def _family(raw: bytes) -> int:
    family: int = struct.unpack_from("H", raw)[0]
    return family


def _numbered(network: str, index: int) -> str:
    return f"{network}.{(index + 1) // 256}.{(index + 1) % 256}"


def _datagram_socket() -> socket.socket:
    bound = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    bound.bind(("127.0.0.1", 0))
    return bound
