"""A verdict for a terminal or a CI log."""

import typer

from app.client.progress import one_line
from app.client.verdict import GateReport, Kind

_GOOD_NEWS = (Kind.FIXED, Kind.FASTER)


def print_verdict(verdict: GateReport) -> None:
    """Every line begins with text of ours, since a CI system takes some beginnings for commands."""
    typer.secho(one_line(f"Results of {verdict.subject}"), bold=True)
    name_devices = verdict.on_several_devices
    for kind, findings in verdict.listed().items():
        colour = "red" if kind.blocks else "green" if kind in _GOOD_NEWS else "yellow"
        typer.secho(f"\n{kind.capitalize()} ({len(findings):,}{', blocking' * kind.blocks})", fg=colour)
        for finding in findings:
            where = f" on {finding.device}" if name_devices else ""
            typer.echo(f"  - {one_line(f'{finding.case}{where}: {finding.detail}')}")
    typer.echo()
    for note in verdict.notes:
        typer.echo(one_line(note))
    for problem in verdict.problems:
        typer.secho(one_line(problem), fg="red")
    conclusion = f"{verdict.word}: {verdict.totals}." if verdict.totals else f"{verdict.word}."
    typer.secho(f"{conclusion} {verdict.link or ''}".strip(), fg="red" if verdict.exit_code else "green", bold=True)
