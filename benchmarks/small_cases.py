"""The small cases that the CPU benchmarks share, and a bare way to run one."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from opsuite.backends.array_code import bind
from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.numerics.bounded import Arithmetic, Bounded
from opsuite.numerics.dtypes import Array
from opsuite.ops import OPS
from opsuite.results import Json
from opsuite.spec.op import Expected
from opsuite.spec.plan import Operands

ONE_THREAD = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def small_cases(count: int) -> list[Json]:
    """Distinct cases of ten ops, none above 20,000 elements."""
    cases: list[Json] = []
    for index in range(count):
        rows, columns = 4 + index // 10 % 40, 32 + index // 400 * 8
        image = [2, 4, rows, columns // 8]
        choices: list[Json] = [
            {"op": "conv2d", "x": image, "w": [4, 4, 3, 3], "padding": 1},
            {"op": "max_pool2d", "x": image, "kernel": 2},
            {"op": "avg_pool2d", "x": image, "kernel": 3, "stride": 1},
            {"op": "lrn", "x": image, "size": 3},
            {"op": "bce_with_logits", "logits": [rows, columns]},
            {"op": "matmul", "a": [rows, columns], "b": [columns, 16]},
            *({"op": op, "x": [rows, columns]} for op in ("softmax", "layer_norm", "silu", "sum")),
        ]
        cases.append(choices[index % 10])
    return cases


def problem_of(raw: Json) -> Problem:
    return Problem(parse_case(raw), OPS[raw["op"]])


def bare_kernel(problem: Problem, inputs: list[Array]) -> tuple[Callable[[], Any], Array]:
    """The numpy backend's kernel on plain arrays, and its output."""
    output = np.empty(problem.outputs[0].shape, problem.outputs[0].storage)
    return bind(np, problem, Operands(tuple(inputs), (output,), None)), output


def bare_reference(problem: Problem, inputs: list[Array]) -> Array:
    arguments = (Bounded(array.astype(np.float64), Arithmetic(problem.dtype)) for array in inputs)
    expected = problem.op.reference(*arguments, **problem.case.params, **problem.signature.constants)
    assert not isinstance(expected, tuple)
    return (expected.values if isinstance(expected, Expected) else expected).value


def check_command(folder: Path, cases: list[Json], *flags: str) -> list[str]:
    (folder / "cases.json").write_text(json.dumps(cases))
    files = ["--cases", str(folder / "cases.json"), "--out", str(folder / "results.jsonl")]
    return [sys.executable, "-m", "opsuite", "check", *files, *flags]


def medians_in(folder: Path) -> list[float]:
    return [json.loads(line)["median_s"] for line in (folder / "results.jsonl").read_text().splitlines()]


def wall_time(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=ONE_THREAD)
    return time.perf_counter() - start
