"""Which files were read, and as what."""

from collections.abc import Iterable, Sequence

from eval_compare.core.model.result import File
from eval_compare.errors import plural, quote_some

_MOST_SKIPPED = 10


def what_was_read(side: str, files: Iterable[File], skipped: Sequence[str]) -> list[str]:
    alike: dict[tuple[str, str], list[str]] = {}
    for file in files:
        alike.setdefault((file.format, file.fields), []).append(file.file)

    sentences = []
    for (format_name, fields), names in alike.items():
        sentences.append(f"{side}: {quote_some(names, 3)}, read as {format_name}: {fields}.")
    for problem in skipped[:_MOST_SKIPPED]:
        sentences.append(f"Set aside: {problem}")
    if len(skipped) > _MOST_SKIPPED:
        sentences.append(f"Set aside: {plural(len(skipped) - _MOST_SKIPPED, 'more file')}.")
    return sentences
