"""Running the user's command: no shell, no GitHub token, and nothing left running if we stop."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

from eval_compare.errors import EvalCompareError, quote

_TOKEN_VARIABLES = (
    "INPUT_GITHUB-TOKEN",
    "INPUT_GITHUB_TOKEN",
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",
)
_SHORTEST_TOKEN = 8
_GRACE_SECONDS = 2
_ACTIVE_IN_BATCH_FILES = re.compile(r'["%!\r\n]')


def without_github_token(variables: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables without any that holds the token, whatever its name."""
    values = [variables.get(name, "").strip() for name in _TOKEN_VARIABLES]
    tokens = [value for value in values if len(value) >= _SHORTEST_TOKEN]
    kept = {}
    for name, value in variables.items():
        holds_token = any(token in value for token in tokens)
        if name not in _TOKEN_VARIABLES and not holds_token:
            kept[name] = value
    return kept


def run_command(
    name: str,
    words: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    show_line: Callable[[str], None],
) -> int:
    """Returns the exit code. Each line that the command prints goes to `show_line` as it comes.

    `name` is what an error calls the command.
    """
    process = _start(name, words, folder, variables)
    ended = threading.Event()
    relay = threading.Thread(target=_relay, args=(process.stdout, show_line, ended), daemon=True)
    try:
        relay.start()
        process.wait()
        # A server that the command leaves running keeps the pipe open, so this wait has a limit.
        relay.join(_GRACE_SECONDS)
    except BaseException:
        _stop(process)
        raise
    finally:
        ended.set()
    return process.returncode


def _start(
    name: str, words: Sequence[str], folder: Path, variables: Mapping[str, str]
) -> subprocess.Popen[str]:
    program = _find_program(words[0], folder, variables)
    if program is None:
        raise EvalCompareError(
            "recheck",
            f"{name} starts with {quote(words[0])}, which is not a program here.",
            "Install it in an earlier step, or check its path and that it is executable. "
            "There is no shell, so set variables outside the command.",
        )
    try:
        return subprocess.Popen(
            _command_line([program, *words[1:]]),
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise EvalCompareError(
            "recheck",
            f"{name} did not start: {quote(error)}.",
            "If it is a script, put its interpreter first, as in: python recheck.py",
        ) from None


def _find_program(word: str, folder: Path, variables: Mapping[str, str]) -> str | None:
    """A relative path, also one in PATH, starts from the folder that the command runs in."""
    if os.path.dirname(word):
        return shutil.which(folder / word)
    entries = [str(folder / entry) for entry in os.get_exec_path(variables)]
    return shutil.which(word, path=os.pathsep.join(entries))


def _command_line(words: list[str]) -> list[str] | str:
    """Windows hands a batch file, such as npx.cmd, to its shell. Quotes make most text inert."""
    if os.name != "nt" or not words[0].lower().endswith((".bat", ".cmd")):
        return words
    for word in words:
        if _ACTIVE_IN_BATCH_FILES.search(word):
            raise EvalCompareError(
                "recheck",
                f"{quote(words[0])} is a batch file, and Windows would act on {quote(word)}.",
                "Name the program that it starts, or use {cases} in place of {select}.",
            )
    return " ".join(f'"{word}"' for word in words)


def _relay(pipe: IO[str], show_line: Callable[[str], None], ended: threading.Event) -> None:
    with pipe:
        for line in pipe:
            if not ended.is_set():
                show_line(line.rstrip())


def _stop(process: subprocess.Popen[str]) -> None:
    """Ends the process and its children, to which npx and scripts leave the model calls."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        return
    try:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_GRACE_SECONDS)
    finally:
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
