"""Installing each server and tool in an environment of its own. This is the only step that needs the network."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.releases import (
    AS_OF,
    DRIFTGATE_HOME,
    PEERS,
    ROOT,
    SERVERS,
    TRACKER,
    TRACKER_HOME,
    UV,
    UV_HOME,
    WHEELS,
    Release,
)

Command = list[str | Path]


def main() -> None:
    if shutil.which("npm") is None:
        sys.exit("The benchmarks need Node 20 or later, with npm, on PATH.")
    _ensure(UV_HOME, [_venv(UV_HOME), [sys.executable, "-m", "pip", "--python", UV_HOME, "install", "-q", UV]])
    for release in (*SERVERS, *PEERS):
        _ensure(release.home, _recipe(release))
    _ensure_requirements(TRACKER_HOME, TRACKER / "requirements.txt", "--exclude-newer", AS_OF)
    _ensure_wheels()
    _ensure_requirements(DRIFTGATE_HOME, ROOT / "requirements" / "runtime.txt", "--require-hashes")
    with tempfile.TemporaryDirectory() as folder:
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
        subprocess.run(build, cwd=ROOT, check=True)
        wheel = next(Path(folder).glob("*.whl"))
        subprocess.run(_pip(DRIFTGATE_HOME, "--no-deps", "--no-cache", "--reinstall", wheel), check=True)


def _recipe(release: Release) -> list[Command]:
    if release.registry == "npm":
        options = ["--before", AS_OF, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel", "error"]
        return [["npm", "install", "--prefix", release.home, *options, f"{release.package}@{release.version}"]]
    wanted = [f"{release.package}=={release.version}", *release.constraints]
    return [_venv(release.home), _pip(release.home, "--exclude-newer", AS_OF, *wanted)]


def _venv(home: Path) -> Command:
    return [sys.executable, "-m", "venv", "--without-pip", home]


def _pip(home: Path, *arguments: str | Path) -> Command:
    return [UV_HOME / "bin" / "uv", "pip", "install", "-q", "--compile-bytecode", "--python", home, *arguments]


def _ensure_requirements(home: Path, requirements: Path, *options: str) -> None:
    _ensure(home, [_venv(home), _pip(home, *options, "-r", requirements)], requirements.read_text())


def _ensure_wheels() -> None:
    requirements = TRACKER / "requirements.txt"
    download: Command = [sys.executable, "-m", "pip", "download", "-q", "-d", WHEELS, "-r", requirements, "hatchling"]
    _ensure(WHEELS, [download], requirements.read_text())


def _ensure(home: Path, recipe: list[Command], inputs: str = "") -> None:
    """Build the environment afresh unless this very recipe built it."""
    stamp, wanted = home / "recipe.txt", f"{sys.version}\n{recipe}\n{inputs}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing {home.name}", file=sys.stderr)
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    for command in recipe:
        subprocess.run(command, check=True)
    stamp.write_text(wanted)


if __name__ == "__main__":
    main()
