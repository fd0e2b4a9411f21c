"""A PyTorch profiler trace as results: one for each distinct call, timed inside the model and never checked."""

import hashlib
import json
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable

from app.imports.traces.trace import LAUNCHED_EARLIER, NO_OPERATOR, UNNAMED_GPU, ProfilerTrace, TimedCall, Times
from app.imports.upload import NO_POSSIBLE_TIME, ParsedFile, Setting
from app.rules.comparable import IN_MODEL
from app.rules.limits import checked_date
from app.rules.names import TRACE_FORMAT, storable, tidy_name
from app.storage.db.tables import CaseRow
from app.storage.results.cases import row_of_case, row_of_foreign_case
from app.storage.results.ingest import Entry
from opsuite.errors import InputError
from opsuite.pytorch.capture.mapping import Mapped
from opsuite.results import Result, Status, Timing

# No backend that the runner times is named so, which keeps these timings out of its series.
_BACKEND_ENDING = "-profiler"
_LONGEST_NAME, _LONGEST_KERNEL, _LONGEST_RAN = 160, 600, 4000
_CUT_OFF = "these kernels were launched before the trace began, so it holds an arbitrary part of their step"


def results_of_trace(trace: ProfilerTrace, setting: Setting) -> ParsedFile:
    options = setting.options
    devices = {timed.device for timed in trace.calls}
    if options.device and len(devices) > 1:
        names = ", ".join(sorted(devices))
        raise InputError("device", f"would mix the timings of several devices in one series: {names}")
    cases: dict[str, CaseRow] = {}
    merged: defaultdict[tuple[str, str], Times] = defaultdict(Times)
    for timed in trace.calls:
        case = _case_of(timed)
        cases.setdefault(case.id, case)
        merged[case.id, options.device or tidy_name(storable(timed.device))[:_LONGEST_NAME]].add(timed.times)
    entries: list[Entry] = []
    for (case_id, device), times in sorted(merged.items(), key=lambda item: -item[1].nanoseconds):
        mean_s = times.timed_ns / times.timed / 1e9 if times.timed else None
        result = Result(
            case=cases[case_id].canonical,
            backend=_backend(setting),
            device=device,
            device_kind="gpu",
            status=Status.PASS,
            reason=None if mean_s else NO_POSSIBLE_TIME,
            ran=_ran(times.kernels),
            median_s=mean_s,
            calls=times.calls,
            timing=_timing(mean_s, times) if mean_s else None,
            disturbed=[_CUT_OFF] * (cases[case_id].canonical == LAUNCHED_EARLIER),
            env={name: storable(value) for name, value in trace.facts.items()} | options.facts,
            measured_at=(
                options.measured_at or checked_date("baseTimeNanoseconds", trace.started or setting.now)
            ).isoformat(),
        )
        entries.append(Entry(cases[case_id], len(entries), result, checked=False))
    return ParsedFile(entries, notes=_notes(trace, setting), description=trace.stretch)


def digest_of_trace(trace: ProfilerTrace) -> str:
    """The same however the file was packed or saved."""
    calls = [(t.benchmark, t.device, t.times.calls, t.times.nanoseconds, sorted(t.times.kernels)) for t in trace.calls]
    return hashlib.sha256(json.dumps([trace.facts, str(trace.started), calls]).encode()).hexdigest()


def _backend(setting: Setting) -> str:
    """Named after the model, since the same call takes another time inside another one."""
    options = setting.options
    name = (options.backend or options.suite or TRACE_FORMAT).removesuffix(_BACKEND_ENDING) + _BACKEND_ENDING
    return name if options.backend or not options.suite else setting.as_stored(name)


def _case_of(timed: TimedCall) -> CaseRow:
    """A call with several cases, such as both gradients of a convolution, has only one time."""
    if isinstance(timed.mapped, Mapped) and timed.mapped.is_whole and len(timed.mapped.cases) == 1:
        return row_of_case(timed.mapped.cases[0])
    name, params = timed.benchmark["benchmark"], timed.benchmark["params"]
    if "kernel" in params:
        params = {"kernel": _shortened(params["kernel"], _LONGEST_KERNEL)}
    return row_of_foreign_case({"benchmark": _shortened(name, _LONGEST_NAME), "params": params})


def _ran(kernels: Iterable[str]) -> str:
    return _shortened("; ".join(_shortened(name, _LONGEST_KERNEL) for name in sorted(kernels)), _LONGEST_RAN)


def _shortened(text: str, length: int) -> str:
    """Templated kernels often differ only far into their names, so a hash stands for the end."""
    text = storable(text)
    return text if len(text) <= length else f"{text[: length - 9]}…{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def _timing(mean_s: float, times: Times) -> Timing:
    samples = [nanoseconds / 1e9 for nanoseconds in times.samples]
    spread = margin = 0.0
    if len(samples) > 1:
        low, middle, high = statistics.quantiles(samples, method="inclusive")
        spread, margin = (high - low) / (middle or 1), 1.96 * statistics.stdev(samples) / math.sqrt(times.timed)
    return Timing(
        low_s=max(mean_s - margin, 0.0),
        high_s=mean_s + margin,
        min_s=min(*samples, mean_s),
        spread=spread,
        samples=times.timed,
        method=IN_MODEL,
        converged=True,
    )


def _notes(trace: ProfilerTrace, setting: Setting) -> list[str]:
    options, notes = setting.options, list(filter(None, [trace.impossible_times]))
    if share := trace.share(timed for timed in trace.calls if timed.call.operator == NO_OPERATOR):
        spelt = f"{share:.1%}" if share >= 0.001 else "Under 0.1%"
        notes.append(f"{spelt} of the GPU time belongs to no operator, and is listed as {NO_OPERATOR}.")
    if trace.steps > 1:
        notes.append(f"The trace holds {trace.steps} profiler steps, and each result counts the calls of all of them.")
    if not options.device and any(timed.device == UNNAMED_GPU for timed in trace.calls):
        notes.append("The file names no device model. Give the import a device, to keep different machines apart.")
    if not (options.measured_at or trace.started):
        notes.append("The file has no date, so its results take the time of the import.")
    return notes
