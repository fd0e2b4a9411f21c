"""The cupy backend's CUDA sources, run on the CPU through its own recipes and packing, before the real judge."""

import itertools
from functools import cache

import numpy as np
import pytest

from opsuite.backends.backend import LibraryBackend
from opsuite.backends.cuda_kernels import add_cuda_kernels
from opsuite.backends.cuda_kernels.compiler import SOURCES
from opsuite.backends.cuda_kernels.recipes import RECIPES
from opsuite.backends.cuda_kernels.steps import WORKSPACE, OperandView, by_value, workspace_bytes
from opsuite.cases.case import LAYOUTS, VALUES
from opsuite.results import Fault, Status
from tests.cuda_proofs.host_gpu import HostGpu, KernelFault
from tests.cuda_proofs.support import STORAGES, failures, judge, largest_tensor, problem_of, some_of, suite_problems

MOST_ON_HOST = 2**18  # elements
TEXTS = {path.name: path.read_text() for path in SOURCES.glob("*.cu")}

AWKWARD = [
    {"op": "max_pool2d", "x": [2, 3, 2, 5], "kernel": 2, "stride": 1, "padding": 1, "dilation": [3, 2]},
    {"op": "max_pool3d", "x": [1, 2, 4, 5, 6], "kernel": [2, 3, 2], "stride": [1, 2, 3], "ceil_mode": True},
    {"op": "avg_pool2d", "x": [2, 3, 6, 5], "kernel": 3, "stride": 2, "padding": 2, "ceil_mode": True},
    {"op": "avg_pool3d", "x": [1, 2, 3, 4, 5], "kernel": 3, "stride": 2, "padding": 1, "count_include_pad": False},
    {"op": "avg_pool2d", "x": [2, 3, 6, 5], "kernel": 3, "stride": [2, 1], "padding": [0, 2], "padding_end": [2, 0]},
    {"op": "lrn", "x": [2, 5, 2, 1, 2, 3], "size": 4, "alpha": 1.0},
    *({"op": "bce_with_logits", "logits": [3, 7, 53], "reduction": how} for how in ("mean", "sum", "none")),
]
EMPTY = [
    {"op": "max_pool2d", "x": [0, 3, 4, 4], "kernel": 2},
    {"op": "lrn", "x": [2, 0, 3], "size": 3},
    *({"op": "bce_with_logits", "logits": [0, 5], "reduction": how} for how in ("mean", "sum", "none")),
]
PAST_32_BITS = [
    {"op": "max_pool2d", "x": [3, 5, 2**15, 2**15], "kernel": 1},
    {"op": "avg_pool3d", "x": [3, 5, 2**10, 2**10, 2**10], "kernel": 2},
    {"op": "lrn", "x": [1, 3, 2**32 + 1], "size": 3},
    {"op": "bce_with_logits", "logits": [2**38 + 5]},
]
LONG_AVERAGE = {"op": "avg_pool2d", "x": [1, 1, 128, 128], "kernel": 128, "data": {"x": 0.1}}


def both_ways(cases, **common):
    return [problem_of(**case | {"op": case["op"] + way}, **common) for case in cases for way in ("", ".backward")]


def served(storage):
    return [p for p in suite_problems() if p.op.name in RECIPES and p.dtype.storage.name == storage]


def backend_on(gpu):
    backend = LibraryBackend("cupy", arrays="cupy")
    add_cuda_kernels(backend, gpu.load)
    return backend


@pytest.fixture(scope="module")
def build(cupy, gxx, tmp_path_factory):
    built = []

    @cache
    def build(storage, *sources):
        built.append(HostGpu(gxx, tmp_path_factory.mktemp("host_gpu"), storage, sources or TEXTS.values()))
        return built[-1]

    yield build
    for gpu in built:
        gpu.close()


@pytest.fixture(params=STORAGES)
def storage(request):
    return request.param


@pytest.fixture
def gpu(build, storage):
    return build(storage)


def refusal(problem):
    """The reason that the kernels must give for a case that they cannot take."""
    case = problem.case
    if case.op.startswith(("max_pool", "lrn")) and problem.op.gradient_of and problem.inputs[0].is_expanded:
        return "which an expanded axis repeats"
    return "do not merge" if case.layout == "padded" and len(problem.inputs[0].shape) > 5 else None


def assert_passed_or_refused(problems, gpu, device):
    backend = backend_on(gpu)
    assert failures([problem for problem in problems if not refusal(problem)], backend, device) == []
    for problem in filter(refusal, problems):
        result = judge(problem, backend, device)
        assert result.status is Status.UNSUPPORTED
        assert refusal(problem) in result.reason


def test_the_suites_cases_pass(gpu, storage, device):
    problems = [problem for problem in served(storage) if largest_tensor(problem) <= MOST_ON_HOST]
    assert_passed_or_refused(some_of(problems, 12), gpu, device)


def test_every_layout_and_kind_of_values_passes(gpu, storage, device):
    mixes = zip(itertools.cycle(LAYOUTS), VALUES)
    problems = [p for layout, values in mixes for p in both_ways(AWKWARD, dtype=storage, layout=layout, values=values)]
    assert_passed_or_refused(some_of(problems, 14) + both_ways(EMPTY, dtype=storage), gpu, device)


def test_long_sums_of_like_terms_stay_within_the_bound(build, device):
    problems = [problem_of(**LONG_AVERAGE), problem_of(op="bce_with_logits", logits=[2**18 + 3], values="shifted")]
    assert failures(problems, backend_on(build("float32")), device) == []


def test_cases_too_large_to_run_get_sound_launch_arguments(gpu, storage):
    problems = [problem for problem in served(storage) if largest_tensor(problem) > MOST_ON_HOST]
    layouts = [layout for layout in LAYOUTS if layout != "expanded"]
    problems += [p for layout in layouts for p in both_ways(PAST_32_BITS, dtype=storage, layout=layout)]
    for problem in problems:
        steps = RECIPES[problem.op.name].steps(problem)
        room = {p.name: p.span * p.storage.itemsize for p in (*problem.inputs, *problem.outputs)}
        assert steps[-1].fills.count == problem.signature.outputs[0].size
        for step in steps:
            assert 1 <= step.blocks < 2**31
            for view in (a for a in (step.fills, *step.arguments) if isinstance(a, OperandView)):
                end = (view.offset + last_offset(gpu, view) + 1) * view.storage.itemsize
                assert end <= workspace_bytes(steps) if view.operand == WORKSPACE else end == room[view.operand]


def last_offset(gpu, view):
    """Where the kernels' own arithmetic puts the view's last element."""
    answer = np.zeros(1, np.int64)
    into = OperandView.scratch_row(answer.dtype, 1, 0).pack(answer.ctypes.data)
    gpu.launch("last_offset", (1,), (1,), (into, by_value(*view.shape, *view.strides)))
    return int(answer[0])


def test_ran_names_the_kernels(build, device):
    result = judge(problem_of(op="bce_with_logits", logits=[5000]), backend_on(build("float32")), device)
    assert result.ran == "bce.cu: bce_sums, bce_fold, bce_total"


@pytest.fixture
def faulty(build):
    def changed(name, right, wrong):
        assert TEXTS[name].count(right) == 1
        return TEXTS[name].replace(right, wrong)

    sources = [
        changed("lrn.cu", "least(at.c + ahead + 1, channels)", "at.c + ahead + 1"),
        changed("pool.cu", " || isnan(value)", ""),
        changed("bce.cu", "GRID_STRIDE(i, losses.count())", "if (index_t i = threadIdx.x; i < losses.count())"),
    ]
    return backend_on(build("float32", *sources))


def test_the_proof_catches_a_window_that_overruns_the_channels(faulty, device):
    result = judge(problem_of(op="lrn", x=[2, 7, 3, 3], size=15), faulty, device)
    assert result.status is Status.ERROR
    assert "AddressSanitizer" in result.reason


def test_the_proof_catches_a_maximum_that_drops_nan(faulty, device):
    result = judge(problem_of(op="max_pool2d", x=[2, 3, 16, 16], kernel=4, values="special"), faulty, device)
    assert Fault.WRONG_VALUE in result.faults


def test_the_proof_catches_threads_that_do_not_loop(faulty, device):
    result = judge(problem_of(op="bce_with_logits", logits=[1000], reduction="none"), faulty, device)
    assert Fault.UNWRITTEN_OUTPUT in result.faults


def test_the_proof_catches_an_argument_of_the_wrong_size(build):
    with pytest.raises(KernelFault, match="has 8 bytes where the kernel takes 88"):
        build("float32").launch("last_offset", (1,), (1,), (by_value(0), by_value(0)))
