"""One result for a sample's epochs, where the task has its own reducer, such as best of three."""

from copy import copy

from eval_compare.core.model.columns import mean, scored
from eval_compare.core.model.text import as_text
from eval_compare.readers.tools.inspect_ai.shapes import Reduction, Sample, Score
from eval_compare.readers.tools.inspect_ai.usage import Spent


def reduced(samples: list[Sample], reductions: list[Reduction], reducer: str) -> list[Sample]:
    """Epochs that errored stay rows of their own, so that they count as lost results."""
    scores: dict[object, dict[str, Score]] = {}
    for reduction in reductions:
        if reduction.reducer == reducer:
            for score in reduction.samples:
                scores.setdefault(score.sample_id, {})[reduction.scorer] = score
    rows = []
    epochs: dict[object, list[Sample]] = {}
    for sample in samples:
        if sample.error or sample.id not in scores:
            rows.append(sample)
        else:
            epochs.setdefault(sample.id, []).append(sample)
    for sample_id, group in epochs.items():
        rows.append(_merged(group, scores[sample_id], reducer))
    return rows


def _merged(epochs: list[Sample], scores: dict[str, Score], reducer: str) -> Sample:
    """The text is that of an epoch that scored as the whole did, if there is one."""
    wanted = [score.value for score in scores.values()]
    alike = [epoch for epoch in epochs if [_value(epoch, scorer) for scorer in scores] == wanted]
    merged = copy((alike or epochs)[0])
    merged.scores = {}
    for scorer, score in scores.items():
        values = ", ".join(as_text(_value(epoch, scorer)) for epoch in epochs)
        merged.scores[scorer] = Score(score.value, f"{reducer} of {len(epochs)} epochs: {values}")
    merged.spent = Spent(
        tokens=_mean([epoch.spent.tokens for epoch in epochs]),
        cost=_mean([epoch.spent.cost for epoch in epochs]),
        seconds=_mean([epoch.spent.seconds for epoch in epochs]),
        cached=all(epoch.spent.cached for epoch in epochs),
    )
    return merged


def _value(epoch: Sample, scorer: str) -> object:
    return (epoch.scores or {}).get(scorer, Score()).value


def _mean(values: list[float | None]) -> float | None:
    known = scored(values)
    return mean(known) if known else None
