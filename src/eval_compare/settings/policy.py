"""The options that decide a comparison."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from eval_compare.errors import quote, quote_some
from eval_compare.settings import kinds
from eval_compare.settings.fields import REQUIRED, Place, Tables, option

DEFAULT_FILE = "eval-compare.toml"

PLACEHOLDER_REASON = "Say why this is intended"
"""Stands for the reason in the lines that reports offer to paste."""

_SYNONYMS = {"minor": "low", "moderate": "medium"}


@dataclass(frozen=True, kw_only=True)
class MetricRule:
    """The direction and limits of the metrics that a name or a glob matches.

    A direction also makes an unknown field a metric. A limit here replaces the general one.
    """

    direction: Literal["higher", "lower", "ignore"] | None = option(
        None, kinds.one_of("higher", "lower", "ignore")
    )
    max_regression: float | None = option(None, kinds.LIMIT)
    max_case_regression: float | None = option(None, kinds.LIMIT)
    fail_under: float | None = option(None, kinds.NUMBER)

    @property
    def has_a_limit(self) -> bool:
        return self != MetricRule(direction=self.direction)


@dataclass(frozen=True, kw_only=True)
class Severity:
    """The scale, lowest first; the level from which a case is serious; and levels by glob."""

    scale: tuple[str, ...] = option(("Low", "Medium", "High", "Critical"), kinds.TEXTS)
    serious: str = option("High", kinds.TEXT)
    cases: dict[str, str] = option({}, kinds.TEXTS_BY_NAME)

    def rank(self, level: str) -> int | None:
        levels = [name.casefold() for name in self.scale]
        wanted = level.strip().casefold()
        for name in (wanted, _SYNONYMS.get(wanted)):
            if name in levels:
                return levels.index(name)
        return None

    def __post_init__(self) -> None:
        for level in (self.serious, *self.cases.values()):
            if self.rank(level) is None:
                key = "serious" if level == self.serious else "cases"
                raise ValueError(
                    f"{key} needs a level of {quote_some(self.scale)}, not {quote(level)}"
                )


def table_prefix(settings_path: str) -> str:
    """What stands before the name of each of our tables in that file."""
    return "tool.eval-compare." if settings_path.endswith("pyproject.toml") else ""


def direction_lines(names: Iterable[str], settings_path: str) -> str:
    """The settings that make unknown fields metrics, for the user to paste and correct."""
    choice = 'direction = "higher"  # or "lower", or "ignore"'
    table = f"{table_prefix(settings_path)}metrics"
    return "\n\n".join(f"[{table}.{_toml_key(name)}]\n{choice}" for name in names)


def _toml_key(name: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_-]+", name):
        return name
    return quote(name).replace("\x7f", "\\u007f")


@dataclass(frozen=True, kw_only=True)
class Accept:
    """An intended regression or removal."""

    case: str = option(REQUIRED, kinds.FILLED_TEXT)
    reason: str = option(REQUIRED, kinds.FILLED_TEXT)
    model: str | None = option(None, kinds.TEXT)
    metric: str | None = option(None, kinds.TEXT)
    until: date | None = option(None, kinds.DAY)


@dataclass(frozen=True, kw_only=True)
class Policy:
    model: str | None = option(None, kinds.TEXT, "NAME", "Compare only this model.")
    pair_model: dict[str, str] = option(
        {},
        kinds.ASSIGNMENTS,
        "OLD=NEW",
        "Pair a model of the baseline with its new name. Repeatable.",
    )
    repeats: bool = option(
        False,
        kinds.SWITCH,
        "",
        "Rows of one case in one file are trials, though nothing marks them.",
    )
    pass_threshold: float | None = option(
        None,
        kinds.NUMBER,
        "X",
        "Where the results have no pass flag, a score of X or better passes.",
    )
    max_regression: float | None = option(
        None,
        kinds.LIMIT,
        "X",
        "Block when a model's mean on any score falls by more than X. 0 means any drop.",
    )
    max_case_regression: float | None = option(
        None,
        kinds.LIMIT,
        "X",
        "Block when one case falls by more than X on any score. 0 means any drop.",
    )
    fail_under: float | None = option(
        None,
        kinds.NUMBER,
        "X",
        "Block when a model's mean score (or, with no score, its pass rate) is under X.",
    )
    max_lost: str | None = option(
        None,
        kinds.COUNT_OR_PERCENT,
        "N|N%",
        "Block when more of the baseline's scored cases than this are removed or unscored. "
        "Unset, it is the larger of 3 and 5%, but at most a quarter.",
    )
    max_cost_increase: float | None = option(
        None, kinds.PERCENT, "P%", "Block when cost rises by more than P percent."
    )
    max_latency_increase: float | None = option(
        None, kinds.PERCENT, "P%", "Block when latency rises by more than P percent."
    )
    alpha: float = option(
        0.05,
        kinds.number_up_to(0.5),
        "A",
        "How often the noise gate may block an unchanged system. 0 turns it off.",
    )
    partial: bool = option(
        False,
        kinds.SWITCH,
        "",
        "The candidate ran only some of the cases. Those that it lacks are not run, and not lost.",
        Place.FLAG | Place.INPUT,
    )
    show_text: bool = option(True, kinds.SWITCH, "", "Show inputs, outputs and reasons in reports.")
    metrics: dict[str, MetricRule] = option(
        {}, Tables(MetricRule, "by-name"), "table", "Direction and limits per metric.", Place.FILE
    )
    severity: Severity = option(
        Severity(),
        Tables(Severity, "one"),
        "table",
        "The severity scale, and severity by case glob.",
        Place.FILE,
    )
    accept: tuple[Accept, ...] = option(
        (), Tables(Accept, "list"), "tables", "Intended regressions and removals.", Place.FILE
    )

    path: str = field(default=DEFAULT_FILE, compare=False)
    """Of the settings file, to which a message may ask the user to add lines."""
    alpha_is_set: bool = False
    """Set to any value, it keeps the noise gate on beside `max-regression`."""
