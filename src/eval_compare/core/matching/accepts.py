"""`[[accept]]` entries: which are in force, and what they cover."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date

import numpy as np

from eval_compare.core.matching.cases import Cases
from eval_compare.core.matching.models import spellings
from eval_compare.core.matching.names import Globs, glob_matches
from eval_compare.core.model.arrays import Bools, Ints
from eval_compare.core.model.reasons import Reason, note
from eval_compare.settings import Accept


class Accepts:
    def __init__(
        self, cases: Cases, entries: Sequence[Accept], merged: Sequence[Accept], today: date
    ) -> None:
        """`merged` are the entries that the base commit already has."""
        self._cases = cases
        self._expired = [entry for entry in entries if entry.until and entry.until < today]
        spent = {entry for entry in merged if not entry.until}.intersection(entries)
        idle = spent.union(self._expired)
        self._spent = [entry for entry in entries if entry in spent]
        in_force = [entry for entry in entries if entry not in idle]
        self.by_case = self._matching(in_force, range(len(cases)))
        """The entries in force, for the cases that have any."""

    def find(self, case: int, metric: str | None = None) -> Accept | None:
        """Returns the entry that covers a loss on this metric or, with none, on the whole case."""
        for entry in self.by_case.get(case, ()):
            if entry.metric in (None, metric):
                return entry
        return None

    def covers(self, cases: Ints, metric: str | None = None) -> Bools:
        if not self.by_case:
            return np.zeros(len(cases), bool)
        return np.array([self.find(case, metric) is not None for case in cases.tolist()], bool)

    def whole_cases(self) -> Bools:
        """Returns by case whether an entry covers all of it."""
        return self.covers(np.arange(len(self._cases)))

    def notes(self, findings: Iterable[int]) -> Iterator[Reason]:
        """Yields notes on the entries that would have helped, had they still been in force."""
        for entry in self._expired:
            yield note("accept-expired", case=entry.case, until=str(entry.until))
        missed = self._matching(self._spent, findings).values()
        for glob in sorted({entry.case for entries in missed for entry in entries}):
            yield note("accept-spent", case=glob)

    def _matching(self, entries: list[Accept], cases: Iterable[int]) -> dict[int, list[Accept]]:
        if not entries:
            return {}
        globs = Globs((entry.case, entry) for entry in entries)
        found: dict[int, list[Accept]] = {}
        for case in cases:
            for entry in globs.matching(self._cases.spellings(self._cases.keys[case])):
                if _covers_model(entry, self._cases.models[case]):
                    found.setdefault(case, []).append(entry)
        return found


def _covers_model(entry: Accept, model: str) -> bool:
    return entry.model is None or any(glob_matches(entry.model, name) for name in spellings(model))
