"""A Node project's workspace as CI will see it: its root, its manager, and the order in which to build it."""

from pathlib import Path

from driftgate.contract.items import object_at
from driftgate.init.checkout import Checkout
from driftgate.init.manifests import read_package_json
from driftgate.toolchains import node_managers
from driftgate.toolchains.manifests import PACKAGE_JSON
from driftgate.toolchains.workspaces import node_needs, node_workspace


def workspace_root(checkout: Checkout, folder: Path) -> Path:
    """The folder where the project's dependencies are installed."""
    root = node_workspace(folder).root
    if root.is_relative_to(checkout.top):
        return root
    return folder


def manager_of(checkout: Checkout, folder: Path) -> node_managers.Manager:
    return node_managers.manager_of(workspace_root(checkout, folder), checkout.has)


def members(checkout: Checkout, root: Path) -> dict[str, Path]:
    """The folder of each package below the root of a workspace, by its name."""
    found = {}
    for member in node_workspace(root).members:
        if root in member.parents and checkout.has(member / PACKAGE_JSON):
            found[str(read_package_json(member).get("name"))] = member
    return found


def dependency_names(folder: Path) -> list[str]:
    package = read_package_json(folder)
    return [*node_needs(package), *object_at(package, "devDependencies")]


def build_order(checkout: Checkout, folder: Path) -> list[Path]:
    """The project and the siblings that it needs, each after what it depends on."""
    siblings = members(checkout, workspace_root(checkout, folder))
    order = []
    seen = set()

    def visit(project: Path) -> None:
        seen.add(project)
        for name in dependency_names(project):
            if name in siblings and siblings[name] not in seen:
                visit(siblings[name])
        order.append(project)

    visit(folder)
    return order
