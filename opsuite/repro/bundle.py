"""From a result to a bundle's files. This runs no kernel, loads no plugin and touches no CUDA."""

import io
import json
import math
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace

from opsuite.backends import BUILT_IN
from opsuite.cases import case_id, parse_case
from opsuite.catalog import surely_built_in
from opsuite.errors import InputError
from opsuite.op import Op
from opsuite.problem import Problem
from opsuite.repro.calls import spell
from opsuite.repro.calls.plugin import PluginSource, missing_plugin
from opsuite.repro.errors import NoBundle
from opsuite.repro.history import History
from opsuite.repro.pytest_script import pytest_node, write_pytest_script
from opsuite.repro.report import PRIVATE_KEYS, REPORT, write_report
from opsuite.repro.script import SCRIPT, write_script
from opsuite.results import Result, Status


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


def make_bundle(result: Result, history: History | None = None) -> Bundle:
    """For a server: quick enough to make within a request. Raises `NoBundle`. The script is not run."""
    history = completed(history or History(), result)
    if result.seed and result.seed < 0:  # an import may hold one, but our inputs never came from it
        result = replace(result, seed=None)
    files = script_and_data(result, history, surely_built_in(result.backend), None)
    report = write_report(result, history, files[SCRIPT].decode(), None, missing_plugin(result, BUILT_IN))
    return Bundle(bundle_name(result), {REPORT: report, **files})


def check_bundle(result: Result, history: History) -> None:
    """Raises `NoBundle` exactly where `make_bundle` would, without the cost of computing any data."""
    completed(history, result)
    problem = _problem(result, surely_built_in(result.backend))
    if problem and result.backend in BUILT_IN:
        spell(problem, result)


def completed(history: History, result: Result) -> History:
    """With both times if the result is a slowdown, and with neither if it went wrong."""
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


def script_and_data(
    result: Result, history: History, ops: Mapping[str, Op], plugin: PluginSource | None
) -> dict[str, bytes]:
    """All files but the report."""
    problem = _problem(result, ops)
    slowdown = (history.before_s, history.after_s) if history.before_s and history.after_s else None
    of_test = pytest_node(result)
    files = {SCRIPT: write_pytest_script(result)} if of_test else write_script(problem, result, plugin, slowdown)
    public = replace(result, env={key: value for key, value in result.env.items() if key not in PRIVATE_KEYS})
    return {**files, "result.jsonl": f"{json.dumps(public.to_json())}\n".encode()}


def bundle_name(result: Result) -> str:
    words = (
        str(result.case.get("op") or result.case.get("benchmark")).rpartition("::")[2],
        result.backend,
        case_id(result.case)[:8],
        result.variant or "",
    )
    return "-".join(filter(None, (re.sub(r"[^A-Za-z0-9]+", "_", word)[:40].strip("_") for word in words)))


def _problem(result: Result, ops: Mapping[str, Op]) -> Problem | None:
    """None where only the backend's plugin knows the op, or only the test."""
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
