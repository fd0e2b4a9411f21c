"""How much longer a run takes with baselines than without. It needs PyTorch.

python -m benchmarks.baseline_cost
"""

import statistics
import time
from pathlib import Path

import torch
from torch.nn import functional

from opsuite.cases.case import parse_case
from opsuite.evaluation.baselines import NO_BASELINE
from opsuite.runner import Options, Runner
from opwatch import Backend, torch_op

ROUNDS = 3
SIZES = [{"rows": rows, "width": width} for rows in (8, 64, 256) for width in (64, 1024)]


def inputs(rows: int, width: int) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.randn(rows, width), torch.randn(width)


def by_formula(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * weight


def row_by_row(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return torch.stack([by_formula(row, weight) for row in x])


def fused(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return functional.rms_norm(x, weight.shape, weight, 1e-6)


mine = Backend("mine", "torch")
mine.kernel(torch_op("norm", by_formula, inputs))(fused)
mine.kernel(torch_op("looped_norm", row_by_row, inputs))(fused)
mine.kernel(torch_op("same_norm", fused, inputs))(fused)

SOFTMAXES = [{"op": "softmax", "x": list(size.values())} for size in SIZES]
RUNS = {
    "a reference by formula": ("mine", None, [{"op": "norm", **size} for size in SIZES]),
    "a reference that loops over rows": ("mine", None, [{"op": "looped_norm", **size} for size in SIZES]),
    "the kernel as its own reference": ("mine", None, [{"op": "same_norm", **size} for size in SIZES]),
    "torch against numpy": ("torch", "numpy", SOFTMAXES),
}


def main() -> None:
    with Runner([Path(__file__)]) as runner:
        for title, (backend, baseline, cases) in RUNS.items():
            spent: dict[str | None, list[float]] = {baseline: [], NO_BASELINE: []}
            shifts, speedups = [], []
            for case in [parse_case(case, runner.catalog(backend)) for case in cases]:
                runner.run(case, backend, Options(baseline=baseline))  # imports, and the device's peaks
                rounds = []
                for _ in range(ROUNDS):
                    results, seconds = [], []
                    for name in spent:
                        start = time.perf_counter()
                        results += runner.run(case, backend, Options(baseline=name))
                        seconds.append(time.perf_counter() - start)
                    rounds.append(seconds)
                    paired, alone = results
                    if not (paired.median_s and paired.speedup and alone.median_s):
                        raise SystemExit(f"{case.label}: {paired.reason or paired.baseline_note}")
                    shifts.append(paired.median_s / alone.median_s)
                    speedups.append(paired.speedup)
                for name, seconds in zip(spent, map(list, zip(*rounds, strict=True)), strict=True):
                    spent[name].append(statistics.median(seconds))
            print(
                f"{title}: the run takes {sum(spent[baseline]) / sum(spent[NO_BASELINE]):.2f}× as long, the kernel's "
                f"time reads {statistics.median(shifts):.3f}×, and the speed-up is {statistics.median(speedups):.2f}×"
            )


if __name__ == "__main__":
    main()
