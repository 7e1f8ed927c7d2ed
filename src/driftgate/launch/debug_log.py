"""Showing what driftgate logs, under `DRIFTGATE_DEBUG` and in the runner's debug mode."""

import logging
from collections.abc import Mapping

from driftgate.launch.redaction import Redactor
from driftgate.launch.secrets import secrets_in
from driftgate.text import visible


def show_debug_log(environ: Mapping[str, str]) -> None:
    """Write each record to stderr, without the secrets of this environment."""
    secrets = [secret for name, value in environ.items() for secret in secrets_in(value, name)]
    handler = logging.StreamHandler()
    handler.setFormatter(_OneSafeLine(Redactor(secrets, {})))
    logger = logging.getLogger("driftgate")
    logger.handlers = [handler]
    logger.setLevel(logging.DEBUG)


class _OneSafeLine(logging.Formatter):
    """A record may quote a server, and a line of its own could command the runner."""

    def __init__(self, redactor: Redactor) -> None:
        super().__init__()
        self._redactor = redactor

    def format(self, record: logging.LogRecord) -> str:
        return f"driftgate debug: {visible(self._redactor.log(record.getMessage()))}"
