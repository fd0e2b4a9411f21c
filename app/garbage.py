"""Python's cycle collector, set for processes that load many rows at a time."""

import gc


def calm_collector() -> None:
    """Call it once the imports are done."""
    gc.freeze()  # or full collections walk every imported module, and stall one request in ten
    gc.set_threshold(50_000)  # at the usual 700, loading a run's points spends a third of its time collecting
