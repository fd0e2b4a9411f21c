"""After an illegal address every CUDA call of the process fails. Here a plugin makes the CPU's device act so."""

from opsuite.cases.case import parse_case
from opsuite.runner import Options, Runner

PLUGIN = """
import numpy as np
from opsuite import Backend
from opsuite.devices.host import HostDevice

def fail(_):
    raise RuntimeError("an illegal memory access was encountered")

def wild(x):
    HostDevice.synchronize = fail

mine = Backend("mine")
mine.kernel("relu", variant="wild")(wild)
mine.kernel("relu", variant="also wild")(wild)
mine.kernel("relu", variant="sound")(lambda x: np.maximum(x, 0))
"""


def test_a_plan_that_spoils_the_process_costs_only_itself_even_as_the_default(tmp_path):
    (tmp_path / "kernels.py").write_text(PLUGIN)
    with Runner([tmp_path / "kernels.py"]) as runner:
        results = runner.run(parse_case({"op": "relu", "x": [8]}), "mine", Options(all_plans=True, timing=False))
    assert [(r.variant, r.default_plan, r.status) for r in results] == [
        (None, True, "error"),
        ("wild", True, "error"),
        ("also wild", False, "error"),
        ("sound", False, "pass"),
    ]


def test_an_error_under_cuda_graph_ends_the_process_because_a_failed_capture_may_have_spoiled_it(tmp_path):
    plugin = "import os, opsuite\nmine = opsuite.Backend('mine')\n@mine.kernel('relu')\ndef relu(x):\n"
    (tmp_path / "kernels.py").write_text(plugin + "    raise RuntimeError(os.getpid())\n")
    with Runner([tmp_path / "kernels.py"]) as runner:
        case = parse_case({"op": "relu", "x": [8]})
        reasons = [runner.run(case, "mine", Options(cuda_graph=graph))[0].reason for graph in (False, True, False)]
    assert reasons[0] == reasons[1] != reasons[2]
