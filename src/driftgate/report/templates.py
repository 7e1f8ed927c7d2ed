"""Finding the templates that ship with driftgate."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def template_text(name: str) -> str:
    """They are inside the package once it is installed, and beside `src` in a checkout."""
    installed = _PACKAGE / "templates" / name
    return (installed if installed.exists() else _PACKAGE.parents[1] / "templates" / name).read_text("utf-8")
