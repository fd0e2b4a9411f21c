"""`capture` on a model whose tensors are on CUDA, where PyTorch calls other operators than on the CPU."""

from functools import partial

import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from opsuite.cases.suites import read_suite
from opwatch import capture

nn, F = torch.nn, torch.nn.functional

pytestmark = pytest.mark.gpu


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.toml"


def rand(*shape, dtype=torch.float32):
    return torch.randn(shape, dtype=dtype, device="cuda", requires_grad=True)


def cases(captured, op=""):
    wanted = (case for case in captured.cases if case["op"].startswith(op))
    return [{key: value for key, value in case.items() if key not in ("calls", "source")} for case in wanted]


def test_a_training_step_gives_a_suite_with_its_gradients(path):
    """Autograd runs a CUDA model's backward pass on a thread of its own."""
    layers = (
        nn.Conv2d(3, 8, 3, bias=False),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(72, 5),
    )
    model, x, labels = nn.Sequential(*layers).cuda(), rand(2, 3, 8, 8), torch.tensor([0, 4], device="cuda")
    with capture(path) as captured:
        F.cross_entropy(model(x), labels).backward()
    ops = {case["op"] for case in captured.cases}
    assert {"conv2d", "conv2d.dgrad", "conv2d.wgrad"} <= ops
    assert {op + kind for op in ("batch_norm", "relu", "max_pool2d") for kind in ("", ".backward")} <= ops
    assert len(read_suite(path)) == len(captured.cases)


@pytest.mark.parametrize(("conv", "matmul"), [("tf32", "float32"), ("float32", "tf32")])
def test_tf32_follows_pytorchs_settings(path, request, conv, matmul):
    for library, dtype in ((torch.backends.cudnn, conv), (torch.backends.cuda.matmul, matmul)):
        request.addfinalizer(partial(setattr, library, "allow_tf32", library.allow_tf32))
        library.allow_tf32 = dtype == "tf32"
    x, w, a, b = rand(1, 2, 4, 4), rand(3, 2, 1, 1), rand(2, 3), rand(3, 4)
    with capture(path) as captured:
        F.conv2d(x, w).relu()
        torch.mm(a, b)
    assert [case.get("dtype", "float32") for case in captured.cases] == [conv, "float32", matmul]


def test_cudnns_batch_norm(path):
    x, norm = rand(2, 3, 4, 8, dtype=torch.float16), nn.BatchNorm2d(3, eps=1e-3).cuda()
    with capture(path) as captured:
        y = norm(x)
        y.backward(x.detach())
        norm.eval()(x)
    shared = {"x": [2, 3, 4, 8], "eps": 1e-3, "dtype": "float16"}
    assert y.grad_fn.name() == "CudnnBatchNormBackward0"
    expected = [{"op": f"batch_norm{kind}", **shared} for kind in ("", ".backward", ".inference")]
    assert cases(captured, "batch_norm") == expected


def test_the_fused_rms_norm(path):
    x, weight = rand(2, 8, dtype=torch.bfloat16), rand(8, dtype=torch.bfloat16)
    with capture(path) as captured:
        y = F.rms_norm(x, [8], weight)
        y.backward(x.detach())
    shared = {"x": [2, 8], "eps": torch.finfo(torch.float32).eps, "dtype": "bfloat16"}
    assert y.grad_fn.name() == "FusedRmsNormBackward0"
    assert cases(captured) == [{"op": "rms_norm", **shared}, {"op": "rms_norm.backward", **shared}]


ATTENTION = {"q": [2, 4, 16, 64], "k": [2, 4, 32, 64], "dtype": "float16"}


def queries_and_keys():
    return (rand(2, length, 4, 64, dtype=torch.float16).transpose(1, 2) for length in (16, 32))


@pytest.mark.parametrize("kernel", ["FLASH_ATTENTION", "EFFICIENT_ATTENTION", "CUDNN_ATTENTION"])
def test_each_fused_attention(path, kernel):
    q, k = queries_and_keys()
    with sdpa_kernel(getattr(SDPBackend, kernel)), capture(path) as captured:
        F.scaled_dot_product_attention(q, k, k).backward(q.detach())
    assert cases(captured, "attention") == [{"op": "attention", **ATTENTION}, {"op": "attention.backward", **ATTENTION}]


def test_flash_attention_aligns_its_mask_to_the_last_key(path):
    q, k = queries_and_keys()
    with capture(path) as captured:
        torch.ops.aten._scaled_dot_product_flash_attention(q, k, k, 0.0, True)
    assert cases(captured) == [{"op": "attention", **ATTENTION, "causal": True, "align": "bottom_right"}]


def test_attention_with_dropout_is_left_out(path):
    q, k = queries_and_keys()
    with capture(path) as captured:
        F.scaled_dot_product_attention(q, k, k, dropout_p=0.1)
    assert [unmapped.reason for unmapped in captured.unmapped if not unmapped.partly] == ["it has dropout"]
