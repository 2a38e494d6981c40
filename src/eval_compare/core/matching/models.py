"""Which model of one run is which of another."""

from collections.abc import Sequence

from eval_compare.core.matching.prompts import match_variants, short_names
from eval_compare.core.model import refusals
from eval_compare.core.model.runs import DEFAULT_MODEL, Run, Table
from eval_compare.settings import Policy

VARIANT_SEPARATOR = " / "


def spellings(model: str) -> tuple[str, str]:
    """Returns a model's name with its prompt variant, and without."""
    return model, model.rpartition(VARIANT_SEPARATOR)[0]


class ModelNames:
    """Gives every row's model the name that the candidate uses."""

    def __init__(self, candidate: Run, baseline: Run, policy: Policy) -> None:
        self._policy = policy
        self._models = _models_of(candidate)
        self._variants = _variants_of(candidate)
        old_models, old_variants = _models_of(baseline), _variants_of(baseline)
        if old_models:
            _check_pairs(policy.pair_model, old_models, self._models)
        self._several_variants = len(self._variants) > 1 or len(old_variants) > 1
        self.renamed = {
            old: new for old, new in self._renames(old_models).items() if old and new and old != new
        }

    def of_candidate(self, run: Run) -> list[Sequence[str]]:
        return self._columns(run, {})

    def of_base_run(self, run: Run) -> list[Sequence[str]]:
        return self._columns(run, self._renames(_models_of(run)))

    def _renames(self, models: list[str]) -> dict[str, str]:
        if len(models) == len(self._models) == 1:
            return {models[0]: self._models[0]}
        renames = {old: new for old, new in self._policy.pair_model.items() if old in models}
        # A model that already has the new name steps aside, so that two do not merge.
        displaced = set(renames.values()).intersection(models).difference(renames)
        return {name: f"{name} (baseline)" for name in sorted(displaced)} | renames

    def _columns(self, run: Run, renames: dict[str, str]) -> list[Sequence[str]]:
        match = match_variants(_variants_of(run), self._variants)
        variants = {}
        if self._several_variants or len(match) > 1:
            short = short_names([*self._variants, *match.values()], self._policy.show_text)
            variants = {label: short[counterpart] for label, counterpart in match.items()}
        return [_column(table, renames, variants) for table in run.tables]


def _column(table: Table, renames: dict[str, str], variants: dict[str, str]) -> Sequence[str]:
    names = {model: renames.get(model, model) or DEFAULT_MODEL for model in set(table.models)}
    if table.variants and table.variant_order and variants:
        rows = list(zip(table.models, table.variants, strict=True))
        full = {row: _full_name(names[row[0]], variants[row[1]]) for row in set(rows)}
        return list(map(full.__getitem__, rows))
    if all(model == name for model, name in names.items()):
        return table.models
    return list(map(names.__getitem__, table.models))


def _full_name(model: str, variant: str) -> str:
    return model + VARIANT_SEPARATOR + variant if variant else model


def _models_of(run: Run) -> list[str]:
    return sorted(set[str]().union(*(table.models for table in run.tables)))


def _variants_of(run: Run) -> list[str]:
    return list(dict.fromkeys(label for table in run.tables for label in table.variant_order))


def _check_pairs(pairs: dict[str, str], baseline: list[str], candidate: list[str]) -> None:
    for old, new in pairs.items():
        # Once the rename is merged the baseline has the new name, and the setting is merely idle.
        if old not in baseline and new not in baseline:
            raise refusals.unknown_model("--pair-model", old, "the baseline", baseline)
        if new not in candidate:
            raise refusals.unknown_model("--pair-model", new, "the candidate", candidate)
