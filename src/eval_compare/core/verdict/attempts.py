"""Earlier attempts on the same commit, which can only count against the candidate.

Each attempt is judged in full by itself. What one reported keeps its effect until it has passed as
often as it failed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Ints, places_of
from eval_compare.core.model.attempts import Earlier, ReportedCase, ReportedGate, hashed
from eval_compare.core.model.findings import Finding, Kind, Tally
from eval_compare.core.model.grid import CANDIDATE, Grid
from eval_compare.core.model.reasons import NOISE_TESTS, Codes, Effect, Reason, doubt, failed_gate
from eval_compare.core.verdict.findings import Findings
from eval_compare.core.verdict.tries import Tries

_MOST_CASES = 100
"""So many fit in a comment. With more findings than that a gate has failed too, and is kept."""

_OF_RESULTS: Codes = (
    *NOISE_TESTS,
    "mean-fell",
    "cases-fell",
    "totals-fell",
    "under-floor",
    "usage-rose",
)
"""The gates that a try can fail. Errors are no failed tries, so one healthy run ends an outage."""
_OF_QUALITY = ("alpha", "max-regression", "max-case-regression")
"""The gates that a change at the provider fails on both sides."""
_INCOMPLETE: Codes = ("too-many-lost", "incomplete-run", "not-run-again")
"""An attempt with one of these has not passed a gate."""
_OF_THE_FIRST_RUN = (Kind.OVER_LIMIT, Kind.NEW_FAILURE)
"""The findings that no recheck decides, so that each attempt is one try."""


@dataclass(frozen=True)
class Attempt:
    """This attempt, among those on its commit."""

    earlier: Earlier = field(default_factory=Earlier)
    judged_before: frozenset[str] = frozenset()
    """The candidate's files that an earlier attempt has judged, and that are thus no new try."""


class Known(NamedTuple):
    """A case of this suite that an earlier attempt reported."""

    reported: ReportedCase
    grid: Grid
    is_new_try: bool
    is_repeat: bool
    """Whether its file has the very results in which it failed before."""


def known_cases(suite: Suite, attempt: Attempt) -> dict[int, Known]:
    stored = attempt.earlier.cases
    if not stored:
        return {}
    reports = {case: stored.get(_name(suite, case)) for case in range(len(suite.cases))}
    cases = np.array([case for case in reports if reports[case]], np.intp)
    digests = _digests(suite, cases.tolist())
    known: dict[int, Known] = {}
    for grid in suite.grids:
        for case in grid.cases[places_of(cases, grid.cases)].tolist():
            reported = reports[case]
            if reported and reported.metric in ("", hashed(grid.metric)):
                file = suite.candidate.table_of(case).file if case in digests else None
                is_new_try = file not in attempt.judged_before
                is_repeat = digests.get(case) in reported.results or not is_new_try
                known.setdefault(case, Known(reported, grid, is_new_try, is_repeat))
    return known


def earlier_failures(suite: Suite, known: dict[int, Known]) -> Ints:
    """Returns by case the bad tries that earlier attempts add to the evidence."""
    failures = np.zeros(len(suite.cases), np.intp)
    for case, each in known.items():
        failures[case] = max(0, each.reported.evidence - each.is_repeat)
    return failures


def hold_cases(
    suite: Suite, known: dict[int, Known], tries: Tries, findings: Findings
) -> tuple[Findings, list[Reason]]:
    """Returns the findings with those of earlier attempts, and a notice of any that did not run."""
    findings = dict(findings)
    not_run: Findings = {}
    for case, each in known.items():
        own = findings.get(case)
        earlier = _earlier_finding(suite, tries, case, each, own)
        if earlier is None:
            continue
        if not suite.candidate.has[case]:
            not_run[case] = earlier
        elif own is None or own.effect < earlier.effect:
            findings[case] = earlier
        elif own.metric == earlier.metric:
            findings[case] = replace(own, tally=earlier.tally)

    effect = max((finding.effect for finding in not_run.values()), default=Effect.NONE)
    names = tuple(suite.cases.name(case) for case in not_run if not_run[case].effect is effect)
    if effect is Effect.BLOCK:
        return findings, [failed_gate("not-run-again", gate="earlier-attempt", names=names)]
    return findings, [doubt("not-run-again", names=names)] if effect else []


def _earlier_finding(
    suite: Suite, tries: Tries, case: int, known: Known, own: Finding | None
) -> Finding | None:
    """Returns what is left of a finding, or None where it is accepted or the base shares it."""
    reported, grid = known.reported, known.grid
    row = grid.row_of(case)
    if grid.is_accepted[row] or _fails_on_base(tries, case):
        return None
    failed, passed, usual = reported.failed, reported.passed, None
    if reported.kind in _OF_THE_FIRST_RUN:
        is_a_try = known.is_new_try and bool(grid.has_value(CANDIDATE)[row])
        fails = own is not None and own.effect >= reported.effect
        failed += is_a_try and fails
        passed += is_a_try and not fails
    elif marks := tries.marks.get(grid):
        runs = suite.try_runs if known.is_new_try else suite.rechecks
        failed += int(marks.failed[row, runs].sum())
        passed += int((marks.is_tried & ~marks.failed)[row, runs].sum())
        usual = grid.sign * float(marks.usual.mean[row]) if marks.is_tried[row].any() else None
    tally = Tally(failed, failed + passed)
    if failed > passed:
        return Finding(reported.kind, reported.effect, grid.metric, usual, tally)
    return Finding(Kind.CLEARED, Effect.NONE, grid.metric, usual, tally)


def _fails_on_base(tries: Tries, case: int) -> bool:
    fails_in_baseline = tries.record.bad[case] and not tries.was_good[case]
    return bool(fails_in_baseline or tries.is_excused[case])


def base_shares_most(known: dict[int, Known], tries: Tries) -> bool:
    """Returns whether the baseline or base rechecks now fail most of the reported cases."""
    reported = [case for case, each in known.items() if each.reported.effect]
    return 2 * sum(_fails_on_base(tries, case) for case in reported) > len(reported)


def hold_gates(
    suite: Suite, attempt: Attempt, notices: Sequence[Reason], *, base_fails_too: bool
) -> dict[str, ReportedGate]:
    """Returns the gates that fail now, or have failed more often than they have passed since."""
    files = {table.file for table in suite.candidate.run.tables}
    is_new_try = not files <= attempt.judged_before
    is_a_pass = is_new_try and not any(notice.code in _INCOMPLETE for notice in notices)
    failing = {name_of(notice): notice for notice in notices if notice.code in _OF_RESULTS}

    gates = {name: ReportedGate(gate=notice.gate or "") for name, notice in failing.items()}
    for name, earlier in attempt.earlier.gates.items():
        if base_fails_too and earlier.gate in _OF_QUALITY:
            continue
        failed = earlier.failed + (is_new_try and name in failing)
        passed = earlier.passed + (is_a_pass and name not in failing)
        if failed > passed:
            gates[name] = ReportedGate(gate=earlier.gate, failed=failed, passed=passed)
    return gates


def name_of(notice: Reason) -> str:
    """Returns a hash that stays the same between attempts."""
    return hashed(notice.gate or notice.code, *notice.subject)


def gates_that_stand(gates: dict[str, ReportedGate], notices: Sequence[Reason]) -> list[Reason]:
    """Returns a failed gate for each that passes now, and is held all the same."""
    failing = {name_of(notice) for notice in notices if notice.gate}
    return [
        failed_gate(
            "failed-earlier",
            gate=held.gate,
            name=held.gate,
            hashed_name=name,
            failed=held.failed,
            attempts=held.failed + held.passed,
        )
        for name, held in gates.items()
        if name not in failing
    ]


def cases_to_remember(
    suite: Suite, attempt: Attempt, known: dict[int, Known], tries: Tries, findings: Findings
) -> dict[str, ReportedCase]:
    """Returns the cases with a failed try that still counts. `findings` are weightiest first."""
    failing = [case for case, finding in findings.items() if _counts(tries, case, finding)]
    failing = failing[:_MOST_CASES]
    digests = _digests(suite, failing)
    cases = {}
    for case in failing:
        finding = findings[case]
        tally = finding.tally or Tally(1, 1)
        results = known[case].reported.results if case in known else ()
        cases[_name(suite, case)] = ReportedCase(
            kind=finding.kind,
            effect=finding.effect,
            metric=hashed(finding.metric or ""),
            failed=tally.failed,
            passed=tally.tries - tally.failed,
            evidence=max(0, int(tries.evidence.bad[case] - tries.evidence.good[case])),
            results=tuple(sorted({*results, digests[case]})),
        )
    # One that this attempt did not run stays as it was.
    ran = {_name(suite, case) for case in known if suite.candidate.has[case]}
    for name, reported in attempt.earlier.cases.items():
        if name not in ran:
            cases.setdefault(name, reported)
    return dict(islice(cases.items(), _MOST_CASES))


def case_runs(suite: Suite, attempt: Attempt) -> int:
    """Returns how many results this attempt made."""
    first = [
        table for table in suite.candidate.run.tables if table.file not in attempt.judged_before
    ]
    rechecks = sum(suite.runs[run].run.size for run in suite.rechecks)
    return sum(len(table.ids) for table in first) + rechecks


def _counts(tries: Tries, case: int, finding: Finding) -> bool:
    if finding.kind in _OF_THE_FIRST_RUN:
        return True
    has_failed = finding.tally is not None or tries.worst.failed[case] > 0
    return finding.usual is not None and finding.kind is not Kind.CLEARED and bool(has_failed)


def _name(suite: Suite, case: int) -> str:
    return hashed(suite.cases.models[case], suite.cases.keys[case])


def _digests(suite: Suite, cases: list[int]) -> dict[int, str]:
    """Returns the digest of each case's file, for the cases that the candidate has."""
    tables = {case: suite.candidate.table_of(case) for case in cases if suite.candidate.has[case]}
    distinct = {id(table): table for table in tables.values()}
    digests = {identity: table.digest() for identity, table in distinct.items()}
    return {case: digests[id(table)] for case, table in tables.items()}
