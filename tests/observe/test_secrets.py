import json

import pytest
from servers.running import captured, failure, faulty, listed

from driftgate.contract.baseline import serialise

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
        ("${gh_token:-x}", "FORBIDDEN_VARIABLE", "gh_token"),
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
