"""Make a change to a copy of the example server, and check it against its baseline. Flags go to `driftgate check`."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).parent / "tracker"
# One careless pull request, as the old and the new text of each edit.
EDITS = {
    # An issue has no `name`. The listing stays the same, so only a call can show this.
    "if query in issue.title": "if query.lower() in issue.name.lower()",
    # A break that the schema shows.
    "le=100": "le=50",
    # A safe addition, and new wording.
    "    assignee: str | None = None\n": "    assignee: str | None = None\n    label: str | None = None\n",
    "Search issues by title.": "Search issues by title, in any case.",
}
GIT = ["git", "-c", "user.name=demo", "-c", "user.email=demo@example.com", "-c", "commit.gpgsign=false"]
DRIFTGATE = [sys.executable, "-m", "driftgate"]
# The config starts the server with `python`, which must be the one that has the MCP SDK.
ENVIRON = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
CHECK_FAILED = 1


def commit_the_example(folder: Path) -> None:
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "-qnm", "Add the tracker"]):
        subprocess.run([*GIT, *arguments], cwd=folder, env=ENVIRON, check=True)


def edit_the_server(folder: Path) -> None:
    server = folder / "server.py"
    source = server.read_text()
    for old, new in EDITS.items():
        source = source.replace(old, new)
    server.write_text(source)


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commit_the_example(folder)
        edit_the_server(folder)
        # Refreshing the baseline, as a pull request would, does not hide the breaks.
        subprocess.run([*DRIFTGATE, "snapshot"], cwd=folder, env=ENVIRON, check=True, capture_output=True)
        check = subprocess.run([*DRIFTGATE, "check", "--base", "main", *sys.argv[1:]], cwd=folder, env=ENVIRON)
    # The demo works when the check fails.
    return 0 if check.returncode == CHECK_FAILED else 1


if __name__ == "__main__":
    sys.exit(main())
