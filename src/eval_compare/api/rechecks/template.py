"""The recheck command as the user wrote it, and its words with the placeholders filled in."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from eval_compare.errors import EvalCompareError, quote

OUTPUT = "{output}"
CASES = "{cases}"
SELECT = "{select}"

_NAME = "The recheck command"
_PATH_PLACEHOLDER = re.compile(r"\{output\}|\{cases\}")
_SHELL_OPERATORS = {"&&", "||", "|", ";", "&", ">", ">>", "<", "2>&1"}


class Template:
    def __init__(self, text: str) -> None:
        self._words = split_command(_NAME, text)
        for word in self._words:
            if SELECT in word and word != SELECT:
                raise EvalCompareError(
                    "recheck",
                    f"{_NAME} has {{select}} inside the word {quote(word)}.",
                    "It becomes several arguments, so give it as a word by itself.",
                )
        if not self.uses(OUTPUT):
            raise EvalCompareError(
                "recheck",
                f"{_NAME} does not say where to write its results.",
                "Add {output} where the eval tool takes that path, as in: --output {output}",
            )

    def uses(self, placeholder: str) -> bool:
        return any(placeholder in word for word in self._words)

    def fill(
        self, *, output: Path, cases: Path, selection: Sequence[str], relocate: Callable[[str], str]
    ) -> list[str]:
        """The words were split before this, so what is filled in is never split or read again."""
        paths = {OUTPUT: str(output), CASES: str(cases)}
        words: list[str] = []
        for word in map(relocate, self._words):
            if word == SELECT:
                words += selection
            else:
                words.append(_PATH_PLACEHOLDER.sub(lambda found: paths[found[0]], word))
        return words


def split_command(name: str, text: str) -> list[str]:
    """Quotes group words as in a shell. On Windows a backslash belongs to a path."""
    lexer = shlex.shlex(text.replace("\\\n", " "), posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if os.name == "nt":
        lexer.escape = ""
    try:
        words = list(lexer)
    except ValueError as error:
        problem = f"{name} cannot be split into words: {str(error).lower()}."
        raise EvalCompareError("recheck", problem, "Check its quotes and backslashes.") from None
    for word in words:
        if word in _SHELL_OPERATORS:
            problem = f"{name} is run with no shell, so {quote(word)} does not work in it."
            raise EvalCompareError("recheck", problem, "Put the steps in a script, and run that.")
    return words
