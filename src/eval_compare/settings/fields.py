"""The building blocks of an option: where it can be set, and how its text is read."""

import re
from dataclasses import dataclass
from enum import Flag, auto
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


class Place(Flag):
    FLAG = auto()
    INPUT = auto()
    FILE = auto()
    ANYWHERE = FLAG | INPUT | FILE


@dataclass(frozen=True)
class Usage:
    metavar: str
    places: Place


def option(
    default: object, metavar: str, description: str, places: Place = Place.ANYWHERE, **more: Any
) -> Any:
    field = Field(default, description=description, **more)
    field.metadata.append(Usage(metavar, places))
    return field


class Model(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=lambda name: name.replace("_", "-"),
        validate_by_name=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )


def _lines(value: object) -> object:
    if not isinstance(value, str):
        return value
    return [line.strip() for line in value.splitlines() if line.strip()]


def _assignments(value: object) -> object:
    if isinstance(value, str):
        value = [part for part in re.split(r"\n|,(?=[^,=]+=)", value) if part.strip()]
    if not isinstance(value, list | tuple):
        return value
    found = {}
    for item in value:
        name, _, target = str(item).partition("=")
        if not name.strip() or not target.strip():
            raise ValueError("each must be two names joined by an equals sign")
        found[name.strip()] = target.strip()
    return found


def _percent(value: object) -> object:
    return value.strip().removesuffix("%") if isinstance(value, str) else value


def _count_or_percent(value: object) -> str:
    text = str(value).replace(" ", "")
    if not re.fullmatch(r"[0-9]{1,12}|[0-9]{1,3}(\.[0-9]+)?%", text):
        raise ValueError("it must be a whole number such as 3, or a share such as 5%")
    return text


def _joined(value: object) -> object:
    return "\n".join(map(str, value)) if isinstance(value, list) else value


def _folded(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Lines = Annotated[tuple[str, ...], BeforeValidator(_lines, json_schema_input_type=list[str] | str)]
References = Annotated[str, BeforeValidator(_joined, json_schema_input_type=list[str] | str)]
Assignments = Annotated[
    dict[str, str],
    BeforeValidator(_assignments, json_schema_input_type=dict[str, str] | list[str] | str),
]
Limit = Annotated[float, Field(ge=0)]
Percent = Annotated[
    float, Field(ge=0), BeforeValidator(_percent, json_schema_input_type=float | str)
]
CountOrPercent = Annotated[
    str, BeforeValidator(_count_or_percent, json_schema_input_type=int | str)
]
AnyCase = BeforeValidator(_folded)
