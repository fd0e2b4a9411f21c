"""`capture`: a suite file from the ops that a PyTorch model runs.

`recording` watches PyTorch's dispatcher; only it and `dispatch_state` import torch. `operators` says which cases
each call amounts to, `fitting` holds them against the call's real tensors, `mapping` joins the two, and
`captured` counts the cases. A profiler's trace goes through the same mapping.
"""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from opsuite.pytorch.capture.captured import Captured, fill, require_writable, write_suite


@contextmanager
def capture(path: str | os.PathLike[str]) -> Iterator[Captured]:
    """Write the distinct ops and shapes that PyTorch runs inside the block, forward and backward, as a suite file.

    What it yields is filled when the block ends. If the block raises, or no call makes a case, nothing is written.
    """
    from opsuite.pytorch.capture.recording import CallCounter

    target = Path(path).resolve()  # now, in case the block changes folder
    require_writable(target)
    captured, recorder = Captured(), CallCounter()
    try:
        with recorder:
            yield captured
    finally:
        fill(captured, recorder.calls)
    if captured.cases:
        write_suite(target, captured.cases, str(captured))
    else:
        warnings.warn(f"{path} was not written: nothing that ran inside the block makes a case", stacklevel=3)
    print(f"{path}: {captured}")
