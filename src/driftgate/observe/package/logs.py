"""Finding the one line of a log that tells what went wrong."""

import re

_COLOURS_AND_TIMES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|^\d{4}-\d\d-\d\dT[\d:,.]+ ", re.MULTILINE)
_REGISTRY_TROUBLE = re.compile(
    # npm, pnpm, Yarn and corepack
    r"\b(ECONNREFUSED|ECONNRESET|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(NET|HOST)UNREACH|ERR_SOCKET_TIMEOUT|E\w+TIMEOUT)\b"
    r"|\bcode (E(401|403|407|408|429|5\d\d)|ENOTCACHED|FETCH_ERROR|EPROTO|\w*CERT\w*|UNABLE_TO_\w+|ERR_SSL_\w+)\b"
    r"|Error when performing the request|Network access disabled"
    # uv
    r"|Failed to fetch|error sending request|lack of valid authentication|40[13] (Unauthorized|Forbidden)"
    r"|network was disabled|Network connectivity is disabled|Failed to read `--find-links`"
    # pip, for which a 404 only means that one index lacks the name
    r"|Could not fetch URL \S+ (?!404)|after connection broken by|Max retries exceeded|ReadTimeoutError"
    r"|HTTP error (401|403|429|5\d\d)|Could not resolve host|is ignored: it is either a non-existing path"
)
# The first of these that any line matches decides. The later ones are vaguer.
_SIGNS_OF_THE_CAUSE = (
    re.compile(r"^[\w.]*(Error|Exception)( \[\w+\])?: \S"),
    re.compile(r"No matching (version|distribution)|is not in this registry|Unsupported URL Type|^404 Not Found"),
    re.compile(r"coroutine '.*' was never awaited"),
    re.compile(r"\b(error|fatal|unrecognized|unknown|invalid|missing|required|cannot|failed|not found)\b", re.I),
)
_DECORATION = re.compile(r"^(npm (error|ERR!)( notarget)?|[|│├╰─▶\u00d7\s]|cause:|Caused by:)+\s*")
_NOISE = re.compile(
    r"(Node\.js v\d|A complete log|Log files were|hint:|help:|note:|npm (warn|notice)|at |throw |File \""
    r"|code \w+$|path /|command (failed|sh )|ERROR Backend|ELIFECYCLE|info Visit|pip\._(internal|vendor))"
)
_UV_EXPLANATION = re.compile(r"No solution found.{0,200}?(Because .{0,1000}?\.)(?=\s|$)")


def registry_trouble(log: str) -> str | None:
    """The line that shows that a registry gave no answer, as opposed to lacking a package."""
    lines = [line for line in _COLOURS_AND_TIMES.sub("", log).splitlines() if _REGISTRY_TROUBLE.search(line)]
    with_address = [line for line in lines if "://" in line]
    if not lines:
        return None
    return _DECORATION.sub("", (with_address or lines)[-1]).strip()


def telling_line(log: str) -> str | None:
    lines = _plain_lines(log)
    if explanation := _UV_EXPLANATION.search(" ".join(lines)):
        return explanation[1]
    for sign in _SIGNS_OF_THE_CAUSE:
        for line in reversed(lines):
            if sign.search(line):
                return line
    return None


def last_line(log: str) -> str:
    return "".join(_plain_lines(log)[-1:])


def _plain_lines(log: str) -> list[str]:
    lines = []
    for line in _COLOURS_AND_TIMES.sub("", log).splitlines():
        line = _DECORATION.sub("", line.strip())
        if line and not _NOISE.match(line):
            lines.append(line)
    return lines
