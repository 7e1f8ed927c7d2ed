"""Further attempts: what a failed start's own output, and the project's manual, say that the recipe lacks."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from driftgate.errors import EvolutionError
from driftgate.init import python
from driftgate.init.laptop import installed_requirement
from driftgate.init.manual import Manual, harmless_value, modes_in_usage
from driftgate.init.project_files import ProjectFiles, joined
from driftgate.init.recipe import Recipe, ShellLine
from driftgate.init.trial import announced_url
from driftgate.init.widening import SWITCH, useful_variables
from driftgate.launch.secrets import names_a_secret
from driftgate.text import say
from driftgate.toolchains.launchers import words_of
from driftgate.toolchains.manifests import node_bins

# The server ran, and gave no answer on stdio.
SILENT = ("TIMEOUT", "SERVER_EXITED")
MISSING_MODULE = re.compile(r"No module named '?(\w+)")

_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")
_OF_A_CONNECTION = ("_URL", "_URI", "_HOST", "_USER", "_USERNAME", "_EMAIL")
_ASKS_FOR_A_VARIABLE = re.compile(r"KeyError|required|missing|not set|must be set|please set|variable", re.IGNORECASE)
_OLDER_SDK = "mcp<2"
_USES_WHAT_IS_GONE = re.compile(r"No module named 'mcp\.|from 'mcp[.']|'Server' object has no attribute")
_MOST_MODES = 4
_MOST_DOCUMENTED_STARTS = 2


@dataclass(frozen=True)
class StartAttempt:
    recipe: Recipe
    is_hunch: bool = False  # nothing that the server said points to it
    has_new_arguments: bool = False
    is_patient: bool = False  # waits for an answer on stdio, even once the server has announced an address

    @property
    def lateness(self) -> tuple[bool, bool, bool]:
        """stdio comes first: it needs no port, and it is what most users of a package get. A long wait comes last."""
        is_over_http = self.recipe.is_url_guessed
        return self.is_patient, is_over_http, (self.is_patient or is_over_http) and self.is_hunch

    def starts_like(self, other: "StartAttempt") -> bool:
        return self._start == other._start

    @property
    def _start(self) -> object:
        return self.recipe.spec, self.recipe.install, self.is_patient


@dataclass
class Remedies:
    checkout: ProjectFiles
    manual: Manual
    read_usage: Callable[[Recipe], str]
    _usage: str | None = field(default=None, init=False)

    def after(self, attempt: StartAttempt, error: EvolutionError) -> list[StartAttempt]:
        """The attempts that may get past the error, the likeliest first."""
        attempts = self._for_what_it_says(attempt, error)
        if older := _on_the_older_sdk(attempt.recipe, error):
            attempts.insert(0, replace(attempt, recipe=older, is_hunch=True))
        return attempts

    def _for_what_it_says(self, attempt: StartAttempt, error: EvolutionError) -> list[StartAttempt]:
        recipe = attempt.recipe
        if error.code == "SETUP_FAILED":
            mended = _with_stale_lock(recipe, error) or _without_build(self.checkout, recipe)
        else:
            mended = _with_undeclared_import(recipe, error) or _at_the_older_endpoint(recipe, error)
        if mended:
            return [] if recipe.keeps_settings and mended.spec != recipe.spec else [replace(attempt, recipe=mended)]

        is_hopeless = error.code in ("SETUP_FAILED", "UNTRACKED_FILE", "COMMAND_NOT_FOUND", "LAUNCH_FAILED")
        if is_hopeless or MISSING_MODULE.search(error.log) or not recipe.spec.command or attempt.is_patient:
            return []
        # A server that ended with an error may be naming something that it could not reach.
        if not recipe.spec.url and was_still_running(error) and (url := announced_url(error.log)):
            return list(self._for_an_http_server(attempt, url, error))
        if recipe.keeps_settings:
            return []
        named = variables_named_in(f"{error.message}\n{error.log}", recipe, self.manual)
        if named and error.code != "TIMEOUT":
            # In "give a token, or turn on OAuth", the switch is another way in, and it needs settings of its own.
            without_switches = {name: value for name, value in named.items() if not SWITCH.search(name)}
            return [replace(attempt, recipe=recipe.with_variables(each)) for each in (without_switches, named) if each]
        # A failure that names a documented flag is likeliest to be cured by the documented arguments.
        flags = {word for words in self.manual.arguments for word in words if word.startswith("--")}
        if any(flag in error.log for flag in flags):
            documented = sorted(self._as_documented(attempt), key=lambda other: not other.has_new_arguments)
            return [*documented, *self._in_other_modes(attempt, error)]
        if error.code in SILENT and not recipe.spec.url:
            return [*self._in_other_modes(attempt, error), *self._as_documented(attempt)]
        return [*self._as_documented(attempt), *self._in_other_modes(attempt, error)]

    def _for_an_http_server(self, attempt: StartAttempt, url: str, error: EvolutionError) -> Iterator[StartAttempt]:
        recipe = attempt.recipe
        if not recipe.keeps_settings:
            yield from self._in_other_modes(attempt, error)
            for name in self.manual.all_variables:
                if re.search("TRANSPORT(_TYPE|_MODE)?$", name):
                    yield replace(attempt, recipe=recipe.with_variables({name: "stdio"}), is_hunch=True)
            warning = say("The server speaks HTTP and gave no answer on stdio, so the config has its {}.", "url")
            over_http = replace(recipe, spec=replace(recipe.spec, url=url), is_url_guessed=True)
            yield replace(attempt, recipe=over_http.with_warning(warning))
        yield replace(attempt, is_patient=True)

    def _in_other_modes(self, attempt: StartAttempt, error: EvolutionError) -> Iterator[StartAttempt]:
        if attempt.has_new_arguments or attempt.recipe.spec.url or error.code not in SILENT:
            return
        if self._usage is None:
            self._usage = self.read_usage(attempt.recipe)
        words = words_of(attempt.recipe.spec.command)
        modes = dict.fromkeys([*self.manual.modes, *modes_in_usage(f"{error.log}\n{self._usage}")])
        for mode in [mode for mode in modes if not set(mode) <= set(words)][:_MOST_MODES]:
            yield StartAttempt(attempt.recipe.with_arguments(mode), is_hunch=True, has_new_arguments=True)

    def _as_documented(self, attempt: StartAttempt) -> Iterator[StartAttempt]:
        recipe = attempt.recipe
        groups = [useful_variables(group, recipe) for group in self.manual.variables]
        for variables in list(filter(None, groups))[:1]:
            yield replace(attempt, recipe=recipe.with_variables(variables), is_hunch=True)
        if attempt.has_new_arguments:
            return
        words = words_of(recipe.spec.command)
        for arguments in self.manual.arguments[:_MOST_DOCUMENTED_STARTS]:
            if new := [word for word in arguments if word not in words]:
                yield StartAttempt(recipe.with_arguments(new), is_hunch=True, has_new_arguments=True)


def was_still_running(error: EvolutionError) -> bool:
    return error.code == "TIMEOUT" or error.server_lives_on


def _with_stale_lock(recipe: Recipe, error: EvolutionError) -> Recipe | None:
    if "needs to be updated" not in error.log or "--locked" not in error.log:
        return None
    install = tuple(replace(step, command=step.command.replace("--locked", "--frozen")) for step in recipe.install)
    if install == recipe.install:
        return None

    spec = replace(recipe.spec, command=str(recipe.spec.command).replace("--locked", "--frozen"))
    warning = "uv.lock is out of date, so the set-up uses it with --frozen. After `uv lock`, change that to --locked."
    return replace(recipe, spec=spec, install=install).with_warning(warning)


def _without_build(checkout: ProjectFiles, recipe: Recipe) -> Recipe | None:
    """For a project that holds only built files. With any source beside them, they could go stale unseen."""
    entries = [joined(recipe.folder, file) for file in node_bins(recipe.folder).values()]
    if not recipe.spec.setup or not entries or not checkout.has(entries[0]) or entries[0].parent == recipe.folder:
        return None

    built = recipe.folder / entries[0].relative_to(recipe.folder).parts[0]
    for file in checkout.files_in(recipe.folder):
        is_source = file.suffix in (".ts", ".mts", ".tsx") and ".d" not in file.suffixes
        is_other_code = file.suffix in (".js", ".mjs", ".cjs") and not file.is_relative_to(built)
        if is_source or is_other_code:
            return None

    install = tuple(replace(step, command=f"{step.command} --ignore-scripts") for step in recipe.install)
    warning = say("The build fails, and there is no source to build, so the check runs {} as committed.", built.name)
    return replace(recipe, spec=replace(recipe.spec, setup=None), install=install).with_warning(warning)


def _at_the_older_endpoint(recipe: Recipe, error: EvolutionError) -> Recipe | None:
    url = recipe.spec.url or ""
    if not recipe.is_url_guessed or error.code != "HTTP_ERROR" or not url.endswith("/mcp"):
        return None
    return replace(recipe, spec=replace(recipe.spec, url=url.removesuffix("/mcp") + "/sse"))


def _on_the_older_sdk(recipe: Recipe, error: EvolutionError) -> Recipe | None:
    """A server that was written for `mcp` 1, and does not say so, now gets version 2 and dies of it."""
    last = recipe.install[-1].command if recipe.install else ""
    is_unlocked = last.startswith(("pip install", "uv pip install"))
    if recipe.keeps_settings or not is_unlocked or _OLDER_SDK in last or not _USES_WHAT_IS_GONE.search(error.log):
        return None
    held = replace(recipe.install[-1], command=f"{last} {shlex.quote(_OLDER_SDK)}")
    warning = say(
        "A fresh install is broken already: it gets {}, on which the server does not start. The set-up asks for {}. "
        "Move that into the project's own dependencies, so that your users get it too.",
        "mcp 2",
        _OLDER_SDK,
    )
    return replace(recipe, install=(*recipe.install[:-1], held)).with_warning(warning)


def _with_undeclared_import(recipe: Recipe, error: EvolutionError) -> Recipe | None:
    """For a script that has no manifest at all. In a project that has one, that is the place to add it."""
    module = MISSING_MODULE.search(error.log)
    declares_dependencies = any("==" not in step.command for step in recipe.install)
    if module is None or declares_dependencies or not python.needs_environment(recipe.spec, recipe.folder):
        return None
    requirement = installed_requirement(module[1])
    if requirement is None:
        return None

    step = ShellLine(recipe.folder, f"pip install {shlex.quote(requirement)}")
    if step in recipe.install:
        return None
    warning = say("No file declares {}, so the set-up installs {}, as you have it.", module[1], requirement)
    return replace(recipe, install=(*recipe.install, step)).with_warning(warning)


def variables_named_in(failure: str, recipe: Recipe, manual: Manual) -> dict[str, str]:
    """The variables that a failure seems to ask for, each with a harmless value."""
    documented = useful_variables(manual.all_variables, recipe)
    variables = {}
    for line in failure.splitlines():
        for name in _VARIABLE.findall(line):
            is_wanted = names_a_secret(name) or name.endswith(_OF_A_CONNECTION) or _ASKS_FOR_A_VARIABLE.search(line)
            if name in documented:
                variables[name] = documented[name]
            elif is_wanted and not name.startswith("ERR_") and not name.endswith("_NOT_FOUND"):
                variables |= useful_variables({name: harmless_value(name, "")}, recipe)
    return variables
