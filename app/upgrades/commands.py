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


Markdown = Annotated[Path | None, typer.Option(help="Write the report here as Markdown.")]
Html = Annotated[Path | None, typer.Option(help="Write the report here as one page that needs no server.")]
MinChange = Annotated[
    float | None, typer.Option(callback=_share, help="The smallest change of time that matters, as in 0.1 for 10%.")
]
Timing = Annotated[bool, typer.Option(help="Time the kernels that pass.")]
With = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="REQUIREMENT", help="Install this too, in every environment. Repeatable."),
]
Cache = Annotated[
    Path | None,
    typer.Option(envvar="OPWATCH_CACHE", metavar="DIR", help="For environments.", show_default="~/.cache/opwatch"),
]
Rebuild = Annotated[bool, typer.Option("--rebuild", help="Make each environment anew, even if it is cached.")]


def compare(
    base: Annotated[Path, typer.Argument(help="The results from before, as `check --out` writes them.")],
    head: Annotated[Path, typer.Argument(help="The results from after.")],
    markdown: Markdown = None,
    html: Html = None,
    min_change: MinChange = None,
) -> None:
    """Compare two files of results, with no server. Exit 0: no regression. 1: a regression. 2: no verdict."""
    from app.upgrades.comparison_report import comparison_files
    from app.upgrades.result_files import compare_files

    with usage_errors():
        files = comparison_files(markdown, html, inputs=[base, head])
        with files.telling_of_errors():
            report = compare_files(base, head, min_change)
        raise typer.Exit(files.publish(report))


def upgrade(
    backend: BackendName,
    old: Annotated[list[str], typer.Option("--from", metavar="REQUIREMENT", help="What you use now. Repeatable.")],
    new: Annotated[list[str], typer.Option("--to", metavar="REQUIREMENT", help="What is to replace it. Repeatable.")],
    suite: SuiteName = None,
    cases: CasesFile = None,
    plugin: PluginFiles = None,
    extra: With = None,
    markdown: Markdown = None,
    html: Html = None,
    out_from: Annotated[Path | None, typer.Option(help="Write the results from before the upgrade here.")] = None,
    out_to: Annotated[Path | None, typer.Option(help="Write the results from after the upgrade here.")] = None,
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
    """Install two versions, measure them in turns, and say what changed. Exits as compare does."""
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
    good: Annotated[str, typer.Option(help="A release or commit at which the cases are as they should be.")],
    bad: Annotated[str, typer.Option(help="One at which they are wrong or slow. To find a fix, give an older one.")],
    suite: SuiteName = None,
    cases: CasesFile = None,
    plugin: PluginFiles = None,
    package: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Search this package's releases. In --with, {version} stands for each."),
    ] = None,
    extra: With = None,
    repo: Annotated[Path | None, typer.Option(help="Search this git repository's commits.", show_default=".")] = None,
    build: Annotated[str | None, typer.Option(metavar="COMMAND", help="Run in a copy of each commit.")] = None,
    build_timeout: Annotated[
        float, typer.Option(callback=positive_seconds, help="Seconds after which to skip a commit's build.")
    ] = 3600.0,
    out: Annotated[Path | None, typer.Option(help="Write a line of JSON here for each change found.")] = None,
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
    """Find the release or commit that broke, slowed or fixed each case. Exit 0: found. 1: no change. 2: no verdict."""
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
                raise InputError("--package", "is for releases, and cannot go with --repo or --build")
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
