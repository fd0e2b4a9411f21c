"""The built-in ops. Each module with a list named `OPS` is a family, and its docstring is its part of docs/ops.md."""

from dataclasses import replace

from opsuite.spec.op import Op, gather

OPS: dict[str, Op] = {
    op.name: replace(op, family=family) for family, ops in gather(__name__, "OPS").items() for op in ops
}
