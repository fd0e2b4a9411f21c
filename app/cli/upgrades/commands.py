"""The options of `gate`, `compare`, `upgrade` and `bisect`. Each imports its code when it runs, to start quickly."""

import math
from pathlib import Path
from typing import Annotated

import typer

from app.cli.client.commands import Columns, CsvUnit
from opsuite.cases.filter import CaseFilter
from opsuite.commands.check import (
    AllPlans,
    BackendName,
    CasesFile,
    CudaGraph,
    DTypes,
    KnownFile,
    Ops,
    PluginFiles,
    Seed,
    SuiteName,
    Timeout,
    positive_seconds,
    usage_errors,
)
from opsuite.errors import InputError
from opsuite.known_issues import KnownIssues
from opsuite.runner import Options


def _share(share: float | None) -> float | None:
    if share is not None and not 0 < share < math.inf:
        raise typer.BadParameter("must be a share above 0, such as 0.1 for 10%")
    return share


Markdown = Annotated[Path | None, typer.Option(help="Write the report as Markdown.")]
Html = Annotated[Path | None, typer.Option(help="Write the report as one self-contained HTML page.")]
Junit = Annotated[Path | None, typer.Option(help="Write the report as JUnit XML.")]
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
BuildCommand = Annotated[str | None, typer.Option(metavar="COMMAND", help="Build each commit with this command.")]
BuildTimeout = Annotated[float, typer.Option(callback=positive_seconds, help="Seconds that one build may take.")]
DEFAULT_BUILD_TIMEOUT_S = 3600.0


def gate(
    backend: BackendName,
    base: Annotated[str, typer.Option(metavar="COMMIT", help="The commit or branch to compare with.")],
    suite: SuiteName = None,
    cases: CasesFile = None,
    plugin: PluginFiles = None,
    build: BuildCommand = None,
    build_timeout: BuildTimeout = DEFAULT_BUILD_TIMEOUT_S,
    markdown: Markdown = None,
    html: Html = None,
    junit: Junit = None,
    known_issues: KnownFile = None,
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
    """Measure a base commit and this checkout in turns. Exits with 1 when blocked, and 2 when there is no verdict."""
    from app.cli.client.reports import report_files
    from app.cli.upgrades.commits import Build, Checkout
    from app.cli.upgrades.comparing import compare_in_turns
    from app.cli.upgrades.environments import Environments
    from app.cli.upgrades.measuring import Measurer, Workload
    from app.compare.rules.standards import FOR_CHECKOUT

    with usage_errors():
        inputs = [cases, known_issues, Path(suite or ""), *(plugin or ())]
        files = report_files(inputs, markdown=markdown, html=html, junit=junit)
        with files.telling_of_errors():
            options = Options(timeout, timing, all_plans, seed, cuda_graph=cuda_graph)
            wanted, known = CaseFilter(ops, dtypes), KnownIssues.load(known_issues)
            workload = Workload(backend, suite, cases, wanted, plugin or [], options, min_change, known)
            sides = Checkout(Environments(cache, rebuild), Path(), Build(build, build_timeout, []), base)
            report = compare_in_turns(Measurer(sides, workload, FOR_CHECKOUT), is_gate=True)
        raise typer.Exit(files.publish(report))


def compare(
    base: Annotated[Path, typer.Argument(help="The old results, in any format that `import` reads.")],
    head: Annotated[Path, typer.Argument(help="The new results.")],
    markdown: Markdown = None,
    html: Html = None,
    junit: Junit = None,
    min_change: MinChange = None,
    device: Annotated[str | None, typer.Option(help="The device model, for files that do not name it.")] = None,
    columns: Columns = None,
    unit: CsvUnit = None,
) -> None:
    """Compare two files of results. Exits with 1 on a regression, and with 2 when there is no verdict."""
    from app.cli.client.reports import report_files
    from app.cli.upgrades.comparing import compare_files
    from app.imports.upload import ImportOptions

    options = ImportOptions(device=device, columns=tuple(columns or ()), unit=unit)
    with usage_errors():
        files = report_files([base, head], markdown=markdown, html=html, junit=junit)
        with files.telling_of_errors():
            report = compare_files(base, head, options, min_change)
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
    junit: Junit = None,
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
    from app.cli.client.reports import report_files
    from app.cli.upgrades.comparing import compare_in_turns
    from app.cli.upgrades.environments import Environments
    from app.cli.upgrades.measuring import Measurer, Workload
    from app.cli.upgrades.releases import Requirements
    from app.compare.rules.standards import FOR_UPGRADE

    with usage_errors():
        inputs = [cases, Path(suite or ""), *(plugin or ())]
        files = report_files(inputs, markdown=markdown, html=html, junit=junit, out_from=out_from, out_to=out_to)
        with files.telling_of_errors():
            options = Options(timeout, timing, all_plans, seed, cuda_graph=cuda_graph)
            workload = Workload(backend, suite, cases, CaseFilter(ops, dtypes), plugin or [], options, min_change)
            sides = Requirements(Environments(cache, rebuild), old, new, extra or [])
            report = compare_in_turns(Measurer(sides, workload, FOR_UPGRADE), is_gate=False)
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
    build: BuildCommand = None,
    build_timeout: BuildTimeout = DEFAULT_BUILD_TIMEOUT_S,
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
    from app.cli.upgrades.bisect_report import bisect_files
    from app.cli.upgrades.bisecting import find_changes
    from app.cli.upgrades.commits import Build, Commits
    from app.cli.upgrades.environments import Environments
    from app.cli.upgrades.measuring import Versions, Workload
    from app.cli.upgrades.releases import Releases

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
                else Commits(environments, repo or Path(), Build(build, build_timeout, extra or []), good, bad)
            )
            report = find_changes(versions, workload)
        raise typer.Exit(files.publish(report))
