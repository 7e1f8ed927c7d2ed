"""Adding what the package's trial showed to a server's result."""

from dataclasses import replace

from driftgate.check.identity.servers import Server
from driftgate.check.request import Request, has_package
from driftgate.contract.observation import Observation
from driftgate.contract.spec import ServerSpec
from driftgate.policy.verdict import ServerResult
from driftgate.repository.trees import Tree


def edits_dependencies(server: Server, files: Tree, live: Observation | None) -> bool:
    if not has_package(server.spec, server.base_spec):
        return False
    from driftgate.observe.package.declared import dependencies_differ

    return dependencies_differ(server.base.origin.read, files.read, server.spec, live)


def with_package_findings(
    result: ServerResult,
    request: Request,
    spec: ServerSpec,
    base_spec: ServerSpec | None,
    answers_for_dependencies: bool,
) -> ServerResult:
    """A drift check answers for a dependency's bad release, and so does a change that edits the dependencies."""
    if result.live is None or not has_package(spec, base_spec):
        return result
    from driftgate.observe.package.findings import judge_package

    trial = judge_package(
        result.live,
        spec,
        base_spec,
        answers_for_dependencies=answers_for_dependencies,
        is_skipped=request.skipped.package,
    )
    changes = [change.on_server(result.server) for change in trial.changes]
    return replace(result, changes=result.changes + changes, notes=[*result.notes, *trial.notes], error=trial.error)
