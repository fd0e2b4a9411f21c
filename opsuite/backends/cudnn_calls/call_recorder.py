"""A replacement for the GPU that records the planners' calls, for a bug report, instead of making them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.graph import Graph
from opsuite.backends.cudnn_calls.steps import CudnnStep
from opsuite.numerics.dtypes import DType


class CallRecorder(CudnnGpu, ABC):
    """A `CudnnGpu` that records calls. Planning against it loads no library."""

    @abstractmethod
    def graph_step(
        self, dtype: DType, operation: str, define: Callable[[Graph], None], barred: Sequence[str]
    ) -> CudnnStep:
        """Record a graph, as one step for all its plans. `barred` lists the engine notes that the dtype rules out."""

    @abstractmethod
    def c_step(self, function: str, arguments: Sequence[Any], variant: str | None) -> CudnnStep: ...

    @abstractmethod
    def scratch_size(self, function: str, descriptors: Sequence[Any]) -> Any:
        """Return a placeholder for the scratch size that cuDNN would report."""
