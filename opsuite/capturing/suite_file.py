"""Writing a capture as a suite file. Only an earlier capture is ever overwritten."""

import json
import os
from pathlib import Path

from opsuite.errors import InputError
from opsuite.results import Json

_HEADING = "# Written by opsuite.capture, which replaces this file for as long as this line stands first."


def require_writable(path: Path) -> None:
    """Raise InputError if the file cannot be written. This is checked before the model's possibly long run."""
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(str(path), "cannot be written: its folder is missing or read-only")
    if path.exists() and not (path.is_file() and _is_replaceable(path)):
        raise InputError(str(path), "exists and is not an earlier capture; remove it, or choose another name")


def write_suite(path: Path, cases: list[Json], comment: str, **top: str | float) -> None:
    lines = [_HEADING, "#", *(f"# {line}" for line in comment.splitlines()), *_assignments(top)]
    for case in cases:
        lines += ["", "[[case]]", *_assignments(case)]
    # The ranks of a distributed job may all write at once.
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        draft.write_text("\n".join([*lines, ""]), encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _assignments(table: Json) -> list[str]:
    """Format TOML assignments. For numbers, lists and strings, JSON is also valid TOML."""
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()]


def _is_replaceable(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(len(_HEADING)) in ("", _HEADING)
