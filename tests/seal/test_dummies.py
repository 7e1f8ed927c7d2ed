"""A sealed server has no real secret, and its redactor hides those that it could still read."""

from dataclasses import replace

import pytest

from driftgate.contract.spec import ServerSpec
from driftgate.launch.prepare import prepare
from driftgate.launch.seal.sealing import Seal

REAL = "k9Zq27LmXv03RtYb81Wc"


def sealed(host, environ, command="server", **settings):
    host = replace(host, environ=environ)
    with Seal(host) as seal:
        return seal.apply(prepare(ServerSpec("s", command, **settings), host)), seal.credentials


@pytest.mark.parametrize(
    "settings",
    [
        {"env": {"NOTES_TOKEN": "${NOTES_TOKEN}"}},
        {"env": {"NOTES_TOKEN": REAL}},
        {"env": {"NOTES": "${NOTES_TOKEN}"}},
        {"env": {"HEADERS": '{"Authorization": "Bearer ${NOTES_TOKEN}"}'}},
        {"env": {"DATABASE_URL": f"postgres://notes:{REAL}@db.test/notes"}},
        {"inherit_env": True},
        {"command": "server ${NOTES_TOKEN}"},
        {"command": f"server --api-key {REAL}"},
        {"command": f"server --api-key={REAL}"},
        {"command": f"server postgres://notes:{REAL}@db.test/notes"},
    ],
    ids=str,
)
def test_a_secret_is_replaced_wherever_it_stands(host, settings):
    launch, (dummy,) = sealed(host, {"NOTES_TOKEN": REAL}, **settings)
    given = str((launch.argv, launch.env))
    assert REAL not in given and dummy in given


@pytest.mark.parametrize("value", [REAL, f"https://hooks.notes.test/{REAL}"])
def test_a_generated_value_under_a_plain_name_is_replaced_and_is_no_credential(host, value):
    launch, credentials = sealed(host, {"HOOK": value}, env={"HOOK": "${HOOK}"})
    assert REAL not in launch.env["HOOK"] and launch.env["HOOK"].startswith(value.removesuffix(REAL))
    assert credentials == ()


def test_a_secret_that_mentions_an_example_is_no_placeholder(host):
    launch, _ = sealed(host, {}, env={"CONNECTION_STRING": f"Server=db.example.com;Pwd={REAL}"})
    assert REAL not in launch.env["CONNECTION_STRING"]


def test_the_dummy_is_the_same_with_any_secret_or_none(host):
    env = {"NOTES_TOKEN": "${NOTES_TOKEN:-x}"}
    machines = [{}, {"NOTES_TOKEN": REAL}, {"NOTES_TOKEN": "ghp_" + REAL}]
    (dummy,) = {sealed(host, environ, env=env)[0].env["NOTES_TOKEN"] for environ in machines}
    assert len(dummy) > 16


def test_the_maintainers_placeholder_stands_in_for_the_real_secret(host):
    launch, credentials = sealed(host, {"KEY": REAL}, env={"API_KEY": "${KEY:-AC00000000}"})
    assert (launch.env["API_KEY"], credentials) == ("AC00000000", ("AC00000000",))


@pytest.mark.parametrize("kind", ["xoxb-", "ghp_", "sk-ant-", "Bearer "])
def test_a_dummy_is_of_the_secrets_kind(host, kind):
    assert sealed(host, {}, env={"API_KEY": kind + REAL})[0].env["API_KEY"].startswith(kind + "dummy")


def test_settings_with_secret_sounding_names_stay(host):
    env = {
        "MAX_TOKENS": "4096",
        "AUTH_PROVIDER": "github",
        "USE_TOKEN": "true",
        "TOKEN_URL": "https://notes.test/token",
        "GOOGLE_APPLICATION_CREDENTIALS": "./fixtures/account.json",
        "MODE": "test",
    }
    launch, _ = sealed(host, {}, "server test tests/data", env=env | {"NOTES_TOKEN": "test"})
    assert env.items() <= launch.env.items() and launch.argv[-2:] == ("test", "tests/data")
    assert launch.env["NOTES_TOKEN"] != "test"


@pytest.mark.parametrize("token", [REAL, "abc"])
def test_an_http_server_and_its_client_get_the_same_dummy(host, token):
    settings = {"env": {"MCP_TOKEN": token}, "headers": {"Authorization": f"Bearer {token}"}}
    launch, (dummy,) = sealed(host, {}, url="http://127.0.0.1:8000/mcp", **settings)
    assert (launch.env["MCP_TOKEN"], launch.headers["Authorization"]) == (dummy, f"Bearer {dummy}")


def test_a_secret_in_a_dotenv_file_is_overridden_and_redacted(host):
    (host.root / ".env").write_bytes(f'\ufeffexport NOTES_TOKEN="{REAL}"\r\nREGION=north\r\n'.encode())
    launch, (dummy,) = sealed(host, {})
    assert launch.env["NOTES_TOKEN"] == dummy and "REGION" not in launch.env
    assert launch.redactor.line(f"{REAL} north {launch.env['TMPDIR']}/a") == "[redacted] north <home>/tmp/a"
