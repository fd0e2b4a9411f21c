"""`cudnn`: NVIDIA's cuDNN on CuPy memory. What cuDNN cannot do is unsupported, with no fallback."""

from collections.abc import Iterator

from opsuite.backends.backend import LibraryBackend
from opsuite.backends.cudnn_calls import PLANNERS, library, plans_on
from opsuite.backends.cudnn_calls.gpu import open_gpu
from opsuite.cases.problem import Problem
from opsuite.spec.plan import Plan


class _Cudnn(LibraryBackend):
    def probe(self) -> dict[str, str]:
        open_gpu()
        return library.versions()


backend = _Cudnn("cudnn", arrays="cupy")


@backend.planner(*PLANNERS)
def _plan(problem: Problem) -> Iterator[Plan]:
    return plans_on(open_gpu(), problem)
