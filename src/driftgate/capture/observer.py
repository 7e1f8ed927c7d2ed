"""Decides how often a server is started, and what each start is asked."""

from collections.abc import Sequence
from dataclasses import replace

from driftgate.capture.server import Server, import_sdk
from driftgate.capture.spec import Plan
from driftgate.contract.calls import ListedCall
from driftgate.contract.model import era_of
from driftgate.contract.observation import Observation


def observe(server: Server, plan: Plan) -> Observation:
    contract = replay(server, ()).contract
    revision = plan.baseline.protocol_version if plan.baseline else None
    if revision is None or era_of(revision) == era_of(contract.protocol_version or ""):
        return Observation(contract)
    from driftgate.capture import dialogue

    with server.started() as started:
        answered = dialogue.revision_answered(started.launch, started.child, revision)
    return Observation(replace(contract, also_answers=answered))


def replay(server: Server, calls: Sequence[ListedCall]) -> Observation:
    with server.started(for_calls=bool(calls)) as started:
        import_sdk()
        from driftgate.capture import dialogue

        return Observation(started.launch.redactor.contract(dialogue.list_server(started.launch, started.child)))
