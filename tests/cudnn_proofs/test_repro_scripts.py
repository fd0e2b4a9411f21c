"""Reproduction scripts make the backend's calls: the real cuDNN checks and plans them, and PyTorch acts them out."""

import ctypes
import re
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from opsuite.backends.cudnn_calls import c_api, library, plans_on
from opsuite.repro.calls.cudnn_knobs import KNOBS
from tests.cudnn_proofs import header
from tests.cudnn_proofs.cases import core_cases, problem_of
from tests.repro.bundles import result_of, run_in_this_process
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
            made = []
            result = result_of(case, "cudnn", ran=plan.ran, variant=plan.variant if all_plans else None)
            ran = run_in_this_process(result, lambda load, made=made: _rehearsing(gpu, made, load))
            runs.append((plan.ran, ran.code, ran.output, made))
            if not all_plans:
                break
    return runs


def _rehearsing(gpu, made, load):
    from tests.cudnn_proofs import c_meanings

    bench, host, api = map(load, ("support.bench", "support.devices.host", "support.cudnn_api"))
    scripts_call = api.call

    def call(function, *arguments):
        try:
            scripts_call(function, *arguments)
        except api.CudnnError:
            assert "CUDA driver is a stub library" in c_api.take_last_error(), "it failed a check, not its launch"
        if not re.match("cudnn(Create|Set|Get)", function):
            made.append(function)
            names = header.parameter_names(function)[1:]
            c_meanings.perform(function, list(map(_as_the_backend_passes, names, arguments[1:])))

    def execute(graph, pack, scratch):
        made.append(graph.ops.get_plan_name_at_index(graph._index))
        gpu.execute(graph.ops, graph._index, pack, scratch)

    bench.open_device, bench.address_of = lambda *_: host.HostDevice(), lambda array: array.ctypes.data
    api.call, api.handle = call, lambda: ctypes.c_void_p(gpu.handle)
    api.Graph._create = lambda _, **data_types: gpu.new_graph(**data_types)
    api.Graph._build = lambda graph: gpu.build(graph.ops, graph._index)
    api.Graph._execute, api.write = execute, gpu.write


def _as_the_backend_passes(name, argument):
    return SimpleNamespace(_as_parameter_=argument) if name.endswith("Desc") else getattr(argument, "value", argument)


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
