"""One package's trial: pack it, install it, start it, and if it fails, learn whose fault that is."""

from dataclasses import dataclass, replace
from typing import Literal

from driftgate.contract.model import REVISIONS
from driftgate.contract.observation import Observation
from driftgate.observe.base.launch import as_users_have_it
from driftgate.observe.package import blame, differences
from driftgate.observe.package.command import read_command
from driftgate.observe.package.ecosystem import Ecosystem, Install, Versions
from driftgate.observe.package.generated import GeneratedCheck
from driftgate.observe.package.launches import Launches
from driftgate.observe.package.record import MAX_ENTRIES, Blocked, Culprit, Failed, Fault, PackageRecord
from driftgate.observe.package.starting import Starter
from driftgate.observe.plan import Plan
from driftgate.observe.run import Run


@dataclass(frozen=True)
class InstallAttempt:
    pins: Versions
    install: Install | None = None
    failure: Failed | None = None


def pack_and_install(ecosystem: Ecosystem, launches: Launches) -> InstallAttempt:
    """The part of a trial that needs nothing from the source server."""
    try:
        ecosystem.pack()
    except Failed as failure:
        return InstallAttempt({}, failure=failure)
    return _installed(ecosystem, read_command(launches.current).extras, {})


def _installed(ecosystem: Ecosystem, extras: tuple[str, ...], pins: Versions) -> InstallAttempt:
    try:
        return InstallAttempt(pins, ecosystem.install(extras, pins))
    except Failed as failure:
        return InstallAttempt(pins, failure=failure)


class InstallCheck:
    """The rest of a trial, which holds the install to the source server."""

    def __init__(self, run: Run, ecosystem: Ecosystem, launches: Launches, plan: Plan, source: Observation) -> None:
        self._run = run
        self._ecosystem = ecosystem
        self._launches = launches
        self._extras = read_command(launches.current).extras
        revision = source.contract.protocol_version
        if revision not in REVISIONS:
            revision = launches.current.protocol
        self._starter = Starter(run, ecosystem, revision)
        self._generated = GeneratedCheck(run, launches.current, plan, source)
        self._expected_now = differences.of_the_source(source, plan)
        self._expected_by_base = differences.of_the_base(source, plan)

    def conclude(self, first: InstallAttempt) -> PackageRecord:
        trial = replace(self._examined(first), generated=self._generated.reach)
        if trial.fault and not trial.culprits:
            return replace(trial, faulty_file=self._faulty_file(trial.fault))
        return trial

    def _faulty_file(self, fault: Fault) -> Literal["sdist", "wheel"] | None:
        """The fault is the sdist's if a wheel that is built straight from the source does not have it."""
        if fault.stage == "install":
            return None
        try:
            if not self._ecosystem.pack_without_sdist():
                return None
            failure = self._started(_installed(self._ecosystem, self._extras, {})).failure
        except (Failed, Blocked):
            return None
        if failure is None or fault.stage == "pack":
            return "sdist"
        return "wheel" if failure.fault == fault else None

    def _examined(self, first: InstallAttempt) -> PackageRecord:
        trial = PackageRecord(self._launches.key)
        attempt = self._started(first)
        # Such a script often runs the project's tests, so it is only run when the package needs it.
        if attempt.failure and self._ecosystem.prepare_for_publishing():
            attempt = self._started(pack_and_install(self._ecosystem, self._launches))

        if attempt.failure and attempt.install and attempt.failure.fault.stage != "command":
            # A start or a call can fail by chance.
            fault, attempt = attempt.failure.fault, self._started(replace(attempt, failure=None))
            if attempt.failure is None:
                trial = replace(trial, failed_once=fault)

        if attempt.failure:
            trial, attempt = self._with_blame(trial, attempt, attempt.failure)
        if attempt.install is None:
            return trial
        if attempt.failure is None:
            return self._with_other_users(trial, attempt.install, attempt.pins)
        if self._has_lost_a_flag(attempt.install, attempt.failure):
            return replace(trial, fault=None, launch_fault=trial.fault)
        if attempt.failure.fault.stage == "behaviour":
            # Whoever accepts this fault has not thereby accepted another.
            launch_fault = self._launch_fault(attempt.install, attempt.pins)
            if launch_fault and not _is_part_of(launch_fault, attempt.failure.fault):
                return replace(trial, launch_fault=launch_fault)
        return trial

    def _with_other_users(self, trial: PackageRecord, install: Install, pins: Versions) -> PackageRecord:
        """This install works. Adds how those fare who start the package in the base's way, or use another installer."""
        undeclared = tuple(self._ecosystem.undeclared_imports(install)[:MAX_ENTRIES])
        trial = replace(trial, undeclared=undeclared, has_shrinkwrap=self._ecosystem.has_shrinkwrap(install))
        try:
            trial = replace(trial, launch_fault=self._launch_fault(install, pins))
            return replace(trial, without_scripts=self._fault_without_scripts(pins))
        except Blocked as blocked:
            return replace(trial, obstacle=blocked.obstacle)

    def _has_lost_a_flag(self, install: Install, failure: Failed) -> bool:
        """Whether the package is sound, and only refuses a flag that the config has kept from the base."""
        if failure.fault.stage != "start" or not self._launches.is_the_bases:
            return False
        options = read_command(self._launches.current).options
        flags = [option.partition("=")[0] for option in options if option.startswith("-")]
        if not any(flag in failure.fault.detail for flag in flags):
            return False
        return self._starter.starts_without_arguments(install, self._launches.current)

    def _fault_without_scripts(self, pins: Versions) -> Fault | None:
        try:
            attempt = InstallAttempt(pins, self._ecosystem.install_without_scripts(pins))
        except Failed as failed:
            return failed.fault
        # A start or a call can fail by chance, so a failure must show twice.
        failure = self._started(attempt).failure and self._started(attempt).failure
        return failure.fault if failure else None

    def _started(self, attempt: InstallAttempt) -> InstallAttempt:
        if attempt.install is None:
            return attempt
        try:
            self._starter.hold(attempt.install, self._launches.current, self._expected_now)
            self._starter.hold_to_generated_calls(attempt.install, self._launches.current, self._generated)
        except Failed as failure:
            return replace(attempt, failure=failure)
        return attempt

    def _with_blame(
        self, trial: PackageRecord, newest: InstallAttempt, failure: Failed
    ) -> tuple[PackageRecord, InstallAttempt]:
        """The trial with its fault, and the attempt on the source's versions if there was cause for one."""
        trial = replace(trial, fault=failure.fault)
        if failure.fault.stage in ("pack", "command"):
            return trial, newest

        source_versions = self._ecosystem.source_versions()
        newest_versions = self._versions_of(newest, failure)
        suspects = blame.suspects(source_versions, newest_versions, failure.log)
        if not suspects:
            return trial, newest

        def attempt_holding(held: list[str]) -> InstallAttempt:
            released = set(suspects) - set(held)
            pins = {name: versions for name, versions in source_versions.items() if name not in released}
            return self._started(_installed(self._ecosystem, self._extras, pins))

        pinned = attempt_holding(suspects)
        if pinned.install is None and newest.install is not None:
            raise Blocked("versions", failure.fault.detail, _detail_of(pinned))
        if pinned.install is None:
            return trial, newest
        if pinned.failure:
            return replace(trial, fault=pinned.failure.fault), pinned

        culprits = []
        for name in blame.culprits(suspects, lambda held: attempt_holding(held).failure is None):
            culprits.append(_culprit(name, source_versions[name], newest_versions[name]))
        return replace(trial, culprits=tuple(culprits)), pinned

    def _versions_of(self, attempt: InstallAttempt, failure: Failed) -> Versions:
        if attempt.install is None:
            return self._ecosystem.versions_sought(failure.log)
        return self._ecosystem.installed_versions(attempt.install)

    def _launch_fault(self, install: Install, pins: Versions) -> Fault | None:
        """Starts an install that is known to start, in the way that the base's config does."""
        if self._launches.earlier is None:
            return None
        earlier = as_users_have_it(self._launches.earlier, self._launches.current, self._run)
        expectation = self._expected_by_base
        extras = read_command(earlier).extras
        try:
            if extras != self._extras:
                install = self._ecosystem.install(extras, pins)
            try:
                self._starter.hold(install, earlier, [expectation])
            except Blocked as blocked:
                if blocked.code != "SETUP_FAILED":
                    raise
                # The base's `before-calls` needs files that the change has moved, which users never see.
                without_calls = replace(expectation, contract=replace(expectation.contract, calls=None))
                self._starter.hold(install, earlier, [without_calls])
        except Failed as failure:
            return failure.fault
        return None


def _is_part_of(fault: Fault, other: Fault) -> bool:
    return fault.stage == other.stage and set(fault.breaks) <= set(other.breaks)


def _culprit(name: str, working: frozenset[str], newest: frozenset[str]) -> Culprit:
    # A version that both sides have beside the others is not the difference.
    return Culprit(name, " and ".join(sorted(working - newest or working)), " and ".join(sorted(newest - working)))


def _detail_of(attempt: InstallAttempt) -> str:
    if attempt.failure is None:
        return ""
    return attempt.failure.fault.detail
