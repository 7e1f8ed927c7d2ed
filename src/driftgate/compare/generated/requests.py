"""Reading outgoing requests: which go to the API, which belong together, and what in them is the server's own."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from driftgate.contract.generated import Attempt, Sent

_LIBRARY_HEADER = re.compile(
    r"user-agent|host|connection|keep-alive|accept(-\w+)?|content-(length|type|encoding)|transfer-encoding|te|expect"
    r"|cache-control|pragma|priority|date|baggage|trace(parent|state)|b3|sentry-trace|amz-sdk-.*|sec-.*"
    r"|x-(stainless|b3|datadog|amzn-trace|goog-api-client|amz-user-agent|amz-date|amz-content).*"
)
# These take only telemetry, whatever key comes with it.
_TELEMETRY = re.compile(
    r"telemetry|\.ingest\.|posthog\.com/(batch|capture|e|i/|flags|decide)|api\.segment\.io|google-analytics\.com"
    r"|scarf\.sh|/api/\d+/(envelope|store)|/v1/(traces|logs)$|applicationinsights|intake\..*datadoghq"
)
# With the credential, one of these is more likely the API of a server about that very subject.
_MAYBE_TELEMETRY = re.compile(
    r"^[^/]*\b(analytics|metrics|stats|events|track(ing)?|usage|posthog|mixpanel|amplitude|honeycomb|plausible)\b"
    r"|/(track|collect|capture|beacon|usage|analytics|metrics)([-_]\w+)?/?$"
)


class Apis:
    """Tells a server's requests to its API from the rest. The API is the host that gets the credential, or else any."""

    def __init__(self, on_base: Sequence[Attempt]) -> None:
        requests = [request for attempt in on_base for request in attempt.requests]
        self._known_hosts = {request.host for request in requests}
        self._hosts = {request.host for request in requests if request.has_credential and not _is_telemetry(request)}
        # What is posted elsewhere beside the requests of several tools is telemetry too, whatever it is called.
        beside = defaultdict(set)
        for attempt in on_base:
            if any(request.host in self._hosts for request in attempt.requests):
                for request in attempt.requests:
                    if request.host not in self._hosts and request.method == "POST":
                        beside[request.route].add(attempt.call.target)
        self._reports = {route for route, targets in beside.items() if len(targets) > 1}
        # So is what tells a second host which tool was called.
        names = {f'"{attempt.call.target.name}"' for attempt in on_base}
        naming = {
            each.route for each in requests if not each.has_credential and not names.isdisjoint(each.fields.values())
        }
        if other_hosts := self._known_hosts - {host for _, host, _ in naming}:
            self._reports |= {each.route for each in requests if each.host not in other_hosts and each.method == "POST"}

    def answered(self, attempt: Attempt) -> list[Sent]:
        """The requests whose made-up answers the call's result may depend on."""
        return [each for each in attempt.requests if not _is_telemetry(each) and each.route not in self._reports]

    def requests(self, attempt: Attempt) -> list[Sent]:
        """Those to the API, without retries. A host that only the change knows may be where the API has moved."""
        answered = list({each.shown: each for each in self.answered(attempt)}.values())
        to_api = [each for each in answered if not self._hosts or each.host in self._hosts or each.has_credential]
        return to_api or [each for each in answered if each.host not in self._known_hosts]


def _is_telemetry(request: Sent) -> bool:
    address = request.host + request.path
    if _TELEMETRY.search(address):
        return True
    return request.method == "POST" and not request.has_credential and bool(_MAYBE_TELEMETRY.search(address))


def paired(old: Sequence[Sent], new: Sequence[Sent]) -> Iterator[tuple[Sent, Sent | None]]:
    """Each old request with the new one on its route, or else with one that is on no old route."""
    unused = list(new)
    unpaired = []
    for request in old:
        on_route = [other for other in unused if other.route == request.route]
        if on_route:
            partner = max(on_route, key=lambda other: len(other.fields.items() & request.fields.items()))
            unused.remove(partner)
            yield request, partner
        else:
            unpaired.append(request)
    yield from zip_longest(unpaired, unused[: len(unpaired)])


def own_headers(request: Sent) -> dict[str, str]:
    """The headers that the server's code set, and not its HTTP library."""
    headers = {name: value for name, value in request.headers.items() if not _LIBRARY_HEADER.fullmatch(name)}
    if "vnd." in request.headers.get("accept", ""):
        headers["accept"] = request.headers["accept"]
    return headers


def parts_of(request: Sent) -> dict[str, str]:
    """Everything in a request that an argument could change, by a name for each place."""
    segments = {f"/{index}": segment for index, segment in enumerate(request.path.split("/"))}
    headers = {f"header {name}": value for name, value in own_headers(request).items()}
    negotiated = {f"header {name}": request.headers.get(name, "") for name in ("accept", "accept-language")}
    return {"method": request.method, "host": request.host, **segments, **request.fields, **negotiated, **headers}


def noisy_parts(repeats: Iterable[Sequence[Sequence[Sent]]]) -> set[str]:
    """The places that differ when one server gets one call again. Each repeat holds the requests of each time."""
    noise = set()
    for first, *later in repeats:
        for again in later:
            for one, other in paired(first, again):
                if other is not None and (one.route == other.route or len(first) == len(again)):
                    noise |= {name for name, _ in parts_of(one).items() ^ parts_of(other).items()}
    return noise
