"""Verdicts that are neither numbers nor known words. Each becomes an unknown field."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from eval_compare.core.matching.names import digest, glob_matches
from eval_compare.core.model.text import as_text
from eval_compare.readers.columns import per_distinct
from eval_compare.readers.generic.measures import Meaning, is_in_the_answer, is_outcome, meaning
from eval_compare.readers.generic.records import SAMPLE, Records
from eval_compare.readers.generic.roles import Roles
from eval_compare.readers.generic.vocabulary import (
    FLAG_WORDS,
    LETTER_GRADES,
    are_few_words,
    verdict_word,
    words,
)
from eval_compare.settings import Settings

_OF_ANSWERS = {"predicted", "prediction", "pred", "actual", "expected"}


def add_unknown(records: Records, roles: Roles, settings: Settings) -> None:
    taken = {*roles.fields.values(), *roles.flags}
    for name in list(records.columns):
        if name in roles.statuses:
            _add_other_statuses(records, roles, name, settings)
        elif name not in taken and _may_hold_verdicts(name) and records.kinds(name) == {str}:
            _add_verdicts(records, roles, name, settings)
    if not roles.has_outcome:
        for output, expected in list(_answers(records, roles, settings.metrics)):
            _add_agreement(records, roles, output, expected, settings.metrics)


def _may_hold_verdicts(name: str) -> bool:
    """The last word decides: "judge_verdict" may, and "score_method" does not."""
    return any(map(is_outcome, words(name)[-1:])) and not is_in_the_answer(name)


def _add_verdicts(records: Records, roles: Roles, name: str, settings: Settings) -> None:
    sample = records.sample(name)
    said = set(map(verdict_word, sample))
    if _are_letter_grades(name, sample):
        records.columns[name] = per_distinct(_points, records.column(name))
        roles.scores = {metric: path for metric, path in roles.scores.items() if path != name}
        roles.unknown[name] = name
    elif name not in roles.scores.values() and said - FLAG_WORDS.keys() and are_few_words(said):
        roles.unknown.pop(name, None)
        _add_a_flag_per_word(records, roles, name, said, settings)


def _add_other_statuses(records: Records, roles: Roles, name: str, settings: Settings) -> None:
    """A word such as "refused" among passes and failures is neither, so its row has no verdict."""
    said = per_distinct(verdict_word, records.column(name))
    others = set(said) - FLAG_WORDS.keys()
    if are_few_words(others):
        _add_a_flag_per_word(records, roles, name, others, settings)
        records.columns[name] = [None if one in others else one for one in said]


def _are_letter_grades(name: str, sample: Sequence[str]) -> bool:
    """Under a name such as "result", a letter may be the answer to a multiple-choice question."""
    is_grade = not {"grade", "rating", "quality"}.isdisjoint(words(name))
    return is_grade and all(_points(text) is not None or not text.strip() for text in sample)


def _points(grade: object) -> float | None:
    return LETTER_GRADES.get(as_text(grade).strip().upper())


def _add_a_flag_per_word(
    records: Records, roles: Roles, name: str, wanted: set[str], settings: Settings
) -> None:
    """Nothing tells the order of such words, so "verdict=unsupported" is a field of its own."""
    said = per_distinct(verdict_word, records.column(name))
    prefix = f"{name}="
    flag_of = {one: _flag_name(prefix, one, settings) for one in {*said, *wanted} if one}
    flags = {flag_of[one] for one in wanted if one}
    # A word that the user gave a direction is a metric also in a run where no row has it.
    flags.update(each for each in settings.metrics if each.startswith(prefix) and "*" not in each)
    for flag in sorted(flags):
        records.columns[flag] = [flag_of[one] == flag if one else None for one in said]
        roles.unknown[flag] = flag


def _flag_name(prefix: str, said: str, settings: Settings) -> str:
    """With `show-text` off a hash stands for an unknown word, unless the settings spell it out."""
    plain, hashed = prefix + said, f"{prefix}word-{digest(said)}"
    if hashed in settings.metrics:
        return hashed
    is_spelled_out = any(
        glob_matches(metric, plain) and not glob_matches(metric, hashed)
        for metric in settings.metrics
    )
    return plain if settings.show_text or said in FLAG_WORDS or is_spelled_out else hashed


def _answers(records: Records, roles: Roles, named: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yields the pairs of fields that hold an answer and the right answer."""
    chosen = [metric.partition("=")[::2] for metric in named]
    if chosen := [pair for pair in chosen if set(pair) <= records.columns.keys()]:
        yield from chosen
        return
    by_role = {roles.fields.get("output"), roles.fields.get("expected")}
    taken = roles.taken() - by_role - {roles.fields.get("tags")}
    fields = [name for name in records.columns if name and name not in taken]
    fields = [name for name in fields if meaning(name) is Meaning.UNKNOWN]
    marked = [name for name in fields if name in by_role or _OF_ANSWERS & set(words(name))]
    for name in marked:
        others = [other for other in fields if other != name]
        partner = max(others, key=lambda other: _share_alike(records, name, other), default=name)
        if name in fields and partner != name and _share_alike(records, name, partner) >= 1 / 4:
            fields = [other for other in others if other != partner]
            is_right_answer = name == roles.fields.get("expected") or "expected" in words(name)
            yield (partner, name) if is_right_answer else (name, partner)


def _share_alike(records: Records, first: str, second: str) -> float:
    agreed = list(islice(map(_agree, records.column(first), records.column(second)), SAMPLE))
    return sum(agreed) / len(agreed)


def _add_agreement(
    records: Records, roles: Roles, output: str, expected: str, named: Collection[str]
) -> None:
    """Neither field is better when higher. What can fail is that the two are equal."""
    name = f"{output}={expected}"
    records.columns[name] = list(map(_agree, records.column(output), records.column(expected)))
    roles.unknown[name] = name
    for answer in {output, expected}.difference(named):
        roles.unknown.pop(answer, None)


def _agree(output: object, expected: object) -> bool:
    answer, right = (as_text(value).strip().casefold() for value in (output, expected))
    return bool(answer) and answer == right
