"""Each piece of advice about a file is followed. The pair is then read, and its drop is caught.

A situation writes the good run for `v` of 1, and the broken one for 0.
"""

import json
import re
import shlex
import uuid
from collections.abc import Callable
from typing import NamedTuple

import pytest

from tests.command import compare

NAMES = [f"case-{letter}" for letter in "abcdefghijkl"]
FLAGS = r"""--(?:field|records) (?:"(?:\\.|[^"])+"|'[^']+'|\S*[^\s.,])|--repeats"""


class Advice(NamedTuple):
    write: Callable
    says: str
    """The words that begin the advice. The flags in the rest of that sentence are added."""
    rewrite: Callable | None = None
    """The runs as they are once the user has changed the script."""
    flags: tuple[str, ...] = ()
    """Those that the user had before the advice."""


def rows(**fields):
    """Twelve rows. A field that is a function gets the row's name."""
    return [
        {key: value(name) if callable(value) else value for key, value in fields.items()}
        for name in NAMES
    ]


def minted(_):
    return f"run-{uuid.uuid4().hex[:6]}x"


def label(name):
    return NAMES.index(name) % 3


def labelled(output, expected, labels=(0, 1, 2)):
    def write(v):
        def answer(name):
            return labels[label(name) if v or name < "case-e" else label(name) - 1]

        return rows(image=str, **{expected: lambda name: labels[label(name)], output: answer})

    return write


def clean(v):
    return rows(case_id=str, passed=v == 1)


PASTE = "[metrics."
ADVICE = {
    "nothing names the case": Advice(lambda v: rows(passed=v), "Give each row", clean),
    "a name that repeats": Advice(lambda v: rows(ref=str, passed=v) * 2, "If rows with the same"),
    "totals beside nameless rows": Advice(
        lambda v: {"base": {"recall": v}, "rows": rows(f1=1)}, "To compare the totals"
    ),
    "totals under a key with a space": Advice(
        lambda v: {"dense index": {"recall": v}, "rows": rows(f1=1)}, "To compare the totals"
    ),
    "a row with no id": Advice(lambda v: [*clean(v), {"passed": True}], "Give it one", clean),
    "no outcome": Advice(lambda v: rows(id=str, note="a remark"), "Write a field", clean),
    "a flag that is none": Advice(lambda v: rows(id=str, passed="so so"), "Write true", clean),
    "ids that do not pair": Advice(lambda v: rows(id=minted, ref=str, passed=v), "Add --field"),
    "a nested id that pairs": Advice(
        lambda v: rows(id=minted, fixture=lambda name: {"file": name}, passed=v), "Add --field"
    ),
    "an answer that was taken for the id": Advice(
        lambda v: rows(said=minted, ref=str, passed=v), "Add --field"
    ),
    "unmarked trials": Advice(lambda v: rows(id=str, passed=v) * 2, "If these rows are trials"),
    "trials with one number": Advice(
        lambda v: rows(id=str, trial=1, passed=v) * 2, "Number the trials"
    ),
    "no known outcome": Advice(lambda v: rows(id=str, stable=v), PASTE),
    "a nested unknown outcome": Advice(lambda v: rows(id=str, audit={"a b": v}), PASTE),
    "an unknown beside an outcome": Advice(lambda v: rows(id=str, passed=True, steps=9 * v), PASTE),
    "an unknown in totals": Advice(lambda v: {"accuracy": 1, "fallback [%]": 9 * v}, PASTE),
    "a score used both ways": Advice(lambda v: rows(id=str, toxicity=0.5 * v), PASTE),
    "a family of fields": Advice(lambda v: {"f1": 1, "votes": dict.fromkeys(NAMES, v)}, PASTE),
    "a small move in a total": Advice(lambda v: {"f1": 1, "coverage": 0.9 + v / 20}, PASTE),
    "a name like a score beside a limit": Advice(
        lambda v: rows(id=str, passed=True, tone_score=v), PASTE, flags=("--max-regression", "0.1")
    ),
    "a log": Advice(lambda v: clean(1) if v else clean(1) + clean(0), "Write each run", clean),
    "predicted classes": Advice(labelled("predicted", "true"), PASTE),
    "predictions as in scikit-learn": Advice(labelled("y_pred", "y_true"), PASTE),
    "predicted words": Advice(labelled("intent", "expected_intent", "abc"), PASTE),
}


def followed(text, says):
    """Returns the flags and the settings that a message gives."""
    assert says in text
    if says == PASTE:
        lines = re.findall(r'(?m)^\s*(\[metrics\..*\])\s+(direction = "\w+")', text)
        return [], "\n".join(f"{header}\n{line}" for header, line in dict(lines).items())
    sentence = re.split(r"\. |\n", text[text.index(says) :])[0]
    return shlex.split(" ".join(re.findall(FLAGS, sentence))), None


@pytest.mark.parametrize("situation", ADVICE)
def test_advice_that_is_followed_gives_a_gate_that_works(situation):
    write, says, rewrite, had = ADVICE[situation]
    asked = compare(write(1), write(0), *had)
    assert asked.code == 1 or asked.verdict == "review"

    flags, settings = followed(asked.text, says)
    assert flags or settings or rewrite
    write = rewrite or write
    assert compare(write(1), write(1), *had, *flags, settings=settings).verdict == "pass"
    assert compare(write(1), write(0), *had, *flags, settings=settings).verdict == "block"


@pytest.mark.parametrize(
    ("field", "role", "values"), [("run", "trial", (1, 2)), ("retriever", "model", "ab")]
)
def test_rows_that_were_taken_for_a_log_are_read_once_their_field_is_named(field, role, values):
    def run(*passed):
        parts = zip(values, passed, strict=False)
        return [row for value, v in parts for row in rows(id=str, passed=v, **{field: value})]

    assert f"--field {role}=NAME" in compare(run(1), run(1, 1)).text
    flags = ("--field", f"{role}={field}")
    assert compare(run(1), run(1, 1), *flags).verdict == "pass"
    assert compare(run(1, 1), run(0, 0), *flags).verdict == "block"


def test_a_list_that_is_not_found_is_read_with_records():
    before, after = (json.dumps(["nightly", clean(v)]) for v in (1, 0))
    assert "Select a list of objects with --records" in compare(before, after).text
    assert compare(before, after, "--records", "[1]").verdict == "block"


def test_set_ups_that_were_all_renamed_are_read_once_they_are_paired():
    def run(names, v):
        return [row for name in names for row in rows(id=str, pipeline=name, passed=v)]

    assert "add --pair-model OLD=NEW" in compare(run("ab", 1), run("cd", 0)).text
    flags = ("--pair-model", "a=c", "--pair-model", "b=d")
    assert compare(run("ab", 1), run("cd", 0), *flags).verdict == "block"


def test_the_true_labels_are_not_offered_as_a_score():
    write = labelled("predicted", "true")
    assert followed(compare(write(1), write(0)).text, PASTE)[1].count(PASTE) == 1


def test_answers_that_never_equal_the_expected_ones_are_not_offered_as_a_gate():
    run = rows(id=str, expected="Paris", output="It is in Paris.")
    assert 'Write a field "passed"' in compare(run, run).text
