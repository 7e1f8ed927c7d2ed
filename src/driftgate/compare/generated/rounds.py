"""One round: the same calls to one target, made once on each server."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from driftgate.compare.generated.requests import Apis, noisy_parts
from driftgate.contract.generated import Attempt, Call, CallPlan, Sent


class Attempts:
    """What one server made of the round's calls. A call may have been made more than once."""

    def __init__(self, attempts: Sequence[Attempt], apis: Apis) -> None:
        self._by_call: dict[str, list[Attempt]] = defaultdict(list)
        self._requests: dict[str, list[list[Sent]]] = defaultdict(list)
        for attempt in attempts:
            if attempt.outcome != "unchecked":
                self._by_call[attempt.call.key].append(attempt)
                self._requests[attempt.call.key].append(apis.requests(attempt))

    def __iter__(self) -> Iterator[Attempt]:
        """The first attempt at each call."""
        return (attempts[0] for attempts in self._by_call.values())

    def at(self, call: Call) -> list[Attempt]:
        return self._by_call.get(call.key, [])

    def first_requests(self, call: Call) -> list[Sent]:
        return self._requests[call.key][0]

    def settled_requests(self, call: Call) -> list[Sent]:
        """Those of the last attempt that sent any. The first may also have fetched a token."""
        return next((requests for requests in reversed(self._requests.get(call.key, [])) if requests), [])

    @cached_property
    def every_request(self) -> list[Sent]:
        return [request for times in self._requests.values() for requests in times for request in requests]

    @cached_property
    def noise(self) -> set[str]:
        return noisy_parts(self._requests.values())


class Round:
    def __init__(self, plan: CallPlan, old: Sequence[Attempt], new: Sequence[Attempt], apis: Apis) -> None:
        self.plan = plan
        self.apis = apis
        self.old = Attempts(old, apis)
        self.new = Attempts(new, apis)

    @cached_property
    def noise(self) -> set[str]:
        """The places in a request that differ between two calls to one server. They show nothing on either."""
        return self.old.noise | self.new.noise
