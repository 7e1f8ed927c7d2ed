"""A project around `versions_server.py`."""

import json

from repos import PYTHON, ROOT

SERVER = (ROOT / "tests/generated/versions_server.py").read_text()
TOKEN = "dummy-shop-token-1234"


def config(top=None, **settings):
    server = {key.replace("_", "-"): value for key, value in settings.items()}
    server = {"command": f"{PYTHON} -S server.py", "env": {"SHOP_TOKEN": TOKEN}, **server}
    return {".driftgate.yml": json.dumps({"servers": {"shop": server}, **(top or {})})}


def by_tool(done, change_type="breaking"):
    """The rule and description of each tool's changes of one type."""
    found = {}
    for change in done.changes:
        if change["type"] == change_type:
            found.setdefault(change["toolName"], []).append(f"{change['rule']}: {change['description']}")
    return found
