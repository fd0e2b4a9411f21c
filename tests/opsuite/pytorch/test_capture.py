import copy
import subprocess
import sys
import threading
from contextlib import nullcontext
from functools import partial

import pytest

from opsuite import InputError, capture
from opsuite.cases.case import parse_case
from opsuite.cases.suites import read_suite
from opsuite.ops import OPS
from opsuite.pytorch.capture import captured as captured_module
from tests.opsuite.support import problem_of, reference_values

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")
nn, F, aten = torch.nn, torch.nn.functional, torch.ops.aten

pytestmark = pytest.mark.filterwarnings("ignore:.*was not written", "ignore:.*nested tensors")


@pytest.fixture
def path(tmp_path):
    torch.manual_seed(0)
    return tmp_path / "model.toml"


def rand(*shape, grad=True, **options):
    return torch.randn(shape, **options).requires_grad_(grad)


def cases(captured, op=""):
    return [
        {k: v for k, v in case.items() if k not in ("calls", "source")}
        for case in captured.cases
        if case["op"].startswith(op)
    ]


def ops(captured):
    return {case["op"] for case in captured.cases}


def reasons(captured, partly=False):
    return {(u.op.removeprefix("aten::"), u.reason): u.count for u in captured.unmapped if u.partly == partly}


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 4, 3, 2, 1, bias=False), nn.MaxPool2d(3, 2, 1))
        self.block = nn.Sequential(nn.Conv2d(4, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(inplace=True))
        self.head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(), nn.Linear(4, 5))

    def forward(self, x):
        x = self.stem(x)
        return self.head(x + self.block(x))


def encoder(dropout=0.0):
    return nn.TransformerEncoderLayer(16, 2, 32, dropout, "gelu", layer_norm_eps=1e-6, batch_first=True)


MODELS = {"residual": (Residual, (2, 3, 12, 12)), "encoder": (partial(encoder, 0.1), (2, 6, 16))}


def test_check_runs_a_captured_training_step(path, check, capsys):
    residual, layer = Residual(), encoder()
    with capture(path) as captured:
        for _ in range(2):
            F.cross_entropy(residual(rand(2, 3, 12, 12, grad=False)), torch.tensor([0, 4])).backward()
        layer(rand(2, 6, 16)).square().mean().backward()

    stem = {"x": [2, 3, 12, 12], "w": [4, 3, 3, 3], "stride": 2, "padding": 1}
    block = {"x": [2, 4, 3, 3], "w": [4, 4, 3, 3], "padding": 1}
    assert cases(captured, "conv") == [
        {"op": "conv2d", **stem},
        {"op": "conv2d", **block},
        {"op": "conv2d.dgrad", **block},
        {"op": "conv2d.wgrad", **block},
        {"op": "conv2d.wgrad", **stem},
    ]
    assert {"op": "layer_norm.backward", "x": [2, 6, 16], "eps": 1e-6} in cases(captured)
    assert {"attention.backward", "cross_entropy.backward", "batch_norm.backward", "gelu.backward"} < ops(captured)
    assert reasons(captured)["pow", "opwatch has no such op"] == 2
    assert reasons(captured, partly=True)["mean", "dividing by the count"] == 1
    assert [case["calls"] for case in captured.cases if case["op"] == "conv2d"] == [2, 2]
    assert not cases(captured, "log_softmax")  # the cross-entropy's calls count its time
    assert reasons(captured, partly=True)["convolution", "adding the bias"] == 2
    assert reasons(captured, partly=True)["relu_", "working in place"] == 2
    assert not {"view", "t", "transpose", "detach", "empty", "_unsafe_view"} & {op for op, _ in reasons(captured)}
    assert "2 × aten::pow: opwatch has no such op" in capsys.readouterr().out
    assert "#       2 × aten::pow: opwatch has no such op" in path.read_text(encoding="utf-8")

    assert [case.canonical for case in read_suite(path)] == cases(captured)
    checked = check("--no-timing", suite=path, backend="numpy")
    assert [result["status"] for result in checked.results] == ["pass"] * len(captured.cases)


# Each is (op, the call, its inputs' shapes). They are written apart from the torch backend, with no default parameters.
CALLS = [
    ("conv1d", lambda x, w: F.conv1d(x, w, None, 2, 1, 2, 2), [(2, 4, 9), (6, 2, 3)]),
    ("conv2d", lambda x, w: F.conv2d(x, w, None, (2, 1), (0, 2), (1, 2), 2), [(2, 4, 7, 8), (6, 2, 3, 2)]),
    ("conv3d", lambda x, w: F.conv3d(x, w, None, [2], [1]), [(1, 2, 4, 5, 6), (3, 2, 2, 3, 2)]),
    ("conv_transpose2d", lambda x, w: F.conv_transpose2d(x, w, None, 2, 1, (1, 0), 2), [(2, 4, 3, 4), (4, 3, 3, 2)]),
    ("conv_transpose3d", lambda x, w: F.conv_transpose3d(x, w, None, 2), [(1, 2, 2, 3, 2), (2, 3, 2, 2, 3)]),
    ("max_pool2d", lambda x: F.max_pool2d(x, (3, 2), 2, 1, (1, 2), True), [(2, 3, 8, 7)]),
    ("max_pool3d", lambda x: F.max_pool3d(x, 2), [(1, 2, 4, 5, 6)]),
    ("avg_pool2d", lambda x: F.avg_pool2d(x, 3, 2, 1, True, False), [(2, 3, 8, 7)]),
    ("avg_pool3d", lambda x: F.avg_pool3d(x, (1, 2, 3), padding=(0, 1, 1)), [(1, 2, 4, 5, 6)]),
    ("softmax", lambda x: x.softmax(1), [(2, 3, 4)]),
    ("log_softmax", lambda x: x.log_softmax(0), [(2, 3, 4)]),
    ("batch_norm", lambda x, w, b: F.batch_norm(x, None, None, w, b, True, eps=0.1), [(4, 3, 2), (3,), (3,)]),
    ("layer_norm", lambda x, w, b: F.layer_norm(x, [5], w, b, 0.1), [(2, 3, 5), (5,), (5,)]),
    ("group_norm", lambda x, w, b: F.group_norm(x, 2, w, b, 0.1), [(2, 4, 3), (4,), (4,)]),
    ("adaptive_avg_pool2d", lambda x: F.adaptive_avg_pool2d(x, (3, 2)), [(2, 3, 8, 7)]),
    ("adaptive_avg_pool3d", lambda x: F.adaptive_avg_pool3d(x, 2), [(1, 2, 3, 4, 5)]),
    (
        "attention",
        partial(F.scaled_dot_product_attention, scale=0.7),
        [(2, 2, 3, 8), (2, 2, 5, 8), (2, 2, 5, 8)],
    ),
    ("gelu", partial(F.gelu, approximate="tanh"), [(3, 5)]),
    *((op, getattr(F, op), [(3, 5)]) for op in ("relu", "silu", "sigmoid", "tanh")),
    (
        "attention",
        partial(F.scaled_dot_product_attention, is_causal=True, scale=8**-0.5, enable_gqa=True),
        [(2, 4, 3, 8), (2, 2, 5, 8), (2, 2, 5, 8)],
    ),
]


def assert_case_gives(case, inputs, outputs):
    """The case's own reference, on the model's inputs, must give the model's outputs."""
    problem = problem_of(case)
    assert [placement.shape for placement in problem.inputs] == [tuple(tensor.shape) for tensor in inputs]
    assert [placement.shape for placement in problem.outputs] == [tuple(tensor.shape) for tensor in outputs]
    expected = reference_values(problem, [tensor.detach().numpy() for tensor in inputs])
    torch.testing.assert_close([torch.tensor(array) for array in expected], [tensor.double() for tensor in outputs])


@pytest.mark.parametrize(("op", "call", "shapes"), CALLS, ids=[op for op, *_ in CALLS])
def test_a_case_has_the_shapes_and_values_that_pytorch_produced(path, op, call, shapes):
    inputs = [rand(*shape, dtype=torch.float64) for shape in shapes]
    with capture(path) as captured:
        y = call(*inputs)
        gradients = torch.autograd.grad(y, inputs, dy := torch.randn_like(y))
    expected = {op: (inputs, [y])}
    if op.startswith("conv"):
        expected |= {f"{op}.dgrad": ([dy, inputs[1]], gradients[:1]), f"{op}.wgrad": ([inputs[0], dy], gradients[1:])}
    else:
        expected[f"{op}.backward"] = ([*inputs, dy], gradients)
    assert [case["op"] for case in captured.cases] == list(expected)
    for case in read_suite(path):
        assert_case_gives(case, *expected[case.op])

    with capture(path) as inferred, torch.inference_mode():
        call(*inputs)
    assert cases(inferred) == cases(captured)[:1]


ROWS, PICKS = torch.tensor([3, 0, 3]), torch.tensor([[1, 0], [4, 4]])


@pytest.mark.parametrize(
    ("op", "call", "shapes", "more_inputs"),
    [
        ("add", torch.add, [(2, 1, 4), (3, 4)], []),
        ("mul", torch.mul, [(4,), (3, 4)], []),
        ("mul", lambda x: 0.5 * x, [(3, 4)], [torch.tensor([0.5])]),
        ("linear", lambda x, w, bias: torch.addmm(bias, x, w.T.contiguous()), [(3, 4), (5, 4), (5,)], []),
        ("embedding", lambda table: F.embedding(PICKS, table), [(5, 4)], [PICKS]),
        ("embedding", lambda table: table[ROWS], [(5, 4)], [ROWS]),
        ("embedding", lambda table: table.index_select(0, ROWS), [(5, 4)], [ROWS]),
        ("gather", lambda x: x[ROWS], [(5,)], [ROWS]),
        ("gather", lambda x: x.gather(0, PICKS), [(5, 4)], [PICKS]),
        ("topk", lambda x: x.topk(2, 0), [(5, 4)], []),
        ("adaptive_avg_pool2d", lambda x: F.adaptive_avg_pool2d(x, 1), [(2, 3, 4, 5)], []),
        ("cross_entropy", lambda x: F.cross_entropy(x, ROWS, ignore_index=0), [(3, 5)], [ROWS]),
        ("attention", F.scaled_dot_product_attention, [(2, 2, 3, 8), (2, 2, 5, 8), (2, 2, 5, 8), (2, 1, 3, 5)], []),
    ],
)
def test_a_forward_case_has_the_values_that_pytorch_produced(path, op, call, shapes, more_inputs):
    inputs = [rand(*shape, grad=False, dtype=torch.float64) for shape in shapes]
    with capture(path) as captured:
        result = call(*inputs)
    assert_case_gives(*cases(captured, op), inputs + more_inputs, result if isinstance(result, tuple) else [result])


def test_experts_keep_their_loads_and_a_table_has_its_gradient(path):
    with capture(path) as captured:
        torch._grouped_mm(rand(6, 8), rand(3, 4, 8).mT, torch.tensor([1, 1, 6], dtype=torch.int32))
        backward(nn.Embedding(5, 4)(PICKS))
    assert cases(captured) == [
        {"op": "grouped_mm", "a": [6, 8], "b": [3, 4, 8], "group_sizes": [1, 0, 5], "transpose_b": True},
        *({"op": op, "weight": [5, 4], "indices": [2, 2]} for op in ("embedding", "embedding.backward")),
    ]


@pytest.mark.parametrize(("scales", "keys"), [([(), ()], {}), ([(32, 1), (1, 48)], {"scaling": "row"})])
def test_fp8_products_on_fake_tensors(path, fake_gpu, scales, keys):
    a, b = (fake_gpu(rows, 64, dtype=torch.float8_e4m3fn) for rows in (32, 48))
    with capture(path) as captured:
        torch._scaled_mm(a, b.T, *map(fake_gpu, scales), out_dtype=torch.bfloat16)
    assert cases(captured) == [{"op": "scaled_mm", "a": [32, 64], "b": [48, 64], "dtype": "bfloat16"} | keys]


@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
@pytest.mark.parametrize("shape", [(3, 5), (2, 5, 3, 4)])
def test_losses_have_the_values_that_pytorch_produced(path, shape, reduction):
    logits, classes = rand(*shape, dtype=torch.float64), torch.randint(5, (shape[0], *shape[2:]))
    chances = torch.rand_like(logits)
    with capture(path) as captured:
        loss = F.cross_entropy(logits, classes, reduction=reduction)
        gradients = torch.autograd.grad(loss, logits, dy := torch.randn_like(loss))
        binary = F.binary_cross_entropy_with_logits(logits, chances, reduction=reduction)
    forward, backward = cases(captured, "cross_entropy")
    assert_case_gives(forward, [logits, classes], [loss])
    assert_case_gives(backward, [logits, classes, dy], gradients)
    assert_case_gives(*cases(captured, "bce"), [logits, chances], [binary])


def test_a_linear_layer_is_three_products_of_matrices_as_stored(path):
    layer, x, dy = nn.Linear(5, 7, dtype=torch.float64), rand(3, 5, dtype=torch.float64), rand(3, 7).double()
    with capture(path) as captured:
        y = layer(x)
        dx, dw, dbias = torch.autograd.grad(y, [x, layer.weight, layer.bias], dy)
    forward, of_x, of_w, of_bias = cases(captured)
    assert_case_gives(forward, [x, layer.weight, layer.bias], [y])
    assert_case_gives(of_x, [dy, layer.weight], [dx])
    assert_case_gives(of_w, [dy, x], [dw])
    assert_case_gives(of_bias, [dy], [dbias])
    assert captured.cases[0]["source"] == "1 × aten::addmm"


@pytest.mark.parametrize(
    ("call", "case"),
    [
        (
            lambda: F.conv_transpose1d(rand(2, 4, 5), rand(4, 3, 3), None, 2, 1, 1),
            {"op": "conv_transpose2d", "x": [2, 4, 1, 5], "w": [4, 3, 1, 3], "stride": [1, 2], "padding": [0, 1]}
            | {"output_padding": [0, 1]},
        ),
        (lambda: F.avg_pool2d(rand(3, 4, 4), 2), {"op": "avg_pool2d", "x": [1, 3, 4, 4], "kernel": 2}),
        (lambda: F.max_pool1d(rand(2, 3, 8), 2), {"op": "max_pool2d", "x": [2, 3, 1, 8], "kernel": [1, 2]}),
        (lambda: nn.LayerNorm([3, 4])(rand(2, 3, 4)), {"op": "layer_norm", "x": [2, 12]}),
        (lambda: nn.BatchNorm1d(3, 0.1).eval()(rand(2, 3)), {"op": "batch_norm.inference", "x": [2, 3], "eps": 0.1}),
        (lambda: rand(2, 3, 4).sum((1, 0), keepdim=True), {"op": "sum", "x": [6, 4], "axis": -2}),
        (lambda: rand(2, 3, 4).sum(), {"op": "sum", "x": [24]}),
        (
            lambda: rand(2, 3, 4) @ rand(2, 5, 4).mT,
            {"op": "matmul", "a": [2, 3, 4], "b": [2, 5, 4], "transpose_b": True},
        ),
        (
            lambda: F.cross_entropy(rand(2, 3, 4), torch.ones(2, 4, dtype=torch.int64)),
            {"op": "cross_entropy", "logits": [2, 3, 1, 4]},
        ),
    ],
)
def test_other_spellings_of_an_op(path, call, case):
    with capture(path) as captured:
        call()
    assert cases(captured, case["op"]) == [case]
    assert not [phrase for _, phrase in reasons(captured, partly=True) if "strides" in phrase]


def backward(y):
    y.backward(torch.ones_like(y))


TWO_TARGETS = torch.tensor([0, 1])


@pytest.mark.parametrize(
    ("call", "op", "reason"),
    [
        (lambda: torch.add(rand(2), rand(2), alpha=2), "add", "scales"),
        (lambda: rand(2) * rand(2).half(), "mul", "its b is float16"),
        (lambda: rand(4).topk(2, largest=False), "topk", "largest"),
        (lambda: rand(4, 4)[:, TWO_TARGETS], "embedding", "rows of a matrix"),
        (lambda: F.avg_pool2d(rand(1, 1, 4, 4), 2, divisor_override=3), "avg_pool2d", "divisor"),
        (lambda: torch.addmm(rand(2), rand(2, 2), rand(2, 2), alpha=2), "matmul", "scales"),
        (lambda: torch.ones(2, 2, dtype=torch.int64).relu(), "relu", "dtype int64"),
        (lambda: rand().relu(), "relu", "does not take it"),
        (lambda: rand(2, 2, grad=False).to_sparse() @ rand(2, 2), "matmul", "sparse"),
        (lambda: torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]).relu(), "relu", "nested"),
        (lambda: rand(2, 3, 4).sum((0, 2)), "sum", "not neighbours"),
        (lambda: rand(2, 3, 4).mT.sum((0, 1)), "sum", "not contiguous in memory"),
        (lambda: rand(2, 3).sum(0, dtype=torch.float64), "sum", "its y is float64"),
        (lambda: backward(F.threshold(rand(3), 0.5, 0)), "relu.backward", "threshold"),
        (lambda: F.layer_norm(rand(2, 3), [3]), "layer_norm", "no weight"),
        (lambda: backward(nn.LayerNorm(3).requires_grad_(False)(rand(2, 3))), "layer_norm.backward", "no dweight"),
        (lambda: backward(nn.BatchNorm1d(3)(rand(2, 3, grad=False))), "batch_norm.backward", "no dx"),
        (lambda: backward(nn.BatchNorm1d(3).eval()(rand(2, 3))), "batch_norm.backward", "no gradient op"),
        (lambda: nn.BatchNorm1d(3).bfloat16()(rand(2, 3).bfloat16()), "batch_norm", "its weight is bfloat16"),
        (lambda: F.cross_entropy(rand(2, 3), TWO_TARGETS, torch.ones(3)), "cross_entropy", "weights"),
        (lambda: F.nll_loss(rand(2, 2).log_softmax(0), TWO_TARGETS), "cross_entropy", "straight from"),
        (lambda: F.nll_loss(rand(2, 2).log_softmax(1).T, TWO_TARGETS), "cross_entropy", "straight from"),
        (lambda: F.nll_loss(rand(2, 2).log_softmax(1).mul_(2), TWO_TARGETS), "cross_entropy", "straight from"),
        (lambda: nn.BCEWithLogitsLoss(pos_weight=torch.ones(3))(rand(3), torch.ones(3)), "bce_with_logits", "weights"),
    ],
)
def test_what_no_case_says_is_listed_with_its_reason(path, call, op, reason):
    assert op in OPS
    with capture(path) as captured:
        call()
    assert op not in ops(captured)
    assert [count for (_, text), count in reasons(captured).items() if reason in text] == [1]


def test_a_backward_pass_alone_does_not_guess_eps(path):
    y = nn.LayerNorm(3, eps=0.1)(rand(2, 3))
    with capture(path) as captured:
        backward(y)
    assert captured.cases == []
    assert "eps is unknown" in str(captured)


@pytest.mark.parametrize("mode", [nullcontext, torch.no_grad, torch.inference_mode, partial(torch.autocast, "cpu")])
@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("name", MODELS)
def test_results_are_the_same_to_the_bit(path, name, training, mode):
    build, shape = MODELS[name]
    original, x = build().train(training), rand(*shape, grad=False)

    def step(watcher):
        model = copy.deepcopy(original)
        torch.manual_seed(1)
        with watcher, mode():
            y = model(x)
            if y.requires_grad:
                backward(y)
        return y, [p.grad for p in model.parameters()], model.state_dict(), torch.get_rng_state()

    torch.testing.assert_close(step(capture(path)), step(nullcontext()), rtol=0, atol=0)
    assert "linear" in {case.op for case in read_suite(path)}


@pytest.mark.parametrize("mode", [nullcontext, torch.inference_mode])
def test_autocast_goes_on_inside_operators_that_call_others(path, mode):
    x, recurrent = rand(2, 3, 8, grad=False), nn.GRU(8, 4)

    def run():
        with mode(), torch.autocast("cpu"):
            attended = F.scaled_dot_product_attention(x, x, x)  # autocast is off inside this one
            return recurrent(x), torch.einsum("bij,bkj->bik", x, x), torch.ops.test_capture.gram(x), attended

    with torch.library._scoped_library("test_capture", "DEF") as library:
        library.define("gram(Tensor x) -> Tensor")
        library.impl("gram", lambda x: x @ x.mT, "CPU")
        with capture(path) as captured:
            watched = run()
        torch.testing.assert_close(watched, run(), rtol=0, atol=0)
    assert reasons(captured)["test_capture::gram", "opwatch has no such op"] == 1


def test_a_compiled_model_stays_compiled(path):
    graphs = []
    compiled = torch.compile(lambda x: x.relu(), backend=lambda graph, _: graphs.append(graph) or graph)
    with capture(path) as captured:
        compiled(rand(3))
    assert (len(graphs), cases(captured)) == (1, [{"op": "relu", "x": [3]}])


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_the_encoders_fast_path_is_seen_from_inside(path, mode):
    layer = encoder().eval()
    with capture(path) as captured, mode():
        layer(rand(2, 6, 16, grad=False))
    assert ops(captured) == {"add", "linear", "matmul", "softmax", "layer_norm"}
    assert {"op": "linear", "x": [12, 16], "w": [32, 16], "bias": [32]} in cases(captured)
    assert ("_addmm_activation", "the fused activation") in reasons(captured, partly=True)


def test_autocast_and_channels_last(path):
    model = Residual().to(memory_format=torch.channels_last)
    with capture(path) as captured, torch.autocast("cpu", torch.bfloat16):
        backward(model(rand(2, 3, 12, 12).to(memory_format=torch.channels_last)))
    found = cases(captured, "conv") + cases(captured, "batch_norm")
    assert [(case["dtype"], case["layout"]) for case in found] == [("bfloat16", "channels_last")] * 8


def test_memory_that_no_layout_describes_is_said(path):
    with capture(path) as captured:
        rand(4, 8)[:, :4].relu()
        rand(9)[1:].tanh()
    assert list(reasons(captured, partly=True)) == [(op, "the strides or alignment of x") for op in ("relu", "tanh")]


@pytest.fixture
def fake_gpu():
    """Makes CUDA tensors without memory. They have the real operators' schemas and shapes, but run no kernel."""
    with torch._subclasses.FakeTensorMode():
        yield partial(torch.empty, device="cuda")


@pytest.fixture
def allow_tf32():
    def allow(conv, matmul):
        torch.backends.cudnn.allow_tf32, torch.backends.cuda.matmul.allow_tf32 = conv, matmul

    before = torch.backends.cudnn.allow_tf32, torch.backends.cuda.matmul.allow_tf32
    yield allow
    allow(*before)


@pytest.mark.parametrize(("conv", "matmul"), [("tf32", "float32"), ("float32", "tf32")])
def test_tf32_follows_pytorchs_settings(path, fake_gpu, allow_tf32, conv, matmul):
    allow_tf32(conv == "tf32", matmul == "tf32")
    with capture(path) as captured:
        F.conv2d(fake_gpu(1, 2, 4, 4), fake_gpu(3, 2, 1, 1)).relu()
        torch.mm(fake_gpu(2, 3), fake_gpu(3, 4))
    assert [case.get("dtype", "float32") for case in captured.cases] == [conv, "float32", matmul]


def test_cudnns_batch_norm_on_fake_tensors(path, fake_gpu):
    x, vector = fake_gpu(2, 3, 4, 8, dtype=torch.float16), fake_gpu(3)
    with capture(path) as captured:
        y, mean, variance, reserve = aten.cudnn_batch_norm(x, vector, vector, None, None, True, 0.1, 1e-3)
        aten.cudnn_batch_norm_backward(x, y, vector, vector, vector, mean, variance, 1e-3, reserve)
        aten.cudnn_batch_norm(x, vector, vector, vector, vector, False, 0.1, 1e-3)
    shared = {"x": [2, 3, 4, 8], "eps": 1e-3, "dtype": "float16"}
    assert cases(captured) == [{"op": f"batch_norm{kind}", **shared} for kind in ("", ".backward", ".inference")]


def test_cudas_rms_norm_on_fake_tensors(path, fake_gpu):
    x, weight = fake_gpu(2, 8, dtype=torch.bfloat16), fake_gpu(8, dtype=torch.bfloat16)
    with torch.library._scoped_library("aten", "IMPL") as library:
        if not torch.backends.cuda.is_built():
            library.impl("_fused_rms_norm", pytest.fail, "CUDA")  # says that there is a kernel; it never runs
        with capture(path) as captured:
            y, scale = aten._fused_rms_norm(x, [8], weight, None)
            aten._fused_rms_norm_backward(y, x, [8], scale, weight, [True, True])
    shared = {"x": [2, 8], "eps": torch.finfo(torch.float32).eps, "dtype": "bfloat16"}
    assert cases(captured) == [{"op": "rms_norm", **shared}, {"op": "rms_norm.backward", **shared}]


def test_cudas_attention_on_fake_tensors(path, fake_gpu):
    q, k = (fake_gpu(2, length, 4, 64, dtype=torch.float16).transpose(1, 2) for length in (16, 32))
    with capture(path) as captured:
        y, lse, *sizes, seed, offset, _ = aten._scaled_dot_product_flash_attention(q, k, k)
        aten._scaled_dot_product_flash_attention_backward(y, q, k, k, y, lse, *sizes, 0.0, False, seed, offset)
        y, lse, *random = aten._scaled_dot_product_efficient_attention(q, k, k, None, True)
        aten._scaled_dot_product_efficient_attention_backward(
            y, q, k, k, None, y, lse, *random, 0.0, [True] * 3 + [False]
        )
        y, lse, *sizes, seed, offset, _ = aten._scaled_dot_product_cudnn_attention(q, k, k, None, True)
        aten._scaled_dot_product_cudnn_attention_backward(y, q, k, k, y, lse, seed, offset, None, *sizes, 0.0, False)
        aten._scaled_dot_product_flash_attention(q, k, k, 0.1)
        aten._scaled_dot_product_flash_attention(q, k, k, 0.0, True)
    shared = {"q": [2, 4, 16, 64], "k": [2, 4, 32, 64], "dtype": "float16"}
    from_the_end = {"op": "attention", **shared, "causal": True, "align": "bottom_right"}
    assert cases(captured) == [{"op": "attention", **shared}, {"op": "attention.backward", **shared}, from_the_end]
    assert [case["calls"] for case in captured.cases] == [3, 3, 1]
    assert [text for _, text in reasons(captured)] == ["it has dropout"]


def test_autograds_own_threads_are_seen(path):
    """Without a GPU, autograd moves to another thread only when backward passes nest deeply."""
    threads = []

    class Nested(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return x.clone()

        @staticmethod
        def backward(context, dy):
            threads.append(threading.get_ident())
            with torch.enable_grad():
                backward(Nested.apply(rand(1)) if len(threads) < 70 else rand(7).tanh())
            return dy

    with capture(path) as captured:
        backward(Nested.apply(rand(1)))
    assert threads[-1] != threading.get_ident()
    assert cases(captured) == [{"op": "tanh", "x": [7]}, {"op": "tanh.backward", "x": [7]}]


def test_an_exception_passes_through_and_leaves_the_file(path):
    with capture(path):
        rand(3).relu()
    before = path.read_bytes()
    with pytest.raises(RuntimeError, match="cannot be multiplied"), capture(path) as captured:
        rand(3).tanh().view(1, 3) @ rand(2, 2)
    rand(3).sigmoid()
    assert (ops(captured), path.read_bytes()) == ({"tanh"}, before)


def test_only_an_earlier_capture_is_replaced(path):
    for size in (3, 4):
        with capture(path):
            rand(size).relu()
        assert [case.id for case in read_suite(path)] == [parse_case({"op": "relu", "x": [size]}).id]
        path.write_text(path.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    path.write_text("# mine")
    for target, message in ((path, "exists"), (path.parent, "exists"), (path.parent / "no" / "a.toml", "folder")):
        with pytest.raises(InputError, match=message), capture(target):
            pytest.fail("the model ran")
    assert [file.read_text() for file in path.parent.iterdir()] == ["# mine"]


def test_no_case_means_a_warning_and_no_file(path):
    with pytest.warns(UserWarning, match="was not written"), capture(path) as captured:
        torch.empty(3).cos()
    assert (reasons(captured), path.exists()) == ({("cos", "opwatch has no such op"): 1}, False)


def test_cases_past_the_limit_are_listed(path, monkeypatch):
    monkeypatch.setattr(captured_module, "MAX_CASES", 2)
    with capture(path) as captured:
        for size in (1, 2, 3, 4, 1):
            torch.empty(size).relu()
    assert (len(read_suite(path)), reasons(captured)) == (2, {("relu", "it is past the limit of 2 cases"): 2})


def test_importing_capture_does_not_import_torch():
    code = "import sys; from opsuite import capture; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
