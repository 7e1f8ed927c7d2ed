"""`driftgate explain`"""

import argparse
import json

from driftgate.compare.rules import RULES
from driftgate.config.values import nearest
from driftgate.errors import EvolutionError
from driftgate.report.rule_pages import rule_list, rule_page, rules_document
from driftgate.text import say


def run(args: argparse.Namespace) -> int:
    if args.rule is not None and args.rule not in RULES:
        raise EvolutionError(
            "UNKNOWN_RULE", say("There is no rule {}.", args.rule), suggestion=nearest(args.rule, RULES)
        )
    if args.format == "json":
        rules = RULES[args.rule]._asdict() if args.rule else [rule._asdict() for rule in RULES.values()]
        print(json.dumps(rules, indent=2))
    elif args.rule:
        print(rule_page(RULES[args.rule]), end="")
    else:
        print(rules_document() if args.format == "markdown" else rule_list(), end="")
    return 0
