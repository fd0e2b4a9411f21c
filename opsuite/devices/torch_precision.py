"""PyTorch's global switches that trade precision for speed."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from operator import attrgetter

import torch

from opsuite.numerics.dtypes import DType


def _present(names: Iterable[str], attribute: str = "") -> list[str]:
    """The switches that this PyTorch has. `opwatch bisect` runs old releases, which lack the newer ones."""
    found = []
    for name in names:
        with suppress(AttributeError):
            attrgetter(name + attribute)(torch.backends)
            found.append(name)
    return found


_SIXTEEN_BIT_SUMS = [
    name.removeprefix("cuda.matmul.")
    for name in _present(
        f"cuda.matmul.allow_{what}"
        for what in ("fp16_reduced_precision_reduction", "bf16_reduced_precision_reduction", "fp16_accumulation")
    )
]
# The backends that have `fp32_precision`. It is newer than `allow_tf32`, and PyTorch raises if the two disagree.
_ON_CUDA = _present(("cuda.matmul", "cudnn.conv", "cudnn.rnn"), ".fp32_precision")
_ON_CPU = _present(("mkldnn.matmul", "mkldnn.conv", "mkldnn.rnn"), ".fp32_precision")
# Importing `torch.testing`'s internals freezes the public switch.
_allow_tf32_in_cudnn = torch._C._set_cudnn_allow_tf32


def allow_only(dtype: DType) -> None:
    """Turn TF32 on if the dtype is "tf32", and turn every other reduced-precision mode off."""
    tf32 = dtype.name == "tf32"
    torch.backends.cuda.matmul.allow_tf32 = tf32
    _allow_tf32_in_cudnn(tf32)
    for name in (*_ON_CUDA, *_ON_CPU):
        attrgetter(name)(torch.backends).fp32_precision = "tf32" if tf32 and name in _ON_CUDA else "ieee"
    for switch in _SIXTEEN_BIT_SUMS:
        setattr(torch.backends.cuda.matmul, switch, False)


@contextmanager
def allowing_only(dtype: DType) -> Iterator[None]:
    """Apply `allow_only` inside the block, and then restore the caller's settings."""
    matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
    with ExitStack() as restore:
        for library in (attrgetter(name)(torch.backends) for name in (*_ON_CUDA, *_ON_CPU)):
            restore.callback(setattr, library, "fp32_precision", library.fp32_precision)
        for switch in _SIXTEEN_BIT_SUMS:
            split_k = getattr(matmul, f"{switch}_split_k", None)  # set together with it
            restore.callback(setattr, matmul, switch, getattr(matmul, switch) if split_k is not False else (False,) * 2)
        # These go back first, because they overwrite the newer settings. They cannot be read once those were used.
        highest, cudnn_tf32 = "highest", True
        with suppress(RuntimeError):
            highest = torch.get_float32_matmul_precision()
        with suppress(RuntimeError):
            cudnn_tf32 = cudnn.allow_tf32
        restore.callback(torch.set_float32_matmul_precision, highest)
        restore.callback(_allow_tf32_in_cudnn, cudnn_tf32)
        allow_only(dtype)
        yield
