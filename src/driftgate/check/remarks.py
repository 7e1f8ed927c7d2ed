"""Notes about how a check was made. None of them changes its verdict."""

from collections.abc import Iterator
from dataclasses import fields
from typing import NamedTuple

from driftgate.check.request import Request
from driftgate.config.published import published_warning
from driftgate.contract.spec import ServerSpec
from driftgate.errors import PassedOver
from driftgate.files.decoding import decode
from driftgate.policy.model import Policy
from driftgate.repository.project import config_in
from driftgate.repository.trees import Tree
from driftgate.sizes import MAX_YAML_BYTES
from driftgate.text import Sentence, listing, say


class Template(NamedTuple):
    text: str | None
    notes: list[str]


def read_template(tree: Tree, path: str | None) -> Template:
    """A template only shapes the report, so one that cannot be read gets a note and no error."""
    if not path:
        return Template(None, [])
    with PassedOver("the template"):
        data = tree.read(path)
        if data is not None:
            return Template(decode(data, path, "FILE_READ_ERROR", MAX_YAML_BYTES), [])
    note = say("The template {} could not be read where the policy comes from, so the default is used.", path)
    return Template(None, [note])


def policy_edits(request: Request, proposed: Policy, on_base: Policy, origin: Tree) -> Iterator[Sentence]:
    # What the base changed since the branch left it is not this change's doing.
    earlier = [on_base]
    with PassedOver("the policy from where the branch began"):
        earlier.append(config_in(origin).policy)

    edited = []
    for field in fields(Policy):
        earlier_values = [getattr(policy, field.name) for policy in earlier]
        if getattr(proposed, field.name) not in earlier_values:
            edited.append(field.name.replace("_", "-"))

    template = request.template or on_base.template
    with PassedOver("comparing the template"):
        if template and request.files.read(template) != origin.read(template):
            edited.append(template)

    if edited:
        words = "This change edits the policy: {}. The base branch's policy applies until it is merged."
        yield say(words, listing(edited, len(edited)))


def run_warnings(request: Request, specs: list[ServerSpec]) -> Iterator[Sentence]:
    """What this run leaves unchecked."""
    for spec in specs:
        if warning := published_warning(spec, request.shared_setup):
            yield warning

    skipped = request.skipped
    if skipped.calls:
        yield say("The listed calls were skipped ({}). CI makes them.", "--no-calls")
    if skipped.package:
        yield say("The package was skipped ({}). CI tries it.", "--no-package")
    if skipped.revisions:
        yield say("Other protocol revisions and clients were skipped ({}). CI asks as each.", "--no-revisions")
