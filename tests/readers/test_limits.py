"""Each refusal runs as a process with little memory and processor time, so doing the work would kill it."""

import resource
import struct
import subprocess
import sys

import pytest

from tests.command import compare, jsonl, suite
from tests.fake_github import zipped

RESULTS = jsonl(suite())


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (400 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20,) * 2)


def refusal(path):
    command = [sys.executable, "-m", "eval_compare", "compare", path, path]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: "), result.stderr
    return result.stderr


def declaring(size, files):
    """A zip whose directory gives every member this size."""
    head, *entries = zipped(files).split(b"PK\x01\x02")
    return b"PK\x01\x02".join(
        [head, *(own[:20] + struct.pack("<I", size) + own[24:] for own in entries)]
    )


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)} if depth > 1 else {"results.jsonl": RESULTS})


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
HOSTILE = {
    "2 GiB for one file": lambda: declaring(3 << 30, {"a.json": "[]"}),
    "8 GiB for an unpacked archive": lambda: declaring(
        1 << 30, {f"{n}.json": "[]" for n in range(9)}
    ),
    "cut off or damaged": lambda: declaring(10, {"a.json": bytes(500 << 20)}),
    "500,000 archive members": lambda: b"PK\x03\x04" + (b"PK\x01\x02" + bytes(43)) * 500_001,
    "3 archives inside one another": lambda: nested(4),
    "points outside": lambda: zipped({"../results.jsonl": RESULTS}),
    "200 levels of nesting": lambda: b'{"a":' * 100_000,
    "declares XML entities": lambda: (
        f'<!DOCTYPE x [<!ENTITY e0 "x">{ENTITIES}]><testsuite name="&e10;"/>'.encode()
    ),
}


@pytest.mark.parametrize("limit", HOSTILE)
def test_input_past_a_limit_is_refused_by_name(tmp_path, limit):
    (tmp_path / "run").write_bytes(HOSTILE[limit]())
    assert limit in refusal(tmp_path / "run")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "run.json").open("wb") as file:
        file.truncate(3 << 30)
    assert "2 GiB for one file" in refusal(tmp_path / "run.json")


def test_deep_nesting_in_a_later_row(tmp_path):
    (tmp_path / "run").write_text(jsonl(suite(20_000)) + '{"id": "x", "output": ' + "[" * 100_000)
    assert "200 levels of nesting" in refusal(tmp_path / "run")


def test_input_within_the_limits_is_read():
    deep = "x"
    for _ in range(150):
        deep = [deep]
    assert compare(nested(3), suite(failing=[0], output=deep)).counts == {
        "regressed": 1,
        "unchanged": 19,
    }
