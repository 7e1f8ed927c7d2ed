"""Saying why a server is not fit to be recorded, in terms of what to do about it."""

import os
import re
import shlex
import shutil
from pathlib import Path

from driftgate.contract.model import Contract
from driftgate.errors import EvolutionError
from driftgate.init import python
from driftgate.init.manifests import read_text
from driftgate.init.project_files import SOURCE_SUFFIXES, ProjectFiles, joined, relative
from driftgate.init.recipe import Recipe
from driftgate.init.remedies import MISSING_MODULE, SILENT, was_still_running
from driftgate.init.trial import Trial
from driftgate.launch.side import PROGRAMS
from driftgate.text import Sentence, listing, say
from driftgate.toolchains.launchers import words_of

NAME_THE_COMMAND = say("You can name its command: {}.", 'driftgate init --command "python server.py"')

_SERVES_HTTP = re.compile(r"streamable.?http|SSEServerTransport|transport=.(sse|http)|HTTPServer|\.listen\(", re.I)
_DEFAULTS_TO_STDIO = re.compile(r"default ?[=:] ?.stdio")
# A log names these whenever it shows a traceback or a build.
_MADE_BY_SET_UP = re.compile(r"node_modules|\.?venv|__pycache__|.*\.egg-info|dist|build|\.driftgate.*")


def hidden_need(checkout: ProjectFiles, recipe: Recipe, written: Recipe, trial: Trial) -> EvolutionError | None:
    """What the settings name and a clean copy lacks. A server may start without it, and list less."""
    spec = recipe.spec
    words = words_of(spec.command)
    for word in [*words, *spec.env.values()]:
        path = word.rpartition("=")[2]
        here = joined(joined(checkout.root, spec.cwd), path)
        there = joined(joined(trial.run.host.root, spec.cwd), path)
        is_a_path = "/" in path or os.path.isfile(here)
        if is_a_path and os.path.exists(here) and not os.path.exists(there):
            return _needs_untracked(checkout, [here])

    is_bare = bool(words) and os.path.basename(words[0]) == words[0]
    if is_bare and trial.run.side and python.needs_environment(spec, recipe.folder):
        program = words_of(written.spec.command)[0]
        if program != words[0]:
            program = str(joined(trial.run.host.root, spec.cwd) / program)
        if not shutil.which(program, path=trial.run.side.python / PROGRAMS):
            message = say("The command {} is not among what the project installs, so CI will lack it.", words[0])
            advice = say("Add what provides it to {} or {}.", "pyproject.toml", "requirements.txt")
            return EvolutionError("COMMAND_NOT_FOUND", message, suggestion=advice)
    return None


def empty_listing(checkout: ProjectFiles, recipe: Recipe, contract: Contract) -> EvolutionError | None:
    if contract.tools or contract.prompts or contract.resources or contract.resource_templates:
        return None
    message = say("The server starts, but lists no tools, prompts or resources, so a check would guard nothing.")
    advice = say(
        "If a variable or a flag turns its tools on, give it with {} or {}. A dummy key often does.",
        "--env NAME=value",
        "--command",
    )
    return EvolutionError("NO_TOOLS", message, suggestion=_with_suspects(advice, checkout, recipe))


def explained(checkout: ProjectFiles, recipe: Recipe, error: EvolutionError) -> EvolutionError:
    """The failure of a start in a clean copy, with its likeliest cause."""
    if files := _untracked_in_log(checkout, error.log):
        failure = _needs_untracked(checkout, files)
        failure.log = error.log
        return failure
    advice = _with_suspects(_advice(checkout, recipe, error), checkout, recipe)
    return EvolutionError(error.code, error.message, suggestion=advice, log=error.log)


def untracked_suspects(checkout: ProjectFiles, recipe: Recipe) -> list[str]:
    """The untracked files that the project's code speaks of."""
    code = _code_of(checkout, recipe)
    suspects = []
    for file in _untracked(checkout):
        is_loaded_by_a_library = file.name == ".env" and "dotenv" in code
        if is_loaded_by_a_library or re.search(rf"""["'/]{re.escape(file.name)}["'/]""", code):
            suspects.append(relative(file, checkout.root))
    return suspects


def _advice(checkout: ProjectFiles, recipe: Recipe, error: EvolutionError) -> Sentence:
    if error.code == "SETUP_FAILED" and (tool := re.search(r"\b(go|cargo|npm|npx): (command )?not found", error.log)):
        return say("The project needs {}, which is not on your {}. Install it, and try again.", tool[1], "PATH")
    if error.code == "SETUP_FAILED":
        return say(
            "CI would fail in the same way. Correct what the output shows, or use what you have installed with {}.",
            "--no-setup",
        )
    if module := MISSING_MODULE.search(error.log):
        return say(
            "A fresh install lacks {}, or a part of it. Check the dependencies that the project declares. {}",
            module[1],
            NAME_THE_COMMAND,
        )
    if _may_serve_http_only(checkout, recipe, error):
        command = f"driftgate init --command {shlex.quote(str(recipe.spec.command))} --url http://127.0.0.1:PORT/mcp"
        return say("If it speaks only HTTP, give its address: {}. If it is slow, give a {}.", command, "--timeout")
    if error.code == "TIMEOUT":
        return say("If it is slow to start, give a {}. {}", "--timeout", NAME_THE_COMMAND)
    if error.code in SILENT:
        words = "If it needs a variable, add {}. If it needs a database, start one and name it in that way. {}"
        return say(words, "--env NAME=value", NAME_THE_COMMAND)
    return say("{} {}", error.suggestion or "", NAME_THE_COMMAND)


def _may_serve_http_only(checkout: ProjectFiles, recipe: Recipe, error: EvolutionError) -> bool:
    if recipe.is_url_guessed:
        return True
    if recipe.spec.url or not was_still_running(error):
        return False
    code = _code_of(checkout, recipe)
    return bool(_SERVES_HTTP.search(code)) and not _DEFAULTS_TO_STDIO.search(code)


def _with_suspects(advice: Sentence, checkout: ProjectFiles, recipe: Recipe) -> Sentence:
    if suspects := untracked_suspects(checkout, recipe):
        return say("It may need {}, which git does not track. {}", listing(suspects), advice)
    return advice


def _needs_untracked(checkout: ProjectFiles, files: list[Path]) -> EvolutionError:
    names = [relative(file, checkout.root) for file in files]
    message = say("The server needs {}, which this repository does not track, so CI will lack it.", listing(names))
    if all(file in checkout.new for file in files):
        advice = say("Run {}, and try again.", shlex.join(["git", "add", *names]))
    elif (files[0] / ".git").is_file():
        words = "It is a submodule. Run this with {}, and give the workflows' checkout step {}."
        advice = say(words, "--no-setup", "submodules: true")
    else:
        advice = say("Commit it or a harmless stand-in, build it in a {}, or give values with {}.", "setup", "--env")
    return EvolutionError("UNTRACKED_FILE", message, path=names[0], suggestion=advice)


def _untracked_in_log(checkout: ProjectFiles, log: str) -> list[Path]:
    modules = re.findall(r"(?:No module named|cannot import name|Cannot find module) '(?:[^']*[./])?([\w-]+)'", log)
    files = []
    for file in _untracked(checkout):
        is_named = re.search(rf"(?<![\w.-]){re.escape(file.name)}(?![\w-])", log) and file.is_file()
        is_in_a_named_path = re.search(rf"""["'/]{re.escape(file.name)}["'/]""", log) and file.is_dir()
        is_imported = file.stem in modules or (file.name == "__init__.py" and file.parent.name in modules)
        if is_imported or is_in_a_named_path or (is_named and not _has_tracked_namesake(checkout, file)):
            files.append(file)
    return files


def _has_tracked_namesake(checkout: ProjectFiles, file: Path) -> bool:
    return any(other.name == file.name for other in checkout.tracked)


def _untracked(checkout: ProjectFiles) -> list[Path]:
    return [file for file in checkout.untracked() if not _MADE_BY_SET_UP.fullmatch(file.name)]


def _code_of(checkout: ProjectFiles, recipe: Recipe) -> str:
    files = [file for file in checkout.files_in(recipe.folder) if file.suffix in SOURCE_SUFFIXES]
    return "\n".join(read_text(file) for file in files)
