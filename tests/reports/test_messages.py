import importlib
import pkgutil

import msgspec
import pytest
from msgspec import inspect

import eval_compare.core
import eval_compare.reports
from eval_compare.core.model import reasons
from eval_compare.core.model.findings import Finding, Kind
from eval_compare.reports.messages import describe, scope_of
from eval_compare.reports.messages.cases import KIND_LABELS
from eval_compare.reports.messages.findings import filled, template_for
from tests.command import suite
from tests.reports.scenes import report_of

ABSTRACT = (
    reasons.FailedGate,
    reasons.Doubt,
    reasons.MetricGate,
    reasons.NoiseGate,
    reasons.CaseGate,
)


def reason_types():
    for package in (eval_compare.core, eval_compare.reports):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    found = [reasons.Reason]
    for parent in found:
        found += parent.__subclasses__()
    ours = [kind for kind in found[1:] if kind.__module__.startswith("eval_compare.")]
    return [kind for kind in ours if kind not in ABSTRACT]


def example(kind):
    """A value of a type, as msgspec describes it."""
    match kind:
        case inspect.StructType():
            return kind.cls(**{field.name: example(field.type) for field in kind.fields})
        case inspect.UnionType():
            return example(kind.types[0])
        case inspect.LiteralType():
            return kind.values[0]
        case inspect.EnumType():
            return next(iter(kind.cls))
        case inspect.VarTupleType():
            return (example(kind.item_type),)
        case inspect.TupleType():
            return tuple(map(example, kind.item_types))
    plain = {inspect.StrType: "x", inspect.IntType: 2, inspect.FloatType: 0.5}
    return plain.get(type(kind), False)


@pytest.fixture(scope="module")
def scope():
    report = report_of(suite(), suite(failing=[1, 2]), [suite(), suite()])
    return scope_of(report.comparison, report.context)


@pytest.mark.parametrize("kind", reason_types(), ids=lambda kind: kind.__name__)
def test_every_reason_has_words(kind, scope):
    message = describe(example(msgspec.inspect.type_info(kind)), scope)
    assert message.text.strip()
    assert "None" not in message.text + message.next_step


@pytest.mark.parametrize("kind", Kind)
def test_every_kind_of_finding_has_words_that_count_and_name_its_cases(kind, scope):
    cases = scope.comparison.cases.regressed
    assert KIND_LABELS[kind]
    template = template_for(cases[0], Finding(kind, reasons.Effect.REVIEW, "passed"), scope)
    assert 'case ("c1")' in filled(template, cases[:1], scope)
    assert 'cases ("c1", "c2")' in filled(template, cases, scope)
