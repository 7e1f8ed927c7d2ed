"""From the record of a package's trial to findings and warnings. Nothing here runs or reads anything."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from driftgate.compare.changes import CallEvidence, Migration, SchemaChange, change
from driftgate.compare.location import Location
from driftgate.contract.observation import Observation
from driftgate.contract.spec import ServerSpec
from driftgate.errors import ErrorCode, EvolutionError
from driftgate.launch.prepare import command_words
from driftgate.observe.package.command import command_fault
from driftgate.observe.package.launches import Launches, launches_to_try, names_a_package
from driftgate.observe.package.record import Cause, Culprit, Fault, Obstacle, Stage, Trial, read_trial
from driftgate.text import Sentence, listing, say, shorten

_PACKAGE = Location("package")
_DETAIL_CHARACTERS = 300
_NAME_CHARACTERS = 100

_FAILURES: dict[Stage, str] = {
    "pack": "cannot be packed",
    "install": "cannot be installed",
    "command": "installs no such command",
    "start": "does not start",
    "behaviour": "fails where the source works",
}
_ADVICE: dict[Stage, str] = {
    "pack": "Make the project build from a clean checkout, and for Python from its sdist too.",
    "install": "Check that each dependency is published, in a version that you allow. Name a private index in env.",
    "command": "Check the entry point, and that its file is built by the setup or while packing.",
}


@dataclass(frozen=True)
class _Excuse:
    code: ErrorCode
    message: str
    advice: str


_EXCUSES: dict[Cause, _Excuse] = {
    "registry": _Excuse(
        "REGISTRY_UNREACHABLE",
        "the registry could not be reached: {}",
        "Run the check again, or correct the registry's address and credentials.",
    ),
    "tool": _Excuse("PACKER_NOT_FOUND", "{} was not found.", "Install it in the setup."),
    "manifest": _Excuse(
        "INVALID_CONFIG",
        "there is no readable pyproject.toml or package.json in {}.",
        "Set the server's cwd to the folder of the project that is published.",
    ),
    "slow": _Excuse("PACKAGE_NOT_CHECKED", "{} did not finish in time.", "Run the check again."),
    "versions": _Excuse(
        "PACKAGE_NOT_CHECKED",
        "it fails on the newest dependencies ({}), and the source's versions cannot be installed to learn why.",
        "Bring the source's environment up to date with the declared dependencies.",
    ),
    "other": _Excuse("PACKAGE_NOT_CHECKED", "{}", "Correct that, and run the check again."),
}


@dataclass
class PackageVerdict:
    changes: list[SchemaChange] = field(default_factory=list)
    notes: list[Sentence] = field(default_factory=list)
    error: EvolutionError | None = None  # could not check


def judge_package(
    observation: Observation,
    spec: ServerSpec,
    base_spec: ServerSpec | None,
    *,
    answers_for_dependencies: bool,
    is_skipped: bool = False,
) -> PackageVerdict:
    """`is_skipped` says that the user asked for no trial, so only the config is judged."""
    verdict = PackageVerdict()
    is_dropped = not spec.package and base_spec is not None and names_a_package(base_spec)
    if is_dropped:
        description = say("The server's {} is no longer in the config.", "package")
        verdict.changes.append(change("package-removed", _PACKAGE, description))
    if spec.package:
        verdict.error = command_fault(spec)

    launches = launches_to_try(spec, base_spec)
    if launches is None or is_skipped:
        return verdict
    trial = read_trial(observation.package)
    if trial is None or trial.launches != launches.key:
        verdict.error = verdict.error or _not_tried()
        return verdict

    _add_findings(verdict, trial, launches, answers_for_dependencies)
    verdict.notes.extend(_warnings(trial))
    # A project that stops publishing may have nothing left to pack. The removal is a finding already.
    if trial.obstacle and not (is_dropped and trial.obstacle.cause == "manifest"):
        verdict.error = verdict.error or _could_not_check(trial.obstacle)
    return verdict


def _add_findings(verdict: PackageVerdict, trial: Trial, launches: Launches, answers_for_dependencies: bool) -> None:
    if trial.fault and not trial.culprits:
        verdict.changes.append(_broken(trial.fault))
    elif trial.fault:
        for culprit in trial.culprits:
            finding = _broken_by(culprit, trial.fault)
            if answers_for_dependencies:
                verdict.changes.append(finding)
            else:
                verdict.notes.append(_as_warning(finding, trial.fault))
    if trial.launch_fault:
        earlier = launches.earlier or launches.current
        verdict.changes.append(_launch_changed(trial.launch_fault, earlier, launches.current))


def _as_warning(finding: SchemaChange, fault: Fault) -> Sentence:
    words = "New installs fail. This change leaves the dependencies alone, so that is only a warning. {}"
    warning = say(words, finding.description)
    if fault.call is None:
        return warning
    return say("{} It now gives {}", warning, shorten(fault.call.after, _DETAIL_CHARACTERS))


def _warnings(trial: Trial) -> Iterator[Sentence]:
    """What goes wrong for the users of some installers only."""
    if trial.undeclared:
        words = "The package imports {}, which it does not declare. That works under npm, and can fail under {}."
        names = [shorten(name, _NAME_CHARACTERS) for name in trial.undeclared]
        yield say(words, listing(names), "pnpm dlx")
    if trial.needs_scripts:
        yield say("The package works only where install scripts are run. npm 12 blocks them.")
    if trial.culprits and trial.has_shrinkwrap:
        yield say("The package's {} protects only the users of npm 11 and older.", "npm-shrinkwrap.json")


def _broken(fault: Fault) -> SchemaChange:
    description = say("The package {}", _failure(fault))
    migration = None
    if fault.stage in _ADVICE:
        migration = Migration(say(_ADVICE[fault.stage]))
    if "Exec format error" in fault.detail:
        migration = Migration(say("Begin the command's file with a line such as {}.", "#!/usr/bin/env node"))
    # The stage stays out of the id, since two installers can meet one fault at different stages.
    values = sorted(fault.breaks)
    call = _evidence(fault, say("the source server works"))
    return change(
        "package-broken", _PACKAGE, description, values=values, evidence="run", call=call, migration=migration
    )


def _broken_by(culprit: Culprit, fault: Fault) -> SchemaChange:
    name = shorten(culprit.name, _NAME_CHARACTERS)
    working = shorten(f"{name} {culprit.working}", 2 * _NAME_CHARACTERS)
    newest = shorten(f"{name} {culprit.newest}", 2 * _NAME_CHARACTERS)
    words = "The package works with {}. Users now get {}, and then it {}"
    description = say(words, working, newest, _failure(fault))
    call = _evidence(fault, say("the package works with {}", working))
    return change("dependency-broke-package", Location("package", name), description, evidence="run", call=call)


def _launch_changed(fault: Fault, earlier: ServerSpec, current: ServerSpec) -> SchemaChange:
    words = command_words(earlier.package)
    how = say("{}", shorten(" ".join(words), _DETAIL_CHARACTERS))
    if new_variables := sorted(set(current.env) - set(earlier.env)):
        how = say("{}, without {}", how, listing(new_variables))
    description = say("Started as on the base ({}), the package {}", how, _failure(fault))
    values = [words, sorted(fault.breaks)]
    call = _evidence(fault, say("the base's config starts the package in this way"))
    return change("launch-changed", _PACKAGE.below("launch"), description, values=values, evidence="run", call=call)


def _evidence(fault: Fault, before: Sentence) -> CallEvidence:
    """The listed call that fails. A fault that shows without any call has no tool."""
    if fault.call is None:
        return CallEvidence(None, {}, before, say("the package {}", _failure(fault)))
    return fault.call


def _failure(fault: Fault) -> Sentence:
    """The end of a sentence whose subject is the package."""
    failure = say(_FAILURES[fault.stage])
    if len(fault.breaks) > 1:
        failure = say(f"{{}}, in {len(fault.breaks)} places. The first", failure)
    if fault.call:
        return say("{}: a call to {}.", failure, shorten(fault.call.tool or "", _NAME_CHARACTERS))
    if not fault.detail:
        return say("{}.", failure)
    return say("{}: {}", failure, shorten(fault.detail, _DETAIL_CHARACTERS))


def _could_not_check(obstacle: Obstacle) -> EvolutionError:
    excuse = _EXCUSES[obstacle.cause]
    reason = say(excuse.message, shorten(obstacle.subject, _DETAIL_CHARACTERS))
    message = say("The package could not be checked: {}", reason)
    return EvolutionError(excuse.code, message, suggestion=say(excuse.advice), log=obstacle.log)


def _not_tried() -> EvolutionError:
    message = say("The config asks for a trial of the package, and the snapshot does not record one.")
    advice = say("Use the {} output of this action, from a run on the same pull request.", "snapshot-path")
    return EvolutionError("PACKAGE_NOT_CHECKED", message, suggestion=advice)
