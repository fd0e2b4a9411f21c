"""cuDNN's calls, taken down from the backend's own planners."""

import re

from opsuite.backends.cudnn_calls import plans_on
from opsuite.evaluate import UNLISTED
from opsuite.plan import Operands, Plan
from opsuite.problem import Problem
from opsuite.repro.calls.cudnn_call_recorder import ANY_ENGINE, ScriptRecorder
from opsuite.repro.calls.cudnn_knobs import PLAN_NAME
from opsuite.repro.calls.spelling import Spelling, launch_of, operands
from opsuite.repro.errors import NoBundle
from opsuite.repro.source import Code
from opsuite.results import Result
from opsuite.schema import brief

_OFFERED = {
    "ctypes": ("c_double", "c_float", "c_size_t", "c_void_p", "pointer"),
    "functools": ("cache", "partial"),
    "support.cudnn_api": ("Graph", "call", "descriptor", "frontend", "given", "handle", "ints", "size_from", "write"),
}


def spell_cudnn(problem: Problem, result: Result) -> Spelling:
    recorder = ScriptRecorder()
    plan = _plan_behind(result, list(plans_on(recorder, problem)))
    inputs, outputs = operands(problem)
    if plan.workspace_bytes:
        recorder.prepare.append(
            f"saved = bench.workspace({plan.workspace_bytes})  # for data that is prepared before the call"
        )
    launch = plan.bind(Operands(tuple(inputs), tuple(outputs), Code("saved")))
    # Binding has run the forward pass, if there is one. All that follows is under test.
    recorder.prepare += recorder.calls
    recorder.calls, recorder.plan_names = [], PLAN_NAME.findall(result.variant or result.ran or "")
    launch()
    constants = [f"{name} = {value}" for name, value in recorder.constants.items()]
    definitions = [*constants, *(line for graph in recorder.graphs for line in ("", "", *graph))]
    prepare = recorder.prepare + launch_of(recorder.calls)
    return Spelling(
        arrays="addresses", imports=_imports(definitions + prepare), definitions=definitions, prepare=prepare
    )


def _plan_behind(result: Result, plans: list[Plan]) -> Plan:
    if PLAN_NAME.search(result.variant or result.ran or ""):
        matching = [plan for plan in plans if ANY_ENGINE in (plan.variant or "")]
    elif result.variant and result.variant != UNLISTED:
        matching = [plan for plan in plans if plan.variant == result.variant]
    else:
        matching = [plan for plan in plans if plan.ran == result.ran] or plans
    if not matching:
        raise NoBundle(f"cudnn has no plan {brief(result.variant or result.ran)} for this case")
    return matching[0]


def _imports(lines: list[str]) -> list[str]:
    words = set(re.findall(r"(?<![\w.'])\w+", "\n".join(lines)))
    used = {module: [name for name in names if name in words] for module, names in _OFFERED.items()}
    return [f"from {module} import {', '.join(names)}" for module, names in used.items() if names]
