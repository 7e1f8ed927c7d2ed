"""Adding what the package's trial showed to a server's result."""

from dataclasses import replace

from driftgate.capture.spec import ServerSpec
from driftgate.check.request import Request, has_package
from driftgate.policy.verdict import ServerResult
from driftgate.repository.base import Base


def with_package_findings(
    result: ServerResult, request: Request, spec: ServerSpec, base_spec: ServerSpec | None, base: Base | None
) -> ServerResult:
    """`base` is `None` in a drift check."""
    if result.live is None or not has_package(spec, base_spec):
        return result
    from driftgate.package.declared import dependencies_differ
    from driftgate.package.findings import judge_package

    edits_dependencies = base is not None and dependencies_differ(
        base.origin.read, request.files.read, spec, result.live
    )
    trial = judge_package(
        result.live,
        spec,
        base_spec,
        is_drift=base is None,
        edits_dependencies=edits_dependencies,
        is_skipped=request.skipped.package,
    )
    changes = [change.on_server(result.server) for change in trial.changes]
    return replace(result, changes=result.changes + changes, notes=[*result.notes, *trial.notes], error=trial.error)
