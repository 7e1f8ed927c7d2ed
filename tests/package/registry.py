"""A Python index and an npm registry on one loopback port, with the releases that a test publishes."""

import io
import json
import socket
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def wheel_files(name, version, code):
    about = f"{name}-{version}.dist-info"
    return {
        f"{name}.py": code,
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{about}/RECORD": "",
    }


def wheel_bytes(name, version, code):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as wheel:
        for path, text in wheel_files(name, version, code).items():
            wheel.writestr(path, text)
    return data.getvalue()


def module_files(name, version, code, **manifest):
    return {"package.json": json.dumps({"name": name, "version": version, **manifest}), "index.js": code}


def settings(url):
    """The variables that send uv, pip and npm to an address."""
    return {
        "UV_DEFAULT_INDEX": f"{url}/simple",
        "PIP_INDEX_URL": f"{url}/simple",
        "NPM_CONFIG_REGISTRY": f"{url}/npm/",
        "UV_HTTP_RETRIES": "0",
        "PIP_RETRIES": "0",
        "NPM_CONFIG_FETCH_RETRIES": "0",
    }


class Registry:
    def __init__(self):
        self.pages = {}
        self.status = None  # what every request gets, if the registry is to fail
        self._modules = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.registry = self
        self._placeholder = socket.socket()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def go_down(self):
        """The port stays ours, and refuses connections."""
        self._server.shutdown()
        self._server.server_close()
        self._placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._placeholder.bind(self._server.server_address)

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._placeholder.close()

    def publish_wheel(self, name, version, code):
        self._add_to_index(name, f"{name}-{version}-py3-none-any.whl", wheel_bytes(name, version, code))

    def publish_sdist(self, name, version, files):
        self._add_to_index(name, f"{name}-{version}.tar.gz", _tarball(f"{name}-{version}", files))

    def _add_to_index(self, name, file, data):
        self.pages[f"/files/{file}"] = data
        index = f"/simple/{name}/"
        self.pages[index] = self.pages.get(index, b"") + f'<a href="/files/{file}">{file}</a>'.encode()

    def publish_module(self, name, version, code, **manifest):
        file = f"/npm/{name}/-/{name}-{version}.tgz"  # npm 12 takes no tarball from outside the registry's path
        self.pages[file] = _tarball("package", module_files(name, version, code, **manifest))
        versions = self._modules.setdefault(name, {})
        versions[version] = {"name": name, "version": version, "dist": {"tarball": self.url + file}, **manifest}
        listing = {"name": name, "dist-tags": {"latest": version}, "versions": versions}
        self.pages[f"/npm/{name}"] = json.dumps(listing).encode()


def _tarball(folder, files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as tarball:
        for path, text in files.items():
            entry = tarfile.TarInfo(f"{folder}/{path}")
            entry.size = len(text)
            tarball.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry = self.server.registry
        page = registry.pages.get(self.path, b"")
        self.send_response(registry.status or (200 if page else 404))
        self.send_header("Content-Type", "text/html" if self.path.startswith("/simple") else "application/json")
        self.send_header("Content-Length", str(len(page)))
        self.send_header("Cache-Control", "max-age=600")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(page)

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass
