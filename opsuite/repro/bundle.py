"""From a result to a bundle: the files of its bug report. This runs no kernel, loads no plugin and touches no CUDA."""

import io
import json
import math
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import opsuite
from opsuite.backends import BUILT_IN
from opsuite.backends.catalog import surely_built_in
from opsuite.cases.case import case_id, parse_case
from opsuite.cases.problem import Problem
from opsuite.errors import InputError, NoBundle, describe_error
from opsuite.repro.calls import library_call_source
from opsuite.repro.plugin import PluginSource, loaded_plugin, missing_plugin
from opsuite.repro.pytest_script import pytest_node, write_pytest_script
from opsuite.repro.report import PRIVATE_KEYS, REPORT, write_report
from opsuite.repro.script import SCRIPT, SUPPORT, write_script
from opsuite.repro.series_history import SeriesHistory
from opsuite.results import Json, Result, Status
from opsuite.spec.op import Op

if TYPE_CHECKING:
    from opsuite.backends.plugins import Plugins

_SOURCE_SUFFIXES = (".py", ".cu", ".cuh", ".toml")


@dataclass(frozen=True)
class Bundle:
    name: str  # safe as a file's name, and in an HTTP header
    files: dict[str, bytes]  # by relative path

    def zipped(self) -> bytes:
        """The files in one folder of the bundle's name."""
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path, data in self.files.items():
                archive.writestr(f"{self.name}/{path}", data)
        return content.getvalue()


def make_bundle(result: Result, history: SeriesHistory | None = None) -> Bundle:
    """Make a bundle without running its script, quickly enough for a web request. Raises `NoBundle`."""
    history = with_slowdown_times(history or SeriesHistory(), result)
    if result.seed and result.seed < 0:  # an import may hold one, but our inputs never came from it
        result = replace(result, seed=None)
    files = _script_and_data(result, history, surely_built_in(result.backend), None)
    report = write_report(result, history, files[SCRIPT].decode(), None, missing_plugin(result, BUILT_IN))
    return Bundle(bundle_name(result), {REPORT: report, **files})


def write_script_files(plugins: "Plugins", progress: object, *, result: Json, history: Json, folder: str) -> str | None:
    """Write every file but the report, or return why it cannot. It runs in the runner, which has the plugins."""
    parsed = Result.from_json(result)
    try:
        ops, plugin = plugins.ops_for(parsed.backend), loaded_plugin(plugins, parsed)
        for name, content in _script_and_data(parsed, SeriesHistory(**history), ops, plugin).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
    except Exception as error:  # a plugin's op may raise anything
        return str(error) if isinstance(error, NoBundle) else describe_error(error)
    return None


def check_bundle(result: Result, history: SeriesHistory) -> None:
    """Raises `NoBundle` exactly where `make_bundle` would, without the cost of computing any data."""
    with_slowdown_times(history, result)
    problem = _problem(result, surely_built_in(result.backend))
    if problem and result.backend in BUILT_IN:
        library_call_source(problem, result)


def with_slowdown_times(history: SeriesHistory, result: Result) -> SeriesHistory:
    """The history with both times for a slowdown, and with neither for a failure. Otherwise raises `NoBundle`."""
    if result.status.went_wrong:
        return replace(history, before_s=None, after_s=None)
    if result.status is not Status.PASS:
        raise NoBundle(f"the case was {result.status}, so nothing ran")
    if pytest_node(result):
        raise NoBundle("the test passed; to time it again, run it with pytest --opwatch-out")
    before, after = history.before_s, history.after_s or result.median_s
    if not (before and after and 0 < before < after < math.inf):
        raise NoBundle("the case passed, and no earlier result of its series is known to be faster")
    return replace(history, after_s=after)


def _script_and_data(
    result: Result, history: SeriesHistory, ops: Mapping[str, Op], plugin: PluginSource | None
) -> dict[str, bytes]:
    """All files but the report."""
    problem = _problem(result, ops)
    slowdown = (history.before_s, history.after_s) if history.before_s and history.after_s else None
    if pytest_node(result):
        files = {SCRIPT: write_pytest_script(result)}
    else:
        files = write_script(problem, result, plugin, slowdown) | _copy_of_opwatch()
    public = replace(result, env={key: value for key, value in result.env.items() if key not in PRIVATE_KEYS})
    return {**files, "result.jsonl": f"{json.dumps(public.to_json())}\n".encode()}


@cache
def _copy_of_opwatch() -> dict[str, bytes]:
    """The op suite and the names that plugins import, unchanged, so that the script needs no installation."""
    package = Path(opsuite.__file__).parent
    root = package.parent
    paths = [root / "opwatch/__init__.py", *(path for path in package.rglob("*") if path.suffix in _SOURCE_SUFFIXES)]
    return {f"{SUPPORT}/{path.relative_to(root).as_posix()}": path.read_bytes() for path in sorted(paths)}


def bundle_name(result: Result) -> str:
    words = (
        str(result.case.get("op") or result.case.get("benchmark")).rpartition("::")[2],
        result.backend,
        case_id(result.case)[:8],
        result.variant or "",
    )
    return "-".join(filter(None, (re.sub(r"[^A-Za-z0-9]+", "_", word)[:40].strip("_") for word in words)))


def _problem(result: Result, ops: Mapping[str, Op]) -> Problem | None:
    """The result's problem, or None if only its plugin or its test knows the op."""
    if pytest_node(result):
        return None
    name = result.case.get("op")
    if not isinstance(name, str):
        raise NoBundle("this is another tool's benchmark, whose call opwatch does not know")
    if name not in ops and result.backend not in BUILT_IN:
        return None
    try:
        return Problem(parse_case(result.case, ops), ops[name])
    except InputError as error:
        raise NoBundle(f"the case is not valid: {error}") from None
