"""Which ways of starting the package a check demands. The trial and its judge both ask here, so they agree."""

from dataclasses import dataclass, replace

from driftgate.compare.changes import digest
from driftgate.contract.spec import ServerSpec
from driftgate.launch.prepare import command_words
from driftgate.observe.package.command import command_fault


@dataclass(frozen=True)
class Launches:
    current: ServerSpec
    earlier: ServerSpec | None = None  # the base's way, where that is another one
    is_the_bases: bool = False  # whether `current` is the base's way

    @property
    def key(self) -> str:
        """Ties a recorded trial to these launches. Variables are left out, as they may be secrets."""
        parts = []
        for spec in (self.current, self.earlier):
            if spec is not None:
                parts.append(command_words(spec.package))
        return digest(parts)


def launches_to_try(spec: ServerSpec, base_spec: ServerSpec | None) -> Launches | None:
    """A change that drops `package`, or points it at the source, is tried with the base's command."""
    if base_spec is None or not names_a_package(base_spec):
        if names_a_package(spec):
            return Launches(spec)
        return None
    if not names_a_package(spec):
        spec = replace(spec, package=base_spec.package)
    if _as_users_start_it(spec) == _as_users_start_it(base_spec):
        return Launches(spec, is_the_bases=True)
    # The script and the address belong with the variables and flags that they were written for.
    earlier = replace(
        spec,
        package=base_spec.package,
        env=base_spec.env,
        command=base_spec.command,
        url=base_spec.url,
        headers=base_spec.headers,
        before_calls=base_spec.before_calls,
    )
    return Launches(spec, earlier)


def names_a_package(spec: ServerSpec) -> bool:
    return bool(spec.package) and command_fault(spec) is None


def _as_users_start_it(spec: ServerSpec) -> object:
    return command_words(spec.package), dict(spec.env)
