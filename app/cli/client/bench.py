"""The interface for measuring the gate's cases, on a server's workers or here, and the ways that it can be stopped."""

import json
import signal
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from app.cli.client.order import Order
from app.cli.client.progress import say
from app.cli.client.server import Server
from opsuite.cases.case import Catalog
from opsuite.results import Json, Result

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM)
_LONGEST_TIMER_S = 1e8


class Executor(ABC):
    is_local = False

    def __init__(self, server: Server, order: Order) -> None:
        self._server, self._order = server, order
        self.run: Json | None = None  # set once the server has a run for it
        self.warnings: list[str] = []

    @abstractmethod
    def prepare(self) -> Catalog:
        """Read and validate the cases, and return the catalog of ops that they may use."""

    @abstractmethod
    def measure(self) -> list[Result]:
        """Run every case."""

    @abstractmethod
    def measure_again(self, suspects: Sequence[Result]) -> list[Result]:
        """Run their cases once more, in a fresh process."""

    @abstractmethod
    def close(self) -> None:
        """Leave nothing running."""

    def record(self, results: Sequence[Result]) -> None:
        """Upload results that are not in a run yet. The caller leaves out slow timings that re-measurements refuted."""
        order = self._order
        lines = "".join(json.dumps(result.to_json()) + "\n" for result in results)
        query = {"format": "opwatch", "track": order.track, "suite": order.filtered_name, "commit": order.commit}
        self.run, _ = self._server.upload(lines.encode(), query | order.revision)
        order.tell_models(self._server, self.run)
        say(f"Uploaded run {self.run['id']} to the track {order.track}: {self._server.page_of(self.run)}")


class Incomplete(Exception):
    """The run did not reach its end. The message is a sentence that says why."""


class Stopped(BaseException):
    """Ctrl-C, SIGTERM, SIGHUP or --timeout. As with KeyboardInterrupt, no `except Exception` may swallow it."""

    def __init__(self, why: str, number: int | None) -> None:
        super().__init__(why)
        self.signal = number


@contextmanager
def stoppable(timeout_s: float) -> Iterator[None]:
    def stop(number: int, _frame: object) -> None:
        for each in handlers:  # signals often come in pairs, and the second must not interrupt the cleanup
            signal.signal(each, signal.SIG_IGN)
        if number == signal.SIGALRM:
            raise Stopped(f"The run is incomplete: the timeout of {timeout_s:g} s passed.", None)
        raise Stopped(f"The run is incomplete: it was interrupted by {signal.Signals(number).name}.", number)

    # Respect nohup.
    heeded = (each for each in _SIGNALS if each != signal.SIGHUP or signal.getsignal(each) != signal.SIG_IGN)
    handlers = {number: signal.signal(number, stop) for number in heeded}
    signal.setitimer(signal.ITIMER_REAL, min(timeout_s, _LONGEST_TIMER_S))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        for number, handler in handlers.items():
            signal.signal(number, handler)
