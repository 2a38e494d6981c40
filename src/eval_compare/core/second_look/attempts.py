"""Between the looks of this attempt, known by rows, and stored ones, known by hashes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import blake2b

import msgspec

from eval_compare.core.first_look import FirstLook
from eval_compare.core.model.looks import Look, hashed
from eval_compare.core.model.runs import PASSED, Run
from eval_compare.core.model.sparse import numbered
from eval_compare.core.model.text import as_text
from eval_compare.core.rules.noise import Subject
from eval_compare.core.second_look.seen import Seen, WholeRun

_MOST_PARTS = 256


def digest_of(run: Run) -> str:
    """Timings are part of it: two real runs that only pass and fail alike differ in those."""
    found = blake2b(digest_size=8)
    for table in run.tables:
        columns = (table.ids, table.models, table.outcomes, table.usage, table.run_id)
        found.update(msgspec.msgpack.encode(columns, enc_hook=numbered, order="deterministic"))
    return found.hexdigest()


class Attempts:
    def __init__(self, look: FirstLook) -> None:
        self._look = look
        self._candidate = look.runs.candidate

    def stored_first(self, seen: Seen, digest: str) -> Look:
        return msgspec.structs.replace(self.stored(seen, digest), parts=self._parts)

    def stored(self, seen: Seen, digest: str) -> Look:
        ranked = sorted(seen.failed, key=self._most_telling_first)
        look = Look(
            digest=digest,
            suite=None,
            failed=self._hashes(ranked),
            unusable=self._hashes(sorted(seen.unusable)),
            only_scores=self._hashes(sorted(seen.only_scores)),
            results=seen.results,
        )
        if seen.whole is None:
            return msgspec.structs.replace(look, passed=self._hashes(sorted(seen.passed or ())))
        return msgspec.structs.replace(
            look,
            suite=self._suite,
            breaks_p=0.0 if seen.whole.blocks else float(f"{seen.whole.breaks_chance:.3g}"),
            falls={hashed(*subject): round(z, 2) for subject, z in seen.whole.falls.items()},
            means={hashed(*subject): delta for subject, delta in seen.whole.deltas.items()},
        )

    def seen(self, attempts: Sequence[Sequence[Look]], digest: str) -> list[Seen]:
        """Every look of the earlier attempts. `digest` is that of this attempt's first run."""
        digests = {digest}
        parts = set(enumerate(self._parts))
        found = []
        for first, *rechecks in filter(None, attempts):
            seen = self._seen(first)
            if first.digest in digests:
                found.append(replace(seen, is_repeat=True))
            elif len(first.parts) == len(self._parts):
                repeated = {place for place, _ in parts.intersection(enumerate(first.parts))}
                found += self._split(seen, repeated)
            else:
                found.append(seen)
            found += map(self._seen, rechecks)
            digests.add(first.digest)
            parts.update(enumerate(first.parts))
        return found

    def _split(self, seen: Seen, repeated_files: set[int]) -> Iterator[Seen]:
        """What an attempt ran anew, and then the failures in the files that another has too."""
        if not repeated_files:
            yield seen
            return
        rows: set[int] = set()
        has_scores = False
        start = 0
        for place, table in enumerate(self._candidate.run.tables):
            end = start + len(table.ids)
            if place in repeated_files:
                rows.update(range(start, end))
                has_scores |= bool(table.outcomes.keys() - {PASSED})
            start = end
        failed_again = rows.intersection(seen.failed)
        yield Seen(
            failed=set(seen.failed) - rows,
            passed=set(filter(seen.passes, self._candidate.rows)) - rows,
            unusable=set(seen.unusable) - rows,
            only_scores=set(seen.only_scores) - rows,
            results=max(0, seen.results - len(rows)),
            # Its totals would count those failures and scores a second time.
            whole=None if failed_again or has_scores else seen.whole,
        )
        if failed_again:
            only_scores = failed_again.intersection(seen.only_scores)
            yield Seen(failed=failed_again, passed=(), is_repeat=True, only_scores=only_scores)

    def differ(self, attempts: Sequence[Sequence[Look]]) -> bool:
        """Whether an attempt with failures ran other cases, models or graders."""
        first_looks = (looks[0] for looks in attempts if looks)
        return any(look.failed and look.suite not in (None, self._suite) for look in first_looks)

    def _seen(self, look: Look) -> Seen:
        whole = None
        if look.means:
            falls = self._by_subject(look.falls, self._look.noise.fall_subjects)
            deltas = self._by_subject(look.means, self._look.limits.shifts)
            whole = WholeRun(look.breaks_p, look.breaks_p < self._look.noise.alpha, falls, deltas)
        return Seen(
            failed=self._rows(look.failed),
            passed=None if look.suite == self._suite else self._rows(look.passed),
            unusable=self._rows(look.unusable),
            only_scores=self._rows(look.only_scores),
            results=look.results,
            whole=whole,
        )

    def _by_subject(
        self, values: Mapping[str, float], subjects: Iterable[Subject]
    ) -> dict[Subject, float]:
        hashes = {subject: hashed(*subject) for subject in subjects}
        return {subject: values[key] for subject, key in hashes.items() if key in values}

    def _most_telling_first(self, row: int) -> tuple[bool, float, str]:
        signal = self._look.signals.by_row.get(row)
        depth = signal.depth if signal else 0.0
        return not self._look.rater.of_case(row).serious, -depth, self._candidate.keys[row]

    def _hash(self, row: int) -> str:
        return hashed(self._candidate.models[row], self._candidate.keys[row])

    def _hashes(self, rows: Iterable[int]) -> tuple[str, ...]:
        return tuple(map(self._hash, rows))

    def _rows(self, hashes: Collection[str]) -> set[int]:
        return {self._rows_by_hash[key] for key in hashes if key in self._rows_by_hash}

    @cached_property
    def _rows_by_hash(self) -> dict[str, int]:
        return {self._hash(row): row for row in self._candidate.rows}

    @cached_property
    def _parts(self) -> tuple[str, ...]:
        tables = self._candidate.run.tables
        if not 1 < len(tables) <= _MOST_PARTS:
            return ()
        return tuple(hashed(digest_of(Run("", (table,)))) for table in tables)

    @cached_property
    def _suite(self) -> str:
        cases = {model: sorted(rows) for model, rows in self._candidate.cases.items()}
        graders = {as_text(grader) for grader in self._candidate.column("graders") or ()} - {""}
        return hashed(msgspec.json.encode([cases, sorted(graders)]).decode())
