"""`check` and `explore`: run cases on this machine, with no server."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from opsuite.cases.case import parse_case
from opsuite.cases.filter import CaseFilter
from opsuite.cases.suites import suite_names
from opsuite.commands.report import BAD_USAGE_OR_NOTHING_RAN, ResultPrinter, conclude
from opsuite.commands.running import Check, cases_source, runner_with
from opsuite.errors import InputError, RunnerError, is_disk_full
from opsuite.evaluation.baselines import BASELINE_HELP, check_baseline
from opsuite.explore.search import TIMEOUT_S, TRIES, Exploration
from opsuite.files import LinesFile
from opsuite.known_issues import KnownIssues
from opsuite.results import Result
from opsuite.runner import Options


def positive_seconds(seconds: float) -> float:
    if not 0 < seconds < math.inf:
        raise typer.BadParameter("must be a number of seconds above 0")
    return seconds


SuiteName = Annotated[str | None, typer.Option(help=f"One of {', '.join(suite_names())}, or a .toml file.")]
CasesFile = Annotated[Path | None, typer.Option(help="A JSON list of cases, instead of a suite.")]
BackendName = Annotated[str, typer.Option(help="One of cudnn, cupy, numpy and torch, or a plugin's backend.")]
PluginFiles = Annotated[list[Path] | None, typer.Option(help="A Python file with your kernels. Repeatable.")]
Timeout = Annotated[float, typer.Option(callback=positive_seconds, help="Seconds that one call of a kernel may take.")]
AllPlans = Annotated[bool, typer.Option("--all-plans", help="Run every variant, not only the default.")]
CudaGraph = Annotated[bool, typer.Option("--cuda-graph", help="Check and time the replay of a captured CUDA graph.")]
BaselineName = Annotated[str | None, typer.Option(help=BASELINE_HELP)]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The seed for random inputs.")]
KnownFile = Annotated[Path | None, typer.Option(envvar="OPWATCH_KNOWN_ISSUES", help="A file of known issues.")]
Ops = Annotated[list[str] | None, typer.Option("--op", help="Run only this op. Repeatable.")]
DTypes = Annotated[list[str] | None, typer.Option("--dtype", help="Run only this dtype. Repeatable.")]
OutFile = Annotated[Path | None, typer.Option(help="Write the results to this file, as JSON Lines.")]


def check(
    backend: BackendName,
    suite: SuiteName = None,
    cases: CasesFile = None,
    plugin: PluginFiles = None,
    timeout: Timeout = Options.timeout_s,
    timing: Annotated[bool, typer.Option(help="Time the kernels that pass.")] = True,
    all_plans: AllPlans = False,
    warm_l2: Annotated[bool, typer.Option("--warm-l2", help="Do not flush a GPU's L2 cache between samples.")] = False,
    seed: Seed = Options.seed,
    known_issues: KnownFile = None,
    out: OutFile = None,
    cuda_graph: CudaGraph = False,
    ops: Ops = None,
    dtypes: DTypes = None,
    baseline: BaselineName = None,
) -> None:
    """Check and time cases on this machine. Exits with 1 if one goes wrong, and with 2 if none could run."""
    options = Options(timeout, timing, all_plans, seed, cold_l2=not warm_l2, cuda_graph=cuda_graph, baseline=baseline)
    with usage_errors(), runner_with(plugin) as runner:
        known = KnownIssues.load(known_issues)
        check_baseline(baseline, runner.backends)
        source = cases_source(suite, cases, runner.catalog(backend), ops)
        chosen = Check(runner, backend, *source, CaseFilter(ops, dtypes))
        report = ResultPrinter(chosen.info.ops)
        with results_file(out, inputs=[cases, known_issues, Path(suite or ""), *(plugin or ())]) as write:
            typer.echo(f"{chosen.count:,} case(s) on {backend}, {chosen.info.device}\n")
            for case, result in chosen.run(options, known):
                report.add(case, result)
                write(result)
        raise typer.Exit(report.finish())


def explore(
    op: Annotated[str, typer.Option(help="The op to search, such as conv2d.")],
    backend: BackendName,
    plugin: PluginFiles = None,
    seed: Seed = Options.seed,
    tries: Annotated[int, typer.Option(min=1, help="How many cases to try, not counting shrinking.")] = TRIES,
    timeout: Timeout = TIMEOUT_S,
    all_plans: AllPlans = False,
    known_issues: KnownFile = None,
    out: OutFile = None,
) -> None:
    """Search for failing cases, and shrink each to a small one. Exits as `check` does."""
    report = ResultPrinter()
    with usage_errors(), runner_with(plugin) as runner:
        known = KnownIssues.load(known_issues)
        exploration = Exploration(runner, op, backend, Options(timeout, all_plans=all_plans, seed=seed), known)
        with results_file(out, inputs=[known_issues, *(plugin or ())]) as write:
            typer.echo(f"{tries:,} tries of {op} on {backend}, {exploration.info.device}\n")
            for result in filter(None, exploration.run(tries)):
                report.add(parse_case(result.case, runner.catalog(backend)), result)
                write(result)
        raise typer.Exit(conclude(exploration.outcomes, exploration.last_refusal))


@contextmanager
def usage_errors() -> Iterator[None]:
    """Turn a user's mistake, or a full disk, into one line and exit status 2. Status 1 would blame a kernel."""
    try:
        yield
    except (InputError, RunnerError) as error:
        _exit_with(str(error))
    except OSError as error:
        if not is_disk_full(error):
            raise
        _exit_with(f"cannot write {error.filename or 'the output'}: {error.strerror}")


def _exit_with(problem: str) -> NoReturn:
    with suppress(OSError):  # standard error may go to the same disk
        typer.secho(f"error: {problem}", fg="red", err=True)
    raise typer.Exit(BAD_USAGE_OR_NOTHING_RAN) from None


@contextmanager
def results_file(path: Path | None, inputs: list[Path | None]) -> Iterator[Callable[[Result], None]]:
    if path is None:
        yield lambda result: None
        return
    if any(given and given.resolve() == path.resolve() for given in inputs):
        raise InputError("--out", f"{path} is one of this command's inputs, and would be overwritten")
    with closing(LinesFile(path, "--out")) as file:
        yield lambda result: file.write(result.to_json())
