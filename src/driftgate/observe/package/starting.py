"""Starting an installed package away from the checkout, as a user's client would."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from driftgate.contract.calls import ListedCall, calls_of
from driftgate.contract.model import Contract
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.prepare import Launch, command_words
from driftgate.observe.package import logs
from driftgate.observe.package.command import read_command
from driftgate.observe.package.differences import Expectation
from driftgate.observe.package.ecosystem import Ecosystem, Install
from driftgate.observe.package.generated import GeneratedCheck
from driftgate.observe.package.record import Blocked, Failed, Fault
from driftgate.observe.package.surroundings import anchored, anchored_values, named_by_words, users_environment
from driftgate.observe.run import Run

# Errors that say nothing about the package.
_NOT_THE_PACKAGE = (
    *("ADDRESS_IN_USE", "SETUP_FAILED", "INTERRUPTED", "FILE_WRITE_ERROR"),
    *("INVALID_CONFIG", "UNSET_VARIABLE", "FORBIDDEN_VARIABLE"),
)


@dataclass(frozen=True)
class Starter:
    run: Run
    ecosystem: Ecosystem
    # The one that the source was listed in. A newer SDK would pick a newer one, and be compared unlike with like.
    revision: str | None

    def hold(self, install: Install, spec: ServerSpec, expectations: Sequence[Expectation]) -> None:
        """Start the package once for each expectation. Raises `Failed` at the first that it does not meet."""
        for expectation in expectations:
            calls = calls_of(expectation.contract.calls)
            fault = expectation.fault_in(self._observed(install, spec, calls))
            if fault and not self._works_with_whole_paths(install, spec, expectation):
                raise self._as_failure(fault)

    def hold_to_generated_calls(self, install: Install, spec: ServerSpec, check: GeneratedCheck) -> None:
        adjust = partial(self._away_from_checkout, install, len(read_command(spec).options))
        if fault := check.fault_of(self._installed_spec(install, spec), adjust):
            raise self._as_failure(fault)

    def starts_without_arguments(self, install: Install, spec: ServerSpec) -> bool:
        words = command_words(spec.package)
        command = read_command(spec)
        bare = tuple(words[: len(words) - len(command.options)])
        try:
            self._observed(install, replace(spec, package=bare), [])
        except Failed:
            return False
        return True

    def _as_failure(self, fault: Fault) -> Failed:
        """Its words lose this machine's folders."""
        shown = self.ecosystem.area.shown
        if fault.call is None:
            return Failed(replace(fault, detail=shown(fault.detail)), log=fault.detail)
        call = replace(fault.call, before=shown(fault.call.before), after=shown(fault.call.after))
        return Failed(replace(fault, detail=shown(fault.detail), call=call), log=fault.call.after)

    def _works_with_whole_paths(self, install: Install, spec: ServerSpec, expectation: Expectation) -> bool:
        """An argument such as "." may mean the checkout, which the package does not start in. Or it may be no path."""
        calls = calls_of(expectation.contract.calls)
        folder = self.ecosystem.area.source.cwd
        moved = [replace(call, arguments=anchored_values(call.arguments, folder)) for call in calls]
        if moved == calls:
            return False
        observed = self._observed(install, spec, moved)
        as_listed = [replace(record, call=call) for record, call in zip(observed.calls or (), calls, strict=False)]
        return expectation.fault_in(replace(observed, calls=tuple(as_listed))) is None

    def _observed(self, install: Install, spec: ServerSpec, calls: Sequence[ListedCall]) -> Contract:
        adjust = partial(self._away_from_checkout, install, len(read_command(spec).options))
        outcome = self.run.replay(self._installed_spec(install, spec), calls, adjust)
        if isinstance(outcome, EvolutionError):
            raise self._what_it_means(outcome)
        return outcome.contract

    def _installed_spec(self, install: Install, spec: ServerSpec) -> ServerSpec:
        command = read_command(spec)
        argv = self.ecosystem.argv(install, command)
        if argv is None:
            raise Failed(Fault("command", command.program))
        url = spec.url
        # Without a command, somebody else runs the server at that address.
        if not spec.command or any("stdio" in word for word in command.arguments):
            url = None
        # A new install has no bytecode yet, and starts more slowly than the source does.
        return replace(spec, command=tuple(argv), url=url, protocol=self.revision, timeout=2 * spec.timeout)

    def _away_from_checkout(self, install: Install, option_count: int, launch: Launch) -> Launch:
        area = self.ecosystem.area
        first_option = len(launch.argv) - option_count
        options = [anchored(word, launch.cwd) for word in launch.argv[first_option:]]
        configured = {
            name: anchored(value, launch.cwd) for name, value in launch.env.items() if name in launch.spec.env
        }
        env = users_environment(launch.env | configured, area.checkout, install.commands)

        folder = area.new_folder("start")
        values = [*options, *(env[name] for name in configured if name in env)]
        area.link_into(folder, named_by_words(values, launch.cwd))
        return replace(launch, argv=(*launch.argv[:first_option], *options), env=env, cwd=folder)

    def _what_it_means(self, error: EvolutionError) -> Failed | Blocked:
        shown = self.ecosystem.area.shown
        if error.code in _NOT_THE_PACKAGE:
            return Blocked("other", shown(error.message), shown(error.log), code=error.code)
        detail = logs.telling_line(error.log) or f"{error.message} {logs.last_line(error.log)}"
        return Failed(Fault("start", shown(detail)), log=error.log)
