"""Taking a case's plans as far as they go on a described GPU."""

import itertools
from types import SimpleNamespace

from opsuite.backends.cudnn_calls import plans_on
from opsuite.errors import Unsupported
from opsuite.spec.plan import Operands
from tests.cudnn_proofs import readback
from tests.cudnn_proofs.cases import problem_of
from tests.cudnn_proofs.described_gpu import DescribedGpu

_CONVOLUTION_PORTS = {"CONV_FPROP": ("X", "W", "Y"), "CONV_DGRAD": ("DX", "W", "DY"), "CONV_WGRAD": ("X", "DW", "DY")}


class ShapeCheckingGpu(DescribedGpu):
    """Holds the output shape of each convolution and pooling against the one that cuDNN works out."""

    params = None  # of the case being planned

    def execute(self, graph, index, addresses, scratch):
        super().execute(graph, index, addresses, scratch)
        (operation, *_), layouts = readback.graph_operations(graph)
        if operation["tag"] == "POINTWISE":
            # A tensor of four axes is channels-last.
            steps = {t.strides[1 if len(t.shape) == 4 else -1] for uid, t in layouts.items() if uid in addresses}
            assert steps == {1}, "the engine needs packed rows"
        if operation["tag"] in _CONVOLUTION_PORTS:
            uids = operation["inputs"] | operation["outputs"]
            image, weight, ours = (layouts[uids[port]].shape for port in _CONVOLUTION_PORTS[operation["tag"]])
            theirs = readback.convolved_shape(operation, image, weight)
            assert ours == theirs, f"cuDNN convolves to {theirs}, not {ours}"

    def call(self, function, *arguments):
        super().call(function, *arguments)
        if function.startswith("cudnnPooling"):
            named = readback.by_name(function, arguments)
            ours = readback.tensor_layout(named["yDesc"]).shape
            theirs = readback.pooled_shape(named["poolingDesc"], named["xDesc"])
            extra = {a - b for a, b in zip(ours[2:], theirs[2:], strict=True)}
            # cuDNN documents that y may be smaller or larger than it advises, which is how unequal padding is told.
            unequal = self.params.get("padding_end") != self.params.get("padding")
            fits = ours[:2] == theirs[:2] and (unequal or extra <= {0, int(self.params.get("ceil_mode", False))})
            assert fits, f"cuDNN pools to {theirs}, not {ours}"

    def address(self, array):
        return array.address


def outcomes(cases, *, all_plans=False, **options):
    """For each case: None if its default plan, or each, was built, bound and launched, or else what stopped it."""
    gpu = ShapeCheckingGpu(**options)
    return [_outcome(gpu, problem_of(case), all_plans) for case in cases]


def _outcome(gpu, problem, all_plans):
    gpu.params = problem.case.params
    # Nothing reads this memory, so none is needed.
    arrays = (SimpleNamespace(address=2**40 * n) for n in itertools.count(1))
    inputs, outputs = (tuple(next(arrays) for _ in tensors) for tensors in (problem.inputs, problem.outputs))
    try:
        for plan in itertools.islice(plans_on(gpu, problem), None if all_plans else 1):
            plan.bind(Operands(inputs, outputs, next(arrays)))()
    except Unsupported as refusal:
        return f"unsupported: {refusal}"
    except Exception as error:
        return f"error: {error!r}"
    return None
