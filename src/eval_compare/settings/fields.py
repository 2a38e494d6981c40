"""How a setting is declared: as a field of a dataclass, with its kind and where it can be set."""

import dataclasses
from enum import Flag, auto
from functools import cache
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from eval_compare.settings.kinds import Kind

REQUIRED = dataclasses.MISSING


class Place(Flag):
    FLAG = auto()
    INPUT = auto()
    FILE = auto()
    ANYWHERE = FLAG | INPUT | FILE


class Tables(Struct, frozen=True):
    """In place of a kind, for a setting that holds further settings."""

    of: type
    shape: Literal["one", "by-name", "list"]


class Option(Struct, frozen=True, kw_only=True):
    name: str
    """As users write it."""
    attribute: str = ""
    kind: Kind | Tables
    default: object
    metavar: str
    description: str
    places: Place

    @property
    def is_repeatable(self) -> bool:
        return isinstance(self.kind, Kind) and self.kind.is_repeatable


def option(
    default: object,
    kind: Kind | Tables,
    metavar: str = "",
    description: str = "",
    places: Place = Place.ANYWHERE,
    *,
    name: str = "",
    is_secret: bool = False,
) -> Any:
    """`name` is needed only where it is not the attribute's, with hyphens."""
    declared = Option(
        name=name,
        kind=kind,
        default=default,
        metavar=metavar,
        description=description,
        places=places,
    )
    metadata = {Option: declared}
    if default is REQUIRED:
        return dataclasses.field(metadata=metadata)
    # Settings are never changed in place, so they can share even a default that is a table.
    return dataclasses.field(default_factory=lambda: default, repr=not is_secret, metadata=metadata)


@cache
def options_of(table: type) -> dict[str, Option]:
    """By name."""
    options = {}
    for field in dataclasses.fields(table):
        if declared := field.metadata.get(Option):
            name = declared.name or field.name.replace("_", "-")
            options[name] = replace(declared, name=name, attribute=field.name)
    return options
