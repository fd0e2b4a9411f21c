"""What a plan may declare: a transform, or approximate functions. Each widens the bound by no more than it must."""

import math
from functools import partial

import ml_dtypes
import numpy as np
import pytest

from opsuite import Backend
from opsuite.backends.backend import LibraryBackend
from opsuite.spec.plan import Plan
from tests.opsuite.kernels.mutants import right
from tests.opsuite.kernels.sound import fft_conv, fft_dgrad, fft_wgrad, winograd_4x4
from tests.opsuite.support import backend_of, judge


def gelu_gate(tanh, x):
    scale = math.sqrt(2 / math.pi)
    odd = tanh(scale * (x + 0.044715 * x**3))
    return (1 + odd) / 2, (1 - odd**2) * scale * (1 + 3 * 0.044715 * x**2) / 2


def sigmoid(tanh, x):
    return (1 + tanh(x / 2)) / 2


THROUGH_TANH = {
    "tanh": lambda tanh, x: tanh(x),
    "tanh.backward": lambda tanh, x, dy: dy * (1 - tanh(x) ** 2),
    "gelu": lambda tanh, x: x * gelu_gate(tanh, x)[0],
    "gelu.backward": lambda tanh, x, dy: dy * (gelu_gate(tanh, x)[0] + x * gelu_gate(tanh, x)[1]),
    "sigmoid": sigmoid,
    "sigmoid.backward": lambda tanh, x, dy: dy * sigmoid(tanh, x) * (1 - sigmoid(tanh, x)),
    "silu": lambda tanh, x: x * sigmoid(tanh, x),
    "silu.backward": lambda tanh, x, dy: dy * sigmoid(tanh, x) * (1 + x * (1 - sigmoid(tanh, x))),
}


def judge_through(tanh, op, case, declared):
    def kernel(*inputs, out, **_):
        out[...] = THROUGH_TANH[op](tanh, *(x.astype(np.float64) for x in inputs))

    form = {"approximate": "tanh"} if op.startswith("gelu") else {}
    return judge(backend_of(op, kernel, approximate=declared), {"op": op, "x": [2000], **form, **case})


def off_by(share):
    return lambda x: np.tanh(x) * (1 + share)


@pytest.mark.parametrize("op", THROUGH_TANH)
def test_the_approximate_tanh_passes_where_it_is_declared_and_only_there(op):
    for share in (2**-11, -(2**-11)):
        for values in ("normal", "large", "special"):
            result = judge_through(off_by(share), op, {"values": values}, "tanh")
            assert (result.status, result.approximate) == ("pass", ["tanh"])
    assert judge_through(off_by(2**-16), op, {}, ()).faults == ["wrong_value"]
    assert judge_through(off_by(2**-10), op, {}, "tanh").faults == ["wrong_value"]


@pytest.mark.parametrize(
    ("name", "storage", "error"), [("tanh.f16", np.float16, 2**-11), ("tanh.bf16", ml_dtypes.bfloat16, 2**-8)]
)
@pytest.mark.parametrize("op", ["tanh", "gelu"])
def test_the_16_bit_instructions_have_an_absolute_error(op, name, storage, error):
    def tanh(x):
        return np.tanh(x.astype(storage).astype(np.float64)) + error

    assert judge_through(tanh, op, {}, [name]).status == "pass"
    assert judge_through(tanh, op, {}, ["tanh"]).status == "fail"


def test_declaring_tanh_does_not_excuse_the_wrong_form_of_gelu():
    assert judge_through(np.tanh, "gelu", {"approximate": "none"}, "tanh").status == "fail"


@pytest.mark.parametrize("declared", ["exp", ["tanh", "erf"], True, [["tanh"]]])
def test_only_known_functions_can_be_declared(declared):
    with pytest.raises(ValueError, match=r"approximate takes the names of functions, from \['tanh'"):
        Backend("mine").kernel("tanh", approximate=declared)


def special(op, groups=1):
    """The first input holds one NaN and two infinities, so most samples and channels hold none."""
    return {
        "op": op,
        "x": [4, 8, 3, 5],
        "w": [8, 8 // groups, 3, 3],
        "padding": 1,
        "groups": groups,
        "values": "special",
    }


@pytest.mark.parametrize(
    ("op", "kernel"),
    [("conv2d", fft_conv), ("conv2d", winograd_4x4), ("conv2d.dgrad", fft_dgrad), ("conv2d.wgrad", fft_wgrad)],
)
def test_a_transform_may_spread_a_nan_where_it_is_declared_and_only_there(op, kernel):
    assert judge(backend_of(op, kernel, transform=True), special(op)).status == "pass"
    assert judge(backend_of(op, kernel), special(op)).mismatch["actual"] == "nan"


def judge_altered(op, alter):
    """`alter` gets the right output of a convolution in four groups, and the first input's non-finite planes."""

    def kernel(a, b, *, out, **params):
        out[...] = right(op, out, a, b, **params)
        alter(out, ~np.isfinite(a).all(axis=(2, 3)))

    return judge(backend_of(op, kernel, transform=True), special(op, groups=4))


def reached(planes):
    return planes.reshape(4, 4, 2).any(axis=2).repeat(2, axis=1)


def spoils_its_sample_and_group(out, planes):
    out[reached(planes)] = np.nan


def spoils_other_groups(out, planes):
    out[planes.any(axis=1)] = np.nan


def spoils_other_samples(out, planes):
    out[:, reached(planes).any(axis=0)] = np.inf


def errs_within_its_reach(out, planes):
    out[reached(planes)] += 1


def swallows_the_nan(out, planes):
    out[np.isnan(out)] = 0


@pytest.mark.parametrize("op", ["conv2d", "conv2d.dgrad"])
def test_a_nan_spoils_only_what_a_transform_can_reach(op):
    assert judge_altered(op, spoils_its_sample_and_group).status == "pass"
    for fault in (spoils_other_groups, spoils_other_samples, errs_within_its_reach, swallows_the_nan):
        assert judge_altered(op, fault).faults == ["wrong_value"], fault.__name__


def test_a_nan_spoils_only_its_own_channel_of_a_weight_gradient():
    def spoils_the_group(out, planes):
        out[reached(planes).any(axis=0)] = np.nan

    assert judge_altered("conv2d.wgrad", spoils_the_group).faults == ["wrong_value"]


@pytest.mark.parametrize("seen", [False, True])
def test_a_plan_may_find_out_from_a_launch_that_it_is_a_transform(seen):
    backend = LibraryBackend("watched")

    @backend.planner("conv2d")
    def plan(problem):
        def bind(operands):
            params = {key: value for key, value in problem.case.params.items() if key != "padding_end"}
            return partial(fft_conv, *operands.inputs, out=operands.outputs[0], **params)

        yield Plan("fft", bind, transform=lambda launch: seen)

    result = judge(backend, special("conv2d"))
    assert (result.status, result.transform) == ("pass" if seen else "fail", seen)
