"""A loopback stand-in for Wikimedia's hosts, which can misbehave on demand."""

import hashlib
import json
import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: bool = False


def json_reply(value, **options):
    return Reply(json.dumps(value).encode(), **options)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Host:
    """Serves `files` with listings and ranges, and `routes` by function. `fault` sees all."""

    def __init__(self):
        self.url = ""
        self.files, self.routes, self.requests = {}, {}, []
        self.fault = lambda request, reply: reply
        self.open = self.most_open = 0
        self.lock = threading.Lock()

    def answer(self, request):
        with self.lock:
            self.requests.append(request)
            self.open += 1
            self.most_open = max(self.most_open, self.open)
        try:
            return self.fault(request, self.routes.get(request.path, self.file)(request))
        finally:
            with self.lock:
                self.open -= 1

    def file(self, request):
        if (content := self.files.get(request.path)) is not None:
            headers = {"ETag": hashlib.sha1(content).hexdigest()}
            if span := request.headers.get("Range"):
                return Reply(content[int(span[6:-1]) :], 206, headers)
            return Reply(content, 200, headers)
        below = [
            path.removeprefix(request.path) for path in self.files if path.startswith(request.path)
        ]
        links = "".join(f'<a href="{name.partition("/")[0]}/">x</a>\n' for name in below)
        return Reply(links.encode(), 200 if below else 404)

    def downloads(self):
        return [
            r
            for r in self.requests
            if r.method == "GET" and r.path.endswith((".7z", ".bz2", ".gz"))
        ]

    def add_legacy(self, date, paths, job="metahistory7zdump", status="done"):
        listed = {}
        for path in paths:
            url, content = f"/enwiki/{date}/{path.name}", path.read_bytes()
            self.files[url] = content
            listed[path.name] = {
                "size": len(content),
                "url": url,
                "sha1": hashlib.sha1(content).hexdigest(),
            }
        jobs = {"jobs": {job: {"status": status, "files": listed}}}
        self.files[f"/enwiki/{date}/dumpstatus.json"] = json.dumps(jobs).encode()

    def add_export(self, date, paths, form="7z", complete=True):
        folder = f"/other/mediawiki_content_history/enwiki/{date}/xml/{form}/"
        self.files |= {folder + path.name: path.read_bytes() for path in paths}
        sums = "".join(f"{hashlib.sha256(p.read_bytes()).hexdigest()}  {p.name}\n" for p in paths)
        self.files[folder + "SHA256SUMS"] = sums.encode() if complete else b""


@contextmanager
def serve_host():
    host = Host()

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            parts = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            query = dict(parse_qsl(parts.query))
            reply = host.answer(Request(self.command, parts.path, query, dict(self.headers), body))
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(reply.body[: len(reply.body) // 2] if reply.cut else reply.body)

        do_GET = do_HEAD = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        host.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield host
        finally:
            server.shutdown()
