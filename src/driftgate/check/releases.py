"""A change that edits the version is a release. Its number must cover all that changed since the last one."""

from dataclasses import dataclass, replace

from driftgate.check.baselines import read_baseline
from driftgate.check.comparison import ServerComparison
from driftgate.check.identity.moves import former_folder
from driftgate.compare.changes import Migration, SchemaChange, change
from driftgate.compare.location import Location
from driftgate.contract.model import Contract
from driftgate.contract.spec import ServerSpec
from driftgate.errors import PassedOver
from driftgate.policy.apply import judged
from driftgate.policy.verdict import ServerResult
from driftgate.policy.versions import Release, parse_release, smallest_release
from driftgate.repository.commit_tree import CommitTree
from driftgate.repository.project import File, find_baseline, servers_with_baselines
from driftgate.repository.trees import Tree
from driftgate.repository.versions import DeclaredVersion, declared_version, find_version_file, release_tags
from driftgate.text import Sentence, say


class NotJudged(Exception):
    """The version cannot be judged. The report says why in a note."""

    def __init__(self, why: Sentence) -> None:
        self.note = say("The version was not checked: {}.", why)


@dataclass(frozen=True)
class VersionBump:
    file: str
    old_text: str
    new_text: str
    old: Release
    new: Release
    tag: str
    released: Contract  # the baseline at that tag


def find_bump(spec: ServerSpec, base_spec: ServerSpec | None, origin: CommitTree, files: Tree) -> VersionBump | None:
    """`None` if the change is no release. Dropping `version-file` takes effect once it is merged."""
    old_file = _version_file(origin, base_spec, spec)
    new_file = _version_file(files, spec, base_spec)
    if new_file is None:
        if spec.version_file:
            raise NotJudged(say("there is no {}", spec.version_file))
        return None
    new = declared_version(new_file)
    if new is None:
        raise NotJudged(say("{} holds none", new_file.path))
    old = _version_on_base(old_file)
    if old is None or old.version == new.version:
        return None

    old_release, new_release = _release(old.version), _release(new.version)
    if old_release.is_prerelease:
        raise NotJudged(say("{} is a pre-release, which promises nothing", old.version))
    server = base_spec.name if base_spec else spec.name
    tag, released = _released_contract(origin, old, server)
    return VersionBump(new_file.path, old.version, new.version, old_release, new_release, tag, released)


def with_version_finding(result: ServerResult, bump: VersionBump, comparison: ServerComparison) -> ServerResult:
    if result.live is None:
        return result
    since_release = comparison.changes(result.server, bump.released, result.live.contract)
    since_release = judged(since_release, comparison.policy, {})
    if not since_release or since_release[0].type == "patch":
        return result
    needed = smallest_release(bump.old, since_release[0].type)
    if bump.new.numbers >= needed.numbers:
        return result
    finding = _too_small(bump, needed, since_release).on_server(result.server)
    return replace(result, changes=[*result.changes, finding], since_release=since_release[0].type)


def _too_small(bump: VersionBump, needed: Release, since_release: list[SchemaChange]) -> SchemaChange:
    worst = since_release[0]
    count = sum(found.type == worst.type for found in since_release)
    if count == 1:
        changes = say(f"there is a {worst.type} change at {{}}", worst.path)
    else:
        changes = say(f"there are {count:,} {worst.type} changes, the first at {{}}", worst.path)
    return change(
        "version-too-small",
        Location("project", bump.file),
        say("The version {} is too small, and {} would do: since {} {}.", bump.new_text, needed, bump.tag, changes),
        values=[bump.old_text, bump.new_text, str(needed)],
        migration=Migration(say("Release it as {}.", needed)),
    )


def _version_file(tree: Tree, *specs: ServerSpec | None) -> File | None:
    for spec in specs:
        if spec and spec.version_file and (file := find_version_file(tree, spec.cwd, spec.version_file)):
            return file
    return None


def _version_on_base(file: File | None) -> DeclaredVersion | None:
    """A file that is damaged on the base must not block the change that repairs it."""
    with PassedOver("the base's version"):
        return declared_version(file) if file else None
    return None


def _release(text: str) -> Release:
    release = parse_release(text)
    if release is None:
        raise NotJudged(say("{} is not a version number", text))
    if release.is_date:
        raise NotJudged(say("{} is a date, which says nothing about compatibility", text))
    if release.is_placeholder:
        raise NotJudged(say("{} is a placeholder", text))
    return release


def _released_contract(origin: CommitTree, old: DeclaredVersion, server: str) -> tuple[str, Contract]:
    for tag in release_tags(old, server):
        tree = origin.at_tag(tag)
        if tree is None:
            continue
        baseline = read_baseline(_baseline_at_release(tree, origin.in_own_repository(), server))
        if baseline is None or baseline.contract is None:
            raise NotJudged(say("the tag {} has no baseline for {} that can be read", tag, server))
        return tag, baseline.contract
    raise NotJudged(say("no tag such as {} marks the last release", f"v{old.version}"))


def _baseline_at_release(released: CommitTree, now: CommitTree, server: str) -> File | None:
    """Since the release, the project may have moved, and its only server may have been renamed."""
    if not servers_with_baselines(released):
        folder = former_folder(released, now, [server])
        if folder is not None:
            released = released.in_folder(folder)
    gone = set(servers_with_baselines(released)) - set(servers_with_baselines(now))
    if find_baseline(released, server) is None and len(gone) == 1:
        return find_baseline(released, gone.pop())
    return find_baseline(released, server)
