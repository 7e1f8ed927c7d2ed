"""Second attempts: what a failed start's own output says that the recipe lacks."""

import re
import shlex
from dataclasses import replace

from driftgate.errors import EvolutionError
from driftgate.init import python
from driftgate.init.checkout import Checkout, joined
from driftgate.init.clients import dummy_variable
from driftgate.init.laptop import installed_requirement
from driftgate.init.recipe import Recipe, Step
from driftgate.launch.redaction import names_a_secret
from driftgate.text import listing, say
from driftgate.toolchains.manifests import node_bins

# The server ran, and gave no answer on stdio.
SILENT = ("TIMEOUT", "SERVER_EXITED")
MISSING_MODULE = re.compile(r"No module named '?(\w+)")

_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")
_OWN_ADDRESS = re.compile(r"http://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::\]):(\d+)(/mcp/?|/sse)?")
_OWN_PORT = re.compile(r"(?:listening|running|started).{0,30} port:? (\d+)()", re.IGNORECASE)


def remedied(checkout: Checkout, recipe: Recipe, error: EvolutionError) -> Recipe | None:
    """A recipe that may get past the error, if we know of one."""
    if error.code == "SETUP_FAILED":
        return _with_stale_lock(recipe, error) or _without_build(checkout, recipe)
    if error.code in SILENT:
        return _over_http(recipe, error) or _with_undeclared_import(recipe, error) or _with_dummy_secrets(recipe, error)
    return _at_the_older_endpoint(recipe, error)


def was_still_running(error: EvolutionError) -> bool:
    return error.code == "TIMEOUT" or "closed its stdout" in error.message


def _with_stale_lock(recipe: Recipe, error: EvolutionError) -> Recipe | None:
    if "needs to be updated" not in error.log or "--locked" not in error.log:
        return None
    install = tuple(replace(step, command=step.command.replace("--locked", "--frozen")) for step in recipe.install)
    if install == recipe.install:
        return None

    spec = replace(recipe.spec, command=str(recipe.spec.command).replace("--locked", "--frozen"))
    warning = "uv.lock is out of date, so the set-up uses it with --frozen. After `uv lock`, change that to --locked."
    return replace(recipe, spec=spec, install=install).with_warning(warning)


def _without_build(checkout: Checkout, recipe: Recipe) -> Recipe | None:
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


def _over_http(recipe: Recipe, error: EvolutionError) -> Recipe | None:
    """The server said where on this machine it listens."""
    # A server that ended with an error may be naming something that it could not reach.
    if recipe.spec.url or not was_still_running(error):
        return None
    lines = [line for line in error.log.splitlines() if re.search(r"listen|running|start|serv", line, re.IGNORECASE)]
    address = _OWN_ADDRESS.search("\n".join(lines)) or _OWN_PORT.search(error.log)
    if address is None:
        return None

    url = f"http://127.0.0.1:{address[1]}{address[2] or '/mcp'}"
    warning = say("The server speaks HTTP and not stdio, so the config has the {} that it listens on.", "url")
    return replace(recipe, spec=replace(recipe.spec, url=url), is_url_guessed=True).with_warning(warning)


def _at_the_older_endpoint(recipe: Recipe, error: EvolutionError) -> Recipe | None:
    url = recipe.spec.url or ""
    if not recipe.is_url_guessed or error.code != "HTTP_ERROR" or not url.endswith("/mcp"):
        return None
    return replace(recipe, spec=replace(recipe.spec, url=url.removesuffix("/mcp") + "/sse"))


def _with_undeclared_import(recipe: Recipe, error: EvolutionError) -> Recipe | None:
    """For a script that has no manifest at all. In a project that has one, that is the place to add it."""
    module = MISSING_MODULE.search(error.log)
    declares_dependencies = any("==" not in step.command for step in recipe.install)
    if module is None or declares_dependencies or not python.needs_environment(recipe.spec, recipe.folder):
        return None
    requirement = installed_requirement(module[1])
    if requirement is None:
        return None

    step = Step(recipe.folder, f"pip install {shlex.quote(requirement)}")
    if step in recipe.install:
        return None
    warning = say("No file declares {}, so the set-up installs {}, as you have it.", module[1], requirement)
    return replace(recipe, install=(*recipe.install, step)).with_warning(warning)


def _with_dummy_secrets(recipe: Recipe, error: EvolutionError) -> Recipe | None:
    names = []
    for name in dict.fromkeys(_VARIABLE.findall(error.log)):
        if names_a_secret(name) and name not in recipe.spec.env and not name.startswith(("ERR_", "GITHUB_", "GH_")):
            names.append(name)
    if error.code != "SERVER_EXITED" or not names:
        return None

    env = {**recipe.spec.env, **{name: dummy_variable(name) for name in names}}
    warning = say("The server does not start without {}, so the config gives it a dummy value.", listing(names))
    return replace(recipe, spec=replace(recipe.spec, env=env)).with_warning(warning)
