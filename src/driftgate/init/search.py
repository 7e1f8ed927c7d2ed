"""The first trial: finding, for each server, a recipe that works in a clean copy.

`detect` guesses the recipes, `trial` runs one, `remedies` mends it, and `faults` explains it when nothing helps.
`widening` then gets the server to offer all that it can, and `proof` holds the second trial.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation, Outcome
from driftgate.errors import EvolutionError
from driftgate.init import faults
from driftgate.init.detect import is_workspace, root_is_a_server
from driftgate.init.installing import self_installing
from driftgate.init.manual import Manual, read_manual
from driftgate.init.project_files import ProjectFiles, relative
from driftgate.init.recipe import Found, Recipe
from driftgate.init.remedies import Remedies, StartAttempt, variables_named_in
from driftgate.init.trial import Progress, Trial, clean_copy, in_place
from driftgate.init.widening import Widening
from driftgate.text import listing, say

_ATTEMPTS_PER_GUESS = 12
_TIMEOUTS_PER_GUESS = 3


@dataclass(frozen=True)
class Search:
    checkout: ProjectFiles
    sets_up: bool  # false for --no-setup, which tries servers in the user's own folder
    progress: Progress
    announce: Callable[[str], None]
    warn: Callable[[str], None]

    def servers(self, guesses: dict[Path, list[Recipe]]) -> list[Found]:
        """The project's server or, in a monorepo, each one that starts. Each is as the config will spell it."""
        root = self.checkout.root
        found: list[Found] = []
        failures: dict[Path, EvolutionError] = {}
        for folder, recipes in guesses.items():
            if not recipes:
                continue
            try:
                entries = self._first_that_works(recipes)
            except EvolutionError as error:
                if folder == root and root_is_a_server(self.checkout):
                    raise
                failures[folder] = error
                continue
            for entry in entries:
                found.append(_under_a_free_name(entry, found))
            if folder == root and not is_workspace(self.checkout, root):
                break

        if not found and not failures:
            message = say("No MCP server that runs from the source was found in {}.", root)
            raise EvolutionError("NO_SERVER", message, suggestion=faults.NAME_THE_COMMAND)
        if not found:
            raise next(iter(failures.values()))
        for folder, failure in failures.items():
            self.warn(say("The project in {} is left out. {}", relative(folder, root), str(failure)))
        return found

    def configured_server(self, recipe: Recipe) -> Found:
        """A server whose settings are the user's own. Only its install, which is the workflow's, may be mended."""
        (server,) = self._first_that_works([recipe])
        return server

    def place_for(self, recipes: Sequence[Recipe]) -> AbstractContextManager[Trial]:
        if self.sets_up and any(recipe.spec.command for recipe in recipes):
            return clean_copy(self.checkout, recipes, self.progress)
        return in_place(self.checkout, self.progress)

    def as_written(self, recipe: Recipe) -> Recipe:
        return self_installing(self.checkout, recipe) if self.sets_up else recipe

    def fit_to_record(self, recipe: Recipe, outcome: Outcome) -> Observation:
        """Raises an error that says why, if the server is not."""
        if isinstance(outcome, EvolutionError):
            raise self._explained(recipe, outcome)
        if emptiness := faults.empty_listing(self.checkout, recipe, outcome.contract):
            raise emptiness
        return outcome

    def _first_that_works(self, guesses: list[Recipe]) -> list[Found]:
        failures = []
        with ExitStack() as cleanup:
            workshop = _Workshop(self, cleanup)
            for guess in guesses:
                outcome = self._with_remedies(guess, workshop)
                if isinstance(outcome, Found):
                    return list(self._entries(guess, outcome, workshop))
                # A later guess that happens to start would be some other program, and would hide the cause.
                if outcome.code in ("UNTRACKED_FILE", "NO_TOOLS"):
                    raise outcome
                failures.append(outcome)
        telling = [failure for failure in failures if failure.code != "COMMAND_NOT_FOUND"]
        raise (telling or failures)[0]

    def _with_remedies(self, guess: Recipe, workshop: "_Workshop") -> Found | EvolutionError:
        """Depth first, so that remedies add up. The failure that is reported is never that of a mere hunch."""
        remedies = Remedies(self.checkout, read_manual(self.checkout, guess.folder), workshop.usage)
        waiting = [StartAttempt(guess)]
        tried: list[StartAttempt] = []
        failures: list[tuple[StartAttempt, EvolutionError]] = []
        timeouts = 0
        while waiting and len(tried) < _ATTEMPTS_PER_GUESS:
            attempt = waiting.pop(0)
            is_repeated = any(attempt.starts_like(other) for other in tried)
            if is_repeated or (attempt.is_hunch and timeouts >= _TIMEOUTS_PER_GUESS):
                continue
            tried.append(attempt)
            self.announce(f"Trying {_described(attempt.recipe, guess)}")
            outcome = workshop.look(attempt.recipe, is_patient=attempt.is_patient)
            if isinstance(outcome, Contract):
                return Found(attempt.recipe, outcome)
            timeouts += outcome.code == "TIMEOUT"
            failures.append((attempt, outcome))
            waiting = sorted([*remedies.after(attempt, outcome), *waiting], key=lambda next_one: next_one.lateness)

        # What went wrong over HTTP says more than the last wait for an answer on stdio.
        founded = [failure for failure in reversed(failures) if not failure[0].is_hunch]
        attempt, error = max(founded, key=lambda failure: failure[0].recipe.is_url_guessed)
        return self._explained(attempt.recipe, error)

    def _entries(self, guess: Recipe, server: Found, workshop: "_Workshop") -> Iterator[Found]:
        if guess.keeps_settings:
            # Its listed calls are compared between the two trials too.
            outcome = workshop.trial_for(server.recipe).observe(server.recipe.spec)
            yield replace(server, contract=self.fit_to_record(server.recipe, outcome).contract)
        elif not server.recipe.spec.command:
            yield server
        else:
            manual = read_manual(self.checkout, guess.folder)
            for entry in Widening(manual, workshop.look).entries(server, guess.spec.env):
                yield self._reaching_furthest(entry, manual, workshop) if self.sets_up else entry

    def _reaching_furthest(self, entry: Found, manual: Manual, workshop: "_Workshop") -> Found:
        """Some servers ask for a variable only once a tool is called. It is kept if calls then get further."""
        server = self._with_reach(entry, workshop)
        refusals = "\n".join(each.reason for each in server.reach.unreached) if server.reach else ""
        if not server.reach or not (variables := variables_named_in(refusals, entry.recipe, manual)):
            return server
        recipe = entry.recipe.with_variables(variables)
        if isinstance(contract := workshop.look(recipe), Contract):
            other = self._with_reach(Found(recipe, contract), workshop)
            if other.reach and other.reach.reached > server.reach.reached and other.reach.of >= server.reach.of:
                return other
        return server

    def _with_reach(self, server: Found, workshop: "_Workshop") -> Found:
        written = self.as_written(server.recipe)
        return Found(written, server.contract, workshop.trial_for(written).reach(written.spec, server.contract))

    def _explained(self, recipe: Recipe, error: EvolutionError) -> EvolutionError:
        if not self.sets_up or not recipe.spec.command or error.code in ("UNTRACKED_FILE", "NO_TOOLS"):
            return error
        return faults.explained(self.checkout, recipe, error)


class _Workshop:
    """Holds one copy at a time. Recipes that differ only in how they start the server share it, and its install."""

    def __init__(self, search: Search, cleanup: ExitStack) -> None:
        self._search = search
        self._cleanup = cleanup
        self._current: tuple[object, Trial] | None = None
        self._broken_set_ups: dict[object, EvolutionError] = {}

    def trial_for(self, written: Recipe) -> Trial:
        """Raises the error of a set-up that fails."""
        set_up = (written.tools, written.install, written.spec.setup, written.spec.cwd)
        if set_up in self._broken_set_ups:
            raise self._broken_set_ups[set_up]
        if self._current is None or self._current[0] != set_up:
            self._cleanup.close()
            self._current = None
            trial = self._cleanup.enter_context(self._search.place_for([written]))
            for failure in trial.set_up([written.spec]).values():
                if failure.code == "SETUP_FAILED":
                    self._broken_set_ups[set_up] = failure
                raise failure
            self._current = (set_up, trial)
        return self._current[1]

    def look(self, recipe: Recipe, *, is_patient: bool = False) -> Contract | EvolutionError:
        checkout, written = self._search.checkout, self._search.as_written(recipe)
        try:
            trial = self.trial_for(written)
        except EvolutionError as error:
            return error
        if need := faults.hidden_need(checkout, recipe, written, trial):
            return need
        outcome = trial.look(written.spec, is_patient=is_patient)
        if isinstance(outcome, EvolutionError):
            return outcome
        return faults.empty_listing(checkout, recipe, outcome) or outcome

    def usage(self, recipe: Recipe) -> str:
        written = self._search.as_written(recipe.with_arguments(["--help"]))
        return self.trial_for(written).usage(written.spec)


def _described(recipe: Recipe, guess: Recipe) -> str:
    spec = recipe.spec
    text = str(spec.command or spec.url)
    if spec.cwd:
        text += f" in {spec.cwd}"
    if recipe.is_url_guessed:
        text += f" at {spec.url}"
    if added := [name for name in spec.env if name not in guess.spec.env]:
        text += f" with {listing(added, 3)}"
    if recipe.install and recipe.install != guess.install:
        text += f", after {recipe.install[-1].command}"
    return text


def _under_a_free_name(server: Found, others: list[Found]) -> Found:
    taken = {other.recipe.spec.name.casefold() for other in others}
    name = server.recipe.spec.name
    number = 1
    while name.casefold() in taken:
        number += 1
        name = f"{server.recipe.spec.name}-{number}"
    return server.named(name)
