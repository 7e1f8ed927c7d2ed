"""Starting each entry that runs the project's own code on both sides, and the findings about the launch files."""

import os
from dataclasses import replace
from functools import partial

from driftgate.compare.changes import CallEvidence, SchemaChange
from driftgate.compare.failures import gist
from driftgate.contract.model import Contract
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.observe.launch_files.edits import BothLaunchFiles, edits_of, launch_break
from driftgate.observe.launch_files.observer import Tried, Tries
from driftgate.observe.launch_files.starting import is_fetched, start, starts_own_code
from driftgate.observe.observer import Listed, with_findings
from driftgate.observe.plan import Plan
from driftgate.policy.verdict import ServerResult
from driftgate.text import listing, say, shorten
from driftgate.toolchains.launch_files import Entry

_DETAIL_CHARACTERS = 400


def to_start(spec: ServerSpec, plan: Plan) -> list[tuple[Entry, Entry]]:
    """The base's entries with the change's. None is started where the server itself is not."""
    if plan.launch_files is None or not spec.command or (plan.base and plan.base.equals_the_change):
        return []
    pairs = plan.launch_files.pairs()
    return [(old, new) for old, new in pairs if new and starts_own_code(old) and not is_fetched(new)]


def with_launch_findings(result: ServerResult, record: Tries | None, spec: ServerSpec, plan: Plan) -> ServerResult:
    tries = {(tried.file, tried.name): tried for tried in (record.entries if record else ())}
    breaks, asides = [], []
    for _, entry in to_start(spec, plan):
        tried = tries.get((entry.file, entry.name))
        if tried is None:
            asides.append(say("{} was not started: the snapshot lacks that.", entry.file))
        elif not tried.is_known_to_have_worked:
            words = "{} is not checked, since it is not known to start from a checkout: {}"
            asides.append(say(words, entry.file, shorten(tried.failure, _DETAIL_CHARACTERS)))
        elif tried.failure or tried.lost:
            breaks.append(_finding(tried))

    # One cause is one finding: a break explains its file's edit, and a broken package why `npx` fails.
    broken = {found.path for found in breaks}
    has_package_fault = any(found.location.surface == "package" for found in result.changes)
    for edit in edits_of(plan.launch_files or BothLaunchFiles()):
        is_explained = edit.rule == "launch-edited" and edit.path in broken
        if not is_explained and not (has_package_fault and edit.path.endswith("package.json")):
            breaks.append(edit)
    return replace(with_findings(result, breaks), asides=[*result.asides, *asides])


def _finding(tried: Tried) -> SchemaChange:
    detail = shorten(tried.failure, _DETAIL_CHARACTERS) or listing(list(tried.lost), 3)
    what = "no longer starts the server {}" if tried.failure else "starts the server {} with less on offer"
    description = say(f"Run as it is written, {{}} {what}: {{}}", tried.file, tried.name, detail)
    call = CallEvidence(None, {}, say("the base's file starts the server"), detail)
    fix = "Correct the file. Its host starts it from the user's own folder, and not from the project's."
    values = [tried.name, gist(tried.failure), tried.lost]
    return launch_break(tried.file, description, fix, values, evidence="run", call=call)


def try_entries(plan: Plan, change: Listed, base: Listed | None) -> Tries:
    return Tries(tuple(_tried(old, new, plan, change, base) for old, new in to_start(change.spec, plan)))


def _tried(old: Entry, new: Entry, plan: Plan, change: Listed, base: Listed | None) -> Tried:
    # Users have no variable that the file used to set for them, and none that only the change's config has.
    added = change.spec.env.keys() - (plan.base_spec or change.spec).env.keys()
    start_new = partial(start, new, change, withheld=frozenset((old.env.keys() | added) - new.env.keys()))
    now = start_new()
    if base is None and old == new:
        before = None
    else:
        # With no base server, the base's entry on the change's files shows at least what the edit does.
        before = start(old, base or change)

    if not isinstance(before, Contract):
        if isinstance(now, Contract):
            return Tried(new.file, new.name)
        return Tried(new.file, new.name, _in_words(now), is_known_to_have_worked=_lost_its_file(old, new, plan, change))

    tried = _compared(before, now, new, plan, change, base)
    # A loss counts only if a fresh start shows it again.
    return _compared(before, start_new(), new, plan, change, base) if tried.failure or tried.lost else tried


def _compared(
    before: Contract, now: Contract | EvolutionError, entry: Entry, plan: Plan, change: Listed, base: Listed | None
) -> Tried:
    from driftgate.observe.package.differences import Expectation

    def losses(old: Contract, new: Contract) -> set[str]:
        fault = Expectation(replace(old, calls=None), plan.in_scope).fault_in(new)
        return set(fault.breaks if fault else ())

    if isinstance(now, EvolutionError):
        return Tried(entry.file, entry.name, _in_words(now))
    lost = losses(before, now)
    if lost and base is not None:
        lost -= losses(base.seen.contract, change.seen.contract)  # those are reported of the server itself
    return Tried(entry.file, entry.name, lost=tuple(sorted(lost)))


def _lost_its_file(old: Entry, new: Entry, plan: Plan, change: Listed) -> bool:
    """Whether the base's entry ran committed files, and the change's names one that is not there."""
    assert plan.launch_files is not None
    was_whole = bool(old.own_paths()) and plan.launch_files.committed.issuperset(old.own_paths())
    return was_whole and not all(os.path.exists(change.run.host.root / path) for path in new.own_paths())


def _in_words(error: EvolutionError) -> str:
    from driftgate.observe.package.logs import last_line, telling_line

    return f"{error.message} {telling_line(error.log) or last_line(error.log) or ''}".strip()
