"""A sample of `edge` for each; `python -m benchmarks.soundness` runs all of it."""

import pytest

from opsuite.backends.backend import op_names
from opsuite.ops import OPS
from tests.opsuite.kernels.every_family import SOUND
from tests.opsuite.support import NUMPY, judge, sample, swept
from tests.sweeps import RUNS_ALL


@pytest.mark.parametrize(("seed", "backend"), list(enumerate([NUMPY, *SOUND])), ids=lambda b: getattr(b, "name", b))
def test_sound_kernels_pass_the_edge_suite(seed, backend):
    ops = op_names(backend)
    cases = swept("smoke", ops=ops) + sample(swept("edge", 400, ops, seed), 1000 if backend is NUMPY else 250, seed)
    results, passed = {}, 0
    for case in sample(cases, len(cases), seed):
        results[case.label] = judge(backend, case, seed=seed)
        passed += results[case.label].status == "pass"
        if passed == (250 if backend is NUMPY else 40) and not RUNS_ALL:
            break
    assert {label: result.reason for label, result in results.items() if result.status.went_wrong} == {}
    assert passed >= min(40, 1 + len(results) // 2)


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
