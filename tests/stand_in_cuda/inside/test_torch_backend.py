"""The `torch` backend on CUDA, beyond the suites that `tests/gpu/test_suites.py` runs whole."""

import pytest
import torch

from opsuite.backends import load_built_in
from opsuite.cases.suites import suite_names
from opsuite.devices import open_device
from opsuite.environment.facts import environment
from opsuite.judging.reference import belongs_on_gpu
from opsuite.known_issues import KnownIssues
from opsuite.results import Status
from tests.opsuite.support import elements, judge, problem_of, suite
from tests.sweeps import thinned

pytestmark = pytest.mark.gpu

TORCH, KNOWN = load_built_in("torch"), KnownIssues.load(None)


def is_known(result):
    result.env = environment(open_device("torch"))
    KNOWN.annotate(result)
    return result.known_issue


def failures(cases, **options):
    results = [(case, judge(TORCH, case, **options)) for case in cases]
    assert {result.device_kind for _, result in results if result.status is Status.PASS} == {"gpu"}
    others = [(case, result) for case, result in results if result.status not in (Status.PASS, Status.UNSUPPORTED)]
    return [f"{case.label}: {result.reason}" for case, result in others if not is_known(result)]


def test_a_sample_of_the_suites_passes():
    cases = {case.id: case for name in suite_names() for case in suite(name)}.values()
    small = (case for case in cases if elements(case) <= 2**16 and not belongs_on_gpu(problem_of(case).signature))
    assert failures(thinned(small, 300, lambda case: case.id, most=1500)) == []


def test_the_stand_in_adds_no_fault_of_the_cpus_kernels():
    cases = [
        {"op": "batch_norm.inference", "x": [16, 128], "dtype": "float16", "layout": "expanded"},
        {"op": "max_pool2d.backward", "x": [1, 2, 7, 2], "kernel": [3, 2], "padding": [0, 1], "dilation": 3},
    ]
    assert [judge(TORCH, case).status for case in cases] == [Status.PASS] * 2


HEADS = {"op": "attention", "q": [2, 1, 64, 768], "k": [2, 1, 64, 768]}


@pytest.mark.parametrize(
    ("case", "options", "reason"),
    [
        (HEADS | {"mask": [2, 1, 64, 64], "layout": "channels_last"}, {}, "no kernel found"),
        (HEADS | {"q": [1, 65536, 1, 8], "k": [1, 65536, 1, 8], "dtype": "float16"}, {}, "at most 65,535 heads"),
        ({"op": "grouped_mm", "a": [8, 16], "b": [2, 16, 8], "group_sizes": [3, 5]}, {"cuda_graph": True}, "offsets"),
        ({"op": "batch_norm", "x": [2, 3, 2, 1, 3, 4]}, {}, "2 to 5 dimensions"),
        ({"op": "batch_norm.backward", "x": [2, 3, 2, 1, 3, 4]}, {}, "2 to 5 dimensions"),
    ],
)
def test_a_limit_of_pytorchs_is_unsupported(case, options, reason):
    result = judge(TORCH, case, **options)
    assert (result.status, reason in result.reason) == (Status.UNSUPPORTED, True)


@pytest.mark.parametrize(
    "case",
    [
        {"op": "attention", "q": [2, 2, 24, 32], "k": [2, 1, 512, 32], "mask": [2, 1, 24, 512], "dtype": "bfloat16"},
        {"op": "attention.backward", "q": [0, 2, 4, 8], "k": [0, 2, 4, 8], "dtype": "float16"},
        {"op": "adaptive_avg_pool2d.backward", "x": [1, 1, 1, 70001], "output_size": [2, 1], "layout": "channels_last"},
    ],
    ids=["masked rows", "empty batch", "long row"],
)
def test_a_bug_of_pytorchs_is_a_shipped_known_issue(case):
    assert is_known(judge(TORCH, case))


def test_smoke_passes_when_replayed_from_graphs():
    assert failures(suite("smoke"), cuda_graph=True) == []


@pytest.mark.parametrize(
    ("case", "ran"),
    [
        ({"op": "conv2d", "x": [2, 8, 16, 16], "w": [8, 8, 3, 3]}, "aten::cudnn_convolution (Cudnn)"),
        ({"op": "rms_norm", "x": [4, 64]}, "aten::_fused_rms_norm"),
        (
            {"op": "varlen_attention", "q": [14, 4, 8], "k": [14, 4, 8], "seqlens_q": [5, 9], "dtype": "float16"}
            | {"causal": True, "window_size": [3, -1], "scale": 0.5},
            "aten::_flash_attention_forward",
        ),
    ],
    ids=["convolution", "RMS norm", "packed sequences"],
)
def test_a_result_names_the_cuda_operator_that_ran(case, ran):
    result = judge(TORCH, case)
    assert (result.status, result.ran) == (Status.PASS, ran)


def test_pytorchs_lrn_squares_in_float16():
    x = torch.full((1, 1, 1, 1), 300.0, device="cuda")
    wide, narrow = (torch.nn.functional.local_response_norm(each, 1).item() for each in (x, x.half()))
    assert (round(wide), narrow) == (53, 0)


def test_pytorchs_group_norm_saves_its_statistics_in_16_bits():
    x = torch.randn(1, 2, 3, device="cuda", dtype=torch.bfloat16)
    _, mean, rstd = torch.native_group_norm(x, None, None, 1, 2, 3, 1, 1e-5)
    assert (mean.dtype, rstd.dtype) == (torch.bfloat16, torch.bfloat16)
