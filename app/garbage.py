"""Python's cycle collector, set for processes that load many rows at a time."""

import gc


def calm_collector() -> None:
    """Call it once the imports are done."""
    gc.freeze()  # or full collections walk every imported module, and stall one request in ten
    gc.set_threshold(5000)  # at the usual 700 a comparison spends a quarter of its time here; at 50,000 pages stall
