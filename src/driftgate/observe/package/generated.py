"""Holding an installed package to the source's generated calls."""

from dataclasses import replace

from driftgate.contract.generated import GeneratedCalls, Target
from driftgate.contract.observation import Observation
from driftgate.contract.spec import ServerSpec
from driftgate.launch.prepare import Launch
from driftgate.launch.threads import result_of
from driftgate.observe.generated.observer import proof_of_the_seal
from driftgate.observe.package.record import Fault
from driftgate.observe.plan import Plan
from driftgate.observe.run import Run
from driftgate.observe.server import Adjust


class GeneratedCheck:
    """One package's, over all the installs that are tried."""

    def __init__(self, run: Run, spec: ServerSpec, plan: Plan, source: Observation) -> None:
        self.reach: GeneratedCalls | None = None  # of the first try, without its differences
        self._run = run
        self._spec = spec
        self._settings = plan.generated
        self._listing = plan.in_scope(source.contract)
        self._failing: set[Target] | None = None

    def fault_of(self, installed: ServerSpec, adjust: Adjust) -> Fault | None:
        """Once some calls have failed, later installs get only those: they are tried to learn whose fault that is."""
        if self._settings is None or not self._spec.command:
            return None
        if reason := result_of(proof_of_the_seal(self._run)):
            self.reach = GeneratedCalls(obstacle=reason)
            return None
        from driftgate.compare.generated.findings import generated_change
        from driftgate.observe.generated.run import Contender, make_generated_calls

        def in_the_sources_folder(launch: Launch) -> Launch:
            """A made-up call may read whatever folder the server is in, so both have the same one."""
            return replace(adjust(launch), cwd=launch.cwd)

        # Both speak the revision that the package is held to.
        source = Contender.of(self._run, replace(self._spec, protocol=installed.protocol), self._listing)
        package = Contender(replace(source.server, spec=installed, adjust=in_the_sources_folder), self._listing)
        record = make_generated_calls(source, package, self._settings, only=self._failing)
        self.reach = self.reach or replace(record, differences=(), log="")

        found = [(each.call.target, generated_change(each)) for each in record.differences]
        breaks = [(target, change) for target, change in found if change and change.type == "breaking"]
        if not breaks:
            return None
        self._failing = self._failing or {target for target, _ in breaks}
        first = breaks[0][1]
        assert first.call is not None
        call = first.call
        if first.request and first.rule != "call-fails":
            call = replace(call, before=first.request.before, after=first.request.after)
        places = tuple(sorted(f"{change.rule} {change.path} {change.id}" for _, change in breaks))
        return Fault("behaviour", str(first.description), places, call)
