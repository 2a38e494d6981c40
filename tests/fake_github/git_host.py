"""The fake with a real repository behind it, which git can fetch only with the job's token."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.fake_github.job import Job
from tests.fake_github.server import FakeGitHub
from tests.fake_github.world import TOKEN, Commit

CREDENTIALS = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
_IDENTITY = ("-c", "user.name=Test", "-c", "user.email=test@example.com")


def git(folder, *words, given=None, **variables):
    done = subprocess.run(
        ["git", *_IDENTITY, *map(str, words)],
        cwd=folder,
        env={"PATH": os.environ["PATH"], **variables},
        input=given,
        stdout=subprocess.PIPE,
        check=True,
    )
    return done.stdout


class GitHubWithGit(FakeGitHub):
    def __init__(self, folder):
        self.folder = folder
        self.repository = folder / "org/shop"
        self.serves_git = True
        git(folder, "init", "--quiet", "--bare", self.repository)
        self._git_server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._git_server.github = self
        threading.Thread(target=self._git_server.serve_forever, args=(0.01,), daemon=True).start()
        super().__init__()

    def __exit__(self, *error):
        self._git_server.shutdown()
        self._git_server.server_close()
        return super().__exit__(*error)

    def _commit(self, parents, files):
        made = self.commits.pop(super()._commit(parents, files))
        ref = f"refs/commits/{made.sha}"
        lines = [f"commit {ref}", "committer Test <test@example.com> 0 +0000", _data(made.sha)]
        lines += [f"{verb} {sha}" for verb, sha in zip(("from", "merge"), parents, strict=False)]
        lines.append("deleteall")
        for name, text in made.files.items():
            lines += [f"M 644 inline {name}", _data(text)]
        git(self.repository, "fast-import", "--quiet", given="\n".join([*lines, ""]).encode())
        sha = git(self.repository, "rev-parse", ref).decode().strip()
        self.commits[sha] = Commit(sha, parents, made.date, made.files)
        return sha

    def job(self, pull=None):
        """Returns the host action's job for a pull request or for main, with a shallow checkout."""
        if pull:
            job = Job.of_pull(self, self.folder, pull, checkout=False)
        else:
            job = Job(self, self.folder, "push", {}, self.branches["main"], checkout=False)
        sha = job.variables["GITHUB_SHA"]
        git(job.workspace, "init", "--quiet", "--initial-branch=main")
        git(job.workspace, "fetch", "--quiet", "--depth=1", self.repository, sha)
        git(job.workspace, "checkout", "--quiet", "--detach", sha)
        job.variables["GITHUB_SERVER_URL"] = f"http://127.0.0.1:{self._git_server.server_port}"
        job.variables["PATH"] = os.environ["PATH"]
        return job.on_host()


def _data(text):
    return f"data {len(text.encode())}\n{text}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        github = self.server.github
        if self.headers["Authorization"] != f"Basic {CREDENTIALS}" or not github.serves_git:
            self.send_error(403)
            return
        path, _, query = self.path.partition("?")
        reply = git(
            github.folder,
            "http-backend",
            given=self.rfile.read(int(self.headers["Content-Length"] or 0)),
            GIT_PROJECT_ROOT=str(github.folder),
            GIT_HTTP_EXPORT_ALL="1",
            GIT_PROTOCOL=self.headers["Git-Protocol"] or "",
            REQUEST_METHOD=self.command,
            PATH_INFO=path,
            QUERY_STRING=query,
            CONTENT_TYPE=self.headers["Content-Type"] or "",
        )
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
