"""The first trial: finding, for each server, a recipe that works in a clean copy.

`detect` guesses the recipes, `trial` runs one, `remedies` mends it, and `faults` explains it when nothing helps.
`laptop` then fits it to this machine, and `proof` holds the second trial.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.errors import EvolutionError
from driftgate.init import faults, laptop
from driftgate.init.checkout import Checkout, relative
from driftgate.init.detect import is_workspace
from driftgate.init.recipe import Recipe
from driftgate.init.remedies import remedied
from driftgate.init.trial import Progress, Trial, clean_copy, in_place
from driftgate.text import say

_ATTEMPTS_PER_GUESS = 5


@dataclass(frozen=True)
class Found:
    recipe: Recipe
    contract: Contract


@dataclass(frozen=True)
class Search:
    checkout: Checkout
    sets_up: bool  # false for --no-setup, which tries servers in the user's own folder
    progress: Progress
    announce: Callable[[str], None]
    warn: Callable[[str], None]

    def servers(self, guesses: dict[Path, list[Recipe]]) -> list[Found]:
        """The project's server or, in a monorepo, each one that starts."""
        root = self.checkout.root
        found: list[Found] = []
        failures: dict[Path, EvolutionError] = {}
        for folder, recipes in guesses.items():
            if not recipes:
                continue
            outcome = self._first_that_works(recipes)
            if isinstance(outcome, EvolutionError):
                failures[folder] = outcome
                continue
            found.append(_under_a_free_name(outcome, found))
            if folder == root and not is_workspace(self.checkout, root):
                break

        if not found and not failures:
            message = say("No MCP server that runs from the source was found in {}.", root)
            raise EvolutionError("NO_SERVER", message, suggestion=faults.NAME_THE_COMMAND)
        if not found:
            raise next(iter(failures.values()))
        for folder, failure in failures.items():
            self.warn(say("The project in {} is left out. {}", relative(folder, root), str(failure)))
        return [self._fitted_to_laptop(server) for server in found]

    def configured_server(self, recipe: Recipe) -> Found:
        """A server whose settings are the user's own. Only its install, which is the workflow's, may be mended."""
        outcome = self._with_remedies(recipe, keeps_settings=True)
        if isinstance(outcome, EvolutionError):
            raise outcome
        return outcome

    def place_for(self, recipes: Sequence[Recipe]) -> AbstractContextManager[Trial]:
        if self.sets_up and any(recipe.spec.command for recipe in recipes):
            return clean_copy(self.checkout, recipes, self.progress)
        return nullcontext(in_place(self.checkout, self.progress))

    def observations(self, recipes: Sequence[Recipe], trial: Trial) -> dict[str, Observation]:
        """Raises an error that says why, if a server is not fit to be recorded."""
        outcomes = trial.set_up_and_start([recipe.spec for recipe in recipes])
        observations = {}
        for recipe in recipes:
            outcome = outcomes[recipe.spec.name]
            is_set_up = not isinstance(outcome, EvolutionError) or outcome.code != "SETUP_FAILED"
            if is_set_up and (need := faults.hidden_need(self.checkout, recipe, trial)):
                raise need
            if isinstance(outcome, EvolutionError):
                raise self._explained(recipe, outcome)
            if emptiness := faults.empty_listing(self.checkout, recipe, outcome.contract):
                raise emptiness
            observations[recipe.spec.name] = outcome
        return observations

    def _first_that_works(self, guesses: list[Recipe]) -> Found | EvolutionError:
        failures = []
        broken_set_ups = []
        for guess in guesses:
            set_up = (guess.install, guess.spec.setup)
            if set_up in broken_set_ups:
                continue
            outcome = self._with_remedies(guess)
            # A later guess that happens to start would be some other program, and would hide the cause.
            if isinstance(outcome, Found) or outcome.code in ("UNTRACKED_FILE", "NO_TOOLS"):
                return outcome
            if outcome.code == "SETUP_FAILED":
                broken_set_ups.append(set_up)
            failures.append(outcome)

        telling = [failure for failure in failures if failure.code != "COMMAND_NOT_FOUND"]
        return (telling or failures)[0]

    def _with_remedies(self, recipe: Recipe, *, keeps_settings: bool = False) -> Found | EvolutionError:
        outcome = self._attempt(recipe)
        for _ in range(_ATTEMPTS_PER_GUESS - 1):
            if isinstance(outcome, Found):
                break
            mended = remedied(self.checkout, recipe, outcome)
            if mended is None or (keeps_settings and mended.spec != recipe.spec):
                break
            recipe = mended
            outcome = self._attempt(recipe)
        return outcome

    def _attempt(self, recipe: Recipe) -> Found | EvolutionError:
        self.announce(f"Trying {_described(recipe)}")
        with self.place_for([recipe]) as trial:
            try:
                return Found(recipe, self.observations([recipe], trial)[recipe.spec.name].contract)
            except EvolutionError as error:
                return error

    def _explained(self, recipe: Recipe, error: EvolutionError) -> EvolutionError:
        if not self.sets_up or not recipe.spec.command:
            return error
        return faults.explained(self.checkout, recipe, error)

    def _fitted_to_laptop(self, server: Found) -> Found:
        if not self.sets_up:
            return server
        return replace(server, recipe=laptop.adapted(self.checkout, server.recipe, server.contract, self.progress))


def _described(recipe: Recipe) -> str:
    spec = recipe.spec
    text = str(spec.command or spec.url)
    if spec.cwd:
        text += f" in {spec.cwd}"
    if recipe.is_url_guessed:
        text += f" at {spec.url}"
    return text


def _under_a_free_name(server: Found, others: list[Found]) -> Found:
    taken = {other.recipe.spec.name.casefold() for other in others}
    spec = server.recipe.spec
    name = spec.name
    number = 1
    while name.casefold() in taken:
        number += 1
        name = f"{spec.name}-{number}"
    return replace(server, recipe=replace(server.recipe, spec=replace(spec, name=name)))
