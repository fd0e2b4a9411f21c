"""`opwatch import`: each file stands or falls alone."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import typer

from app.client.progress import one_line, tally
from app.client.server import Query, Server, ServerError
from app.rules.limits import MAX_IMPORT_BYTES, MAX_TRACE_BYTES, spell_bytes
from app.traces.stream import looks_like_trace
from opsuite.errors import InputError
from opsuite.files import open_seekable
from opsuite.report import ALL_PASSED, BAD_USAGE_OR_NOTHING_RAN


def upload_files(server: Server, paths: Sequence[Path], query: Query) -> int:
    """Say what became of each, and give the exit code."""
    server.greet()
    refused = 0
    for index, path in enumerate(paths):
        try:
            with open_upload(path) as file:
                run, is_new = server.upload(file, query)
        except ServerError as error:
            unsent = f"; {len(paths) - index} file(s) from {path} on are not imported" if index else ""
            raise ServerError(error.field, one_line(error.message + unsent)) from None
        except InputError as error:
            refused += 1
            typer.secho(one_line(f"{path}: refused: {error.message}"), fg="red", err=True)
        else:
            fate = "imported as" if is_new else "already imported as"
            what = f"run {run['id']} on {run['track']} ({tally(run['outcomes'])})"
            typer.echo(one_line(f"{path}: {fate} {what}: {server.page_of(run)}"))
            for note in run["notes"] if is_new else ():
                typer.echo(f"  - {one_line(note)}")
    if refused and len(paths) > 1:
        typer.secho(f"{refused} of {len(paths)} files were refused.", fg="red", err=True)
    return BAD_USAGE_OR_NOTHING_RAN if refused else ALL_PASSED


@contextmanager
def open_upload(path: Path) -> Iterator[IO[bytes]]:
    with open_seekable(path) as file:
        limit = MAX_TRACE_BYTES if looks_like_trace(file) else MAX_IMPORT_BYTES
        if os.fstat(file.fileno()).st_size > limit:
            raise InputError(str(path), f"is past the limit of {spell_bytes(limit)}")
        yield file
