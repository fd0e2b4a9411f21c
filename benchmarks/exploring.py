"""How often the explorer finds each hidden fault within 300 tries, and whether it ever fails a sound kernel.

python -m benchmarks.exploring find [SEEDS] [FAULT...]
python -m benchmarks.exploring sound [TRIES] [BACKEND] [OP...]
"""

import sys
from collections import Counter
from pathlib import Path

from opsuite.cases.case import parse_case
from opsuite.explore.search import TIMEOUT_S, TRIES, Exploration
from opsuite.known_issues import KnownIssues
from opsuite.ops import OPS
from opsuite.runner import Options, Runner
from tests.opsuite.kernels import hidden_faults

FIVE_BUGS = Path(__file__).parents[1] / "examples" / "five_bugs.py"


def find(seeds: str = "10", *faults: str) -> None:
    targets = [*hidden_faults.CORNERS.items(), ("five-bugs", "conv2d"), ("five-bugs", "lrn")]
    with Runner([Path(hidden_faults.__file__), FIVE_BUGS]) as runner:
        for backend, op in (target for target in targets if not faults or target[0] in faults):
            timeout_s = 2 if backend == "hangs" else TIMEOUT_S  # elsewhere a slow try must not pass for the fault
            first, *others = (
                filter(None, Exploration(runner, op, backend, Options(timeout_s, seed=seed), KnownIssues()).run(TRIES))
                for seed in range(int(seeds))
            )
            # One seed runs to its end, to count the reports. The others stop at their first.
            reports = list(first)
            found = [result for result in (*reports[:1], *(next(other, None) for other in others)) if result]
            print(f"{backend} ({op}): found on {len(found)} of {seeds} seeds; {len(reports)} report(s) on seed 0")
            shrunk = Counter(parse_case(result.case).label for result in found)
            print(*(f"    {count}× {label}\n" for label, count in shrunk.most_common(4)), sep="", end="", flush=True)


def sound(tries: str = "1000", backend: str = "numpy", *ops: str) -> None:
    total: Counter[str] = Counter()
    with Runner() as runner:
        for op in ops or OPS:
            exploration = Exploration(runner, op, backend, Options(), KnownIssues())
            for result in filter(None, exploration.run(int(tries))):
                print(f"{parse_case(result.case).label}: {result.status}, {result.reason}", flush=True)
            total += exploration.outcomes
    print(dict(total))


if __name__ == "__main__":
    {"find": find, "sound": sound}[sys.argv[1]](*sys.argv[2:])
