import json
import tracemalloc
from functools import partial

import numpy as np
import pytest

from opsuite import Backend, Unsupported
from opsuite.backends.backend import LibraryBackend
from opsuite.judging import reference
from opsuite.judging.inputs import make_inputs
from opsuite.ops import OPS
from opsuite.spec.plan import Plan
from tests.opsuite.kernels.mutants import memory, right
from tests.opsuite.support import NUMPY, backend_of, judge, judge_all, problem_of, suite

RELU = {"op": "relu", "x": [4, 5, 6]}


def relu(x, *, out):
    np.maximum(x, 0, out=out)


def test_a_failure_says_where_and_by_how_much():
    def kernel(x, *, out):
        relu(x, out=out)
        out[1, 2, 3:5] = 2.5, 9
        out[2, 0, 3] = 3

    result = judge(backend_of("relu", kernel), RELU | {"data": {"x": 2}})
    assert result.faults == ["wrong_value"]
    assert result.mismatch == {
        "output": "y",
        "count": 3,
        "total": 120,
        "index": [1, 2, 4],
        "expected": 2,
        "actual": 9,
        "bound": 0,
        "region": [[1, 2], [0, 2], [3, 4]],
        "pattern": "3 elements, where 1 ≤ index[0] ≤ 2 and 3 ≤ index[2] ≤ 4",
        "map": ["......"] * 7 + ["...!!.", "......", "......", "...!.."] + ["......"] * 9,
    }


def test_drift_shows_before_it_fails():
    def off_by(share):
        def kernel(x, *, out):
            out[...] = np.tanh(x.astype(np.float64)) * (1 + share)

        return judge(backend_of("tanh", kernel), {"op": "tanh", "x": [1000]})

    results = [off_by(share) for share in (0, 4e-7, 4e-6)]
    assert [result.status for result in results] == ["pass", "pass", "fail"]
    assert 0 < 4 * results[0].error_share < results[1].error_share < 1 < results[2].error_share


@pytest.mark.parametrize("dtype", ["float64", "float32", "tf32", "float16", "bfloat16"])
def test_no_bound_is_so_wide_that_zeros_pass(dtype):
    def write_zeros(operands):
        for output in operands.outputs:
            output[...] = 0

    zeros = LibraryBackend("zeros")
    zeros.planner(*OPS)(lambda problem: [Plan("zeros", lambda operands: partial(write_zeros, operands))])
    wide_softmax = problem_of({"op": "softmax", "x": [2, 50000]}).case
    for case in [*suite("smoke"), wide_softmax]:
        assert judge(zeros, case.canonical | {"dtype": dtype}).faults == ["wrong_value"], case.label


@pytest.mark.parametrize(("wrong", "shown"), [(np.nan, "nan"), (np.inf, "inf")])
def test_a_stray_non_finite_value_fails_and_stays_valid_json(wrong, shown):
    result = judge(backend_of("relu", lambda x: np.where(x > 1, np.float32(wrong), np.maximum(x, 0))), RELU)
    assert json.loads(json.dumps(result.to_json(), allow_nan=False))["mismatch"]["actual"] == shown


def test_overflow_must_give_infinity():
    case = {"op": "sum", "x": [2, 100], "values": "shifted", "dtype": "float16"}
    assert judge(NUMPY, case).status == "pass"
    assert judge(backend_of("sum", lambda x: np.full(2, 65504, x.dtype)), case).faults == ["wrong_value"]


def test_shape_comes_before_values():
    result = judge(backend_of("relu", lambda x: np.maximum(x, 0)[None]), RELU)
    assert (result.faults, result.output_shapes) == (["wrong_shape"], [[1, 4, 5, 6]])


@pytest.mark.parametrize(
    ("layout", "strides", "offset"),
    [
        ("contiguous", (30, 6, 1), 0),
        ("channels_last", (30, 1, 5), 0),
        ("strided", (60, 12, 2), 0),
        ("misaligned", (30, 6, 1), 4),
    ],
)
def test_a_kernel_gets_the_layout_that_the_case_asks_for(layout, strides, offset):
    seen = set()

    def kernel(x, *, out):
        seen.update((tuple(s // 4 for s in a.strides), a.__array_interface__["data"][0] % 256) for a in (x, out))
        relu(x, out=out)

    assert judge(backend_of("relu", kernel), RELU | {"layout": layout}).status == "pass"
    assert seen == {(strides, offset)}


@pytest.mark.parametrize("buffer", ["x", "out", "workspace"])
@pytest.mark.parametrize(("side", "index"), [("before", 0), ("after", -1)])
def test_every_buffer_is_guarded_on_both_sides(buffer, side, index):
    def kernel(x, *, out, workspace):
        relu(x, out=out)
        workspace[:] = 1
        memory({"x": x, "out": out, "workspace": workspace}[buffer], **{side: 1})[index] = 7

    result = judge(backend_of("relu", kernel, workspace=lambda x: 100), RELU)
    assert result.faults == ["out_of_bounds"]
    assert result.reason == f"wrote 1 element(s) outside {buffer.replace('out', 'y')}"


def test_a_result_can_be_reproduced_from_what_it_stores():
    backend = backend_of("softmax", lambda x: np.exp(x))
    first = json.loads(json.dumps(judge(backend, {"op": "softmax", "x": [3, 7]}, seed=5).to_json()))
    assert judge(backend, first["case"], seed=first["seed"]).mismatch == first["mismatch"]
    assert judge(backend, first["case"], seed=6).mismatch != first["mismatch"]


def test_special_values_are_all_there_and_targets_stay_valid():
    problem = problem_of({"op": "bce_with_logits", "logits": [64], "values": "special", "dtype": "float16"})
    logits, targets = make_inputs(problem, seed=0, draw=0)
    assert {"nan", "inf", "-inf", "0.0", "-0.0", "1.526e-05"} <= set(map(str, logits))
    assert (targets.min(), targets.max()) == (0, 1)


def test_a_kernel_that_goes_wrong_while_it_is_timed_gets_no_timing():
    calls = []

    def kernel(x, *, out):
        calls.append(None)
        out[...] = np.maximum(x, 0) + (len(calls) > 8)

    result = judge(backend_of("relu", kernel), RELU, timing=True)
    assert (result.faults, result.median_s) == (["wrong_value", "unstable"], None)


def test_a_kernel_runs_only_the_cases_whose_parameters_it_takes():
    backend = backend_of("sum", lambda x: x.sum(-1))
    assert judge(backend, {"op": "sum", "x": [3, 3]}).status == "pass"
    assert judge(backend, {"op": "sum", "x": [3, 3], "axis": 0}).reason == "the kernel <lambda> takes no `axis`"


def test_variants_share_one_reference_and_say_which_is_the_default(monkeypatch):
    backend, computed = Backend("mine"), []
    targets = reference.ComputedInputSet._targets
    monkeypatch.setattr(reference.ComputedInputSet, "_targets", lambda *args: computed.append(args) or targets(*args))

    @backend.kernel("relu", variant="vectorised")
    def declines(x):
        raise Unsupported("needs a multiple of 8")

    backend.kernel("relu", variant="plain")(relu)
    backend.kernel("relu", variant="broken")(lambda x: np.abs(x))
    results = judge_all(backend, RELU, all_plans=True)
    assert [(r.variant, r.default_plan, r.status) for r in results] == [
        (None, True, "pass"),
        ("plain", True, "pass"),
        ("broken", False, "fail"),
    ]
    assert len(computed) == 2
    assert judge(backend, RELU).status == "pass"


@pytest.mark.slow
def test_a_reference_in_pieces_judges_as_a_whole_one_does(monkeypatch):
    whole = [judge(NUMPY, case).error_share for case in suite("smoke")]
    monkeypatch.setattr(reference, "PIECE_ELEMENTS", 100)
    monkeypatch.setattr(reference, "KEPT_ELEMENTS", 100)
    assert [judge(NUMPY, case).error_share for case in suite("smoke")] == pytest.approx(whole, abs=1e-3)
    pointwise_depth = {"op": "conv3d", "x": [1, 2, 9, 5, 5], "w": [2, 2, 1, 3, 3]}
    assert judge(NUMPY, pointwise_depth).status == "pass"

    def kernel(x, *, out):
        out[...] = right("softmax", out, x, axis=-1)
        out[3, 1], out[38, 7] = 2, 3

    mismatch = judge(backend_of("softmax", kernel), {"op": "softmax", "x": [40, 10]}).mismatch
    assert (mismatch["count"], mismatch["region"]) == (2, [[3, 38], [1, 7]])


def test_a_case_that_cannot_fit_is_refused_before_it_allocates():
    tracemalloc.start()
    result = judge(NUMPY, {"op": "relu", "x": [2**20, 2**19]})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.status == "skipped"
    assert "GiB of host memory" in result.reason
    assert peak < 2**20
