"""Our own decompositions of operators, where PyTorch has none or its own would give a poor bound."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table

from opsuite.devices.torch_allocations import is_causal_bias
from opsuite.errors import ReferenceFailed

NamedArguments = dict[str, Any]


def _wide(tensor: Tensor) -> Tensor:
    return tensor if tensor.dtype == torch.float64 else tensor.float()


def _moments(given: NamedArguments) -> tuple[Tensor, Tensor]:
    x, axes, keepdim = given["self"], given["dim"], given["keepdim"]
    return x.var(axes, correction=given["correction"], keepdim=keepdim), x.mean(axes, keepdim=keepdim)


def _group_norm(given: NamedArguments) -> tuple[Tensor, ...]:
    """Group norm as (x − mean) × s. In PyTorch's x × s − mean × s, the error of s would count twice."""
    x, weight, bias = given["input"], given["weight"], given["bias"]
    groups = _wide(x).reshape(given["N"], given["group"], given["C"] // given["group"] * given["HxW"])
    variance, mean = torch.var_mean(groups, -1, correction=0, keepdim=True)
    scale = (variance + given["eps"]).rsqrt()
    y = ((groups - mean) * scale).reshape(given["N"], given["C"], given["HxW"])
    y = y if weight is None else y * weight[:, None]
    y = y if bias is None else y + bias[:, None]
    return y.reshape(x.shape).to(x.dtype), mean[..., 0].to(x.dtype), scale[..., 0].to(x.dtype)


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """Attention with one scaling of the scores. PyTorch scales q and k, which adds roundings that no kernel makes."""
    if enable_gqa:
        key, value = (each.repeat_interleave(query.shape[-3] // each.shape[-3], -3) for each in (key, value))
    scores = (_wide(query) @ _wide(key).mT) * (query.shape[-1] ** -0.5 if scale is None else scale)
    if is_causal:
        scores = scores.where(scores.new_ones(scores.shape[-2:], dtype=torch.bool).tril(), -torch.inf)
    if is_causal_bias(attn_mask):
        attn_mask = attn_mask._materialize(query.device)  # type: ignore[union-attr]
    if attn_mask is not None:
        scores = scores.where(attn_mask, -torch.inf) if attn_mask.dtype == torch.bool else scores + attn_mask
    weights = torch.nn.functional.dropout(torch.ops.aten._safe_softmax(scores, -1), dropout_p)
    return (weights @ _wide(value)).to(query.dtype)


def _scaled_product(given: NamedArguments) -> Tensor:
    product = (given["self"].float() @ given["mat2"].float()) * given["scale_a"] * given["scale_b"]
    product = product if given["bias"] is None else product + given["bias"]
    return product.to(given.get("out_dtype") or given["self"].dtype)


def _scatter_reduce(given: NamedArguments) -> Tensor:
    if given["reduce"] in ("amax", "amin"):
        return NotImplemented  # which has a rule
    if given["reduce"] not in ("sum", "add", "mean") or "src" not in given:
        raise ReferenceFailed(f"no error bound is known for a scatter that reduces by {given['reduce']}")
    base, axis, index, source = (given[name] for name in ("self", "dim", "index", "src"))
    kept = given.get("include_self", True)
    total = (base if kept else base.scatter(axis, index, 0)).scatter_add(axis, index, source)
    if given["reduce"] != "mean":
        return total
    counts = torch.full_like(base, kept, dtype=torch.long).scatter_add(axis, index, torch.ones_like(index))
    return total / counts.clamp(min=1)


def _index_reduce(given: NamedArguments) -> Tensor:
    base, source, axis = given["self"], given["source"], given["dim"]
    shape = [-1 if each == axis % source.ndim else 1 for each in range(source.ndim)]
    index = given["index"].long().reshape(shape).expand_as(source)
    return base.scatter_reduce(axis, index, source, given["reduce"], include_self=given["include_self"])


def _put(given: NamedArguments) -> Tensor:
    base, index, source = given["self"], given["index"].flatten(), given["source"].flatten()
    return base.flatten().index_put([index], source, given["accumulate"]).view(base.shape)


def _renormalised_rows(given: NamedArguments) -> Tensor:
    table, rows = given["self"], given["indices"].flatten().unique()
    norms = torch.linalg.vector_norm(_wide(table[rows]), given["norm_type"], 1, keepdim=True)
    return table.index_put([rows], (table[rows] * (given["max_norm"] / (norms + 1e-7)).clamp(max=1)).to(table.dtype))


def _distances(a: Tensor, b: Tensor, p: float) -> Tensor:
    return torch.linalg.vector_norm(_wide(a) - _wide(b), p, -1).to(a.dtype)


def _pairwise_distances(given: NamedArguments) -> Tensor:
    x = given["self"]
    first, second = torch.triu_indices(len(x), len(x), 1, device=x.device)
    return _distances(x[first], x[second], given["p"])


def _batch_norm(given: NamedArguments) -> Any:
    """Use only batch norm's decomposition. The operator also updates the running statistics, so must not run too."""
    return decomposition_table[torch.ops.aten.native_batch_norm.default](**given)


def _adaptive_max_pool_gradient(rank: int, given: NamedArguments) -> Tensor:
    x = given["self"]
    pixels = torch.zeros_like(_wide(x)).flatten(-rank)
    gradient = pixels.scatter_add(-1, given["indices"].flatten(-rank), _wide(given["grad_output"]).flatten(-rank))
    return gradient.reshape(x.shape).to(x.dtype)


def _mantissa_and_exponent(given: NamedArguments) -> tuple[Tensor, Tensor]:
    x = _wide(given["self"])
    exponent = torch.where(x == 0, 0, x.abs().log2().floor() + 1)
    return (x / exponent.exp2()).to(given["self"].dtype), exponent.int()


def _convolution_gradients(given: NamedArguments) -> Any:
    """Split the call into one for each gradient, as the rule for `convolution_backward` needs."""
    wanted, gradient = given["output_mask"], given["grad_output"]
    if sum(wanted) == 1 and not wanted[2]:
        return NotImplemented

    def only(index: int) -> Tensor:
        mask = [place == index for place in range(3)]
        return torch.ops.aten.convolution_backward(**{**given, "output_mask": mask})[index]

    bias = gradient.sum([0, *range(2, gradient.ndim)]) if wanted[2] else None
    return only(0) if wanted[0] else None, only(1) if wanted[1] else None, bias


def _gates(given: NamedArguments, side: str) -> Tensor:
    gates, bias = _wide(given[f"{side}_gates"]), given[f"{side}_bias"]
    return gates if bias is None else gates + bias


def _lstm_cell(given: NamedArguments) -> tuple[Tensor, ...]:
    """The last result is what CUDA's kernel saves for the gradient."""
    i, f, g, o = (_gates(given, "input") + _gates(given, "hidden")).chunk(4, 1)
    i, f, g, o = i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()
    cell = f * given["cx"] + i * g
    return tuple(each.to(given["cx"].dtype) for each in (o * cell.tanh(), cell, torch.cat([i, f, g, o], 1)))


def _lstm_cell_gradient(given: NamedArguments) -> tuple[Tensor | None, ...]:
    (i, f, g, o), squashed = _wide(given["workspace"]).chunk(4, 1), _wide(given["cy"]).tanh()
    dh, dc = (torch.zeros_like(i) if given[name] is None else given[name] for name in ("grad_hy", "grad_cy"))
    dc = dc + dh * o * (1 - squashed * squashed)
    parts = dc * g * i * (1 - i), dc * given["cx"] * f * (1 - f), dc * i * (1 - g * g), dh * squashed * o * (1 - o)
    gates = torch.cat(parts, 1).to(given["cx"].dtype)
    return gates, (dc * f).to(gates.dtype), gates.sum(0) if given["has_bias"] else None


def _gru_cell(given: NamedArguments) -> tuple[Tensor, ...]:
    """The last result is what CUDA's kernel saves for the gradient."""
    (xr, xz, xn), (hr, hz, hn) = (_gates(given, side).chunk(3, 1) for side in ("input", "hidden"))
    h, r, z = _wide(given["hx"]), (xr + hr).sigmoid(), (xz + hz).sigmoid()
    n = (xn + r * hn).tanh()
    return tuple(each.to(given["hx"].dtype) for each in (n + z * (h - n), torch.cat([r, z, n, h, hn], 1)))


def _gru_cell_gradient(given: NamedArguments) -> tuple[Tensor | None, ...]:
    (r, z, n, h, hn), dy = _wide(given["workspace"]).chunk(5, 1), given["grad_hy"]
    dn, dz = dy * (1 - z) * (1 - n * n), dy * (h - n) * z * (1 - z)
    dr = dn * hn * r * (1 - r)
    sides = [torch.cat([dr, dz, last], 1).to(dy.dtype) for last in (dn, dn * r)]
    return *sides, (dy * z).to(dy.dtype), *(side.sum(0) if given["has_bias"] else None for side in sides)


DECOMPOSITIONS: dict[str, Callable[[NamedArguments], Any]] = {
    "native_group_norm": _group_norm,
    "var_mean": _moments,
    "mv": lambda given: (given["self"] @ given["vec"][:, None])[:, 0],
    "dot": lambda given: (given["self"][None] @ given["tensor"][:, None])[0, 0],
    "addbmm": lambda given: given["beta"] * given["self"] + given["alpha"] * (given["batch1"] @ given["batch2"]).sum(0),
    "_scaled_mm": _scaled_product,
    "scatter_reduce": _scatter_reduce,
    "scatter": _scatter_reduce,
    "index_reduce": _index_reduce,
    "embedding_renorm": _renormalised_rows,
    "hardshrink_backward": lambda given: given["grad_out"].where(given["self"].abs() > given["lambd"], 0),
    "softshrink_backward": lambda given: given["grad_output"].where(given["self"].abs() > given["lambd"], 0),
    "put": _put,
    "_cdist_forward": lambda given: _distances(given["x1"].unsqueeze(-2), given["x2"].unsqueeze(-3), given["p"]),
    "_pdist_forward": _pairwise_distances,
    "native_batch_norm": _batch_norm,
    **{f"adaptive_max_pool{rank}d_backward": partial(_adaptive_max_pool_gradient, rank) for rank in (2, 3)},
    "frexp": _mantissa_and_exponent,
    "convolution_backward": _convolution_gradients,
    "_thnn_fused_lstm_cell": _lstm_cell,
    "_thnn_fused_lstm_cell_backward_impl": _lstm_cell_gradient,
    "_thnn_fused_gru_cell": _gru_cell,
    "_thnn_fused_gru_cell_backward": _gru_cell_gradient,
    "complex": lambda given: _complex(given["real"], given["imag"]),
    "polar": lambda given: _complex(given["abs"] * given["angle"].cos(), given["abs"] * given["angle"].sin()),
}


def _complex(real: Tensor, imaginary: Tensor) -> Tensor:
    return torch.view_as_complex(torch.stack(torch.broadcast_tensors(real, imaginary), -1))


def _halves(number: Tensor | complex) -> tuple[Any, Any]:
    if not isinstance(number, Tensor):
        return number.real, number.imag
    if not number.is_complex():
        return number, torch.zeros_like(number)
    real, imaginary = torch.view_as_real(number.resolve_conj()).unbind(-1)
    return real, imaginary


def complex_arithmetic(name: str, given: NamedArguments) -> Tensor:
    a, b = _halves(given.get("self", 0))
    if name == "exp":
        return torch.polar(a.exp(), b)
    if name == "abs":
        return torch.hypot(a, b)
    if name in ("neg", "conj_physical", "_conj_physical"):
        return _complex(-a if name == "neg" else a, -b)
    if name in ("sum", "mean"):
        axes = {"dim": given.get("dim"), "keepdim": given.get("keepdim", False)}
        return _complex(getattr(a, name)(**axes), getattr(b, name)(**axes))
    if name in ("mm", "bmm"):
        c, d = _halves(given["mat2"])
        return _complex(a @ c - b @ d, a @ d + b @ c)
    if name not in ("add", "sub", "mul", "div"):
        return NotImplemented
    c, d = _halves(given["other"])
    if name == "mul":
        return _complex(a * c - b * d, a * d + b * c)
    if name == "div":
        return _complex((a * c + b * d) / (c * c + d * d), (b * c - a * d) / (c * c + d * d))
    alpha = given["alpha"] if name == "add" else -given["alpha"]
    return _complex(a + alpha * c, b + alpha * d)
