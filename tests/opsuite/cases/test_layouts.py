"""The views and the kinds of values that a case can ask for, and the `edge` suite's systematic cases."""

from functools import cache, partial
from itertools import islice

import numpy as np
import pytest

from opsuite.cases.case import parse_case
from opsuite.cases.spaces.choices import build
from opsuite.cases.spaces.sampling import Sampler
from opsuite.cases.spaces.space import Space
from opsuite.cases.suites.paths import path_cases
from opsuite.errors import InputError
from opsuite.explore.search import drawn_tries
from opsuite.judging.inputs import make_inputs
from opsuite.known_issues import KnownIssue
from opsuite.ops import OPS
from tests.opsuite.kernels.every_family import SOUND
from tests.opsuite.support import NUMPY, backend_of, judge, problem_of, suite

ATTENTION = {"op": "attention", "q": [2, 3, 5, 8], "k": [2, 3, 7, 8]}


@cache
def systematic(op):
    return [parse_case(case) for case in path_cases(OPS[op], is_gradient="." in op, is_pointwise=False)]


@pytest.mark.parametrize(
    ("layout", "view"),
    [
        ("padded", np.empty((2, 3, 5, 32))[..., :8]),
        ("sliced", np.empty((2, 4, 6, 8))[:, :3, :5]),
        ("transposed", np.empty((2, 5, 3, 8)).swapaxes(1, 2)),
        ("expanded", np.broadcast_to(np.empty((3, 5, 8)), (2, 3, 5, 8))),
    ],
)
def test_a_layout_has_the_strides_of_the_view_that_real_code_makes(layout, view):
    q, k, _ = problem_of(ATTENTION | {"layout": f"{layout}:q"}).inputs
    assert (q.strides, k.strides) == (tuple(stride // 8 for stride in view.strides), (168, 56, 8, 1))
    assert judge(NUMPY, ATTENTION | {"layout": layout}).status == "pass"


@pytest.mark.parametrize("layout", ["padded:z", "padded:", "contiguous:q", "bent:q", "padded:\n", 3])
def test_a_bad_layout_is_refused(layout):
    with pytest.raises(InputError, match="layout"):
        parse_case(ATTENTION | {"layout": layout})


def test_a_known_issue_with_a_layout_covers_one_tensor_in_it():
    result = judge(NUMPY, ATTENTION | {"layout": "padded:k"})
    patterns = ("padded", "padded:k", "padded:q", "sliced")
    covered = [KnownIssue({}, {"layout": pattern}, {}, {}, frozenset()).covers(result) for pattern in patterns]
    assert covered == [True, True, False, False]


def test_negative_values_put_every_score_far_below_zero():
    q, k, _ = make_inputs(problem_of(ATTENTION | {"values": "negative"}), 0, 0)
    assert (q @ k.swapaxes(2, 3) / 8**0.5).max() < -104


@pytest.mark.parametrize("change", [{"values": "ties"}, {"layout": "expanded", "x": [1, 1, 16384]}])
def test_a_long_sum_of_equal_terms_may_round_the_same_way_each_time(change):
    one_by_one = next(backend for backend in SOUND if backend.name == "one by one")
    assert judge(one_by_one, {"op": "group_norm", "x": [2, 16, 32, 32], "groups": 1} | change).status == "pass"


def test_a_kernel_need_not_name_a_key_that_only_describes_its_inputs():
    def rope(x, cos, sin):
        (a, b), cos, sin = np.split(x, 2, -1), cos[: x.shape[2]], sin[: x.shape[2]]
        return np.concatenate([a * cos - b * sin, b * cos + a * sin], -1)

    case = {"op": "rope", "x": [2, 2, 5, 8]}
    results = [judge(backend_of("rope", rope), case | key) for key in ({"max_positions": 9}, {"interleaved": True})]
    assert [result.status for result in results] == ["pass", "unsupported"]


def test_edge_fails_a_kernel_that_checks_only_one_operand_for_gaps():
    def rms_norm(x, weight):
        if x.flags.c_contiguous:
            weight = np.lib.stride_tricks.as_strided(weight, strides=(weight.itemsize,))
        wide = x.astype(np.float64)
        return (wide / np.sqrt((wide**2).mean(-1, keepdims=True) + eps) * weight.astype(np.float64)).astype(x.dtype)

    eps, backend = OPS["rms_norm"].params["eps"].default, backend_of("rms_norm", rms_norm)
    views = [case for case in systematic("rms_norm") if case.layout != "contiguous"]
    assert {case.layout for case in views if judge(backend, case).status != "pass"} == {
        "strided:weight",
        "expanded:weight",
    }


def test_edge_has_high_ranks_and_a_long_axis_beside_each_small_width():
    shapes = [case.shapes["x"] for case in systematic("sum")]
    assert {len(shape) for shape in shapes} >= {6, 7, 8}
    for axis in (0, 1):
        assert {x[axis] for x in shapes if len(x) == 2 and x[1 - axis] > 1024} >= set(range(2, 9))


def test_edge_has_an_odd_width_between_each_two_powers_of_two_in_each_dtype():
    met = {(c.shapes["x"][-1].bit_length(), c.dtype) for c in systematic("softmax") if c.shapes["x"][-1] % 2}
    assert met >= {(bits, dtype) for bits in range(6, 14) for dtype in ("float16", "bfloat16", "float32", "float64")}


def test_edge_has_each_power_of_two_and_whole_tiles_along_either_axis_in_each_dtype():
    dtypes = ("float16", "bfloat16", "float32")
    widths = {(case.shapes["x"][-1], case.dtype) for case in systematic("layer_norm")}
    assert widths >= {(2**power, dtype) for power in range(5, 14) for dtype in dtypes}
    tiled = [case for case in systematic("sum") if [size % 128 for size in case.shapes["x"][-2:]] == [0, 0]]
    assert {(case.params["axis"], case.dtype) for case in tiled} >= {(a, dtype) for a in (-1, -2) for dtype in dtypes}


@pytest.mark.parametrize("start", [-1e4, -1e8, -1e30])
def test_edge_fails_a_softmax_whose_maximum_starts_at_a_finite_number(start):
    def softmax(x, *, axis):
        powers = np.exp(x.astype(np.float64) - x.astype(np.float64).max(axis, keepdims=True, initial=start))
        return (powers / powers.sum(axis, keepdims=True)).astype(x.dtype)

    masked = [case for case in suite("edge") if case.op == "softmax" and case.data]
    assert {judge(backend_of("softmax", softmax), case).status for case in masked} >= {"fail"}


@pytest.mark.parametrize("op", ["swiglu", "swiglu.backward", "add_rms_norm", "attention", "conv2d.wgrad", "linear"])
def test_edge_has_an_empty_batch(op):
    assert any(problem_of(case).inputs[0].shape[0] == 0 for case in systematic(op))


def test_edge_has_whole_tiles_with_each_axis_of_a_product_the_longest():
    sizes = {(*case.shapes["a"][-2:], case.shapes["b"][-1]) for case in systematic("matmul")}
    assert sizes >= {(256, 128, 128), (128, 256, 128), (128, 128, 256)}


def test_edge_has_grouped_filters_of_one_tap_and_a_gradient_in_another_format_than_its_input():
    grouped = {case.shapes["w"][2:] for case in systematic("conv2d.wgrad") if case.params["groups"] > 1}
    assert grouped >= {(1, 1), (3, 3)}
    assert "channels_last:dy" in {c.layout for c in systematic("group_norm.backward") if len(c.shapes["x"]) >= 4}


def test_edge_has_several_axes_of_size_one_beside_many_keys():
    shapes = [(case.shapes["q"], case.shapes["k"][2]) for case in systematic("attention.backward")]
    assert ((1, 1, 1, 64), 128) in shapes


def test_edge_has_each_flat_window_with_aligned_channels():
    aligned = [
        case.shapes["w"] for case in systematic("conv3d") if case.shapes["w"][0] % 16 == case.shapes["w"][1] % 16 == 0
    ]
    assert {w[2:] for w in aligned} >= {(1, 3, 3), (3, 1, 3), (3, 3, 1), (3, 1, 1), (1, 3, 1), (1, 1, 3)}


def test_the_search_fails_a_pool_that_adds_up_in_float16():
    def avg_pool2d(x, *, kernel, **_):
        total = np.add.accumulate(x.reshape(*x.shape[:2], -1), axis=-1, dtype=np.float16)[..., -1:, None]
        return total / np.float16(kernel[0] * kernel[1])

    tries = islice(drawn_tries(Space(partial(build, OPS["avg_pool2d"])), Sampler(0)), 300)
    cases = (parse_case(drawn.case) for drawn in tries)
    long = [case for case in cases if case.dtype == "float16" and min(case.params["kernel"]) > 64]
    assert any("wrong_value" in judge(backend_of("avg_pool2d", avg_pool2d), case).faults for case in long)


def test_large_passes_32_bits_in_every_op_that_indexes():
    def indexes(problem):
        return any(tensor.role == "index" for tensor in problem.signature.inputs)

    wanted = {case.op for case in suite("smoke") if indexes(problem_of(case))}
    assert wanted <= {case.op for case in suite("large") if max(p.size for p in problem_of(case).inputs) > 2**31}
