"""Talking to the runner: the log, annotations, step outputs and the job summary."""

import os
from collections.abc import Mapping
from typing import Literal

from driftgate.text import inert, shorten, visible

Level = Literal["error", "warning", "notice"]
_ANNOTATION_CHARACTERS = 4000


class Runner:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ

    def log(self, text: str) -> None:
        """Untrusted text, during which the runner obeys no command."""
        token = os.urandom(16).hex()
        print(f"::stop-commands::{token}", inert(text).rstrip("\n"), f"::{token}::", sep="\n", flush=True)

    def progress(self, line: str) -> None:
        print(f"driftgate: {visible(line)}", flush=True)

    def annotate(self, level: Level, message: str, title: str = "driftgate") -> None:
        print(f"::{level} title={_property(title)}::{_data(shorten(message, _ANNOTATION_CHARACTERS))}", flush=True)

    def set_outputs(self, outputs: Mapping[str, str]) -> None:
        lines = []
        for name, value in outputs.items():
            delimiter = os.urandom(16).hex()
            lines += [f"{name}={value}"] if value.isprintable() else [f"{name}<<{delimiter}", value, delimiter]
        self._append("GITHUB_OUTPUT", "".join(f"{line}\n" for line in lines))

    def add_summary(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", markdown)

    def _append(self, variable: str, text: str) -> None:
        if path := self._environ.get(variable):
            with open(path, "a", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
                file.write(text)


def _data(text: str) -> str:
    return visible(text, keep="\n").replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
