"""Make a careless change to a copy of each example server, and check it. Flags go to `driftgate check`."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).parent
# Each pull request, as the old and the new text of its edits.
TRACKER_EDITS = {
    # An issue has no `name`. The listing stays the same, so only a call can show this.
    "if query in issue.title": "if query.lower() in issue.name.lower()",
    # A break that the schema shows.
    "le=100": "le=50",
    # A safe addition, and new wording.
    "    assignee: str | None = None\n": "    assignee: str | None = None\n    label: str | None = None\n",
    "Search issues by title.": "Search issues by title, in any case.",
}
# No call is listed, and there is no API to ask. Generated calls find this, where the server can be sealed.
WEATHER_EDITS = {'{"city": city, "days": days}': '{"city": city}'}
GIT = ["git", "-c", "user.name=demo", "-c", "user.email=demo@example.com", "-c", "commit.gpgsign=false"]
DRIFTGATE = [sys.executable, "-m", "driftgate"]
# The config starts the server with `python`, which must be the one that has the MCP SDK.
ENVIRON = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
CHECK_FAILED = 1


def commit_the_example(name: str, folder: Path) -> None:
    shutil.copytree(EXAMPLES / name, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "-qnm", f"Add the {name} server"]):
        subprocess.run([*GIT, *arguments], cwd=folder, env=ENVIRON, check=True)


def edit_the_server(folder: Path, edits: dict[str, str]) -> None:
    server = folder / "server.py"
    source = server.read_text()
    for old, new in edits.items():
        source = source.replace(old, new)
    server.write_text(source)


def check_fails(example: str, edits: dict[str, str]) -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commit_the_example(example, folder)
        edit_the_server(folder, edits)
        # Refreshing the baseline, as a pull request would, does not hide the breaks.
        subprocess.run([*DRIFTGATE, "snapshot"], cwd=folder, env=ENVIRON, check=True, capture_output=True)
        check = subprocess.run([*DRIFTGATE, "check", "--base", "main", *sys.argv[1:]], cwd=folder, env=ENVIRON)
    return check.returncode == CHECK_FAILED


def main() -> int:
    """The demo works when the checks fail."""
    failed = [check_fails("tracker", TRACKER_EDITS)]
    if sys.platform == "linux":
        print(flush=True)
        failed.append(check_fails("weather", WEATHER_EDITS))
    return 0 if all(failed) else 1


if __name__ == "__main__":
    sys.exit(main())
