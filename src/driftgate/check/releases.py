"""What the last release decides: whether a new version number is large enough, and which breaks can reach a user."""

from dataclasses import dataclass, replace

from driftgate.check.base_server import spec_at, why_nothing_else_runs
from driftgate.check.baselines import read_baseline
from driftgate.check.comparison import ServerComparison
from driftgate.check.identity.moves import former_folder
from driftgate.check.request import Request
from driftgate.compare.changes import Migration, SchemaChange, change
from driftgate.compare.location import Location
from driftgate.contract.generated import GENERATED_STEPS
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.contract.spec import ServerSpec
from driftgate.contract.surfaces import SURFACES
from driftgate.errors import EvolutionError, PassedOver
from driftgate.observe.plan import Plan
from driftgate.policy.apply import judged
from driftgate.policy.verdict import ServerResult
from driftgate.policy.versions import Release, parse_release, smallest_release
from driftgate.repository.commit_tree import CommitTree
from driftgate.repository.project import File, config_in, find_baseline, servers_with_baselines
from driftgate.repository.revisions import revision_of
from driftgate.repository.trees import Tree
from driftgate.repository.versions import MANIFESTS, DeclaredVersion, Tag, declared_version, find_version_file, last_tag
from driftgate.text import Sentence, say

_LISTS = ("tools", "prompts", "resources", "resourceTemplates")


class _UnknownError(Exception):
    """Something that the verdict needs cannot be learned. The report says why in a note."""

    def __init__(self, why: Sentence) -> None:
        self.why = why


@dataclass(frozen=True)
class _Bump:
    file: str
    old_text: str
    new_text: str
    new: Release


class Releases:
    """One server's last release. It is looked up, built and run only where the verdict needs it."""

    def __init__(
        self, request: Request, spec: ServerSpec, base_spec: ServerSpec | None, origin: CommitTree | None
    ) -> None:
        """To be made before the servers run, since it reads the version. `origin` is what the change was made from."""
        self._request = request
        self._spec = spec
        self._base_spec = base_spec
        self._origin = origin
        self._name = base_spec.name if base_spec else spec.name
        self._last: tuple[Tag, Contract] | None = None
        self._bump: _Bump | _UnknownError | None
        try:
            self._bump = self._find_bump()
        except _UnknownError as unknown:
            self._bump = unknown

    def with_unreleased_breaks_eased(self, result: ServerResult, comparison: ServerComparison) -> ServerResult:
        """Under `users-run: releases`, a break of something that the last release did not have reaches no user."""
        breaks = [found for found in result.changes if found.type == "breaking" and found.location.surface in _LISTS]
        if comparison.policy.users_run != "releases" or not breaks:
            return result
        try:
            result, tag, released = self._with_last_release(result, comparison)
        except _UnknownError as unknown:
            note = say("Every break counts, since the last release is not known: {}.", unknown.why)
            return replace(result, notes=[*result.notes, note])

        felt = [found for found in _since(released, result, comparison) if found.type == "breaking"]
        eased = {found.id for found in breaks if not _is_felt(found, breaks, felt, released)}
        words = say("The last release, {}, did not have that, so no user depends on it.", tag.name)
        return replace(result, changes=[_eased(c, words) if c.id in eased else c for c in result.changes])

    def with_version_finding(self, result: ServerResult, comparison: ServerComparison) -> ServerResult:
        """A change that edits the version is a release. Its number must cover all that changed since the last one."""
        if self._bump is None:
            return result
        try:
            if isinstance(self._bump, _UnknownError):
                raise self._bump
            result, tag, released = self._with_last_release(result, comparison)
        except _UnknownError as unknown:
            return replace(result, notes=[*result.notes, say("The version was not checked: {}.", unknown.why)])

        since_release = judged(_since(released, result, comparison), comparison.policy, {})
        if not since_release or since_release[0].type == "patch":
            return result
        needed = smallest_release(tag.release, since_release[0].type)
        if self._bump.new.numbers >= needed.numbers:
            return result
        finding = _too_small(self._bump, tag, needed, since_release).on_server(result.server)
        return replace(result, changes=[*result.changes, finding], since_release=since_release[0].type)

    def _find_bump(self) -> _Bump | None:
        """`None` if the change is no release. Dropping `version-file` takes effect once it is merged."""
        if self._origin is None:
            return None
        new_file = _version_file(self._request.files, self._spec, self._base_spec)
        if new_file is None:
            if self._spec.version_file:
                raise _UnknownError(say("there is no {}", self._spec.version_file))
            return None
        new = declared_version(new_file)
        if new is None:
            raise _UnknownError(say("{} holds none", new_file.path))
        old = _readable_version(_version_file(self._origin, self._base_spec, self._spec))
        if old is None or old.version == new.version:
            return None
        _release(old.version)
        return _Bump(new_file.path, old.version, new.version, _release(new.version))

    def _with_last_release(
        self, result: ServerResult, comparison: ServerComparison
    ) -> tuple[ServerResult, Tag, Contract]:
        """The release's own listing goes into the observation, so that a snapshot carries it to a later run."""
        assert result.live is not None
        if self._last is not None:
            return result, *self._last
        tag, tree = self._last_tag()
        listed: Contract | Sentence = result.live.release or self._run(tag, tree, comparison)
        if isinstance(listed, Contract):
            self._last = tag, listed
            return replace(result, live=replace(result.live, release=listed)), tag, listed

        baseline = read_baseline(find_baseline(tree, self._name_at(tree)))
        if baseline is None or baseline.contract is None:
            words = "the tag {} has no baseline for {} that can be read, and did not run ({})"
            raise _UnknownError(say(words, tag.name, self._name, listed))
        self._last = tag, baseline.contract
        aside = say("The release {} did not run, so its baseline stands for it. The reason: {}", tag.name, listed)
        return replace(result, asides=[*result.asides, aside]), *self._last

    def _last_tag(self) -> tuple[Tag, CommitTree]:
        checkout = self._request.checkout
        head = checkout.git.commit("HEAD") if checkout and self._origin is None else None
        now = checkout.tree(head) if checkout and head else self._origin
        if now is None:
            raise _UnknownError(say("the project is not in a git repository"))
        files = [_version_file(now, self._base_spec, self._spec)]
        files += [find_version_file(now, self._spec.cwd, name) for name in MANIFESTS]
        declared = next(filter(None, map(_readable_version, files)), None)

        tag = last_tag(now.in_own_repository().store, declared, self._name)
        tree = now.at_tag(tag.name) if tag else None
        if tag is None or tree is None:
            raise _UnknownError(say("no tag such as {} marks it", f"v{declared.version if declared else '1.2.0'}"))
        # Since the release, the project may have moved.
        if not servers_with_baselines(tree):
            folder = former_folder(tree, now.in_own_repository(), [self._name])
            tree = tree if folder is None else tree.in_folder(folder)
        return tag, tree

    def _name_at(self, released: CommitTree) -> str:
        """Since the release, the project's only server may have been renamed."""
        gone = set(servers_with_baselines(released)) - set(servers_with_baselines(self._origin or self._request.files))
        return gone.pop() if find_baseline(released, self._name) is None and len(gone) == 1 else self._name

    def _run(self, tag: Tag, tree: CommitTree, comparison: ServerComparison) -> Contract | Sentence:
        """What the release lists, or why it could not be run."""
        request = self._request
        if reason := why_nothing_else_runs(request, self._spec, comparison.policy):
            return reason
        assert request.checkout is not None
        try:
            # A release may be older than the config, and is then started in the base's way.
            spec = self._base_spec or self._spec
            if config_in(tree).servers or request.selection.names_its_own_server:
                spec = spec_at(tree, self._name_at(tree), request.selection) or spec
            plan = Plan(revision=revision_of(tree, tag.name, request.checkout), makes_calls=False)
            outcome = request.obtain([spec], {spec.name: plan})[spec.name]
        except EvolutionError as error:
            outcome = error
        return replace(outcome.contract, calls=None) if isinstance(outcome, Observation) else say("{}", outcome.message)


def _since(released: Contract, result: ServerResult, comparison: ServerComparison) -> list[SchemaChange]:
    assert result.live is not None
    caught_up = {found.id: found for found in result.changes if found.rule == "schema-caught-up"}
    return [
        caught_up.get(found.id, found) for found in comparison.changes(result.server, released, result.live.contract)
    ]


def _is_felt(found: SchemaChange, breaks: list[SchemaChange], felt: list[SchemaChange], released: Contract) -> bool:
    """Whether a user of the release can meet the break. `felt` are all the breaks since that release."""
    place = found.location
    if place.side not in ("inputSchema", "outputSchema") and found.evidence == "run" and place.tool:
        # What a tool does is not in its listing, so it counts if the release had the tool at all.
        return any(tool["name"] == place.tool for tool in released.tools or ())
    if place.steps == GENERATED_STEPS:
        surface = next(surface for surface in SURFACES if surface.key == place.surface)
        return any(item[surface.identity] == place.item for item in surface.of(released) or ())
    of_the_item = [
        other for other in felt if (other.location.surface, other.location.item) == (place.surface, place.item)
    ]
    if place.item is None:
        return bool(felt)
    # Two comparisons may name one break by two paths, so one that no finding accounts for may be this one.
    return any(_overlap(other, found) or not any(_overlap(other, known) for known in breaks) for other in of_the_item)


def _overlap(one: SchemaChange, other: SchemaChange) -> bool:
    return f"{one.path}.".startswith(f"{other.path}.") or f"{other.path}.".startswith(f"{one.path}.")


def _eased(found: SchemaChange, words: Sentence) -> SchemaChange:
    description = say("{} {}", found.description, words)
    return replace(found, type="non-breaking", severity="low", description=description, migration=None)


def _too_small(bump: _Bump, tag: Tag, needed: Release, since_release: list[SchemaChange]) -> SchemaChange:
    worst = since_release[0]
    count = sum(found.type == worst.type for found in since_release)
    if count == 1:
        changes = say(f"there is a {worst.type} change at {{}}", worst.path)
    else:
        changes = say(f"there are {count:,} {worst.type} changes, the first at {{}}", worst.path)
    return change(
        "version-too-small",
        Location("project", bump.file),
        say("The version {} is too small, and {} would do: since {} {}.", bump.new_text, needed, tag.name, changes),
        values=[bump.old_text, bump.new_text, str(needed)],
        migration=Migration(say("Release it as {}.", needed)),
    )


def _version_file(tree: Tree, *specs: ServerSpec | None) -> File | None:
    for spec in specs:
        if spec and spec.version_file and (file := find_version_file(tree, spec.cwd, spec.version_file)):
            return file
    return None


def _readable_version(file: File | None) -> DeclaredVersion | None:
    """A file that is damaged on the base must not block the change that repairs it."""
    with PassedOver("the base's version"):
        return declared_version(file) if file else None
    return None


def _release(text: str) -> Release:
    release = parse_release(text)
    if release is None:
        raise _UnknownError(say("{} is not a version number", text))
    if release.is_date:
        raise _UnknownError(say("{} is a date, which says nothing about compatibility", text))
    if release.is_placeholder:
        raise _UnknownError(say("{} is a placeholder", text))
    return release
