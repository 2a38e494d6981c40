"""A cancelled job gets SIGINT and then SIGTERM. Either must replace the earlier reports."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from eval_compare.errors import EvalCompareError

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SECONDS_BETWEEN_REPEATS = 0.05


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

    # Not an Event: a handler that ran while this thread held its lock would never return.
    raised: list[int] = []

    def handle(number: int, frame: FrameType | None) -> None:
        if not raised:
            raised.append(number)
            raise KeyboardInterrupt

    handlers = {number: signal.signal(number, handle) for number in _SIGNALS}
    try:
        with _repeating_signals(until=lambda: bool(raised)):
            yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def _repeating_signals(until: Callable[[], bool]) -> Iterator[None]:
    """A signal that another thread receives does not end a wait of the main thread."""
    if sys.platform == "win32":
        yield
        return

    main_thread = threading.get_ident()
    ended = threading.Event()
    reading_end, writing_end = os.pipe()
    os.set_blocking(writing_end, False)

    def repeat() -> None:
        # Python writes the number of each signal to the pipe, that of a repeated one too.
        while number := os.read(reading_end, 1):
            has_ended = ended.wait(_SECONDS_BETWEEN_REPEATS)
            if number[0] in _SIGNALS and not has_ended and not until():
                signal.pthread_kill(main_thread, number[0])

    repeater = threading.Thread(target=repeat, daemon=True)
    repeater.start()
    earlier = signal.set_wakeup_fd(writing_end, warn_on_full_buffer=False)
    try:
        yield
    finally:
        ended.set()
        signal.set_wakeup_fd(earlier)
        os.close(writing_end)
        repeater.join()
        os.close(reading_end)


@contextmanager
def as_errors() -> Iterator[None]:
    try:
        with raised_once():
            yield
    except KeyboardInterrupt:
        raise interrupted() from None
