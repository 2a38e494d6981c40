"""Verdicts that are neither numbers nor known words. Each becomes an unknown field."""

from collections.abc import Collection, Sequence

from eval_compare.core.model.text import as_text, normalised_name
from eval_compare.readers.columns import per_distinct
from eval_compare.readers.generic.measures import is_in_the_answer, is_outcome
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.roles import Roles
from eval_compare.readers.generic.vocabulary import FLAG_WORDS, LETTER_GRADES, word, words

_MOST_WORDS = 8
_LONGEST_WORD = 24
"""With more or longer words than these, a field holds answers or remarks."""


def add_unknown(records: Records, roles: Roles, named: Collection[str]) -> None:
    """`named` are the metrics in the user's settings."""
    taken = {*roles.fields.values(), *roles.flags, *roles.statuses, *records.packed}
    for name in list(records.columns):
        if name in taken or not _may_hold_verdicts(name):
            continue
        sample = records.sample(name)
        if set(map(type, sample)) != {str}:
            continue
        if _are_letter_grades(name, sample):
            records.columns[name] = per_distinct(_points, records.column(name))
            roles.scores = {metric: path for metric, path in roles.scores.items() if path != name}
            roles.unknown[name] = name
        elif name not in roles.scores.values() and _are_other_words(sample):
            _add_a_flag_per_word(records, roles, name, named)
    _add_agreement(records, roles)


def _may_hold_verdicts(name: str) -> bool:
    """By the last word: "judge_verdict" may, and "score_method" does not."""
    return any(map(is_outcome, words(name)[-1:])) and not is_in_the_answer(name)


def _are_letter_grades(name: str, sample: Sequence[str]) -> bool:
    """Under a name such as "result", a letter may be the answer to a multiple-choice question."""
    is_grade = not {"grade", "rating", "quality"}.isdisjoint(words(name))
    return is_grade and all(_points(text) is not None or not word(text) for text in sample)


def _points(grade: object) -> float | None:
    return LETTER_GRADES.get(as_text(grade).strip().upper())


def _are_other_words(sample: Sequence[str]) -> bool:
    said = set(map(word, sample)) - FLAG_WORDS.keys()
    are_short = all(one.isalpha() and len(one) <= _LONGEST_WORD for one in said)
    return are_short and 0 < len(said) <= _MOST_WORDS


def _add_a_flag_per_word(records: Records, roles: Roles, name: str, named: Collection[str]) -> None:
    """Nothing tells the order of such words, so "verdict=unsupported" is a field of its own."""
    said = per_distinct(word, records.column(name))
    prefix = f"{name}="
    flags = {prefix + one for one in map(word, records.sample(name)) if one}
    # A word that the user gave a direction is a metric also in a run where no row has it.
    flags.update(metric for metric in named if metric.startswith(prefix) and "*" not in metric)
    roles.unknown.pop(name, None)
    for flag in sorted(flags):
        wanted = flag.removeprefix(prefix)
        records.columns[flag] = [one == wanted if one else None for one in said]
        roles.unknown[flag] = flag


def _add_agreement(records: Records, roles: Roles) -> None:
    """A status may say only that the case ran. Then the answers are all that shows a break."""
    has_only_status = list(map(normalised_name, roles.flags)) == ["status"] and not roles.scores
    if not has_only_status or not {"expected", "output"} <= roles.fields.keys():
        return
    expected, output = roles.fields["expected"], roles.fields["output"]
    name = f"{output}={expected}"
    records.columns[name] = list(map(_agree, records.column(output), records.column(expected)))
    roles.unknown[name] = name


def _agree(output: object, expected: object) -> bool:
    return as_text(output).strip().casefold() == as_text(expected).strip().casefold()
