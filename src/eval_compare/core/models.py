"""Which model, and which prompt variant, of one run is which of another."""

import re
from collections.abc import Sequence

from eval_compare.core.runs import Run, Table
from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.settings import Policy

DEFAULT_MODEL = "default"
VARIANT_SEPARATOR = " / "

_FILE_PROMPT = re.compile(r"(\S+\.\w+(?::\w+)?): ")
_ALIKE = 0.6
_SAME_FILE = 2


def model_names(runs: Sequence[Run], policy: Policy) -> tuple[list[list[Sequence[str]]], list[str]]:
    """Every row's model under the name that the candidate, the first run, uses; and notes on renames."""
    found = [sorted(set[str]().union(*(table.models for table in run.tables))) for run in runs]
    if found[1]:
        _check_pairs(policy.pair_model, found[1], found[0])
    renames = [{}, *(_renames(models, found[0], policy) for models in found[1:])]
    variants = [
        list(dict.fromkeys(v for table in run.tables for v in table.variant_order)) for run in runs
    ]
    matched = [_match_variants(own, variants[0]) for own in variants]
    qualify = any(len(own) > 1 for own in variants[:2])
    short = _short_names([label for own in matched for label in own.values()], policy.show_text)

    def names(table: Table, rename: dict[str, str], match: dict[str, str]) -> Sequence[str]:
        plain = {model: rename.get(model, model) or DEFAULT_MODEL for model in set(table.models)}
        if table.variants and (qualify or len(match) > 1):
            full = {
                (model, label): name + VARIANT_SEPARATOR + short[match[label]]
                for model, name in plain.items()
                for label in table.variant_order
            }
            return [full[column] for column in zip(table.models, table.variants, strict=True)]
        unchanged = all(model == name for model, name in plain.items())
        return table.models if unchanged else [plain[model] for model in table.models]

    notes = [
        f"The model changed from {quote(old)} to {quote(new)}, and their results are paired."
        for rename in renames[1:2]
        for old, new in rename.items()
        if old and new and old != new and old in found[1]
    ]
    columns = [
        [names(table, rename, match) for table in run.tables]
        for run, rename, match in zip(runs, renames, matched, strict=True)
    ]
    return columns, notes


def _check_pairs(pairs: dict[str, str], baseline: list[str], candidate: list[str]) -> None:
    for old, new in pairs.items():
        # Once the rename is merged the baseline has the new name, and the setting is merely idle.
        if old not in baseline and new not in baseline:
            raise unknown_model("--pair-model", old, "the baseline", baseline)
        if new not in candidate:
            raise unknown_model("--pair-model", new, "the candidate", candidate)


def unknown_model(option: str, name: str, side: str, found: Sequence[str]) -> EvalCompareError:
    problem = f"{option} names the model {quote(name)}, which {side} does not have."
    return EvalCompareError(
        "usage", problem, f"Its models are {quote_some(m or DEFAULT_MODEL for m in found)}."
    )


def _renames(models: list[str], candidate: list[str], policy: Policy) -> dict[str, str]:
    if len(models) == len(candidate) == 1:
        return {models[0]: candidate[0]}
    renames = {old: new for old, new in policy.pair_model.items() if old in models}
    # A model that already has the new name steps aside, so that two do not merge.
    displaced = {
        new: f"{new} (baseline)" for new in renames.values() if new in models and new not in renames
    }
    return displaced | renames


def _match_variants(own: list[str], wanted: list[str]) -> dict[str, str]:
    """Editing a prompt changes its label. Match by label, then file, then position or else likeness."""
    match = {label: label for label in own if label in wanted}
    left, free = (
        [label for label in own if label not in match],
        [label for label in wanted if label not in match],
    )
    likeness = {(old, new): _likeness(old, new) for old in left for new in free}
    # With no prompt added, removed or moved, positions are surer than wording.
    in_place = len(own) == len(wanted) and all(
        own.index(label) == wanted.index(label) for label in match
    )
    for old, new in sorted(likeness, key=lambda pair: -likeness[pair]):
        if (
            likeness[old, new] >= (_SAME_FILE if in_place else _ALIKE)
            and old in left
            and new in free
        ):
            match[old] = new
            left.remove(old)
            free.remove(new)
    return {label: label for label in left} | dict(zip(left, free, strict=False)) | match


def _likeness(old: str, new: str) -> float:
    from difflib import SequenceMatcher

    same_file = _file_of(old) is not None and _file_of(old) == _file_of(new)
    return (
        _SAME_FILE * same_file + SequenceMatcher(None, old.split()[:300], new.split()[:300]).ratio()
    )


def _file_of(label: str) -> str | None:
    found = _FILE_PROMPT.match(label)
    return found and found[1]


def _short_names(labels: list[str], show_text: bool) -> dict[str, str]:
    short: dict[str, str] = {}
    for number, label in enumerate(dict.fromkeys(labels), 1):
        words = label.split()
        name = _file_of(label) or " ".join(words[:6]) + ("…" if len(words) > 6 else "")
        is_text = "{{" in label or len(words) > 6
        hidden = is_text and not show_text and not _file_of(label)
        short[label] = f"prompt {number}" if hidden or name in short.values() else name
    return short
