"""Getting a server that starts to offer all that it can: with its documented variables, and then with its flags."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from driftgate.contract.items import object_at
from driftgate.contract.model import Contract
from driftgate.errors import EvolutionError
from driftgate.init.manual import Manual
from driftgate.init.recipe import SECOND_ENTRY, Found, Recipe
from driftgate.launch.secrets import names_a_secret
from driftgate.text import listing, say

# Starts the server once.
Look = Callable[[Recipe], Contract | EvolutionError]

_STARTS = 24
_STARTS_PER_TIMEOUT = 8
_MOST_FLAGS = 6

# These never add a tool, and may well take some away or change how the server is reached.
_NO_GAIN = re.compile(
    r"(^|_)(TRANSPORT|SSE|STREAMABLE|STATELESS|BIND|PROXY|CORS|LOG|LOGGING|DEBUG|VERBOSE|TIMEOUT|RETRY|RETRIES|CACHE|TTL"
    r"|MAX|MIN|LIMIT|SSL|TLS|CERTS?|CA|DISABLED?|DENIED|EXCLUDED?|FILTER|READ_?ONLY|TELEMETRY|OTEL|SENTRY|TEST)(_|$)"
    r"|^(MCP_|FASTMCP_|HTTP_|SERVER_|MCP_SERVER_)?(HOST|PORT|PATH)$|^(HOME|TZ|LANG|(NODE|PYTHON|NPM|UV|PIP|LD)_?.*)$"
)
SWITCH = re.compile(r"(^|_)(ENABLED?|USE|ALLOW|EXPERIMENTAL)(_|$)")
_SAYS_WHERE_OR_WHO = re.compile(r"(URL|URI|HOST|ENDPOINT|DOMAIN|DSN|USER|USERNAME|EMAIL)$")
_FLAG = re.compile(r"(?<![\w-])(--[a-z][a-z-]*)(?:(?:=|\", \"| )\"?([a-z][\w,-]*))?")
_GROUPS = "(caps|capabilities|tools|tool[_-]?sets?|features|groups|categories|modules)"
_CHOOSES_GROUPS = re.compile(f"--(enabled?-)?{_GROUPS}")
_VARIABLE_FOR_GROUPS = re.compile(rf"\b[A-Z][A-Z0-9_]*_{_GROUPS.upper()}\b")
_TURNS_ON = re.compile(r"--((enable|allow|with|include)-.*|experimental.*|all(-tools)?|full|admin|(read-)?write)")
# Tried blindly, such a flag could act on the user's machine, take tools away, or change how the server is reached.
_NEVER_TRIED = re.compile(
    r"install|setup|init|log|reset|delete|clear|update|upgrade|auth|force|help|version|port|host|http|sse|stdio"
    r"|transport|no-|disable|exclude|read-?only|config|key|token|mcp"
)
_TOOL_NAME = r"[a-z][a-zA-Z0-9]*(?:(?:[_-]|(?=[A-Z]))[a-zA-Z0-9]+)"


def useful_variables(documented: Mapping[str, str], recipe: Recipe) -> dict[str, str]:
    """Those that the recipe lacks, with each switch turned on."""
    useful = {}
    for name, value in documented.items():
        if SWITCH.search(name):
            value = {"0": "1", "no": "yes", "off": "on", "dummy": "true"}.get(value, value)
        if name not in recipe.spec.env and not _NO_GAIN.search(name):
            useful[name] = "true" if value.lower() == "false" else value
    return useful


@dataclass
class Widening:
    """Every change is tried, and kept only if the server then offers no less. The number of starts is bounded."""

    manual: Manual
    look: Look
    starts_left: int = _STARTS

    def entries(self, server: Found, own_variables: Mapping[str, str]) -> list[Found]:
        """The server, and a second entry if flags make it list more. `own_variables` stay, needed or not."""
        server = self._with_more_variables(self._with_all_groups(self._with_credentials(server)))
        server = self._without_needless_variables(server, own_variables)
        flagged, flags = self._with_flags(server)

        unlisted = tools_only_in_readme(self.manual, server.contract)
        if missing := [name for name in unlisted if name not in _offered(flagged.contract)]:
            words = "The README seems to name tools that the server does not list, so they are not guarded: {}."
            advice = say("If a flag or a variable turns them on, add an entry with it to {}.", "servers")
            server = server.with_warning(say("{} {}", say(words, listing(missing)), advice))
        if not flags:
            return [server]

        name = server.recipe.spec.name + SECOND_ENTRY
        more = listing(sorted(_offered(flagged.contract) - _offered(server.contract)), 3)
        words = "Only with {} does the server list {}. A second entry in the config guards those."
        server = server.with_warning(say(words, " ".join(flags), more))
        second = replace(flagged.recipe, spec=replace(flagged.recipe.spec, name=name), package=None, warnings=())
        return [server, Found(replace(second, is_second_entry=True), flagged.contract)]

    def _with_credentials(self, server: Found) -> Found:
        """Many servers list their tools without a key, and then refuse every call. Such tools would not be reached."""
        wanted = _credentials(self.manual, server.recipe)
        secrets = {name: value for name, value in wanted.items() if names_a_secret(name)}
        for variables in [wanted] if secrets == wanted else [wanted, secrets]:
            tried = self._tried(server.recipe.with_variables(variables)) if variables else None
            if tried and _offered(tried.contract) >= _offered(server.contract):
                return tried
        return server

    def _with_all_groups(self, server: Found) -> Found:
        """A variable such as `NOTES_TOOLSETS` tends to take "all", whatever its example says."""
        documented = " ".join([*self.manual.all_variables, self.manual.readme])
        names = dict.fromkeys((found[0] for found in _VARIABLE_FOR_GROUPS.finditer(documented)), "all")
        for variable in list(useful_variables(names, server.recipe).items())[:_MOST_FLAGS]:
            server = self._with_those_that_gain(server, [variable])
        return server

    def _with_more_variables(self, server: Found) -> Found:
        seen: set[str] = set()
        for group in self.manual.variables:
            variables = useful_variables(group, server.recipe)
            if not variables.keys() <= seen:
                seen.update(variables)
                server = self._with_those_that_gain(server, list(variables.items()))
        return server

    def _with_those_that_gain(self, server: Found, variables: list[tuple[str, str]]) -> Found:
        """Where the variables together do harm, each half is tried alone."""
        tried = self._tried(server.recipe.with_variables(dict(variables)))
        if tried and _offered(tried.contract) > _offered(server.contract):
            return tried
        if len(variables) == 1 or (tried and _offered(tried.contract) == _offered(server.contract)):
            return server
        middle = len(variables) // 2
        return self._with_those_that_gain(self._with_those_that_gain(server, variables[:middle]), variables[middle:])

    def _without_needless_variables(self, server: Found, own_variables: Mapping[str, str]) -> Found:
        bare = replace(server.recipe, spec=replace(server.recipe.spec, env={}))
        kept = {*own_variables, *_credentials(self.manual, bare)}
        self.starts_left = max(self.starts_left, _STARTS // 2)
        return self._without(server, [name for name in server.recipe.spec.env if name not in kept])

    def _without(self, server: Found, names: list[str]) -> Found:
        if not names:
            return server
        spec = server.recipe.spec
        env = {name: value for name, value in spec.env.items() if name not in names}
        tried = self._tried(replace(server.recipe, spec=replace(spec, env=env)))
        if tried and _offered(tried.contract) >= _offered(server.contract):
            return tried
        if len(names) == 1:
            return server
        middle = len(names) // 2
        return self._without(self._without(server, names[middle:]), names[:middle])

    def _with_flags(self, server: Found) -> tuple[Found, list[str]]:
        """A flag may take tools away as it adds others, since the first entry guards those."""
        kept: list[str] = []
        guarded = _offered(server.contract)
        self.starts_left = max(self.starts_left, 2 * _MOST_FLAGS)
        for flag in list(dict.fromkeys(_flags_that_may_add_tools(self.manual, server.contract)))[:_MOST_FLAGS]:
            name = flag.partition("=")[0]
            if name in str(server.recipe.spec.command):
                continue
            tried = self._tried(server.recipe.with_arguments([flag]))
            if "=" in flag and (tried is None or _offered(tried.contract) == _offered(server.contract)):
                # A server that reads its own arguments may know only this spelling.
                flag = flag.replace("=", " ", 1)
                tried = self._tried(server.recipe.with_arguments(flag.split(" ", 1)))
            if tried and _offered(tried.contract) - guarded > _offered(server.contract) - guarded:
                server = tried
                kept.append(flag)
        return server, kept

    def _tried(self, recipe: Recipe) -> Found | None:
        if self.starts_left <= 0:
            return None
        outcome = self.look(recipe)
        if isinstance(outcome, Contract):
            self.starts_left -= 1
            return Found(recipe, outcome)
        self.starts_left -= _STARTS_PER_TIMEOUT if outcome.code == "TIMEOUT" else 1
        return None


def _credentials(manual: Manual, recipe: Recipe) -> dict[str, str]:
    """The keys, addresses and user names of the foremost documented set-up that has any."""
    for group in manual.variables:
        names = [name for name in group if names_a_secret(name) or _SAYS_WHERE_OR_WHO.search(name)]
        if any(not _NO_GAIN.search(name) for name in names):
            return useful_variables({name: group[name] for name in names}, recipe)
    return {}


def _offered(contract: Contract) -> set[str]:
    return {str(item["name"]) for item in (*(contract.tools or ()), *(contract.prompts or ()))}


def _flags_that_may_add_tools(manual: Manual, contract: Contract) -> Iterator[str]:
    """A flag that takes a list gets every value that the README gives it."""
    missing = tools_only_in_readme(manual, contract)
    groups: dict[str, list[str]] = {}
    switches: list[str] = []
    for line in manual.readme.splitlines():
        is_about_tools = bool(re.search(r"\btools?\b", line, re.IGNORECASE)) or any(name in line for name in missing)
        for found in _FLAG.finditer(line):
            flag, value = found.groups("")
            if _CHOOSES_GROUPS.fullmatch(flag):
                groups.setdefault(flag, []).extend(filter(None, value.split(",")))
            elif _TURNS_ON.fullmatch(flag) and not _NEVER_TRIED.search(flag):
                switches.insert(0 if is_about_tools else len(switches), flag)
            elif missing and is_about_tools and not _NEVER_TRIED.search(flag):
                switches.append(f"{flag}={value}" if "=" in found[0] else flag)
    for flag, values in groups.items():
        if "all" in values or not values:
            yield f"{flag}=all"
        if values := [value for value in dict.fromkeys(values) if value != "all"]:
            yield f"{flag}={','.join(values)}"
    yield from switches
    # Each start costs seconds. Where the README names just the listed tools, its other flags are about other things.
    if not missing and all(name in manual.readme for name in _offered(contract)):
        return
    for arguments in manual.arguments:
        for word, following in zip(arguments, [*arguments[1:], "-"], strict=True):
            if word.startswith("--") and word.partition("=")[0] not in groups and not _NEVER_TRIED.search(word):
                yield word if "=" in word or following.startswith("-") else f"{word}={following}"


def tools_only_in_readme(manual: Manual, contract: Contract) -> list[str]:
    """The names that the README sets out just as it does the listed tools, such as in the same list or table."""
    listed = _offered(contract)
    fields = {name for tool in contract.tools or () for name in object_at(tool, "inputSchema", "properties")}
    known = {*listed, *fields, *manual.all_variables}
    # A name that opens a line, with the marks before it and the one after.
    openings = re.findall(r"^([ \t#*|`>\d.-]*[#*|`-] ?)(\w[\w-]*)([^\w\n]?)", manual.readme, re.MULTILINE)
    named = [((re.sub(r"\d+", "1", before), after), name) for before, name, after in openings]
    forms = Counter(form for form, name in set(named) if name in listed)
    tools_forms = {form for form, count in forms.items() if count >= max(min(2, len(listed)), len(listed) / 4)}

    # Most servers separate the words of all their tools' names in one way.
    separators = set("_-").intersection("".join(listed)) or set("_")
    return [
        name
        for name in dict.fromkeys(name for form, name in named if form in tools_forms)
        if name not in known and re.match(_TOOL_NAME, name) and set("_-").intersection(name) <= separators
    ]
