"""Small traces in Kineto's format, with made-up times, and the real ones beside the checkout."""

import io
import json

from app.imports.traces.trace import read_trace
from tests.outside import outside

HEADER = {
    "schemaVersion": 1,
    "deviceProperties": [{"id": 0, "name": "NVIDIA H100"}],
    "cuda_runtime_version": 12040,
    "baseTimeNanoseconds": 1767225600 * 10**9,  # 2026-01-01
}
VECTOR = {"Input Dims": [[8]], "Input type": ["float"], "Input Strides": [[1]], "Concrete Inputs": [""]}


def real(name):
    return outside(f"data/traces/{name}.json.gz")


def event(category, name, start, duration, thread=1, **args):
    return {
        "ph": "X",
        "cat": category,
        "name": name,
        "pid": 9,
        "tid": thread,
        "ts": start,
        "dur": duration,
        "args": args,
    }


def operator(name, start, duration, external, thread=1, inputs=VECTOR):
    return event("cpu_op", name, start, duration, thread, **{"External id": external}, **inputs)


def launch(start, correlation, thread=1):
    return event("cuda_runtime", "cudaLaunchKernel", start, 1, thread, correlation=correlation)


def kernel(name, duration, external=None, correlation=None, start=10_000, device=0):
    return event(
        "kernel", name, start, duration, 7, device=device, correlation=correlation, **{"External id": external}
    )


def relus(name="relu_kernel", microseconds=50):
    starts = range(10, 50, 10)
    return [operator("aten::relu", n, 5, n) for n in starts] + [kernel(name, microseconds, n) for n in starts]


def trace_bytes(events, **header):
    return json.dumps(HEADER | header | {"traceEvents": events}).encode()


def read(events, **header):
    return read_trace(io.BytesIO(trace_bytes(events, **header)))
