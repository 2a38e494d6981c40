"""Expected failures, and the one way to put users' text into a message."""

import json
from collections.abc import Iterable
from typing import Literal

Code = Literal[
    "usage",
    "settings",
    "not-found",
    "unreadable",
    "unrecognised",
    "ambiguous",
    "too-large",
    "duplicate-case",
    "nothing-compared",
    "missing-shard",
    "recheck",
    "interrupted",
    "output",
    "github",
    "unauthorized",
    "internal",
]


class EvalCompareError(Exception):
    """Something the user can fix. The message says what, where, and how."""

    def __init__(self, code: Code, problem: str, fix: str = "", *, to_paste: str = "") -> None:
        """`to_paste` are lines for the settings file, which `fix` introduces."""
        super().__init__(message_of(problem, fix, to_paste))
        self.code = code
        self.problem = problem
        self.fix = fix
        self.to_paste = to_paste

    def with_hint(self, hint: str) -> "EvalCompareError":
        fix = f"{self.fix} {hint}"
        return EvalCompareError(self.code, self.problem, fix, to_paste=self.to_paste)


def message_of(problem: str, fix: str, to_paste: str) -> str:
    message = f"{problem}\n{fix}" if fix else problem
    return f"{message}\n\n{to_paste}" if to_paste else message


def quote(text: object) -> str:
    """Users' text as a JSON string, which each report recognises and shows as plain text."""
    return json.dumps(str(text), ensure_ascii=False)


def quote_some(names: Iterable[object], most: int = 8) -> str:
    listed = list(names)
    shown = ", ".join(map(quote, listed[:most])) or "none"
    return f"{shown} and {len(listed) - most:,} more" if len(listed) > most else shown


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
