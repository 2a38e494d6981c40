"""The options that decide a comparison."""

import re
from collections.abc import Iterable
from typing import Self

from pydantic import model_validator

from eval_compare.errors import quote, quote_some
from eval_compare.settings import kinds
from eval_compare.settings.fields import Place, SettingsTable, option

DEFAULT_FILE = "eval-compare.toml"

PLACEHOLDER_REASON = "Say why this is intended"
"""Stands for the reason in the lines that reports offer to paste."""

_SYNONYMS = {"minor": "low", "moderate": "medium"}


class MetricRule(SettingsTable):
    """The direction and limits of the metrics that a name or a glob matches.

    A direction also makes an unknown field a metric. A limit here replaces the general one.
    """

    direction: kinds.Direction | None = None
    max_regression: kinds.Limit | None = None
    max_case_regression: kinds.Limit | None = None
    fail_under: kinds.Number | None = None

    @property
    def has_a_limit(self) -> bool:
        return bool(self.model_fields_set - {"direction"})


class Severity(SettingsTable):
    """The scale, lowest first; the level from which a case is serious; and levels by glob."""

    scale: kinds.Names = ("Low", "Medium", "High", "Critical")
    serious: kinds.Text = "High"
    cases: kinds.TextsByName = {}

    def rank(self, level: str) -> int | None:
        levels = [name.casefold() for name in self.scale]
        wanted = level.strip().casefold()
        for name in (wanted, _SYNONYMS.get(wanted)):
            if name in levels:
                return levels.index(name)
        return None

    @model_validator(mode="after")
    def _refuse_unknown_levels(self) -> Self:
        for level in (self.serious, *self.cases.values()):
            if self.rank(level) is None:
                key = "serious" if level == self.serious else "cases"
                raise ValueError(
                    f"{key} needs a level of {quote_some(self.scale)}, not {quote(level)}"
                )
        return self


def table_prefix(settings_path: str) -> str:
    """Returns what stands before the name of each of our tables in that file."""
    return "tool.eval-compare." if settings_path.endswith("pyproject.toml") else ""


def direction_lines(names: Iterable[str], settings_path: str) -> str:
    """Returns the settings that make unknown fields metrics, for the user to paste and correct."""
    choice = 'direction = "higher"  # or "lower", or "ignore"'
    table = f"{table_prefix(settings_path)}metrics"
    return "\n\n".join(f"[{table}.{_toml_key(name)}]\n{choice}" for name in names)


def _toml_key(name: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_-]+", name):
        return name
    return quote(name).replace("\x7f", "\\u007f")


class Accept(SettingsTable):
    """An intended regression or removal."""

    case: kinds.FilledText
    reason: kinds.FilledText
    model: kinds.Text | None = None
    metric: kinds.Text | None = None
    until: kinds.Day | None = None


class Policy(SettingsTable):
    """The settings that the core sees."""

    model: kinds.Text | None = option(None, "NAME", "Compare only this model.")
    pair_model: kinds.Assignments = option(
        {}, "OLD=NEW", "Pair a model of the baseline with its new name. Repeatable."
    )
    repeats: kinds.Switch = option(
        False, "", "Read a case's repeated rows in one file as its trials."
    )
    pass_threshold: kinds.Number | None = option(
        None, "X", "Where the results have no pass flag, a score of X or better passes."
    )
    max_regression: kinds.Limit | None = option(
        None, "X", "Block when a model's mean on any score falls by more than X. 0 means any drop."
    )
    max_case_regression: kinds.Limit | None = option(
        None, "X", "Block when one case falls by more than X on any score. 0 means any drop."
    )
    fail_under: kinds.Number | None = option(
        None, "X", "Block when a model's mean score (or, with no score, its pass rate) is under X."
    )
    max_lost: kinds.CountOrPercent | None = option(
        None,
        "N|N%",
        "Block when more of the baseline's scored cases than this are removed or unscored. "
        "Unset, it is the larger of 3 and 5%, but at most a quarter.",
    )
    max_cost_increase: kinds.Percent | None = option(
        None, "P%", "Block when cost rises by more than P percent."
    )
    max_latency_increase: kinds.Percent | None = option(
        None, "P%", "Block when latency rises by more than P percent."
    )
    alpha: kinds.Alpha = option(
        0.05, "A", "How often the noise gate may block an unchanged system. 0 turns it off."
    )
    partial: kinds.Switch = option(
        False,
        "",
        "Only some cases were run, so the others do not count as removed.",
        Place.FLAG | Place.INPUT,
    )
    show_text: kinds.Switch = option(True, "", "Show inputs, outputs and reasons in reports.")
    metrics: dict[str, MetricRule] = option(
        {}, "table", "Direction and limits per metric.", Place.FILE
    )
    severity: Severity = option(
        Severity(), "table", "The severity scale, and severity by case glob.", Place.FILE
    )
    accept: tuple[Accept, ...] = option(
        (), "tables", "Intended regressions and removals.", Place.FILE
    )

    # Users cannot set these two. `layer` fills them in.
    path: str = DEFAULT_FILE
    """The settings file, to which a message may ask the user to add lines."""
    alpha_is_set: bool = False
    """Whether the user set `alpha`, which keeps the noise gate on beside `max-regression`."""
