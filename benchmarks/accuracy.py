"""Count each tool's misses and false alarms on seeded edits to published servers."""

import json
import sys
from collections.abc import Mapping, Sequence
from random import Random

from benchmarks.corpus import Corpus, capture_servers
from benchmarks.gates import GATES, OURS, changes_of
from benchmarks.judging import Answers, confirm_alone, judge
from benchmarks.processes import fresh_folder, write_json
from benchmarks.publish import hardware, options, publish, table
from benchmarks.releases import PEERS
from benchmarks.seeding.cases import INPUT, OUTPUT, Case, accepts, all_cases, draw
from benchmarks.seeding.sites import PLACES

_CASES_EACH = 20
_CHECKED_ALONE = 12

Results = Mapping[str, Answers]


def main() -> None:
    args = options(__doc__).parse_args()
    corpus = capture_servers()
    cases = draw(all_cases(corpus, args.seed), _CASES_EACH, args.seed)
    results = {}
    for gate in GATES:
        print(f"Judging {len(cases)} cases with {gate.name}", file=sys.stderr)
        results[gate.name] = judge(gate, cases)
        for case in Random(args.seed).sample(cases, _CHECKED_ALONE):
            confirm_alone(gate, case, results[gate.name])
    breaks, safe = [case for case in cases if case.breaks], [case for case in cases if not case.breaks]
    summary = [_totals(breaks, safe, results), _evidence(cases, results[OURS.name])]
    details = [
        _servers(corpus, cases),
        _by_place(breaks, safe, results),
        _by_edit("Breaking edit", breaks, results),
        _by_edit("Safe edit", safe, results),
    ]
    # The page has room for the totals only.
    print(*details, sep="\n\n", end="\n\n")
    publish({"accuracy": "\n\n".join([*summary, f"Seed {args.seed}. {hardware()}."])}, not args.no_write)


def _wrong(cases: Sequence[Case], results: Results) -> list[int]:
    return [sum(map(answers.is_wrong, cases)) for answers in results.values()]


def _totals(breaks: Sequence[Case], safe: Sequence[Case], results: Results) -> str:
    versions = {peer.package: peer.version for peer in PEERS}

    def share(cases: Sequence[Case], answers: Answers) -> str:
        wrong = sum(map(answers.is_wrong, cases))
        return f"{wrong} ({wrong / len(cases):.0%})"

    rows = [
        (f"{name} {versions.get(name, '')}".strip(), share(breaks, got), share(safe, got), f"{got.seconds:.1f} s")
        for name, got in results.items()
    ]
    return table(["Tool", f"Missed, of {len(breaks)} breaks", f"False alarms, of {len(safe)} safe edits", "Time"], rows)


def _by_place(breaks: Sequence[Case], safe: Sequence[Case], results: Results) -> str:
    rows = []
    for label, cases in (("Misses", breaks), ("False alarms", safe)):
        for place in PLACES:
            group = [case for case in cases if case.place == place]
            rows.append((label, place, len(group), *_wrong(group, results)))
    return table(["Counted", "Place of the edit", "Cases", *results], rows, text_columns=2)


def _by_edit(title: str, cases: Sequence[Case], results: Results) -> str:
    edits = sorted({case.edit for case in cases}, key=lambda edit: (":" not in edit, edit.replace("`", "")))
    groups = {edit: [case for case in cases if case.edit == edit] for edit in edits}
    return table([title, "Cases", *results], [(edit, len(g), *_wrong(g, results)) for edit, g in groups.items()])


def _servers(corpus: Corpus, cases: Sequence[Case]) -> str:
    rows = [
        (
            *(f"`{server.package}`", server.version, len(tools), sum(OUTPUT in tool for tool in tools)),
            *(json.dumps(tools).count(f'"{keyword}":') for keyword in ("$ref", "anyOf")),
            sum(case.server == server.name for case in cases),
        )
        for server, tools in corpus.items()
    ]
    return table(["Server", "Version", "Tools", "Output schemas", "`$ref`", "`anyOf`", "Cases"], rows, text_columns=2)


def _evidence(cases: Sequence[Case], ours: Answers) -> str:
    """Check driftgate's witnesses as the cases were checked, and save each pair where it falls short."""
    changes = [change for report in ours.reports for change in changes_of(report)]
    undecided = {change["toolName"] for change in changes if change["evidence"] == "undecided"}
    by_name = {case.old["name"]: case for case in cases}
    witnessed = {
        change["toolName"]
        for change in changes
        if change["evidence"] == "witness" and _separates(by_name[change["toolName"]], change["witness"])
    }
    owed = {name for name, case in by_name.items() if case.breaks and case.new}
    folder = fresh_folder("faults")
    for name, case in by_name.items():
        if ours.is_wrong(case) or name in undecided or name in owed - witnessed:
            write_json(folder / f"{name}.old.json", [case.old])
            write_json(folder / f"{name}.new.json", [case.new] if case.new else [])
            print(f"driftgate falls short on {case.edit}, {case.place}: {folder / name}.*.json", file=sys.stderr)
    return (
        f"driftgate leaves {len(undecided)} cases undecided. For {len(owed & witnessed)} of the {len(owed)} breaks "
        "in a schema, it gives a failing value that `jsonschema` confirms."
    )


def _separates(case: Case, value: object) -> bool:
    if case.new is None:
        return False
    allows, refuses = (case.old, case.new) if case.side == INPUT else (case.new, case.old)
    return accepts(allows[case.side], value) and not accepts(refuses[case.side], value)


if __name__ == "__main__":
    main()
