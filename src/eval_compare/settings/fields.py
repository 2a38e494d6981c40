"""How a setting is declared: as a field of a table, with the places where it can be set."""

from collections.abc import Mapping
from enum import Flag, auto
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, model_validator

T = TypeVar("T")


class Place(Flag):
    FLAG = auto()
    INPUT = auto()
    FILE = auto()
    ANYWHERE = FLAG | INPUT | FILE


class Option(NamedTuple):
    """A setting as flags, inputs and the docs show it."""

    name: str
    default: object
    metavar: str
    description: str
    places: Place

    @property
    def is_repeatable(self) -> bool:
        return isinstance(self.default, tuple | dict)


def _hyphenated(name: str) -> str:
    return name.replace("_", "-")


def with_hyphens(values: Mapping[str, T]) -> dict[str, T]:
    return {_hyphenated(str(name)): value for name, value in values.items()}


class SettingsTable(BaseModel):
    """A table of the settings file. Its keys may have hyphens or underscores."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=_hyphenated,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, written: object) -> object:
        return with_hyphens(written) if isinstance(written, Mapping) else written


def option(
    default: object, metavar: str, description: str, places: Place = Place.ANYWHERE, **more: Any
) -> Any:
    """Returns the field of a setting. `more` are arguments of pydantic's `Field`."""
    field = Field(default, description=description, **more)
    field.metadata.append(Option("", default, metavar, description, places))
    return field


def options_of(table: type[SettingsTable]) -> dict[str, Option]:
    """Returns a table's options by the names that users write."""
    options = {}
    for attribute, field in table.model_fields.items():
        name = field.alias or attribute
        for declared in field.metadata:
            if isinstance(declared, Option):
                options[name] = declared._replace(name=name)
    return options
