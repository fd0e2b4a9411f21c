"""`verify`: check and time a solution to a problem in KernelBench's form."""

import ast
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from opsuite.cases.case import parse_case
from opsuite.commands.check import OutFile, Seed, Timeout, results_file, usage_errors
from opsuite.commands.report import ResultPrinter
from opsuite.errors import InputError, RunnerError
from opsuite.evaluation.baselines import COMPILED, NO_BASELINE, REFERENCE, check_baseline
from opsuite.evaluation.evaluate import NOT_JUDGED
from opsuite.files import read_file
from opsuite.ops import OPS
from opsuite.results import Result, Status
from opsuite.runner import Options, Runner
from opsuite.spec.schema import brief
from opsuite.units import format_seconds

# Tried in turn where the problem's own inputs cannot tell a right answer from a wrong one.
OTHER_SCALES = (8.0, -8.0, 0.125)


def verify(
    problem: Annotated[Path, typer.Argument(help="A Python file with Model, get_inputs and get_init_inputs.")],
    solution: Annotated[Path, typer.Argument(help="A Python file with ModelNew.")],
    sizes: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Replace a top-level size. Repeatable.")
    ] = None,
    timeout: Timeout = Options.timeout_s,
    timing: Annotated[bool, typer.Option(help="Time the solution and the problem's own model.")] = True,
    seed: Seed = Options.seed,
    out: OutFile = None,
    baseline: Annotated[
        str, typer.Option(help=f"Time it against the problem's model ({REFERENCE}), its {COMPILED}, or {NO_BASELINE}.")
    ] = REFERENCE,
) -> None:
    """Check a solution to a KernelBench problem, and give its speed-up. Exits as `check` does."""
    options, report = Options(timeout, timing, seed=seed, decisive=True, baseline=baseline), ResultPrinter()
    op = re.sub(r"\W", "_", problem.stem)
    op += "_problem" * (op in OPS)
    with usage_errors():
        check_baseline(baseline, ())
        settings = dict(map(_parse_size, sizes or ()))
        with _runner_for(op, problem, solution, settings) as runner, results_file(out, [problem, solution]) as write:
            typer.echo(f"{solution.name} against {problem.name}, on {runner.describe('solution').device}\n")
            for scale in (1.0, *OTHER_SCALES):
                case = parse_case({"op": op, **settings, "input_scale": scale}, runner.catalog("solution"))
                result = _skip_if_not_judged(runner.run(case, "solution", options)[0])
                report.add(case, result)
                write(result)
                if not (result.reason or "").startswith("no verdict"):
                    break
            typer.echo(f"\n{_verdict(result)}")
        raise typer.Exit(report.finish())


def _parse_size(text: str) -> tuple[str, Any]:
    name, _, written = (part.strip() for part in text.partition("="))
    try:
        value = ast.literal_eval(written)
    except (ValueError, SyntaxError):
        value = None
    if not name.isidentifier() or not isinstance(value, int | float | tuple | list):
        raise InputError("--set", f"must be as in batch_size=4 or shape=3,32,32, not {brief(text)}")
    return name, list(value) if isinstance(value, tuple) else value


@contextmanager
def _runner_for(op: str, problem: Path, solution: Path, sizes: dict[str, Any]) -> Iterator[Runner]:
    for path in (problem, solution):
        read_file(path)
    arguments = op, str(problem.resolve()), str(solution.resolve()), sizes
    with tempfile.TemporaryDirectory() as folder:
        plugin = Path(folder, "verified.py")
        source = "from opsuite.pytorch.ops.kernelbench import solution_backend\n\n"
        source += f"solution = solution_backend{arguments!r}\n"
        plugin.write_text(source, encoding="utf-8")
        with Runner([plugin]) as runner:
            try:
                runner.require_plugins()
            except RunnerError as error:
                raise RunnerError(str(error).replace(f"the plugin {plugin}", "the two files")) from None
            yield runner


def _skip_if_not_judged(result: Result) -> Result:
    """Turn a failure of the reference into a skip, since it is not the solution's fault."""
    return replace(result, status=Status.SKIPPED) if (result.reason or "").startswith(NOT_JUDGED) else result


def _verdict(result: Result) -> str:
    if result.status is not Status.PASS:
        return "The solution is wrong." if result.status.went_wrong else "There is no verdict."
    if not (result.median_s and result.baseline):
        return "The solution is correct."
    if not result.baseline_s or result.disturbed:
        reason = ", ".join(result.disturbed) or f"the baseline has no time, because {result.baseline_note}"
        return f"The solution is correct. There is no speed-up to give: {reason}"
    times = f"{format_seconds(result.median_s)} against {format_seconds(result.baseline_s)}"
    return f"The solution is correct. Speed-up: {result.speedup:.2f}× ({times})"
