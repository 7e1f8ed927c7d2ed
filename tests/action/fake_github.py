"""GitHub's REST API on loopback, over a real git repository, with the limits and refusals of the real one."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from action.fake_git import NOT_FOUND, FakeGit

NAME = "acme/tracker"
TOKEN = "ghs_dummyToken0123456789"
BOT = "github-actions[bot]"
FORBIDDEN = 403, {"message": "Resource not accessible by integration"}


def invalid(message):
    return 422, {"message": "Validation Failed", "errors": [{"message": message}]}


class FakeGitHub:
    def __init__(self, repo, prefix=""):
        self.repo = repo
        self.prefix = prefix
        self.statuses, self.comments, self.requests, self.faults = [], [], [], []
        self.pulls = {}
        self.others = {}  # more repositories by name, to be read only
        self.access = {"maintainer": "write"}  # by login. A stranger can read, and `None` is a 404
        self.runs, self.artifacts, self.archives = {}, [], []
        self.may_write = self.may_read = self.may_commit = True
        self._interruptions = []
        self.login = BOT
        self.tree_limit = 100_000
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{prefix}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add_comment(self, body, login):
        self.comments.append({"id": len(self.comments) + 1, "body": body, "user": login and {"login": login}})
        return self.comments[-1]

    def fail(self, request, status, times=1, headers=None, after_acting=False):
        """Answer matching requests with a status, or with `None` drop the connection."""
        self.faults += [(request, status, headers or {}, after_acting)] * times

    def before(self, request, happening):
        """Let something happen just before the next matching request is answered."""
        self._interruptions.append((request, happening))

    def add_artifact(self, run, name, archive):
        facts = {"name": name, "expired": False, "size_in_bytes": len(archive), "workflow_run": {"id": run}}
        self.artifacts.append({"id": len(self.artifacts), **facts})
        self.archives.append(archive)

    def answer(self, verb, target, body, headers):
        url = urlsplit(target)
        path, query = unquote(url.path).removeprefix(self.prefix), dict(parse_qsl(url.query))
        request = f"{verb} {path.removeprefix(f'/repos/{NAME}/')}"
        self.requests.append(request)
        if not url.path.startswith(self.prefix):
            return NOT_FOUND
        if path.startswith("/storage/"):  # another host's, which must not be given the token
            return FORBIDDEN if "Authorization" in headers else (200, self.archives[int(path.rpartition("/")[2])])
        if headers.get("Authorization", "").split()[-1:] != [TOKEN]:
            return 401, {"message": "Bad credentials"}
        if headers.get("X-GitHub-Api-Version") != "2022-11-28":
            return 400, {"message": "This fake speaks one version of the API"}
        for interruption in [found for found in self._interruptions if re.match(found[0], request)][:1]:
            self._interruptions.remove(interruption)
            interruption[1]()
        fault = next((fault for fault in self.faults if re.match(fault[0], request)), None)
        if fault is None:
            return self._route(request, query, body)
        self.faults.remove(fault)
        if fault[3]:
            self._route(request, query, body)
        return fault[1], {"message": "Injected fault"}, fault[2]

    def _route(self, request, query, body):
        if not request.startswith("GET") and "graphql" not in request and not self.may_write:
            return FORBIDDEN
        if re.match("GET (contents|git|compare|commits)", request) and not self.may_read:
            return NOT_FOUND
        routes = {
            r"POST statuses/(\w+)": self._set_status,
            r"GET issues/\d+/comments": lambda: self._page(self.comments, query),
            r"POST issues/\d+/comments": self._create_comment,
            r"PATCH issues/comments/(\d+)": self._edit_comment,
            r"GET pulls/(\d+)": self._pull,
            r"GET pulls": lambda: self._page(
                [p for p in self.pulls.values() if p["head"]["label"] == query["head"]], query
            ),
            r"GET commits/(\w+)/statuses": lambda sha: self._statuses_of(sha, query),
            r"GET collaborators/(.+)/permission": self._permission,
            r"GET actions/runs/(\d+)": self._run,
            r"GET actions/runs/(\d+)/artifacts": lambda run: self._artifacts_of(run, query),
            r"GET actions/workflows/(\d+)/runs": lambda workflow: self._runs_of(workflow, query),
            r"GET actions/artifacts/(\d+)/zip": self._redirect_to_archive,
            r"GET tarball/(\w+)": self._redirect_to_tarball,
            r"GET /user": lambda: FORBIDDEN if self.login.endswith("[bot]") else (200, {"login": self.login}),
            r"POST .*/graphql": self._graphql,
            **FakeGit(self.repo, query, self.tree_limit).routes,
        }
        for name, repo in self.others.items():
            if request.startswith(f"GET /repos/{name}/"):
                request, routes = request.replace(f"/repos/{name}/", ""), FakeGit(repo, query, self.tree_limit).routes
        for pattern, handler in routes.items():
            if match := re.fullmatch(pattern, request):
                return handler(*match.groups(), *([] if body is None else [body]))
        return NOT_FOUND

    def _set_status(self, sha, body):
        if len(body["description"]) > 140 or any(ord(char) > 0xFFFF for char in body["description"]):
            return invalid("description is too long, or has 4-byte characters")
        is_commit = self.repo.git("cat-file", "-t", sha, check=False) == "commit"
        if body["state"] not in ("pending", "success", "failure", "error") or not is_commit:
            return invalid("no such state or commit")
        self.statuses.append(body | {"sha": sha})
        return 201, body

    def _create_comment(self, body):
        if len(body["body"]) > 65_536:
            return invalid("Body is too long (maximum is 65536 characters)")
        return 201, self.add_comment(body["body"], self.login)

    def _edit_comment(self, number, body):
        if len(body["body"]) > 65_536:
            return invalid("Body is too long (maximum is 65536 characters)")
        self.comments[int(number) - 1]["body"] = body["body"]
        return 200, self.comments[int(number) - 1]

    def _page(self, items, query):
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        link = {"Link": f'<{self.url}/next?page={page + 1}>; rel="next"'} if page * size < len(items) else {}
        return 200, items[(page - 1) * size : page * size], link

    def _permission(self, login):
        permission = self.access.get(login, "read")
        return NOT_FOUND if permission is None else (200, {"permission": permission})

    def _pull(self, number):
        return (200, self.pulls[int(number)]) if int(number) in self.pulls else NOT_FOUND

    def _statuses_of(self, sha, query):
        return self._page([status for status in reversed(self.statuses) if status["sha"].startswith(sha)], query)

    def _run(self, number):
        return (200, self.runs[int(number)]) if int(number) in self.runs else NOT_FOUND

    def _runs_of(self, workflow, query):
        wanted = {"workflow_id": int(workflow), "head_sha": query["head_sha"], "event": query["event"]}
        return 200, {"workflow_runs": [run for run in self.runs.values() if wanted.items() <= run.items()][::-1]}

    def _artifacts_of(self, run, query):
        found = [a for a in self.artifacts if a["workflow_run"]["id"] == int(run) and a["name"] == query["name"]]
        return 200, {"artifacts": found}

    def _redirect_to_archive(self, number):
        if self.artifacts[int(number)]["expired"]:
            return 410, {"message": "Artifact has expired"}
        return 302, b"", {"Location": f"{self.url}/storage/{number}"}

    def _redirect_to_tarball(self, commit):
        self.archives.append(self.repo.run("archive", "--format=tar.gz", "--prefix=acme-tracker/", commit))
        return 302, b"", {"Location": f"{self.url}/storage/{len(self.archives) - 1}"}

    def _graphql(self, body):
        if "createCommitOnBranch" not in body["query"]:
            return 200, {"data": {"viewer": {"login": self.login}}}
        wanted = body["variables"]["input"]
        branch = wanted["branch"]["branchName"]
        if not self.may_commit or wanted["branch"]["repositoryNameWithOwner"] != NAME:
            return 200, {"errors": [{"type": "FORBIDDEN", "message": "Resource not accessible by integration"}]}
        if self.repo.git("rev-parse", branch) != wanted["expectedHeadOid"]:
            return 200, {"errors": [{"type": "STALE_DATA", "message": "Expected branch to point to another commit"}]}
        self.repo.switch(branch)
        files = {file["path"]: base64.b64decode(file["contents"]) for file in wanted["fileChanges"]["additions"]}
        for file in wanted["fileChanges"]["deletions"]:
            if not (self.repo.path / file["path"]).exists():
                return 200, {"errors": [{"type": "NOT_FOUND", "message": "A path for deletion does not exist"}]}
            files[file["path"]] = None
        self.repo.write(files)
        self.repo.git("add", "-A")
        self.repo.git("commit", "-q", "-m", wanted["message"]["headline"], "-m", wanted["message"]["body"])
        commit = self.repo.git("rev-parse", "HEAD")
        for pull in self.pulls.values():
            if pull["head"]["ref"] == branch:
                pull["head"]["sha"] = commit
        return 200, {"data": {"createCommitOnBranch": {"commit": {"oid": commit}}}}


class _Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(data) if data else None
        status, payload, *headers = self.server.api.answer(self.command, self.path, body, self.headers)
        if status is None:
            return
        text = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(text), **dict(*headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_PATCH = handle_request

    def log_message(self, *_):
        pass
