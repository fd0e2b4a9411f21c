"""Which operator call each kernel, copy and memset belongs to. Each is given to exactly one call, or to none.

A trace lists all operators first and the GPU's work last, so events are kept in a temporary SQLite file until it ends.
"""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from app.imports.traces.operators import INPUT_KEYS, is_own_call
from app.rules.limits import MAX_DISTINCT_IN_TRACE
from opsuite.errors import InputError
from opsuite.spec.schema import brief

# Categories, in lower case. The short ones are those of PyTorch 1.
_OPERATORS = ("cpu_op", "operator")
_GPU_WORK = ("kernel", "gpu_memcpy", "gpu_memset", "memcpy", "memset")
_LAUNCH_ENDINGS = ("runtime", "_driver")  # ROCm's calls are also filed under cuda_runtime
_GRAPH_LAUNCH = "GraphLaunch"  # after cuda, cu or hip
_STEP = "ProfilerStep#"
_BOOKKEEPING = "record_param_comms"  # inside a collective, and without its shapes
_RECORDING = "trace"  # the category of the event that spans the whole trace
_LATEST_NS = 2**62
_LONGEST_WORK_NS = 86_400 * 10**9
_OVERRUN_NS = 100_000  # a dependent launch lets neighbours on a stream overlap, but by a few microseconds

_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE operators (thread, start, stop, external, name, inputs);
    CREATE TABLE launches (thread, start, correlation);
    CREATE TABLE work (start, duration, external, correlation, kernel, device, stream, is_kernel, launch, operator);
"""
# An impossible duration becomes NULL. A stream works in order, so nothing ends long after work that began later on it.
# A kernel can take no time only in a trace that counts whole microseconds.
_IMPOSSIBLE = """
    UPDATE work SET duration = NULL
    WHERE duration > :longest OR duration = 0 AND (start = 0 OR is_kernel AND :has_fractions) OR rowid IN (
        SELECT id FROM (
            SELECT rowid AS id, start + duration - min(start + duration) OVER later AS overrun
            FROM work WHERE duration > 0
            WINDOW later AS (
                PARTITION BY device, stream ORDER BY start DESC GROUPS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING))
        WHERE overrun > :overrun)
"""
# Ids repeat where traces have been joined, so the latest that began before the work is taken.
# Older releases of Kineto wrote an unlinked event's correlation id as its External id, which is then a coincidence.
_LINKS = """
    CREATE INDEX by_external ON operators (external, start);
    CREATE INDEX by_correlation ON launches (correlation, start);
    UPDATE work SET launch = coalesce(
        (SELECT rowid FROM launches l WHERE l.correlation = work.correlation AND l.start <= work.start
         ORDER BY l.start DESC LIMIT 1),
        (SELECT rowid FROM launches l WHERE l.correlation = work.correlation LIMIT 1));
    UPDATE work SET operator = coalesce(
        (SELECT rowid FROM operators o WHERE o.external = work.external AND o.start <= work.start
         ORDER BY o.start DESC LIMIT 1),
        (SELECT rowid FROM operators o WHERE o.external = work.external AND work.external IS NOT work.correlation));
    UPDATE work SET operator = NULL WHERE external = correlation AND EXISTS (
        SELECT 1 FROM launches l, operators o
        WHERE l.rowid = work.launch AND o.rowid = work.operator AND l.start NOT BETWEEN o.start AND o.stop);
"""
# Each thread's operators, outermost first. GPU work directly follows its operator or, if it has none, is placed where
# it was launched. Correlation ids count up, so work with one below all recorded ids was launched before the trace
# began.
_IN_ORDER = """
    SELECT thread, start, -stop, rowid, 0, name, inputs, NULL, NULL FROM operators
    UNION ALL
    SELECT coalesce(o.thread, l.thread), coalesce(o.start, l.start), coalesce(-o.stop, 0), w.operator, 1,
           w.kernel, w.device, w.duration,
           w.launch IS NULL AND coalesce(w.correlation < (SELECT min(correlation) FROM launches), w.start < :start)
    FROM work w LEFT JOIN operators o ON o.rowid = w.operator LEFT JOIN launches l ON l.rowid = w.launch
    ORDER BY 1, 2, 3, 4, 5
"""


class Work(NamedTuple):
    """What one operator call ran on one GPU, or one kernel that belongs to no operator."""

    operator: str | None
    inputs: str  # the JSON of its INPUT_KEYS
    device: int | None
    nanoseconds: int | None  # None where the trace's times for it are impossible
    kernels: frozenset[str]
    launched_earlier: bool = False


@dataclass
class _OpenCall:
    name: str
    inputs: str
    stop: int
    owner: "_OpenCall | None"  # the enclosing call that its work is counted for
    nanoseconds: dict[int | None, int | None] = field(default_factory=dict)  # by device
    kernels: set[str] = field(default_factory=set)


class Timeline:
    def __init__(self) -> None:
        self.has_operators = self.has_shapes = self.has_work = self.has_graphs = False
        self.steps = 0
        self.start_ns = _LATEST_NS
        self._has_fractions = False
        self._recorded_ns = 0
        self._kernels: dict[str, int] = {}
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)

    def close(self) -> None:
        self._database.close()

    def add(self, event: Any) -> None:
        if not isinstance(event, dict) or event.get("ph", "X") != "X":
            return
        category, name = str(event.get("cat")).lower(), str(event.get("name"))
        if name.startswith(_STEP):
            self.steps += category != "gpu_user_annotation"
        elif category == _RECORDING:
            self._recorded_ns += _nanoseconds(event, "dur") if _is_time(event.get("dur")) else 0
        elif category in _OPERATORS or category in _GPU_WORK or category.endswith(_LAUNCH_ENDINGS):
            self._store(category, name, event)

    def _store(self, category: str, name: str, event: dict[str, Any]) -> None:
        args = event["args"] if isinstance(event.get("args"), dict) else {}
        thread = f"{event.get('pid')} {event.get('tid')}"
        start, duration = _span_of_work(event) if category in _GPU_WORK else (_nanoseconds(event, "ts"), None)
        external, correlation = _id(args.get("External id") or args.get("external id")), _id(args.get("correlation"))
        if category not in _GPU_WORK:
            self.start_ns = min(self.start_ns, start)
        if category in _OPERATORS:
            inputs = [args.get(key) for key in INPUT_KEYS]
            self.has_operators = True
            self.has_shapes = self.has_shapes or bool(inputs[0])
            # An operator that had not ended with the trace may have a duration that has wrapped around.
            stop = start + (_nanoseconds(event, "dur") if _is_time(event.get("dur")) else 0)
            row = (thread, start, stop, external, name, json.dumps(inputs, default=str))
            self._database.execute("INSERT INTO operators VALUES (?, ?, ?, ?, ?, ?)", row)
        elif category in _GPU_WORK:
            self.has_work = True
            kernel = self._kernels.setdefault(name, len(self._kernels))
            if kernel >= MAX_DISTINCT_IN_TRACE:
                raise InputError("name", f"is past the limit of {MAX_DISTINCT_IN_TRACE:,} distinct kernels")
            device = _id(args.get("device", event.get("pid")))
            self._has_fractions = self._has_fractions or bool(start % 1000 or (duration or 0) % 1000)
            work = (start, duration, external or None, correlation, kernel, device, thread, category == "kernel")
            self._database.execute("INSERT INTO work VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)", work)
        else:
            self.has_graphs = self.has_graphs or _GRAPH_LAUNCH in name
            self._database.execute("INSERT INTO launches VALUES (?, ?, ?)", (thread, start, correlation))

    def each_work(self) -> Iterator[Work]:
        longest = min(self._recorded_ns or _LONGEST_WORK_NS, _LONGEST_WORK_NS)
        limits = {"longest": longest, "has_fractions": self._has_fractions, "overrun": _OVERRUN_NS}
        self._database.execute(_IMPOSSIBLE, limits)
        self._database.executescript(_LINKS)
        kernels, current_thread = list(self._kernels), None
        stack: list[_OpenCall] = []
        rows = self._database.execute(_IN_ORDER, {"start": self.start_ns})
        for thread, start, minus_stop, _, is_work, *rest in rows:
            # A launch at the very end of an operator is still its own, but an operator that starts there is not.
            while stack and (thread != current_thread or stack[-1].stop + is_work <= start):
                yield from _work_of(stack.pop())
            current_thread = thread
            if not is_work:
                name, inputs, *_ = rest
                stack.append(_OpenCall(name, inputs, -minus_stop, _owner(name, stack[-1]) if stack else None))
                continue
            kernel, device, duration, launched_earlier = rest
            if stack:
                owner = stack[-1].owner or stack[-1]
                so_far = owner.nanoseconds.get(device, 0)
                owner.nanoseconds[device] = None if so_far is None or duration is None else so_far + duration
                owner.kernels.add(kernels[kernel])
            else:
                yield Work(None, "", device, duration, frozenset([kernels[kernel]]), bool(launched_earlier))
        for call in stack:
            yield from _work_of(call)


def _owner(name: str, parent: _OpenCall) -> _OpenCall | None:
    outer = parent.owner or parent
    return outer if name == _BOOKKEEPING or not is_own_call(name, inside=outer.name) else None


def _work_of(call: _OpenCall) -> Iterator[Work]:
    for device, nanoseconds in call.nanoseconds.items():
        yield Work(call.name, call.inputs, device, nanoseconds, frozenset(call.kernels))


def _span_of_work(event: dict[str, Any]) -> tuple[int, int | None]:
    """Return the start and duration of GPU work. The duration is None if the GPU's clock gave an impossible number."""
    is_wild = {key: isinstance(event.get(key), int | Decimal) and not _is_time(event[key]) for key in ("ts", "dur")}
    start, duration = (0 if wild else _nanoseconds(event, key) for key, wild in is_wild.items())
    return start, None if any(is_wild.values()) else duration


def _is_time(microseconds: object) -> bool:
    return isinstance(microseconds, int | Decimal) and 0 <= microseconds < _LATEST_NS // 1000


def _nanoseconds(event: dict[str, Any], key: str) -> int:
    if not _is_time(given := event.get(key)):
        shown = float(given) if isinstance(given, Decimal) else given
        raise InputError(key, f"must be a time in microseconds, not {brief(shown)}")
    nanoseconds: int = round(event[key] * 1000)
    return nanoseconds


def _id(value: object) -> int | None:
    return value if isinstance(value, int) and abs(value) < 2**63 else None
