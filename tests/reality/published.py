"""Published servers: how each is installed and started, with dummy credentials."""

import datetime
import json
import subprocess
from typing import NamedTuple

from reality.installs import node_home, python_home


class Published(NamedTuple):
    package: str
    version: str
    program: str  # for Node the script inside the package, and for Python the console script; then its arguments
    env: dict = {}
    pins: tuple = ()  # the dependencies of a Python release's day

    @property
    def is_node(self):
        return self.program.split()[0].endswith(("js", "cjs", "mjs"))

    def at(self, version, *pins):
        return self._replace(version=version, pins=pins or self.pins)

    def install(self):
        name = "-".join([self.package.split("/")[-1], self.version, *self.pins]).replace("=", "").replace("<", "")
        if self.is_node:
            return node_home(name, f"{self.package}@{self.version}", "--before", self._day_after_release())
        return python_home(name, f"{self.package}=={self.version}", *self.pins)

    def command(self):
        program, *arguments = self.program.split()
        if self.is_node:
            return ["node", str(self.install() / "node_modules" / self.package / program), *arguments]
        return [str(self.install() / "bin" / program), *arguments]

    def _day_after_release(self):
        return DAYS[self.package, self.version]


DAYS = {}
