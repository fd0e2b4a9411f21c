"""A whole trace: its distinct calls with their GPU times, and what it says of where and when it was made."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import IO, Any

from app.imports.traces.operators import Recorded
from app.imports.traces.stream import each_event
from app.imports.traces.timeline import Timeline, Work
from app.rules.limits import MAX_DISTINCT_IN_TRACE
from app.rules.names import name_some, storable
from opsuite.errors import InputError
from opsuite.pytorch.capture.calls import OperatorCall, Unmappable
from opsuite.pytorch.capture.mapping import Mapped, map_call
from opsuite.results import Json

NO_OPERATOR = "(no operator)"
UNNAMED_GPU = "Unnamed GPU"
# The benchmark of the kernels that were still running when the profiler started.
LAUNCHED_EARLIER: Json = {"benchmark": NO_OPERATOR, "params": {"launched": "before the trace began"}}

_SAMPLES_KEPT = 128
_LONGEST_OPERATOR = 100
_TF32_KERNEL = re.compile(r"tf32|xf32|tensorop_s1688(gemm|fprop|dgrad|wgrad)", re.IGNORECASE)
_VERSIONS = {
    "cuda_runtime_version": "cuda",
    "cuda_driver_version": "cuda_driver",
    "cupti_version": "cupti",
    "hip_runtime_version": "hip",
    "hip_driver_version": "hip_driver",
    "roctracer_version": "roctracer",
    "nccl_version": "nccl",
    "host_name": "host",
}
_PLAUSIBLE_SECONDS = range(1_500_000_000, 4_000_000_000)  # other clocks count from the machine's start


@dataclass
class Times:
    """The GPU times of all the calls of one kind."""

    calls: int = 0
    timed: int = 0  # the calls whose times are possible
    timed_ns: int = 0
    samples: list[int] = field(default_factory=list)  # the first few
    kernels: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, work: Work) -> "Times":
        samples = [work.nanoseconds] if work.nanoseconds else []
        return cls(1, len(samples), sum(samples), samples, set(work.kernels))

    @property
    def nanoseconds(self) -> int:
        """The total time of all the calls. A call whose time is impossible counts as the mean of the others."""
        return self.timed_ns * self.calls // (self.timed or 1)

    def add(self, other: "Times") -> None:
        self.calls += other.calls
        self.timed += other.timed
        self.timed_ns += other.timed_ns
        self.samples += other.samples[: _SAMPLES_KEPT - len(self.samples)]
        self.kernels |= other.kernels


@dataclass(frozen=True)
class TimedCall:
    call: OperatorCall
    benchmark: Json  # the case to use if no op expresses the call
    device: str
    times: Times

    @cached_property
    def mapped(self) -> Mapped | Unmappable:
        try:
            return map_call(self.call)
        except Unmappable as refusal:
            return refusal

    @property
    def is_covered(self) -> bool:
        return isinstance(self.mapped, Mapped) and self.mapped.is_whole


@dataclass(frozen=True)
class ProfilerTrace:
    calls: list[TimedCall]  # the costliest first
    facts: dict[str, str]
    started: datetime | None
    steps: int  # how many steps the profiler's schedule marked

    def share(self, calls: Iterable[TimedCall]) -> float:
        """Return these calls' share of the trace's GPU time."""
        return sum(call.times.nanoseconds for call in calls) / self.nanoseconds if self.nanoseconds else 0.0

    @cached_property
    def nanoseconds(self) -> int:
        return sum(call.times.nanoseconds for call in self.calls)

    @property
    def stretch(self) -> str | None:
        """A note for a trace of several steps, since a model's page calls whatever was profiled one step."""
        return f"One step here is the trace's {self.steps} profiler steps together." if self.steps > 1 else None

    @property
    def impossible_times(self) -> str | None:
        """A sentence on the calls that were left out of the timings, if any were."""
        if not (spoilt := [call for call in self.calls if call.times.timed < call.times.calls]):
            return None
        count, total = sum(c.times.calls - c.times.timed for c in spoilt), sum(c.times.calls for c in self.calls)
        names = name_some({storable(call.call.operator[:_LONGEST_OPERATOR]) for call in spoilt})
        return (
            f"{count:,} of {total:,} calls were left out of the timings, because the trace's times for them are "
            f"impossible: zero, out of range, or running over later work on their stream. They are of {names}."
        )

    @property
    def coverage(self) -> float:
        return self.share(call for call in self.calls if call.is_covered)


def read_trace(file: IO[bytes]) -> ProfilerTrace:
    header: Json = {}
    with closing(Timeline()) as timeline:
        for index, event in enumerate(each_event(file, header)):
            try:
                timeline.add(event)
            except InputError as error:
                raise error.within(f"traceEvents[{index}]") from None
        _require_content(timeline, header)
        totals = _totals(timeline.each_work())
    calls = sorted(_timed_calls(totals, header), key=lambda call: -call.times.nanoseconds)
    return ProfilerTrace(calls, _facts(header), _date(header, timeline.start_ns), timeline.steps)


def _require_content(timeline: Timeline, header: Json) -> None:
    activities = "activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]"
    if timeline.has_graphs and timeline.has_work and header.get("record_shapes"):
        return  # a step that is one replay of a CUDA graph calls no operator
    if not timeline.has_operators:
        raise InputError("body", f"has no operators; record it with {activities} and record_shapes=True")
    if not timeline.has_shapes:
        raise InputError("body", "has no shapes; record it with torch.profiler.profile(record_shapes=True)")
    if not timeline.has_work:
        raise InputError("body", f"has no GPU kernels; run the model on a GPU, and record it with {activities}")


def _totals(all_work: Iterable[Work]) -> dict[Work, Times]:
    """Add up the times of identical work. Keys have no time, and have kernels only if there is no operator."""
    totals: defaultdict[Work, Times] = defaultdict(Times)
    for work in all_work:
        by_kernel = work.operator is None and not work.launched_earlier
        key = work._replace(nanoseconds=0, kernels=work.kernels if by_kernel else frozenset())
        totals[key].add(Times.of(work))
        if len(totals) > MAX_DISTINCT_IN_TRACE:
            raise InputError("body", f"is past the limit of {MAX_DISTINCT_IN_TRACE:,} distinct calls")
    return totals


def _timed_calls(totals: dict[Work, Times], header: Json) -> Iterable[TimedCall]:
    recorded = {key: Recorded.of(key.operator, key.inputs) for key in totals if key.operator is not None}
    # PyTorch has one TF32 setting for convolutions and one for products. Only the kernels' names show their values.
    in_tf32 = {_is_convolution(r) for key, r in recorded.items() if any(map(_TF32_KERNEL.search, totals[key].kernels))}
    epsilons = defaultdict(set)
    for found in recorded.values():
        if "eps" in found.arguments:
            epsilons[_norm_of(found)].add(found.arguments["eps"])
    for key, times in totals.items():
        if operator := recorded.get(key):
            precision = "tf32" if _is_convolution(operator) in in_tf32 else "ieee"
            call, benchmark = operator.call(precision, epsilons[_norm_of(operator)]), operator.benchmark
        elif not key.launched_earlier:
            call = OperatorCall(NO_OPERATOR, refusal="no operator launched it, as with a CUDA graph")
            benchmark = {"benchmark": NO_OPERATOR, "params": {"kernel": min(key.kernels)}}
        else:
            call, benchmark = OperatorCall(NO_OPERATOR, refusal="its launch is not in the trace"), LAUNCHED_EARLIER
        yield TimedCall(call, benchmark, _device_name(header, key.device), times)


def _is_convolution(recorded: Recorded) -> bool:
    return "convolution" in recorded.name


def _norm_of(recorded: Recorded) -> tuple[str, object]:
    """Return a key that a norm and its gradient have in common."""
    return recorded.name.removesuffix("_backward"), getattr(recorded.arguments.get("input"), "shape", None)


def _device_name(header: Json, device: int | None) -> str:
    """Look up a device's name. Ids are used only if the names differ, since ROCm's do not match this list."""
    listed = header.get("deviceProperties")
    devices = [found for found in listed if isinstance(found, dict)] if isinstance(listed, list) else []
    names = {str(found.get("name") or UNNAMED_GPU) for found in devices}
    if len(names) > 1:
        names = {str(found.get("name") or UNNAMED_GPU) for found in devices if found.get("id") == device}
    return min(names, default=UNNAMED_GPU)


def _facts(header: Json) -> dict[str, str]:
    distributed = header.get("distributedInfo")
    stated = header | (distributed if isinstance(distributed, dict) else {})
    return {fact: _version(key, stated[key]) for key, fact in _VERSIONS.items() if stated.get(key)}


def _version(key: str, value: Any) -> str:
    if isinstance(value, int) and key.startswith("cuda"):
        return f"{value // 1000}.{value % 1000 // 10}"
    if isinstance(value, int) and key.startswith("hip"):
        return f"{value // 10**7}.{value // 10**5 % 100}.{value % 10**5}"
    return str(value)[:200]


def _date(header: Json, start_ns: int) -> datetime | None:
    base = header.get("baseTimeNanoseconds")
    start_ns += base if isinstance(base, int) else 0
    return datetime.fromtimestamp(start_ns / 1e9, UTC) if start_ns // 10**9 in _PLAUSIBLE_SECONDS else None
