"""Writing a bug report's script, which names the case and the call, and leaves the judging to `harness.py`."""

import re
from collections.abc import Iterator
from dataclasses import fields

from opsuite.backends import BUILT_IN
from opsuite.cases.problem import Problem
from opsuite.environment.facts import variables_in
from opsuite.evaluation.evaluate import Options
from opsuite.numerics.bounded import APPROXIMATIONS
from opsuite.repro.calls import library_call_source
from opsuite.repro.calls.source import Code, import_line, indented, wrapped
from opsuite.repro.harness import LibraryCall, PluginKernel, ScriptSettings, reproduce
from opsuite.repro.plugin import PluginSource, plugin_call
from opsuite.repro.stored_inputs import input_files
from opsuite.results import Fault, Result, Status

SCRIPT = "repro.py"
SUPPORT = "support"  # the folder with the copy of opwatch
UNSTABLE_ROUNDS = 50

_TEMPLATE = '''\
"""Reproduces the bug that report.md describes. Exits with 1 if it is present, 0 if not, and 2 if it cannot run."""

import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE / "{support}"))  # a copy of opwatch, which need not be installed
try:
    {import_harness}
except Exception as error:
    print("CANNOT RUN:", error)
    sys.exit(2)

if __name__ == "__main__":
    # The rest runs in a child process, so that a crash or a hang is seen too. Under a debugger, pass --here.
    reproduce(
        __file__,
{settings}
    )

{call}
'''


def write_script(
    problem: Problem | None, result: Result, plugin: PluginSource | None, slowdown: tuple[float, float] | None
) -> dict[str, bytes]:
    """The script, its inputs and its plugin, by their paths in the bundle.

    `problem` is None where only the plugin knows the op. `slowdown` is the time before and after.
    """
    of_library = problem and result.backend in BUILT_IN
    call, files = (_library_call(problem, result), {}) if problem and of_library else plugin_call(result, plugin)
    inputs = input_files(problem, result.seed or 0) if problem else {}
    settings = [f"        {name}={value!r}," for name, value in _settings(result, list(inputs), slowdown).items()]
    script = _TEMPLATE.format(
        support=SUPPORT,
        import_harness=import_line(LibraryCall if of_library else PluginKernel, reproduce),
        settings="\n".join(map(wrapped, settings)),
        call="\n".join(map(wrapped, call)),
    )
    return {SCRIPT: script.encode(), **inputs, **files}


def call_limit_s(result: Result) -> float:
    """The timeout for one call: for a hang, the limit that it exceeded."""
    return result.timeout_s if result.timeout_s and result.status is Status.TIMEOUT else Options.timeout_s


def ran_on_gpu(result: Result) -> bool:
    return result.device_kind == "gpu" if result.device_kind else "cpu" not in result.device.lower()


def _settings(result: Result, inputs: list[str], slowdown: tuple[float, float] | None) -> dict[str, object]:
    """The keywords of `reproduce`, without those that have their default."""
    chosen = ScriptSettings(
        case=result.case,
        device="cuda" if ran_on_gpu(result) else "cpu",
        seed=result.seed or 0,
        inputs=inputs or (),
        rounds=UNSTABLE_ROUNDS if Fault.UNSTABLE in result.faults else 1,
        timing=not result.untimed,
        cold_l2=not (result.timing and result.timing["method"].endswith("warm_l2")),
        cuda_graph=bool(result.cuda_graph),
        slowdown=slowdown or (),
    )
    settings = {each.name: value for each in fields(chosen) if (value := getattr(chosen, each.name)) != each.default}
    threads, variables = result.env.get("cpu_threads", ""), variables_in(result.env)
    settings["timeout_s"] = call_limit_s(result)
    settings["threads"] = int(threads) if re.fullmatch(r"[1-9][0-9]{0,3}", threads) else 1
    return settings | ({"variables": variables} if variables else {})


def _library_call(problem: Problem, result: Result) -> list[str]:
    """The lines that define `under_test` for a built-in backend."""
    source = library_call_source(problem, result)
    parameters = [tensor.name for tensor in (*problem.inputs, *problem.outputs)] + ["allocate"] * source.by_address
    options = {"arrays": source.arrays, "by_address": source.by_address, **_bound_options(result)}
    under_test = Code("LibraryCall")(Code("prepare"), **{key: value for key, value in options.items() if value})
    return [
        *source.imports,
        *source.definitions,
        *("", ""),
        f"def prepare({', '.join(parameters)}):",
        *indented([*_docstring(problem), *source.prepare]),
        *("", ""),
        f"under_test = {under_test}",
    ]


def _docstring(problem: Problem) -> Iterator[str]:
    yield '"""Runs whenever the inputs have changed, and returns the call under test. Strides count elements.'
    yield ""
    for role, placements in (("input", problem.inputs), ("output", problem.outputs)):
        for each in placements:
            offset = f", {each.offset} past an aligned address" if each.offset else ""
            yield f"{each.name}: {role}, {each.storage.name}, shape {each.shape}, strides {each.strides}{offset}"
    yield '"""'


def _bound_options(result: Result) -> dict[str, object]:
    """What widened the result's error bound: a transform such as an FFT, and approximate functions.

    A result that does not say, such as a crash, gets the widest bound, so that the script accuses no sound plan.
    """
    if result.transform is None and result.backend not in ("numpy", "cupy") and Fault.WRONG_VALUE not in result.faults:
        return {"transform": True, "approximate": tuple(APPROXIMATIONS)}
    approximate = tuple(name for name in result.approximate if name in APPROXIMATIONS)
    return {"transform": bool(result.transform), "approximate": approximate}
