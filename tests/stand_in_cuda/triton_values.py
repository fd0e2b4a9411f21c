"""Gives Triton's kernels their values: each is really compiled and launched, and then run by Triton's interpreter."""

from unittest.mock import patch

import numpy as np
from triton.runtime import interpreter
from triton.runtime.jit import JITFunction

_compile_and_launch = JITFunction.run


def install():
    JITFunction.run = run


def run(self, *args, grid, warmup, **kwargs):
    # Not at the top, because PyTorch may be importing Triton.
    from tests.stand_in_cuda.host_work import queue
    from tests.stand_in_cuda.torch_values import on_host

    compiled = _compile_and_launch(self, *args, grid=grid, warmup=warmup, **kwargs)
    if warmup:
        return compiled
    named = dict(zip(self.arg_names, args, strict=False)) | kwargs
    sizes = tuple(grid({p.name: p.default for p in self.params} | named) if callable(grid) else grid)
    arguments = {name: on_host(value) for name, value in named.items()}

    def work():
        with patch.object(JITFunction, "__call__", call_from_kernel), np.errstate(all="ignore"):
            interpreter.InterpretedFunction(self.fn).run(grid=sizes, warmup=False, **arguments)

    queue(work, sum(getattr(value, "nbytes", 0) for value in arguments.values()))
    return compiled


def call_from_kernel(self, *args, **kwargs):
    """The interpreter's own way to call one function from another leaves the language unfit for compiling."""
    patched = interpreter._patch_lang(self.fn)
    try:
        return interpreter.InterpretedFunction(self.fn).rewrite()(*args, **kwargs)
    finally:
        patched.restore()
