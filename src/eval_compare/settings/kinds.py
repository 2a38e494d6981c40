"""The kinds of value that a setting can have. Flags and inputs give each of them as text."""

import os
import re
from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    FiniteFloat,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)


def must_be(rule: str) -> WrapValidator:
    """Returns a validator that gives this rule as the cause of any refusal."""

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValueError:
            raise ValueError(f"it must be {rule}") from None

    return WrapValidator(validate)


def _written(value: object) -> str:
    """Returns the value as a flag would give it. So `true` is no number, as it is in Python."""
    return str(value).strip()


def _lower_case(value: object) -> str:
    return _written(value).lower()


def _path_as_text(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _lines(value: object) -> object:
    if isinstance(value, str):
        return [line.strip() for line in value.splitlines() if line.strip()]
    return value


def _joined_lines(value: object) -> object:
    return "\n".join(map(str, value)) if isinstance(value, list) else value


def _assignments(value: object) -> object:
    if isinstance(value, str):
        value = [part for part in re.split(r"\n|,(?=[^,=]+=)", value) if part.strip()]
    if not isinstance(value, list | tuple):
        return value
    parts = [str(item).partition("=") for item in value]
    return {name.strip(): target.strip() for name, _, target in parts}


def _without_percent_sign(value: object) -> str:
    return _written(value).removesuffix("%")


def _without_spaces(value: object) -> str:
    return str(value).replace(" ", "")


def _moment(value: object) -> datetime:
    return datetime.fromisoformat(str(value))


_AS_WRITTEN = BeforeValidator(_written)
_ANY_CASE = BeforeValidator(_lower_case)
_Text = Annotated[str, BeforeValidator(_path_as_text)]
_FilledText = Annotated[str, Field(min_length=1)]

Text = Annotated[_Text, must_be("text")]
FilledText = Annotated[_FilledText, must_be("text that is not empty")]
Names = Annotated[tuple[str, ...], must_be("a list of names")]
TextsByName = Annotated[dict[str, str], must_be("a table whose values are text")]
Lines = Annotated[
    tuple[_Text, ...],
    BeforeValidator(_lines, json_schema_input_type=list[str] | str),
    must_be("text, or a list of texts"),
]
References = Annotated[
    _Text,
    BeforeValidator(_joined_lines, json_schema_input_type=list[str] | str),
    must_be("text, or a list of texts"),
]
Assignments = Annotated[
    dict[_FilledText, _FilledText],
    BeforeValidator(_assignments, json_schema_input_type=dict[str, str] | list[str] | str),
    must_be("pairs of names, each joined by an equals sign"),
]

Switch = Annotated[bool, _AS_WRITTEN, must_be("true or false")]
SwitchOrFindings = Annotated[
    bool | Literal["findings"], _ANY_CASE, must_be("true, false or findings")
]
Day = Annotated[date, BeforeValidator(_moment), must_be("a date such as 2027-03-31")]

Number = Annotated[FiniteFloat, _AS_WRITTEN, must_be("a number")]
Limit = Annotated[FiniteFloat, Field(ge=0), _AS_WRITTEN, must_be("a number, 0 or more")]
Alpha = Annotated[float, Field(ge=0, le=0.5), _AS_WRITTEN, must_be("a number from 0 to 0.5")]
UpTo20 = Annotated[int, Field(ge=0, le=20), _AS_WRITTEN, must_be("a whole number from 0 to 20")]
UpTo50 = Annotated[int, Field(ge=0, le=50), _AS_WRITTEN, must_be("a whole number from 0 to 50")]
Percent = Annotated[
    FiniteFloat,
    Field(ge=0),
    BeforeValidator(_without_percent_sign, json_schema_input_type=Limit | str),
    must_be("a share such as 20%"),
]
CountOrPercent = Annotated[
    str,
    Field(pattern=r"^([0-9]{1,12}|[0-9]{1,3}(\.[0-9]+)?%)$"),
    BeforeValidator(_without_spaces, json_schema_input_type=int | str),
    must_be("a whole number such as 3, or a share such as 5%"),
]

Direction = Annotated[
    Literal["higher", "lower", "ignore"], _ANY_CASE, must_be("higher, lower or ignore")
]
FailOn = Annotated[
    Literal["block", "review", "never"], _ANY_CASE, must_be("block, review or never")
]
OnMissingBaseline = Annotated[
    Literal["auto", "fail", "pass"], _ANY_CASE, must_be("auto, fail or pass")
]
OnMain = Annotated[Literal["report", "fail", "issue"], _ANY_CASE, must_be("report, fail or issue")]
