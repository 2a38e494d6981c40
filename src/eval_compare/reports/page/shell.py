"""What all pages share: the frame, the theme, and the ways in which users' text stays text.

A page's template extends `shell.html`. Its scripts run after `shell.js`, which hands them `data`.
"""

import base64
import hashlib
import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import jinja2
import msgspec

from eval_compare.reports.report import QUOTED

Sentence = list[str]
"""Our words and users' text by turns, starting with ours."""


def split_sentence(sentence: str) -> Sentence:
    parts = QUOTED.split(sentence)
    parts[1::2] = map(json.loads, parts[1::2])
    return parts


@cache
def environment() -> jinja2.Environment:
    """Returns the one environment, which keeps each template that it has compiled."""
    made = jinja2.Environment(
        loader=jinja2.FunctionLoader(_read),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    made.filters["split_sentence"] = split_sentence
    made.filters["thousands"] = "{:,}".format
    return made


def render(
    template: str,
    *,
    styles: Sequence[str] = (),
    scripts: Sequence[str] = (),
    data: object = None,
    **values: object,
) -> str:
    """`template`, `styles` and `scripts` name files in this folder."""
    script = "\n".join(map(_read, ["shell.js", *scripts]))
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        environment()
        .get_template(template)
        .render(
            style="\n".join(map(_read, ["shell.css", *styles])),
            script=script,
            script_hash=script_hash,
            # Only a "<" can end a script element or open a comment in it.
            data=msgspec.json.encode(data).decode().replace("<", "\\u003c"),
            **values,
        )
    )


def _read(name: str) -> str:
    return files("eval_compare.reports.page").joinpath(name).read_text(encoding="utf-8")
