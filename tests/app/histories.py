"""An invented history with something for every page to show."""

import random
from datetime import UTC, datetime, timedelta

from tests.app.calls import import_lines, line

CONV = {"op": "conv2d", "x": [32, 64, 56, 56], "w": [64, 64, 3, 3], "padding": 1, "dtype": "float16"}
MATMULS = [{"op": "matmul", "a": [size, size], "b": [size, size]} for size in (64, 256, 1024, 4096)]
LRN = {"op": "lrn", "x": [2, 7, 3, 3], "size": 15}
NIGHTS, SLOWER_FROM, WRONG_FROM = 24, 16, 22
WRONG = {
    "faults": ["wrong_value"],
    "reason": "18 of 126 elements of y are wrong",
    "error_share": 4e5,
    "output_shapes": [[2, 7, 3, 3]],
    "mismatch": {
        **{"output": "y", "count": 18, "total": 126, "index": [1, 6, 0, 2]},
        **{"expected": 0.25, "actual": "nan", "bound": 1e-6, "region": [[0, 1], [6, 6], [0, 2], [0, 2]]},
    },
}


def night_of(number):
    return (datetime(2026, 1, 1, 2, tzinfo=UTC) + timedelta(days=number)).isoformat()


def nightly(night):
    """From SLOWER_FROM a new cuDNN picks a slower convolution. From WRONG_FROM a new driver breaks LRN."""
    noise, slower = random.Random(night), night >= SLOWER_FROM
    env = {"cudnn": "9.20" if slower else "9.19", "driver": "590" if night >= WRONG_FROM else "580", "host": "box"}
    shared = {"measured_at": night_of(night), "env": env}

    def timed(case, seconds, flops=1e9, **fields):
        seconds *= noise.gauss(1, 0.01)
        rates = {"tflops": flops / seconds / 1e12, "gbps": 900.0, "roofline_share": flops / seconds / 60e12}
        return line(
            case=case, median_s=seconds, throughput=rates, error_share=noise.uniform(0.1, 0.2), **shared | fields
        )

    return [
        timed(CONV, 140e-6 if slower else 100e-6, ran="eng7" if slower else "eng1"),
        timed(CONV, 100e-6, variant="eng1", ran="eng1"),
        timed(CONV, 300e-6, backend="cupy"),
        line("fail", case=LRN, **WRONG, **shared) if night >= WRONG_FROM else timed(LRN, 4e-6, flops=1e4),
        line("unsupported", case=LRN, backend="cupy", reason="no kernel", **shared),
        *(timed(case, 4e-6 + 2 * case["a"][0] ** 3 / 50e12, flops=2 * case["a"][0] ** 3) for case in MATMULS),
    ]


def import_nights(client):
    """Run 1 holds the good nights and run 2 the slow ones. Run 3 is the last that passed, and run 4 the rest."""
    for nights in (range(SLOWER_FROM), range(SLOWER_FROM, WRONG_FROM - 1), [WRONG_FROM - 1], range(WRONG_FROM, NIGHTS)):
        import_lines(client, *(result for night in nights for result in nightly(night)))
