"""Which of our environment variables a server gets, and which `${VAR}` may name."""

import re
from collections.abc import Mapping
from pathlib import Path

from driftgate.errors import EvolutionError
from driftgate.launch.host import Host
from driftgate.launch.references import SCRATCH, WORKFLOW_EXPRESSION, Reference, substituted
from driftgate.text import Sentence, say

_ALLOWED_NAMES = """
    PATH HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE LC_.+ TMPDIR TMP TEMP CI XDG_.+_(HOME|DIR|DIRS)
    LD_LIBRARY_PATH DYLD_(FALLBACK_)?LIBRARY_PATH PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR
    (HTTP|HTTPS|ALL|NO)_PROXY SSL_CERT_(FILE|DIR) (REQUESTS|CURL)_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS
    VIRTUAL_ENV CONDA_PREFIX PYENV_(ROOT|VERSION) PYTHON(PATH|HOME|USERBASE|UTF8|IOENCODING|DONTWRITEBYTECODE)
    PIP_(INDEX_URL|EXTRA_INDEX_URL|TRUSTED_HOST|CERT|CONFIG_FILE|CACHE_DIR|NO_CACHE_DIR|FIND_LINKS|NO_INDEX)
    PIP_(DISABLE_PIP_VERSION_CHECK|ROOT_USER_ACTION|BREAK_SYSTEM_PACKAGES|RETRIES|TIMEOUT|DEFAULT_TIMEOUT)
    UV_(FIND_LINKS|NO_CACHE|NO_CONFIG|HTTP_RETRIES|HTTP_TIMEOUT|INDEX_STRATEGY) NPM_CONFIG_(OFFLINE|FETCH_RETRIES)
    UV_(INDEX|INDEX_URL|DEFAULT_INDEX|EXTRA_INDEX_URL|INSECURE_HOST|NATIVE_TLS|SYSTEM_CERTS|CONFIG_FILE|OFFLINE)
    UV_(CACHE_DIR|TOOL_DIR|LINK_MODE|PYTHON|PYTHON_INSTALL_DIR|PYTHON_DOWNLOADS|PROJECT_ENVIRONMENT)
    NODE_PATH NVM_DIR VOLTA_HOME PNPM_HOME BUN_INSTALL DENO_DIR COREPACK_(HOME|NPM_REGISTRY)
    NPM_CONFIG_(REGISTRY|CACHE|PREFIX|CAFILE|USERCONFIG|UPDATE_NOTIFIER) YARN_(REGISTRY|NPM_REGISTRY_SERVER)
    GO(PATH|ROOT|BIN|CACHE|MODCACHE|PROXY|SUMDB|NOSUMDB|PRIVATE|FLAGS|TOOLCHAIN) CARGO_(HOME|TARGET_DIR)
    RUSTUP_(HOME|TOOLCHAIN) JAVA_HOME M2_HOME MAVEN_HOME GRADLE_USER_HOME DOTNET_(ROOT|CLI_HOME|NOLOGO)
    NUGET_PACKAGES GEM_(HOME|PATH) ASDF_(DIR|DATA_DIR) MISE_DATA_DIR DOCKER_(HOST|CONTEXT)
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS USERNAME USERPROFILE HOMEDRIVE HOMEPATH (LOCAL)?APPDATA
    PROGRAMDATA PROGRAMFILES.* PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS
"""
_ALLOWED = re.compile("|".join(_ALLOWED_NAMES.split()), re.IGNORECASE)
# The runner's credentials, the action's inputs, and the files through which a step commands the runner.
_RUNNERS_OWN = re.compile(
    r"(GITHUB|GH)(_ENTERPRISE)?_TOKEN|ACTIONS_.*|INPUT_.*|GITHUB_(ENV|OUTPUT|PATH|STATE|STEP_SUMMARY)", re.IGNORECASE
)


class Expander:
    """Expands `${VAR}` and `${VAR:-default}`, and remembers the values so that they can be redacted."""

    def __init__(self, host: Host, scratch: Path | None) -> None:
        self._host = host
        self._scratch = scratch
        self._variables = {**host.environ, **host.env_overrides}
        self.used: list[tuple[str, str]] = []

    def environment(self, configured: Mapping[str, str], *, inherits_all: bool) -> dict[str, str]:
        """A child's whole environment: what it inherits from ours, and over that, what is configured."""
        variables = _inherited(self._host, inherits_all)
        if self._scratch is not None:
            variables[SCRATCH] = str(self._scratch)
        for name, value in configured.items():
            variables[name] = self.expand(value, say("{}", f"env.{name}"))
        return variables

    def expand(self, text: str, place: Sentence) -> str:
        expanded = substituted(text, lambda reference: self._value(reference, place))
        if _withheld(self._host, expanded):
            raise _refusal(say("The workflow's own token is in {}, and a server never gets it.", place))
        return expanded

    def _value(self, reference: Reference, place: Sentence) -> str:
        name, default = reference.variable, reference.default
        if reference.text == WORKFLOW_EXPRESSION:
            raise EvolutionError(
                "INVALID_CONFIG",
                say("There is a workflow expression in {}, and only a workflow file can hold one.", place),
                suggestion=say("Write {}, and set that variable in the step's {}.", "${NAME}", "env"),
            )
        if name is None:
            return reference.text
        if _RUNNERS_OWN.fullmatch(name) and default is not None:
            return default  # to a server, such a variable is never set
        if name == SCRATCH and self._scratch is not None:
            return str(self._scratch)
        value = self._variables.get(name)
        if _RUNNERS_OWN.fullmatch(name) or _withheld(self._host, value or ""):
            raise _refusal(say("{} in {} is the runner's own, and a server never gets it.", f"${{{name}}}", place))
        if default is not None and not value:
            return default
        if value is None:
            raise EvolutionError(
                "UNSET_VARIABLE",
                say("The variable {} is not set, and {} needs it.", name, place),
                suggestion=say("Set it, or give a value to fall back on: {}.", f"${{{name}:-dummy}}"),
            )
        if not _ALLOWED.fullmatch(name):
            self.used.append((name, value))
        return value


def _inherited(host: Host, inherits_all: bool) -> dict[str, str]:
    # Python then orders a set alike at every start, so a default that is built from one is steady.
    variables = {"PYTHONHASHSEED": "0"}
    for name, value in host.environ.items():
        if (inherits_all or _ALLOWED.fullmatch(name)) and not _RUNNERS_OWN.fullmatch(name):
            variables[name] = value
    variables.update(host.env_overrides)
    return {name: value for name, value in variables.items() if not _withheld(host, value)}


def _withheld(host: Host, value: str) -> bool:
    return any(token and token in value for token in host.withheld)


def _refusal(message: Sentence) -> EvolutionError:
    suggestion = say("Give the server a dummy value, or a token of its own under another name.")
    return EvolutionError("FORBIDDEN_VARIABLE", message, suggestion=suggestion)
