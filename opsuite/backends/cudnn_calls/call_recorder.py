"""What the planners talk to when their calls are to be written down, as for a bug report, rather than made."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from opsuite.backends.cudnn_calls.gpu import Gpu
from opsuite.backends.cudnn_calls.graph import Graph
from opsuite.backends.cudnn_calls.steps import Step
from opsuite.dtypes import DType


class CallRecorder(Gpu, ABC):
    """Planning for one of these loads no library."""

    @abstractmethod
    def graph_step(self, dtype: DType, operation: str, define: Callable[[Graph], None], barred: Sequence[str]) -> Step:
        """Stands for all of a graph's plans. `barred` are the notes that the dtype rules out."""

    @abstractmethod
    def c_step(self, function: str, arguments: Sequence[Any], variant: str | None) -> Step: ...

    @abstractmethod
    def scratch_size(self, function: str, descriptors: Sequence[Any]) -> Any:
        """Stands for the size that cuDNN would answer."""
