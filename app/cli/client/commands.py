"""The options of `run`, `import` and `delete`. Each imports its code when it runs, so that the others start quickly."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from opsuite.commands.check import (
    AllPlans,
    BaselineName,
    CasesFile,
    CudaGraph,
    DTypes,
    KnownFile,
    Ops,
    positive_seconds,
    usage_errors,
)
from opsuite.commands.report import WENT_WRONG
from opsuite.errors import InputError
from opsuite.runner import Options

DEFAULT_SERVER = "http://127.0.0.1:8000"
DEFAULT_TIMEOUT_S = 4 * 3600.0

ServerUrl = Annotated[str, typer.Option(envvar="OPWATCH_SERVER", metavar="URL", help="The opwatch server.")]
Token = Annotated[str | None, typer.Option(envvar="OPWATCH_TOKEN", help="An API token. The variable is safer.")]
Commit = Annotated[str | None, typer.Option(help="The commit of the code under test.")]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="ROLE=HEADING", help="What a CSV's column holds, such as time=p50. Repeatable."),
]
CsvUnit = Annotated[str | None, typer.Option(help="The unit of a CSV's numbers that have none, such as ms.")]


def run(
    backends: Annotated[
        list[str], typer.Option("--backend", help="A built-in backend or a plugin's. Repeat it for a run on each.")
    ],
    suite: Annotated[str | None, typer.Option(help="A built-in suite, a stored one, or a .toml file.")] = None,
    cases: CasesFile = None,
    track: Annotated[str, typer.Option(help="The track for the results.")] = "main",
    commit: Commit = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the run, and exit with its verdict.")] = False,
    against: Annotated[
        str | None, typer.Option(metavar="TRACK|RUN", help="Wait, and compare with these results.")
    ] = None,
    local: Annotated[bool, typer.Option("--local", help="Measure on this machine, and upload the results.")] = False,
    plugin: Annotated[list[Path] | None, typer.Option(help="Your kernels' file, for --local. Repeatable.")] = None,
    markdown: Annotated[Path | None, typer.Option(help="Wait, and write the report as Markdown.")] = None,
    junit: Annotated[Path | None, typer.Option(help="Wait, and write the report as JUnit XML.")] = None,
    timeout: Annotated[
        float, typer.Option(callback=positive_seconds, help="Seconds after which to cancel the run.")
    ] = DEFAULT_TIMEOUT_S,
    kernel_timeout: Annotated[
        float, typer.Option(callback=positive_seconds, help="Seconds that one call may take, for --local.")
    ] = Options.timeout_s,
    op: Ops = None,
    dtype: DTypes = None,
    all_plans: AllPlans = False,
    cuda_graph: CudaGraph = False,
    baseline: BaselineName = None,
    device: Annotated[str | None, typer.Option(help="Run only on this device model.")] = None,
    host: Annotated[str | None, typer.Option(help="Run only on this host.")] = None,
    environment: Annotated[str | None, typer.Option(help="Run in this one of the workers' --env environments.")] = None,
    label: Annotated[list[str] | None, typer.Option(metavar="NAME=TEXT", help="Label the run. Repeatable.")] = None,
    known_issues: KnownFile = None,
    server: ServerUrl = DEFAULT_SERVER,
    token: Token = None,
) -> None:
    """Start a run on a server. If it waits, it exits with 1 when blocked, and with 2 when there is no verdict."""
    from app.cli.client.gate import GateSession
    from app.cli.client.local import LocalBench
    from app.cli.client.order import Order
    from app.cli.client.remote import RemoteBench
    from app.cli.client.reports import report_files
    from app.cli.client.server import Server
    from app.rules.names import parse_labels

    with usage_errors():
        files = report_files([cases, known_issues, Path(suite or ""), *(plugin or ())], markdown=markdown, junit=junit)
        with files.telling_of_errors(), Server(server, token) as api:
            if local and (device or host or environment or label):
                raise InputError("--local", "cannot be combined with --device, --host, --environment or --label")
            if not local and (plugin or kernel_timeout != Options.timeout_s):
                raise InputError(
                    "--plugin" if plugin else "--kernel-timeout",
                    "needs --local, because a worker uses its own settings",
                )
            if len(set(backends)) > 1 and (markdown or junit):
                raise InputError("--markdown, --junit", "hold one backend's report; run the command for each")
            first = Order(
                backend=backends[0],
                baseline=baseline,
                suite=suite,
                cases_file=cases,
                track=track,
                commit=commit,
                ops=op or [],
                dtypes=dtype or [],
                all_plans=all_plans,
                cuda_graph=cuda_graph,
                device=device,
                host=host,
                environment=environment,
                labels=parse_labels("--label", label or []),
            )
            orders = [replace(first, backend=name) for name in dict.fromkeys(backends)]
            if not (wait or against is not None or local or markdown or junit):
                api.greet()
                RemoteBench(api, first).queue([order.backend for order in orders])
                return
            deadline, codes = time.monotonic() + timeout, list[int]()
            for order in orders:
                bench = LocalBench(api, order, plugin or [], kernel_timeout) if local else RemoteBench(api, order)
                left = max(round(deadline - time.monotonic(), 1), 0.1) if codes else timeout
                report = GateSession(api, order, bench, against, known_issues).judge(left)
                codes.append(files.publish(report))
                if report.signal:
                    raise typer.Exit(codes[-1])
        raise typer.Exit(WENT_WRONG if WENT_WRONG in codes else max(codes))


def import_files(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="The files, or folders of them.")],
    file_format: Annotated[
        str,
        typer.Option(
            "--format",
            help="One of opwatch, nvbench, google-benchmark, pytest-benchmark, csv, github-action-benchmark, "
            "torch-profiler.",
        ),
    ] = "auto",
    device: Annotated[str | None, typer.Option(help="The device model that was measured.")] = None,
    track: Annotated[
        str | None, typer.Option(help="The track for the results.", show_default="the file's branch, or main")
    ] = None,
    commit: Commit = None,
    date: Annotated[str | None, typer.Option(help="The time of measurement, in ISO 8601.")] = None,
    backend: Annotated[str | None, typer.Option(help="The backend to record.")] = None,
    suite: Annotated[str | None, typer.Option(help="A suite name, so that a missing case raises an alert.")] = None,
    columns: Columns = None,
    unit: CsvUnit = None,
    baseline: Annotated[
        list[str] | None, typer.Option(help="The backend of a CSV that speed-ups are over. Repeatable.")
    ] = None,
    server: ServerUrl = DEFAULT_SERVER,
    token: Token = None,
) -> None:
    """Send files of results to a server. Exits with 2 unless all were stored."""
    from app.cli.client.server import Server
    from app.cli.client.uploads import upload_files

    options = {"device": device, "track": track, "commit": commit, "measured_at": date, "backend": backend}
    of_tables = {"column": columns, "unit": unit, "baseline": baseline}
    with usage_errors(), Server(server, token) as api:
        raise typer.Exit(upload_files(api, files, {"format": file_format, "suite": suite, **options, **of_tables}))


_COLLECTIONS = {"run": "runs", "series": "series", "track": "tracks"}
_LOSSES = ("runs", "unfinished_runs", "results", "series", "tracked_cases")


def delete(
    run: Annotated[int | None, typer.Option(metavar="ID", min=0, help="Delete this run or import.")] = None,
    series: Annotated[int | None, typer.Option(metavar="ID", min=0, help="Delete this series.")] = None,
    track: Annotated[str | None, typer.Option(metavar="NAME", help="Delete this track, which cannot be main.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False,
    server: ServerUrl = DEFAULT_SERVER,
    token: Token = None,
) -> None:
    """Delete results after showing what will be lost, and update the alerts that rested on them."""
    from app.cli.client.progress import one_line
    from app.cli.client.server import Server

    chosen = {kind: key for kind, key in {"run": run, "series": series, "track": track}.items() if key is not None}
    with usage_errors(), Server(server, token) as api:
        api.greet()
        preview = api.get("/deletion-preview", chosen)
        typer.echo(f"This deletes {one_line(preview['subject'])}, and cannot be undone.")
        for name in filter(preview.get, _LOSSES):
            typer.echo(f"  {name.replace('_', ' ')}: {preview[name]:,}")
        if preview["alert_ids"]:
            typer.echo(f"  alerts that will be removed or re-evaluated: {', '.join(map(str, preview['alert_ids']))}")
        if not yes:
            typer.confirm("Delete it?", abort=True)
        [(kind, key)] = chosen.items()
        api.delete(f"/{_COLLECTIONS[kind]}/{quote(str(key), safe='')}")
    typer.echo("Deleted.")
