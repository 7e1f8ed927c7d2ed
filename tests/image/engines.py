"""Building and running the image. Containers share our network, where the fake GitHub listens."""

import json
import shutil
import subprocess
from contextlib import contextmanager, nullcontext

from platforms.network import loopback_only
from repos import ROOT

TAG = "driftgate-test"
# Debian packages Docker's source, and with it the seccomp profile that Docker gives every container.
_FETCH_DOCKERS_PROFILE = """
apt-get update -qq && cd /tmp && apt-get download -qq golang-github-docker-docker-dev
dpkg --fsys-tarfile golang-*.deb | tar -xO --wildcards '*/profiles/seccomp/default.json' > /out/seccomp.json
"""
_DOCKERS_CAPABILITIES = (
    "CHOWN,DAC_OVERRIDE,FOWNER,FSETID,KILL,SETGID,SETUID,SETPCAP,NET_BIND_SERVICE,NET_RAW,SYS_CHROOT,MKNOD,"
    "AUDIT_WRITE,SETFCAP"
)


def find_engine(folder):
    if shutil.which("docker") and subprocess.run(["docker", "version"], capture_output=True).returncode == 0:
        return Docker()
    assert shutil.which("buildah"), "The image needs a Docker engine, or buildah."
    return Buildah(folder)


class Docker:
    offline = staticmethod(nullcontext)  # the daemon's network is not ours to take away

    def build(self):
        subprocess.run(["docker", "build", "--quiet", "--no-cache", "--tag", TAG, ROOT], check=True)

    def run(self, command=(), *, mounts, environ, workdir="/", has_network=True):
        """With no command, the image's entrypoint runs."""
        program = ["--entrypoint", command[0]] if command else []
        options = [
            *_options(mounts, environ),
            "--network",
            "host" if has_network else "none",
            "--workdir",
            workdir,
            *program,
        ]
        return _logged(["docker", "run", "--rm", *options, TAG, *command[1:]])


class Buildah:
    """Chroot isolation needs no daemon and no cgroups. Containers get Docker's seccomp profile and capabilities."""

    offline = staticmethod(loopback_only)
    _BUILDAH = ("unshare", "--mount", "buildah")  # no mount outlives a command

    def __init__(self, folder):
        self._folder = folder
        self._limits = [f"--cap-add={_DOCKERS_CAPABILITIES}"]

    def build(self):
        subprocess.run([*self._BUILDAH, "build", "--quiet", "--isolation", "chroot", "--tag", TAG, ROOT], check=True)
        fetched = self.run(
            ["bash", "-eo", "pipefail", "-c", _FETCH_DOCKERS_PROFILE], mounts={"/out": self._folder}, environ={}
        )
        assert fetched.returncode == 0, fetched.stdout
        self._limits.append(f"--security-opt=seccomp={self._folder}/seccomp.json")

    def run(self, command=(), *, mounts, environ, workdir="/", has_network=True):
        command = command or json.loads(self._ask("inspect", "--type", "image", TAG))["OCIv1"]["config"]["Entrypoint"]
        options = [*_options(mounts, environ), "--isolation", "chroot", "--workingdir", workdir]
        own_processes = ["unshare", "--pid", "--fork", "--mount-proc"]
        with self._container() as container, nullcontext() if has_network else loopback_only():
            return _logged([*own_processes, "buildah", "run", *options, container, "--", *command])

    @contextmanager
    def _container(self):
        container = self._ask("from", "--pull-never", *self._limits, TAG)
        try:
            yield container
        finally:
            self._ask("rm", container)

    def _ask(self, *arguments):
        return subprocess.check_output([*self._BUILDAH, *arguments], text=True).strip()


def _options(mounts, environ):
    volumes = [f"--volume={outside}:{inside}" for inside, outside in mounts.items()]
    return [*volumes, *(f"--env={name}={value}" for name, value in environ.items())]


def _logged(command):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, text=True, timeout=600, **pipes)
