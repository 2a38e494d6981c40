"""The command line, called in this process, and the rows that tests give it."""

import contextlib
import io
import json
import os
import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from eval_compare.cli import main

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests/samples"


class Result(NamedTuple):
    code: int
    text: str
    """Standard output and standard error."""
    report: dict = {}
    """The JSON report's comparison, or its error."""
    markdown: str = ""

    @property
    def verdict(self):
        return self.report["verdict"]["recommendation"]

    @property
    def reason(self):
        return self.report["verdict"]["reason"]

    @property
    def gates(self):
        return [failure["gate"] for failure in self.report["gate_failures"]]

    @property
    def counts(self):
        return {status: count for status, count in self.report["counts"].items() if count}

    @property
    def findings(self):
        """Each finding's case, with its kind."""
        return {case["case_id"]: case["kind"] for case in self.report["findings"]["cases"]}

    @property
    def tallies(self):
        """For each case that had several looks: how many it failed, and how many it had."""
        cases = [*self.report["findings"]["cases"], *self.report["excused"]["cases"]]
        return {
            case["case_id"]: (case["tally"]["failed"], case["tally"]["looks"])
            for case in cases
            if case["tally"]
        }

    def ids(self, group):
        listed = self.report[group]
        return [
            case["case_id"] for case in (listed["cases"] if isinstance(listed, dict) else listed)
        ]


def invoke(*arguments, folder=".", variables=None):
    """With only these variables, so that those of the machine that runs the tests play no part."""
    printed = io.StringIO()
    with (
        contextlib.chdir(folder),
        mock.patch.dict(os.environ, variables or {}, clear=True),
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
    ):
        code = main(list(map(str, arguments)))
    return Result(code, printed.getvalue())


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def suite(size=20, failing=(), critical=(), errored=(), **fields):
    """Cases c0, c1 and so on, which pass unless their number is listed."""
    return [
        {
            "case_id": f"c{number}",
            **(
                {"error": "503 from the provider"}
                if number in errored
                else {"passed": number not in failing}
            ),
            **({"severity": "Critical"} if number in critical else {}),
            **fields,
        }
        for number in range(size)
    ]


def scores(*values, **fields):
    return [
        {"case_id": f"c{number}", "score": value, **fields} for number, value in enumerate(values)
    ]


def put(folder, name, content):
    """A path stays as it is. Rows, an object, text or bytes become a file. Returns its name."""
    if isinstance(content, Path):
        return str(content)
    suffix, text = "", content
    if isinstance(content, list):
        suffix, text = ".jsonl", jsonl(content)
    elif isinstance(content, dict):
        suffix, text = ".json", json.dumps(content)
    if "." in name:
        suffix = ""
    path = Path(folder, name + suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return name + suffix


def compare(baseline, candidate, *flags, history=(), rechecks=(), settings=None, variables=None):
    with tempfile.TemporaryDirectory() as folder:
        if settings:
            put(folder, "eval-compare.toml", settings)
        sides = put(folder, "baseline", baseline), put(folder, "candidate", candidate)
        earlier = []
        for number, run in enumerate(history):
            earlier += ["--history", put(folder, f"earlier-{number}", run)]
        for number, run in enumerate(rechecks):
            earlier += ["--recheck", put(folder, f"recheck-{number}", run)]
        outputs = ("--json", "report.json", "--markdown", "comment.md")
        result = invoke(
            "compare", *sides, *earlier, *flags, *outputs, folder=folder, variables=variables
        )
        document = json.loads(Path(folder, "report.json").read_text())
        assert document["ok"] == (result.code != 1)
        report = document["comparison" if document["ok"] else "error"]
        return result._replace(report=report, markdown=Path(folder, "comment.md").read_text())
