"""A package's trial in two halves: one beside the source server, and one after it."""

import threading
from concurrent.futures import Future
from dataclasses import replace

from driftgate.contract.observation import Observation
from driftgate.errors import EvolutionError
from driftgate.launch.threads import in_background, result_of
from driftgate.observe.observer import Listed
from driftgate.observe.package.choice import ecosystem_of
from driftgate.observe.package.ecosystem import Ecosystem
from driftgate.observe.package.launches import Launches, names_a_package
from driftgate.observe.package.record import Blocked, Obstacle, PackageRecord
from driftgate.observe.package.trial import InstallAttempt, InstallCheck, pack_and_install
from driftgate.observe.plan import Plan
from driftgate.observe.run import Run
from driftgate.text import say

# More builds than this at once would spend the source servers' timeouts.
_BUILDS = threading.Semaphore(2)


class PendingTrial:
    def __init__(self, run: Run, launches: Launches, plan: Plan) -> None:
        """Returns once the project is copied. From then on, the source server may do as it likes to the checkout."""
        self._run = run
        self._launches = launches
        self._plan = plan
        self._ecosystem: Ecosystem | None = None
        self._obstacle: Obstacle | None = None
        self._first: Future[InstallAttempt] | None = None
        try:
            ecosystem = ecosystem_of(run, launches.current)
            ecosystem.area.copy()
            if ecosystem.can_pack_early():
                self._first = self._start_packing(ecosystem)
            self._ecosystem = ecosystem
        except (Blocked, EvolutionError, OSError) as error:
            self._obstacle = _obstacle(error)

    def finish(self, source: Listed, base: Listed | None) -> PackageRecord:
        """The package starts only after the source is done, as the two may share a port or data."""
        try:
            trial = self._concluded(source.seen)
        except (Blocked, EvolutionError, OSError) as error:
            return PackageRecord(self._launches.key, obstacle=_obstacle(error))
        if (trial.fault or trial.without_scripts) and base:
            package = base.spec.package if names_a_package(base.spec) else self._launches.current.package
            launches = Launches(replace(base.spec, package=package))
            plan = replace(self._plan, base_spec=None, base=None)
            return replace(trial, on_base=PendingTrial(base.run, launches, plan).finish(base, None))
        return trial

    def _concluded(self, source: Observation) -> PackageRecord:
        if self._ecosystem is None:
            return PackageRecord(self._launches.key, obstacle=self._obstacle)
        first = result_of(self._first or self._start_packing(self._ecosystem))
        return InstallCheck(self._run, self._ecosystem, self._launches, self._plan, source).conclude(first)

    def _start_packing(self, ecosystem: Ecosystem) -> Future[InstallAttempt]:
        return in_background(lambda: self._pack_and_install(ecosystem))

    def _pack_and_install(self, ecosystem: Ecosystem) -> InstallAttempt:
        with _BUILDS:
            self._run.host.announce(say("Packing and installing {}", self._launches.current.name))
            return pack_and_install(ecosystem, self._launches)


def _obstacle(error: Blocked | EvolutionError | OSError) -> Obstacle:
    if isinstance(error, Blocked):
        return error.obstacle
    if isinstance(error, OSError):
        return Obstacle("other", f"A file of the project could not be read: {error.strerror}.")
    return Obstacle("other", str(error.message))
