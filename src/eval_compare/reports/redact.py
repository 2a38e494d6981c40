"""Keeping secrets out of reports. Provider errors quote keys, and GitHub masks only the log."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import quote as percent_encode

from msgspec import Struct
from msgspec.structs import astuple, replace

from eval_compare.errors import quote
from eval_compare.reports.secret_shapes import MASK, hide_secrets, is_generated

T = TypeVar("T")

_SHORTEST = 8
_MARGIN = 1024
"""No shape needs more text than this to be recognised."""
_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL)S?(?![A-Z])"
    r"|(?<![A-Z])(AUTH|PAT|PASS|DSN)(?![A-Z])"
)
_NOT_SECRET = ("INPUT_COMMENT-KEY", "INPUT_COMMENT_KEY")
_FROM_GITHUB = ("url", "sha")
"""The ends of the names of fields that hold no user's text, and that a mask would break."""


class Redactor:
    """Hides the values of the environment's secrets, and whatever is shaped like a secret."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        spellings: set[str] = set()
        for secret in _secrets_in(environment):
            spellings.update(_spellings_of(secret))
        # Longest first, since one secret may be part of another.
        self._secrets = sorted(spellings, key=lambda secret: (-len(secret), secret))
        self._margin = max([_MARGIN, *map(len, spellings)])
        self._remembered = lru_cache(maxsize=4096)(self._writable)

    def __call__(self, text: str) -> str:
        if len(text) < _SHORTEST:
            return text
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return hide_secrets(text)

    def all_in(self, value: T) -> T:
        """Returns the value with every text in it redacted, however deep."""
        redacted: T = self._walk(value)
        return redacted

    def _walk(self, value: Any) -> Any:
        kind = type(value)
        if kind is str:
            return self._remembered(value)
        if kind is list or kind is tuple:
            return kind(map(self._walk, value))
        if kind is dict:
            return {self._walk(name): self._walk(item) for name, item in value.items()}
        if not isinstance(value, Struct):
            return value
        before = astuple(value)
        after = tuple(map(self._walk, before))
        if after == before:
            return value
        fields = zip(value.__struct_fields__, after, strict=True)
        return replace(
            value, **{name: new for name, new in fields if not name.endswith(_FROM_GITHUB)}
        )

    def _writable(self, text: str) -> str:
        """A file name that is not UTF-8 reaches Python as text that cannot be written as UTF-8."""
        return self(text).encode(errors="replace").decode()

    def start_of(self, text: str, length: int) -> str:
        """Returns the text redacted and then shortened. The other order could leave half a key."""
        reach = length + 2 * self._margin
        start = self(text[:reach])
        # Half a key may be left at the end of what was read, so that end must stay out of sight.
        while reach < len(text) and len(start) < length + self._margin:
            reach *= 2
            start = self(text[:reach])
        if len(start) <= length:
            return start
        return start[:length] + "…"


def _secrets_in(environment: Mapping[str, str]) -> Iterator[str]:
    """Text may hold only a part of one, so each line counts too, and each word that is jumbled."""
    for name, value in environment.items():
        if name in _NOT_SECRET or not _SECRET_NAME.search(name.upper()):
            continue
        words = filter(is_generated, value.split())
        for part in (value, *value.splitlines(), *words):
            if len(part.strip()) >= _SHORTEST:
                yield part.strip()


def _spellings_of(secret: str) -> set[str]:
    """Returns the secret as it is, inside a JSON string, and inside an address."""
    return {
        secret,
        quote(secret)[1:-1],
        json.dumps(secret)[1:-1],
        percent_encode(secret, safe="", errors="replace"),
    }
