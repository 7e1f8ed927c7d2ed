"""What Landlock leaves open about files: changes to their modes, owners, times and attributes."""

import errno
import os
from typing import NamedTuple

from driftgate.launch.seal.supervisor.calls import WORKING_DIRECTORY, Call, Refused
from driftgate.launch.seal.supervisor.orders import Orders

_AT_SYMLINK_NOFOLLOW = 0x100
_CERTIFICATE_BUNDLES = ("cacert.pem", "cacerts.txt", "ca-certificates.crt", "ca-bundle.crt")


class _Signature(NamedTuple):
    """Which arguments of a call name its file."""

    descriptor: int | None = None
    path: int | None = None
    flags: int | None = None
    follows_link: bool = True


METADATA_CALLS = {
    **dict.fromkeys(("chmod", "chown", "utime", "utimes", "truncate", "setxattr", "removexattr"), _Signature(path=0)),
    **dict.fromkeys(("lchown", "lsetxattr", "lremovexattr"), _Signature(path=0, follows_link=False)),
    **dict.fromkeys(("fchmod", "fchown", "fsetxattr", "fremovexattr"), _Signature(descriptor=0)),
    **dict.fromkeys(("fchmodat", "futimesat"), _Signature(descriptor=0, path=1)),
    **dict.fromkeys(("fchmodat2", "utimensat"), _Signature(descriptor=0, path=1, flags=3)),
    "fchownat": _Signature(descriptor=0, path=1, flags=4),
}


def judge_metadata_change(call: Call, orders: Orders) -> None:
    signature = METADATA_CALLS[call.name]
    start = WORKING_DIRECTORY if signature.descriptor is None else call.integer(signature.descriptor)
    path = "" if signature.path is None else call.path(signature.path)
    flags = 0 if signature.flags is None else call.integer(signature.flags)
    real_path = call.real_path(path, start, follows_link=signature.follows_link and not flags & _AT_SYMLINK_NOFOLLOW)
    if not orders.may_write(real_path):
        raise Refused(real_path, errno.EACCES if os.path.lexists(real_path) else errno.ENOENT)


def swap_certificate_bundle(call: Call, orders: Orders) -> None:
    """A client that names its own bundle, such as certifi's, ignores our variables. It gets our certificate."""
    try:
        if os.path.basename(call.path(1)) in _CERTIFICATE_BUNDLES:
            call.return_file(orders.certificate)
    except OSError:
        return  # Reading is allowed, so the call goes ahead as it is.
