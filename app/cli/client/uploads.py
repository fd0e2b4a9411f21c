"""`opwatch import`: each file is stored or refused on its own."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import typer

from app.cli.client.progress import one_line, tally
from app.cli.client.server import Query, Server, ServerError
from app.imports.traces.stream import looks_like_trace
from app.rules.limits import MAX_IMPORT_BYTES, MAX_TRACE_BYTES, spell_bytes
from app.rules.names import storable
from opsuite.commands.report import ALL_PASSED, BAD_USAGE_OR_NOTHING_RAN
from opsuite.errors import InputError
from opsuite.files import open_seekable
from opsuite.results import Json

_RESULTS = re.compile(r"(\.(csv|tsv|json|jsonl)|^data\.js)(\.gz)?$", re.IGNORECASE)


def upload_files(server: Server, paths: Sequence[Path], query: Query) -> int:
    """Upload the files, print what became of each, and return the exit code."""
    server.greet()
    paths = [file for path in paths for file in _files_in(path)]
    refused, told = 0, set()
    for index, path in enumerate(paths):
        try:
            with open_upload(path) as file:
                run, is_new = server.upload(file, {**query, "name": name_of(path)})
        except ServerError as error:
            unsent = f"; {len(paths) - index} file(s) from {path} on are not imported" if index else ""
            raise ServerError(error.field, one_line(error.message + unsent)) from None
        except InputError as error:
            refused += 1
            typer.secho(one_line(f"{path}: refused: {error.message}"), fg="red", err=True)
        else:
            typer.echo(one_line(f"{path}: {_fate(run, is_new)}: {server.page_of(run)}"))
            for note in run["notes"] if is_new else ():
                if note not in told:
                    typer.echo(f"  - {one_line(note)}")
                told.add(note)
    if refused and len(paths) > 1:
        typer.secho(f"{refused} of {len(paths)} files were refused.", fg="red", err=True)
    return BAD_USAGE_OR_NOTHING_RAN if refused else ALL_PASSED


def _files_in(path: Path) -> list[Path]:
    """List a folder's result files sorted by name, which usually sorts them by date."""
    if not path.is_dir():
        return [path]
    files = (file for file in path.rglob("[!.]*") if file.is_file() and _RESULTS.search(file.name))
    if not (found := sorted(file for file in files if "/." not in f"/{file.relative_to(path).as_posix()}")):
        raise InputError(str(path), "has no CSV, JSON or data.js file")
    return found


def name_of(path: Path) -> str | None:
    """Return the file's name, or None for a pipe, whose name says nothing about its content."""
    return storable(one_line(path.name)) or None if path.is_file() else None


def _fate(run: Json, is_new: bool) -> str:
    what = f"run {run['id']} on {run['track']} ({tally(run['outcomes'])})"
    if len(run["run_ids"]) > 1:
        what = f"{len(run['run_ids']):,} runs, of which the latest is {what}"
    return f"{'imported' if is_new else 'already imported'} as {what}"


@contextmanager
def open_upload(path: Path) -> Iterator[IO[bytes]]:
    with open_seekable(path) as file:
        limit = MAX_TRACE_BYTES if looks_like_trace(file) else MAX_IMPORT_BYTES
        if os.fstat(file.fileno()).st_size > limit:
            raise InputError(str(path), f"is past the limit of {spell_bytes(limit)}")
        yield file
