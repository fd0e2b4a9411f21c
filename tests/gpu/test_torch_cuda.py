"""`assert_correct` on CUDA tensors, where PyTorch takes other paths than on the CPU."""

import pytest

from opwatch import assert_correct, run_suite
from tests.opsuite.pytorch.ops.test_shortcuts import PLUGIN, VERDICTS

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")
functional = torch.nn.functional

pytestmark = pytest.mark.gpu


@pytest.fixture(autouse=True)
def _on_cuda():
    if not torch.cuda.is_available():
        pytest.skip("needs PyTorch with CUDA")
    torch.manual_seed(0)


def randn(*shapes, dtype=torch.float32):
    return [torch.randn(shape, dtype=dtype, device="cuda") for shape in shapes]


def in_float64(function):
    def kernel(*tensors):
        results = function(*(tensor.detach().double().requires_grad_(tensor.requires_grad) for tensor in tensors))
        return torch.utils._pytree.tree_map(lambda result: result.to(tensors[0].dtype), results)

    return kernel


def assert_only_right_kernels_pass(reference, *tensors, error=0.01):
    def off(*tensors):
        return torch.utils._pytree.tree_map(lambda result: result * (1 + error), reference(*tensors))

    assert_correct(reference, reference, *tensors)
    assert_correct(in_float64(reference), reference, *tensors)
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(off, reference, *tensors)


def test_grouped_query_attention():
    def attend(q, k, v):
        return functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)

    tensors = randn((2, 8, 64, 64), (2, 2, 64, 64), (2, 2, 64, 64), dtype=torch.bfloat16)
    assert_only_right_kernels_pass(attend, *tensors, error=0.1)


def test_attention_aligned_to_the_last_key():
    from torch.nn.attention.bias import causal_lower_right

    def attend(q, k, v):
        return functional.scaled_dot_product_attention(q, k, v, causal_lower_right(16, 48))

    assert_only_right_kernels_pass(
        attend, *randn((2, 4, 16, 64), *[(2, 4, 48, 64)] * 2, dtype=torch.float16), error=0.05
    )


def test_a_product_with_a_wider_result():
    def reference(a, b):
        return torch.bmm(a, b, out_dtype=torch.float32)

    a, b = randn((2, 16, 64), (2, 64, 24), dtype=torch.bfloat16)
    assert_correct(lambda a, b: a.float() @ b.float(), reference, a, b)
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(lambda a, b: (a @ b).float(), reference, a, b)


def test_a_convolution_may_round_before_it_adds_the_bias():
    tensors = randn((2, 8, 16, 16), (8, 8, 3, 3), (8,), dtype=torch.bfloat16)

    def in_two_steps(x, w, bias):
        return in_float64(functional.conv2d)(x, w) + bias[:, None, None]

    assert_correct(in_two_steps, functional.conv2d, *tensors)
    assert_only_right_kernels_pass(functional.conv2d, *tensors, error=0.05)


@pytest.mark.parametrize(
    "reference",
    [
        lambda x: x - torch.tensor(3.0).log(),
        lambda x: torch.tensor(3.0).log() * x,
        lambda x: x / torch.tensor(3.0).sqrt(),
        lambda x: torch.where(x > torch.tensor(0.3).exp(), x, torch.tensor(3.0).log()),
        lambda x: torch.maximum(x, torch.tensor(0.3).log()),
    ],
)
def test_a_cpu_scalar_beside_cuda_tensors(reference):
    assert_only_right_kernels_pass(reference, *randn((4, 33)))


def with_gradients(function):
    def both(*tensors):
        leaves = [tensor.detach().requires_grad_() for tensor in tensors]
        outputs = torch.utils._pytree.tree_leaves(function(*leaves))
        return *outputs, *torch.autograd.grad(outputs, leaves, [output.detach().cos() for output in outputs])

    return both


def test_the_fused_recurrent_cells():
    def lstm(x, h, c, *weights):
        return torch.lstm_cell(x, (h, c), *weights)

    def weights(gates):
        return [tensor / 4 for tensor in randn((gates * 8, 6), (gates * 8, 8), (gates * 8,), (gates * 8,))]

    assert_only_right_kernels_pass(with_gradients(lstm), *randn((3, 6), (3, 8), (3, 8)), *weights(4))
    assert_only_right_kernels_pass(with_gradients(torch.gru_cell), *randn((3, 6), (3, 8)), *weights(3))


@pytest.mark.parametrize("layer", ["LSTM", "GRU"])
def test_a_recurrent_layer_that_runs_on_cudnn(layer):
    module = getattr(torch.nn, layer)(6, 8).cuda().requires_grad_(False)
    assert_correct(module, module, *randn((5, 3, 6)))


def test_what_pytorch_hands_to_cudnn():
    def sample(x, grid):
        return functional.grid_sample(x, grid.tanh(), align_corners=True)

    def normalise(x, weight, bias):
        return functional.batch_norm(x, None, None, weight, bias, training=True)

    assert_only_right_kernels_pass(sample, *randn((2, 3, 8, 8), (2, 5, 5, 2)), error=0.1)
    assert_only_right_kernels_pass(normalise, *randn((4, 3, 8, 8), (3,), (3,)))


def test_the_callers_tf32_setting_changes_no_verdict_and_is_kept():
    a, b, x, w = randn((128, 256), (256, 128), (4, 64, 16, 16), (64, 64, 3, 3))
    torch.backends.cuda.matmul.allow_tf32 = True
    try:
        assert_correct(torch.matmul, lambda a, b: (a[..., None] * b).sum(1), a, b)
        assert_correct(functional.conv2d, lambda x, w: functional.conv3d(x[:, :, None], w[:, :, None])[:, :, 0], x, w)
        assert (torch.backends.cuda.matmul.allow_tf32, torch.backends.cudnn.allow_tf32) == (True, True)
    finally:
        torch.backends.cuda.matmul.allow_tf32 = False


def test_an_overrun_of_an_allocated_output_is_seen():
    def kernel(x):
        y = torch.empty_like(x)
        y.as_strided((34,), (1,)).fill_(1)
        return torch.mul(x, 2, out=y)

    with pytest.raises(AssertionError, match="out_of_bounds"):
        assert_correct(kernel, lambda x: x * 2, *randn((33,)))


def test_an_autotuned_kernel_is_tuned_unwatched_in_little_memory():
    triton = pytest.importorskip("triton", reason="needs Triton")
    from tests.gpu.triton_kernels import doubled

    watched = []
    configs = [
        triton.Config({"BLOCK": 2**power}, pre_hook=lambda _: watched.append(torch._C._len_torch_dispatch_stack()))
        for power in range(5, 11)
    ]
    tuned = triton.autotune(configs, key=[])(doubled)

    def kernel(x):
        y = torch.empty_like(x)
        tuned[lambda meta: (triton.cdiv(x.numel(), meta["BLOCK"]),)](x, y, x.numel())
        return y

    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    assert_correct(kernel, lambda x: x * 2, *randn((5000,)))
    assert torch.cuda.max_memory_allocated() - before < 600 * 2**20  # the tuner's buffer, and one that we guarded
    assert 0 < sum(watched) <= 5 < len(watched)  # the launch before the tuner starts timing, and the later calls


def test_a_modules_weights_buffers_and_gradients():
    def layers(momentum=0.1):
        return torch.nn.Sequential(torch.nn.Linear(16, 8), torch.nn.BatchNorm1d(8, momentum=momentum)).cuda()

    ours, theirs, (x,) = layers(), layers(), randn((32, 16))
    assert_correct(ours, theirs, x)
    with pytest.raises(AssertionError, match="running_mean"):
        assert_correct(layers(0.5), theirs, x)
    ours[1].register_full_backward_hook(lambda module, dx, dy: (dx[0] * 1.1,))
    with pytest.raises(AssertionError, match=r"in the backward pass, .* of d0.weight"):
        assert_correct(ours, theirs, x)


def test_a_shortcut_fails_or_saves_nothing():
    results = run_suite([{"op": "tanh_matmul", "n": 300}], "mine", plugins=[PLUGIN], all_plans=True)
    assert {result.variant: result.faults for result in results[1:]} == VERDICTS
    assert {result.device_kind for result in results} == {"gpu"}


def test_a_sliced_reference_is_compared_on_the_device(monkeypatch):
    from opsuite.pytorch.tracing import outputs
    from tests.opsuite.pytorch.tracing.verdicts import slice_finely

    def reference(q, k, v):
        return torch.nn.functional.scaled_dot_product_attention(q.tanh(), k, v, is_causal=True)

    def wrong_at_the_end(q, k, v):
        y = reference(q, k, v)
        y[-1, -1, -1, -1] += 1
        return y

    fetched, on_host = [], outputs._on_host
    slice_finely(monkeypatch)
    monkeypatch.setattr(outputs, "_on_host", lambda tensor: fetched.append(tensor.numel()) or on_host(tensor))
    tensors = torch.randn(3, 1, 3, 32, 8, dtype=torch.bfloat16, device="cuda")
    assert_correct(reference, reference, *tensors)
    assert fetched == []
    with pytest.raises(AssertionError, match=r"1 of 768 elements of the output are wrong, worst at \[0, 2, 31, 7\]"):
        assert_correct(wrong_at_the_end, reference, *tensors)
    assert 0 < max(fetched) < 768
