"""Running a pull request's code as an unprivileged user, in a copy of the workspace. Linux and root only."""

import ctypes
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from driftgate.action.sandbox.interpreter import is_reachable, reachable_interpreter
from driftgate.errors import EvolutionError
from driftgate.launch.host import Host
from driftgate.text import say

USER = 10001
# The image has a virtual environment there that belongs to the user, so that `pip install` works in `setup`.
SERVER_VENV = Path("/opt/server")

_NO_NEW_PRIVILEGES = 38
_COMMAND_FILES = ("GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY")
# Earlier steps point these at folders of the runner, which the user can neither see nor write.
_RUNNER_FOLDERS = (
    *("XDG_", "UV_PYTHON", "UV_CACHE_DIR", "UV_TOOL_", "UV_PROJECT_ENVIRONMENT", "PIP_CACHE_DIR", "VIRTUAL_ENV"),
    *("NPM_CONFIG_CACHE", "NPM_CONFIG_USERCONFIG", "PNPM_HOME", "COREPACK_HOME", "PYENV_", "TEMP", "TMP"),
)
_GIT_SECTIONS_KEPT = ("[core]", "[extensions]")


@contextmanager
def sandboxed(host: Host, workspace: Path) -> Iterator[Host]:
    with ExitStack() as stack:
        scratch = Path(tempfile.mkdtemp(prefix="driftgate-", dir=_scratch_parent(workspace)))
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        copy, home = scratch / "workspace", scratch / "home"
        git_folders = _copy_workspace(workspace, copy)
        for folder in (home, home / "tmp"):
            folder.mkdir(mode=0o700)
            os.chown(folder, USER, USER)
        scratch.chmod(0o711)
        for path in (*git_folders, *_runner_secrets(host, workspace)):
            stack.enter_context(_closed(path))
        stack.enter_context(reachable_interpreter())
        # From here on, no child can gain privileges through sudo or another setuid program.
        ctypes.CDLL(None).prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        root = copy / host.root.relative_to(workspace)
        overrides = _environment(host, home) | {"GITHUB_WORKSPACE": str(copy)}
        top = copy / host.repository.relative_to(workspace)
        host = replace(host, root=root, top=top, originals=(workspace,), user=USER)
        yield replace(host, environ=_without_runner_folders(host), env_overrides=overrides)


def _without_runner_folders(host: Host) -> dict[str, str]:
    return {name: value for name, value in host.environ.items() if not name.upper().startswith(_RUNNER_FOLDERS)}


def _scratch_parent(workspace: Path) -> str:
    candidates = (Path(tempfile.gettempdir()), Path("/tmp"), Path("/var/tmp"))
    return str(next(path for path in candidates if is_reachable(path) and not path.is_relative_to(workspace)))


def _environment(host: Host, home: Path) -> dict[str, str]:
    variables = {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "USER": "server",
        "LOGNAME": "server",
        "PATH": ":".join(str(folder) for folder in _search_path(host, home)),
        "NPM_CONFIG_PREFIX": str(home / ".local"),
    }
    if SERVER_VENV.is_dir():
        variables["VIRTUAL_ENV"] = str(SERVER_VENV)
    return variables


def _search_path(host: Host, home: Path) -> list[Path]:
    folders = [home / ".local/bin"]
    for inherited in host.environ.get("PATH", os.defpath).split(":"):
        if is_reachable(Path(inherited)):
            folders.append(Path(inherited))
    if SERVER_VENV.is_dir():
        return [SERVER_VENV / "bin", *folders]
    # Our own environment is a last resort outside the image. In it, its scripts would hide a missing install.
    return [*folders, Path(sys.executable).parent]


def _copy_workspace(workspace: Path, copy: Path) -> list[Path]:
    """Returns the original's `.git` folders. They are copied too, since builds take their version from git."""
    done = subprocess.run(["cp", "-a", "--reflink=auto", "--", workspace, copy], capture_output=True, text=True)
    if done.returncode:
        message = say("The workspace could not be copied for the server.")
        raise EvolutionError("SANDBOX_ERROR", message, suggestion=say("Check the free space."), log=done.stderr[-2000:])
    git_folders = []
    for folder, _, files in os.walk(copy):
        inside = Path(folder).relative_to(copy)
        if inside.name == ".git":
            git_folders.append(workspace / inside)
        if ".git" in inside.parts and "refs" not in inside.parts:
            for name in {"config", "config.worktree", "FETCH_HEAD"}.intersection(files):
                _drop_credentials(Path(folder, name))
    subprocess.run(["chown", "-hR", f"{USER}:{USER}", "--", copy], check=True)
    return git_folders


def _drop_credentials(file: Path) -> None:
    """Checkout leaves its token in a header, an included file or a remote's URL. None is in the sections kept."""
    lines = []
    if not file.is_symlink():
        lines = file.read_text(errors="replace").splitlines(keepends=True)
    kept = []
    section = ""
    for line in lines:
        if line.lstrip().startswith("["):
            section = line.strip().lower()
        if section in _GIT_SECTIONS_KEPT and "sshcommand" not in line.lower():
            kept.append(line)
    file.unlink()
    file.write_text("".join(kept))


def _runner_secrets(host: Host, workspace: Path) -> Iterator[Path]:
    """Where the runner keeps credentials, other steps' scripts and the files that command it."""
    for name in _COMMAND_FILES:
        if command_file := host.environ.get(name):
            yield Path(command_file)
    if home := host.environ.get("HOME"):
        for name in (".gitconfig", ".git-credentials", ".netrc", ".config/gh"):
            yield Path(home, name)
    for temporary in (host.environ.get("RUNNER_TEMP"), "/github/runner_temp"):
        if temporary and Path(temporary).is_dir():
            yield from _secrets_in(Path(temporary), workspace)
    yield Path("/github/file_commands")
    yield Path("/github/home")


def _secrets_in(temporary: Path, workspace: Path) -> list[Path]:
    """The whole folder, unless others need it too."""
    is_shared = workspace.is_relative_to(temporary) or temporary.stat().st_mode & stat.S_ISVTX
    if is_shared:
        return list(temporary.glob("git-credentials-*"))
    return [temporary]


@contextmanager
def _closed(path: Path) -> Iterator[None]:
    """Shut everyone but the owner out for a while."""
    if not path.is_file() and not path.is_dir():
        yield
        return
    mode = stat.S_IMODE(path.stat().st_mode)
    try:
        path.chmod(mode & 0o7700)
    except OSError as error:
        message = say("{} could not be closed to the server: {}.", path, error.strerror)
        advice = say("Mount it read-write, or use the host action and the {} input.", "snapshot")
        raise EvolutionError("SANDBOX_ERROR", message, suggestion=advice) from None
    try:
        yield
    finally:
        path.chmod(mode)
