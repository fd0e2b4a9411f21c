"""A bundle's script, and the part of the support package that it needs."""

import re
from pathlib import Path

from opsuite.evaluate import Options
from opsuite.placement import Placement
from opsuite.problem import Problem
from opsuite.repro.calls.spelling import Spelling, tensor_names
from opsuite.repro.source import Code, indented, wrapped
from opsuite.results import Fault, Result, Status

SCRIPT = "repro.py"
SUPPORT = Path(__file__).with_name("support")
UNSTABLE_ROUNDS = 50

_MEMORIES = {
    "numpy": ("on_numpy", "OnNumpy"),
    "torch": ("on_torch", "OnTorch"),
    "cupy": ("on_cupy", "OnCupy"),
    "addresses": ("on_cupy", "AtCupyAddresses"),
}
_WITHOUT_REFERENCE = "# A reference would be too large, so values are not checked, and the inputs are a short repeat."
_HEAD = '''\
"""Reproduces the bug that report.md describes. Exit 1: it stands. 0: it is gone. 2: this cannot run here."""

from pathlib import Path

from support.supervisor import supervise

# The rest runs in a child process, so that a crash or a hang is seen too. Under a debugger, pass --here.'''


def write_script(
    problem: Problem, result: Result, spelling: Spelling, slowdown: tuple[float, float] | None, *, with_reference: bool
) -> dict[str, bytes]:
    """`slowdown` is the time before and after."""
    names, (module, memory) = tensor_names(problem), _MEMORIES[spelling.arrays]
    settings: dict[str, object] = {"rounds": UNSTABLE_ROUNDS} if Fault.UNSTABLE in result.faults else {}
    if slowdown:
        settings = {"before_s": slowdown[0], "after_s": slowdown[1]}
    checks, check = ("speed", "find_slowdown") if slowdown else ("faults", "find_faults")
    imports = [*spelling.imports, "from support.bench import Bench, Tensor"]
    imports += [f"from support.{checks} import {check}", f"from support.{module} import {memory}"]
    lines = [
        *_HEAD.split("\n"),
        repr(Code("supervise")(limit_s=call_limit_s(result), threads=_threads(result))),
        "",
        *(line for line in imports if not line.startswith("from support")),
        *sorted(line for line in imports if line.startswith("from support")),
        "",
        "HERE = Path(__file__).parent",
        "bench = Bench(",
        f"    {Code(memory)(**_memory_settings(problem, result, spelling))},",
        *indented(["inputs=[", *(f"    {_tensor(names[t.name], t)}," for t in problem.inputs), "],"]),
        *indented(["outputs=[", *(f"    {_tensor(names[t.name], t)}," for t in problem.outputs), "],"]),
        ")",
        *spelling.definitions,
        "",
        "",
        f"def prepare({', '.join(names.values())}):",
        '    """Runs whenever the inputs have changed, and returns the call under test."""',
        *indented(spelling.prepare),
        "",
        "",
        *([] if slowdown or with_reference else [_WITHOUT_REFERENCE]),
        repr(Code(check)(Code("bench"), Code("prepare"), Code("HERE"), **settings)),
    ]
    script = "\n".join(map(wrapped, lines)) + "\n"
    return {SCRIPT: script.encode(), **spelling.files, **_support_for(imports)}


def call_limit_s(result: Result) -> float:
    """A hang is held to the limit that it broke."""
    broken = re.match(r"no progress for (\d{1,5}(?:\.\d+)?) s", result.reason or "")
    return (float(broken[1]) if broken and result.status is Status.TIMEOUT else 0) or Options.timeout_s


def ran_on_gpu(result: Result) -> bool:
    return result.device_kind == "gpu" if result.device_kind else "cpu" not in result.device.lower()


def _threads(result: Result) -> int:
    count = result.env.get("cpu_threads", "")
    return int(count) if re.fullmatch(r"[1-9][0-9]{0,3}", count) else 1


def _memory_settings(problem: Problem, result: Result, spelling: Spelling) -> dict[str, object]:
    if spelling.arrays == "numpy":
        return {}
    settings: dict[str, object] = {"tf32": problem.dtype.name == "tf32"}
    if result.timing and result.timing["method"].endswith("warm_l2"):
        settings["cold_l2"] = False
    return {"device": "cuda" if ran_on_gpu(result) else "cpu", **settings} if spelling.arrays == "torch" else settings


def _tensor(name: str, placement: Placement) -> Code:
    offset = {"offset": placement.offset} if placement.offset else {}
    return Code("Tensor")(name, placement.storage.name, shape=placement.shape, strides=placement.strides, **offset)


def _support_for(imports: list[str]) -> dict[str, bytes]:
    wanted, files = ["__init__", "supervisor", *re.findall(r"from support\.(\w+)", " ".join(imports))], {}
    for module in wanted:
        if (path := f"support/{module}.py") not in files:
            files[path] = (SUPPORT / f"{module}.py").read_bytes()
            wanted += re.findall(r"from \.(\w+) import", files[path].decode())
    return files
