"""Turning a launch into a sealed one."""

import os
import re
import socket
import ssl
import struct
from dataclasses import replace
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from driftgate.errors import EvolutionError
from driftgate.launch.folders import Folders
from driftgate.launch.host import Host
from driftgate.launch.prepare import Launch, address_of, prepare
from driftgate.launch.redaction import Redactor
from driftgate.launch.seal.dummies import is_credential, with_dummies
from driftgate.launch.seal.home import move_home
from driftgate.launch.seal.stand_in import StandIn
from driftgate.launch.seal.supervisor.kernel import SHARED_MEMORY
from driftgate.launch.seal.supervisor.orders import Orders
from driftgate.text import say

_TRUST_VARIABLES = """
    SSL_CERT_FILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE HTTPLIB2_CA_CERTS AWS_CA_BUNDLE GIT_SSL_CAINFO
    NODE_EXTRA_CA_CERTS NPM_CONFIG_CAFILE DENO_CERT GRPC_DEFAULT_SSL_ROOTS_FILE_PATH
"""
_PROXY_VARIABLE = re.compile(r"(HTTPS?|ALL|NO)_PROXY|NPM_CONFIG_CAFILE", re.IGNORECASE)
_DOTENV_FILES = (".env", ".env.local", ".env.development", ".env.production")
_DOTENV_LINE = re.compile(r"""^\s*(?:export\s+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(\S*))""", re.MULTILINE)
_DOTENV_BYTES = 1024 * 1024


class Seal:
    """Seals the starts of one server, one at a time. Servers that run at once each need their own."""

    def __init__(self, host: Host, own_copy: Path | None = None) -> None:
        """`own_copy` is a throwaway copy of the project, which the server may write. Never give a working tree."""
        self.stand_in = StandIn()
        # The dummies of the latest start.
        self.credentials: tuple[str, ...] = ()
        self._host = host
        self._own_copy = own_copy
        self._folders = Folders(host)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stand_in.close()
        self._folders.close()

    def apply(self, launch: Launch) -> Launch:
        """The same launch, sealed. The stand-in forgets the start before it."""
        if not launch.argv:
            raise EvolutionError("SANDBOX_ERROR", say("A server that driftgate does not start cannot be sealed."))
        try:
            return self._sealed(launch)
        except OSError as error:
            message = say("The server could not be sealed: {}.", error.strerror or error)
            raise EvolutionError("SANDBOX_ERROR", message, suggestion=say("Check the free space.")) from None

    def _sealed(self, launch: Launch) -> Launch:
        # The second folder is the supervisor's, and the server cannot write it.
        home, office = self._folders.new(stays_ours=True), self._folders.new(stays_ours=True)
        certificate, journal = office / "stand-in.pem", office / "journal"
        certificate.write_bytes(self.stand_in.certificate)
        journal.touch()

        in_files = _dotenv_credentials(launch, self._host)
        redactor = self._redactor(launch, home, in_files)
        # A variable that is set wins over the file, so the server takes a dummy for these too.
        launch, self.credentials = with_dummies(replace(launch, env=in_files | launch.env), self._host)
        environment = _environment(launch, home, certificate)
        self._folders.hand_over(home)
        self._folders.hand_over(office)

        writable = [os.path.realpath(folder) for folder in (home, launch.scratch, self._own_copy) if folder]
        launch, front_port = _on_a_free_port(launch)
        # Some machines keep checkouts or temporary folders in memory, where they must not become writable.
        is_in_memory = any(folder.resolve().is_relative_to(SHARED_MEMORY) for folder in (self._host.root, office))
        port = self.stand_in.listen(journal)
        orders = Orders(writable, port, str(certificate), str(journal), front_port, not is_in_memory)
        return replace(launch, argv=(*orders.command(), *launch.argv), env=environment, redactor=redactor)

    def _redactor(self, launch: Launch, home: Path, in_files: dict[str, str]) -> Redactor:
        """Knows the real secrets, because the server can still read files, and both the real home and the new one."""
        host = self._host
        host = replace(host, environ={**host.environ, **host.env_overrides}, env_overrides={"HOME": str(home)})
        literals = {f"DOTENV_{name}": value.replace("${", "$${") for name, value in in_files.items()}
        return prepare(replace(launch.spec, env={**literals, **launch.spec.env}), host, launch.scratch).redactor


def _environment(launch: Launch, home: Path, certificate: Path) -> dict[str, str]:
    variables = {name: value for name, value in launch.env.items() if not _PROXY_VARIABLE.fullmatch(name)}
    variables = move_home(variables, launch.argv, launch.cwd, home) | _trust_in(certificate)
    if configured := launch.env.get("JAVA_TOOL_OPTIONS"):
        variables["JAVA_TOOL_OPTIONS"] += f" {configured}"
    # The config may have moved a folder into the scratch folder, where `before-calls` has filled it.
    for name, value in launch.env.items():
        if launch.scratch is not None and Path(value).is_relative_to(launch.scratch):
            variables[name] = value
    # Otherwise Python's sets would come in another order on each start.
    return variables | {"PYTHONHASHSEED": "0"}


def _trust_in(certificate: Path) -> dict[str, str]:
    """The variables that make clients trust this certificate. Java reads only a key store, so it gets one."""
    encoded = ssl.PEM_cert_to_DER_cert(certificate.read_text())
    # A JKS file of version 2 with one entry: a trusted certificate with its alias, date and type. No checksum is read.
    head = struct.pack(">IIIIH4sQH5sI", 0xFEEDFEED, 2, 1, 2, 4, b"seal", 0, 5, b"X.509", len(encoded))
    store = certificate.with_suffix(".jks")
    store.write_bytes(head + encoded)
    for_java = {"JAVA_TOOL_OPTIONS": f'-Djavax.net.ssl.trustStore="{store}"'}
    return dict.fromkeys(_TRUST_VARIABLES.split(), str(certificate)) | for_java


def _dotenv_credentials(launch: Launch, host: Host) -> dict[str, str]:
    """The secrets in the files that servers load by themselves."""
    credentials = {}
    for file in (folder / name for folder in (host.root, launch.cwd) for name in _DOTENV_FILES):
        # Through a link, another user's server could make us read what it may not.
        is_foreign_link = host.user is not None and os.path.islink(file)
        if is_foreign_link or not os.path.isfile(file) or not os.access(file, os.R_OK):
            continue
        with file.open(encoding="utf-8-sig", errors="replace") as lines:
            for name, *spellings in _DOTENV_LINE.findall(lines.read(_DOTENV_BYTES).replace("\0", "")):
                if is_credential(name, value := "".join(spellings)):
                    credentials[name] = value
    return credentials


def _on_a_free_port(launch: Launch) -> tuple[Launch, tuple[int, int] | None]:
    """An HTTP server is moved to another port without knowing it, so that both sides can run at once."""
    if launch.url is None or (address := address_of(launch.url)) is None:
        return launch, None
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    parts = urlsplit(launch.url)
    user, at, configured = parts.netloc.rpartition("@")
    name = f"[{address.host}]" if ":" in address.host else address.host
    url = parts._replace(netloc=f"{user}{at}{name}:{port}").geturl()
    # A server that guards against DNS rebinding compares this header with its configured port.
    has_host = any(header.lower() == "host" for header in launch.headers)
    headers = launch.headers if has_host else {"Host": configured, **launch.headers}
    return replace(launch, url=url, headers=headers), (address.port, port)
