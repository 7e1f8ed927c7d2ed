"""Talking to the runner: the log, annotations, step outputs and the job summary."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

from driftgate.compare.changes import SourceLine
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

    def annotate(self, level: Level, message: str, title: str = "driftgate", source: SourceLine | None = None) -> None:
        properties = f"title={_property(title)}"
        if source:
            properties = f"file={_property(source.file)},line={source.line},{properties}"
        print(f"::{level} {properties}::{_data(shorten(message, _ANNOTATION_CHARACTERS))}", flush=True)

    def set_outputs(self, outputs: Mapping[str, str]) -> None:
        text = ""
        for name, value in outputs.items():
            if value.isprintable():
                text += f"{name}={value}\n"
            else:
                delimiter = os.urandom(16).hex()
                text += f"{name}<<{delimiter}\n{value}\n{delimiter}\n"
        self._append("GITHUB_OUTPUT", text)

    def add_summary(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", markdown)

    @contextmanager
    def carrying_on(self, what: str) -> Iterator[None]:
        """One way of reporting that fails takes neither the others nor the verdict with it."""
        try:
            yield
        except (Exception, KeyboardInterrupt) as error:
            self.annotate("error", f"{what} could not be written: {type(error).__name__}: {error}")

    def _append(self, variable: str, text: str) -> None:
        if path := self._environ.get(variable):
            with open(path, "a", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
                file.write(text)


def _data(text: str) -> str:
    return visible(text, keep="\n").replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
