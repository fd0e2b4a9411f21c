"""References, comparison and array code on arrays that behave like CuPy's."""

from collections import defaultdict

import numpy as np
import pytest

from opsuite.backends.array_code import add_array_code
from opsuite.backends.backend import Backend, LibraryBackend, op_names
from opsuite.backends.cuda_kernels.recipes import RECIPES
from opsuite.backends.cupy_backend import backend as cupy_backend
from opsuite.cases.case import LAYOUTS
from opsuite.judging import reference
from opsuite.numerics import dtypes
from opsuite.ops import OPS
from opsuite.results import Fault, Status
from tests.cuda_proofs.support import STORAGES, failures, judge, largest_tensor, problem_of, some_of, suite_problems

array_code = LibraryBackend("array code", arrays="cupy")
add_array_code(array_code)


@pytest.fixture
def all_on_device(monkeypatch):
    """Treat small cases as large ones: the reference goes to the device, in pieces."""
    monkeypatch.setattr(reference, "HOST_FLOPS", -1)
    monkeypatch.setattr(reference, "PIECE_ELEMENTS", 2**9)


def varied_cases(op):
    """A case for each dtype, layout, kind of values and parameter that the suites try on the op, and an empty one."""
    by_trait = defaultdict(list)
    for problem in suite_problems():
        if problem.op.name == op and largest_tensor(problem) <= 2**14:
            case = problem.case
            choices = [value for value in case.params.values() if isinstance(value, str)]
            for trait in (case.dtype, case.layout, case.values, not problem.inputs[0].span, *case.canonical, *choices):
                by_trait[trait].append(problem)
    chosen = (
        min(problems, key=lambda p: next(reference.cuts(p.signature)).units == 1) for problems in by_trait.values()
    )
    return list({problem.case.id: problem for problem in chosen}.values())


def test_the_cupy_backend_has_every_op():
    assert sorted(op_names(cupy_backend)) == sorted(OPS)


@pytest.mark.parametrize("op", OPS)
def test_reference_comparison_and_array_code_run_on_the_device(op, device, all_on_device, monkeypatch):
    problems = some_of(varied_cases(op), 2)
    # Also those that cannot be cut into pieces today.
    monkeypatch.setattr(reference, "belongs_on_gpu", lambda signature: all(t.size for t in signature.inputs))
    assert failures(problems, array_code if op in RECIPES else cupy_backend, device) == []


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("op", ["relu", "relu.backward"])
def test_a_device_may_flush_subnormals(op, dtype, device, all_on_device):
    assert failures([problem_of(op=op, x=[32, 32, 32], dtype=dtype, values="special")], cupy_backend, device) == []


@pytest.mark.parametrize("op", ["swiglu", "geglu"])
def test_an_infinite_gate_may_meet_a_flushed_value(op, device):
    problem = problem_of(op=op, x=[2], up=[2], data={"x": [1.0, "inf"], "up": [1.0, 1e-40]})
    assert failures([problem], cupy_backend, device) == []


@pytest.mark.parametrize("dtype", STORAGES)
@pytest.mark.parametrize("op", ["matmul", "matmul.backward"])
def test_two_matrices_go_to_cublas_in_their_own_dtype(op, dtype, device):
    for layout, flip_a, flip_b in zip(LAYOUTS, [False, False, True, True] * 2, [False, True] * 4, strict=True):
        shapes = {"a": [5, 3] if flip_a else [3, 5], "b": [4, 5] if flip_b else [5, 4]}
        problem = problem_of(op=op, dtype=dtype, layout=layout, transpose_a=flip_a, transpose_b=flip_b, **shapes)
        result = judge(problem, cupy_backend, device)
        assert (result.status, result.ran) == (Status.PASS, f"cupy.matmul on {dtype} (cublasGemmEx)"), result.reason


@pytest.mark.parametrize(("a", "b"), [([2, 3, 5], [5, 4]), ([1, 5], [5, 1]), ([3, 0], [0, 4])])
def test_other_products_are_widened(a, b, device):
    result = judge(problem_of(op="matmul", a=a, b=b, dtype="bfloat16"), cupy_backend, device)
    assert (result.status, result.ran) == (Status.PASS, "cupy array code for matmul")


def test_a_wrong_element_is_located_on_the_device(device, all_on_device):
    backend = Backend("faulty", arrays="cupy")

    @backend.kernel("tanh")
    def tanh(x, *, out):
        out[:-1] = np.tanh(x[:-1])
        out[40, 3] = 7

    result = judge(problem_of(op="tanh", x=[64, 16]), backend, device)
    assert result.faults == [Fault.WRONG_VALUE, Fault.UNWRITTEN_OUTPUT]
    assert result.mismatch["region"] == [[40, 63], [0, 15]]


@pytest.mark.parametrize(
    "case", [{"op": "softmax", "x": [64, 16]}, {"op": "matmul.backward", "a": [64, 8], "b": [8, 16]}], ids=str
)
def test_the_host_spot_check_catches_a_faulty_device(device, all_on_device, case):
    upload = device.to_gpu
    device.to_gpu = lambda host: upload(host) * (1 + 1e-9)
    result = judge(problem_of(**case), cupy_backend, device)
    assert result.status is Status.ERROR
    assert "differs between GPU and host" in result.reason


def test_the_host_spot_check_accepts_ties_among_flushed_subnormals(device, all_on_device):
    row = [1e-40, 0.0, -1.0, -1.0]
    problem = problem_of(op="max_pool2d.backward", x=[2, 1, 1, 4], kernel=[1, 4], data={"x": row * 2})
    assert failures([problem], array_code, device) == []


def test_a_workspace_that_cannot_fit_is_skipped(device):
    backend, device.free_bytes = Backend("greedy", arrays="cupy"), lambda: 2**26
    backend.kernel("tanh", workspace=lambda **_: 2**26)(lambda x, *, workspace: np.tanh(x))
    result = judge(problem_of(op="tanh", x=[4]), backend, device)
    assert result.status is Status.SKIPPED
    assert "of GPU memory" in result.reason


def test_array_code_whose_temporaries_cannot_fit_is_skipped(cupy, device):
    def full(*_):
        raise cupy.cuda.memory.OutOfMemoryError(2**36, 2**34)

    device.xp.full = full
    result = judge(problem_of(op="conv2d", x=[1, 1, 4, 4], w=[1, 1, 3, 3]), cupy_backend, device)
    assert result.status is Status.SKIPPED
    assert "Out of memory allocating" in result.reason


@pytest.mark.parametrize(
    "misuse",
    [
        np.asarray,
        np.ascontiguousarray,
        lambda x: x + np.ones(3),
        lambda x: np.where(np.ones(3, bool), x, x),
        lambda x: np.sum(x, initial=1),
        lambda x: x.max(initial=1),
        lambda x: np.exp(x, where=True),
        lambda x: np.spacing(x),
    ],
)
def test_the_stand_in_refuses_what_cupy_refuses(misuse, device):
    misuse(np.ones(3))
    with pytest.raises(TypeError):
        misuse(device.upload(np.ones(3)))


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2"])
def test_float8_is_cast_by_table_just_as_numpy_casts_it(dtype, device):
    every = np.arange(256, dtype=np.uint8).view(dtype).astype(np.float32)
    ties = (every[:-1] + every[1:]) / 2
    values = np.concatenate([every, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), every * 3])
    stored = device.upload(np.zeros(values.shape, dtype))
    dtypes.store(device.xp, [stored], device.upload(values))
    widened = dtypes.widened(device.xp, stored, np.float32)
    np.testing.assert_array_equal(device.download(widened), values.astype(dtype).astype(np.float32))
