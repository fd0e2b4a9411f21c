"""Checking and timing 300 small cases, beside pytest-benchmark at its defaults. This file is also what pytest runs.

python -m benchmarks.against_pytest [ROUNDS]
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from benchmarks.small_cases import (
    bare_kernel,
    bare_reference,
    check_command,
    medians_in,
    problem_of,
    small_cases,
    wall_time,
)
from opsuite.judging.inputs import make_inputs
from opsuite.results import Json

CASES = small_cases(300)


@pytest.mark.parametrize("case", CASES)
def test_case(benchmark: Any, case: Json) -> None:
    problem = problem_of(case)
    inputs = make_inputs(problem, seed=0, draw=0)
    launch, output = bare_kernel(problem, inputs)
    benchmark(launch)
    np.testing.assert_allclose(output, bare_reference(problem, inputs), rtol=1e-4, atol=1e-4)


def by_opwatch(folder: Path) -> tuple[float, list[float]]:
    return wall_time(check_command(folder, CASES, "--backend", "numpy")), medians_in(folder)


def by_pytest(folder: Path) -> tuple[float, list[float]]:
    # Saved without the raw samples, whose writing would count against pytest.
    saving = ["--benchmark-autosave", f"--benchmark-storage={folder / 'saved'}"]
    seconds = wall_time([sys.executable, "-m", "pytest", "-q", __file__, *saving])
    saved = json.loads(max((folder / "saved").glob("*/*.json")).read_text())
    return seconds, [benchmark["stats"]["median"] for benchmark in saved["benchmarks"]]


def main(rounds: int) -> None:
    tools = {"opwatch": by_opwatch, "pytest-benchmark": by_pytest}
    runs: dict[str, list[tuple[float, list[float]]]] = {name: [] for name in tools}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(rounds):
            for name, run in tools.items():
                runs[name].append(run(Path(folder)))
    walls = {name: float(np.median([seconds for seconds, _ in runs[name]])) for name in tools}
    for name in tools:
        medians = np.array([medians for _, medians in runs[name]])
        typical, worst = np.percentile(medians.std(axis=0, ddof=1) / medians.mean(axis=0), [50, 90])
        print(f"{name:17} {walls[name]:6.1f} s; spread between runs: median {typical:.2%}, 90th percentile {worst:.2%}")
    print(f"{walls['pytest-benchmark'] / walls['opwatch']:.1f}× less wall time")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
