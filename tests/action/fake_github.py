"""GitHub's REST API on loopback, over a real git repository, with the limits and refusals of the real one."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

NAME = "acme/tracker"
TOKEN = "ghs_dummyToken0123456789"
BOT = "github-actions[bot]"
NOT_FOUND = 404, {"message": "Not Found"}
FORBIDDEN = 403, {"message": "Resource not accessible by integration"}


def invalid(message):
    return 422, {"message": "Validation Failed", "errors": [{"message": message}]}


class FakeGitHub:
    def __init__(self, repo, prefix=""):
        self.repo = repo
        self.prefix = prefix
        self.statuses, self.comments, self.requests, self.faults = [], [], [], []
        self.pulls = {}
        self.may_write = self.may_read = True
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

    def answer(self, verb, target, body, authorization):
        url = urlsplit(target)
        path, query = unquote(url.path).removeprefix(self.prefix), dict(parse_qsl(url.query))
        request = f"{verb} {path.removeprefix(f'/repos/{NAME}/')}"
        self.requests.append(request)
        if not url.path.startswith(self.prefix):
            return NOT_FOUND
        if authorization.split()[-1:] != [TOKEN]:
            return 401, {"message": "Bad credentials"}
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
            r"GET pulls/(\d+)": lambda number: (200, self.pulls[int(number)]),
            r"GET pulls": lambda: self._page(
                [p for p in self.pulls.values() if p["head"]["label"] == query["head"]], query
            ),
            r"GET contents/(.*)": lambda path: self._folder(path, query["ref"]),
            r"GET git/trees/(\w+)": lambda sha: self._tree(sha, query),
            r"GET git/blobs/(\w+)": self._blob,
            r"GET (?:git/)?commits/(\w+)": self._commit,
            r"GET compare/(\w+)\.\.\.(\w+)": self._compare,
            r"GET /user": lambda: FORBIDDEN if self.login.endswith("[bot]") else (200, {"login": self.login}),
            r"POST .*/graphql": lambda _: (200, {"data": {"viewer": {"login": self.login}}}),
        }
        for pattern, handler in routes.items():
            if match := re.fullmatch(pattern, request):
                return handler(*match.groups(), *([] if body is None else [body]))
        return NOT_FOUND

    def _set_status(self, sha, body):
        if len(body["description"]) > 140 or any(ord(char) > 0xFFFF for char in body["description"]):
            return invalid("description is too long, or has 4-byte characters")
        if body["state"] not in ("pending", "success", "failure", "error") or self._commit(sha) == NOT_FOUND:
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

    def _entries(self, tree, *flags):
        lines = self.repo.git("ls-tree", "-z", *flags, tree, check=False).split("\0")
        fields = (re.split(r"[ \t]", line, maxsplit=3) for line in lines if line)
        return [{"mode": mode, "type": kind, "sha": sha, "path": path} for mode, kind, sha, path in fields]

    def _folder(self, path, ref):
        folder, _, name = path.rpartition("/")
        for entry in self._entries(f"{ref}:{folder}"):
            if entry["path"] == name and entry["type"] == "commit":
                return 200, self._item(folder, ref, entry) | {"type": "submodule"}
        items = [self._item(path, ref, entry) for entry in self._entries(f"{ref}:{path}")[:1000]]
        return (200, items) if items else NOT_FOUND

    def _item(self, folder, ref, entry):
        """In a listing, GitHub calls a submodule a file. Only the missing `download_url` tells them apart."""
        path = f"{folder}/{entry['path']}".lstrip("/")
        kind = {"040000": "dir", "120000": "symlink"}.get(entry["mode"], "file")
        download = f"{self.url}/raw/{ref}/{path}" if entry["type"] == "blob" else None
        return {"name": entry["path"], "path": path, "sha": entry["sha"], "type": kind, "download_url": download}

    def _tree(self, sha, query):
        if not self.repo.git("rev-parse", "--quiet", "--verify", f"{sha}^{{tree}}", check=False):
            return NOT_FOUND
        entries = self._entries(sha, *(["-r", "-t"] if "recursive" in query else []))
        return 200, {"sha": sha, "tree": entries[: self.tree_limit], "truncated": len(entries) > self.tree_limit}

    def _blob(self, sha):
        return 200, {
            "encoding": "base64",
            "content": base64.encodebytes(self.repo.run("cat-file", "blob", sha)).decode(),
        }

    def _commit(self, sha):
        line = self.repo.git("rev-list", "--parents", "-1", sha, check=False).split()
        return (200, {"sha": sha, "parents": [{"sha": parent} for parent in line[1:]]}) if line else NOT_FOUND

    def _compare(self, base, head):
        return 200, {"merge_base_commit": {"sha": self.repo.git("merge-base", base, head)}}


class _Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(data) if data else None
        status, payload, *headers = self.server.api.answer(
            self.command, self.path, body, self.headers.get("Authorization", "")
        )
        if status is None:
            return
        text = json.dumps(payload).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(text), **dict(*headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_PATCH = handle_request

    def log_message(self, *_):
        pass
