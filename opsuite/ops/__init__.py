"""The built-in ops, a module per family."""

from opsuite.op import Op
from opsuite.ops import activation, attention, conv, linear, loss, lrn, norm, pool, softmax

OPS: dict[str, Op] = {
    op.name: op for family in (conv, pool, lrn, softmax, loss, norm, activation, linear, attention) for op in family.OPS
}
