"""A sample of `edge` for each; `python -m benchmarks.soundness` runs all of it."""

import pytest

from opsuite.backends.backend import op_names
from opsuite.ops import OPS
from tests.opsuite.kernels.every_family import SOUND
from tests.opsuite.support import NUMPY, judge, sample, swept


@pytest.mark.parametrize(("seed", "backend"), list(enumerate([NUMPY, *SOUND])), ids=lambda b: getattr(b, "name", b))
def test_sound_kernels_pass_the_edge_suite(seed, backend):
    ops = op_names(backend)
    cases = swept("smoke", ops=ops) + sample(swept("edge", 400, ops, seed), 1000 if backend is NUMPY else 250, seed)
    results = {case.label: judge(backend, case, seed=seed) for case in cases}
    assert {label: result.reason for label, result in results.items() if result.status.went_wrong} == {}
    assert sum(result.status == "pass" for result in results.values()) >= min(40, 1 + len(results) // 2)


def test_numpy_serves_every_op():
    assert set(op_names(NUMPY)) == set(OPS)


def test_an_error_too_small_to_square_still_counts():
    case = {
        "op": "attention.backward",
        "q": [2, 2, 17, 16],
        "k": [2, 2, 17, 16],
        "dtype": "float64",
        "values": "shifted",
    }
    assert judge(SOUND[0], case, seed=2).status == "pass"
