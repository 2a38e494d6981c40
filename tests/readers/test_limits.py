"""Each refusal runs with little memory and processor time, so doing the work would kill it."""

import gzip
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
        [head, *(entry[:20] + struct.pack("<I", size) + entry[24:] for entry in entries)]
    )


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)} if depth > 1 else {"results.jsonl": RESULTS})


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
HOSTILE = {
    "1 GiB for one file": lambda: declaring(3 << 29, {"a.json": "[]"}),
    "4 GiB for one side": lambda: declaring(1 << 30, {f"{n}.json": "[]" for n in range(5)}),
    "20,000,000 values": lambda: zipped({"a.csv": "id,score\n" + "a,1\n" * 25_000_000}),
    "2,000,000 rows": lambda: zipped({"a.jsonl": '{"score":1}\n' * 2_000_001}),
    "40,000,000 cells": lambda: jsonl({"id": n, f"f{n}": 1} for n in range(20_000)).encode(),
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
    assert "1 GiB for one file" in refusal(tmp_path / "run.json")


def test_gzip_is_measured_before_it_is_unpacked(tmp_path):
    (tmp_path / "run.gz").write_bytes(gzip.compress(bytes(1 << 24)) * 65)
    assert "1 GiB for one file" in refusal(tmp_path / "run.gz")


def test_archives_inside_one_another_share_the_limit(tmp_path):
    inner = declaring(1 << 30, {f"{n}.png": "" for n in range(3)})
    (tmp_path / "run.zip").write_bytes(zipped({"a.zip": inner, "b.zip": inner}))
    assert "4 GiB for one side" in refusal(tmp_path / "run.zip")


def test_the_files_of_a_side_share_the_limit(tmp_path):
    for number in range(3):
        row = {"id": f"case {number}", "passed": True, "output": "," * 8_000_000}
        (tmp_path / f"{number}.jsonl.gz").write_bytes(gzip.compress(jsonl([row]).encode()))
    assert "20,000,000 values" in refusal(tmp_path)


def test_home_made_files_have_a_lower_limit(tmp_path):
    for number in range(3):
        with (tmp_path / f"{number}.csv").open("wb") as file:
            file.write(b"id,passed\n" * 2)
            file.truncate((1 << 30) if number else 20)
    (tmp_path / "0.csv").write_text("id,passed\na,true\n")
    assert "1 GiB of home-made files" in refusal(tmp_path)


def test_running_out_of_memory_within_the_limits_is_a_clear_error(tmp_path):
    (tmp_path / "run.json").write_text("[" + "{}," * 10_000_000 + "{}]")
    assert "this machine's memory" in refusal(tmp_path / "run.json")


@pytest.mark.parametrize("field", ["output", "extra"])
def test_nesting_just_past_the_limit_is_refused_in_any_row(tmp_path, field):
    deep = f'{{"case_id": "x", "passed": true, "{field}": {"[" * 210}{"]" * 210}}}'
    (tmp_path / "run").write_text(jsonl(suite(20_000, output="a")) + deep)
    assert "200 levels of nesting" in refusal(tmp_path / "run")


def test_deep_nesting_in_a_later_row(tmp_path):
    (tmp_path / "run").write_text(jsonl(suite(20_000)) + '{"id": "x", "output": ' + "[" * 100_000)
    assert "200 levels of nesting" in refusal(tmp_path / "run")


def test_a_junit_property_that_repeats_takes_no_memory_in_the_other_tests(tmp_path):
    repeated = '<property name="score" value="1"/>' * 20_000
    tests = "".join(f'<testcase name="t{n}"/>' for n in range(20_000))
    path = tmp_path / "run.xml"
    path.write_text(f'<testsuite><testcase name="a">{repeated}</testcase>{tests}</testsuite>')
    command = [sys.executable, "-m", "eval_compare", "compare", path, path]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    assert result.stdout.startswith("PASS: Nothing got worse in 20,001 cases"), result.stderr


def test_input_within_the_limits_is_read():
    deep = "x"
    for _ in range(150):
        deep = [deep]
    assert compare(nested(3), suite(failing=[0], output=deep)).counts == {
        "regressed": 1,
        "unchanged": 19,
    }
