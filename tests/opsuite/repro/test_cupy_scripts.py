"""Scripts on CuPy arrays, on the stand-in for CuPy and with our CUDA sources built for the host. No GPU result."""

import runpy
import sys

import pytest

from opsuite.backends.cuda_kernels import compiler
from opsuite.backends.cuda_kernels.recipes import RECIPES
from opsuite.repro import harness
from opsuite.repro.bundle import make_bundle
from tests.cuda_proofs.conftest import cupy, device, gxx  # noqa: F401 (fixtures)
from tests.opsuite.repro.bundles import complaints, result_of, run_in_this_process, run_script, unpack
from tests.opsuite.support import suite

pytestmark = pytest.mark.usefixtures("cupy")


def use_device(stand_in, monkeypatch):
    monkeypatch.setattr(harness, "open_device", lambda *_: stand_in)


def test_the_array_code_and_the_cublas_calls_pass(device, monkeypatch):  # noqa: F811
    use_device(device, monkeypatch)
    cases = [case.canonical for case in suite("smoke") if case.op not in RECIPES]
    cases.append({"op": "matmul.backward", "a": [5, 3], "b": [5, 4], "transpose_a": True, "layout": "strided"})
    assert complaints([result_of(case, "cupy") for case in cases]) == []


def test_our_cuda_kernels_pass(request, tmp_path, monkeypatch):
    from tests.cuda_proofs.host_gpu import HostGpu

    cases = [case.canonical | {"dtype": "float32"} for case in suite("smoke") if case.op in RECIPES]
    cases.append({"op": "bce_with_logits", "logits": [40, 40], "layout": "misaligned"})
    results = [result_of(case, "cupy") for case in cases]
    files = make_bundle(results[0]).files
    wanted = tuple(f"/{recipe.source}" for recipe in RECIPES.values())
    sources = [text.decode() for name, text in files.items() if name.endswith(wanted)]
    gpu = HostGpu(request.getfixturevalue("gxx"), tmp_path, "float32", sorted(sources))
    use_device(request.getfixturevalue("device"), monkeypatch)
    monkeypatch.setattr(compiler, "load_kernel", gpu.load)
    try:
        assert complaints(results) == []
    finally:
        gpu.close()


def test_the_bundled_sources_compile_with_the_bundled_compiler(tmp_path):
    folder = unpack(make_bundle(result_of({"op": "lrn", "x": [1, 4, 2], "size": 3}, "cupy")), tmp_path)
    sources = next(folder.rglob("lrn.cu")).parent
    compile_source = runpy.run_path(str(sources / "compiler.py"))["compile_source"]
    assert b".text.lrn\0" in compile_source(sources / "lrn.cu", "float32", 90)


def test_a_plugin_gets_cupy_arrays(device, monkeypatch):  # noqa: F811
    def relu_of_the_first_row(x, *, out):
        assert isinstance(x, sys.modules["cupy"].ndarray)
        out[0] = x[0] * (x[0] > 0)

    use_device(device, monkeypatch)
    result = result_of({"op": "relu", "x": [2, 3]}, "mine", env={"cupy": "14.2.0"})
    assert run_in_this_process(result, relu_of_the_first_row, "cupy").faults == {"unwritten_output"}


def test_without_a_gpu_the_script_says_so(tmp_path):
    ran = run_script(unpack(make_bundle(result_of({"op": "relu", "x": [3]}, "cupy")), tmp_path))
    assert (ran.code, "no usable NVIDIA GPU" in ran.output) == (2, True)
