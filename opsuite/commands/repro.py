"""`repro`: write a bundle for each result that went wrong, and try its script here."""

import itertools
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from opsuite.commands.report import BAD_USAGE_OR_NOTHING_RAN
from opsuite.commands.running import runner_with
from opsuite.environment.facts import variables_in
from opsuite.errors import InputError, NoBundle, RunnerError
from opsuite.repro.bundle import bundle_name, with_slowdown_times, write_script_files
from opsuite.repro.markdown import printable
from opsuite.repro.plugin import missing_plugin
from opsuite.repro.reading import read_results
from opsuite.repro.report import REPORT, write_report
from opsuite.repro.script import SCRIPT
from opsuite.repro.series_history import SavedResult, SeriesHistory, history_of, series_of
from opsuite.repro.trial import ScriptOutcome, ScriptTrial, try_script
from opsuite.results import Result
from opsuite.runner import Runner
from opsuite.spec.schema import brief

_COLOURS = {
    ScriptOutcome.REPRODUCED: "green",
    ScriptOutcome.NOT_REPRODUCED: "yellow",
    ScriptOutcome.COULD_NOT_RUN: "yellow",
}


def repro(
    results: Annotated[Path, typer.Argument(help="A file of results, from --out or the API.")],
    out: Annotated[Path, typer.Option(help="The folder for the bug reports.")] = Path("repro"),
    plugin: Annotated[list[Path] | None, typer.Option(help="A Python file with your kernels. Repeatable.")] = None,
    line: Annotated[int | None, typer.Option(help="Report only this line, which may be a slowdown.")] = None,
) -> None:
    """Write a bug report and a script for each result that went wrong. Exits with 2 if it cannot write one."""
    refused = False
    try:
        chosen = list(_choose(read_results(results), line))
        if not chosen:
            typer.echo(f"Nothing in {results} went wrong. For a slowdown, name its line with --line.")
        # A plugin may not even load without them.
        recorded = {name: value for _, result, _ in chosen for name, value in variables_in(result.env).items()}
        with runner_with(plugin, {name: recorded[name] for name in recorded.keys() - os.environ.keys()}) as runner:
            for backend in sorted(
                {result.backend for _, result, _ in chosen if missing_plugin(result, runner.backends)}
            ):
                typer.echo(printable(f"To put {brief(backend)} in its bundles and run them, give its --plugin FILE."))
            for number, result, history in chosen:
                try:
                    folder, trial = _write_bundle(runner, result, with_slowdown_times(history, result), out)
                except (NoBundle, RunnerError, OSError) as refusal:
                    refused = True
                    typer.secho(printable(f"Error: no bundle for line {number}: {refusal}"), fg="red", err=True)
                else:
                    typer.secho(printable(f"{folder}: {trial.outcome} ({trial.detail})"), fg=_COLOURS[trial.outcome])
    except (InputError, RunnerError) as error:
        refused = True
        typer.secho(printable(f"Error: {error}"), fg="red", err=True)
    raise typer.Exit(BAD_USAGE_OR_NOTHING_RAN if refused else 0)


def _choose(results: dict[int, SavedResult], line: int | None) -> Iterator[tuple[int, Result, SeriesHistory]]:
    if line is not None and line not in results:
        raise InputError("--line", f"there is no result on line {line}; the last is on line {max(results)}")
    earlier: dict[object, list[SavedResult]] = defaultdict(list)
    for number, saved in results.items():
        result = saved.result
        series = earlier[series_of(result)]
        if number == line or (line is None and result.status.went_wrong):
            yield number, result, history_of(result, series)
        series.append(saved)


def _write_bundle(runner: Runner, result: Result, history: SeriesHistory, out: Path) -> tuple[Path, ScriptTrial]:
    folder = _new_folder(out, bundle_name(result))
    try:
        request = {"result": result.to_json(), "history": vars(history), "folder": str(folder.absolute())}
        if refusal := runner.call(write_script_files, request):
            raise NoBundle(refusal)
        trial = _timed_elsewhere(runner, result) if history.before_s else None
        trial = trial or try_script(folder, result)
        script, missing = (folder / SCRIPT).read_text("utf-8"), missing_plugin(result, runner.backends)
        (folder / REPORT).write_bytes(write_report(result, history, script, trial, missing))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # it is new, so it holds only our half of a bundle
        raise
    return folder, trial


def _timed_elsewhere(runner: Runner, result: Result) -> ScriptTrial | None:
    """A "could not run" trial if the slowdown was measured on another device, whose times do not compare."""
    if result.backend not in runner.backends:
        return None
    device = runner.describe(result.backend).device
    runner.close()  # it may hold the GPU
    detail = f"the times were measured on {result.device}, but this machine has {device}"
    return None if device == result.device else ScriptTrial(ScriptOutcome.COULD_NOT_RUN, detail)


def _new_folder(out: Path, name: str) -> Path:
    try:
        out.mkdir(parents=True, exist_ok=True)
        candidates = (out / (name if count == 1 else f"{name}-{count}") for count in itertools.count(1))
        folder = next(path for path in candidates if not os.path.lexists(path))
        folder.mkdir()
    except OSError as error:
        raise InputError("--out", f"cannot make a folder in {out}: {error.strerror}") from None
    return folder
