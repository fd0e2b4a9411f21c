"""Work that repeats in the background."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from app.db.frozen import end_frozen_transactions
from app.logs import surviving_failure
from app.service import Service

STOP_SECONDS = 2  # after this, a thread that still waits for a lock or a slow peer is abandoned


@contextmanager
def repeating(
    name: str, action: Callable[[], object], every_s: float, first_after_s: float | None = None
) -> Iterator[None]:
    """Call `action` periodically from a thread while the block runs. A failure is logged, and the calls go on."""
    stop = threading.Event()

    def repeat() -> None:
        pause_s = every_s if first_after_s is None else first_after_s
        while not stop.wait(pause_s):
            pause_s = every_s
            with surviving_failure(name):
                action()

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(STOP_SECONDS)


def watching_for_frozen(service: Service) -> AbstractContextManager[None]:
    """End frozen processes' transactions from a separate thread, since any other thread may be blocked by one."""
    watch = partial(end_frozen_transactions, service.database, service.settings.lease_seconds)
    return repeating("check for frozen processes", watch, service.settings.pulse_seconds)
