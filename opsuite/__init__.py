"""The op suite. These names are its public interface; the modules below it are internal."""

from opsuite.backend import Backend
from opsuite.bounded import Bounded
from opsuite.capturing import capture
from opsuite.errors import InputError, Unsupported
from opsuite.op import Op, Signature, Sizes, Tensor
from opsuite.schema import Param

__all__ = ["Backend", "Bounded", "InputError", "Op", "Param", "Signature", "Sizes", "Tensor", "Unsupported", "capture"]
