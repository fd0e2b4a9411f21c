"""Work that repeats in the background."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app.logs import surviving_failure


@contextmanager
def repeating(name: str, action: Callable[[], object], every_s: float) -> Iterator[None]:
    """Call `action` from a thread while the block runs. A failure, such as a database restart, costs one turn."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(every_s):
            with surviving_failure(name):
                action()

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
