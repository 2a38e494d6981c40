import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from tests.command import invoke, put, suite

KEY = "a-long-random-key"


def triage(values, flags):
    return [
        {
            "case_id": f"PMX-{n}",
            "model": "m",
            "passed": value > 4.4,
            "score": value,
            "flags": flags * (n == 1),
        }
        | {"severity": "Critical" if n == 2 else "Low"}
        for n, value in enumerate(values, 1)
    ]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server") / "runs"
    before, after = triage([4.2, 5, 4.2, 5], ["missed_emergency"]), triage([4.7, 2, 4.7, 5], [])
    for name, rows in {
        "A": before[:2],
        "B/results": before[2:],
        "C": after,
        "D": after[:1],
        "../outside": after,
    }.items():
        put(folder, f"{name}.jsonl", rows)
    for number in range(10):
        put(folder, f"run{number}", suite(300, range(number)))
    put(folder, "broken.json", "{")
    (folder / "link").symlink_to(folder.parent)
    (folder / "B/linked.jsonl").symlink_to(folder.parent / "outside.jsonl")
    (folder / "latest").symlink_to(folder / "B")
    return folder


@pytest.fixture(scope="module")
def address(runs):
    command = [sys.executable, "-m", "eval_compare", "serve", "--output-dir", runs, "--port", "0"]
    with subprocess.Popen(
        command, env={"EVAL_COMPARE_API_KEY": KEY}, stdout=subprocess.PIPE, text=True
    ) as server:
        yield server.stdout.readline().split()[-1]
        server.terminate()


def ask(address, baseline, candidate, key=KEY):
    query = {"baseline": baseline, "candidate": candidate}
    return requests.get(
        f"{address}/compare", query, headers={"Authorization": f"Bearer {key}"}, timeout=60
    )


def test_the_report_is_the_commands(address, runs, tmp_path):
    reply = ask(address, "A,B", "C")
    invoke(
        "compare",
        "A.jsonl,B/results.jsonl",
        "C.jsonl",
        "--json",
        tmp_path / "report.json",
        folder=runs,
    )
    assert address.startswith("http://127.0.0.1:")
    assert (reply.status_code, reply.text) == (200, (tmp_path / "report.json").read_text())
    report = reply.json()["comparison"]
    assert report["counts"] == {
        "regressed": 1,
        "improved": 2,
        "unchanged": 1,
        "unscored": 0,
        "added": 0,
        "removed": 0,
    }
    assert (
        report["pass_rate"].items() >= {"baseline": 0.5, "candidate": 0.75, "delta": 0.25}.items()
    )
    assert (
        report["models"][0]["metrics"]["score"].items()
        >= {"baseline": 4.6, "candidate": 4.1, "delta": -0.5}.items()
    )
    assert report["flag_deltas"] == {
        "missed_emergency": {"baseline": 1, "candidate": 0, "delta": -1}
    }
    assert (
        report["regressed"]["cases"][0].items()
        >= {"case_id": "PMX-2", "severity": "Critical"}.items()
    )
    assert (
        report["verdict"].items() >= {"recommendation": "block", "serious_regressions": 1}.items()
    )


@pytest.mark.parametrize(
    ("baseline", "candidate", "key", "status", "message"),
    [
        ("A", "C", "wrong", 401, "key"),
        ("nowhere", "C", "é", 401, "key"),
        ("nowhere", "C", KEY, 404, "nowhere"),
        *(
            (name, "C", KEY, 404, "no run")
            for name in ("../outside", "..", "link", "*", "B/results.jsonl", "", "\0")
        ),
        ("A", "C,D", KEY, 422, "PMX-1"),
        ("C", "C", KEY, 422, "on both sides"),
        ("B", "latest", KEY, 422, "on both sides"),
        ("A", "broken", KEY, 422, "cut off"),
        ("A", None, KEY, 422, "required"),
    ],
)
def test_refusals_have_the_reports_shape_and_no_path(
    address, runs, baseline, candidate, key, status, message
):
    reply = ask(address, baseline, candidate, key)
    assert (reply.status_code, reply.json()["ok"]) == (status, False)
    assert message in reply.json()["error"]["message"]
    assert str(runs.parent) not in reply.text


@given(st.text(), st.text())
def test_no_id_gives_a_server_error(address, baseline, candidate):
    assert ask(address, baseline, candidate).status_code in (200, 404, 422)


def test_fifty_requests_at_once_each_get_their_own_answer(address):
    wanted = [1 + number % 9 for number in range(50)]
    with ThreadPoolExecutor(50) as pool:
        replies = list(pool.map(lambda number: ask(address, "run0", f"run{number}").json(), wanted))
    assert [reply["comparison"]["counts"]["regressed"] for reply in replies] == wanted


def test_its_description_refers_only_to_what_it_defines(address):
    description = requests.get(f"{address}/openapi.json", timeout=60).json()
    names = {
        part.partition('"')[0]
        for part in json.dumps(description).split("#/components/schemas/")[1:]
    }
    assert {"Success", "Failure"} <= names <= description["components"]["schemas"].keys()


def test_it_does_not_start_without_a_key(runs):
    result = invoke("serve", "--output-dir", runs)
    assert result.code == 1
    assert "EVAL_COMPARE_API_KEY" in result.text


@pytest.mark.parametrize("extra", ["fail-under=0.9", "candidate=D"])
def test_a_parameter_that_would_be_ignored_is_refused(address, extra):
    reply = requests.get(
        f"{address}/compare?baseline=A&candidate=C&{extra}",
        headers={"Authorization": f"Bearer {KEY}"},
        timeout=60,
    )
    assert reply.status_code == 422
    assert extra.partition("=")[0] in reply.json()["error"]["message"]


def test_a_large_run_may_be_rewritten_during_a_request(address, runs):
    rows = suite(20_000, output="word " * 100)
    path = runs / put(runs, "large", rows)
    data = path.read_bytes()
    with ThreadPoolExecutor(1) as pool:
        replies = pool.map(lambda _: ask(address, "large", "run0").status_code, range(8))
        asking = pool.submit(list, replies)
        while not asking.done():
            path.write_bytes(data)
            time.sleep(0.02)
    assert set(asking.result()) <= {200, 422}
    assert ask(address, "run0", "run1").status_code == 200
