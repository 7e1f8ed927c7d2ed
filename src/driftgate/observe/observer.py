"""The shape that every way of observing a server has, beyond its listing and its listed calls."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Generic, TypeVar

from driftgate.compare.changes import SchemaChange
from driftgate.contract.observation import Observation
from driftgate.contract.spec import ServerSpec
from driftgate.observe.plan import Plan
from driftgate.observe.run import Run
from driftgate.policy.verdict import ServerResult

Record = TypeVar("Record")


@dataclass(frozen=True)
class Listed:
    """One server on one side, which is set up and has been listed. `run.server(spec)` starts it again."""

    run: Run
    spec: ServerSpec  # as this side uses it
    seen: Observation  # with the records of the observers that came earlier


# Takes the change and the base server, if there is one. Gives `None` where there is nothing to record.
Observe = Callable[[Listed, Listed | None], Record | None]


class Observer(ABC, Generic[Record]):
    """Running and judging are apart, because a fork's run does the first, and a privileged one the second."""

    name: ClassVar[str]  # the record's key in a snapshot

    @abstractmethod
    def record_type(self) -> type[Record]:
        """A frozen dataclass that msgspec can convert to JSON and back."""

    @abstractmethod
    def is_wanted(self, spec: ServerSpec, plan: Plan) -> bool:
        """Whether to run for this server."""

    @abstractmethod
    def begin(self, run: Run, spec: ServerSpec, plan: Plan) -> Observe[Record]:
        """Called once the change is set up. What it returns is called once both sides are listed.

        Most observers have nothing to do before that, and return `partial(observe, plan)`.
        """

    @abstractmethod
    def judge(self, result: ServerResult, record: Record | None, spec: ServerSpec, plan: Plan) -> ServerResult:
        """The result with this observer's findings, before the policy weighs them. It runs and reads nothing.

        It is called for every server that was listed. A record that was wanted and is missing must never pass unsaid.
        """

    def record_in(self, observation: Observation) -> Record | None:
        """A snapshot holds the record as JSON that a fork may have written. One that is not whole counts as none."""
        record = observation.records.get(self.name)
        if record is None or isinstance(record, self.record_type()):
            return record
        import msgspec

        try:
            return msgspec.convert(record, self.record_type())
        except (msgspec.ValidationError, UnicodeError):
            return None


def with_findings(
    result: ServerResult, changes: Sequence[SchemaChange] = (), notes: Sequence[str] = ()
) -> ServerResult:
    """Each change gets an id of this server's own."""
    own = [change.on_server(result.server) for change in changes]
    return replace(result, changes=[*result.changes, *own], notes=[*result.notes, *notes])
