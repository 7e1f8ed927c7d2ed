"""A throwaway Gitea on loopback, with one user and one repository."""

import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

ADDRESS = "127.0.0.1:3000"
API = f"http://{ADDRESS}/api/v1"
_CONFIG = """
RUN_USER = nobody
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = 3000
ROOT_URL = http://127.0.0.1:3000/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
"""


class Gitea:
    def __init__(self, repository, token):
        self.repository, self.token = repository, token
        self.remote = f"http://{repository.partition('/')[0]}:{token}@{ADDRESS}/{repository}.git"

    def call(self, verb, path, **body):
        url = API + (path if path.startswith("/") else f"/repos/{self.repository}/{path}")
        response = requests.request(verb, url, json=body or None, headers={"Authorization": f"token {self.token}"})
        response.raise_for_status()
        return response.json()


@contextmanager
def running_gitea(repository):
    owner, name = repository.split("/")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "app.ini").write_text(_CONFIG.format(folder=folder))
        subprocess.run(["chown", "-R", "nobody", folder], check=True)
        program = [shutil.which("gitea") or "gitea", "--config", f"{folder}/app.ini"]
        # Gitea refuses to run as root.
        options = {"user": "nobody", "cwd": folder, "env": {"PATH": "/usr/bin:/bin", "USER": "nobody", "HOME": folder}}

        def run(arguments):
            return subprocess.check_output([*program, *arguments.split()], text=True, **options)

        run("migrate")
        account = "--random-password --email owner@example.invalid --must-change-password=false"
        run(f"admin user create --username {owner} {account}")
        gitea = Gitea(repository, run(f"admin user generate-access-token -u {owner} --scopes all --raw").split()[-1])
        server = subprocess.Popen([*program, "web"], stdout=subprocess.DEVNULL, **options)
        try:
            until(lambda: gitea.call("GET", "/version"))
            gitea.call("POST", "/user/repos", name=name, default_branch="main")
            yield gitea
        finally:
            server.kill()
            server.wait()


def until(attempt, seconds=60):
    """Gitea starts, and takes in a push, in the background."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(requests.RequestException):
            if result := attempt():
                return result
        time.sleep(0.2)
    raise TimeoutError("Gitea did not get there in time.")
