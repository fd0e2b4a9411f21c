"""Whether `opwatch bisect` names the right release of real bugs, and how long it takes with its environments cached.

python -m benchmarks.bisecting [NAME...]

All but `thirty` install from your package index. Each search runs twice, and the second finds its environments cached.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.app.cli.upgrades.projects import PLUGIN, WRONG, library, relu, write_wheel

ROOT = Path(__file__).parents[1]


class Bug(NamedTuple):
    case: dict[str, object]
    options: str
    truth: tuple[str, str, str]  # kind, last_good, first_bad


SOFTMAX = {"op": "softmax", "x": [3, 1, 1], "axis": 0}
JAX = (
    f"--plugin={ROOT}/examples/jax_kernels.py --backend=jax --package=jax "
    "--with=jaxlib=={version} --with=numpy==1.26.4 --with=scipy==1.11.4 --with=ml_dtypes==0.4.0"
)
LAYER_NORM = {"op": "layer_norm", "x": [32, 256], "values": "shifted"}
ONNX = f"--plugin={ROOT}/examples/onnxruntime_kernels.py --backend=onnxruntime --package=onnxruntime --with=onnx"
MATMUL = {"op": "matmul", "a": [4, 2, 3], "b": [4, 3, 5], "dtype": "float64"}
NUMPY = f"--plugin={ROOT}/benchmarks/numpy_matmul.py --backend=fortran-order --package=numpy"

BUGS = {
    # https://github.com/jax-ml/jax/issues/20856
    "jax": Bug(SOFTMAX, f"{JAX} --good=0.4.18 --bad=0.4.26", ("broke", "0.4.21", "0.4.22")),
    "jax-fix": Bug(SOFTMAX, f"{JAX} --good=0.4.31 --bad=0.4.22", ("fixed", "0.4.27", "0.4.26")),
    # https://github.com/microsoft/onnxruntime/issues/28463
    "onnxruntime": Bug(LAYER_NORM, f"{ONNX} --good=1.32.0 --bad=1.20.0", ("fixed", "1.27.0", "1.26.0")),
    # https://github.com/numpy/numpy/issues/29164
    "numpy": Bug(MATMUL, f"{NUMPY} --good=1.24.0 --bad=2.3.0", ("broke", "2.2.6", "2.3.0")),
    "thirty": Bug(
        relu(WRONG), "--plugin=plugin.py --backend=mine --package=kernlib --good=1 --bad=30", ("broke", "18", "19")
    ),
}


def search(name: str, folder: Path) -> bool:
    bug, env = BUGS[name], dict(os.environ)
    if name == "thirty":
        env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder / "wheels")}
    (folder / "case.json").write_text(json.dumps([bug.case]))
    command = [Path(sys.executable).with_name("opwatch"), "bisect", "--cases=case.json", "--out=found.jsonl"]
    started, used = time.monotonic(), cpu_seconds()
    done = subprocess.run([*command, *bug.options.split()], cwd=folder, env=env, capture_output=True, text=True)
    wall, cpu = time.monotonic() - started, cpu_seconds() - used
    lines = map(json.loads, (folder / "found.jsonl").read_text().splitlines())
    found = [(line["kind"], line["last_good"], line["first_bad"]) for line in lines]
    is_right = found == [bug.truth]
    extent = next((line for line in done.stderr.splitlines() if line.startswith("Searching")), "")
    print(f"{name}: {'right' if is_right else 'WRONG'} {found}. {extent}", end=" ")
    print(f"{wall:.1f} s, {cpu:.1f} s of CPU, at a load of {os.getloadavg()[0]:.1f}", flush=True)
    if not is_right:
        print(done.stderr, done.stdout)
    return is_right


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(*names: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "plugin.py").write_text(PLUGIN)
        for version in range(1, 31):
            write_wheel(folder / "wheels", "kernlib", version, library(wrong=version >= 19))
        results = [search(name, folder) for name in names or BUGS for _ in range(2)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
