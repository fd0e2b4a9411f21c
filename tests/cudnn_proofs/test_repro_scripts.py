"""Reproduction scripts make the backend's calls: the real cuDNN checks and plans them, and PyTorch acts them out."""

from contextlib import contextmanager
from importlib.util import find_spec
from unittest.mock import patch

import pytest

from opsuite.backends.cudnn_calls import library, plans_on
from opsuite.devices.host import HostDevice
from opsuite.repro import cudnn_api, harness
from opsuite.repro.calls.cudnn_graph import KNOBS
from tests.cudnn_proofs import header
from tests.cudnn_proofs.cases import core_cases, problem_of
from tests.opsuite.repro.bundles import result_of, run_in_this_process
from tests.sweeps import thinned

pytestmark = pytest.mark.skipif(not find_spec("torch") or not find_spec("cupy"), reason="needs PyTorch and CuPy")


def rehearse_scripts(cases, *, all_plans=False):
    """For each plan: what it ran in the backend, its script's exit code, and what the script printed and ran."""
    import torch

    from tests.cudnn_proofs.rehearsal import RehearsingGpu

    torch.set_num_threads(1)
    gpu, runs = RehearsingGpu(), []
    for case in cases:
        for plan in plans_on(gpu, problem_of(case)):
            result = result_of(case, "cudnn", ran=plan.ran, variant=plan.variant if all_plans else None)
            with _rehearsing(gpu) as made:
                ran = run_in_this_process(result)
            runs.append((plan.ran, ran.code, ran.output, made))
            if not all_plans:
                break
    return runs


@contextmanager
def _rehearsing(gpu):
    """Scripts run on this GPU and on host memory. Gives a list of the C functions and plans that they run."""
    made, call, execute = [], gpu.call, gpu.execute

    def noting_call(function, *arguments):
        if not function.startswith("cudnnGet"):
            made.append(function)
        call(function, *arguments)

    def noting_execute(graph, index, *arguments):
        made.append(graph.get_plan_name_at_index(index))
        execute(graph, index, *arguments)

    with (
        patch.multiple(gpu, call=noting_call, execute=noting_execute),
        patch.multiple(harness, open_device=lambda *_: HostDevice(), address_of=gpu.address),
        patch.object(cudnn_api, "open_gpu", lambda: gpu),
    ):
        yield made


def mismatches(runs):
    def last_calls(ran):
        return [step.split()[-1] for step in ran.split(" + ")]

    assert runs
    return [run for run in runs if run[1] != 0 or run[3][-len(last_calls(run[0])) :] != last_calls(run[0])]


def test_scripts_make_the_default_plans_calls(isolated):
    cases = thinned(core_cases(), 24)
    assert mismatches(isolated(rehearse_scripts, cases)) == []


@pytest.mark.parametrize(
    "case",
    [
        {"op": "conv2d", "x": [2, 8, 6, 6], "w": [8, 8, 3, 3], "layout": "misaligned"},
        {"op": "conv2d.wgrad", "x": [2, 8, 6, 6], "w": [8, 8, 3, 3], "dtype": "float16", "layout": "channels_last"},
        {"op": "matmul.backward", "a": [8, 16], "b": [16, 8], "dtype": "tf32"},
        {"op": "batch_norm.backward", "x": [4, 8, 3, 3]},
        {"op": "max_pool2d.backward", "x": [2, 3, 6, 5], "kernel": 3, "dtype": "float64"},
    ],
    ids=lambda case: case["op"],
)
def test_every_variant_is_pinned(isolated, case):
    runs = isolated(rehearse_scripts, [case], all_plans=True)
    assert len(runs) > 1
    assert mismatches(runs) == []


def frontend_knobs():
    return set(library.frontend().knob_type.__members__)


def test_the_knobs_are_numbered_as_in_the_header_and_named_as_in_the_frontend(isolated):
    assert {header.constant(f"CUDNN_KNOB_TYPE_{name}"): name for name in KNOBS.values()} == KNOBS
    assert set(KNOBS.values()) <= isolated(frontend_knobs)
