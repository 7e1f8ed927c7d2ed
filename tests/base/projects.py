"""A small server whose one listed call answers as the test says."""

import json

from repos import COMMAND, project, search

CALL = {"tool": "search", "arguments": {"query": "login"}}
SERVER = project()["server.py"]
EXPORT = search(name="export")


def settings(top=None, **keys):
    server = {"command": COMMAND, "generated-calls": False} | {key.replace("_", "-"): keys[key] for key in keys}
    return {".driftgate.yml": json.dumps({"servers": {"tracker": server}, **(top or {})})}


def reply(value, **more):
    text = value if isinstance(value, str) else json.dumps(value)
    return {"result": {"content": [{"type": "text", "text": text}], **more}}


def serving(*tools, answer=None):
    replies = {"search": answer or reply({"hits": [{"id": 1, "title": "a"}, {"id": 2, "title": "b"}]})}
    return {"listing.json": json.dumps({"tools": list(tools or [search()]), "replies": replies})}


def first_doing(lines):
    """The server, which runs these lines as it starts. They may edit `listing`."""
    indented = "".join(f"    {line}\n" for line in ["import os", *lines.strip().splitlines()])
    return {"server.py": SERVER.replace("def serve(listing):\n", f"def serve(listing):\n{indented}")}


def files(top=None, **keys):
    return {"server.py": SERVER, ".gitignore": "__pycache__\n.venv\nnode_modules\n"} | serving() | settings(top, **keys)


def base_server(done):
    return done.json["results"][0]["base_server"]


def notes(done):
    return " ".join(done.json["results"][0]["notes"])
