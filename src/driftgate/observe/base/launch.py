"""Starting the change in the way that the base's config does, which is how its users start it today.

Otherwise a change could put a tool behind a new flag, add the flag to the config, and seem to offer as much as before.
"""

import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from driftgate.compare.changes import CallEvidence, change
from driftgate.compare.location import Location
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.prepare import command_words
from driftgate.launch.references import with_dummy_defaults
from driftgate.observe.observer import Listed, Observe, Observer, with_findings
from driftgate.observe.plan import Plan
from driftgate.observe.run import Run
from driftgate.policy.verdict import ServerResult
from driftgate.text import listing, say, shorten

_DETAIL_CHARACTERS = 300


@dataclass(frozen=True)
class OldLaunch:
    failure: str = ""  # why it did not start
    breaks: tuple[str, ...] = ()  # the rule and path of each thing that is no longer on offer
    detail: str = ""  # the first of those, in words


class LaunchObserver(Observer[OldLaunch]):
    name = "launch"

    def record_type(self) -> type[OldLaunch]:
        return OldLaunch

    def is_wanted(self, spec: ServerSpec, plan: Plan) -> bool:
        return bool(spec.command and plan.base_spec and plan.base_spec.command and _edited_keys(spec, plan.base_spec))

    def begin(self, run: Run, spec: ServerSpec, plan: Plan) -> Observe[OldLaunch]:
        return partial(_observe, plan)

    def judge(self, result: ServerResult, record: OldLaunch | None, spec: ServerSpec, plan: Plan) -> ServerResult:
        is_said = any(found.rule == "launch-changed" for found in result.changes)
        if plan.base_spec is None or not self.is_wanted(spec, plan) or is_said:
            return result
        how = say("With the base's {}", listing(_edited_keys(spec, plan.base_spec)))
        if record is None:
            return with_findings(result, notes=[say("{}, the server was not tried: the snapshot lacks that.", how)])
        if record.failure and not plan.tries_package:
            words = "{}, the server no longer starts: {} Users who start it that way must follow."
            return with_findings(result, notes=[say(words, how, shorten(record.failure, _DETAIL_CHARACTERS))])
        if not record.breaks:
            return result

        detail = shorten(record.detail, _DETAIL_CHARACTERS)
        places = say(f", in {len(record.breaks)} places. The first") if len(record.breaks) > 1 else say("")
        description = say("{}, the server offers less than before{}: {}", how, places, detail)
        call = CallEvidence(None, {}, say("the base's config starts the server in this way"), detail)
        location = Location("server", steps=("launch",))
        finding = change("launch-changed", location, description, values=record.breaks, evidence="run", call=call)
        return with_findings(result, [finding])


def _edited_keys(spec: ServerSpec, base_spec: ServerSpec) -> list[str]:
    is_edited = {
        "command": command_words(spec.command) != command_words(base_spec.command),
        "env": dict(spec.env) != dict(base_spec.env),
        "client-capabilities": spec.client_capabilities != base_spec.client_capabilities,
    }
    return [key for key in is_edited if is_edited[key]]


def _observe(plan: Plan, live: Listed, base: Listed | None) -> OldLaunch:
    from driftgate.observe.package.differences import Expectation

    old = plan.base_spec
    assert old is not None
    spec = replace(live.spec, command=old.command, env=old.env, url=old.url, headers=old.headers)
    spec = as_users_have_it(replace(spec, client_capabilities=old.client_capabilities), live.spec, live.run)
    outcome = live.run.observe(spec, Plan(plan.baseline, makes_calls=False, probes_revisions=plan.probes_revisions))
    if isinstance(outcome, EvolutionError):
        return OldLaunch(failure=str(outcome.message))

    for promised in (plan.baseline, base.seen.contract if base else None):
        if promised is not None and not promised.lossy:
            expectation = Expectation(replace(promised, calls=None), plan.in_scope, live.seen.compared)
            if fault := expectation.fault_in(outcome.contract):
                return OldLaunch(breaks=fault.breaks, detail=fault.detail)
    return OldLaunch()


def as_users_have_it(old: ServerSpec, new: ServerSpec, run: Run) -> ServerSpec:
    """The base's settings, without what only the repository has changed. Users keep their own variables and data."""
    folder = run.host.root / (new.cwd or "")

    def kept(value: str, replacement: str | None) -> str:
        if replacement and _is_moved_data(value, replacement, folder):
            return replacement
        return with_dummy_defaults(value, run.host.environ)

    def kept_words(words: str | tuple[str, ...] | None, others: str | tuple[str, ...] | None) -> tuple[str, ...]:
        replacements = dict(enumerate(command_words(others)))
        return tuple(kept(word, replacements.get(index)) for index, word in enumerate(command_words(words)))

    return run.own_spec(
        replace(
            old,
            env={name: kept(value, new.env.get(name)) for name, value in old.env.items()},
            headers={name: kept(value, None) for name, value in old.headers.items()},
            command=kept_words(old.command, new.command),
            package=kept_words(old.package, new.package),
        )
    )


def _is_moved_data(old: str, new: str, folder: Path) -> bool:
    """Whether a file that the settings name, such as a fixture, has moved within the project."""
    (old_option, _, old_path), (new_option, _, new_path) = old.rpartition("="), new.rpartition("=")
    is_a_path = "/" in old_path + new_path or "." in old_path
    has_moved = os.path.exists(folder / new_path) and not os.path.exists(folder / old_path)
    return old_option == new_option and is_a_path and has_moved
