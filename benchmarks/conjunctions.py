"""How often `edge` and `explore` reach a conjunction of three conditions that was drawn at random.

python -m benchmarks.conjunctions [CONJUNCTIONS_PER_OP] [SEED]

A condition is on what a kernel sees of a case: its dtype, its layout, a parameter or a size. No kernel runs.
"""

import math
import random
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import islice

from opsuite.cases.case import Case, parse_case
from opsuite.cases.spaces.choices import build
from opsuite.cases.spaces.sampling import Sampler
from opsuite.cases.spaces.space import Space
from opsuite.cases.suites import load_suite
from opsuite.explore.search import TRIES, drawn_tries
from opsuite.ops import OPS

Condition = Callable[[Case], bool]

# Each with the least size that meets it.
SIZES: dict[str, tuple[int, Callable[[int], bool]]] = {
    "1": (1, lambda n: n == 1),
    "2 to 7": (2, lambda n: 2 <= n <= 7),
    "odd, above 8": (9, lambda n: n > 8 and n % 2 == 1),
    "no multiple of 8, above 32": (33, lambda n: n > 32 and n % 8 != 0),
    "a multiple of 8 but not of 16": (8, lambda n: n % 16 == 8),
    "a multiple of 16": (16, lambda n: n > 0 and n % 16 == 0),
    "a multiple of 64": (64, lambda n: n > 0 and n % 64 == 0),
    "one above a multiple of 32": (33, lambda n: n > 32 and n % 32 == 1),
    "above 128": (129, lambda n: n > 128),
    "above 1,024": (1025, lambda n: n > 1024),
    "above 4,096": (4097, lambda n: n > 4096),
    "above 65,535": (65536, lambda n: n > 65535),
}
MOST_ELEMENTS = 2**21  # conjunctions that need more are for the `large` suite


def axis(key: str, index: int) -> Callable[[Case], int]:
    return lambda case: case.shapes[key][index] if len(case.shapes[key]) > max(index, -index - 1) else 0


def rows(key: str) -> Callable[[Case], int]:
    return lambda case: math.prod(case.shapes[key][:-1])


def above(key: str, least: int) -> Condition:
    return lambda case: max(case.params[key]) > least


def is_set(key: str) -> Condition:
    return lambda case: bool(case.params[key])


_ROWS = [rows("x"), axis("x", -1)]
_IMAGE = [axis("x", index) for index in range(4)]
_WINDOW = [above("stride", 1), above("padding", 0)]
_CONV = [*_WINDOW, above("dilation", 1), lambda c: c.params["groups"] > 1, lambda c: c.shapes["w"][2:] == (3, 3)]
_PRODUCT = [
    lambda c: c.shapes["a"][-1 if c.params["transpose_a"] else -2],
    lambda c: c.shapes["a"][-2 if c.params["transpose_a"] else -1],
    lambda c: c.shapes["b"][-2 if c.params["transpose_b"] else -1],
]
_ATTENTION = (
    [axis("q", 2), axis("k", 2), axis("q", 3)],
    [is_set("causal"), lambda c: c.shapes["q"][1] > c.shapes["k"][1]],
)
# For each op, its axes and the conditions on its parameters.
TARGETS: dict[str, tuple[list[Callable[[Case], int]], list[Condition]]] = {
    "softmax": (_ROWS, [lambda c: c.params["axis"] != -1]),
    "sum": (_ROWS, [lambda c: c.params["axis"] != -1]),
    "layer_norm": (_ROWS, []),
    "rms_norm.backward": (_ROWS, []),
    "cross_entropy": ([axis("logits", 0), axis("logits", 1)], [lambda c: c.params["reduction"] == "none"]),
    "batch_norm": (_IMAGE[:2], [lambda c: len(c.shapes["x"]) == 4]),
    "conv2d": ([*_IMAGE, axis("w", 0)], _CONV),
    "conv2d.wgrad": ([*_IMAGE, axis("w", 0)], _CONV),
    "max_pool2d": (_IMAGE, [*_WINDOW, is_set("ceil_mode")]),
    "matmul": (_PRODUCT, [is_set("transpose_a"), is_set("transpose_b"), lambda c: len(c.shapes["a"]) > 2]),
    "attention": _ATTENTION,
    "attention.backward": _ATTENTION,
}


def conjunction(op: str, rng: random.Random) -> tuple[str, list[Condition]]:
    """One or two of its conditions are on sizes. Gives its kind, and the three."""
    axes, parameters = TARGETS[op]
    dtype = rng.choice(["float32", "float16", "bfloat16", "float64"])
    layout = rng.choice(["contiguous", "channels_last", "strided", "misaligned"])
    others: list[Condition] = [lambda c: c.dtype == dtype, lambda c: c.layout == layout]
    others += rng.sample(parameters, min(len(parameters), 1))
    while True:
        sized = [(size_of, *rng.choice(list(SIZES.values()))) for size_of in rng.sample(axes, rng.choice([1, 2]))]
        if (elements := math.prod(least for _, least, _ in sized)) <= MOST_ELEMENTS:
            conditions: list[Condition] = [partial(_holds, size_of, holds) for size_of, _, holds in sized]
            kind = "sizes whose product is above 4,096" if elements > 4096 else "smaller sizes"
            return kind, conditions + rng.sample(others, 3 - len(sized))


def _holds(size_of: Callable[[Case], int], holds: Callable[[int], bool], case: Case) -> bool:
    return holds(size_of(case))


def reaches(cases: list[Case], conditions: list[Condition]) -> bool:
    """An empty tensor shows no wrong value."""
    filled = (case for case in cases if all(0 not in shape for shape in case.shapes.values()))
    return any(all(condition(case) for condition in conditions) for case in filled)


def explored(op: str, seed: int) -> list[Case]:
    tries = drawn_tries(Space(partial(build, OPS[op])), Sampler(seed))
    return [parse_case(drawn.case) for drawn in islice(tries, TRIES) if drawn.case]


def main(count: int = 400, seed: int = 0) -> None:
    rng, edge = random.Random(seed), load_suite("edge")
    tallies: dict[str, Counter[str]] = {}
    for op in TARGETS:
        listed, searched = [case for case in edge if case.op == op], explored(op, seed)
        for _ in range(count):
            kind, conditions = conjunction(op, rng)
            found = {"edge": reaches(listed, conditions), "explore": reaches(searched, conditions)}
            for name in (op, kind, "all"):
                tallies.setdefault(name, Counter()).update(found | {"either": any(found.values()), "drawn": True})
    for name, tally in sorted(tallies.items(), key=lambda item: item[0] not in TARGETS):
        shares = ", ".join(f"{way} {tally[way] / tally['drawn']:.0%}" for way in ("edge", "explore", "either"))
        print(f"{name}: {shares} of {tally['drawn']:,}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
