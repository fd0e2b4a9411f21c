"""`check`: run cases on this machine, with no server."""

import json
import math
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, TextIO

import typer

from opsuite.cases import Case, parse_cases
from opsuite.errors import InputError, RunnerError
from opsuite.files import blaming, read_json
from opsuite.known_issues import KnownIssues
from opsuite.report import BAD_USAGE_OR_NOTHING_RAN, Report
from opsuite.runner import Options, Runner
from opsuite.suites import load_suite, read_suite, suite_names


def check(
    backend: Annotated[str, typer.Option(help="cudnn, cupy, numpy, torch, or a plugin's.")],
    suite: Annotated[str | None, typer.Option(help=f"{', '.join(suite_names())}, or a .toml file.")] = None,
    cases: Annotated[Path | None, typer.Option(help="A JSON list of cases, instead of a suite.")] = None,
    plugin: Annotated[list[Path] | None, typer.Option(help="A Python file with your kernels. Repeatable.")] = None,
    timeout: Annotated[float, typer.Option(help="Seconds that one call of a kernel may take.")] = Options.timeout_s,
    timing: Annotated[bool, typer.Option(help="Time the kernels that pass.")] = True,
    all_plans: Annotated[bool, typer.Option("--all-plans", help="Run every variant, not only the default.")] = False,
    warm_l2: Annotated[bool, typer.Option("--warm-l2", help="Do not flush a GPU's L2 cache between samples.")] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Seeds the inputs.")] = Options.seed,
    known_issues: Annotated[
        Path | None, typer.Option(envvar="OPWATCH_KNOWN_ISSUES", help="A file of bugs that do not fail the check.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write the results here, one JSON object a line.")] = None,
) -> None:
    """Check and time ops here. Exit 0: all that ran passed. 1: a case went wrong. 2: bad usage, or nothing ran."""
    options = Options(timeout, timing, all_plans, seed, cold_l2=not warm_l2)
    report = Report()
    try:
        with Runner(plugin or ()) as runner, ExitStack() as files:
            if not 0 < timeout < math.inf:
                raise InputError("--timeout", "must be a number of seconds above 0")
            known = KnownIssues.read(known_issues) if known_issues else KnownIssues()
            chosen = _choose_cases(suite, cases, runner)
            info = runner.describe(backend)
            given = [cases, known_issues, Path(suite or ""), *(plugin or ())]
            lines = files.enter_context(_create(out, given)) if out else None
            typer.echo(f"{len(chosen):,} case(s) on {backend}, {info.device}\n")
            for case in chosen:
                for result in runner.run(case, backend, options):
                    known.annotate(result)
                    report.add(case, result)
                    if lines:
                        print(json.dumps(result.to_json()), file=lines, flush=True)
    except (InputError, RunnerError) as error:
        typer.secho(f"Error: {error}", fg="red", err=True)
        raise typer.Exit(BAD_USAGE_OR_NOTHING_RAN) from None
    raise typer.Exit(report.finish())


def _choose_cases(suite: str | None, cases_file: Path | None, runner: Runner) -> list[Case]:
    if cases_file and suite is None:
        path, raw = cases_file, read_json(cases_file)
        with blaming(path):
            cases = parse_cases(raw, runner.catalog)
    elif suite is None or cases_file:
        raise InputError("--suite, --cases", "give exactly one of the two")
    elif suite in suite_names() or not (suite.lower().endswith(".toml") or Path(suite).is_file()):
        return load_suite(suite)
    else:
        path = Path(suite)
        cases = read_suite(path, runner.catalog)
    for case in cases:
        try:
            runner.validate(case)
        except InputError as error:
            raise InputError(f"{path}: {case.label}: {error.field}", error.message) from None
    return cases


def _create(path: Path, inputs: list[Path | None]) -> TextIO:
    if any(given and given.resolve() == path.resolve() for given in inputs):
        raise InputError("--out", f"{path} is one of this check's inputs, and would be overwritten")
    try:
        return path.open("w", encoding="utf-8")
    except OSError as error:
        raise InputError("--out", f"cannot write {path}: {error.strerror}") from None
