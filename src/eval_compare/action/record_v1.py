"""Version 1 of the record, which kept every run of every attempt, as version 2 has it."""

from collections import Counter

from eval_compare.action.hidden_line import HiddenLine
from eval_compare.action.record import Record, Shown
from eval_compare.core.model.attempts import Earlier, Reported, ReportedCase, ReportedGate, Stored
from eval_compare.core.model.findings import Kind
from eval_compare.core.model.reasons import Effect


class _Run(Stored):
    suite: str | None = None
    """Set where it ran every case. Then every case that is not listed passed."""
    failed: tuple[str, ...] = ()
    passed: tuple[str, ...] = ()
    unusable: tuple[str, ...] = ()
    results: int = 0

    def passes(self, case: str) -> bool:
        return case in self.passed or (
            self.suite is not None and case not in self.failed + self.unusable
        )


class _Attempt(Stored):
    run_id: int
    number: int
    base: str = ""
    looks: tuple[_Run, ...] = ()
    blockers: tuple[str, ...] | None = None
    """The serious cases and the gates that blocked it."""
    last_comment: int = 0


class _Record(Stored):
    attempts: tuple[_Attempt, ...] = ()


_LINE = HiddenLine(name="record", version=1, shape=_Record, most_characters=12_000)


def read(text: str) -> Record | None:
    old = _LINE.read(text)
    judged = [attempt for attempt in old.attempts if attempt.looks] if old else []
    if not judged:
        return None
    last = judged[-1]
    return Record(
        base=last.base,
        attempt=(last.run_id, last.number),
        after=_earlier([attempt for attempt in judged if attempt.base == last.base]),
        shown=tuple(map(_shown, judged)),
    )


def _shown(attempt: _Attempt) -> Shown:
    blockers = attempt.blockers or ()
    every_metric: tuple[str, ...] = ()
    cases = dict.fromkeys([*blockers, *attempt.looks[0].failed], every_metric)
    reported = Reported(cases=cases, notices=dict.fromkeys(blockers))
    return Shown(last_comment=attempt.last_comment, reported=reported)


def _earlier(attempts: list[_Attempt]) -> Earlier:
    runs = [run for attempt in attempts for run in attempt.looks]
    failures = Counter(case for run in runs for case in run.failed)
    blockers = set(attempts[-1].blockers or ())
    cases = {}
    for case, failed in failures.items():
        passed = sum(run.passes(case) for run in runs)
        if case in blockers or failed > passed:
            cases[case] = ReportedCase(
                kind=Kind.SERIOUS_BROKE if case in blockers else Kind.BROKE,
                effect=Effect.BLOCK if case in blockers else Effect.NONE,
                failed=failed,
                passed=passed,
                evidence=max(0, failed - passed),
            )
    gates = {}
    for gate in blockers - failures.keys():
        failed = sum(gate in (attempt.blockers or ()) for attempt in attempts)
        gates[gate] = ReportedGate(gate="earlier-attempt", failed=failed)
    case_runs = sum(run.results for run in runs)
    return Earlier(attempts=len(attempts), case_runs=case_runs, cases=cases, gates=gates)
