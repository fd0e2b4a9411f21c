"""What is unsupported, what is an error, and what a machine without cuDNN or a GPU is told."""

import subprocess
import sys
from unittest import mock

import numpy as np
import pytest

from opsuite.backends.cudnn_backend import backend
from opsuite.backends.cudnn_calls import library, plans_on
from opsuite.backends.cudnn_calls.c_step import Descriptor, ints
from opsuite.backends.cudnn_calls.failures import CudnnError, from_frontend, from_status
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.errors import Missing, Unsupported
from opsuite.ops import OPS
from opsuite.spec.plan import Operands
from tests.cudnn_proofs import header
from tests.cudnn_proofs.cases import problem_of
from tests.cudnn_proofs.described_gpu import DescribedGpu
from tests.cudnn_proofs.outcomes import outcomes

FrontendRefusal = type("cudnnGraphNotSupportedError", (Exception,), {})


@pytest.mark.parametrize(
    ("error", "meaning"),
    [
        (FrontendRefusal("hidden_dim should be multiple of 8"), Unsupported),
        (RuntimeError("cudnnFinalize Failed cudnn_status: CUDNN_STATUS_NOT_SUPPORTED_LAYOUT"), Unsupported),
        (FrontendRefusal("Failed cudnn_status: CUDNN_STATUS_INTERNAL_ERROR_COMPILATION_FAILED"), CudnnError),
        (FrontendRefusal("Reason: CUDNN_STATUS_NOT_SUPPORTED cudnn_status: CUDNN_STATUS_EXECUTION_FAILED"), CudnnError),
        (RuntimeError("failed with message: x != y, and code: CUDNN_STATUS_BAD_PARAM"), CudnnError),
        (RuntimeError("Uid 3 not found in variant pack."), CudnnError),
    ],
)
def test_only_a_refusal_by_the_frontend_is_unsupported(error, meaning):
    failure = from_frontend("matmul", error)
    assert type(failure) is meaning
    assert str(error) in str(failure)


@pytest.mark.parametrize(
    ("status", "meaning"),
    [("NOT_SUPPORTED_SHAPE", Unsupported), ("BAD_PARAM", CudnnError), ("EXECUTION_FAILED_CUDART", CudnnError)],
)
def test_only_a_refusal_by_the_c_api_is_unsupported(status, meaning):
    assert type(from_status("cudnnReduceTensor", f"CUDNN_STATUS_{status}", "")) is meaning


def describe_an_lrn_of_17():
    Descriptor("LRN", "cudnnSetLRNDescriptor", 17, 1.0, 1.0, 1.0).create()


def test_a_real_status_is_raised_by_name(isolated):
    with pytest.raises(CudnnError, match="cudnnSetLRNDescriptor returned CUDNN_STATUS_BAD_PARAM"):
        isolated(describe_an_lrn_of_17)


def refuse_after_planning_a_graph():
    outcomes([{"op": "attention", "q": [1, 2, 16, 64], "k": [1, 2, 16, 64], "dtype": "float16"}])
    return outcomes([{"op": "batch_norm.inference", "x": [65536, 1, 1, 1]}])


def test_a_refusal_does_not_quote_an_earlier_call(isolated):
    (outcome,) = isolated(refuse_after_planning_a_graph)
    assert "CUDNN_STATUS_NOT_SUPPORTED: set CUDNN_LOGLEVEL_DBG" in outcome


def execute_for_real():
    class Executing(DescribedGpu):
        execute = CudnnGpu.execute

    problem, array = problem_of({"op": "conv2d", "x": [2, 8, 6, 6], "w": [8, 8, 3, 3]}), np.empty(1)
    gpu, blank = Executing(), np.zeros(2**16, np.uint8)
    gpu.handle = blank.ctypes.data  # executing follows the handle's pointers, so they must be null
    next(plans_on(gpu, problem)).bind(Operands((array, array), (array,), array))()


def test_a_real_execution_gets_as_far_as_the_handles_device(with_each_cudnn):
    with pytest.raises(Unsupported, match=r"execute\(handle, .*ARCH_MISMATCH"):
        with_each_cudnn(execute_for_real)


def test_a_number_too_large_for_a_c_int_is_refused():
    with pytest.raises(Unsupported, match="below 2\\^31"):
        ints([1, 2**32 + 1])


def probe():
    return backend.probe()


def test_without_a_gpu_the_probe_gives_cause_and_cure(isolated):
    with pytest.raises(Missing, match=r"cudnnCreate returned CUDNN_STATUS_\w+.*nvidia-smi"):
        isolated(probe)


def test_the_version_is_that_of_the_loaded_library(isolated):
    parts = (int(header.constant(f"CUDNN_{part}")) for part in ("MAJOR", "MINOR", "PATCHLEVEL"))
    assert isolated(library.versions)["cudnn"] == ".".join(map(str, parts))


def load_with_pathfinder(version):
    with mock.patch("cuda.pathfinder.__version__", version):
        library._load.__wrapped__()


def test_a_pathfinder_that_does_not_know_cudnn_is_named_as_the_cause(isolated):
    with pytest.raises(Missing, match=r"^cuda-pathfinder 1\.6\.1 cannot find cuDNN; upgrade it to 1\.7"):
        isolated(load_with_pathfinder, "1.6.1")
    for version in ("1.7.0", "1.10.2"):
        isolated(load_with_pathfinder, version)


def test_without_its_libraries_the_backend_lists_its_ops_and_says_what_to_install():
    script = """
import sys
sys.modules.update(cudnn=None, cupy=None, cuda=None)
from opsuite.backends.backend import op_names
from opsuite.backends.cudnn_backend import backend
print(*op_names(backend))
backend.probe()
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert {"conv2d", "softmax"} <= set(run.stdout.split()) <= set(OPS)
    assert "Missing: cuDNN cannot be loaded" in run.stderr
    assert "install opwatch[cuda13]" in run.stderr
