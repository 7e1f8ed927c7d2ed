"""What `driftgate init` tells the user at the end: what is guarded, what is not, and what is left to do."""

from collections.abc import Iterator, Sequence

from driftgate.init.action_source import UNKNOWN
from driftgate.init.project_files import ProjectFiles, relative
from driftgate.init.recipe import Found, Recipe
from driftgate.init.workflows import Workflow
from driftgate.launch.references import required_variables
from driftgate.report.words import counted
from driftgate.text import listing, say, shorten

_REASON_CHARACTERS = 200


def left_to_the_user(checkout: ProjectFiles, recipes: Sequence[Recipe], workflow: Workflow) -> Iterator[str]:
    """Warnings about what this machine has and CI does not."""
    if not checkout.has_git:
        yield "This folder is not a git repository, and CI will get only the files that you commit."
    elif checkout.is_uncommitted and checkout.new:
        names = sorted(relative(file, checkout.root) for file in checkout.new)
        yield say("git does not track {} yet. Commit the project's files with the new ones.", listing(names))

    if workflow.on_host and not (workflow.go_module or workflow.is_rust):
        yield "The Action's image may lack the server's toolchain, so the workflow runs on the host. Set it up there."

    for recipe in recipes:
        spec = recipe.spec
        settings = [str(spec.command), str(spec.url), *spec.env.values(), *spec.headers.values()]
        names = sorted(set(required_variables(" ".join(settings))))
        if names:
            yield say("{} needs {}. Set that in the {} of the workflow's step.", spec.name, listing(names), "env")


def what_is_guarded(server: Found) -> Iterator[str]:
    recipe, contract = server.recipe, server.contract
    lists = {"tool": contract.tools, "prompt": contract.prompts, "resource": contract.resources}
    guarded = ["the listing of " + ", ".join(counted(len(items), kind) for kind, items in lists.items() if items)]
    unguarded = list(_unreached(server))
    if server.reach and server.reach.reached:
        guarded.append(f"the code of {server.reach.reached:,} of those tools, which generated calls reach")
    if recipe.spec.package:
        guarded.append("the package, which is packed, installed and started")
    elif recipe.package:
        unguarded.append("the package, until its line in the config is uncommented")
    elif not recipe.is_second_entry:
        unguarded.append("a package: no command that npm or pip would install was found")
    if recipe.spec.version_file:
        guarded.append(f"the size of each version bump in {recipe.spec.version_file}")
    unguarded.append("what real data and services answer, until you list calls in the config")

    for title, lines in ((f"Guarded in {recipe.spec.name}:", guarded), ("Not guarded:", unguarded)):
        yield title
        yield from (f"  {line}" if line.startswith(" ") else f"  - {line}" for line in lines)


def _unreached(server: Found) -> Iterator[str]:
    reach = server.reach
    if reach is None:
        if not server.recipe.spec.command:
            yield "the tools' code: generated calls need a server that driftgate starts"
    elif reach.obstacle:
        yield f"the tools' code, on this machine at least. No generated calls could be made: {reach.obstacle}"
    elif tools := [each for each in reach.unreached if each.target.surface == "tools"]:
        names = listing([each.target.name for each in tools], 5)
        reason = shorten(" ".join(tools[0].reason.split()), _REASON_CHARACTERS)
        yield f"the code of {counted(len(tools), 'tool')} that generated calls do not reach: {names}"
        yield f"  {tools[0].target.name}, for one: {reason}"


def next_steps(workflow: Workflow, *, forks: bool, commands: bool) -> Iterator[str]:
    steps = [
        "Commit these files and open a pull request.",
        f'In the branch\'s protection rules, require the status "{workflow.context}".',
        "Also require branches to be up to date, or use a merge queue: two safe changes can break together.",
    ]
    if workflow.action == UNKNOWN:
        steps.insert(0, f"In the workflows, replace {UNKNOWN.repository} with the repository that holds driftgate.")
    yield "Next:"
    for number, step in enumerate(steps, start=1):
        yield f"  {number}. {step}"

    if not forks:
        yield "For pull requests from forks, run this again with --forks."
    if commands:
        yield f"Slash commands work once {workflow.slug}-commands.yml is on the default branch."
    else:
        yield "To accept a break with a comment on the pull request, run this again with --commands."
