"""Running the check that the step's inputs ask for."""

from dataclasses import replace

from driftgate.action.change_and_base import ChangeAndBase
from driftgate.action.events import Target
from driftgate.action.settings import Settings
from driftgate.check.drift import check_drift
from driftgate.check.gate import check_against
from driftgate.check.request import Obtain, Request
from driftgate.policy.verdict import Invocation, Verdict
from driftgate.repository.base import Base


def check(settings: Settings, target: Target, compared: ChangeAndBase, obtain: Obtain) -> Verdict:
    request = request_for(settings, compared, obtain)
    invocation = _invocation(settings, target, compared)
    if compared.base is None:
        return replace(check_drift(request), invocation=invocation)
    return replace(check_against(request, compared.base), invocation=invocation)


def check_again(settings: Settings, compared: ChangeAndBase, verdict: Verdict, base: Base) -> Verdict:
    """Hold the servers that a verdict observed against another base. Nothing is started."""
    observed = {result.server: result.live for result in verdict.results if result.live}
    request = request_for(settings, compared, lambda specs, plans: observed)
    return replace(check_against(request, base), invocation=verdict.invocation)


def request_for(settings: Settings, compared: ChangeAndBase, obtain: Obtain) -> Request:
    return Request(
        compared.files,
        settings.selection,
        obtain,
        fail_on=settings.fail_on,
        template=settings.input("template"),
        checkout=compared.checkout,
        shared_setup=settings.input("setup"),
    )


def _invocation(settings: Settings, target: Target, compared: ChangeAndBase) -> Invocation:
    """The flags with which the author gets the same check on their own machine."""
    base = None
    # In the author's clone, the CLI finds only that clone's default branch by itself.
    if compared.base and target.pull and (target.pull.is_fork or not target.pull.is_onto_default):
        base = compared.base.newest_commit[:12]
    flags = {"--root": compared.folder, **settings.selection.as_flags(), "--base": base, "--fail-on": settings.fail_on}
    return Invocation(settings.selection.name, flags)
