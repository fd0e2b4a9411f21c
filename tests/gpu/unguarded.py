"""Launches for compute-sanitizer to watch. It sees only allocations, so guard bands or a pool would hide an overrun."""

import sys

import cupy

from opsuite.backends.backend import plans
from opsuite.backends.cuda_kernels.recipes import RECIPES
from opsuite.backends.cupy_backend import backend as ours
from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.cases.suites import load_suite
from opsuite.devices import open_device
from opsuite.ops import OPS
from opsuite.spec.plan import Operands
from tests.gpu.kernels import faulty


def launch(backend, case, device):
    def exactly(place):
        memory = device.allocate((place.offset + place.span) * place.storage.itemsize)
        return device.strided(device.reinterpret(memory, place.storage), place.offset, place.shape, place.strides)

    problem = Problem(case, OPS[case.op])
    plan = next(plans(backend, problem))
    inputs, outputs = (tuple(map(exactly, side)) for side in (problem.inputs, problem.outputs))
    operands = Operands(inputs, outputs, device.allocate(plan.workspace_bytes))
    plan.bind(operands)()
    device.synchronize()


if __name__ == "__main__":
    cupy.cuda.set_allocator(None)
    gpu = open_device("cupy")
    if sys.argv[1] == "faulty":
        launch(faulty, parse_case({"op": "lrn", "x": [2, 7, 3, 3], "size": 15}), gpu)
    else:
        for case in (case for suite in ("known-bugs", "edge") for case in load_suite(suite) if case.op in RECIPES):
            launch(ours, case, gpu)
