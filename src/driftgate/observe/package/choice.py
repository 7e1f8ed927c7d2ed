"""Whether a server's folder is packed as a Python project or as a Node one."""

from pathlib import Path

from driftgate.contract.items import object_at
from driftgate.contract.spec import ServerSpec
from driftgate.observe.package.build_area import BuildArea
from driftgate.observe.package.command import read_command
from driftgate.observe.package.ecosystem import Ecosystem
from driftgate.observe.package.node import Node
from driftgate.observe.package.python import Python
from driftgate.observe.package.record import Blocked
from driftgate.observe.run import Run
from driftgate.toolchains.manifests import PACKAGE_JSON, PYPROJECT, manifest_in
from driftgate.toolchains.workspaces import node_project, python_project


def ecosystem_of(run: Run, spec: ServerSpec) -> Ecosystem:
    folder = run.launch(spec).cwd.resolve()
    has_python = (folder / PYPROJECT).is_file() or (folder / "setup.py").is_file()
    has_node = (folder / PACKAGE_JSON).is_file()
    if has_node and (not has_python or _is_nodes(folder, read_command(spec).program)):
        return Node(BuildArea(run, spec, node_project(folder)))
    if has_python:
        return Python(BuildArea(run, spec, python_project(folder)))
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
