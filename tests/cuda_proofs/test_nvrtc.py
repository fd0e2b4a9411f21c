"""NVRTC compiles every kernel for an H100."""

import re
from contextlib import suppress
from importlib.resources import files

import pytest

from benchmarks import gpu_kernels
from opsuite.backends.cuda_kernels.compiler import SOURCES, CompileError, compile_source
from opsuite.backends.cuda_kernels.recipes import RECIPES
from opsuite.errors import Missing, Unsupported
from tests.cuda_proofs.host_gpu import kernel_names
from tests.cuda_proofs.support import STORAGES, suite_problems

pytestmark = pytest.mark.usefixtures("cupy")

H100, UNKNOWN_TO_NVRTC = 90, 91
ELF = b"\x7fELF"


def steps_in_the_suites(source):
    problems = [p for p in suite_problems() if p.op.name in RECIPES and RECIPES[p.op.name].source == source]
    steps = []
    for problem in problems:
        with suppress(Unsupported):  # max pooling's gradient refuses an expanded input
            steps += RECIPES[problem.op.name].steps(problem)
    return steps


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("source", sorted(path.name for path in SOURCES.glob("*.cu")))
def test_every_kernel_compiles_and_some_case_launches_it(source, storage):
    cubin = compile_source(SOURCES / source, storage, H100)
    launched = {step.kernel for step in steps_in_the_suites(source)}
    assert cubin.startswith(ELF)
    assert launched == set(kernel_names((SOURCES / source).read_text()))
    assert [name for name in launched if f".text.{name}\0".encode() not in cubin] == []


@pytest.mark.parametrize("source", sorted({recipe.source for recipe in RECIPES.values()}))
def test_the_gpu_lays_parameters_out_as_they_are_packed(source):
    ptx = compile_source(SOURCES / source, "float32", UNKNOWN_TO_NVRTC).decode()
    for step in steps_in_the_suites(source):
        declared = re.findall(rf"\.param (?:\.u64|\.align 8 \.b8) {step.kernel}_param_\d+(?:\[(\d+)\])?", ptx)
        packed = step.pack(
            dict.fromkeys(("x", "y", "dx", "dy", "logits", "dlogits", "targets", "loss", "workspace"), 0)
        )
        assert [int(size or 8) for size in declared] == [argument.nbytes for argument in packed]


def test_a_maximum_tells_subnormals_from_zero():
    comparisons = re.findall(
        r"setp\.\S+\.f32", compile_source(SOURCES / "pool.cu", "float32", UNKNOWN_TO_NVRTC).decode()
    )
    assert comparisons
    assert [instruction for instruction in comparisons if "ftz" in instruction] == []


def test_the_kernel_that_holds_the_stream_compiles():
    assert b".text.hold\0" in compile_source(files("opsuite.timing") / "hold.cu", "float32", H100)


def test_a_mistake_is_reported_with_its_line(tmp_path):
    (tmp_path / "typo.cu").write_text("__global__ void typo() {\n    missing();\n}\n")
    with pytest.raises(CompileError, match=r'typo.cu\(2\): error: identifier "missing" is undefined'):
        compile_source(tmp_path / "typo.cu", "float32", H100)


def test_a_gpu_older_than_the_compiler_supports_is_named():
    with pytest.raises(Missing, match=r"the GPU has 3\.0"):
        compile_source(SOURCES / "lrn.cu", "float32", 30)


def test_the_benchmarks_kernels_compile(tmp_path):
    (tmp_path / "benchmark.cu").write_text(gpu_kernels.SOURCE)
    cubin = compile_source(tmp_path / "benchmark.cu", "float32", H100)
    assert [name for name, *_ in gpu_kernels.KERNELS.values() if f".text.{name}\0".encode() not in cubin] == []
