"""The call of a user's kernel."""

from dataclasses import dataclass, field

from opsuite.problem import Problem
from opsuite.repro.calls.spelling import Spelling, operands
from opsuite.repro.source import Code, is_name
from opsuite.results import Arrays, Result

FOLDER = "plugin"


@dataclass(frozen=True)
class PluginSource:
    arrays: Arrays
    name: str  # of its file, which is among `files`; or, without any, of an installed module
    files: dict[str, bytes] = field(default_factory=dict)


def spell_plugin(problem: Problem, result: Result, plugin: PluginSource | None) -> Spelling:
    module, _, function = (result.ran or "").rpartition(".")
    if plugin is None:
        name = f"{module if is_name(module) else 'kernels'}.py"
        arrays, files = _arrays_behind(result), {}
        comment = ["# Put the plugin's file at this path, or run `python repro.py FILE`."]
    else:
        name, arrays, files, comment = plugin.name, plugin.arrays, plugin.files, []
    source = name if plugin and not files else Code(f"HERE / {FOLDER!r} / {name!r}")
    pin = {"backend": result.backend, "op": problem.op.name, "variant": result.variant, "function": function or None}
    inputs, outputs = operands(problem)
    out = outputs[0] if len(outputs) == 1 else tuple(outputs)
    (inputs, keywords), case = problem.arguments(inputs), problem.case
    late = [key for key, param in problem.op.params.items() if param.late]
    shapes = {**case.shapes, **{key: value for key, value in case.params.items() if keywords[key] is not value}}
    bind = Code("kernel.bind")(Code("bench"), inputs, out, shapes, *late, **keywords)
    return Spelling(
        arrays=arrays,
        imports=["from support.plugin import load_kernel"],
        definitions=[*comment, f"kernel = {Code('load_kernel')(source, **pin)}"],
        prepare=[f"return {bind}"],
        files={f"{FOLDER}/{path}": content for path, content in files.items()},
    )


def _arrays_behind(result: Result) -> Arrays:
    """An environment names the library whose arrays the kernels took, and no other."""
    if "torch" in result.env:
        return "torch"
    return "cupy" if "cupy" in result.env or result.device_kind == "gpu" else "numpy"
