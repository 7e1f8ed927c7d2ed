"""From the record of a package's trial to findings and warnings. Nothing here runs or reads anything."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from driftgate.compare.changes import CallEvidence, Migration, SchemaChange, change
from driftgate.compare.failures import gist
from driftgate.compare.location import Location
from driftgate.contract.generated import GeneratedCalls
from driftgate.contract.spec import ServerSpec
from driftgate.errors import ErrorCode, EvolutionError
from driftgate.launch.prepare import command_words
from driftgate.observe.observer import with_findings
from driftgate.observe.package.command import command_fault
from driftgate.observe.package.launches import launches_to_try, names_a_package
from driftgate.observe.package.record import Cause, Culprit, Fault, Obstacle, PackageRecord, Stage
from driftgate.observe.plan import Plan
from driftgate.policy.verdict import ServerResult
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
_FAULTY_FILES = {
    "sdist": "The fault is in the sdist: a wheel built from the source is free of it. See what it leaves out.",
    "wheel": "The fault is in the wheel, even without the sdist. Check its files, entry point and dependencies.",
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


def with_package_findings(
    result: ServerResult, trial: PackageRecord | None, spec: ServerSpec, plan: Plan
) -> ServerResult:
    """Where the plan asks for no trial, only the config is judged."""
    is_dropped = not spec.package and plan.base_spec is not None and names_a_package(plan.base_spec)
    if is_dropped:
        description = say("The server's {} is no longer in the config.", "package")
        result = with_findings(result, [change("package-removed", _PACKAGE, description)])
    if spec.package:
        result = replace(result, error=result.error or command_fault(spec))

    launches = launches_to_try(spec, plan.base_spec)
    if launches is None or not plan.tries_package:
        return result
    if trial is None or trial.launches != launches.key:
        return replace(result, error=result.error or _not_tried())

    result = _with_reach(_with_need_for_scripts(_with_faults(result, trial), trial), trial.generated)
    if trial.launch_fault:
        earlier = launches.earlier or launches.current
        result = with_findings(result, [_launch_changed(trial.launch_fault, earlier, launches.current)])
    # A project that stops publishing may have nothing left to pack. The removal is a finding already.
    if trial.obstacle and not (is_dropped and trial.obstacle.cause == "manifest"):
        result = replace(result, error=result.error or _could_not_check(trial.obstacle))
    return with_findings(result, notes=list(_warnings(trial)))


def _with_faults(result: ServerResult, trial: PackageRecord) -> ServerResult:
    """A fault that the base's package has too is the base's, and gets a warning."""
    base = result.live.base if result.live else None
    for culprit in trial.culprits or (None,) if trial.fault else ():
        assert trial.fault is not None
        finding = _broken_by(culprit, trial.fault) if culprit else _broken(trial.fault, trial.faulty_file)
        if base and (base.is_the_change or (base.ran and _has_too(trial.on_base, trial.fault, culprit))):
            result = with_findings(result, notes=[_as_warning(finding, trial.fault)])
        else:
            result = with_findings(result, [finding])
    return result


def _with_need_for_scripts(result: ServerResult, trial: PackageRecord) -> ServerResult:
    """It is a break where the base's package is shown to work without them. Otherwise it may always have been so."""
    if trial.without_scripts is None:
        return result
    on_base = trial.on_base
    if on_base is None or on_base.fault or on_base.obstacle or on_base.without_scripts:
        warning = say("The package works only where install scripts are run. npm 12 blocks them.")
        return with_findings(result, notes=[warning])
    words = "The package now needs install scripts, which npm 12 blocks. Without them it {}"
    finding = change(
        "package-broken",
        _PACKAGE,
        say(words, _failure(trial.without_scripts)),
        values=["without scripts", *_identity(trial.without_scripts)],
        evidence="run",
        call=_evidence(trial.without_scripts, say("the base's package works without them")),
        migration=Migration(say("Publish what the script makes, or make it when the server starts.")),
    )
    return with_findings(result, [finding])


def _with_reach(result: ServerResult, generated: GeneratedCalls | None) -> ServerResult:
    """A drift run has no base, so the package's generated calls are the only ones to tell of."""
    if generated is None:
        return result
    if generated.obstacle:
        note = say("The package got no generated calls: {}", generated.obstacle)
        return replace(result, asides=[*result.asides, note])
    return replace(result, generated=result.generated or generated)


def _has_too(on_base: PackageRecord | None, fault: Fault, culprit: Culprit | None) -> bool:
    if on_base is None or on_base.fault is None or not set(fault.breaks) <= set(on_base.fault.breaks):
        return False
    if culprit and culprit.name not in [other.name for other in on_base.culprits]:
        return False
    return _manner(fault) == _manner(on_base.fault)


def _manner(fault: Fault) -> str:
    """What tells one fault from another. The stage is left out: two installers can meet a fault at different ones."""
    if fault.stage == "behaviour":
        return gist(fault.call.after) if fault.call else ""
    return gist(fault.detail) or fault.stage


def _as_warning(finding: SchemaChange, fault: Fault) -> Sentence:
    warning = say(
        "New installs fail, and the base has that fault too, so it is only a warning. {}", finding.description
    )
    if fault.call is None:
        return warning
    return say("{} It now gives {}", warning, shorten(fault.call.after, _DETAIL_CHARACTERS))


def _warnings(trial: PackageRecord) -> Iterator[Sentence]:
    """What went wrong only once, or goes wrong for the users of some installers only."""
    if trial.failed_once:
        yield say("At its second start the package worked. At its first, it {}", _failure(trial.failed_once))
    if trial.undeclared:
        words = "The package imports {}, which it does not declare. That works under npm, and can fail under {}."
        names = [shorten(name, _NAME_CHARACTERS) for name in trial.undeclared]
        yield say(words, listing(names), "pnpm dlx")
    if trial.culprits and trial.has_shrinkwrap:
        yield say("The package's {} protects only the users of npm 11 and older.", "npm-shrinkwrap.json")


def _broken(fault: Fault, faulty_file: str | None) -> SchemaChange:
    description = say("The package {}", _failure(fault))
    migration = None
    if faulty_file:
        migration = Migration(say(_FAULTY_FILES[faulty_file]))
    elif fault.stage in _ADVICE:
        migration = Migration(say(_ADVICE[fault.stage]))
    if "Exec format error" in fault.detail:
        migration = Migration(say("Begin the command's file with a line such as {}.", "#!/usr/bin/env node"))
    values = _identity(fault)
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
    return change(
        "dependency-broke-package",
        Location("package", name),
        description,
        values=_identity(fault),
        evidence="run",
        call=call,
    )


def _launch_changed(fault: Fault, earlier: ServerSpec, current: ServerSpec) -> SchemaChange:
    words = command_words(earlier.package)
    how = say("{}", shorten(" ".join(words), _DETAIL_CHARACTERS))
    if new_variables := sorted(set(current.env) - set(earlier.env)):
        how = say("{}, without {}", how, listing(new_variables))
    description = say("Started as on the base ({}), the package {}", how, _failure(fault))
    values = [words, _identity(fault)]
    call = _evidence(fault, say("the base's config starts the package in this way"))
    return change("launch-changed", _PACKAGE.below("launch"), description, values=values, evidence="run", call=call)


def _identity(fault: Fault) -> list[str]:
    """Keys a finding's id, so that accepting one fault accepts no other."""
    return [*sorted(fault.breaks), *filter(None, [_manner(fault)])]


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
