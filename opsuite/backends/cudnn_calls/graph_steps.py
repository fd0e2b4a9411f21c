"""The plans that cuDNN's heuristics offer for a graph, best first."""

from collections.abc import Callable, Iterator
from functools import cached_property

from opsuite.backends.cudnn_calls.c_api import take_last_error
from opsuite.backends.cudnn_calls.call_recorder import CallRecorder
from opsuite.backends.cudnn_calls.failures import CudnnError, from_frontend
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.graph import Graph
from opsuite.backends.cudnn_calls.library import frontend
from opsuite.backends.cudnn_calls.steps import Addresses, CudnnStep
from opsuite.errors import Unsupported
from opsuite.numerics.dtypes import DType
from opsuite.spec.plan import Launch

Definition = Callable[[Graph], None]

_LOSSY_NOTES = ("DOWN_CONVERT_INPUTS", "REDUCED_PRECISION_REDUCTION")
_TRANSFORM_NOTES = ("FFT", "WINOGRAD", "WINOGRAD_TILE_4x4", "WINOGRAD_TILE_6x6", "WINOGRAD_TILE_13x13")
# The cuBLASLt engine multiplies float32 in TF32 too, although it is not noted as using tensor cores.
_TF32_NOTES = ("TENSOR_CORE", "CUBLASLT_DEPENDENCY")
_BARRED = "Deselecting execution plan"


def graph_steps(
    gpu: CudnnGpu, dtype: DType, operation: str, define: Definition, *, products: bool
) -> Iterator[CudnnStep]:
    """Yield a step for each usable plan of the graph, or raise `Unsupported` if there is none.

    Set `products` if the graph multiplies matrices, so that TF32 engines are barred for float32. Other graphs must
    allow them: the pointwise engine is noted as using tensor cores, although it does not.
    """
    excludes_tf32 = products and dtype.name == "float32"
    barred = (*_LOSSY_NOTES, *_TF32_NOTES) if excludes_tf32 else _LOSSY_NOTES
    if isinstance(gpu, CallRecorder):
        yield gpu.graph_step(dtype, operation, define, barred)
        return
    # The frontend reveals a plan's notes only by barring it, so a plan that only `transforms` allows is FFT or
    # Winograd.
    direct = _OfferedPlans(gpu, dtype, operation, define, (*barred, *_TRANSFORM_NOTES), transform=False)
    transforms = _OfferedPlans(gpu, dtype, operation, define, barred, transform=True)
    loss = 'round float32 to TF32; dtype "tf32" allows that' if excludes_tf32 else f"lose precision below {dtype.name}"
    refusal, offered = f"every {operation} plan that cuDNN offers would {loss}", False
    for name in direct.indices:
        try:
            step = direct.step(name) or transforms.step(name)
        except Unsupported as declined:
            refusal = str(declined)
            continue
        if step:
            offered = True
            yield step
    if not offered:
        raise Unsupported(refusal)


class _OfferedPlans:
    """A graph's plans, with those that carry certain numerical or behaviour notes barred."""

    def __init__(
        self,
        gpu: CudnnGpu,
        dtype: DType,
        operation: str,
        define: Definition,
        barred: tuple[str, ...],
        *,
        transform: bool,
    ) -> None:
        self._gpu, self._dtype, self._operation, self._define = gpu, dtype, operation, define
        self._barred, self._transform = barred, transform

    @cached_property
    def _graph(self) -> Graph:
        cudnn, graph = frontend(), Graph(self._gpu, self._dtype)
        try:
            self._define(graph)
            graph.ops.validate()
            graph.ops.build_operation_graph()
            graph.ops.create_execution_plans([cudnn.heur_mode.A, cudnn.heur_mode.FALLBACK])
        except (cudnn.cudnnGraphNotSupportedError, RuntimeError) as error:
            raise from_frontend(self._operation, error) from error
        take_last_error()  # discard the messages about engines that the heuristics rejected
        for notes, deselect in (
            (cudnn.numerical_note.__members__, graph.ops.deselect_numeric_notes),
            (cudnn.behavior_note.__members__, graph.ops.deselect_behavior_notes),
        ):
            deselect([notes[name] for name in self._barred if name in notes])
        return graph

    @cached_property
    def indices(self) -> dict[str, int]:
        """Each plan's index by its name (engine and knobs), in the heuristics' order, without their duplicates."""
        indices: dict[str, int] = {}
        for index in range(self._graph.ops.get_execution_plan_count()):
            indices.setdefault(self._graph.ops.get_plan_name_at_index(index), index)
        return indices

    def step(self, name: str) -> CudnnStep | None:
        """Build a plan, or return None if it is barred. A failed build raises at `bind`, so other plans still run."""
        gpu, graph, index, operation = self._gpu, self._graph, self.indices[name], self._operation
        frontend_errors = (frontend().cudnnGraphNotSupportedError, RuntimeError)
        scratch_bytes, build_failure = 0, None
        try:
            scratch_bytes = gpu.build(graph.ops, index)
        except frontend_errors as error:
            if str(error) == _BARRED:
                return None
            failure = from_frontend(operation, error)
            if isinstance(failure, Unsupported):
                raise failure from error
            build_failure = str(failure)

        def bind(addresses: Addresses, scratch: int) -> Launch:
            if build_failure:
                raise CudnnError(build_failure)
            pack = graph.variant_pack(addresses)

            def launch() -> None:
                try:
                    gpu.execute(graph.ops, index, pack, scratch)
                except frontend_errors as error:
                    raise from_frontend(operation, error) from error

            return launch

        return CudnnStep(
            f"{operation} {name}", name, list(graph.tensors.values()), bind, scratch_bytes, self._transform
        )
