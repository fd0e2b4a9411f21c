import numpy as np
import pytest

from opsuite.backends import load_built_in
from opsuite.cases.case import parse_case
from opsuite.runner import Options, Runner
from tests.opsuite.pytorch_faults import (
    corrupts_the_heap,
    gelu_loses_infinity,
    int_mm_writes_nothing,
    known_fault,
    transposed_convolution_loses_its_gradient,
)
from tests.opsuite.support import backend_of, judge, sample, swept

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")
F = torch.nn.functional

the_examined_pytorch = pytest.mark.skipif(not torch.__version__.startswith("2.13."), reason="describes PyTorch 2.13")


@pytest.fixture(scope="module")
def run_on_cpu():
    with Runner(env={"CUDA_VISIBLE_DEVICES": ""}) as runner:
        yield lambda case: runner.run(case, "torch", Options(timing=False))[0]


@the_examined_pytorch
def test_pytorch_passes_the_edge_suite_but_for_its_own_faults(run_on_cpu):
    results = [(case, run_on_cpu(case)) for case in sample(swept("edge", 400), 1200) if not corrupts_the_heap(case)]
    assert {c.label: r.reason for c, r in results if r.status.went_wrong and not known_fault(c)} == {}
    assert sum(result.status == "pass" for _, result in results) > 0.9 * len(results)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "tf32", "float32", "float64"])
def test_gelu_fails_just_where_pytorch_alone_turns_infinity_into_nan(run_on_cpu, dtype):
    result = run_on_cpu(parse_case({"op": "gelu", "x": [2, 8, 5, 7], "values": "special", "dtype": dtype}))
    assert result.status == ("fail" if gelu_loses_infinity(dtype) else "pass")


@pytest.mark.parametrize(
    ("case", "implementation"),
    [
        ({"op": "conv2d", "x": [4, 8, 16, 16], "w": [8, 8, 3, 3], "dtype": "float64"}, "slow_conv2d"),
        ({"op": "conv2d.wgrad", "x": [4, 8, 16, 16], "w": [8, 8, 3, 3], "dtype": "float64"}, "Slow2d"),
        ({"op": "attention", "q": [1, 2, 8, 16], "k": [1, 2, 8, 16]}, "flash_attention_for_cpu"),
        ({"op": "attention", "q": [1, 2, 8, 16], "k": [1, 2, 8, 16], "layout": "strided"}, "attention_math"),
    ],
)
def test_ran_names_the_implementation_and_the_device_is_recorded(run_on_cpu, case, implementation):
    result = run_on_cpu(parse_case(case))
    assert implementation in result.ran
    assert (result.device[:5], result.env["torch"]) == ("CPU: ", torch.__version__)


@pytest.mark.parametrize(
    ("library", "kernel", "transform"),
    [
        ("Cudnn", "void fft2d_r2c_32x32<float, false, 1u, false>(float2*, float const*)", True),
        ("Cudnn", "void DSE::regular_fft_pad<0, 1, 128, 16, 32, 1, float, float, float2>(float2*, float*)", True),
        ("Cudnn", "void cask__5x_cudnn::generateWinogradTilesKernel<0, float, float>()", True),
        ("CudnnTranspose", "ampere_scudnn_winograd_128x128_ldg1_ldg4_relu_tile148t_nt_v1", True),
        ("Cudnn", "sm90_xmma_fprop_implicit_gemm_f32f32_tf32f32_f32_nhwckrsc_nhwc", False),
        ("CudaDepthwise2d", "fft2d_r2c_32x32", False),
    ],
)
def test_a_convolution_is_a_transform_where_cudnn_launched_one(monkeypatch, library, kernel, transform):
    """The profiler's answer is a stand-in, since it needs a GPU."""
    monkeypatch.setattr("opsuite.backends.torch_calls._convolution_library", lambda problem: library)
    monkeypatch.setattr("opsuite.backends.torch_calls._kernels_of", lambda launch: ["nchwToNhwcKernel", kernel])
    result = judge(load_built_in("torch"), {"op": "conv2d", "x": [1, 2, 5, 5], "w": [2, 2, 3, 3]})
    assert (result.status, result.transform) == ("pass", transform)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_guards_work_on_tensors_too(dtype):
    def overruns(x, *, out):
        out.copy_(x.relu())
        out.as_strided((len(out) + 1,), (1,))[-1] = 0

    assert judge(backend_of("relu", overruns, "torch"), {"op": "relu", "x": [9], "dtype": dtype}).faults == [
        "out_of_bounds"
    ]


def test_a_kernel_cannot_answer_with_another_librarys_array():
    result = judge(backend_of("relu", lambda x: np.maximum(x.numpy(), 0), "torch"), {"op": "relu", "x": [9]})
    assert (result.status, "returned a numpy.ndarray" in result.reason) == ("error", True)


@the_examined_pytorch
class TestPytorchsOwnFaults:
    """Each fault of pytorch_faults.py, with PyTorch alone and an answer that needs no reference."""

    def test_max_pooling_points_its_gradient_outside_the_image(self):
        _, index = F.max_pool2d(torch.zeros(1, 1, 2, 2), 2, stride=1, padding=1, dilation=3, return_indices=True)
        assert index.item() >= 4

    def test_opwatch_fails_int_mm_just_where_it_writes_nothing(self, run_on_cpu):
        result = run_on_cpu(parse_case({"op": "scaled_mm", "a": [16, 1], "b": [16, 1], "quant_dtype": "int8"}))
        assert result.status == ("fail" if int_mm_writes_nothing() else "pass")

    def test_opwatch_fails_a_transposed_convolution_just_where_it_loses_its_gradient(self, run_on_cpu):
        shapes = {"x": [1, 1, 1, 1, 1], "w": [1, 1, 5, 1, 5], "stride": [3, 2, 3], "padding": [2, 0, 2]}
        case = parse_case({"op": "conv_transpose3d.dgrad", "dtype": "bfloat16", "layout": "channels_last"} | shapes)
        assert run_on_cpu(case).status == ("fail" if transposed_convolution_loses_its_gradient() else "pass")

    def test_the_size_of_a_pooling_window_overflows_float16(self):
        x = torch.zeros(1, 1, 1, 70_000, dtype=torch.float16, requires_grad=True)
        y = F.adaptive_avg_pool2d(x, (2, 1))
        assert not torch.autograd.grad(y, x, torch.full_like(y, 35_000))[0].any()  # 2 × 35,000 / 70,000

    def test_attention_turns_nan_into_zero(self):
        keys = torch.ones(1, 1, 4, 16)
        assert F.scaled_dot_product_attention(torch.full((1, 1, 1, 16), torch.nan), keys, keys).eq(0).all()

    def test_convolution_gradients_add_up_in_16_bits(self, monkeypatch):
        monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # as on CPUs without 16-bit instructions
        batch, row = torch.ones(4096, 1, 1, 1).half(), torch.ones(1, 1, 4096).half()
        assert torch.nn.grad.conv2d_weight(batch, (1, 1, 1, 1), batch).item() == 2048  # 4,096 ones
        assert torch.nn.grad.conv1d_input((1, 1, 8191), row, row).max().item() == 2048

    def test_3d_adaptive_pooling_adds_up_in_16_bits(self):
        assert F.adaptive_avg_pool3d(torch.ones(1, 1, 16, 16, 16).bfloat16(), 2).unique().item() == 0.5

    def test_layer_and_group_norm_keep_their_mean_in_16_bits(self):
        x, ones = torch.tensor([[1000, 1000, 1000, 1004]]).bfloat16(), torch.ones(4).bfloat16()
        assert torch.native_layer_norm(x, (4,), ones, ones, 1e-5)[1].item() == 1000  # the gradient needs 1,001
        assert torch.native_group_norm(x, ones, ones, 1, 4, 1, 1, 1e-5)[1].item() == 1000

    def test_group_norm_loses_its_variance_in_channels_last(self):
        x = 1000 + torch.randn(2, 32, 32, 32, generator=torch.Generator().manual_seed(0))
        plain, last = (F.group_norm(t, 8).std() for t in (x, x.contiguous(memory_format=torch.channels_last)))
        assert abs(plain - 1) < 0.001
        assert not abs(last - 1) < 0.05

    def test_batch_norms_gradient_is_worse_on_strided_input(self):
        generator = torch.Generator().manual_seed(0)
        x, dy = (torch.randn(4, 16, 5, 6, generator=generator).half()[..., ::2] for _ in range(2))

        def gradient(x):
            ones = torch.ones(16, dtype=torch.promote_types(x.dtype, torch.float32))
            return torch.autograd.grad(
                F.batch_norm(x.requires_grad_(), None, None, ones, ones, True), x, dy.contiguous().to(x)
            )[0]

        exact = gradient(x.double())
        packed, strided = (((gradient(t) - exact) / exact).abs().max() for t in (x.contiguous(), x))
        assert packed < 0.001 < 0.05 < strided

    def test_the_mean_loss_overflows_float16(self):
        assert F.cross_entropy(torch.zeros(4, 3, 129, 129).half(), torch.zeros(4, 129, 129).long()).isnan()  # log 3
        assert F.cross_entropy(torch.zeros(2**15, 8).half(), torch.zeros(2**15).long()).isinf()  # log 8
