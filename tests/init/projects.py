"""Small projects that have no dependencies, and the way from `init` to the Action's verdict."""

import json
import os
import subprocess
import sys

import yaml
from repos import ROOT, listing, search

LISTING_SERVER = (ROOT / "tests/servers/listing_server.py").read_text()

NODE_SERVER = """#!/usr/bin/env node
const { maximum } = require(LIMITS);
const limit = { type: "integer", maximum };
const tools = [{ name: "search", inputSchema: { type: "object", properties: { limit } } }];
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const greeting = { protocolVersion: "2025-11-25", capabilities: { tools: {} } };
  const serverInfo = { name: "t", version: "1" };
  const result = { initialize: { ...greeting, serverInfo }, "tools/list": { tools } }[method];
  const answer = result ? { result } : { error: { code: -32601, message: "Method not found" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
"""
NODE_BUILD = 'require("fs").cpSync("src", "dist", { recursive: true });'
LIMITS = "exports.maximum = 100;\n"


def python_server(tools=None, before=""):
    """A module whose `main` serves `tools`, a Python expression. `before` runs first."""
    tools = tools or repr(json.loads(listing(search()))["tools"])
    library = LISTING_SERVER.partition('if __name__ == "__main__"')[0]
    return (
        f'{library}\n{before}\ndef main():\n    serve({{"tools": {tools}}})\nif __name__ == "__main__":\n    main()\n'
    )


def tool(description):
    """For `python_server`: one tool, whose description is the expression."""
    return f'[{{"name": "search", "description": {description}, "inputSchema": {{"type": "object"}}}}]'


def node_package(folder="", limits="./limits.js", **manifest):
    """A server that must be built before it starts."""
    manifest = {"name": "@acme/tracker", "version": "1.0.0", "bin": "dist/index.js", **manifest}
    manifest.setdefault("scripts", {"build": "node build.js"})
    return {
        f"{folder}package.json": json.dumps(manifest),
        f"{folder}build.js": NODE_BUILD,
        f"{folder}src/index.js": NODE_SERVER.replace("LIMITS", json.dumps(limits)),
        f"{folder}src/limits.js": LIMITS,
        ".gitignore": "node_modules\ndist\n.yarn\n.pnp.*\n",
    }


def node_workspace(version="*", dependencies=None, **root):
    """A server whose limits come from a sibling, which must be built first."""
    library = {"name": "limits-of-acme", "version": "1.0.0", "main": "dist/limits.js"}
    needs = {"limits-of-acme": version, **(dependencies or {})}
    return node_package("packages/a-server/", "limits-of-acme", dependencies=needs) | {
        "package.json": json.dumps({"name": "root", "private": True, "workspaces": ["packages/*"], **root}),
        "packages/limits/package.json": json.dumps(library | {"scripts": {"build": "node build.js"}}),
        "packages/limits/build.js": NODE_BUILD,
        "packages/limits/src/limits.js": LIMITS,
    }


def read(repo, path):
    return yaml.safe_load((repo.path / path).read_text())


def action_step(repo):
    (file,) = (path for path in (repo.path / ".github/workflows").iterdir() if "pull_request:" in path.read_text())
    steps = read(repo, file)["jobs"]["contract"]["steps"]
    (step,) = (step for step in steps if "/driftgate" in step.get("uses", ""))
    return step


def run_action(hub, branch_files, *, image_has_python=False):
    """A pull request, checked with the inputs of the workflow that `init` wrote."""
    hub.push(branch_files)
    inputs = action_step(hub.repo).get("with", {})
    job = hub.pull_request(**{name: value for name, value in inputs.items() if "${{" not in str(value)})
    for name, value in os.environ.items():
        if "CERT" in name or "CA_BUNDLE" in name or name.startswith(("PIP_", "COREPACK_", "NPM_CONFIG_", "UV_")):
            job.environ[name] = value
    if not image_has_python:
        return job.run()

    # The image's environment for servers belongs to the sandbox's user. Here the job's own user stands in for both.
    environment = job.temporary / "server"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    job.environ["VIRTUAL_ENV"] = str(environment)
    job.environ["PATH"] = f"{environment}/bin:{job.temporary}/.local/bin:{job.environ['PATH']}"
    return job.run("--host")


def assert_green_then_red(hub, file, old="100", new="50", **options):
    hub.repo.commit()
    green = run_action(hub, {"NOTES.md": "A harmless change."}, **options)
    assert (green.code, green.changes) == (0, []), green.log

    source = (hub.repo.path / file).read_text()
    assert old in source
    red = run_action(hub, {file: source.replace(old, new)}, **options)
    assert red.code == 1 and "breaking" in [change["type"] for change in red.changes], red.log
    assert hub.states[-1] == "failure"


def readme(command, *arguments, **variables):
    """A README with a config for a client."""
    entry = {"command": command, "args": arguments, "env": variables}
    return {"README.md": f"# Notes\n\n```json\n{json.dumps({'mcpServers': {'notes': entry}}, indent=2)}\n```\n"}


def tools_named(names):
    """For `python_server`: a tool for each name in the expression."""
    return f'[{{"name": name, "inputSchema": {{"type": "object"}}}} for name in {names}]'
