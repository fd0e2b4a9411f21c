"""How often `opwatch gate` and `opwatch compare` are right on this machine's CPU.

python -m benchmarks.gating
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

PLUGIN = """
import numpy as np
import opwatch

mine = opwatch.Backend("mine")
REPEATS = {repeats}


@mine.kernel("softmax")
def softmax(x, *, axis):
    for _ in range(REPEATS):
        powers = np.exp(x - x.max(axis, keepdims=True))
        y = powers / powers.sum(axis, keepdims=True)
    return y
"""
CASES = [{"op": "softmax", "x": shape} for shape in ([32, 128], [64, 1000], [256, 2048])]
WORKLOAD = ("--plugin", "kernels.py", "--backend", "mine", "--cases", "cases.json")


def opwatch(folder: Path, *arguments: str) -> str:
    """The report's last line."""
    command = [str(Path(sys.executable).with_name("opwatch")), *arguments]
    env = os.environ | {"OPWATCH_CACHE": str(folder / ".git/cache")}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    return f"exit {done.returncode}, {(done.stdout or done.stderr).splitlines()[-1]}"


def gate(folder: Path) -> str:
    return opwatch(folder, "gate", "--base", "HEAD", *WORKLOAD)


def compare(folder: Path) -> str:
    for name in ("a.jsonl", "b.jsonl"):
        opwatch(folder, "check", *WORKLOAD, "--out", name)
    return opwatch(folder, "compare", "a.jsonl", "b.jsonl")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "kernels.py").write_text(PLUGIN.format(repeats=1))
        (folder / "cases.json").write_text(json.dumps(CASES))
        for command in ("init -q", "add .", "-c user.name=b -c user.email=b@example.com commit -qm base"):
            subprocess.run(["git", *command.split()], cwd=folder, check=True)
        for trial, repeats, rounds in ((gate, 1, 50), (gate, 2, 15), (compare, 1, 15)):
            (folder / "kernels.py").write_text(PLUGIN.format(repeats=repeats))
            start = time.perf_counter()
            endings = Counter(trial(folder) for _ in range(rounds))
            each_s = (time.perf_counter() - start) / rounds
            print(f"{trial.__name__}, {repeats}× the work: {each_s:.1f} s each, at a load of {os.getloadavg()[0]:.1f}")
            for ending, count in endings.most_common():
                print(f"  {count} of {rounds}: {ending}", flush=True)


if __name__ == "__main__":
    main()
