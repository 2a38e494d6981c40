"""What a runner needs of GitHub beside its API: the actions, and places for the log and result."""

import io
import json
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.command import ROOT

STAND_INS = Path(__file__).parent / "stand_ins"


class Service(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.log = ""
        self.summary = ""
        self.conclusion = None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, path, body):
        if path.endswith("/runnerresolve/actions"):
            return {"actions": dict(map(self._resolve, json.loads(body)["actions"]))}
        if path.startswith("/tarball/"):
            return _tarball(path.removeprefix("/tarball/"))
        if path.endswith("SignedBlobURL"):
            address = f"{self.url}blob/{path.rpartition('/')[2]}?sig=none"
            return {"logs_url": address, "summary_url": address, "soft_size_limit": 1 << 20}
        if path.startswith("/blob/GetJobLogs"):
            self.log += body.decode("utf-8-sig")
        elif path.startswith("/blob/GetStepSummary"):
            self.summary += body.decode("utf-8-sig")
        elif path.endswith("/completejob"):
            self.conclusion = json.loads(body)["conclusion"]
        return {"ok": True}

    def _resolve(self, wanted):
        name, version = wanted["action"], wanted["version"]
        return f"{name}@{version}", {
            "name": name,
            "version": version,
            "resolved_name": name,
            "resolved_sha": "0" * 40,
            "tar_url": f"{self.url}tarball/{name}",
        }


def _tarball(repository):
    """Returns this working tree as git sees it, or the stand-in for one of GitHub's actions."""
    owner, name = repository.split("/")
    folder = STAND_INS / name if owner == "actions" else ROOT
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    paths = subprocess.check_output(command, cwd=folder, text=True).split("\0")
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for path in paths:
            if (folder / path).is_file():
                archive.add(folder / path, f"{name}/{path}")
    return buffer.getvalue()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def respond(self):
        reply = self.server.answer(self.path, self._read_body())
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = respond

    def _read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def log_message(self, *_):
        pass
