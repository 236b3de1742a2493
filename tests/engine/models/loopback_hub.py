"""A Hugging Face Hub on 127.0.0.1 that can be told to misbehave."""

import contextlib
import hashlib
import json
import re
import threading
from collections import defaultdict
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    headers: dict


def checksum(name, content):
    if name.endswith((".safetensors", ".bin")):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


class LoopbackHub:
    def __init__(self):
        self.commits = {}
        self.refs = {}
        self.renamed = {}
        self.pull_requests = defaultdict(list)
        self.listing = []
        self.token = None
        self.lists_checksums = True
        # A file's name (or "api") to what the next requests for it meet: "cut", "stall", "corrupt",
        # "no range", "login page", or a status with optional headers.
        self.faults = defaultdict(list)
        self.requests = []
        self.stalled = threading.Event()
        self.go_on = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.go_on.set()
        self._server.shutdown()
        self._server.server_close()

    def publish(self, repository, folder, ref="main"):
        files = {path.name: path.read_bytes() for path in sorted(folder.iterdir())}
        commit = hashlib.sha1(
            repr([checksum(*file) + file[0] for file in files.items()]).encode()
        ).hexdigest()
        self.commits[commit] = files
        self.refs[repository, ref] = self.refs[repository, commit] = commit
        return commit

    def downloads(self, name):
        return [r for r in self.requests if r.method == "GET" and r.path.endswith(f"/{name}")]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.hub = self.server.hub
        url = urlsplit(self.path)
        self.hub.requests.append(
            Request(self.command, url.path, {k.lower(): v for k, v in self.headers.items()})
        )
        with contextlib.suppress(ConnectionError):
            self._route(url.path, parse_qs(url.query))

    do_HEAD = do_GET

    def _route(self, path, query):
        hub = self.hub
        faults = hub.faults["api" if path.startswith("/api/") else path.rpartition("/")[2]]
        fault = faults.pop(0) if faults and self.command == "GET" else None
        if isinstance(fault, int | tuple):
            return self._send(*(fault if isinstance(fault, tuple) else (fault,)))
        if fault == "login page":
            return self._send(200, body=b"<html>Sign in to this network</html>")
        if path == "/api/models":
            return self._json([model for model in hub.listing if query["search"][0] in model["id"]])
        if match := re.fullmatch(r"/api/models/(.+)/discussions", path):
            return self._discussions(match[1])
        match = re.fullmatch(r"/api/models/(.+?)(?:/revision/(.+))?()", path) or re.fullmatch(
            r"/(.+)/resolve/([^/]+)/(.+)", path
        )
        if not match:
            return self._send(404)
        repository = hub.renamed.get(match[1], match[1])
        if (repository, "main") not in hub.refs:
            return self._send(404, {"X-Error-Code": "RepoNotFound"})
        if not (commit := hub.refs.get((repository, unquote(match[2] or "main")))):
            return self._send(404, {"X-Error-Code": "RevisionNotFound"})
        if not match[3]:
            return self._info(repository, commit)
        if hub.token and self.headers["Authorization"] != f"Bearer {hub.token}":
            return self._send(
                401, {"X-Error-Code": "GatedRepo", "X-Error-Message": self.headers["Authorization"]}
            )
        return self._file(commit, match[3], fault)

    def _discussions(self, repository):
        requests = [
            {
                "title": "Add safetensors",
                "num": number,
                "author": {"name": author},
                "createdAt": "2024-01-01T00:00:00.000Z",
                "status": "open",
                "repo": {"name": repository, "type": "model"},
                "isPullRequest": True,
            }
            for number, author in self.hub.pull_requests[repository]
        ]
        self._json({"count": len(requests), "start": 0, "discussions": requests})

    def _info(self, repository, commit):
        def sibling(name, content):
            if not self.hub.lists_checksums:
                return {"rfilename": name}
            digest = checksum(name, content)
            large = (
                {"size": len(content), "sha256": digest, "pointerSize": 134} if len(digest) == 64 else None
            )
            return {"rfilename": name, "size": len(content), "blobId": digest[:40], "lfs": large}

        siblings = [sibling(*file) for file in self.hub.commits[commit].items()]
        self._json({"id": repository, "sha": commit, "siblings": siblings, "tags": ["license:mit"]})

    def _file(self, commit, name, fault):
        content = self.hub.commits[commit][name]
        headers = {"ETag": f'"{checksum(name, content)}"', "X-Repo-Commit": commit}
        if fault == "corrupt":
            content = content[:-1] + bytes([content[-1] ^ 1])
        start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and fault != "no range" else 0
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        body = content[start:]
        sent = len(body) // 2 if fault in ("cut", "stall") else len(body)
        self._send(206 if start else 200, headers, body[:sent], len(body))
        if fault == "stall":
            self.hub.stalled.set()
            self.hub.go_on.wait()
            self.wfile.write(body[sent:])

    def _json(self, content):
        self._send(200, {"Content-Type": "application/json"}, json.dumps(content).encode())

    def _send(self, status, headers=None, body=b"", length=None):
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": length or len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)
