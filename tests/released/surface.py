"""Everything that a workflow or a program can rely on, as one line for each fact.

After a release, `python tests/released/surface.py` adds what is new to the pins beside this file.
"""

import argparse
import contextlib
import dataclasses
import inspect
import io
import json
import tempfile
from pathlib import Path

import yaml

import driftgate
from driftgate.cli import main
from driftgate.cli.arguments import build_parser

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
NAMES = HERE / "names.txt"
FINDINGS = HERE / "findings.jsonl"


def python_names():
    for name in driftgate.__all__:
        value = getattr(driftgate, name)
        yield f"python {name}"
        if dataclasses.is_dataclass(value) or inspect.isfunction(value):
            yield from parameters(name, value)
        if hasattr(value, "to_dict"):
            yield f"python {name}.to_dict"
    yield from parameters("EvolutionError", driftgate.EvolutionError)


def parameters(name, function):
    """A parameter that can be passed by position must also keep its position."""
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"at {position}"
        need = "required" if parameter.default is parameter.empty else f"default {parameter.default!r}"
        yield f"python {name}({parameter.name}) {place}, {need}"


def commands():
    (subcommands,) = (action for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction))
    for command, parser in subcommands.choices.items():
        for action in parser._actions:
            for flag in action.option_strings or [action.metavar]:
                need = "required" if action.required else "optional"
                yield f"command {command} {flag} {need}"
                for choice in action.choices or ():
                    yield f"command {command} {flag} {choice}"


def action_names():
    for path in ("action.yml", "host/action.yml"):
        metadata = yaml.safe_load((ROOT / path).read_text())
        for name, details in metadata["inputs"].items():
            need = "required" if details.get("required") else f"default {details.get('default')!r}"
            yield f"{path} input {name} {need}"
        for name in metadata["outputs"]:
            yield f"{path} output {name}"


def output_of(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        main([str(argument) for argument in arguments])
    return output.getvalue()


def rules():
    return json.loads(output_of("explain", "--json"))


def rule_names():
    for rule in rules():
        yield f"rule {rule['id']} in {rule['category']}"
        for key in rule:
            yield f"json explain.{key}"


def diff(old, new, *flags, files=None):
    with tempfile.TemporaryDirectory() as folder:
        contents = {"old.json": json.dumps(old), "new.json": json.dumps(new), **(files or {})}
        for name, text in contents.items():
            Path(folder, name).write_text(text)
        return output_of("diff", Path(folder, "old.json"), Path(folder, "new.json"), "--root", folder, *flags)


def tool(name, description, **fields):
    return {"name": name, "description": description, "inputSchema": {"type": "object", "properties": fields}}


# One pair with a witness, a rename, an addition, new wording and a hazard.
BEFORE = [tool("search", "Find issues.", limit={"maximum": 100}, query={"type": "string", "description": "Words."})]
AFTER = [
    tool("search", "Find open issues.", limit={"maximum": 50}, text={"type": "string", "description": "Words."}),
    tool("list all", "List them."),
]


def json_keys():
    yield from keys_of(json.loads(diff(BEFORE, AFTER, "--json")), "report")
    yield from keys_of(json.loads(diff(BEFORE, "no listing", "--json")), "report")
    yield from keys_of(json.loads(diff(BEFORE, AFTER, "--format", "mcpdrift")), "mcpdrift")


def keys_of(value, path):
    if isinstance(value, list):
        for item in value:
            yield from keys_of(item, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith(".witness"):
        for key, member in value.items():
            yield f"json {path}.{key}"
            yield from keys_of(member, f"{path}.{key}")


def current_names():
    return {*python_names(), *commands(), *action_names(), *rule_names(), *json_keys()}


def findings_of(old, new):
    """Each finding's id, by its rule and path."""
    (result,) = json.loads(diff(old, new, "--json"))["results"]
    return sorted([change["rule"], change["path"], change["id"]] for change in result["changes"])


def pinned_findings():
    return [json.loads(line) for line in FINDINGS.read_text("utf-8").splitlines()]


def sample_pairs():
    for rule in rules():
        if rule["example"]:
            yield f"example of {rule['id']}", *rule["example"]
    for file in sorted((ROOT / "tests/compare/cases").glob("*.jsonl")):
        for line in file.read_text("utf-8").splitlines():
            case = json.loads(line)
            yield case["id"], case["old"], case["new"]


def pin_what_is_new():
    names = current_names().union(NAMES.read_text().splitlines())
    NAMES.write_text("".join(f"{name}\n" for name in sorted(names)))
    pinned = {pin["name"] for pin in pinned_findings()}
    with FINDINGS.open("a", encoding="utf-8") as file:
        for name, old, new in sample_pairs():
            if name not in pinned and (findings := findings_of(old, new)):
                pin = {"name": name, "findings": findings, "old": old, "new": new}
                print(json.dumps(pin, separators=(",", ":")), file=file)


if __name__ == "__main__":
    pin_what_is_new()
