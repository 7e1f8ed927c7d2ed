"""Captures a set of servers: their setups in turn, and then the servers side by side."""

import contextlib
import gc
import os
import socket
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from driftgate.capture.descendants import adopting_orphans
from driftgate.capture.launch import Launch, address_of, prepare, shown_url
from driftgate.capture.process import Child, Children
from driftgate.capture.setup_script import run_setup
from driftgate.capture.spec import Host, Plan, ServerSpec
from driftgate.contract.model import Contract, era_of
from driftgate.contract.observation import Observation
from driftgate.errors import EvolutionError
from driftgate.text import say

Outcome = Observation | EvolutionError

# More than this at once would spend each other's timeouts.
_AT_ONCE = max(8, os.cpu_count() or 1)
_IMPORT_LOCK = threading.Lock()


def capture_all(specs: Sequence[ServerSpec], host: Host, plans: Mapping[str, Plan] = {}) -> dict[str, Outcome]:
    """A server that answers in another era than its baseline's is also asked whether it still answers that one."""
    outcomes: dict[str, Outcome] = {}
    launches = []
    for spec in specs:
        try:
            launches.append(prepare(spec, host))
        except EvolutionError as error:
            outcomes[spec.name] = error
    children = Children(host)
    with adopting_orphans(host.user):
        try:
            outcomes |= _failed_setups(launches, host, children) if host.run_setup else {}
            ready = [launch for launch in launches if launch.spec.name not in outcomes]
            outcomes |= _side_by_side(ready, host, children, plans)
        finally:
            children.stop_all()
    return {spec.name: outcomes[spec.name] for spec in specs}


def _failed_setups(launches: list[Launch], host: Host, children: Children) -> dict[str, Outcome]:
    finished: dict[object, EvolutionError | None] = {}

    def failure_of(script: str | None, launch: Launch, identity: object) -> EvolutionError | None:
        if script and identity not in finished:
            _announce(host, say("Setting up {}", launch.spec.name))
            try:
                run_setup(script, launch, host, children)
                finished[identity] = None
            except EvolutionError as error:
                finished[identity] = launch.redactor.error(error)
        return finished.get(identity)

    failed: dict[str, Outcome] = {}
    for launch in launches:
        script = launch.spec.setup
        shared_failure = failure_of(host.setup, replace(launch, cwd=host.root), "shared")
        if failure := shared_failure or failure_of(script, launch, (script, launch.cwd, frozenset(launch.env.items()))):
            failed[launch.spec.name] = failure
    return failed


def _side_by_side(
    launches: list[Launch], host: Host, children: Children, plans: Mapping[str, Plan]
) -> dict[str, Outcome]:
    """The main thread only waits, so an interrupt finds it free to stop every child."""
    outcomes: dict[str, Outcome] = {}
    defects: list[BaseException] = []
    slots = threading.Semaphore(_AT_ONCE)

    def capture_in_turn(queue: list[Launch]) -> None:
        for launch in queue:
            name = launch.spec.name
            try:
                with slots:
                    _announce(host, say("Starting {}" if launch.argv else "Connecting to {}", name))
                    baseline = plans.get(name, Plan()).baseline
                    contract = _capture(launch, children, baseline.protocol_version if baseline else None)
                    outcomes[name] = Observation(launch.redactor.contract(contract))
            except EvolutionError as error:
                outcomes[name] = launch.redactor.error(error)
            except BaseException as defect:
                defects.append(defect)

    # Servers that listen on one port take turns, or one would be captured in place of another.
    queues: dict[object, list[Launch]] = {}
    for launch in launches:
        address = address_of(launch.url) if launch.url and launch.argv else None
        queues.setdefault(address[1] if address else launch.spec.name, []).append(launch)
    threads = [threading.Thread(target=capture_in_turn, args=(queue,), daemon=True) for queue in queues.values()]
    for thread in threads:
        thread.start()
    for thread in threads:
        # With no timeout, Windows would not deliver Ctrl-C.
        while thread.is_alive():
            thread.join(0.2)
    if defects:
        raise defects[0]
    return outcomes


def _capture(launch: Launch, children: Children, baseline_revision: str | None) -> Contract:
    with _running(launch, children) as child:
        _import_sdk()
        from driftgate.capture import dialogue

        contract = dialogue.list_server(launch, child)
        if baseline_revision is None or era_of(baseline_revision) == era_of(contract.protocol_version or ""):
            return contract
        if launch.url is not None:
            return replace(contract, also_answers=dialogue.revision_answered(launch, child, baseline_revision))
    # A stdio server may keep to the era of its first request, so the probe needs a new process.
    with _running(launch, children) as child:
        return replace(contract, also_answers=dialogue.revision_answered(launch, child, baseline_revision))


@contextlib.contextmanager
def _running(launch: Launch, children: Children) -> Iterator[Child | None]:
    if not launch.argv:
        yield None
        return
    if launch.url is not None:
        _refuse_if_taken(launch.url)
    child = children.start(launch.argv, launch, speaks_stdio=launch.url is None)
    try:
        yield child
    except EvolutionError as error:
        error.log = child.final_log()
        raise
    finally:
        child.stop()


def _refuse_if_taken(url: str) -> None:
    address = address_of(url)
    assert address is not None
    try:
        socket.create_connection(address, timeout=1).close()
    except OSError:
        return
    raise EvolutionError(
        "ADDRESS_IN_USE",
        say("Something already answers on {}, and it would be checked in place of this server.", shown_url(url)),
        suggestion=say("Stop it, choose another port, or leave out {} to check what is running.", "command"),
    )


def _import_sdk() -> None:
    """This takes about a second, which the server spends starting. Collecting garbage meanwhile would add to it."""
    with _IMPORT_LOCK:
        if "driftgate.capture.dialogue" in sys.modules:
            return
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            import driftgate.capture.dialogue  # noqa: F401
        finally:
            gc.freeze()
            if was_enabled:
                gc.enable()


def _announce(host: Host, line: str) -> None:
    if host.progress is not None:
        host.progress(line)
