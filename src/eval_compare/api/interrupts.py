"""A cancelled job gets SIGINT and then SIGTERM. Either must replace the earlier reports."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from eval_compare.errors import EvalCompareError

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def interrupted() -> EvalCompareError:
    return EvalCompareError(
        "interrupted",
        "The comparison was interrupted: it was cancelled, or its time ran out.",
        "Run it again.",
    )


@contextmanager
def raised_once() -> Iterator[None]:
    """The first signal raises KeyboardInterrupt. Later ones leave time to report the first."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    was_raised = False

    def handle(number: int, frame: FrameType | None) -> None:
        nonlocal was_raised
        if not was_raised:
            was_raised = True
            raise KeyboardInterrupt

    handlers = {number: signal.signal(number, handle) for number in _SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def as_errors() -> Iterator[None]:
    try:
        with raised_once():
            yield
    except KeyboardInterrupt:
        raise interrupted() from None
