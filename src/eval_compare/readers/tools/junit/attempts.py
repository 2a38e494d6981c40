"""One row for each test, where pytest wrote several elements for it."""

from collections import Counter

from eval_compare.core.model.columns import pick
from eval_compare.readers.tools.junit.parsing import Tests


def keep_last_attempts(tests: Tests) -> Counter[str]:
    """Drops the extra elements, and returns how often each test was retried."""
    retries: Counter[str] = Counter()
    if len(set(tests.names)) == len(tests.names):
        return retries
    # Tests that merely share a name are all counted by their suite. Failed attempts are not.
    has_uncounted = tests.declared is not None and tests.declared < len(tests.names)
    _drop(tests, _teardown_errors(tests))
    if has_uncounted:
        attempts = _failed_attempts(tests)
        retries.update(tests.names[row] for row in attempts)
        _drop(tests, attempts)
    return retries


def _teardown_errors(tests: Tests) -> set[int]:
    """pytest repeats a failed test to report an error in its teardown."""
    seen = set()
    rows = set()
    for row, problem in tests.problems.items():
        if problem.kind == "error" and tests.names[row] in seen:
            rows.add(row)
        seen.add(tests.names[row])
    return rows


def _failed_attempts(tests: Tests) -> set[int]:
    """pytest-rerunfailures writes a failed attempt just like a pass, before the last attempt."""
    last = {name: row for row, name in enumerate(tests.names)}
    return set(range(len(tests.names))) - set(last.values()) - tests.problems.keys()


def _drop(tests: Tests, rows: set[int]) -> None:
    kept = [row for row in range(len(tests.names)) if row not in rows]
    tests.names = pick(tests.names, kept)
    tests.times = pick(tests.times, kept)
    moved = {row: position for position, row in enumerate(kept)}
    tests.problems = {moved[row]: tests.problems[row] for row in tests.problems if row in moved}
    tests.properties.keep(kept)
