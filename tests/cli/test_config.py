import random
import shutil

import pytest
from repos import ROOT, config, listing, project, search

from driftgate.config.parse import parse_config
from driftgate.errors import EvolutionError
from driftgate.policy.acceptances import parse_acceptance

SAMPLE = ROOT / "tests/samples/format-1"
FULL = (SAMPLE / ".driftgate.yml").read_text()


def test_format_1_config_opens_whole():
    parsed = parse_config(FULL.encode(), "sample")
    tracker, hosted = parsed.servers.values()
    assert (tracker.command, tracker.setup, tracker.cwd, tracker.timeout) == (("python", "server.py"), "true", ".", 60)
    assert tracker.env == {"KEY": "${KEY:-dummy}", "VERSION": "1.10", "DEBUG": "yes", "EMPTY": ""}
    assert (tracker.protocol, tracker.client_capabilities) == (
        "2025-11-25",
        {"roots": {"listChanged": True}, "sampling": {}},
    )
    assert (hosted.url, hosted.headers) == ("http://127.0.0.1:8000/mcp", {"Authorization": "Bearer ${TOKEN}"})
    assert vars(parsed.policy) == {
        "fail_on": "non-breaking",
        "rules": {"object-closed": "non-breaking"},
        "ignore": ("debug_*",),
        "ignore_paths": ("search.inputSchema.properties.fields.default",),
        "require_baseline": True,
        "rename_threshold": 0.9,
        "clients": ("anthropic", "openai"),
        "fail_on_hazards": True,
        "allow_deprecated_removal": False,
        "template": "comment.j2",
        "run_base": True,
        "users_run": "main",
    }
    assert parsed.unknown == []


def test_format_1_acceptance_still_accepts_its_break(repo, cli):
    """This also pins the id: one that changed would void an acceptance that is under review."""
    repo.commit(project())
    repo.commit(project(search(50)), "change")
    shutil.copytree(SAMPLE / ".driftgate/accepted", repo.path / ".driftgate/accepted")
    done = cli("check", "--base", "main", "--json")
    assert (done.code, done.changes[0]["reason"]) == (0, "Large pages overload the index")


@pytest.mark.parametrize(
    "data",
    [FULL.encode("utf-8-sig"), FULL.encode("utf-16"), FULL.replace("\n", "\r\n").encode()],
    ids=["BOM", "UTF-16", "CRLF"],
)
def test_config_as_people_save_it(data):
    assert parse_config(data, "x") == parse_config(FULL.encode(), "x")


def test_yaml_extension(repo, cli):
    repo.write(project() | {".driftgate.yml": None, ".driftgate.yaml": config()})
    assert cli("check").code == 0
    repo.write({".driftgate.yml": config()})
    assert "both" in cli("check").err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (config("fail_on: never"), ["fail_on", "Did you mean fail-on?"]),
        (config("\u00a0\u00a0other: {command: x}"), ["other", "no-break space"]),
        (config("fail-on:\u00a0never"), ["not valid YAML", "See line 4.", "no-break space"]),
        (config("    comand: x"), ["servers.tracker", "comand", "Did you mean command?"]),
        (config("fail-on: major"), ["fail-on", "major", "breaking"]),
        (config("rules: {objekt-closed: patch}"), ["rules", "Did you mean object-closed?"]),
        (config("rules: {object-closed: ignore}"), ["rules.object-closed", "non-breaking"]),
        (config("clients: [claude]"), ["clients", "claude-desktop"]),
        (config("rename-threshold: 80"), ["rename-threshold", "from 0 to 1"]),
        (config("require-baseline: always"), ["require-baseline", "true or false"]),
        (config("    env: [A=1]"), ["servers.tracker.env", "mapping"]),
        (config("    timeout: nan"), ["servers.tracker.timeout"]),
        (config("  Tracker: {command: x}"), ["case only"]),
        (config(name="../up"), ["../up", "file name"]),
        (config("servers: {}"), ["servers", "line 4"]),
        (config("format: 2\nnew-key: 1"), ["format", "upgrade"]),
        (f"<<<<<<< ours\n{config()}=======\n>>>>>>> theirs\n", ["conflict", "line 1"]),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", ["LFS"]),
        ("", ["empty"]),
        ("- a list", ["top level", "mapping"]),
    ],
)
def test_mistake_names_the_file_the_key_and_the_way_out(repo, cli, text, words):
    repo.write({".driftgate.yml": text, "listing.json": listing()})
    done = cli("check")
    assert done.code == 2 and all(word in done.err for word in [".driftgate.yml", *words]), done.err


def test_no_mutation_of_a_config_or_an_acceptance_crashes_its_reader():
    (acceptance,) = (SAMPLE / ".driftgate/accepted").iterdir()
    pieces = [
        b"",
        b"[",
        b"{",
        b"}",
        b": ",
        b"- ",
        b"~",
        b"\n",
        b"  ",
        b"&a ",
        b"*a",
        b"!!set ",
        b"? ",
        b"\xff",
        b"[[]]",
        b"{a: {}}",
    ]
    rng, outcomes = random.Random(0), set()
    for read, sample in ((parse_config, FULL.encode()), (parse_acceptance, acceptance.read_bytes())):
        for _ in range(400):
            start = rng.randrange(len(sample))
            end = rng.choice([start, start + 3, sample.find(b"\n", start)])
            try:
                read(sample[:start] + rng.choice(pieces) + sample[end:], "x")
                outcomes.add("read")
            except EvolutionError:
                outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def calls_of(text):
    return parse_config(f"servers: {{s: {{command: x, calls: {text}}}}}".encode(), "config").servers["s"].calls


def test_arguments_of_a_call_keep_their_json_types():
    (call,) = calls_of("[{tool: t, arguments: {a: 80, b: '80', c: true, d: no, e: 007, f: [1.5, ~], g: 2025-11-25}}]")
    expected = {"a": 80, "b": "80", "c": True, "d": "no", "e": "007", "f": [1.5, None], "g": "2025-11-25"}
    assert repr(call.arguments) == repr(expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("search", "Make it a list"),
        ("[{arguments: {}}]", "calls[0] names no tool"),
        ("[{tool: t, args: {}}]", "Did you mean arguments?"),
        ("[{tool: t, arguments: [1]}]", "Make it a mapping"),
        ("[{tool: t, id: a}, {tool: t, id: a}]", "repeats the id a"),
        ("[{tool: t, id: a.b}]", "letters, digits"),
        ("[{tool: t, id: a, arguments: {x: '${calls.a.id}'}}]", "no earlier call has that id"),
        ("[{tool: t, arguments: {x: 1e999}}]", "a smaller number"),
        ("[" + "{tool: t}, " * 1001 + "]", "limit of 1,000"),
    ],
    ids=lambda value: value[:30],
)
def test_mistake_in_a_call_names_the_cause(text, words):
    with pytest.raises(EvolutionError) as caught:
        calls_of(text)
    assert words in str(caught.value)


def test_client_capabilities_have_their_json_types():
    config = parse_config(b"servers: {a: {client-capabilities: {x: {on: True, n: 5, s: '5', l: [1], bare: }}}}", "c")
    assert config.servers["a"].client_capabilities == {"x": {"on": True, "n": 5, "s": "5", "l": [1], "bare": {}}}
