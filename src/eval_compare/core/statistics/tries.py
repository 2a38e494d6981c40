"""The model of tries. Each case has some rate of bad tries, and its record shows roughly which.

Three accounts of a case's tries are weighed: nothing changed; the candidate broke it; something
outside broke it on both sides.
"""

from typing import NamedTuple

import numpy as np

from eval_compare.core.model.arrays import Floats, Ints

_RATES = np.array([0.0002, 0.01, 0.04, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.93, 0.998])
"""How often a case may go bad by chance."""
_TYPICAL_SHARES = np.array([0.48, 0.06, 0.05, 0.05, 0.05, 0.05, 0.05, 0.05, 0.05, 0.04, 0.07])
"""The share of a typical suite's cases at each rate."""
_TYPICAL_WEIGHT = 8.0
"""The typical suite counts as this many cases, beside the suite's own."""
_FITTING_STEPS = 30

_BREAKS = {0.995: 0.6, 0.5: 0.4}
"""The share of its good tries that a broken case loses, and how likely each kind of break is."""
_OUTSIDE = 0.1
"""How likely it is, before its tries, that something outside broke a case with base rechecks."""
_MOST_BROKEN = 0.4
_LOG_CERTAIN = 50.0


class Tallies(NamedTuple):
    """How many of each case's tries were bad, and how many good."""

    bad: Ints
    good: Ints

    def plus(self, other: "Tallies") -> "Tallies":
        return Tallies(self.bad + other.bad, self.good + other.good)

    def of(self, cases: Ints) -> "Tallies":
        return Tallies(self.bad[cases], self.good[cases])


class Weights(NamedTuple):
    """By case, the logarithm of how much likelier its tries are under one account than others."""

    candidate: Floats
    """That the candidate broke it, against both other accounts."""
    outside: Floats
    """That something outside broke it, against that nothing changed."""


def learn_shares(record: Tallies) -> Floats:
    """Returns the share of the suite's cases at each rate, by expectation maximisation."""
    distinct, places = _distinct(record)
    counts = np.bincount(places)
    logs = _log_chances(distinct[0], _RATES)
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    shares = _TYPICAL_SHARES
    for _ in range(_FITTING_STEPS):
        cases = shares * ((counts / (chances @ shares)) @ chances)
        shares = (cases + _TYPICAL_WEIGHT * _TYPICAL_SHARES) / (len(places) + _TYPICAL_WEIGHT)
    return shares


def weigh(shares: Floats, record: Tallies, tries: Tallies, base_tries: Tallies) -> Weights:
    (record, tries, base_tries), places = _distinct(record, tries, base_tries)
    found = _weigh_once(shares, record, tries, base_tries)
    # In a long tally a further bad try can lower the ratio a little. It must never help.
    for most in range(1, tries.bad.max(initial=0)):
        fewer = Tallies(tries.bad.clip(max=most), tries.good)
        with_fewer = _weigh_once(shares, record, fewer, base_tries)
        found = found._replace(candidate=np.maximum(found.candidate, with_fewer.candidate))
    return Weights(found.candidate[places], found.outside[places])


def _weigh_once(shares: Floats, record: Tallies, tries: Tallies, base_tries: Tallies) -> Weights:
    unchanged = _log_fit(shares, record.plus(tries).plus(base_tries))
    by_candidate = _log_fit(shares, record.plus(base_tries), broken=tries)
    from_outside = _log_fit(shares, record, broken=tries.plus(base_tries))
    either = np.logaddexp(np.log(1 - _OUTSIDE) + unchanged, np.log(_OUTSIDE) + from_outside)
    # Until a base recheck is bad, nothing speaks for a cause outside.
    innocent = np.where(base_tries.bad > 0, either, unchanged)
    return Weights(by_candidate - innocent, from_outside - unchanged)


def odds_of_a_break(weights: Floats) -> float:
    """Returns the odds that the candidate broke some of these cases, from even odds beforehand."""
    if not len(weights):
        return 0.0
    distinct, counts = np.unique(weights, return_counts=True)
    ratios = np.exp(distinct.clip(max=_LOG_CERTAIN))
    fewest = min(0.7 / len(weights), 0.15)
    # Each of these shares of the cases is as likely to be what the candidate broke.
    shares = np.geomspace(fewest, _MOST_BROKEN, 6, dtype=np.float64)[:, None]
    log_fits = (np.log(1 - shares + shares * ratios) * counts).sum(axis=1)
    none_broken = np.mean((1 - shares) ** len(weights))
    return float((np.exp(log_fits.clip(max=_LOG_CERTAIN)).mean() - none_broken) / (1 - none_broken))


def _distinct(*tallies: Tallies) -> tuple[list[Tallies], Ints]:
    """Returns the tallies without the cases that repeat another's, and each case's new place."""
    columns: list[Ints] = [column for tally in tallies for column in tally]
    sizes = [int(column.max(initial=0)) + 1 for column in columns]
    codes = np.ravel_multi_index(columns, sizes)
    _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
    return [tally.of(firsts) for tally in tallies], places


def _log_chances(tally: Tallies, rates: Floats) -> Floats:
    """Returns the logarithm of each case's chance of its tally, at each rate."""
    return np.log(rates) * tally.bad[:, None] + np.log1p(-rates) * tally.good[:, None]


def _log_fit(shares: Floats, as_ever: Tallies, broken: Tallies | None = None) -> Floats:
    """Returns the log chance of some tries at the case's own rate, and others after a break."""
    logs = np.log(shares) + _log_chances(as_ever, _RATES)
    if broken is not None:
        kinds = []
        for lost, chance in _BREAKS.items():
            kinds.append(np.log(chance) + _log_chances(broken, 1 - (1 - _RATES) * (1 - lost)))
        logs += np.logaddexp.reduce(kinds)
    fits: Floats = np.logaddexp.reduce(logs, axis=1)
    return fits
