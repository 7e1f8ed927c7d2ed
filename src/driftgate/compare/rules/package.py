"""Rules about the package that users install. Only a run can show them, so they have no example."""

from driftgate.compare.rules.model import Rule

# fmt: off
RULES: list[Rule] = [
    Rule("package-broken", "breaking", "package_broken", "high",
         "The package fails where the source works, even on the source's versions of its dependencies.",
         "Users run the package, and not the checkout.", None,
         "Pack every file that the server needs, declare what it imports, and check its entry point."),
    Rule("dependency-broke-package", "breaking", "package_broken", "high",
         "The package fails only on a dependency's newest release.",
         "No lock file protects users. Where the base's package fails in the same way, it is a warning.", None,
         "Support the new release, or exclude it in the declared dependencies."),
    Rule("launch-changed", "breaking", "launch_changed", "high",
         "A way in which users start the server now fails or gives less: the base's command, a launch file or npx.",
         "It is in users' client configs, or in what they install.", None,
         "Keep the old command and flags working, and give a new variable a default."),
    Rule("launch-edited", "non-breaking", "launch_changed", "low",
         "A launch file starts the server with other arguments or variables.",
         "No loss was seen, but every user of that file gets the new settings.", None),
    Rule("package-removed", "breaking", "package_removed", "high",
         "A server's package left the config.", "It is no longer published, or goes unchecked.", None,
         "Put it back in the config, or accept its removal."),
]
# fmt: on
