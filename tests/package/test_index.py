"""The package's dependencies come from wherever the machine or the config points, whichever tool was told."""

import os
from contextlib import contextmanager

import pytest
from package.projects import SITE_PACKAGES, pyproject, python_config
from package.registry import wheel_bytes

from driftgate.contract.spec import ServerSpec
from driftgate.launch.host import Host
from driftgate.observe.package.choice import ecosystem_of
from driftgate.observe.package.python_index import choose_uv
from driftgate.observe.run import open_run

PIP = {"PIP_INDEX_URL": "http://127.0.0.1/pip"}
UV = {"UV_DEFAULT_INDEX": "http://127.0.0.1/uv"}
FOLDER_ONLY = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "wheels", "UV_FIND_LINKS": "wheels"}


@contextmanager
def bench_with(repo, tools, machine, configured):
    repo.write({"pyproject.toml": pyproject(), "pip.conf": "[global]\nindex-url = http://127.0.0.1/pip"})
    environ = {"PATH": str(tools), "PIP_CONFIG_FILE": os.devnull} | machine
    with open_run(Host(repo.path, environ)) as run:
        yield ecosystem_of(run, ServerSpec("notes", "notes", package="notes", env=configured)).area


@pytest.mark.parametrize(
    "machine, configured, uses_uv",
    [
        (PIP | UV, {}, True),
        (PIP, UV, True),
        (UV, PIP, False),
        (UV, {"PIP_EXTRA_INDEX_URL": "http://127.0.0.1/more"}, False),
        (FOLDER_ONLY, {}, False),
        ({"PIP_CONFIG_FILE": "pip.conf"}, {}, False),
    ],
)
def test_installer_is_the_one_that_was_told_of_the_index(repo, tools, machine, configured, uses_uv):
    with bench_with(repo, tools, machine, configured) as area:
        assert (choose_uv(area) is not None) is uses_uv


def test_index_that_only_a_missing_uv_was_told_of_is_could_not_check(python_project, registry, tools, check):
    (tools / "uv").unlink()
    done = check(python_config(env={"UV_INDEX": f"{registry.url}/simple"}))
    assert (done.code, done.rules) == (2, [])
    assert "uv was not found" in done.out


@pytest.mark.parametrize("variable", ["PIP_FIND_LINKS", "PIP_EXTRA_INDEX_URL"])
def test_uv_also_looks_where_pip_would(python_project, registry, cli, monkeypatch, tmp_path, variable):
    # The public index is played by the registry, through a file of which driftgate knows nothing.
    (tmp_path / "settings/uv").mkdir(parents=True)
    (tmp_path / "settings/uv/uv.toml").write_text(f'index-url = "{registry.url}/simple"')
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.delenv("PIP_INDEX_URL")

    file = "shapes-2.0-py3-none-any.whl"
    wheel = wheel_bytes("shapes", "2.0", "raise SystemExit")
    python_project.write({f"more/shapes/{file}": wheel, "more/shapes/index.html": f'<a href="{file}">{file}</a>'})
    places = {"PIP_FIND_LINKS": "gone more/shapes", "PIP_EXTRA_INDEX_URL": (python_project.path / "more").as_uri()}
    monkeypatch.setenv(variable, places[variable])
    assert cli("check", "--no-base", "--json").rules == ["dependency-broke-package"]


def test_folder_of_wheels_that_is_missing_is_could_not_check(python_project, check, monkeypatch):
    monkeypatch.setenv("UV_FIND_LINKS", "gone")
    done = check()
    assert (done.code, done.rules) == (2, [])


def test_dependency_that_the_source_took_from_a_file_can_be_to_blame(python_project, registry, cli):
    origin = '{"url": "file:///shapes-1.0-py3-none-any.whl", "archive_info": {}}'
    python_project.write({f"{SITE_PACKAGES}/shapes-1.0.dist-info/direct_url.json": origin})
    registry.publish_wheel("shapes", "2.0", "raise SystemExit")
    assert cli("check", "--no-base", "--json").rules == ["dependency-broke-package"]
