"""`opwatch delete`."""

from typing import Annotated
from urllib.parse import quote

import typer

from app.client.commands import DEFAULT_SERVER, ServerUrl, Token
from opsuite.cli import usage_errors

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
    from app.client.progress import one_line
    from app.client.server import Server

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
