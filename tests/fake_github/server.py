"""The HTTP side: the API on one host name, the blob store on another, and faults on demand."""

import json
import secrets
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.fake_github.api import NOT_FOUND, ROUTES, Reply, Request, graphql, refusal
from tests.fake_github.uploads import Uploads
from tests.fake_github.world import BOT, HOME, TOKEN, World

_FORBIDDEN = "Resource not accessible by integration"

FAULTS = {
    "500": lambda serve: refusal(500, "Server Error"),
    "stored, then 502": lambda serve: (serve(), refusal(502, "Server Error"))[1],
    "dropped": lambda serve: None,
    "garbled": lambda serve: Reply(serve().status, b'{"cut o'),
    "retry-after": lambda serve: refusal(429, "Too many requests", {"Retry-After": "7"}),
    "secondary limit": lambda serve: refusal(403, "You have exceeded a secondary rate limit."),
    "primary limit": lambda serve: refusal(
        403,
        "API rate limit exceeded",
        {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": int(time.time()) + 3000},
    ),
    "403": lambda serve: refusal(403, _FORBIDDEN),
    "404": lambda serve: NOT_FOUND,
}
"""Each stands in for one request's reply, and may call `serve` to let the request take effect."""


class Call(NamedTuple):
    verb: str
    path: str
    query: str
    """For the blob store, the artifact's id or the step of an upload."""
    is_api: bool
    proxied: bool


class FakeGitHub(World):
    def __init__(self, tls=None):
        """`tls` is the server's SSLContext, for a fake that speaks HTTPS."""
        super().__init__()
        self.permissions = {
            "actions": "read",
            "contents": "read",
            "pull-requests": "write",
            "statuses": "write",
        }
        self.login = BOT
        self.enterprise = False
        self.order = "id"
        """Of the list of artifacts: "id", "time" or "shuffled"."""
        self.stale_runs = False
        """Whether the lists of a branch's runs are out of date, and empty."""
        self.requests_left = 15_000
        self.latency = 0.0
        self.fault = lambda call: None
        """Given a call, the name of a fault, or None."""
        self.calls = []
        self.answers = []
        """The verb, operation and reply of each request that was served."""
        self.signatures = {}
        self.uploads = Uploads(self)
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self._scheme = "https" if tls else "http"
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def origin(self):
        return f"{self._scheme}://127.0.0.1:{self._server.server_port}"

    @property
    def api_url(self):
        return self.origin + "/api/v3" * self.enterprise

    @property
    def graphql_url(self):
        return self.origin + "/api" * self.enterprise + "/graphql"

    @property
    def api_calls(self):
        """Those that count towards the rate limit."""
        return [call for call in self.calls if call.is_api and not self.uploads.serves(call.path)]

    def sign(self, artifact):
        """An address on another host name, which works once."""
        signature = secrets.token_hex(12)
        self.signatures[signature] = artifact
        return f"{self._scheme}://localhost:{self._server.server_port}/blob?sig={signature}"

    def answer(self, verb, target, headers, body):
        url = urlsplit(target)
        query, is_api = dict(parse_qsl(url.query)), not headers["Host"].startswith("localhost")

        def serve():
            with self._lock:
                if self.uploads.serves(url.path):
                    return self.uploads.answer(verb, url.path, query, headers, body)
                if is_api:
                    return self._api(verb, url.path, query, headers, body)
                return self._blob(query, headers)

        with self._lock:
            asked = url.query
            if not is_api:
                artifact = self.signatures.get(query.get("sig"))
                asked = query.get("comp") or str(getattr(artifact, "id", ""))
            self.calls.append(call := Call(verb, url.path, asked, is_api, bool(url.netloc)))
        threading.Event().wait(self.latency)
        fault = self.fault(call)
        return FAULTS[fault](serve) if fault else serve()

    def _blob(self, query, headers):
        artifact = self.signatures.get(query.get("sig"))
        if "Authorization" in headers or not artifact:
            return Reply(403, b"<Error><Code>AuthenticationFailed</Code></Error>")
        self.signatures[query["sig"]] = None
        return Reply(200, artifact.data)

    def _api(self, verb, path, query, headers, body):
        if headers.get("Authorization") not in (f"token {TOKEN}", f"Bearer {TOKEN}"):
            return refusal(401, "Bad credentials")
        if self.origin + path == self.graphql_url:
            return graphql(self, json.loads(body))
        if self.origin + path == f"{self.api_url}/user":
            return refusal(403, _FORBIDDEN)
        path = self._under_repository(self.origin + path)
        if path is None:
            return NOT_FOUND
        for route_verb, pattern, template, permission, handler in ROUTES:
            if route_verb == verb and (found := pattern.fullmatch(unquote(path))):
                scope, level = permission.split(": ")
                if self.permissions.get(scope) not in (level, "write"):
                    return refusal(
                        403, _FORBIDDEN, {"X-Accepted-GitHub-Permissions": f"{scope}={level}"}
                    )
                request = Request(path, query, json.loads(body or "{}"), headers.get("Accept", ""))
                try:
                    reply = handler(self, request, *found.groups())
                except KeyError:
                    reply = NOT_FOUND
                self.answers.append((verb, template, reply))
                self.requests_left -= 1
                left = {"X-RateLimit-Remaining": max(0, self.requests_left)}
                return reply._replace(headers=reply.headers | left)
        return NOT_FOUND

    def _under_repository(self, url):
        for root in (f"{self.api_url}/repos/org/shop", f"{self.api_url}/repositories/{HOME.id}"):
            if url.startswith(root):
                return url.removeprefix(root)
        return None


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, address):
        """A client that hangs up on a refusal is no fault of the fake's."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.github.answer(self.command, self.path, self.headers, body)
        if reply is None:
            self.close_connection = True
            return
        data = reply.body
        if isinstance(data, dict | list):
            data = json.dumps(data).encode()
        data = data or b""
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": len(data)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        pass
