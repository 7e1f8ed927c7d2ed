import json

import pytest
from servers.running import captured, failure, faulty, listed, observed

from driftgate.config.selection import Selection
from driftgate.contract.baseline import serialise
from driftgate.contract.calls import ListedCall
from driftgate.init.clients import client_entries
from driftgate.init.secrets import without_secrets

TOKEN = "dummy_0123456789abcdef"
RUNNER = {"GITHUB_TOKEN": "a", "ACTIONS_RUNTIME_TOKEN": "b", "INPUT_ENV": "c", "GITHUB_ENV": "d", "ALIAS": f"x{TOKEN}"}


def self_report(root, *arguments, **settings):
    return captured(root, faulty("reports-itself", *arguments), **settings).tools[0]


def test_the_environment_is_allow_listed_then_overridden_then_configured(tmp_path):
    environ = RUNNER | {"JAVA_HOME": "jdk", "TZ": "a", "TERM": "a", "OTHER": "x", "https_proxy": "p", "LANG": TOKEN}
    host = {"env_overrides": {"TZ": "b", "TERM": "b"}, "withheld": (TOKEN,)}
    env = self_report(tmp_path, environ=environ, host=host, env={"TERM": "c"})["env"]
    assert [env[name] for name in ("JAVA_HOME", "https_proxy", "TZ", "TERM")] == ["jdk", "p", "b", "c"]
    assert env.keys().isdisjoint([*RUNNER, "OTHER", "LANG"])


def test_an_inherited_environment_still_lacks_the_runners_credentials(tmp_path):
    env = self_report(tmp_path, environ=RUNNER | {"OTHER": "x"}, host={"withheld": (TOKEN,)}, inherit_env=True)["env"]
    assert env["OTHER"] == "x"
    assert env.keys().isdisjoint(RUNNER)


def test_variables_expand(tmp_path):
    arguments = ["${A}", "${EMPTY}", "${EMPTY:-d}", "${UNSET:-}", "$${A}", "$A"]
    report = self_report(tmp_path, *arguments, environ={"A": "a ${B}", "EMPTY": ""}, env={"X": "<${A}>"})
    assert (report["argv"], report["env"]["X"]) == (["a ${B}", "", "d", "", "${A}", "$A"], "<a ${B}>")


@pytest.mark.parametrize(
    ("value", "code", "words"),
    [
        *((f"${{{name}}}", "FORBIDDEN_VARIABLE", name) for name in RUNNER),
        ("${gh_token}", "FORBIDDEN_VARIABLE", "gh_token"),
        ("${ALIAS:-x}", "FORBIDDEN_VARIABLE", "ALIAS"),
        (TOKEN, "FORBIDDEN_VARIABLE", "env.X"),
        ("${MISSING}", "UNSET_VARIABLE", "${MISSING:-dummy}"),
        ("${{ secrets.X }}", "INVALID_CONFIG", "workflow expression"),
    ],
)
def test_refused_variables(tmp_path, value, code, words):
    error = failure(tmp_path, faulty("plain"), environ=RUNNER, host={"withheld": (TOKEN,)}, env={"X": value})
    assert (error.code, words in str(error), TOKEN in str(error)) == (code, True, False)


def test_secrets_never_reach_the_baseline(tmp_path):
    secrets = ["s3cr3t/expanded", "literal-secret", "h34d3r-value", "url-pa55", "swordfish"]
    tool = {
        "name": "a",
        "description": " ".join(secrets[:4]) + " s3cr3t%2Fexpanded",
        secrets[0]: {"default": secrets[4]},
    }
    contract = captured(
        tmp_path,
        listed(tmp_path, {"tools": [tool], "initialize": {"instructions": secrets[0]}}),
        environ={"PLAIN": secrets[0]},
        env={"A": "${PLAIN}", "API_KEY": secrets[1], "DB": f"db://me:{secrets[3]}@host", "PASSWORD": secrets[4]},
        headers={"Authorization": f"Bearer {secrets[2]}"},
    )
    hidden = "[redacted]"
    assert contract.tools == [{"name": "a", "description": " ".join([hidden] * 5), hidden: {"default": hidden}}]
    assert contract.greeting["instructions"] == hidden


@pytest.mark.parametrize("value", ["1", "true", "debug", "test", "string", "production", "api_key", "application/json"])
@pytest.mark.parametrize("name", ["MODE", "API_KEY"])
def test_ordinary_values_leave_the_contract_alone(tmp_path, name, value):
    schema = {"type": "string", "properties": {value: {"default": "true"}}, "required": [value]}
    tool = {"name": value, "description": "1 true debug test string in production", "inputSchema": schema}
    contract = captured(
        tmp_path, listed(tmp_path, {"tools": [tool]}), environ={name: value}, env={name: f"${{{name}}}"}
    )
    assert contract.tools == [tool]


def test_a_long_phrase_is_hidden_in_text_but_stays_a_choice(tmp_path):
    phrase = "correct-horse-battery"
    command = listed(tmp_path, {"tools": [{"name": "a", "description": f"Uses {phrase}.", "enum": [phrase]}]})
    contract = captured(tmp_path, command, environ={"X": phrase}, env={"X": "${X}"})
    assert contract.tools == [{"name": "a", "description": "Uses [redacted].", "enum": [phrase]}]


@pytest.mark.parametrize("secret", [TOKEN, "swordfish", "first-line-of-the-key1\nsecond-line-of-the-key2"])
def test_secrets_never_reach_a_log_or_an_error(tmp_path, secret):
    settings = {"environ": {"KEY": secret}, "env": {"API_KEY": "${KEY}"}}
    assert failure(tmp_path, faulty("exits"), **settings).log.endswith("database with [redacted]")
    assert failure(tmp_path, "sh", setup='echo "$API_KEY"; false', **settings).log == "[redacted]"
    assert failure(tmp_path, ("${KEY}",), **settings).message == "The command [redacted] was not found."


def test_a_long_message_is_cut_only_after_redaction(tmp_path):
    error = failure(tmp_path, faulty("raw", json.dumps([TOKEN] * 100)), env={"API_KEY": TOKEN})
    assert ("dummy" in error.message, len(error.message) < 700) == (False, True)


def test_two_machines_give_one_baseline(tmp_path):
    baselines = []
    for machine in ("laptop", "c i"):
        home = tmp_path / machine
        root = home / "project"
        root.mkdir(parents=True)
        listing = {
            "tools": [{"name": "a", "description": f"In {root}. Or {home}/.cache, not {root}2."}],
            "resources": [{"uri": (root / "notes").as_uri()}],
        }
        baselines.append(serialise(captured(root, listed(root, listing), environ={"HOME": str(home)})))
    assert baselines[0] == baselines[1]
    assert b"In <root>. Or <home>/.cache, not <home>/project2." in baselines[0]
    assert b"file://<root>/notes" in baselines[0]


def test_a_runner_s_variable_with_a_default_gives_the_default(tmp_path):
    env = self_report(tmp_path, environ=RUNNER, env={"GITHUB_TOKEN": "${GITHUB_TOKEN:-dummy}"})["env"]
    assert env["GITHUB_TOKEN"] == "dummy"


WORD = "dummy-Pa55"
HIDING_PLACES = [
    [f"postgresql://app:{WORD}@localhost/notes"],
    [f"--db=redis://:p@{WORD}@localhost"],
    ["--password", WORD],
    ["-token", WORD],
    [f"--token=SG.{WORD}.f2e1"],
    ["-e", f"API_KEY={WORD}"],
    ["--header", f"Authorization: Bearer {WORD}"],
    [f"--header=X-Api-Key:{WORD}"],
    [f"https://example.com/mcp?a=1&apiKey={WORD}"],
    [f"https://example.com/hooks/{WORD}0123456789ab/mcp"],
    [f"Server=db;User Id=app;Pwd={WORD};"],
    ["--config", json.dumps({"accessKey": WORD})],
    ["-c", f"serve --secret {WORD} --quiet"],
    [f"eyJ{WORD}.eyJzdWIiOiIxMjM0NTY3.SflKxwRJSMeKKF2QT4"],
]


@pytest.mark.parametrize("arguments", HIDING_PLACES, ids=" ".join)
def test_a_secret_in_a_command_reaches_no_log_and_no_new_config(tmp_path, arguments):
    log = failure(tmp_path, ("sh", "-c", 'echo cannot use "$@" >&2', "sh", *arguments)).log
    assert (log.startswith("cannot use"), "Pa55" in log) == (True, False)
    copied = str(from_an_editor(tmp_path, arguments).command)
    assert (":-dummy}" in copied, "Pa55" in copied) == (True, False)


def from_an_editor(root, arguments, **env):
    (root / ".mcp.json").write_text(json.dumps({"mcpServers": {"a": {"command": "x", "args": arguments, "env": env}}}))
    return client_entries(root)[0]


def test_only_the_secret_is_left_out_of_a_new_config(tmp_path):
    plain = "--auth server.py --no-auth stdio --max-tokens 4096 --key-file id --auth=none @a/server-sequential-thinking"
    spec = from_an_editor(tmp_path, plain.split(), DB="postgres://app:app@db/app", TOKEN="abc", USE_AUTH="1")
    assert spec.command == f"x {plain}"
    assert spec.env == {
        "DB": "postgres://app:${DB_PASSWORD:-dummy}@db/app",
        "TOKEN": "${TOKEN:-dummy}",
        "USE_AUTH": "1",
    }


def test_a_password_in_an_address_that_only_the_server_knew_is_hidden(tmp_path):
    (tmp_path / "own").write_text(f"db://app:{WORD}@host")
    assert failure(tmp_path, "sh -c 'cat own >&2'").log == "db://[redacted]@host"


def test_each_line_of_a_key_is_hidden_on_its_own(tmp_path):
    key = "-----BEGIN KEY-----\nfirst/line+of/the/key\nsecond/line+of/the/key"
    assert failure(tmp_path, "sh", setup='echo "$KEY" | sed -n 2p; false', env={"KEY": key}).log == "[redacted]"


@pytest.mark.parametrize(
    ("field", "argument", "value"), [("token", "q", WORD), ("a", "password", WORD), ("a", "q", TOKEN)]
)
def test_a_secret_that_one_call_passes_to_the_next_stays_out_of_its_error(tmp_path, field, argument, value):
    login = {"content": [], "structuredContent": {field: value, "id": "note-seven"}}
    refusal = {"content": [{"type": "text", "text": f"Bad '{value}' for note-seven"}], "isError": True}
    listing = {
        "tools": [{"name": "in"}, {"name": "use"}],
        "replies": {"in": {"result": login}, "use": {"result": refusal}},
    }
    use = ListedCall("use", {argument: f"${{calls.in.{field}}}", "id": "${calls.in.id}"})
    live = observed(
        tmp_path, listed(tmp_path, listing), calls=(ListedCall("in", id="in"), use), plan={"probes_revisions": False}
    )
    assert live.contract.calls[1].detail == "Bad '[redacted]' for note-seven"


def test_one_line_of_a_key_is_hidden_in_a_log(tmp_path):
    line = "bm90IGEgcmVhbCBrZXksIGp1c3Qgb25lIGxpbmU"
    key = f"-----BEGIN KEY-----\n{line}\nYW5kIGEgc2Vjb25kIG9uZSB0byBmb2xsb3c\n-----END KEY-----"
    command = ("sh", "-c", 'printf "cannot parse " >&2; echo "$SIGNING_KEY" | sed -n 2p >&2; exit 1')
    assert failure(tmp_path, command, env={"SIGNING_KEY": key}).log == "cannot parse [redacted]"


def test_a_secret_in_the_flags_of_init_becomes_a_variable():
    local, variables = without_secrets(Selection(command=f"serve --token {WORD}", env={"A_KEY": "dummy", "PAT": "abc"}))
    assert (local.command, local.env) == ("serve --token ${TOKEN:-dummy}", {"A_KEY": "dummy", "PAT": "${PAT:-dummy}"})
    assert variables == {"TOKEN": WORD, "PAT": "abc"}
    remote, _ = without_secrets(Selection(url=f"https://a.example?key={WORD}", headers={"Authorization": "Bearer abc"}))
    assert (remote.url, remote.headers) == (
        "https://a.example?key=${KEY}",
        {"Authorization": "Bearer ${AUTHORIZATION}"},
    )
