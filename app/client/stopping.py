"""Ctrl-C, a CI system's SIGTERM and --timeout, as one exception."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)
_LONGEST_TIMER_S = 1e8


class Stopped(BaseException):
    """As with KeyboardInterrupt, no `except Exception` on its way may swallow it."""

    def __init__(self, why: str, number: int | None) -> None:
        super().__init__(why)
        self.signal = number


@contextmanager
def stoppable(timeout_s: float) -> Iterator[None]:
    def stop(number: int, _frame: object) -> None:
        for each in _SIGNALS:  # signals come in pairs, and the second must not cut the cancelling short
            signal.signal(each, signal.SIG_IGN)
        if number == signal.SIGALRM:
            raise Stopped(f"The run is incomplete: the timeout of {timeout_s:g} s passed.", None)
        raise Stopped(f"The run is incomplete: it was interrupted by {signal.Signals(number).name}.", number)

    handlers = {number: signal.signal(number, stop) for number in _SIGNALS}
    signal.setitimer(signal.ITIMER_REAL, min(timeout_s, _LONGEST_TIMER_S))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        for number, handler in handlers.items():
            signal.signal(number, handler)
