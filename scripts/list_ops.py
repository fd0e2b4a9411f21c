"""Writes docs/ops.md from the ops' records: `python -m scripts.list_ops`."""

import inspect
import itertools
import json
from importlib import import_module
from pathlib import Path

from opsuite.backend import op_names
from opsuite.backends import BUILT_IN, load_built_in
from opsuite.cases import parse_case
from opsuite.op import Op, Tensor
from opsuite.ops import OPS
from opsuite.schema import Param

PAGE = Path(__file__).parents[1] / "docs" / "ops.md"
_HEAD = """\
# The built-in ops

<!-- Written by `python -m scripts.list_ops` from the records and docstrings in opsuite/ops/. -->

A [case](cases.md) gives an op's shapes and any of its parameters. Parameters have PyTorch's meanings unless a section
says otherwise. Their defaults are in brackets, and one without a default must be given. Spatial parameters, such as
`stride`, take one number or a list.

A [kernel](kernels.md) takes the inputs in the order shown. A tensor has the case's dtype unless another is shown. An
input in square brackets is optional: a case gives its shape under that name, and the kernel takes the tensor, or
`None`, by that keyword. A gradient is an op of its own, and its cases have the keys of the forward op.
"""


def page() -> str:
    lines = [_HEAD]
    for family, ops in itertools.groupby(OPS.values(), lambda op: op.family):
        title, _, notes = (inspect.getdoc(import_module(f"opsuite.ops.{family}")) or family).partition("\n\n")
        lines += [f"## {title.removesuffix('.')}\n", *([f"{notes}\n"] if notes else [])]
        lines += ["| Op | Computes | Shapes | Inputs → outputs | Parameters | Not on |", "|---" * 6 + "|"]
        lines += [*map(_row, ops), ""]
    return "\n".join(lines)


def _row(op: Op) -> str:
    signature = parse_case({"op": op.name, **op.smoke[0]}).signature(op)
    optional = [key for key, param in op.params.items() if param.kind == "shape"]
    inputs = [_tensor(tensor) for tensor in signature.inputs if tensor.name not in optional]
    inputs += [f"[`{name}`]" for name in optional]
    cells = (
        f"`{op.name}`",
        op.summary,
        "" if op.gradient_of else ", ".join(f"`{key}`" for key in op.shapes),
        f"{', '.join(inputs)} → {', '.join(map(_tensor, signature.results))}",
        "" if op.gradient_of else ", ".join(itertools.starmap(_parameter, op.params.items())),
        ", ".join(f"`{name}`" for name in BUILT_IN if op.name not in op_names(load_built_in(name))),
    )
    return f"| {' | '.join(cells)} |"


def _tensor(tensor: Tensor) -> str:
    dtype = tensor.dtype or ("int64" if tensor.role == "index" else None)
    return f"`{tensor.name}`" + (f" ({dtype})" if dtype else "")


def _parameter(key: str, param: Param) -> str:
    if param.default_from:
        return f"`{key}` (as `{param.default_from}`)"
    if param.choices:
        others = ", ".join(f"`{choice}`" for choice in param.choices if choice != param.default)
        return f"`{key}` (`{param.default}`; or {others})" if param.default else f"`{key}`: {others}"
    return (
        f"`{key}`"
        if param.default is None and not param.optional
        else f"`{key}` ({json.dumps(param.default).replace('null', 'none')})"
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
