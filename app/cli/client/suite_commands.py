"""`opwatch suite`: the suite files that a server stores."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.client.commands import DEFAULT_SERVER, ServerUrl, Token
from opsuite.commands.check import usage_errors
from opsuite.errors import InputError
from opsuite.files import read_file

if TYPE_CHECKING:
    from app.cli.client.server import Server

suite = typer.Typer(help="Keep your own suites on a server.", no_args_is_help=True)
StoredName = Annotated[str, typer.Argument(help="The suite's name.")]


@suite.command()
def push(
    file: Annotated[Path, typer.Argument(help="A suite file, in TOML.")],
    name: Annotated[str | None, typer.Option(help="The suite's name.", show_default="the file's stem")] = None,
    backend: Annotated[str | None, typer.Option(help="The backend, if its ops have built-in ops' names.")] = None,
    server: ServerUrl = DEFAULT_SERVER,
    token: Token = None,
) -> None:
    """Store a file as the suite's next revision."""
    from app.cli.client.server import Refused, suite_path
    from app.cli.client.suite_files import LocalSuite

    with _connected(server, token) as api:
        path, content, place = suite_path(name or file.stem), read_file(file), LocalSuite.at(file)
        is_taken = not name and any(row["name"] == file.stem for row in api.each("/suites"))
        if is_taken and (other := place.other_holder(api, file.stem)):
            advice = f"give this file another --name, or pass --name {file.stem} to replace it"
            raise InputError(str(file), f"the suite {file.stem} was pushed from {other}; {advice}")
        try:
            stored, is_new = api.put(path, content, {"backend": backend})
        except Refused as refusal:
            raise InputError(str(file), refusal.cause if refusal.blamed == "body" else refusal.message) from None
        place.take_name(api, stored["name"])
    what = f"revision {stored['revision']} of {stored['name']}, with {stored['case_count']:,} case(s)"
    typer.echo(f"Stored {what}." if is_new else f"Nothing changed: this is {what}.")


@suite.command("list")
def list_suites(
    name: Annotated[str | None, typer.Argument(help="List this suite's revisions instead.")] = None,
    server: ServerUrl = DEFAULT_SERVER,
    token: Token = None,
) -> None:
    """List the stored suites."""
    from app.cli.client.progress import one_line
    from app.cli.client.server import suite_path

    with _connected(server, token) as api:
        rows = list(api.each(f"{suite_path(name)}/revisions" if name else "/suites"))
    width = max([len("NAME"), *(len(row["name"]) for row in rows)])
    typer.echo(f"{'NAME':<{width}}  REVISION   CASES  STORED      DESCRIPTION")
    for row in sorted(rows, key=lambda row: row["name"]):
        facts = f"{row['name']:<{width}}  {row['revision']:>8}  {row['case_count']:>6,}  {row['created_at'][:10]}"
        typer.echo(f"{facts}  {one_line(row['description'] or '')}".rstrip())


@suite.command()
def show(
    name: StoredName,
    revision: Annotated[
        int | None, typer.Option(min=1, help="The revision to print.", show_default="the newest")
    ] = None,
    server: ServerUrl = DEFAULT_SERVER,
    token: Token = None,
) -> None:
    """Print a suite's file, exactly as it was stored."""
    from app.cli.client.server import suite_path

    with _connected(server, token) as api:
        typer.echo(api.get(suite_path(name), {"revision": revision})["text"].encode(), nl=False)


@suite.command()
def remove(name: StoredName, server: ServerUrl = DEFAULT_SERVER, token: Token = None) -> None:
    """Remove a suite, but keep its runs and revisions."""
    from app.cli.client.server import suite_path

    with _connected(server, token) as api:
        api.once("DELETE", suite_path(name))
    typer.echo(f"Removed {name}.")


@contextmanager
def _connected(url: str, token: str | None) -> Iterator["Server"]:
    from app.cli.client.server import Server

    with usage_errors(), Server(url, token) as api:
        api.greet()
        yield api
