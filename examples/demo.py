"""Make a change to a copy of the example server, and check it against its baseline. Flags go to `driftgate check`."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# One careless refactor: two breaks, a safe addition and a rewording.
EDITS = {
    "le=100": "le=50",
    ', "urgent"]': "]",
    "    assignee: str | None = None\n": "    assignee: str | None = None\n    label: str | None = None\n",
    "Search issues by title.": "Search open issues by title.",
}
COMMIT = ["git", "-c", "user.name=demo", "-c", "user.email=demo@example.com", "-c", "commit.gpgsign=false", "commit"]


def main() -> int:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environ = os.environ | {"PATH": path}
    with tempfile.TemporaryDirectory() as folder:
        example = Path(__file__).parent / "tracker"
        shutil.copytree(example, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        for command in (["git", "init", "-qb", "main"], ["git", "add", "."], [*COMMIT, "-qnm", "Add the tracker"]):
            subprocess.run(command, cwd=folder, env=environ, check=True)
        server = Path(folder, "server.py")
        source = server.read_text()
        for old, new in EDITS.items():
            source = source.replace(old, new)
        server.write_text(source)
        driftgate = [sys.executable, "-m", "driftgate"]
        # Refreshing the baseline, as a pull request would, does not hide the breaks.
        subprocess.run([*driftgate, "snapshot"], cwd=folder, env=environ, check=True, stdout=subprocess.DEVNULL)
        check = subprocess.run([*driftgate, "check", "--base", "main", *sys.argv[1:]], cwd=folder, env=environ)
    # The demo works when the check fails.
    return 0 if check.returncode == 1 else 1


if __name__ == "__main__":
    sys.exit(main())
