"""The action's entry point. Start it with `python -I`: the working directory holds a pull request's files."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent / "src"))
    from driftgate.action.main import run

    run()
