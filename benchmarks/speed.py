"""Time driftgate, as whole processes, beside the least that the same work can cost."""

from pathlib import Path

from benchmarks import speed_of_checks, speed_of_generated_calls, speed_of_lists, speed_of_the_base
from benchmarks.publish import hardware, options, publish
from benchmarks.rows import Row, as_table

_PARTS = {
    "start": speed_of_checks.unchanged_checks,
    "calls": speed_of_checks.listed_calls,
    "package": speed_of_checks.package,
    "base": speed_of_the_base.base_server,
    "generated": speed_of_generated_calls.generated_calls,
    "servers": speed_of_checks.many_servers,
    "respelling": speed_of_lists.respelling,
    "scale": speed_of_lists.scale,
    "imports": speed_of_lists.imports,
}


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", choices=_PARTS, help="time these parts, and leave the page as it is")
    parser.add_argument("--lists", nargs=2, type=Path, metavar=("OLD", "NEW"), help="only time `diff` of these files")
    args = parser.parse_args()
    if args.lists:
        old, new = (path.resolve() for path in args.lists)
        print(as_table([speed_of_lists.diff_against_unchanged("two given lists", old, new)]))
        return
    rows: list[Row] = []
    for part in args.only or _PARTS:
        rows += _PARTS[part](args.seed)
    publish({"speed": f"{as_table(rows)}\n\n{hardware()}."}, write=not args.no_write and not args.only)


if __name__ == "__main__":
    main()
