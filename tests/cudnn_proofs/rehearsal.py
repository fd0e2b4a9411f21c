"""The backend's calls, checked by cuDNN and then acted out by PyTorch on host memory, before the real judge."""

import ctypes
from functools import partial

import numpy as np
import torch

from opsuite.backends.backend import LibraryBackend
from opsuite.backends.cudnn_calls import PLANNERS, plans_on
from opsuite.devices.host import HostDevice
from opsuite.evaluation.evaluate import Evaluation, Options
from tests.cudnn_proofs import attention_meanings, c_meanings, graph_meanings, readback, score_modifiers
from tests.cudnn_proofs.cases import problem_of
from tests.cudnn_proofs.described_gpu import DescribedGpu
from tests.cudnn_proofs.host_memory import store, tensor_at


class RehearsingGpu(DescribedGpu):
    def __init__(self):
        super().__init__()
        self._scratch_bytes = {}

    def graph_class(self):
        return score_modifiers.noting(super().graph_class())

    def build(self, graph, index):
        self._scratch_bytes[id(graph), index] = size = super().build(graph, index)
        return size

    def execute(self, graph, index, addresses, scratch):
        super().execute(graph, index, addresses, scratch)
        ctypes.memset(scratch, 0xFF, self._scratch_bytes[id(graph), index])
        operations, layouts = readback.graph_operations(graph)
        for uid, address in addresses.items():
            layouts.setdefault(uid, readback.Layout("FLOAT", (1,), (1,)))  # a score modifier's scalar
            told = graph.query_tensor_attributes_of_uid(uid)
            assert told.get_is_pass_by_value() or address % told.get_alignment() == 0, "cuDNN was promised alignment"
        if operations[0]["tag"].startswith("SDPA"):
            _attend(graph, *operations, lambda uid, start=0: tensor_at(addresses[uid], layouts[uid], start))
            return
        in_memory = {uid: tensor_at(address, layouts[uid]) for uid, address in addresses.items()}
        values = {uid: tensor.double() for uid, tensor in in_memory.items()}
        for operation in operations:
            given = {port: values[uid] for port, uid in operation["inputs"].items() if uid in values}
            outputs = {port: uid for port, uid in operation["outputs"].items() if uid in layouts}
            results = graph_meanings.compute(operation, given, {p: layouts[uid].shape for p, uid in outputs.items()})
            for port, uid in outputs.items():
                values[uid] = results.get(port)
                if uid in in_memory:  # the others are virtual, and pass between operations unrounded
                    store(in_memory[uid], results[port])

    def write(self, address, numbers):
        host = np.array(numbers, np.int32)
        ctypes.memmove(address, host.ctypes.data, host.nbytes)

    def call(self, function, *arguments):
        super().call(function, *arguments)
        if not function.startswith("cudnnGet"):
            c_meanings.perform(function, arguments)


def _attend(graph, operation, view):
    uids, offsets = operation["inputs"] | operation["outputs"], readback.ragged_offsets(graph)
    starts = {port: view(offsets[uid]) for port, uid in uids.items() if uid in offsets}
    modify = score_modifiers.modifier(graph.settings, view)
    attention_meanings.perform(operation, lambda port, start: view(uids[port], start), starts, modify)


def rehearse(cases, *, all_plans=False, gpu_class=RehearsingGpu):
    """Each case's results."""
    torch.set_num_threads(1)
    backend, device = LibraryBackend("rehearsal"), HostDevice()
    backend.planner(*PLANNERS)(partial(plans_on, gpu_class()))
    options = Options(timing=False, all_plans=all_plans)
    with np.errstate(all="ignore"):
        return [list(Evaluation(problem_of(case), backend, device, options).results()) for case in cases]
