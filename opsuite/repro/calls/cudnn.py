"""The calls of the `cudnn` backend as source code, recorded from the backend's own planners."""

import re

from opsuite.backends.cudnn_calls import plans_on
from opsuite.backends.cudnn_calls.c_step import Descriptor
from opsuite.cases.problem import Problem
from opsuite.errors import NoBundle
from opsuite.evaluation.evaluate import UNLISTED
from opsuite.repro.calls.cudnn_graph import PLAN_NAME
from opsuite.repro.calls.cudnn_recorder import ANY_ENGINE, ScriptRecorder
from opsuite.repro.calls.source import Code, GeneratedSource, launch_function, operands
from opsuite.repro.cudnn_api import ScriptGraph
from opsuite.results import Result
from opsuite.spec.plan import Operands, Plan
from opsuite.spec.schema import brief

# What a script may use, by module.
_IMPORTS = {
    "ctypes": ("c_double", "c_float", "pointer"),
    "functools": ("cache", "partial"),
    Descriptor.__module__: ("Descriptor", "ints"),
    ScriptGraph.__module__: ("ScriptGraph", "given", "size_from", "start_cudnn"),
}
_START = "gpu, frontend = start_cudnn()  # `gpu.call` calls a C function, with the handle as its first argument"


def cudnn_source(problem: Problem, result: Result) -> GeneratedSource:
    recorder = ScriptRecorder()
    plan = _plan_that_ran(result, list(plans_on(recorder, problem)))
    inputs, outputs = operands(problem)
    if plan.workspace_bytes:
        recorder.prepare.append(f"saved = allocate({plan.workspace_bytes}, 'the data prepared before the call')")
    launch = plan.bind(Operands(tuple(inputs), tuple(outputs), Code("saved")))
    # Binding has run the forward pass, if there is one. All that follows is under test.
    recorder.prepare += recorder.calls
    recorder.calls, recorder.plan_names = [], PLAN_NAME.findall(result.variant or result.ran or "")
    launch()
    constants = [f"{name} = {value}" for name, value in recorder.constants.items()]
    definitions = ["", _START, *constants, *(line for graph in recorder.graphs for line in ("", "", *graph))]
    prepare = [*recorder.prepare, "", *launch_function(recorder.calls)]
    imports = _imports_for(definitions + prepare)
    return GeneratedSource(arrays="cupy", by_address=True, imports=imports, definitions=definitions, prepare=prepare)


def _plan_that_ran(result: Result, plans: list[Plan]) -> Plan:
    if PLAN_NAME.search(result.variant or result.ran or ""):
        matching = [plan for plan in plans if ANY_ENGINE in (plan.variant or "")]
    elif result.variant and result.variant != UNLISTED:
        matching = [plan for plan in plans if plan.variant == result.variant]
    else:
        matching = [plan for plan in plans if plan.ran == result.ran] or plans
    if not matching:
        raise NoBundle(f"cudnn has no plan {brief(result.variant or result.ran)} for this case")
    return matching[0]


def _imports_for(lines: list[str]) -> list[str]:
    words = set(re.findall(r"(?<![\w.'])\w+", "\n".join(lines)))
    used = {module: [name for name in names if name in words] for module, names in _IMPORTS.items()}
    return [f"from {module} import {', '.join(names)}" for module, names in used.items() if names]
