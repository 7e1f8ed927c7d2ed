"""The walls that Linux puts up for a process without privileges: Landlock, and a seccomp filter.

Each binds only the calling thread, and whatever that thread starts.
"""

import ctypes
import errno
import os
import socket
import struct
import sys
from collections.abc import Iterable

# Landlock's versions. The first can fence writes and still allow renames, and the second also fences signals.
LEAST_LANDLOCK = 2
SCOPED_LANDLOCK = 6
SHARED_MEMORY = "/dev/shm"

# Each processor's column in the table below, and its AUDIT_ARCH value.
PROCESSORS = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_CALL_NUMBERS: dict[str, tuple[int, int | None]] = {
    "seccomp": (317, 277), "capget": (125, 90), "capset": (126, 91), "openat": (257, 56),
    "socket": (41, 198), "bind": (49, 200), "listen": (50, 201), "connect": (42, 203),
    "sendto": (44, 206), "sendmsg": (46, 211), "sendmmsg": (307, 269), "recvfrom": (45, 207),
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131), "pidfd_send_signal": (424, 424),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "chown": (92, None), "lchown": (94, None), "fchown": (93, 55), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7), "setxattrat": (463, 463),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16), "removexattrat": (466, 466),
    "truncate": (76, 45), "file_setattr": (469, 469), "io_uring_setup": (425, 425),
    "shmget": (29, 194), "shmctl": (31, 195), "shmat": (30, 196), "semget": (64, 190), "semctl": (66, 191),
    "semop": (65, 193), "semtimedop": (220, 192), "msgget": (68, 186), "msgctl": (71, 187), "msgsnd": (69, 189),
    "msgrcv": (70, 188),
}  # fmt: skip
# These would get round the supervisor, or reach other programs. They fail as on a kernel that lacks them.
_ABSENT_CALLS = (
    *("io_uring_setup", "setxattrat", "removexattrat", "file_setattr"),
    *("shmget", "shmctl", "shmat", "semget", "semctl", "semop", "semtimedop", "msgget", "msgctl", "msgsnd", "msgrcv"),
)

_PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 36, 38
_CAPABILITIES_VERSION = 0x20080522
# Root keeps its rights over files, users and low ports: CHOWN to FSETID, SETGID, SETUID and NET_BIND_SERVICE.
_CAPABILITIES_KEPT = 0b100_1101_1111

_LANDLOCK_CREATE_RULESET, _LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _REMOVE_FILE, _MAKE_FILE, _REFER, _TRUNCATE, _DEVICE_IOCTL = (1 << bit for bit in (1, 5, 8, 13, 14, 15))
_MAKE_DEVICE = 1 << 6 | 1 << 11
_REMOVE_OR_MAKE_ANYTHING = 0x1FF0
_SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11
_HARMLESS_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")

_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x50000
_NUMBER_AT, _PROCESSOR_AT, _ARGUMENTS_AT = 0, 4, 16
_FIRST_X32_CALL = 0x40000000
_SET_MODE_FILTER = 1
# With the second, no signal takes a caller away while its memory is being edited.
_NEW_LISTENER, _WAIT_KILLABLE_RECV = 1 << 3, 1 << 5

Instructions = list[tuple[int, int, int, int]]


def processor() -> str:
    """A 32-bit Python on a 64-bit kernel makes other system calls, so it counts as another processor."""
    return os.uname().machine + ("" if sys.maxsize > 2**32 else " (32-bit)")


def call_numbers(machine: str) -> dict[str, int]:
    column = PROCESSORS[machine][0]
    return {name: number for name, row in _CALL_NUMBERS.items() if (number := row[column]) is not None}


def landlock_version() -> int:
    """Zero if the kernel lacks Landlock, or has it switched off."""
    try:
        return _call("syscall", _LANDLOCK_CREATE_RULESET, 0, 0, 1)
    except OSError:
        return 0


def adopt_orphans() -> None:
    """Daemons then stay our descendants, whose memory Yama lets us read."""
    _call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def drop_privileges() -> None:
    """Without this, a server that runs as root could still set the clock, change routes or reboot."""
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    numbers = call_numbers(processor())
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITIES_VERSION, 0))
    held = ctypes.create_string_buffer(24)
    _call("syscall", numbers["capget"], header, held)
    kept = [capabilities & _CAPABILITIES_KEPT for capabilities in struct.unpack_from("3I", held)]
    _call("syscall", numbers["capset"], header, struct.pack("6I", *kept, 0, 0, 0))


def fence_writes(version: int, writable: Iterable[str], may_write_shared_memory: bool) -> None:
    """Allow writes only in these folders. A new enough Landlock also keeps signals and abstract sockets inside."""
    on_files = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0) | (_DEVICE_IOCTL if version >= 5 else 0)
    fenced = on_files | _REMOVE_OR_MAKE_ANYTHING | _REFER
    scopes = _SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS if version >= SCOPED_LANDLOCK else 0
    rights = {device: on_files for device in _HARMLESS_DEVICES if os.path.exists(device)}
    if may_write_shared_memory and os.path.isdir(SHARED_MEMORY):
        # The C library keeps semaphores here, and Python's `multiprocessing` cannot work without them.
        rights[SHARED_MEMORY] = on_files | _MAKE_FILE | _REMOVE_FILE
    rights |= dict.fromkeys(writable, fenced & ~_MAKE_DEVICE)

    attributes = struct.pack("QQQ", fenced, 0, scopes)
    ruleset = _call("syscall", _LANDLOCK_CREATE_RULESET, attributes, len(attributes), 0)
    for path, allowed in rights.items():
        handle = os.open(path, os.O_PATH)
        _call("syscall", _LANDLOCK_ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, handle), 0)
        os.close(handle)
    _call("syscall", _LANDLOCK_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def watch_calls(names: Iterable[str]) -> int:
    """Make these system calls wait for a verdict. Returns the descriptor on which they are announced."""
    steps = _filter(processor(), names)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    flags = _NEW_LISTENER | _WAIT_KILLABLE_RECV
    return _call("syscall", call_numbers(processor())["seccomp"], _SET_MODE_FILTER, flags, program)


def _filter(machine: str, watched: Iterable[str]) -> Instructions:
    numbers = call_numbers(machine)
    absent = _give(_FAIL | errno.ENOSYS)
    verdicts = dict.fromkeys(watched, _give(_NOTIFY)) | dict.fromkeys(_ABSENT_CALLS, absent)

    verdicts["socket"] = _load_argument(0)
    for family in (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK):
        verdicts["socket"] += _if_equal(family, _give(_ALLOW))
    verdicts["socket"] += _give(_FAIL | errno.EAFNOSUPPORT)

    # A plain send() or recv() names no address, and need not wait.
    if_no_address = _load_argument(4) + _if_equal(0, _load_argument(4, high_half=True) + _if_equal(0, _give(_ALLOW)))
    verdicts["sendto"] = verdicts["recvfrom"] = if_no_address + _give(_NOTIFY)

    # OpenSSL opens its certificates with no flags. Interpreters open their thousands of modules with O_CLOEXEC.
    verdicts["openat"] = _load_argument(2) + _if_equal(os.O_RDONLY, _give(_NOTIFY)) + _give(_ALLOW)

    native = _load(_NUMBER_AT) + _if_at_least(_FIRST_X32_CALL, absent)
    for name, verdict in verdicts.items():
        if name in numbers:
            native += _if_equal(numbers[name], verdict)
    return _load(_PROCESSOR_AT) + _unless_equal(PROCESSORS[machine][1], absent) + native + _give(_ALLOW)


def _load(offset: int) -> Instructions:
    return [(0x20, 0, 0, offset)]


def _load_argument(index: int, high_half: bool = False) -> Instructions:
    return _load(_ARGUMENTS_AT + 8 * index + 4 * high_half)


def _give(verdict: int) -> Instructions:
    return [(0x06, 0, 0, verdict)]


def _if_equal(value: int, body: Instructions) -> Instructions:
    return [(0x15, 0, len(body), value), *body]


def _unless_equal(value: int, body: Instructions) -> Instructions:
    return [(0x15, len(body), 0, value), *body]


def _if_at_least(value: int, body: Instructions) -> Instructions:
    return [(0x35, 0, len(body), value), *body]


def _call(function: str, *arguments: object) -> int:
    libc = ctypes.CDLL(None, use_errno=True)
    words = [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]
    result: int = getattr(libc, function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
