"""cuDNN plans every case of every suite for a described H100, or the backend refuses it for the expected reason."""

import itertools
from types import SimpleNamespace

import pytest

from opsuite.backend import Operands
from opsuite.backends.cudnn_calls import PLANNERS, plans_on
from opsuite.errors import Unsupported
from opsuite.suites import suite_names
from tests.cudnn_proofs import readback
from tests.cudnn_proofs.cases import AWKWARD, distinct_calls, problem_of
from tests.cudnn_proofs.described_gpu import DescribedGpu
from tests.cudnn_proofs.refusals import expected_refusal

_CONVOLUTION_PORTS = {"CONV_FPROP": ("X", "W", "Y"), "CONV_DGRAD": ("DX", "W", "DY"), "CONV_WGRAD": ("X", "DW", "DY")}


class ShapeCheckingGpu(DescribedGpu):
    """Holds the output shape of each convolution and pooling against the one that cuDNN works out."""

    may_round_up = False

    def execute(self, graph, index, addresses, scratch):
        super().execute(graph, index, addresses, scratch)
        operation, layouts = readback.graph_operation(graph)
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
            fits = ours[:2] == theirs[:2] and extra <= {0, int(self.may_round_up)}
            assert fits, f"cuDNN pools to {theirs}, not {ours}"

    def address(self, array):
        return array.address


def outcomes(cases, **options):
    """For each case: None if its default plan was built, bound and launched, or else what stopped it."""
    gpu = ShapeCheckingGpu(**options)
    return [_outcome(gpu, problem_of(case)) for case in cases]


def _outcome(gpu, problem):
    gpu.may_round_up = problem.case.params.get("ceil_mode", False)
    # Nothing reads this memory, so none is needed.
    arrays = (SimpleNamespace(address=2**40 * n) for n in itertools.count(1))
    inputs, outputs = (tuple(next(arrays) for _ in tensors) for tensors in (problem.inputs, problem.outputs))
    try:
        return next(plans_on(gpu, problem)).bind(Operands(inputs, outputs, next(arrays)))()
    except Unsupported as refusal:
        return f"unsupported: {refusal}"
    except Exception as error:
        return f"error: {error!r}"


def surprises(cases, found):
    wrong = []
    for problem, outcome in zip(map(problem_of, cases), found, strict=True):
        reason = expected_refusal(problem)
        as_expected = outcome is None if reason is None else str(outcome).startswith("unsup") and reason in outcome
        if not as_expected:
            wrong.append(f"{problem.case.label}: expected {reason or 'a plan'}; got {outcome or 'a plan'}")
    return wrong


@pytest.mark.parametrize("suite", suite_names())
def test_each_case_is_planned_or_refused_as_expected(isolated, suite):
    cases = distinct_calls(suite)
    found = isolated(outcomes, cases)
    assert surprises(cases, found) == []
    assert None in found


def test_awkward_shapes_are_planned_or_refused_as_expected(isolated):
    assert surprises(AWKWARD, isolated(outcomes, AWKWARD)) == []


def test_the_generated_kernel_of_every_op_compiles(isolated):
    cases = distinct_calls("smoke")
    found = isolated(outcomes, cases, compiles=True)
    assert surprises(cases, found) == []
    assert {case["op"] for case, outcome in zip(cases, found, strict=True) if outcome is None} == set(PLANNERS)
