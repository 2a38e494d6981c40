"""No type checker sees that a notice has the facts which its words need, so this does."""

import ast

import pytest

from eval_compare.core.model.circumstances import Absence, Damage, SettingEdit
from eval_compare.core.model.findings import Finding, Kind
from eval_compare.core.model.reasons import Effect, note
from eval_compare.core.model.result import Shift
from eval_compare.reports.messages.cases import KIND_LABELS
from eval_compare.reports.messages.findings import filled, template_for
from eval_compare.reports.messages.notices import describe
from eval_compare.reports.messages.scope import scope_of
from tests.command import ROOT, suite
from tests.reports.scenes import report_of

NOT_FACTS = {"gate", "subject", "change"}
TEXTS = ("model", "metric", "field", "commit", "cause", "error")
EXAMPLES = dict.fromkeys(TEXTS, "x") | {
    "names": ("a", "b"),
    "texts": ("a", "b"),
    "group": None,
    "side": "candidate",
    "shift": Shift(1, 2, 1, 5),
    "absence": Absence(cause="expired", branch="main", artifact="evals"),
    "damage": Damage("unscored"),
    "edits": (SettingEdit("alpha", None, "0"),),
}


def notices_in_the_source():
    """Yields the code and the names of the facts, for each place that makes a notice."""
    for path in sorted((ROOT / "src").rglob("*.py")):
        for call in ast.walk(ast.parse(path.read_text())):
            match call:
                case ast.Call(ast.Name("note" | "doubt" | "failed_gate"), [ast.Constant(code)]):
                    names = {keyword.arg for keyword in call.keywords} - NOT_FACTS
                    if None not in names:
                        yield pytest.param(code, names, id=f"{code} in {path.stem}")


@pytest.fixture(scope="module")
def scope():
    report = report_of(suite(), suite(failing=[1, 2]), [suite(), suite()])
    return scope_of(report.comparison, report.context)


@pytest.mark.parametrize(("code", "names"), list(notices_in_the_source()))
def test_a_notice_has_the_facts_that_its_words_need(code, names, scope):
    examples = EXAMPLES | {"because": "bot" if code == "accept-refused" else "cached"}
    message = describe(note(code, **{name: examples.get(name, 2) for name in names}), scope)
    assert message.text
    assert "None" not in message.text + message.next_step


@pytest.mark.parametrize("kind", Kind)
def test_every_kind_of_finding_has_words_that_count_and_name_its_cases(kind, scope):
    cases = scope.comparison.cases.regressed
    assert KIND_LABELS[kind]
    template = template_for(cases[0], Finding(kind, Effect.REVIEW, "passed"), scope)
    assert 'case ("c1")' in filled(template, cases[:1], scope)
    assert 'cases ("c1", "c2")' in filled(template, cases, scope)
