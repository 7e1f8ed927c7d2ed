"""What the text of the launch files shows, with nothing run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from driftgate.compare.changes import Migration, SchemaChange, change
from driftgate.compare.location import Location
from driftgate.launch.redaction import Redactor
from driftgate.launch.secrets import secrets_in, secrets_in_command
from driftgate.text import Sentence, listing, say
from driftgate.toolchains.launch_files import Entry, LaunchFiles, NodePackage, Registration


@dataclass(frozen=True)
class BothLaunchFiles:
    """Read before anything runs, from the base and from the change."""

    old: LaunchFiles = field(default_factory=LaunchFiles)
    new: LaunchFiles = field(default_factory=LaunchFiles)
    committed: frozenset[str] = frozenset()  # of the files that the old entries name, those that the base has

    def pairs(self) -> Iterator[tuple[Entry, Entry | None]]:
        """Each of the base's entries, with the one that continues it. That may have another file, or another name."""
        old_names = {(entry.kind, entry.name) for entry in self.old.entries}
        for old in self.old.entries:
            of_its_kind = [new for new in self.new.entries if new.kind == old.kind]
            named = sorted((new for new in of_its_kind if new.name == old.name), key=lambda new: new.file != old.file)
            renamed = [new for new in of_its_kind if (new.kind, new.name) not in old_names]
            yield old, next(iter(named or renamed), None)


def launch_break(file: str, description: Sentence, fix: str, values: Any, **details: Any) -> SchemaChange:
    advice = Migration(say(fix))
    return change("launch-changed", Location("project", file), description, values=values, migration=advice, **details)


def edits_of(files: BothLaunchFiles) -> Iterator[SchemaChange]:
    for old, new in files.pairs():
        yield from _entry_edits(old, new, files.new)
    for path, before in files.old.registrations.items():
        if before is not None and path in files.new.registrations:
            yield from _registration_edits(path, before, files.new.registrations[path])
    for path, package in files.old.packages.items():
        if path in files.new.packages:
            yield from _npx_breaks(path, package, files.new.packages[path])


def _entry_edits(old: Entry, new: Entry | None, files: LaunchFiles) -> Iterator[SchemaChange]:
    if new is None and (old.kind, old.root) in files.installed_roots:
        description = say("{} no longer has the server {}, or is no longer valid JSON.", old.file, old.name)
        yield launch_break(old.file, description, "Put the entry back.", [old.name])
    elif new is None:
        yield _edit(old.file, say("{} is gone, or has moved to where it is not checked.", old.file), old.name)
    else:
        if needed := sorted(_needed_settings(new) - _needed_settings(old)):
            words = "{} now requires the setting {}, which its users have not set."
            description = say(words, new.file, listing(needed))
            yield launch_break(new.file, description, "Make it optional, or give it a default.", needed)
        before, after = _as_written(old), _as_written(new)
        if before != after:
            words = "{} now starts {} as {}, and no longer as {}."
            yield _edit(new.file, say(words, new.file, new.name, after, before), [new.name, before, after])


def _needed_settings(entry: Entry) -> set[str]:
    return {name for name, one in entry.settings.items() if one.get("required") is True and one.get("default") is None}


def _as_written(entry: Entry) -> str:
    return _shown([*(f"{name}={value}" for name, value in sorted(entry.env.items())), *entry.words])


def _registration_edits(path: str, old: Registration, new: Registration | None) -> Iterator[SchemaChange]:
    if new is None:
        yield launch_break(path, say("{} is no longer valid JSON.", path), "Correct it.", None)
        return
    for transport, url in sorted(old.remotes - new.remotes):
        description = say("{} no longer lists the remote {} over {}.", path, _shown([url]), transport)
        yield launch_break(path, description, "Keep the remote until its clients have moved.", [transport, url])

    ways = old.required.keys() & new.required.keys()
    if needed := sorted({name for way in ways for name in new.required[way] - old.required[way]}):
        description = say("{} now requires {}, which its users have not set.", path, listing(needed))
        yield launch_break(path, description, "Make it optional, or give it a default.", needed)
    for way, before in sorted(old.arguments.items()):
        if way not in new.arguments:
            yield _edit(path, say("{} no longer lists a package for {}.", path, way), way)
        elif new.arguments[way] != before:
            arguments = [_shown(words) or "none" for words in (before, new.arguments[way])]
            description = say("In {}, the arguments for {} changed from {} to {}.", path, way, *arguments)
            yield _edit(path, description, [way, arguments])


def _npx_breaks(path: str, old: NodePackage, new: NodePackage) -> Iterator[SchemaChange]:
    before, after = old.fetched_command(), new.fetched_command()
    if before is None:
        return
    command, own_name = f"npx {new.name}", new.name.rpartition("/")[2]
    fix = "Give the server's command the package's own name, beside the name that it has."
    if after is None and not new.commands:
        description = say("{} can no longer start the server: the package has no {}.", command, "bin")
        yield launch_break(path, description, "Put the command back.", None)
    elif after is None:
        words = "{} can no longer choose a command: the package has {}, and none is named {}."
        yield launch_break(
            path, say(words, command, listing(sorted(new.commands)), own_name), fix, sorted(new.commands)
        )
    elif before in new.commands and new.commands[after] not in (new.commands[before], old.commands[before]):
        yield launch_break(path, say("{} now runs {}, and no longer {}.", command, after, before), fix, after)


def _edit(file: str, description: Sentence, values: Any) -> SchemaChange:
    return change("launch-edited", Location("project", file), description, values=values)


def _shown(words: Sequence[str]) -> str:
    """A `${…}` is the name of a value, and never the secret itself."""
    secrets = [*secrets_in_command(["", *words]), *(secret for word in words for secret in secrets_in(word))]
    return Redactor([secret for secret in secrets if "${" not in secret.value], {}).line(" ".join(words))
