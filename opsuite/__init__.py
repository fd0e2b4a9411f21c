"""The op suite. These names are its public interface; the modules below it are internal."""

from opsuite.backends.backend import Backend
from opsuite.errors import InputError, Unsupported
from opsuite.numerics.bounded import Bounded
from opsuite.pytorch.capture import capture
from opsuite.spec.op import Op, Signature, Sizes, Tensor
from opsuite.spec.schema import Param

__all__ = ["Backend", "Bounded", "InputError", "Op", "Param", "Signature", "Sizes", "Tensor", "Unsupported", "capture"]
