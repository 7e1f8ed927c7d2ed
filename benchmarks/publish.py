"""Markdown tables, and their marked places in docs/benchmarks.md."""

import argparse
import os
import platform
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from benchmarks.releases import ROOT

PAGE = ROOT / "docs" / "benchmarks.md"


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=1, help="seed of the edits (default: 1)")
    parser.add_argument("--no-write", action="store_true", help="print the tables and leave the page as it is")
    return parser


def table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["---:"] * (len(header) - text_columns)
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, rule, *rows))


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    node = subprocess.run(["node", "--version"], capture_output=True, text=True, check=True).stdout.strip("v\n")
    has_routes = len(Path("/proc/net/route").read_text().splitlines()) > 1
    return (
        f"{model[1] if model else 'unnamed processor'}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, "
        f"Linux {platform.machine()}, Python {platform.python_version()}, Node {node}, "
        f"network {'on' if has_routes else 'off'}"
    )


def publish(sections: Mapping[str, str], write: bool) -> None:
    print("\n\n".join(sections.values()))
    if not write:
        return
    page = PAGE.read_text()
    for name, text in sections.items():
        opening, closing = f"<!-- bench:{name} -->", "<!-- /bench -->"
        if opening not in page:
            raise SystemExit(f"{PAGE} has no {opening}")
        before, rest = page.split(opening)
        page = f"{before}{opening}\n{text}\n{rest[rest.index(closing) :]}"
    PAGE.write_text(page)
