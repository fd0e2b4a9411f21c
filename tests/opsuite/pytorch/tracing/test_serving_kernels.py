"""One seed of what `python -m benchmarks.serving_kernels` does on ten."""

import pytest

from tests.opsuite.pytorch.tracing.serving import OPS


@pytest.mark.parametrize("op", OPS, ids=lambda op: op.name)
def test_sound_kernels_pass_and_faulty_ones_fail(op):
    passed = {name for name, kernel in op.sound.items() if op.accepts(kernel, seed=0)}
    missed = {name for name, kernel in op.faulty.items() if op.accepts(kernel, seed=0)}
    assert (passed, missed) == (set(op.sound), set())
