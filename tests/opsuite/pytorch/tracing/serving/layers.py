"""Norms, activations, rotary embeddings, losses and scans."""

from functools import partial

import torch
import torch.nn.functional as F

from tests.opsuite.pytorch.tracing.serving.parts import BF16, F16, F32, LOG2E, ServingOp, normal, running_sum, widened


def add_rms_norm(x, residual, weight):
    residual += x
    wide = residual.float()
    return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype) * weight


def add_rms_norm_kernel(x, residual, weight, eps=1e-6, accumulator=F32, lanes=32, columns=None, writes=True):
    wide = x.float() + residual.float()
    if writes:
        residual.copy_(wide)
    squares = running_sum(wide[:, :columns] ** 2, accumulator, lanes)
    return (wide * (1 / torch.sqrt(squares * (1 / x.shape[-1]) + eps)) * weight.float()).to(x.dtype)


def layer_norm(x, weight, bias):
    return F.layer_norm(x, x.shape[-1:], weight, bias)


def layer_norm_kernel(x, weight, bias, correction=0, statistics=F32, one_pass=False):
    wide, count = x.float(), x.shape[-1]
    mean = (running_sum(wide, lanes=8) / count).to(statistics).float()
    squares = (
        (wide * wide).sum(-1, True) - count * mean * mean if one_pass else running_sum((wide - mean) ** 2, lanes=8)
    )
    scale = torch.rsqrt(squares / (count - correction) + 1e-5) * weight.float()
    return (wide * scale + (bias.float() - mean * scale)).to(x.dtype)


def rms_norm_gradients(x, weight, dy):
    with torch.enable_grad():
        x, weight = x.detach().requires_grad_(), weight.detach().requires_grad_()
        return torch.autograd.grad(F.rms_norm(x, x.shape[-1:], weight, 1e-6), (x, weight), dy)


def rms_norm_gradients_kernel(x, weight, dy, accumulator=F32, rows=None, projects=True):
    scale = torch.rsqrt(x.float().square().mean(-1, keepdim=True) + 1e-6)
    unit, weighted = x.float() * scale, dy.float() * weight.float()
    dx = scale * (weighted - projects * unit * (weighted * unit).mean(-1, keepdim=True))
    return dx.to(x.dtype), running_sum((dy.float() * unit)[:rows].T, accumulator)[:, 0].to(x.dtype)


def silu_and_mul(x):
    half = x.shape[-1] // 2
    return F.silu(x[..., :half]) * x[..., half:]


def silu_and_mul_kernel(x, slope=1.0, swapped=False):
    gate, up = x.float().chunk(2, -1)[:: -1 if swapped else 1]
    return (gate * torch.reciprocal(1 + torch.exp2(gate * (-LOG2E * slope))) * up).to(x.dtype)


def gelu_and_mul(gate, up):
    return F.gelu(gate) * up


def rope(x, positions):
    frequencies = 1.0 / 10000 ** (torch.arange(0, x.shape[-1], 2).float() / x.shape[-1])
    angles = torch.outer(positions.float(), frequencies)
    pairs = torch.view_as_complex(x.float().reshape(*x.shape[:-1], -1, 2))
    return torch.view_as_real(pairs * torch.polar(torch.ones_like(angles), angles)[:, None]).flatten(-2).type_as(x)


def rope_kernel(x, positions, angle_dtype=F32, shift=0):
    depth = x.shape[-1]
    frequencies = torch.exp2(torch.arange(0, depth, 2) * (-torch.tensor(10000.0).log2() / depth))
    angles = ((positions[:, None, None] + shift) * frequencies).to(angle_dtype).float()
    even, odd = x[..., ::2].float(), x[..., 1::2].float()
    turned = (even * angles.cos() - odd * angles.sin(), odd * angles.cos() + even * angles.sin())
    return torch.stack(turned, -1).flatten(-2).to(x.dtype)


def cross_entropy(logits, labels):
    return F.cross_entropy(logits.float(), labels, ignore_index=-100)


def cross_entropy_kernel(logits, labels, rescales=True, counts_ignored=False, classes=None):
    peak, total = torch.full((len(logits),), -torch.inf), torch.zeros(len(logits))
    for block in logits[:, :classes].float().split(128, -1):
        higher = torch.maximum(peak, block.amax(-1))
        total = total * (torch.exp(peak - higher) if rescales else 1) + torch.exp(block - higher[:, None]).sum(-1)
        peak = higher
    kept = labels >= 0
    losses = (peak + total.log() - logits.float().gather(1, labels.clamp(min=0)[:, None])[:, 0]) * kept
    return (losses / (len(labels) if counts_ignored else kept.sum())).sum()


def _labels():
    return torch.randint(1001, (24,)).index_fill(0, torch.tensor([3]), -100)


def selective_scan(x, dt, a, b, c):
    state, outputs = torch.zeros(a.shape), []
    for step in range(len(x)):
        size = F.softplus(dt[step].float())[:, None]
        state = torch.exp(size * a) * state + size * b[step].float() * x[step].float()[:, None]
        outputs.append(state @ c[step].float())
    return torch.stack(outputs).to(x.dtype)


def selective_scan_kernel(x, dt, a, b, c, state_dtype=F32, chunk=None):
    """A parallel scan, by doubling."""
    size = torch.log1p(dt.float().exp())[..., None]
    decay, state = torch.exp2(size * (a * LOG2E)), size * x.float()[..., None] * b.float()[:, None]
    if chunk:
        decay[::chunk] = 0  # the state is not carried into the next chunk
    for shift in (2**level for level in range((len(x) - 1).bit_length())):
        state = torch.cat([state[:shift], state[shift:] + decay[shift:] * state[:-shift]]).to(state_dtype).float()
        decay = torch.cat([decay[:shift], decay[shift:] * decay[:-shift]])
    return (state * c.float()[:, None]).sum(-1).to(x.dtype)


def delta_rule(q, k, v, beta):
    k, state, outputs = F.normalize(k.float(), dim=-1), torch.zeros(k.shape[-1], v.shape[-1]), []
    for step in range(len(q)):
        state = state + torch.outer(k[step], beta[step] * (v[step].float() - k[step] @ state))
        outputs.append(q[step].float() @ state)
    return torch.stack(outputs).to(q.dtype)


def delta_rule_kernel(q, k, v, beta, diagonal=0):
    """The chunked form, which solves a triangular system."""
    k = F.normalize(k.float(), dim=-1)
    system = torch.eye(len(k)) + (beta[:, None] * k @ k.T).tril(-1)
    updates = torch.linalg.solve_triangular(system, beta[:, None] * v.float(), upper=False)
    return ((q.float() @ k.T).tril(diagonal) @ updates).to(q.dtype)


OPS = [
    ServingOp(
        "add_rms_norm",
        add_rms_norm,
        lambda: (normal(6, 2080, scale=0.01), normal(6, 2080, scale=0.01), normal(2080)),
        {"a warp's lanes": add_rms_norm_kernel, "four lanes": partial(add_rms_norm_kernel, lanes=4)},
        {
            "eps of 1e-5": partial(add_rms_norm_kernel, eps=1e-5),
            "16-bit sum": partial(add_rms_norm_kernel, accumulator=BF16, lanes=4),
            "tail left out of the sum": partial(add_rms_norm_kernel, columns=1920),
            "residual not written": partial(add_rms_norm_kernel, writes=False),
        },
        mutates=("residual",),
    ),
    ServingOp(
        "layer_norm",
        layer_norm,
        lambda: (normal(16, 96, dtype=F16, mean=3), normal(96, dtype=F16), normal(96, dtype=F16)),
        {"scale folded into the weight": layer_norm_kernel, "float64": widened(layer_norm)},
        {
            "unbiased variance": partial(layer_norm_kernel, correction=1),
            "16-bit mean": partial(layer_norm_kernel, statistics=F16),
        },
    ),
    ServingOp(
        "layer_norm_offset",
        layer_norm,
        lambda: (normal(16, 256, dtype=F32, mean=300), normal(256, dtype=F32), normal(256, dtype=F32)),
        {"two passes": layer_norm_kernel},
        {"one-pass variance": partial(layer_norm_kernel, one_pass=True)},
    ),
    ServingOp(
        "rms_norm_gradients",
        rms_norm_gradients,
        lambda: (normal(513, 64), normal(64), normal(513, 64)),
        {"closed form": rms_norm_gradients_kernel},
        {
            "16-bit weight gradient": partial(rms_norm_gradients_kernel, accumulator=BF16),
            "last row dropped": partial(rms_norm_gradients_kernel, rows=512),
            "no projection": partial(rms_norm_gradients_kernel, projects=False),
        },
    ),
    ServingOp(
        "silu_and_mul",
        silu_and_mul,
        lambda: (normal(9, 512, scale=2),),
        {"exp2 and a reciprocal": silu_and_mul_kernel, "float64": widened(silu_and_mul)},
        {
            "log₂e as 1.4": partial(silu_and_mul_kernel, slope=1.4 / LOG2E),
            "halves swapped": partial(silu_and_mul_kernel, swapped=True),
        },
    ),
    ServingOp(
        "gelu_and_mul",
        gelu_and_mul,
        lambda: (normal(9, 256, dtype=F32, scale=2), normal(9, 256, dtype=F32)),
        {"erfc": lambda gate, up: 0.5 * up * gate * torch.erfc(gate * -(0.5**0.5))},
        {"tanh form": lambda gate, up: F.gelu(gate, approximate="tanh") * up},
    ),
    ServingOp(
        "rope",
        rope,
        lambda: (normal(12, 2, 64), torch.randint(4096, (12,))),
        {"real arithmetic": rope_kernel},
        {"16-bit angles": partial(rope_kernel, angle_dtype=F16), "position off by one": partial(rope_kernel, shift=1)},
    ),
    ServingOp(
        "cross_entropy",
        cross_entropy,
        lambda: (normal(24, 1001), _labels()),
        {"online": cross_entropy_kernel},
        {
            "no rescale": partial(cross_entropy_kernel, rescales=False),
            "ignored labels counted": partial(cross_entropy_kernel, counts_ignored=True),
            "last class dropped": partial(cross_entropy_kernel, classes=1000),
        },
    ),
    ServingOp(
        "selective_scan",
        selective_scan,
        lambda: (normal(32, 16), normal(32, 16, mean=-2), -torch.rand(16, 8), normal(32, 8), normal(32, 8)),
        {"parallel scan": selective_scan_kernel},
        {
            "state lost between chunks": partial(selective_scan_kernel, chunk=16),
            "8-bit state": partial(selective_scan_kernel, state_dtype=torch.float8_e4m3fn),
        },
    ),
    ServingOp(
        "delta_rule",
        delta_rule,
        lambda: (*(normal(48, 32, dtype=F32) for _ in range(3)), torch.rand(48)),
        {"chunked": delta_rule_kernel},
        {
            "own token left out": partial(delta_rule_kernel, diagonal=-1),
            "16-bit keys": lambda q, k, v, beta: delta_rule_kernel(q, k.bfloat16(), v, beta),
        },
    ),
]
