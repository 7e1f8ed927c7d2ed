"""Whether a server's folder is packed as a Python project or as a Node one."""

from pathlib import Path

from driftgate.capture.run import Run
from driftgate.capture.spec import ServerSpec
from driftgate.contract.items import object_at
from driftgate.package.bench import Bench
from driftgate.package.checkout import node_project, python_project
from driftgate.package.command import read_command
from driftgate.package.ecosystem import Ecosystem
from driftgate.package.manifests import PACKAGE_JSON, PYPROJECT, manifest_in
from driftgate.package.node import Node
from driftgate.package.python import Python
from driftgate.package.record import Blocked


def ecosystem_of(run: Run, spec: ServerSpec) -> Ecosystem:
    folder = run.launch(spec).cwd.resolve()
    has_python = (folder / PYPROJECT).is_file() or (folder / "setup.py").is_file()
    has_node = (folder / PACKAGE_JSON).is_file()
    if has_node and (not has_python or _is_nodes(folder, read_command(spec).program)):
        return Node(Bench(run, spec, node_project(folder)))
    if has_python:
        return Python(Bench(run, spec, python_project(folder)))
    raise Blocked("manifest", spec.cwd or ".")


def _is_nodes(folder: Path, program: str) -> bool:
    """Many projects have both manifests, one of them only for their tools or for a wrapper."""
    pyproject = manifest_in(folder, PYPROJECT)
    if program == "python" or program in object_at(pyproject, "project", "scripts"):
        return False
    manifest = manifest_in(folder, PACKAGE_JSON)
    name = str(manifest.get("name"))
    if program == "node" or program in object_at(manifest, "bin"):
        return True
    if "bin" in manifest and program in (name, name.rpartition("/")[2]):
        return True
    return not ("project" in pyproject or "build-system" in pyproject or (folder / "setup.py").is_file())
