"""A bundle's report, ready to paste into an issue."""

import json
from collections.abc import Iterator

from opsuite.repro.markdown import block, code, table
from opsuite.repro.plugin import FOLDER
from opsuite.repro.pytest_script import pytest_node
from opsuite.repro.series_history import SeriesHistory
from opsuite.repro.trial import CUDNN_LOG, CUDNN_LOGGING, ScriptOutcome, ScriptTrial, uses_cudnn
from opsuite.results import Result, Status
from opsuite.spec.schema import format_shape
from opsuite.units import format_seconds

REPORT = "report.md"
# These name a machine, which an outside tracker need not know.
PRIVATE_KEYS = ("host", "gpu_uuid")
_SHOWN_LINES = 60

_MAP_LEGEND = (
    "A map of that output, with its last axis across and the others down. `.` is right, `1` to `4` are over 1, 10, 100 "
    "and 1,000 times the bound, and `!` is a NaN, an infinity or an element that was never written."
)

_VERDICTS = {
    ScriptOutcome.REPRODUCED: "**The script reproduced the fault** when this bundle was written",
    ScriptOutcome.NOT_REPRODUCED: "**The script did not reproduce the fault** when this bundle was written",
    ScriptOutcome.COULD_NOT_RUN: "**The script could not be run** where this bundle was written",
}


def write_report(
    result: Result, history: SeriesHistory, script: str, trial: ScriptTrial | None, missing_plugin: str | None = None
) -> bytes:
    """Write the report in Markdown. `missing_plugin` names the plugin's file, if the bundle lacks it."""
    symptom = "slowdown" if history.before_s else ", ".join(result.faults) or result.status
    sections = [
        f"# {code(pytest_node(result) or str(result.case['op']))} on {code(result.backend)}: {symptom}",
        *_case(result),
        *_expected_and_actual(result, history),
        *_environment(result, history),
        *_reproduction(result, script, trial, missing_plugin),
        *(_cudnn_log(trial) if uses_cudnn(result) and not history.before_s else ()),
    ]
    return ("\n\n".join(sections) + "\n").encode()


def _case(result: Result) -> Iterator[str]:
    yield from ("## Case", block(json.dumps(result.case), "json"))
    facts = {
        "Backend": result.backend,
        "Variant": result.variant or result.kernel_variant,
        "What ran": result.ran,
        "Device": result.device,
        "Judged with": result.bound_note,
        "Seed of the inputs": None if result.seed is None else str(result.seed),
        "Measured at": result.measured_at,
        "Known as": result.known_issue and result.known_issue["url"],
    }
    yield "\n".join(f"- {name}: {code(fact)}" for name, fact in facts.items() if fact)


def _expected_and_actual(result: Result, history: SeriesHistory) -> Iterator[str]:
    yield "## Expected and actual"
    if history.before_s and history.after_s:
        yield f"Expected: a call takes {format_seconds(history.before_s)}, as it did before."
        yield f"Actual: it takes {format_seconds(history.after_s)}, {history.after_s / history.before_s:.2f}× as long."
        return
    yield (
        "Expected: the call returns, every output has its shape and lies within a rounding bound of a float64 "
        "reference, and no other memory is touched."
    )
    yield f"Actual: {_ACTUAL[result.status]}."
    if result.reason:
        yield block(result.reason)
    if wrong := result.mismatch:
        cells = (wrong["output"], wrong["index"], wrong["expected"], wrong["bound"], wrong["actual"])
        row = [*(code(str(cell)) for cell in cells), f"{wrong['count']:,} of {wrong['total']:,}"]
        yield table(["Output", "Worst element", "Expected", "Bound", "Actual", "Wrong elements"], [row])
        if rows := wrong.get("map"):
            yield from (_MAP_LEGEND, block("\n".join(rows)))
    elif result.output_shapes:
        yield f"Shapes returned: {', '.join(map(format_shape, result.output_shapes))}."


_ACTUAL = {
    Status.FAIL: "it returns a wrong result",
    Status.ERROR: "it raises an error",
    Status.CRASH: "the process dies",
    Status.TIMEOUT: "it does not return",
}


def _environment(result: Result, history: SeriesHistory) -> Iterator[str]:
    yield "## Environment"
    columns = {"Last good": history.last_good, "First bad": history.first_bad, "This result": result.env}
    known = {title: env for title, env in columns.items() if env}
    keys = sorted({key for env in known.values() for key in env}.difference(PRIVATE_KEYS))
    rows = [[code(key), *(code(env[key]) if key in env else "" for env in known.values())] for key in keys]
    yield table(["", *known], rows) if rows else "None was recorded."
    good, bad = history.last_good, history.first_bad
    if good is None:
        yield "No last good version is known."
    elif good and bad:
        changed = ", ".join(code(key) for key in keys if good.get(key) != bad.get(key))
        yield f"Changed between the last good and the first bad result: {changed or 'no recorded version'}."


def _reproduction(result: Result, script: str, trial: ScriptTrial | None, missing_plugin: str | None) -> Iterator[str]:
    yield "## To reproduce"
    if missing_plugin:
        yield (
            f"**This bundle does not hold the kernel's source.** Give the script the file that defines the backend "
            f"{code(result.backend)}, or the name of its module if it is installed. Before you send the bundle to "
            f"someone else, copy that file into it as {code(f'{FOLDER}/{missing_plugin}')}."
        )
    yield block(f"python repro.py path/to/{missing_plugin}" if missing_plugin else "python repro.py", "sh")
    needs = "Python 3.11, NumPy, ml_dtypes and the libraries that it calls, and not opwatch"
    if pytest_node(result):
        needs = "the test's checkout, whose folder you can name after `repro.py`, and all that the test imports"
    yield (
        f"Run it in the bundle's folder. It needs {needs}. It exits with 1 if the bug is present, 0 if it is gone, and "
        "2 if it cannot run."
    )
    if trial is None:
        yield "**The script has not been run**, so it is not known to reproduce the fault."
    else:
        yield f"{_VERDICTS[trial.outcome]}: {code(trial.detail)}"
        if trial.output.strip():
            yield block(_last_lines(trial.output))
    yield from ("<details><summary>repro.py</summary>", block(script, "python"), "</details>")


def _cudnn_log(trial: ScriptTrial | None) -> Iterator[str]:
    yield "## cuDNN's API log"
    if trial and trial.cudnn_log:
        yield from (f"The end of `{CUDNN_LOG}`:", block(_last_lines(trial.cudnn_log)))
    else:
        settings = " ".join(f"{name}={value}" for name, value in CUDNN_LOGGING.items())
        yield from ("None has been captured. To write one:", block(f"{settings} python repro.py", "sh"))


def _last_lines(text: str) -> str:
    return "\n".join([line[:500] for line in text.split("\n") if line.strip()][-_SHOWN_LINES:])
