import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import runs
from tests.command import compare

WHOLE_FILE = [
    "promptfoo",
    "inspect_json",
    "inspect_eval",
    "junit",
    "promptlens",
    "deepeval",
    "pydantic_evals",
    "own_with_nan",
]

EVERY = [*WHOLE_FILE, "lm_eval", "ragas_csv", "own_jsonl"]


def written(writer, cases):
    with tempfile.TemporaryDirectory() as folder:
        getattr(runs, writer)(path := Path(folder, "run"), cases)
        return path.read_bytes()


@pytest.mark.parametrize("writer", EVERY)
@settings(max_examples=10)
@given(size=st.integers(1, 30), seed=st.integers(0, 99))
def test_a_run_against_itself_is_unchanged(writer, size, seed):
    data = written(writer, runs.cases(size, seed, changed=0.5))
    result = compare(data, data)
    assert (result.verdict, result.counts) == ("pass", {"unchanged": size})


@pytest.mark.parametrize("writer", EVERY)
@settings(max_examples=10)
@given(orders=st.lists(st.permutations(range(20)), min_size=3, max_size=3))
def test_row_order_changes_no_byte_of_the_reports(writer, orders):
    def compared(orders):
        cases = (list(runs.cases(20, seed, changed=0.4)) for seed in range(3))
        files = [
            written(writer, [run[row] for row in order])
            for run, order in zip(cases, orders, strict=True)
        ]
        return compare(*files[:2], history=files[2:])

    result = compared(orders)
    assert result.counts["regressed"]
    assert result == compared([range(20)] * 3)


@pytest.mark.parametrize("writer", WHOLE_FILE)
@given(share=st.floats(0, 0.9999))
def test_a_cut_off_file_is_an_error(writer, share):
    data = written(writer, runs.cases(3, 0))
    result = compare(data, data[: int(len(data) * share)])
    assert result.code == 1
    assert '"candidate"' in result.text


def test_a_number_too_large_for_a_score_is_an_error():
    data = written("lm_eval", runs.cases(3, 0))
    result = compare(data, data.replace(b'"exact_match": 1.0', b'"exact_match": 1' + b"0" * 400))
    assert (result.code, result.report["code"]) == (1, "unreadable")


@pytest.mark.parametrize(
    "value", [b"1e999", b"1" * 5000, b'"\xff"'], ids=["huge", "long", "not text"]
)
def test_an_odd_value_in_a_field_that_is_decoded_late_changes_nothing(value):
    before, after = (written("promptfoo", runs.cases(200, seed, changed=1)) for seed in (0, 1))
    odd = after[:300_000] + after[300_000:].replace(b'"Follows policy"', value)
    assert compare(before, odd).counts == compare(before, after).counts
