"""The time and memory that one process takes."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the process or, if that is higher, of one that it started."""

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


Work = Callable[[], Cost]


def time_process(words, *, folder, cpu, variables=None, may_say=()):
    """The peer exits with 1 for a regression, so a failure is known by its message.

    `may_say` has the starts of the lines on stderr that are no failure.
    """
    with tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            words, cwd=folder, env=variables, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        errors.seek(0)
        messages = [line for line in errors if not line.startswith(may_say)]
    if messages or not os.WIFEXITED(status):
        raise RuntimeError(f"{shlex.join(map(str, words))[:300]} failed:\n{''.join(messages)}")
    if cpu:
        seconds = usage.ru_utime + usage.ru_stime
    return Cost(seconds, usage.ru_maxrss / 1024)


def best_of(rounds, works):
    """Each round does all the works in turn, so that a slow minute weighs on them alike."""
    costs = [[] for _ in works]
    for _ in range(rounds):
        for work, its_costs in zip(works, costs, strict=True):
            its_costs.append(work())
    return list(map(min, costs))
