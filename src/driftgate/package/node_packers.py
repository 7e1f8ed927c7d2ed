"""Which tool packs a Node project, and with which words."""

from dataclasses import dataclass
from pathlib import Path

from driftgate.package.bench import Bench
from driftgate.package.checkout import manifest_in, upwards
from driftgate.package.manifests import PACKAGE_JSON
from driftgate.package.record import Blocked

_SIGNS = {
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}


@dataclass(frozen=True)
class Packer:
    name: str
    command: tuple[str, ...]
    version: str = ""

    def pack(self, output: Path) -> list[str]:
        """Each is told where to write, so nothing has to be read from output that scripts print into."""
        tarball = str(output / "package.tgz")
        if self.name == "bun":
            return [*self.command, "pm", "pack", "--destination", str(output)]
        if self.name != "yarn":
            return [*self.command, "pack", "--pack-destination", str(output)]
        if self.version.startswith("1."):
            return [*self.command, "pack", "--filename", tarball]
        return [*self.command, "pack", "--out", tarball]


def find_packer(bench: Bench) -> Packer:
    name = _packer_in_use(bench.project.folder)
    tool = bench.find_tool(name)
    if name == "npm" and tool:
        return Packer(name, (tool,))

    commands: list[tuple[str, ...]] = []
    if tool:
        commands.append((tool,))
    if name in ("pnpm", "yarn") and (corepack := bench.find_tool("corepack")):
        commands.append((corepack, name))
    # Yarn 1 refuses a project that asks for a later Yarn, and corepack may be unable to fetch one.
    for command in commands:
        done = bench.run([*command, "--version"], bench.copy_of(bench.project.folder))
        if done.status == 0 and done.output.strip():
            return Packer(name, command, done.output.split()[-1])
    raise Blocked("tool", name)


def _packer_in_use(project: Path) -> str:
    for folder in upwards(project):
        declared = str(manifest_in(folder, PACKAGE_JSON).get("packageManager")).partition("@")[0]
        if declared in _SIGNS.values():
            return declared
        for sign, name in _SIGNS.items():
            if (folder / sign).exists():
                return name
    return "npm"
