"""Names and values from result files, as text."""

import json
import re
from functools import lru_cache

import msgspec

_MAY_NAME_A_SECRET = re.compile(r"token|key$|secret|passw|credential|authori", re.IGNORECASE)
"""Redaction may know a value only by such a name, so text keeps the name beside it."""

_OF_ONE_RUN = re.compile(
    r"(^|run|job|eval|experiment|session)(name|label|title|id)$|^run$|uuid|trace"
    r"|time$|timestamp|date$|(creat|start|finish|generat|complet|updat)ed"
    r"|duration|elapsed|latency|commit|^git|sha$|branch|^ref$|host|dir$|^status$|^summary$"
)
_TIME_OR_ID = re.compile(
    r"\d{4}-?\d\d-?\d\d[T _-]\d\d|^\d{4}-\d\d-\d\d$|^1\d{9}"
    r"|[0-9a-f]{8}-[0-9a-f]{4}-|^\w+[-_][A-Za-z0-9]{20,}$"
)


@lru_cache(maxsize=65536)
def normalised_name(name: str) -> str:
    """Returns a field's name without its letter case and punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def differs_in_every_run(path: str, text: str) -> bool:
    """Returns whether a field holds the name of a run or a request, a time or a commit."""
    holder, _, name = path.rpartition(".")
    if normalised_name(holder) in ("", "meta", "metadata"):
        path = name
    return bool(_OF_ONE_RUN.search(normalised_name(path)) or _TIME_OR_ID.search(text[:100]))


def as_text(value: object) -> str:
    """Returns any JSON value as a person would read it. Bytes are JSON that is not decoded yet."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        value = decoded(value)
    if isinstance(value, dict):
        if len(value) == 1:
            [(key, only)] = value.items()
            if isinstance(only, str) and not _MAY_NAME_A_SECRET.search(str(key)):
                return only
        return ", ".join(f"{key}: {_flat(item)}" for key, item in sorted(value.items()))
    return "" if value is None else _flat(value)


def decoded(raw: bytes) -> object:
    """Decodes JSON that was skipped when its file was read, and so is not checked yet."""
    try:
        return msgspec.json.decode(raw)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return raw.decode(errors="replace")


def _flat(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=msgspec.to_builtins)
