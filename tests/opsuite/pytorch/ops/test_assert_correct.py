"""What `assert_correct` does with arguments, memory and errors. tests/opsuite/pytorch/tracing tests its bounds."""

import ctypes
import subprocess
import sys
import traceback
import weakref

import numpy as np
import pytest

import opsuite
import opwatch
from opsuite.devices import open_device
from opsuite.judging.guards import Fill, GuardedAllocation, GuardedAllocator
from opsuite.numerics.dtypes import DTYPES
from opsuite.spec.placement import Placement
from opwatch import ReferenceFailed, assert_correct

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def add_norm(x, residual, weight):
    residual += x
    wide = residual.float()
    return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype) * weight


def fused_add_norm(x, residual, weight):
    wide = residual.double() + x.double()
    residual.copy_(wide)
    return torch.nn.functional.rms_norm(wide, wide.shape[-1:], weight.double(), 1e-6).to(x.dtype)


def add_norm_inputs(dtype=torch.bfloat16):
    return [torch.randn(shape, dtype=dtype) for shape in ((7, 96), (7, 96), (96,))]


def double(x):
    return x * 2


def test_importing_it_needs_neither_pytorch_nor_the_service():
    program = "import opwatch, sys; print(sorted({'torch', 'app', 'pytest', 'pydantic'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
    assert all(getattr(opwatch, name) is getattr(opsuite, name) for name in opsuite.__all__)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
def test_an_in_place_kernel_passes_and_the_callers_state_is_as_it_was(dtype):
    inputs = add_norm_inputs(getattr(torch, dtype))
    before, generator = [tensor.clone() for tensor in inputs], torch.get_rng_state()
    assert_correct(fused_add_norm, add_norm, *inputs, mutates=("residual",))
    assert all(map(torch.equal, inputs, before))
    assert torch.equal(generator, torch.get_rng_state())


def test_a_kernel_that_forgets_to_write_back_fails():
    with pytest.raises(AssertionError, match=r"fails with wrong_value: .* elements of residual are wrong"):
        assert_correct(
            lambda x, r, w: fused_add_norm(x, r.clone(), w), add_norm, *add_norm_inputs(), mutates="residual"
        )


def overrun(offset):
    def kernel(x):
        y = torch.mul(x, 2, out=torch.empty_like(x))
        ctypes.memset(y.data_ptr() + offset * y.element_size(), 0, y.element_size())
        return y

    return kernel


def all_but_the_last(x):
    y = x.new_empty(x.shape)
    y[:-1] = x[:-1] * 2
    return y


def reads_past_its_end(x):
    return x * 2 + 0 * x.as_strided((1,), (1,), x.storage_offset() + x.numel())


@pytest.mark.parametrize(
    ("kernel", "fault"),
    [
        (lambda x: x.double() * 2, "wrong_dtype: the output is float64, not float32"),
        (lambda x: x[None] * 2, "wrong_shape"),
        (lambda x: None, "wrong_shape: gave 0 output"),
        (lambda x: x.mul_(2), "input_modified: changed 33 element.s. of its input x"),
        (overrun(33), "out_of_bounds: wrote 1 element.s. outside a tensor from torch.empty_like"),
        (overrun(-1), "out_of_bounds"),
        (all_but_the_last, "unwritten_output: 1 of 33"),
        (reads_past_its_end, "wrong_value, out_of_bounds"),
    ],
)
def test_each_fault_is_named(kernel, fault):
    with pytest.raises(AssertionError, match=f"fails with {fault}"):
        assert_correct(kernel, double, torch.randn(33))


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint8"])
def test_an_allocated_integer_output_must_be_written(dtype):
    x = torch.full((33,), 45, dtype=getattr(torch, dtype))  # twice that is the poison of one byte
    assert_correct(double, double, x)
    with pytest.raises(AssertionError, match="fails with unwritten_output"):
        assert_correct(all_but_the_last, double, x)


def test_a_guarded_allocation_behaves_as_any_new_tensor():
    def kernel(x):
        y, zeros = torch.empty(33), torch.zeros(3, 11).t().clone()
        assert (y.storage_offset(), y._base, zeros.stride(), zeros.sum().item()) == (0, None, (1, 11), 0)
        for _ in range(50):
            torch.empty(5)
        return torch.mul(x, 2, out=torch.empty(0)) + y.zero_()

    assert_correct(kernel, double, torch.randn(33))


def test_a_kernel_is_also_judged_while_nothing_watches_it():
    def kernel(x):
        return x * (2 if torch._C._len_torch_dispatch_stack() else 3)

    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(kernel, double, torch.randn(33))


def test_a_compiled_kernel_is_judged_as_compiled():
    miscompiled = torch.compile(lambda x: x * 2, backend=lambda graph, inputs: lambda x: (x * 3,))
    with pytest.raises(AssertionError, match="fails with wrong_value: 33 of 33"):
        assert_correct(miscompiled, double, torch.randn(33))


def test_arguments_reach_the_kernel_as_the_caller_gave_them():
    base, seen = torch.randn(4, 30), set()
    q, shared = base[:, 3:13], torch.randn(10).expand(4, 10)

    def reference(q, pair, name, *, scale, nothing=None):
        seen.add((q.stride(), pair[0].stride(), pair[0] is pair[1], name, scale, nothing))
        return {"sum": q + pair[0] * scale, "none": None, "count": q.numel()}

    def kernel(q, *args, **kwargs):
        assert q.data_ptr() % 256 == 12
        return reference(q, *args, **kwargs)

    assert_correct(kernel, reference, q, [shared, shared], "text", scale=0.5)
    assert seen == {((30, 1), (0, 1), True, "text", 0.5, None)}


def test_complex_float8_bool_and_empty_tensors_pass_through():
    def reference(z, narrow, mask, empty, scalar):
        return z * z, narrow.float().where(mask, scalar), ~mask, empty + 1

    narrow = torch.randn(5).to(torch.float8_e4m3fn)
    arguments = torch.randn(5, dtype=torch.complex64), narrow, torch.rand(5) > 0.5, torch.ones(0, 3), torch.tensor(2.0)
    assert_correct(reference, reference, *arguments)
    with pytest.raises(AssertionError, match="output 0"):
        assert_correct(lambda z, *rest: reference(z.conj(), *rest), reference, *arguments)


def test_a_module_and_a_built_in_function_are_references():
    layer = torch.nn.Linear(16, 8)
    assert_correct(lambda x: x @ layer.weight.t() + layer.bias, layer, torch.randn(3, 16))
    assert_correct(lambda a, b: (a[..., None] * b).sum(1), torch.matmul, torch.randn(3, 16), torch.randn(16, 5))


def test_a_gradient_is_checked_after_an_untimed_forward_pass():
    def reference(x, dy):
        x.sigmoid().backward(dy)
        return x.grad

    def prepare(x, dy, slip=0):
        y = x.detach().sigmoid()
        return lambda: dy * y * (1 - y + slip)

    x, dy = torch.randn(50, requires_grad=True), torch.randn(50)
    assert_correct(reference, reference, x, dy)
    assert_correct(prepare, reference, x, dy, setup=True)
    assert x.grad is None
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(lambda x, dy: prepare(x, dy, 1e-4), reference, x, dy, setup=True)


def test_what_the_kernel_raises_comes_with_its_own_traceback():
    def kernel(x):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine") as raised:
        assert_correct(kernel, double, torch.randn(3))
    assert traceback.extract_tb(raised.tb)[-1].name == "kernel"


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (lambda x: x[7], "the reference raised IndexError"),
        (lambda x: x.mul_(2), "the reference changes x; if the kernel may too, name it in `mutates`"),
        (lambda x: None, "nothing is checked"),
    ],
)
def test_a_broken_reference_is_the_references_error(reference, message):
    with pytest.raises(ReferenceFailed, match=message):
        assert_correct(double, reference, torch.randn(3))


def test_mistakes_in_the_call_are_named():
    with pytest.raises(ValueError, match=r"mutates names 'residue', but .* are x, residual, weight"):
        assert_correct(fused_add_norm, add_norm, *add_norm_inputs(), mutates=("residue",))
    with pytest.raises(TypeError, match="needs PyTorch tensors"):
        assert_correct(double, double, 3)


def test_a_tolerance_serves_where_no_bound_can_be_derived():
    x = torch.randn(4, 4) + 4 * torch.eye(4)

    def solved(x):
        return torch.linalg.solve(x, torch.eye(4))

    def by_svd(x):
        u, s, vh = torch.linalg.svd(x)
        return vh.T / s @ u.T

    with pytest.raises(ReferenceFailed, match="linalg_svd"):
        assert_correct(solved, by_svd, x)
    assert_correct(solved, by_svd, x, rtol=1e-4, atol=1e-6)
    assert_correct(solved, by_svd, x, compare=torch.testing.assert_close)
    with pytest.raises(AssertionError, match=r"a custom tolerance \(compared by assert_close\).*not close"):
        assert_correct(lambda x: solved(x).t(), by_svd, x, compare=torch.testing.assert_close)


def test_an_array_that_the_kernel_dropped_is_inspected_and_freed_before_the_next(monkeypatch):
    alive, most = weakref.WeakSet(), []
    create = GuardedAllocation.__init__
    monkeypatch.setattr(GuardedAllocation, "__init__", lambda self, *args: create(self, *args) or alive.add(self))

    def kernel(x):
        for step in range(40):
            scratch = torch.empty(100)
            if step == 3 and alive:
                ctypes.memset(scratch.data_ptr() - 4, 0, 4)
            del scratch
            most.append(len(alive))
        return x * 2

    with pytest.raises(AssertionError, match=r"out_of_bounds: wrote 1 element.s. outside a tensor from torch.empty$"):
        assert_correct(kernel, double, torch.randn(33))
    assert max(most) == 1


def test_the_guards_round_held_arrays_are_bounded_in_bytes():
    allocator = GuardedAllocator(open_device("torch", "cpu"), Fill.POISON)
    held = [allocator(Placement("y", (2**24,), np.dtype(np.uint8), (1,))) for _ in range(12)]
    assert [each.guard_bytes for each in held] == [2**24] * 8 + [2**14] * 4
    held[0].drop()
    held[1].drop()
    assert allocator(Placement("y", (2**24,), np.dtype(np.uint8), (1,))).guard_bytes == 2**24
    assert allocator.finish() == {}


def test_a_kernel_that_times_itself_is_watched_only_until_then(monkeypatch):
    monkeypatch.setattr(torch.cuda.Event, "__new__", staticmethod(lambda cls, enable_timing=False: None))
    watched = []

    def kernel(x):
        torch.cuda.Event()
        before = torch._C._len_torch_dispatch_stack()
        torch.cuda.Event(enable_timing=True)
        watched.append((before, torch._C._len_torch_dispatch_stack()))
        return x * 2

    assert_correct(kernel, double, torch.randn(33))
    assert watched == [(1, 0)] * 4 + [(0, 0)]


def test_a_flop_count_never_fails_a_check(monkeypatch):
    from torch.utils.flop_counter import flop_registry

    monkeypatch.setitem(flop_registry, torch.ops.aten.mm, lambda *args, **kwargs: 1 / 0)
    assert_correct(torch.mm, torch.mm, torch.randn(3, 4), torch.randn(4, 5))


def test_a_causal_bias_is_a_mask_in_the_reference_and_among_the_arguments():
    from torch.nn.attention.bias import causal_lower_right, causal_upper_left

    attend = torch.nn.functional.scaled_dot_product_attention
    tensors, mask = (torch.randn(1, 2, 4, 16), *torch.randn(2, 1, 2, 8, 16)), torch.ones(4, 8).tril(4).bool()
    assert_correct(lambda *qkv: attend(*qkv, mask), lambda *qkv: attend(*qkv, causal_lower_right(4, 8)), *tensors)
    assert_correct(lambda *qkv: attend(*qkv, causal_lower_right(4, 8)), lambda *qkv: attend(*qkv, mask), *tensors)
    assert_correct(lambda q, k, v, _: attend(q, k, v, mask), attend, *tensors, causal_lower_right(4, 8))
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(lambda q, k, v, _: attend(q, k, v, mask), attend, *tensors, causal_upper_left(4, 8))


def precision_settings():
    matmul, backends = torch.backends.cuda.matmul, torch.backends
    libraries = (matmul, backends.cudnn.conv, backends.mkldnn.matmul)
    return [*(library.fp32_precision for library in libraries), matmul.allow_bf16_reduced_precision_reduction]


@pytest.mark.parametrize(
    "setting",
    [
        "",
        "torch.set_float32_matmul_precision('medium')",
        "torch.backends.cuda.matmul.fp32_precision = 'tf32'",
        "torch.backends.cudnn.allow_tf32 = False",
        "monkeypatch.setitem(torch.backends.flags_frozen.__globals__, '__allow_nonbracketed_mutation_flag', False)",
    ],
)
def test_precision_is_as_under_check_and_then_as_the_caller_had_it(setting, monkeypatch):
    from opsuite.devices.torch_precision import allowing_only

    seen = []

    def kernel(x):
        seen.append(precision_settings())
        return x * 2

    with allowing_only(DTYPES["tf32"]):
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = True
        exec(setting)
        before = precision_settings()
        assert_correct(kernel, double, torch.randn(3))
        assert_correct(kernel, double, torch.randn(3), tf32=True)
        assert (seen[0], seen[-1]) == (["ieee", "ieee", "ieee", False], ["tf32", "tf32", "ieee", False])
        assert precision_settings() == before


def test_a_failure_describes_its_pattern_and_carries_the_tensors():
    def kernel(x):
        y = torch.sigmoid(x)
        y[31::32] /= 2
        return y

    x = torch.randn(100, 64, dtype=torch.bfloat16)
    with pytest.raises(AssertionError, match=r"3 whole rows, where row % 32 = 31; actual is 0.5 × expected") as raised:
        opwatch.assert_correct(kernel, torch.sigmoid, x)
    failure = raised.value
    assert (failure.output, torch.equal(failure.inputs[0], x)) == ("the output", True)
    assert torch.equal(failure.actual, kernel(x))
    torch.testing.assert_close(failure.expected, torch.sigmoid(x.float()))
