"""Rules about the repository's own files. `driftgate diff` cannot show them, so they have no example."""

from driftgate.compare.rules.model import Rule

# fmt: off
RULES: list[Rule] = [
    Rule("server-removed", "breaking", "server_removed", "high",
         "A server with a baseline left the config.", "Its whole contract is gone, or goes unchecked.", None,
         "Put the server back in the config, or accept its removal."),
    Rule("baseline-replaced", "breaking", "baseline_replaced", "high",
         "A baseline that cannot be read on the base branch was replaced.",
         "There is nothing to compare with, so nothing can be shown safe.", None,
         "Review the new baseline, and accept it."),
    Rule("config-replaced", "breaking", "config_replaced", "high",
         "A config that cannot be read on the base branch was replaced.",
         "The policy that should judge the pull request is unknown.", None,
         "Review the new config, and accept it."),
    Rule("version-too-small", "breaking", "version_too_small", "high",
         "A release's version is too small for what changed since the last one.",
         "Users who pin a range get the change unasked.", None,
         "Release it under the version that the finding names."),
    Rule("server-added", "non-breaking", "server_added", "low",
         "A server joined the config.", "It has no callers yet.", None),
]
# fmt: on
