"""A machine with GitHub's own runner on it. The runner's worker takes one job from a pipe."""

import json
import os
import shlex
import shutil
import struct
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from tests.real_runner.job_request import job_request
from tests.real_runner.service import STAND_INS, Service

_NEW_JOB, _CANCEL = 1, 2
_MOST_SECONDS = 240


class Ended(NamedTuple):
    conclusion: str
    log: str
    summary: str
    workspace: Path


class Machine:
    def __init__(self, folder):
        """REAL_RUNNER names the folder in which the runner and patchelf are installed."""
        self._installed = Path(os.environ["REAL_RUNNER"])
        self._root = folder / "runner"
        shutil.copytree(self._installed / "lib/actions-runner/bin", self._root / "bin")
        node = self._root / "externals/node20/bin/node"
        node.parent.mkdir(parents=True)
        node.symlink_to(shutil.which("node"))

        self._programs = folder / "programs"
        self._programs.mkdir()
        docker = self._programs / "docker"
        command = shlex.join([sys.executable, "-I", str(STAND_INS / "docker.py")])
        docker.write_text(f'#!/bin/bash\nexec {command} "$@"\n')
        docker.chmod(0o755)

        self.tool_cache = folder / "tool-cache"
        _install_python(self.tool_cache)

    def moved_tool_cache(self, folder):
        """Returns a tool cache whose Python needs a library that the loader does not find."""
        python = _install_python(folder)
        library = folder / "Python/lib/libmoved.so"
        shutil.copy(self._installed / "lib/libz.so.1", library)
        patchelf = self._installed / "bin/patchelf"
        subprocess.run([patchelf, "--set-soname", library.name, library], check=True)
        subprocess.run([patchelf, "--add-needed", library.name, python], check=True)
        return folder

    def run(self, job, steps, *, tool_cache=None, cancel_when=None):
        """`job` is the fake's. It is cancelled as soon as `cancel_when` returns true."""
        work = job.temp / "work"
        workspace = shutil.copytree(job.workspace, work / "shop/shop")
        with Service() as service:
            settings = {"agentName": "local", "serverUrl": service.url, "workFolder": str(work)}
            (self._root / ".runner").write_text(json.dumps(settings))
            request = json.dumps(job_request(job, steps, service.url))
            self._work(request, self._variables(job, tool_cache or self.tool_cache), cancel_when)
        print(service.log)
        return Ended(service.conclusion, service.log, service.summary, workspace)

    def _variables(self, job, tool_cache):
        return {
            "PATH": f"{self._programs}:/usr/bin:/bin",
            "HOME": str(job.temp),
            "RUNNER_TOOL_CACHE": str(tool_cache),
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
            "ARTIFACT_CLIENT": os.environ["ARTIFACT_CLIENT"],
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(Path(sys.prefix, "wheels")),
        }

    def _work(self, request, variables, cancel_when):
        workers_input, our_output = os.pipe()
        our_input, workers_output = os.pipe()
        pipes = (workers_input, workers_output)
        command = [self._root / "bin/Runner.Worker", "spawnclient", *map(str, pipes)]
        worker = subprocess.Popen(command, pass_fds=pipes, env=variables)
        for pipe in pipes:
            os.close(pipe)
        deadline = time.monotonic() + _MOST_SECONDS
        with worker, open(our_output, "wb") as channel, open(our_input, "rb"):
            try:
                _send(channel, _NEW_JOB, request)
                while cancel_when and worker.poll() is None and time.monotonic() < deadline:
                    if cancel_when():
                        _send(channel, _CANCEL, "")
                        break
                    time.sleep(0.1)
                worker.wait(deadline - time.monotonic())
            finally:
                worker.kill()


def _send(channel, kind, text):
    body = text.encode("utf-16-le")
    channel.write(struct.pack("<ii", kind, len(body)) + body)
    channel.flush()


def _install_python(tool_cache):
    """It has pip and no other package, like those that setup-python supplies."""
    subprocess.run([sys.executable, "-m", "venv", "--copies", tool_cache / "Python"], check=True)
    return tool_cache / "Python/bin/python"
