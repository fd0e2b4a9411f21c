"""Ops whose tensors have dtypes of their own, that change their inputs, or that build them."""

import json

import ml_dtypes
import numpy as np
import pytest

from opsuite import InputError, Op, Signature, Tensor
from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.devices import open_device
from opsuite.evaluation.evaluate import Evaluation, Options
from opsuite.judging.guards import Fill, fill_bits
from opsuite.judging.inputs import make_inputs
from opsuite.numerics.dtypes import TENSOR_DTYPES
from tests.opsuite.kernels.mutants import memory
from tests.opsuite.support import NUMPY, backend_of, judge

NARROW = ["bool", "int8", "uint8", "int32", "int64", "float8_e4m3fn", "float8_e5m2"]


def op_of(signature, reference):
    return Op("mine", ("x",), {}, signature, reference)


def copy_op(dtype):
    return op_of(lambda x: Signature((Tensor("x", x, dtype=dtype),), (Tensor("y", x, dtype=dtype),)), lambda x: x)


def problem_for(op, **keys):
    return Problem(parse_case({"op": "mine", "x": [700]} | keys, {"mine": op}), op)


def judged(op, kernel, case=None, timing=False, **registration):
    backend, problem = backend_of(op, kernel, **registration), problem_for(op, **case or {})
    with np.errstate(all="ignore"):
        (result,) = Evaluation(problem, backend, open_device("numpy"), Options(timing=timing)).results()
    return result


def copy(x, *, out):
    out[...] = x


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize("values", ["normal", "shifted", "special"])
def test_a_sound_kernel_passes_in_every_dtype(dtype, values):
    seen = set()
    result = judged(
        copy_op(dtype), lambda x, out: seen.add((x.dtype.name, out.dtype.name)) or copy(x, out=out), {"values": values}
    )
    assert (result.status, seen) == ("pass", {(dtype, dtype)})


@pytest.mark.parametrize("dtype", NARROW[1:])
@pytest.mark.parametrize("poison", [Fill.POISON, Fill.OTHER_POISON])
def test_an_unwritten_element_is_found_even_where_the_poison_is_the_right_answer(dtype, poison):
    storage = TENSOR_DTYPES[dtype].storage
    number = float(np.array(fill_bits(poison, storage), f"i{storage.itemsize}").view(storage))
    case = {"data": {"x": number if abs(number) < 2**53 else 0}}
    assert judged(copy_op(dtype), copy, case).status == "pass"
    result = judged(copy_op(dtype), lambda x, out: copy(x[:-1], out=out[:-1]), case)
    assert (result.faults, result.reason[:24]) == (["unwritten_output"], "1 of 700 elements of y w")


def test_an_unwritten_bool_is_found():
    assert judged(copy_op("bool"), lambda x, out: copy(x[1:], out=out[1:])).faults == ["unwritten_output"]


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize("stray", [0, 1])
def test_guards_show_a_stray_write_in_every_dtype(dtype, stray):
    def kernel(x, *, out):
        copy(x, out=out)
        memory(out.view(f"i{out.itemsize}"), after=1)[-1] = stray

    assert judged(copy_op(dtype), kernel).faults == ["out_of_bounds"]


@pytest.mark.parametrize("dtype", ["bool", "int8", "int32", "float8_e4m3fn"])
def test_guards_show_a_stray_read_in_every_dtype(dtype):
    def kernel(x, *, out):
        copy(x, out=out)
        out[-1] = float(x[-1]) + float(memory(x, after=1)[-1])

    assert "out_of_bounds" in judged(copy_op(dtype), kernel, {"data": {"x": 0}}).faults


def test_float8_must_be_rounded_to_nearest():
    op = op_of(lambda x: Signature((Tensor("x", x),), (Tensor("y", x, dtype="float8_e4m3fn"),)), lambda x: x * 3.0)
    assert judged(op, lambda x: (x * 3).astype(ml_dtypes.float8_e4m3fn)).status == "pass"
    truncated = judged(op, lambda x: ((x * 3).view(np.int32) & -(2**20)).view(np.float32).astype("float8_e4m3fn"))
    assert truncated.faults == ["wrong_value"]


def test_an_output_of_another_dtype_fails_and_is_not_timed():
    def softmax(x):
        powers = np.exp(x.astype(np.float64))
        return powers / powers.sum(-1, keepdims=True)

    result = judge(backend_of("softmax", softmax), {"op": "softmax", "x": [3, 9], "dtype": "float16"}, timing=True)
    assert (result.faults, result.reason, result.median_s) == (["wrong_dtype"], "y is float64, not float16", None)


def test_a_python_number_has_no_dtype_to_get_wrong():
    assert judge(backend_of("sum", lambda x: float(x.sum())), {"op": "sum", "x": [9]}).status == "pass"


ADD_IN_PLACE = op_of(lambda x: Signature((Tensor("x", x), Tensor("total", x, mutated=True)), ()), lambda x, t: x + t)


def test_a_changed_input_is_judged_and_restored_before_every_launch():
    seen = []

    def add(x, total):
        seen.append(set(total.ravel().tolist()))
        total += x

    result = judged(ADD_IN_PLACE, add, timing=True)
    assert (result.status, result.timing["samples"] >= 5) == ("pass", True)
    assert set.union(*seen) == seen[0] | seen[2]  # timed calls shuffle the second draw's values, and see no sum
    untouched = judged(ADD_IN_PLACE, lambda x, total: None)
    assert (untouched.faults, untouched.mismatch["output"]) == (["wrong_value"], "total")


def test_only_the_declared_input_may_change():
    def add_and_clear(x, total):
        total += x
        x[0] = 0

    assert judged(ADD_IN_PLACE, add_and_clear).reason == "changed 1 element(s) of its input x"


def test_restoring_an_input_does_not_mend_its_guards():
    calls = []

    def add(x, total):
        total += x
        calls.append(None)
        if len(calls) == 6:
            memory(total, after=1)[-1] = 0

    assert judged(ADD_IN_PLACE, add, timing=True).faults == ["out_of_bounds"]


def test_an_op_builds_its_own_inputs_from_the_seed():
    def signature(x):
        inputs = (Tensor("x", x), Tensor("order", x, "index", classes=x[0], dtype="int32"))
        return Signature(inputs, (Tensor("y", x),), build_inputs=lambda rng, drawn: {"order": rng.permutation(x[0])})

    op = op_of(signature, lambda x, order: x.moved(lambda a: a[np.argsort(order.value)]))
    assert judged(op, lambda x, order, out: out.__setitem__(order, x)).status == "pass"
    first, again, second = (make_inputs(problem_for(op), 0, draw)[1] for draw in (0, 0, 1))
    assert (first.dtype, sorted(first), list(first)) == (np.int32, list(range(700)), list(again))
    assert list(first) != list(second)


def test_set_up_runs_once_for_each_loading_of_the_inputs():
    prepared, launched = [], []

    def relu_gradient(x, dy):
        prepared.append(x > 0)
        return lambda: launched.append(None) or np.where(prepared[-1], dy, np.float32(0))

    result = judge(
        backend_of("relu.backward", relu_gradient, setup=True), {"op": "relu.backward", "x": [9]}, timing=True
    )
    # Four checked calls, the timing, a check after it, and the call whose memory is measured.
    assert (result.status, len(prepared), len(launched) > 10) == ("pass", 7, True)
    forgot = judge(backend_of("relu", lambda x: np.maximum(x, 0), setup=True), {"op": "relu", "x": [9]})
    assert "must return the function to call" in forgot.reason


@pytest.mark.parametrize("spelt", [["nan", "inf", "-inf"], ["NaN", "Infinity", "-Infinity"], [np.nan, np.inf, -np.inf]])
def test_literal_data_may_be_non_finite_and_stays_valid_json(spelt):
    case = parse_case({"op": "relu", "x": [3], "data": {"x": spelt}})
    assert json.dumps(case.canonical["data"], allow_nan=False) == '{"x": ["nan", "inf", "-inf"]}'
    assert judge(NUMPY, case).status == "pass"
    assert judge(backend_of("relu", lambda x: np.fmax(x, 0)), case).mismatch["expected"] == "nan"


@pytest.mark.parametrize(("dtype", "number"), [("int8", 128), ("uint8", -1), ("bool", 2), ("int32", "nan")])
def test_literal_data_must_fit_an_integer_tensor(dtype, number):
    with pytest.raises(InputError, match="must hold whole numbers from"):
        problem_for(copy_op(dtype), data={"x": number})


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        (lambda x: 1 / 0, "the reference raised ZeroDivisionError"),
        (lambda x: x.sum(0), "the reference and the op's signature disagree"),
    ],
)
def test_a_broken_reference_is_not_blamed_on_the_kernel(reference, reason):
    result = judged(op_of(copy_op("float32").signature, reference), copy)
    assert (result.status, result.faults) == ("error", [])
    assert result.reason.startswith(f"the kernel was not judged: {reason}")


def test_a_reference_may_keep_the_axes_that_it_summed_over():
    op = op_of(lambda x: Signature((Tensor("x", x),), (Tensor("y", ()),)), lambda x: x.sum(0))
    assert [judged(op, kernel).status for kernel in (lambda x: x.sum(), lambda x: x[1:].sum())] == ["pass", "fail"]


def nearly_tanh(x):
    return np.tanh(x) * np.float32(1 + 1e-5)


@pytest.mark.parametrize(
    ("enough", "too_little", "said"),
    [
        ({"widen": 30}, {"widen": 5}, "bound widened 30×"),
        ({"rtol": 2e-5}, {"rtol": 5e-6}, "rtol=2e-05, atol=0"),
        ({"atol": 2e-5}, {"atol": 5e-6}, "rtol=0, atol=2e-05"),
        ({"compare": lambda a, e: np.isclose(a, e, 2e-5)}, {"compare": lambda a, e: a == e}, "compared by <lambda>"),
        ({"compare": np.testing.assert_array_almost_equal_nulp}, None, None),
    ],
)
def test_an_owner_may_change_the_bound_and_the_result_says_so(enough, too_little, said):
    def under(tolerance):
        return judge(backend_of("tanh", nearly_tanh, **tolerance), {"op": "tanh", "x": [99]})

    assert (under({}).faults, under({}).tolerance) == (["wrong_value"], None)
    if said is None:
        assert "ULP" in under(enough).reason
    else:
        assert (under(enough).status, under(enough).tolerance) == ("pass", said)
        assert under(too_little).faults == ["wrong_value"]


def test_no_tolerance_excuses_a_fault_of_memory():
    half = backend_of("relu", lambda x, out: copy(x[1:], out=out[1:]), compare=lambda actual, expected: True)
    assert judge(half, {"op": "relu", "x": [9]}).faults == ["unwritten_output"]


@pytest.mark.parametrize("tolerance", [{"widen": 0.5}, {"rtol": np.inf}, {"atol": "1"}, {"widen": 2, "rtol": 0.1}])
def test_a_senseless_tolerance_is_refused(tolerance):
    with pytest.raises(ValueError, match=r"must be a finite number|give only one"):
        backend_of("relu", copy, **tolerance)


def test_a_message_has_the_digits_that_tell_actual_from_expected():
    case = {"op": "relu", "x": [1], "dtype": "float64", "data": {"x": 1}}
    assert "got 1.00000000000012, expected 1 ±" in judge(backend_of("relu", lambda x: x + 1.2e-13), case).reason
