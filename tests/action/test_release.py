"""The release workflow's scripts, run as the runner would, against a bare repository."""

import subprocess

import pytest
import yaml
from repos import GIT_ENV, ROOT, Repo

JOBS = yaml.safe_load((ROOT / ".github/workflows/release.yml").read_text())["jobs"]
ACTION = (ROOT / "action.yml").read_text()
DIGEST = "sha256:" + "ab" * 32
IMAGE = f"ghcr.io/acme/driftgate@{DIGEST}"


class Releases:
    def __init__(self, folder):
        self.folder = folder
        self.repo = Repo(folder / "source")
        self.origin = folder / "origin.git"
        self.repo.git("init", "-q", "--bare", "-b", "main", self.origin)

    def on_origin(self, *arguments):
        return self.repo.git("-C", self.origin, *arguments)

    def release(self, tag, public_image=IMAGE, action=ACTION):
        """Push the tag, and run the job's scripts until one fails. A script stands in for the registry."""
        self.repo.commit({"action.yml": action, "src/driftgate/version.py": f'__version__ = "{tag[1:]}"\n'})
        self.repo.git("tag", tag)
        self.repo.git("push", "-q", self.origin, "main", tag)
        checkout = self.folder / tag
        self.repo.git("clone", "-q", "--branch", tag, self.origin, checkout)
        docker = self.folder / "docker"
        docker.write_text(f'#!/bin/sh\ntest "$*" = "manifest inspect {public_image}"\n')
        docker.chmod(0o755)
        environ = {
            "PATH": f"{self.folder}:{GIT_ENV['PATH']}",
            "HOME": str(self.folder),
            "GITHUB_REPOSITORY": "Acme/Driftgate",
            "GITHUB_REF_NAME": tag,
            "DIGEST": DIGEST,
            "TOKEN": "dummy",
        }
        version_check = JOBS["image"]["steps"][1]
        for step in [version_check, *JOBS["major-tag"]["steps"][1:]]:
            if subprocess.run(["bash", "-ec", step["run"]], cwd=checkout, env=environ).returncode:
                return False
        return True


@pytest.fixture
def releases(tmp_path):
    return Releases(tmp_path)


def test_major_tag_follows_the_newest_release_and_uses_its_image(releases):
    for tag, newest in [("v0.9.0", "v0.9.0"), ("v0.10.0", "v0.10.0"), ("v0.9.1", "v0.10.0"), ("v1.0.0", "v0.10.0")]:
        assert releases.release(tag)
        assert releases.on_origin("rev-parse", "v0~") == releases.on_origin("rev-parse", newest)
    tagged = yaml.safe_load(releases.on_origin("show", "v0:action.yml"))
    assert tagged == yaml.safe_load(ACTION) | {"runs": {"using": "docker", "image": f"docker://{IMAGE}"}}
    assert releases.on_origin("show", "main:action.yml") == ACTION.strip()


@pytest.mark.parametrize(
    "fault", [{"public_image": "none"}, {"action": ACTION.replace("Dockerfile", "Other")}], ids=["private", "unedited"]
)
def test_major_tag_stays_unless_it_can_use_the_image(releases, fault):
    assert not releases.release("v0.1.0", **fault)
    assert releases.on_origin("tag") == "v0.1.0"
