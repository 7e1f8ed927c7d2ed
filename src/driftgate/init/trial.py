"""Starting servers as CI will: in a clean copy of the tracked files, with an empty Python environment."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from driftgate.contract.observation import Outcome
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.init.checkout import Checkout
from driftgate.init.python import OWN_ENVIRONMENT
from driftgate.init.recipe import Recipe, install_script
from driftgate.launch.host import Host
from driftgate.observe.all import observe_all
from driftgate.observe.plan import Plan
from driftgate.text import say

# Shows the latest step while something runs.
Progress = Callable[[], AbstractContextManager[Callable[[str], None] | None]]

CI_TIME_ZONE = "UTC"
# Through these, a trial would read the user's own packages, or write to them.
_POINTS_AT_OWN_PACKAGES = ("PYTHONPATH", "PYTHONHOME", "NODE_PATH", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT")
_NODE_LINE = re.compile(r"\bnp[mx] ")
_WITH_A_DEFAULT = re.compile(r"\$\{(\w+):-")


@dataclass(frozen=True)
class Trial:
    """A place to start servers in."""

    host: Host
    progress: Progress
    python_programs: Path | None = None  # the folder of the empty environment's programs

    def set_up_and_start(self, specs: Sequence[ServerSpec]) -> dict[str, Outcome]:
        """All that a baseline records."""
        with self.progress() as show:
            return observe_all(specs, replace(self.host, progress=show), {})

    def list_only(self, spec: ServerSpec) -> Outcome:
        plans = {spec.name: Plan(makes_calls=False, probes_revisions=False)}
        with self.progress() as show:
            return observe_all([spec], replace(self.host, run_setup=False, progress=show), plans)[spec.name]


def in_place(checkout: Checkout, progress: Progress) -> Trial:
    """The user's own folder and environment, where nothing is installed or built."""
    return Trial(Host(checkout.root, os.environ, run_setup=False), progress)


@contextmanager
def clean_copy(checkout: Checkout, recipes: Sequence[Recipe], progress: Progress) -> Iterator[Trial]:
    install = install_script(recipes, checkout.root)
    with tempfile.TemporaryDirectory(prefix="driftgate-init-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        copy = scratch / "copy" / checkout.top.name
        checkout.copy_to(copy)

        environment = scratch / "python"
        _create_environment(environment, with_pip=_may_use_pip(recipes, install))
        programs = _programs_folder(environment)

        host = Host(
            copy / checkout.root.relative_to(checkout.top),
            _variables_that_ci_has(recipes),
            setup=install,
            env_overrides={
                "PATH": os.pathsep.join([str(programs), str(scratch / "bin"), os.environ.get("PATH", os.defpath)]),
                "VIRTUAL_ENV": str(environment),
                "TZ": CI_TIME_ZONE,
                # A tool that is installed "globally" goes away with the copy.
                "NPM_CONFIG_PREFIX": str(scratch),
                "UV_TOOL_DIR": str(scratch / "tools"),
                "UV_TOOL_BIN_DIR": str(scratch / "bin"),
            },
        )
        (scratch / "lib").mkdir()  # npx expects it under the prefix
        yield Trial(host, progress, programs)


def _may_use_pip(recipes: Sequence[Recipe], install: str | None) -> bool:
    """Adding pip takes seconds. Without it, though, a script that calls pip would find the user's."""
    if "pip install" in (install or ""):
        return True
    for recipe in recipes:
        setup = recipe.spec.setup or ""
        if f". {OWN_ENVIRONMENT}/bin/activate" in setup:
            continue
        if any("pip" in line or not _NODE_LINE.search(line) for line in setup.splitlines()):
            return True
    return False


def _create_environment(folder: Path, *, with_pip: bool) -> None:
    # An environment that the user has activated is likeliest to have the version that the project needs.
    python = sys.executable
    if os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX"):
        python = shutil.which("python") or python

    command = [python, "-m", "venv", str(folder)]
    if not with_pip:
        command.append("--without-pip")
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        message = say("{} could not create an environment to try the server in.", python)
        advice = say("Install its {} module, or skip the clean trial with {}.", "venv", "--no-setup")
        raise EvolutionError("SETUP_FAILED", message, suggestion=advice, log=done.stdout + done.stderr)


def _programs_folder(environment: Path) -> Path:
    return Path(sysconfig.get_path("scripts", "venv", vars={"base": str(environment)}))


def _variables_that_ci_has(recipes: Sequence[Recipe]) -> dict[str, str]:
    left_out = set(_POINTS_AT_OWN_PACKAGES)
    # CI will get the `dummy` of `${API_KEY:-dummy}`, and not the user's key.
    for recipe in recipes:
        for value in recipe.spec.env.values():
            left_out.update(_WITH_A_DEFAULT.findall(value))
    return {name: value for name, value in os.environ.items() if name not in left_out}
