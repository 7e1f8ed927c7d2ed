"""The second trial: all the servers together, as they will be written, in another clean copy."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from driftgate.contract.masking import differing_paths, mask
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.errors import EvolutionError
from driftgate.init.faults import untracked_suspects
from driftgate.init.project_files import joined
from driftgate.init.recipe import Found, Recipe
from driftgate.init.search import Search
from driftgate.init.trial import CI_TIME_ZONE, Trial
from driftgate.observe.all import with_observers_findings
from driftgate.observe.plan import Plan
from driftgate.policy.verdict import ServerResult
from driftgate.text import listing, say
from driftgate.toolchains.launchers import words_of

_FAR_TIME_ZONE = "Asia/Tokyo"


@dataclass(frozen=True)
class Proof:
    servers: list[Found]
    varying: list[str]  # the places that differ from one start to the next, as `ignore-paths` spells them


def prove_new(search: Search, first: Sequence[Found]) -> Proof:
    """Each server's package is tried too, and becomes a setting if it passes."""
    recipes = [with_package(search, server.recipe) for server in first]
    plan = Plan(tries_package=True)
    servers = []
    varying = []
    with search.place_for(recipes) as trial:
        specs = [recipe.spec for recipe in recipes]
        second = trial.set_up_and_observe(specs, {spec.name: plan for spec in specs})
        for server, recipe in zip(first, recipes, strict=True):
            seen = search.fit_to_record(recipe, second[recipe.spec.name])
            contract = seen.contract
            recipe = _with_package_only_if_sound(recipe, seen, plan)
            # Two copies show what a build stamps in. A restart shows what the server keeps between starts.
            places = differing_paths(server.contract, contract)
            recipe, on_restart = _restarted(trial, recipe, contract)
            varying += places + on_restart
            servers.append(replace(server, recipe=_with_doubts(search, recipe), contract=contract))
    return Proof(servers, list(dict.fromkeys(varying)))


def with_package(search: Search, recipe: Recipe) -> Recipe:
    """The recipe with its `package` set, if that can be tried. What gets packed is the project in its `cwd`."""
    if recipe.folder != joined(search.checkout.root, recipe.spec.cwd):
        return replace(recipe, package=None)
    if not search.sets_up:
        return recipe
    return replace(recipe, spec=replace(recipe.spec, package=recipe.package))


def _with_package_only_if_sound(recipe: Recipe, seen: Observation, plan: Plan) -> Recipe:
    if not recipe.spec.package:
        return recipe
    result = with_observers_findings(ServerResult(recipe.spec.name, live=seen), recipe.spec, plan)
    if result.changes:
        fault = result.changes[0]
        advice = fault.migration.suggestion if fault.migration else ""
        warning = say("What you publish is broken already. {}. {}", fault.description.rstrip("."), advice)
    elif result.error:
        warning = say("{}", result.error.message)
    else:
        return replace(recipe, warnings=(*recipe.warnings, *result.notes))
    return replace(recipe, spec=replace(recipe.spec, package=None)).with_warning(warning)


def prove_configured(search: Search, first: Sequence[Found], ignored: Sequence[str]) -> Proof:
    """For servers whose config stays as it is. Each start makes its listed calls, so there is no restart."""
    recipes = [server.recipe for server in first]
    with search.place_for(recipes) as trial:
        specs = [recipe.spec for recipe in recipes]
        second = trial.set_up_and_observe(specs, {spec.name: Plan() for spec in specs})

    servers = []
    varying = []
    for server in first:
        observation = search.fit_to_record(server.recipe, second[server.recipe.spec.name])
        varying += differing_paths(mask(server.contract, ignored), mask(observation.contract, ignored))
        recipe = replace(server.recipe, warnings=(*server.recipe.warnings, *observation.warnings))
        servers.append(Found(recipe, observation.contract))
    return Proof(servers, list(dict.fromkeys(varying)))


def _restarted(trial: Trial, recipe: Recipe, contract: Contract) -> tuple[Recipe, list[str]]:
    """The places that differ at another start. If only the time zone makes them differ, the recipe fixes that."""

    def differences(start: Recipe) -> list[str]:
        outcome = trial.look(start.spec, is_patient=True, known=contract)
        if isinstance(outcome, EvolutionError):
            raise outcome
        return differing_paths(contract, outcome)

    if "TZ" in recipe.spec.env or trial.run.side is None or not recipe.spec.command:
        return recipe, differences(recipe)
    far_away = differences(recipe.with_variables({"TZ": _FAR_TIME_ZONE}))
    if not far_away:
        return recipe, []
    if places := differences(recipe):
        return recipe, places
    differs_here = tuple(place for place in recipe.differs_here if place not in far_away)
    return replace(recipe.with_variables({"TZ": CI_TIME_ZONE}), differs_here=differs_here), []


def _with_doubts(search: Search, recipe: Recipe) -> Recipe:
    """Adds a warning for each thing that may yet differ in CI."""
    if recipe.differs_here:
        causes = untracked_suspects(search.checkout, recipe) or ["an untracked file", "your installed versions"]
        warning = say(
            "In your folder the listing differs from a clean copy's, at {}. The baseline is the clean copy's. "
            "Look at {}.",
            listing(list(recipe.differs_here)),
            listing(causes),
        )
        recipe = recipe.with_warning(warning)

    for word in words_of(recipe.spec.command):
        if os.path.isabs(word) and os.path.isfile(word):
            recipe = recipe.with_warning(say("The command names {}, which CI may not have.", word))
    return recipe
