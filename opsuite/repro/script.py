"""A bundle's script."""

import re
from dataclasses import dataclass

from opsuite.backends import BUILT_IN
from opsuite.environment import variables_in
from opsuite.evaluate import Options
from opsuite.placement import Placement
from opsuite.problem import Problem
from opsuite.repro.calls import spell
from opsuite.repro.calls.plugin import PluginSource, spell_plugin
from opsuite.repro.calls.spelling import tensor_names
from opsuite.repro.carrying import support_files
from opsuite.repro.data import declared_by, stored_draws
from opsuite.repro.source import Code, indented, wrapped
from opsuite.results import Fault, Result, Status

SCRIPT = "repro.py"
UNSTABLE_ROUNDS = 50

_HEAD = '''\
"""Reproduces the bug that report.md describes. Exits with 1 if it is present, 0 if not, and 2 if it cannot run."""

from pathlib import Path

from support.supervisor import supervise

# The rest runs in a child process, so that a crash or a hang is seen too. Under a debugger, pass --here.'''


@dataclass(frozen=True)
class _Part:
    imports: list[str]
    lines: list[str]
    files: dict[str, bytes]


def write_script(
    problem: Problem | None, result: Result, plugin: PluginSource | None, slowdown: tuple[float, float] | None
) -> dict[str, bytes]:
    """The script and all that it needs. `problem` is None where only the plugin knows the op.

    `slowdown` is the time before and after.
    """
    of_plugin = result.backend not in BUILT_IN
    call = _library_call(problem, result) if problem and not of_plugin else _plugin_call(result, plugin)
    parts = [call, _draws(problem, result, of_plugin=of_plugin), _check(result, slowdown)]
    imports = [line for part in parts for line in part.imports]
    variables = {"variables": recorded} if (recorded := variables_in(result.env)) else {}
    lines = [
        *_HEAD.split("\n"),
        repr(Code("supervise")(limit_s=call_limit_s(result), threads=_threads(result), **variables)),
        "",
        *(line for line in imports if not line.startswith("from support")),
        *sorted(line for line in imports if line.startswith("from support")),
        "",
        "HERE = Path(__file__).parent",
        *(line for part in parts for line in part.lines),
    ]
    script = "\n".join(map(wrapped, lines)) + "\n"
    files = {name: content for part in parts for name, content in part.files.items()}
    return {SCRIPT: script.encode(), **files, **support_files(script)}


def call_limit_s(result: Result) -> float:
    """A hang is held to the limit that it broke. Older results give that only in their reason."""
    broken = re.match(r"no progress for (\d{1,5}(?:\.\d+)?) s", result.reason or "")
    limit_s = result.timeout_s or (float(broken[1]) if broken else None)
    return limit_s if limit_s and result.status is Status.TIMEOUT else Options.timeout_s


def ran_on_gpu(result: Result) -> bool:
    return result.device_kind == "gpu" if result.device_kind else "cpu" not in result.device.lower()


def _library_call(problem: Problem, result: Result) -> _Part:
    spelling, (transform, approximate) = spell(problem, result), declared_by(result)
    arrays = "cupy" if spelling.arrays == "addresses" else spelling.arrays
    declared = {key: value for key, value in (("transform", transform), ("approximate", approximate)) if value}
    lines = [
        _bench(arrays, result, **{"by_address": True} if spelling.arrays == "addresses" else {}),
        *spelling.definitions,
        *("", ""),
        f"def prepare({', '.join(tensor_names(problem).values())}):",
        '    """Runs whenever the inputs have changed, and returns the call under test."""',
        *indented(spelling.prepare),
        *("", ""),
        f"plan = {Code('bench.plan')(Code('prepare'), **declared)}",
    ]
    return _Part([*spelling.imports, "from support.bench import ScriptBench"], lines, spelling.files)


def _plugin_call(result: Result, plugin: PluginSource | None) -> _Part:
    lines, files = spell_plugin(result, plugin)
    imports = ["from support.bench import ScriptBench", "from support.plugin import load_kernel"]
    return _Part(imports, [*lines, _bench(Code("kernel.arrays"), result), "plan = kernel.plan_on(bench)"], files)


def _bench(arrays: object, result: Result, **settings: bool) -> str:
    place = "cuda" if ran_on_gpu(result) else "cpu"
    return f"bench = {Code('ScriptBench')(arrays, place, dtype=result.case.get('dtype', 'float32'), **settings)}"


def _draws(problem: Problem | None, result: Result, *, of_plugin: bool) -> _Part:
    if problem and (files := stored_draws(problem, result)):
        names = tensor_names(problem)
        lines = ["draws = stored_draws(", "    HERE,", f"    {len(files)},"]
        for side, placements in (("inputs", problem.inputs), ("outputs", problem.outputs)):
            lines += indented([f"{side}=[", *(f"    {_tensor(names[t.name], t)}," for t in placements), "],"])
        return _Part(["from support.stored import stored_draws, tensor"], [*lines, ")"], files)
    imports, source = ["from support.judging.memory import draws_for"], Code("kernel.problem")
    if not of_plugin:
        imports.append("from support.problem import built_in_problem")
        source = Code("built_in_problem")(result.case)
    comment = "# The inputs and the reference are computed here, from the case and the seed."
    return _Part(imports, [comment, f"draws = {Code('draws_for')(source, result.seed or 0, Code('bench.device'))}"], {})


def _check(result: Result, slowdown: tuple[float, float] | None) -> _Part:
    settings: dict[str, object] = {"rounds": UNSTABLE_ROUNDS} if Fault.UNSTABLE in result.faults else {}
    if slowdown:
        settings = {"before_s": slowdown[0], "after_s": slowdown[1]}
        settings |= {"cold_l2": False} if result.timing and result.timing["method"].endswith("warm_l2") else {}
    module, check = ("speed", "find_slowdown") if slowdown else ("faults", "find_faults")
    imports, plan = [f"from support.{module} import {check}"], Code("plan")
    if result.cuda_graph:
        imports.append("from support.timing.graphs import replayed")
        plan = Code("replayed")(plan, Code("bench.device"))
    return _Part(imports, [repr(Code(check)(Code("bench"), plan, Code("draws"), **settings))], {})


def _threads(result: Result) -> int:
    count = result.env.get("cpu_threads", "")
    return int(count) if re.fullmatch(r"[1-9][0-9]{0,3}", count) else 1


def _tensor(name: str, placement: Placement) -> Code:
    unusual = {key: value for key in ("offset", "mutated", "indexes") if (value := getattr(placement, key))}
    return Code("tensor")(name, placement.storage.name, shape=placement.shape, strides=placement.strides, **unusual)
