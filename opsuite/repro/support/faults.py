"""Calling the code under test, and holding what it did against the reference."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import numpy as np

from .bench import LARGEST, Array, Bench, Bits, Launch, Tensor, filler
from .supervisor import finish, found_faults, report, under_test

# Each draw of inputs twice, with what lies round them: a stray read of NaN spoils a sum, and of "huge" a maximum.
CALLS = ((0, "nan"), (0, "huge"), (1, "nan"), (1, "nan"))
REPEATING_S = 0.5

Draw = dict[str, Array]


@dataclass(frozen=True)
class Call:
    draw: Draw
    guards: str
    outputs: list[Bits]
    faults: dict[str, str]  # of the outputs

    def repeats(self, other: "Call") -> bool:
        pairs = zip(self.outputs, other.outputs, strict=False)
        return all(np.array_equal(mine.words, theirs.words) for mine, theirs in pairs)


def find_faults(bench: Bench, prepare: Callable[..., Launch], folder: Path, rounds: int = 1) -> NoReturn:
    draws = [dict(np.load(folder / f"draw{number}.npz")) for number in (0, 1)]

    def call(draw: Draw, guards: str, repeat_for_s: float = 0) -> Call:
        arrays, start = bench.load(draw, guards), time.monotonic()
        with under_test():
            launch = prepare(*arrays)
        while True:
            with under_test():
                returned = launch()
                bench.memory.synchronize()
            if time.monotonic() - start >= repeat_for_s:
                return _examine(bench, returned, draw, guards)

    for _ in range(rounds):
        calls = [call(draws[number], guards) for number, guards in CALLS]
        _explain(calls, call)
        if found_faults():
            finish()
    # Some faults show only after many calls, as in a benchmark.
    _explain([calls[-1], call(draws[1], "nan", REPEATING_S)], call)
    finish()


def _examine(bench: Bench, returned: object, draw: Draw, guards: str) -> Call:
    outputs = []
    for buffer in (*bench.inputs, *bench.outputs, *bench.workspaces.values()):
        content, inside, outside = buffer.inspect()
        if outside:
            report("out_of_bounds", f"wrote {outside:,} element(s) outside {buffer.tensor.name}")
        if inside and buffer in bench.inputs:
            report("input_modified", f"changed {inside:,} element(s) of its input {buffer.tensor.name}")
        if buffer in bench.outputs:
            outputs.append(content)
    if returned is not None:
        with under_test():
            outputs = list(map(bench.memory.read, returned if isinstance(returned, tuple | list) else [returned]))

    faults: dict[str, str] = {}
    if len(outputs) != len(bench.outputs):
        faults["wrong_shape"] = f"gave {len(outputs)} output(s), not {len(bench.outputs)}"
    else:
        for output, buffer in zip(outputs, bench.outputs, strict=True):
            faults = _compare(output, buffer.tensor, draw) | faults
    for fault, evidence in faults.items():
        report(fault, evidence)
    return Call(draw, guards, outputs, faults)


def _compare(output: Bits, tensor: Tensor, draw: Draw) -> dict[str, str]:
    name, faults = tensor.name, {}
    if output.words.shape != tensor.shape:
        return {"wrong_shape": f"{name} has the shape {output.words.shape}, not {tensor.shape}"}
    unwritten = (output.words == filler("unwritten", output.dtype)) & (output.dtype in LARGEST)
    if unwritten.any():
        count = f"{np.count_nonzero(unwritten):,} of {unwritten.size:,} elements of {name}"
        faults["unwritten_output"] = f"{count} were never written, or were added to"
    if f"{name}.expected" not in draw:
        return faults
    actual = output.numbers()
    wrong = _wrong_values(name, actual, ~unwritten, draw, tensor.dtype)
    # Where tied pixels may share a gradient in any way, the shares must still add up.
    if not wrong and not faults and (totals := draw.get(f"{name}.totals.expected")) is not None:
        sums = actual.sum(tuple(axis for axis, size in enumerate(totals.shape) if size == 1), keepdims=True)
        wrong = _wrong_values(f"{name}.totals", sums, True, draw, tensor.dtype)
    return faults | ({"wrong_value": wrong} if wrong else {})


def _wrong_values(name: str, actual: Array, written: Array, draw: Draw, dtype: str) -> str | None:
    expected, bound = draw[f"{name}.expected"], draw[f"{name}.bound"]
    error = np.abs(actual - expected)
    right = np.isfinite(error) & (error <= bound)
    right |= (actual == expected) | (np.isnan(actual) & np.isnan(expected)) | draw.get(f"{name}.free", False)
    right |= np.isinf(actual) & (np.sign(actual) * expected + bound >= LARGEST.get(dtype, np.inf))  # it overflows
    right |= ~np.isfinite(actual) & draw.get(f"{name}.spoilable", False)  # a transform spreads a NaN
    wrong = ~right & written
    if not wrong.any():
        return None
    at = tuple(map(int, np.unravel_index(np.argmax(np.where(wrong, error / bound, -1)), actual.shape)))
    return (
        f"{np.count_nonzero(wrong):,} of {actual.size:,} elements of {name} are wrong, worst at {list(at)}: "
        f"{actual[at]:.8g} where {expected[at]:.8g} +- {bound[at]:.2g} is right"
    )


def _explain(calls: list[Call], call: Callable[[Draw, str], Call]) -> None:
    """Name the faults that show only when calls are compared."""
    if wrong := next((each for each in calls if "wrong_value" in each.faults), None):
        quiet = call(wrong.draw, "zero")
        # The order is uneven, so as to match no rhythm.
        again = (wrong, wrong, quiet, wrong, quiet, quiet, wrong)
        if not quiet.repeats(wrong) and all(call(each.draw, each.guards).repeats(each) for each in again):
            report("out_of_bounds", "its output depends on memory outside its inputs")
            return
    for before, after in itertools.pairwise(calls):
        if before.draw is after.draw and bool(before.faults) != bool(after.faults):
            report("unstable", "the same inputs gave a right answer on one call and a wrong one on another")
        elif after.faults and not before.faults and after.repeats(before):
            report("unstable", "fresh inputs gave the previous call's answer")
