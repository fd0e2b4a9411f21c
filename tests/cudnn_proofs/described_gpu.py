"""A GPU that exists only as a description. The real cuDNN checks and plans for it, and stops short of the driver."""

import ctypes
import json
import re
from functools import cache
from pathlib import Path

from opsuite.backends.cudnn_calls import library
from opsuite.backends.cudnn_calls.failures import CudnnError
from opsuite.backends.cudnn_calls.gpu import CudnnGpu

# The C API reads a device's limits from its handle before it launches. Wherever they lie in there, these are wide.
_HANDLE = (ctypes.c_int * 4096)(*[2**31 - 1] * 4096)


MODELS = ("t4", "a100", "rtx4090", "h100")


def _description(model):
    return Path(__file__).with_name(f"{model}.json").read_text()


def architecture(model):
    """90 for sm_90."""
    return json.loads(_description(model))["deviceVer"] // 10


@cache
def _properties(model):
    return library.frontend().create_device_properties(_description(model))


class DescribedGpu(CudnnGpu):
    """With `compiles`, engines that generate their kernel also put it through NVRTC, at about a second each."""

    def __init__(self, model="h100", *, compiles=False):
        super().__init__(ctypes.addressof(_HANDLE))
        self.model, self.compiles = model, compiles

    def new_graph(self, **data_types):
        described = {"sm_version": architecture(self.model), "device_property": _properties(self.model)}
        return self.graph_class()(**described, **data_types)

    def graph_class(self):
        return library.frontend().backend_graph

    def build(self, graph, index):
        cudnn = library.frontend()
        if cudnn.behavior_note.RUNTIME_COMPILATION not in graph.get_behavior_notes_for_plan_at_index(index):
            return super().build(graph, index)
        if self.compiles:
            _build_until(graph, index, r"cuLibraryLoadData returned error")
        # With no workspace allowed, a build ends after the checks of support, and says how much the plan needs.
        graph.deselect_workspace_greater_than(-1)
        try:
            return int(_build_until(graph, index, r"workspace violation. Requires (\d+)")[1])
        finally:
            graph.deselect_workspace_greater_than(2**62)

    def execute(self, graph, index, addresses, scratch):
        graph._prepare_variant_pack_template()
        assert sorted(addresses) == graph._get_variant_pack_uids_sorted(), "the variant pack does not fit the graph"

    def call(self, function, *arguments):
        try:
            super().call(function, *arguments)
        except CudnnError as error:
            if "CUDA driver is a stub library" not in str(error):  # else it passed every check, and tried to launch
                raise

    def address(self, array):
        return array.ctypes.data

    def write(self, address, numbers):
        """Nothing reads them."""

    def join_current_stream(self):
        """There are no streams."""


def _build_until(graph, index, stop):
    try:
        graph.build_plan_at_index(index)
    except library.frontend().cudnnGraphNotSupportedError as error:
        if found := re.search(stop, str(error)):
            return found
        raise
    raise AssertionError(f"the build went past {stop!r} without a GPU")
