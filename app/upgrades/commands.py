"""The options of `compare`, `upgrade` and `bisect`. Each imports its code when it runs, so others start quickly."""

import math
from pathlib import Path
from typing import Annotated

import typer

from opsuite.case_filter import CaseFilter
from opsuite.cli import (
    AllPlans,
    BackendName,
    CasesFile,
    CudaGraph,
    DTypes,
    Ops,
    PluginFiles,
    Seed,
    SuiteName,
    Timeout,
    positive_seconds,
    usage_errors,
)
from opsuite.errors import InputError
from opsuite.runner import Options


def _share(share: float | None) -> float | None:
    if share is not None and not 0 < share < math.inf:
        raise typer.BadParameter("must be a share above 0, such as 0.1 for 10%")
    return share


Markdown = Annotated[Path | None, typer.Option(help="Write the report as Markdown.")]
Html = Annotated[Path | None, typer.Option(help="Write the report as one self-contained HTML page.")]
MinChange = Annotated[
    float | None, typer.Option(callback=_share, help="The smallest change in time to report, as in 0.1 for 10%.")
]
Timing = Annotated[bool, typer.Option(help="Time the kernels that pass.")]
With = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="REQUIREMENT", help="Also install this in each environment. Repeatable."),
]
Cache = Annotated[
    Path | None,
    typer.Option(
        envvar="OPWATCH_CACHE", metavar="DIR", help="Keep environments here.", show_default="~/.cache/opwatch"
    ),
]
Rebuild = Annotated[bool, typer.Option("--rebuild", help="Do not use cached environments.")]


def compare(
    base: Annotated[Path, typer.Argument(help="The old results, from `check --out`.")],
    head: Annotated[Path, typer.Argument(help="The new results.")],
    markdown: Markdown = None,
    html: Html = None,
    min_change: MinChange = None,
) -> None:
    """Compare two files of results. Exits with 1 on a regression, and with 2 when there is no verdict."""
    from app.upgrades.comparison_report import comparison_files
    from app.upgrades.result_files import compare_files

    with usage_errors():
        files = comparison_files(markdown, html, inputs=[base, head])
        with files.telling_of_errors():
            report = compare_files(base, head, min_change)
        raise typer.Exit(files.publish(report))


def upgrade(
    backend: BackendName,
    old: Annotated[list[str], typer.Option("--from", metavar="REQUIREMENT", help="The old version. Repeatable.")],
    new: Annotated[list[str], typer.Option("--to", metavar="REQUIREMENT", help="The new version. Repeatable.")],
    suite: SuiteName = None,
    cases: CasesFile = None,
    plugin: PluginFiles = None,
    extra: With = None,
    markdown: Markdown = None,
    html: Html = None,
    out_from: Annotated[Path | None, typer.Option(help="Write the old version's results here.")] = None,
    out_to: Annotated[Path | None, typer.Option(help="Write the new version's results here.")] = None,
    min_change: MinChange = None,
    timing: Timing = True,
    all_plans: AllPlans = False,
    cuda_graph: CudaGraph = False,
    ops: Ops = None,
    dtypes: DTypes = None,
    seed: Seed = Options.seed,
    timeout: Timeout = Options.timeout_s,
    cache: Cache = None,
    rebuild: Rebuild = False,
) -> None:
    """Install two versions of a package, measure both, and say what changed. Exits as `compare` does."""
    from app.upgrades.comparison_report import comparison_files
    from app.upgrades.environments import Environments
    from app.upgrades.measuring import Workload
    from app.upgrades.qualifying import qualify
    from app.upgrades.releases import Requirements

    with usage_errors():
        inputs = [cases, Path(suite or ""), *(plugin or ())]
        files = comparison_files(markdown, html, inputs, out_from, out_to)
        with files.telling_of_errors():
            options = Options(timeout, timing, all_plans, seed, cuda_graph=cuda_graph)
            workload = Workload(backend, suite, cases, CaseFilter(ops, dtypes), plugin or [], options, min_change)
            report = qualify(Requirements(Environments(cache, rebuild), old, new, extra or []), workload)
        raise typer.Exit(files.publish(report))


def bisect(
    backend: BackendName,
    good: Annotated[str, typer.Option(help="A release or commit at which the cases are good.")],
    bad: Annotated[str, typer.Option(help="A release or commit at which they are wrong or slow.")],
    suite: SuiteName = None,
    cases: CasesFile = None,
    plugin: PluginFiles = None,
    package: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Search this package's releases, instead of commits."),
    ] = None,
    extra: With = None,
    repo: Annotated[Path | None, typer.Option(help="Search this git repository's commits.", show_default=".")] = None,
    build: Annotated[str | None, typer.Option(metavar="COMMAND", help="Build each commit with this command.")] = None,
    build_timeout: Annotated[
        float, typer.Option(callback=positive_seconds, help="Seconds after which to skip a commit's build.")
    ] = 3600.0,
    out: Annotated[Path | None, typer.Option(help="Write the changes to this file, as JSON Lines.")] = None,
    markdown: Markdown = None,
    min_change: MinChange = None,
    timing: Timing = True,
    all_plans: AllPlans = False,
    cuda_graph: CudaGraph = False,
    ops: Ops = None,
    dtypes: DTypes = None,
    seed: Seed = Options.seed,
    timeout: Timeout = Options.timeout_s,
    cache: Cache = None,
    rebuild: Rebuild = False,
) -> None:
    """Find the release or commit that changed each case. Exits with 1 if none did, and 2 if it cannot search."""
    from app.upgrades.bisect_report import bisect_files
    from app.upgrades.bisecting import find_changes
    from app.upgrades.commits import Commits
    from app.upgrades.environments import Environments
    from app.upgrades.measuring import Versions, Workload
    from app.upgrades.releases import Releases

    with usage_errors():
        files = bisect_files(out, markdown, inputs=[cases, Path(suite or ""), *(plugin or ())])
        with files.telling_of_errors():
            if package and (repo or build):
                raise InputError("--package", "is for releases, and cannot be used with --repo or --build")
            options = Options(timeout, timing, all_plans, seed, cuda_graph=cuda_graph)
            workload = Workload(backend, suite, cases, CaseFilter(ops, dtypes), plugin or [], options, min_change)
            environments = Environments(cache, rebuild)
            versions: Versions = (
                Releases(environments, package, good, bad, extra or [])
                if package
                else Commits(environments, repo or Path(), good, bad, extra or [], build, build_timeout)
            )
            report = find_changes(versions, workload)
        raise typer.Exit(files.publish(report))
