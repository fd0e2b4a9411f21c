"""The result of one case and variant, as `check --out` writes it."""

import math
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Literal, NotRequired, Self, TypedDict

from opsuite.measures import speedup

Json = dict[str, Any]
DeviceKind = Literal["cpu", "gpu"]
Arrays = Literal["numpy", "cupy", "torch"]


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"
    CRASH = "crash"
    TIMEOUT = "timeout"
    UNSUPPORTED = "unsupported"
    SKIPPED = "skipped"

    @property
    def executed(self) -> bool:
        return self not in (Status.UNSUPPORTED, Status.SKIPPED)

    @property
    def went_wrong(self) -> bool:
        return self.executed and self is not Status.PASS


class Fault(StrEnum):
    WRONG_SHAPE = "wrong_shape"
    WRONG_DTYPE = "wrong_dtype"
    WRONG_VALUE = "wrong_value"
    UNWRITTEN_OUTPUT = "unwritten_output"
    OUT_OF_BOUNDS = "out_of_bounds"
    INPUT_MODIFIED = "input_modified"
    UNSTABLE = "unstable"
    BATCH_DEPENDENT = "batch_dependent"
    UNFINISHED_OUTPUT = "unfinished_output"
    REUSED_OUTPUT = "reused_output"
    PATCHED_CLOCK = "patched_clock"


class Mismatch(TypedDict):
    """Where an output is wrong. JSON has no NaN or infinity, so those are the strings "nan", "inf" and "-inf"."""

    output: str
    count: int
    total: int
    index: list[int]  # the index of the worst element
    expected: float | str
    actual: float | str
    bound: float | str
    region: list[list[int]]  # first and last wrong index along each axis
    pattern: NotRequired[str]  # what the wrong elements have in common, in words
    map: NotRequired[list[str]]  # see opsuite/judging/pattern.py


class Timing(TypedDict):
    low_s: float  # low and high bound the median's 95% confidence interval
    high_s: float
    min_s: float
    spread: float  # interquartile range over median
    samples: int
    method: str
    converged: bool  # false if sampling hit the time limit first


class Throughput(TypedDict):
    tflops: float
    gbps: float
    peak_tflops: NotRequired[float]
    peak_gbps: NotRequired[float]
    roofline_share: NotRequired[float]
    beyond_peak: NotRequired[float]  # its rate over the device's peak rate, where that is implausibly high


class Activity(TypedDict):
    """What one call did, to tell why its time changed."""

    launches: dict[str, int]  # how often each GPU kernel ran or, where those cannot be seen, each operator
    allocations: NotRequired[int]
    tuned: NotRequired[dict[str, dict[str, str]]]  # by autotuned kernel, the settings that won


class Fingerprint(TypedDict):
    """Digests of one call's inputs and of what it gave."""

    inputs: str
    output: str
    deterministic: bool  # false if two calls on the same inputs gave different bits
    batch_invariant: NotRequired[bool]  # a row gave the same bits alone and among other rows; absent if not tried


class IssueLink(TypedDict):
    url: str
    note: str


def json_number(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)


def _now() -> str:
    return datetime.now(UTC).isoformat().replace("+00:00", "Z")


@dataclass(kw_only=True)
class Result:
    case: Json
    backend: str
    device: str
    status: Status
    device_kind: DeviceKind | None = None
    variant: str | None = None  # None is the backend's default choice, whichever algorithm that is
    default_plan: bool = True
    faults: list[Fault] = field(default_factory=list)
    reason: str | None = None
    ran: str | None = None
    output_shapes: list[list[int]] | None = None
    seed: int | None = None
    kernel_variant: str | None = None  # the variant that served the default's result
    cuda_graph: bool = False  # it was also called by replaying a CUDA graph
    timeout_s: float | None = None  # for a `timeout`, the limit that was exceeded
    error_share: float | None = None  # the worst finite error over its bound; above 1 fails
    mismatch: Mismatch | None = None
    transform: bool | None = None  # held to the bound of FFT and Winograd; None where that was not recorded
    approximate: list[str] = field(default_factory=list)  # functions held to the error of the hardware's approximation
    tolerance: str | None = None  # how the kernel's owner changed or replaced the bound
    unguarded_output: bool = False  # the kernel allocated an output where it could not be given guard bands
    fingerprint: Fingerprint | None = None  # only a pass has one
    untimed: bool = False  # timing was turned off, so the absent time is expected
    median_s: float | None = None
    baseline: str | None = None  # what it was timed in turns with, such as its reference or another backend
    baseline_s: float | None = None
    baseline_note: str | None = None  # why the baseline has no time, as when it is wrong itself
    peak_bytes: int | None = None  # the most device memory that one call holds at once, beyond its inputs
    launch_s: float | None = None  # the host's time to make one call, on a GPU
    first_call_s: float | None = None  # the time of the first call, including compiling and tuning
    activity: Activity | None = None
    calls: int | None = None  # how often the model made this call during the capture
    timing: Timing | None = None
    throughput: Throughput | None = None
    disturbed: list[str] = field(default_factory=list)  # why this timing must stay out of alerts
    telemetry: Json | None = None
    best_variant: str | None = None  # on the default's result, when every plan ran
    slower_than_best: float | None = None  # the default's median over the best correct plan's
    known_issue: IssueLink | None = None
    fixed_issue: IssueLink | None = None
    env: dict[str, str] = field(default_factory=dict)
    measured_at: str = field(default_factory=_now)

    @property
    def speedup(self) -> float | None:
        return speedup(self.baseline_s, self.median_s)

    @property
    def bound_note(self) -> str | None:
        """How the bound that it was held to differs from the usual one."""
        declared = ["FFT or Winograd"] * bool(self.transform) + [f"the GPU's approximate {f}" for f in self.approximate]
        notes = [f"a bound widened for {' and '.join(declared)}"] if declared else []
        return ", and ".join(notes + [f"a custom tolerance ({self.tolerance})"] * bool(self.tolerance)) or None

    @property
    def rate_note(self) -> str | None:
        excess = self.throughput and self.throughput.get("beyond_peak")
        return f"{excess:.0f}× the device's peak rate, so it does not do the op's work as counted" if excess else None

    def to_json(self) -> Json:
        return dict(vars(self))

    @classmethod
    def from_json(cls, line: Json) -> Self:
        """Undo `to_json`. This trusts its input; the service validates imports."""
        enums: Json = {"status": Status(line["status"]), "faults": [Fault(fault) for fault in line["faults"]]}
        return cls(**line | enums)
