"""What Triton's interpreter lacks to run a library's kernels as a GPU does. Set TRITON_INTERPRET=1 before importing."""

import ast

import ml_dtypes
import numpy as np
import triton.language as tl
from triton.runtime import autotuner, interpreter

Builder, Handle = interpreter.InterpreterBuilder, interpreter.TensorHandle


def complete() -> None:
    """Supply bfloat16 arithmetic, TF32 products, float32 scalars, and an autotuner that needs no device."""
    cast, binary, dot, convert = Builder.cast_impl, Builder.binary_op, Builder.create_dot, interpreter._implicit_cvt
    unary, load, store = Builder.unary_op, Builder.create_masked_load, Builder.create_masked_store
    add_up = interpreter.ReduceOps.sum

    def cast_impl(self, source, target):
        source = _widened(source)
        return _narrowed(source) if target.scalar == tl.bfloat16 else cast(self, source, target)

    def binary_op(self, left, right, operation):
        result = binary(self, _widened(left), _widened(right), operation)
        return _narrowed(result) if left.dtype.scalar == tl.bfloat16 and result.data.dtype != bool else result

    def unary_op(self, operand, operation):
        result = unary(self, _widened(operand), operation)
        return _narrowed(result) if operand.dtype.scalar == tl.bfloat16 else result

    def summed(self, terms):
        if terms.dtype != tl.bfloat16:
            return add_up(self, terms)
        total = self.to_tensor(np.sum(_widened(terms.handle).data, self.axis, keepdims=self.keep_dims), tl.float32)
        return total.to(tl.bfloat16)

    def create_dot(self, a, b, total, precision, *rest):
        a, b = _widened(a), _widened(b)
        if precision.name == "TF32" and a.data.dtype == np.float32:
            a, b = (Handle((each.data.view(np.int32) & -(1 << 13)).view(np.float32), tl.float32) for each in (a, b))
        return dot(self, a, b, total, precision, *rest)

    def implicit_cvt(argument):
        if isinstance(argument, float):
            return tl.tensor(Handle(np.float32([argument]), tl.float32), tl.float32)
        return convert(argument)

    Builder.create_masked_load = lambda self, pointers, mask, *rest: load(self, pointers, _boolean(mask), *rest)
    Builder.create_masked_store = lambda self, to, value, mask, *rest: store(self, to, value, _boolean(mask), *rest)
    interpreter.ASTTransformer.visit_For = _count_in_tensors
    Builder.cast_impl, Builder.create_dot = cast_impl, create_dot
    Builder.unary_op, Builder.binary_op = unary_op, binary_op
    interpreter.ReduceOps.sum = summed
    interpreter._implicit_cvt = implicit_cvt
    use_first_configuration()


def use_first_configuration() -> None:
    """No configuration is timed. Keys that name no argument are dropped, since newer Tritons refuse them."""
    start = autotuner.Autotuner.__init__
    autotuner.Autotuner.__init__ = lambda self, function, names, configs, key, *rest, **more: start(
        self, function, names, configs, [name for name in key if name in names], *rest, **more
    )
    autotuner.Autotuner._bench = lambda *args, **kwargs: [0.0, 0.0, 0.0]


def _count_in_tensors(transformer, loop):
    """The compiler makes a loop's counter a tensor. The interpreter does that only to what is assigned."""
    if isinstance(loop.iter, ast.Call) and getattr(loop.iter.func, "id", None) == "range":
        assignment = ast.Assign([ast.Name(loop.target.id, ast.Store())], ast.Name(loop.target.id, ast.Load()))
        loop.body.insert(0, ast.copy_location(assignment, loop))
    return transformer.generic_visit(loop)


def _boolean(mask):
    return Handle(mask.data.astype(bool), tl.int1)


def _widened(handle):
    """The interpreter holds a bfloat16 as its bits."""
    if handle.dtype.scalar != tl.bfloat16:
        return handle
    return Handle(handle.data.view(ml_dtypes.bfloat16).astype(np.float32), tl.float32)


def _narrowed(handle):
    return Handle(handle.data.astype(ml_dtypes.bfloat16).view(np.uint16), tl.bfloat16)
