"""Python projects, packed and installed by the real uv or pip from a loopback index."""

import os

import pytest
from package import projects
from package.projects import PYTHON_SERVER, PYTHON_SHAPES, contents, pyproject, python_config

WITHOUT_DATA = {"MANIFEST": "notes/*.py"}
WITHOUT_SERVER = {"MANIFEST": "notes/__init__.py"}
READ = [{"tool": "read"}]


def test_sound_package_passes_and_the_checkout_is_left_alone(python_project, check):
    before = contents(python_project.path)
    done = check()
    assert (done.code, done.rules) == (0, [])
    assert contents(python_project.path) == before


def test_file_left_out_of_the_sdist_is_found_whatever_would_hide_it(python_project, check, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(python_project.path))
    leftover = {"notes.egg-info/SOURCES.txt": "notes/server.py"}
    done = check(WITHOUT_SERVER | leftover | python_config("python -m notes.server", env={"NAME": "notes"}))
    (change,) = done.changes
    assert (done.code, change["rule"], change["toolName"], change["evidence"]) == (1, "package-broken", None, "run")
    assert "No module named notes.server" in change["description"]
    assert "/tmp" not in change["description"] and "The fault is in the sdist" in done.out


def test_undeclared_dependency(python_project, check):
    (change,) = check({"pyproject.toml": pyproject([])}).changes
    assert change["description"] == "The package does not start: ModuleNotFoundError: No module named 'shapes'"
    assert change["call"]["tool"] is None and "does not start" in change["call"]["after"]


def test_dependency_that_is_not_published_is_a_break(python_project, check):
    (change,) = check({"pyproject.toml": pyproject(["shapes", "unheard"])}).changes
    assert change["rule"] == "package-broken"
    assert "cannot be installed" in change["description"] and "unheard" in change["description"]


def test_older_copy_on_the_path_does_not_stand_in_for_the_command(python_project, check, tools):
    older = tools / "notes"
    older.write_text(f"#!/bin/sh\ncd {python_project.path} && exec .venv/bin/python -m notes.server\n")
    older.chmod(0o755)
    (change,) = check({"pyproject.toml": pyproject(script="")}).changes
    assert change["description"] == "The package installs no such command: notes"


@pytest.mark.parametrize("base_calls, calls", [(READ, None), (None, READ)], ids=["the base's", "newly listed"])
def test_package_is_held_to_the_calls(python_project, on_main, check, base_calls, calls):
    on_main(python_config(calls=base_calls))
    (change,) = check(WITHOUT_DATA | python_config(calls=calls)).changes
    assert change["rule"] == "package-broken"
    assert (change["call"]["tool"], change["call"]["arguments"]) == ("read", {})
    assert "tool error" in change["call"]["after"] and "'notes/notes.txt'" in change["call"]["after"]


def test_fixtures_of_the_checkout_reach_the_package(python_project, on_main, check):
    needs = "import os; open(os.environ['SEED']); open(os.environ['COPY']); os.listdir(os.environ['FOLDER']); "
    needs += "open(params['arguments']['path'])\n"
    env = {"FOLDER": "tests", "SEED": "tests/seed.txt", "COPY": "${DRIFTGATE_SCRATCH}/seed.txt"}
    calls = [{"tool": "read", "arguments": {"path": "pyproject.toml"}}]
    script = 'read -r line < tests/seed.txt; echo "$line" > "$COPY"'
    files = {"tests/seed.txt": "x\n", "notes/server.py": PYTHON_SERVER.replace("try:\n", f"try:\n{' ' * 12}{needs}")}
    on_main(files | python_config(env=env, before_calls=script, calls=calls))
    assert '"worked"' in (python_project.path / ".driftgate/notes.json").read_text()
    assert check().code == 0


def test_bad_release_that_the_base_has_too_is_a_warning_and_fails_the_drift_check(python_project, registry, check, cli):
    registry.publish_wheel("shapes", "2.0", "raise ImportError('SCHEMA has moved')")
    sentence = "The package works with shapes 1.0. Users now get shapes 2.0, and then it does not start: ImportError"
    innocent = check({"README.md": "Notes."})
    assert (innocent.code, innocent.rules) == (0, [])
    assert sentence in innocent.out

    drift = cli("check", "--no-base", "--json")
    assert (drift.code, drift.rules) == (1, ["dependency-broke-package"])
    assert sentence in drift.changes[0]["description"]

    assert check({"pyproject.toml": pyproject(["shapes>=1"])}).code == 0


def test_bad_release_that_only_fails_a_call(python_project, on_main, registry, check, cli):
    server = PYTHON_SERVER.replace("        try:\n", "        try:\n            getattr(shapes, 'load', int)()\n")
    on_main({"notes/server.py": server} | python_config(calls=READ))
    registry.publish_wheel("shapes", "2.0", f"{PYTHON_SHAPES}\ndef load(): raise OSError('load is gone')")
    (change,) = cli("check", "--no-base", "--json").changes
    assert (change["rule"], change["call"]["tool"]) == ("dependency-broke-package", "read")
    innocent = check()
    assert innocent.code == 0 and "load is gone" in innocent.out


def test_raised_floor_that_the_source_has_not_caught_up_with(python_project, on_main, registry, check):
    on_main({"pyproject.toml": pyproject(["shapes<2"])}, "python")
    registry.publish_wheel("shapes", "2.0", "raise SystemExit")
    done = check({"pyproject.toml": pyproject(["shapes>=2"])})
    assert (done.code, done.rules) == (1, ["dependency-broke-package"])


def test_only_the_guilty_one_of_several_new_releases_is_named(python_project, registry, cli):
    for name in ("aaa", "zzz"):
        projects.install_in_source(python_project, name, "1.0", "")
        registry.publish_wheel(name, "1.0", "")
        registry.publish_wheel(name, "1.1", "")
    registry.publish_wheel("shapes", "2.0", "raise SystemExit")
    python_project.write({"pyproject.toml": pyproject(["aaa", "shapes", "zzz"])})
    assert [change["path"] for change in cli("check", "--no-base", "--json").changes] == ["package.shapes"]


def test_release_that_cannot_be_installed(python_project, registry, cli):
    files = {"pyproject.toml": pyproject(name="shapes"), "backend.py": "raise OSError('no compiler')"}
    registry.publish_sdist("shapes", "2.0", files)
    (change,) = cli("check", "--no-base", "--json").changes
    assert "Users now get shapes 2.0, and then it cannot be installed: OSError: no compiler" in change["description"]


def test_fault_that_the_sdist_does_not_cause_is_the_wheels(python_project, check):
    assert "The fault is in the wheel" in check({"pyproject.toml": pyproject([])}).out


def test_own_fault_is_not_put_down_to_a_new_release(python_project, registry, check):
    registry.publish_wheel("shapes", "1.1", PYTHON_SHAPES)
    assert check(WITHOUT_SERVER).rules == ["package-broken"]


def test_respelled_and_closed_schema_is_no_break(python_project, registry, cli):
    field = {"anyOf": [{"type": "string"}, {"type": "null"}]}
    schema = {"type": "object", "properties": {"id": field}, "additionalProperties": False}
    registry.publish_wheel("shapes", "2.0", f"SCHEMA = {schema!r}")
    assert cli("check", "--no-base").code == 0


def test_what_the_policy_ignores_may_differ(python_project, registry, cli):
    registry.publish_wheel("shapes", "2.0", "SCHEMA = {'type': 'object'}")
    config = python_config()[".driftgate.yml"].replace("{", '{"ignore": ["read"], ', 1)
    python_project.write({".driftgate.yml": config})
    assert cli("check", "--no-base").code == 0


def test_projects_own_constraints_do_not_protect_users(python_project, registry, cli):
    registry.publish_wheel("shapes", "2.0", "raise SystemExit")
    python_project.write({"pyproject.toml": pyproject(more='[tool.uv]\nconstraint-dependencies = ["shapes<2"]')})
    assert cli("check", "--no-base", "--json").rules == ["dependency-broke-package"]


def test_sibling_of_the_workspace_is_packed_too(python_project, check):
    workspace = '[tool.uv.workspace]\nmembers = ["libs/*"]\n[tool.uv.sources]\ncore = {workspace = true}'
    sibling = {
        "pyproject.toml": pyproject(name="core", script=""),
        "backend.py": projects.python_files()["backend.py"],
        "MANIFEST": "core/*.py",
        "core/__init__.py": "",
    }
    done = check({"pyproject.toml": pyproject(["core"], more=workspace), **projects.under("libs/core", sibling)})
    assert (done.code, done.rules) == (0, [])


def test_extras_are_installed_where_users_ask_for_them(python_project, check):
    optional = pyproject([], more='[project.optional-dependencies]\nmcp = ["shapes"]')
    done = check({"pyproject.toml": optional} | python_config("uvx --from notes[mcp] notes --stdio"))
    assert done.rules == ["launch-changed"]


def test_packing_runs_while_the_source_is_checked(python_project, check, tmp_path):
    """Opening a pipe waits for its other end, so neither the build nor the source server gets on without the other."""
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    backend = projects.python_files()["backend.py"].replace(
        "    sources = ", f"    open('{pipe}', 'w')\n    sources = "
    )
    source = f"import os\nif os.path.exists('{pipe}'): open('{pipe}'); os.remove('{pipe}')\n"
    source += "import notes.server; notes.server.main()"
    assert (
        check({"backend.py": backend, "source.py": source} | python_config(command=".venv/bin/python source.py")).code
        == 0
    )


def test_registry_that_went_down_is_neither_a_break_nor_a_pass(python_project, registry, check):
    assert check().code == 0
    registry.go_down()
    done = check()
    assert (done.code, done.rules) == (2, [])
    assert "REGISTRY_UNREACHABLE" in done.out


def test_only_pip(python_project, registry, tools, cli):
    (tools / "uv").unlink()
    registry.publish_wheel("shapes", "2.0", "raise SystemExit")
    done = cli("check", "--no-base", "--json")
    assert [(change["rule"], change["path"]) for change in done.changes] == [
        ("dependency-broke-package", "package.shapes")
    ]


def test_index_that_fails_is_not_taken_by_pip_for_one_that_lacks_the_package(python_project, registry, tools, check):
    (tools / "uv").unlink()
    registry.status = 503
    done = check()
    assert (done.code, done.rules) == (2, [])
    assert "REGISTRY_UNREACHABLE" in done.out
