"""driftgate works when installed, from a folder outside the checkout.

Dependencies come from this environment, so that the test needs no network.
"""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
from repos import COMMAND, ROOT, Repo, listing, project, search

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


@pytest.fixture(params=["wheel", "git"])
def installed(request, tmp_path):
    source = Repo(tmp_path / "source")
    for name in ("src", "templates"):
        shutil.copytree(ROOT / name, source.path / name, ignore=shutil.ignore_patterns("__pycache__"))
    source.commit(
        {name: (ROOT / name).read_bytes() for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore")}
    )
    requirement = f"git+{source.path.as_uri()}"
    if request.param == "wheel":
        subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, source.path], check=True)
        (requirement,) = tmp_path.glob("*.whl")
    subprocess.run([*PIP, "install", *OFFLINE, "--target", tmp_path / "site", requirement], check=True)
    shutil.rmtree(source.path)
    return tmp_path / "site"


def test_installed_copy_runs_from_init_to_the_comment(installed, repo):
    def driftgate(*arguments):
        # Without `site`, the checkout's editable install is out of sight.
        environ = os.environ | {"PYTHONPATH": f"{installed}{os.pathsep}{sysconfig.get_path('purelib')}"}
        command = [sys.executable, "-S", installed / "bin/driftgate", *arguments]
        return subprocess.run(command, cwd=repo.path, env=environ, capture_output=True, text=True)

    repo.write({name: project()[name] for name in ("server.py", "listing.json")})
    assert [driftgate("init", "--command", COMMAND).returncode, driftgate("snapshot").returncode] == [0, 0]
    repo.write({"listing.json": listing(search(50))})
    done = driftgate("check", "--format", "markdown")
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "### ❌ 1 breaking change")
    assert (installed / "driftgate/py.typed").exists() and (repo.path / ".github/workflows/driftgate.yml").exists()


def test_server_starts_on_the_users_python_when_uvx_has_put_ours_first(repo, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "users"], check=True)
    files = project()
    is_users = f"import sys; assert sys.prefix == {str(tmp_path / 'users')!r}\n"
    repo.commit({"server.py": is_users + files["server.py"], "listing.json": files["listing.json"]})
    path = os.pathsep.join([os.path.dirname(sys.executable), str(tmp_path / "users/bin"), os.environ["PATH"]])
    environ = os.environ | {"UV": "uv", "PATH": path, "VIRTUAL_ENV": str(tmp_path / "users")}
    command = [sys.executable, "-m", "driftgate", "snapshot", "--command", "python server.py listing.json"]
    assert subprocess.run(command, cwd=repo.path, env=environ).returncode == 0
