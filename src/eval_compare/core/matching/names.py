"""A case's key, the name that reports show for it, and globs over names."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from fnmatch import translate
from functools import lru_cache
from itertools import chain
from typing import Generic, TypeVar
from unicodedata import normalize

from msgspec import Struct

T = TypeVar("T")

FROM_INPUT = "\x1f"
"""Stands in a key before the part that was taken from the input."""

_LONGEST_NAME = 100
_WILDCARD = re.compile(r"[*?]")


class Naming(Struct, frozen=True):
    show_text: bool
    tasks: frozenset[str]
    """Those that stand before a "/" in keys."""

    def name(self, key: str) -> str:
        if FROM_INPUT not in key:
            return key
        label, _, text = key.partition(FROM_INPUT)
        if not self.show_text:
            return f"{label}input-{digest(text)}"
        if len(text) <= _LONGEST_NAME and text.isprintable():
            return label + text
        words = text[: _LONGEST_NAME + 1].split()
        if len(text) > _LONGEST_NAME:
            words = [*_without_cut_word(words), "…"]
        return f"{label}{' '.join(words)} ({digest(text)})"

    def spellings(self, key: str) -> set[str]:
        """Returns every name by which a setting may mean this case."""
        whole = key.replace(FROM_INPUT, "")
        found = {whole, self.name(key)}
        if self.tasks:
            for slash in re.finditer("/", whole):
                if whole[: slash.start()] in self.tasks:
                    found.add(whole[slash.end() :])
        return found


def _without_cut_word(words: list[str]) -> list[str]:
    """Returns the words without a last one that was cut.

    Half a secret would get past redaction. In scripts without spaces, only ASCII is dropped.
    """
    if words and not words[-1].isascii():
        return [*words[:-1], re.sub(r"[!-~]+$", "", words[-1])]
    return words[:-1]


def digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def glob_matches(glob: str, name: str) -> bool:
    """Names such as `test[a]` are common, so only `*` and `?` are special."""
    return glob == name or _pattern(glob)(name) is not None


@lru_cache(maxsize=65536)
def _pattern(glob: str) -> Callable[[str], re.Match[str] | None]:
    return re.compile(translate(normalize("NFC", glob).replace("[", "[[]"))).match


class Globs(Generic[T]):
    """Many globs, each with a value. A name is tried only on those that share a run of text."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._entries = [(normalize("NFC", glob), value) for glob, value in entries]
        self._exact: dict[str, list[int]] = {}
        self._by_text: dict[str, list[int]] = {}
        split = [_WILDCARD.split(glob) for glob, _ in self._entries]
        uses = Counter(chain.from_iterable(split))

        def most_telling_first(part: str) -> tuple[bool, int, int]:
            return not part, uses[part], -len(part)

        for index, parts in enumerate(split):
            table = self._exact if len(parts) == 1 else self._by_text
            table.setdefault(min(parts, key=most_telling_first), []).append(index)
        self._lengths = set(map(len, self._by_text))

    def __bool__(self) -> bool:
        return bool(self._entries)

    def matching(self, names: Iterable[str]) -> list[T]:
        """Returns the values of the globs that match any of the names, in the order given."""
        found: set[int] = set()
        for name in names:
            found.update(self._exact.get(name, ()))
            for index in self._worth_trying(name):
                if glob_matches(self._entries[index][0], name):
                    found.add(index)
        return [self._entries[index][1] for index in sorted(found)]

    def _worth_trying(self, name: str) -> Iterator[int]:
        if len(self._by_text) < len(name):
            texts: Iterable[str] = filter(name.__contains__, self._by_text)
        else:
            texts = {
                name[start : start + length]
                for length in self._lengths
                for start in range(len(name) - length + 1)
            }
        for text in texts:
            yield from self._by_text.get(text, ())
