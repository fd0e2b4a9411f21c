"""What each column of a table holds: as the user names it, or else as its heading and its cells suggest."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from app.imports.cells import CsvTable, Numbers
from app.imports.units import parse_unit
from app.rules.names import name_some
from opsuite.cases.case import suggest
from opsuite.errors import InputError
from opsuite.measures import Measure
from opsuite.spec.schema import brief

# By role, the headings that suggest it, best first. A table has at most one column in each of these roles.
_SINGLE = {
    "benchmark": "benchmark benchmark_name kernel_name op_name op operator kernel test_name test name operation case",
    "backend": "backend provider kernel_provider implementation impl library framework",
    "device": "device_name gpu_name gpu_model gpu device hardware",
    "date": "measured_at timestamp datetime date_time date run_date created_at day",
    "commit": "commit commit_sha commit_hash commit_id git_commit git_sha git_hash sha revision",
    "branch": "branch git_branch track",
    "status": "status",
    "metric": "metric metric_name",
    "unit": "unit units metric_unit time_unit",
    "params": "params parameters config extra_benchmark_config_str",
    "x_name": "x_name",
    "x_value": "x_value",
}
_TIMES = "median p50 y_value_50 gpu_time kernel_time real_time latency time runtime duration elapsed speed mean avg"
# The same for the columns of numbers, by their headings without the unit. A `value` is whatever its unit says.
_MEASURED = {
    "time": " ".join(f"{word} {word}_time {word}_latency time_{word} latency_{word}" for word in _TIMES.split()),
    "value": "value metric_value result",
    "memory": "peak peak_memory peak_mem memory_peak mem_peak max_memory max_mem gpu_peak_mem gpu_memory memory mem",
    "launch": "launch launch_time launch_latency launch_overhead",
    "first_call": "first_call first_call_time compile compile_time",
}
MEASURES = {
    "time": Measure.TIME,
    "value": None,
    "memory": Measure.MEMORY,
    "launch": Measure.LAUNCH,
    "first_call": Measure.FIRST_CALL,
}
ROLES = (*MEASURES, *_SINGLE, "param", "env", "ignore")

_ENVIRONMENT = re.compile(r"(.+_)?version|host|hostname|driver|cuda|cudnn|python")
# Other statistics, and bookkeeping. As parameters, they would start new series with every run.
_NO_PARAMETER = re.compile(
    r"(.+_)?(std|stdev|stddev|variance|iqr|cv|p\d\d|speedup|throughput|bandwidth|[tg]flops|gbps|url)(_.+)?"
    r"|y_value_\d+|x_label|unnamed_\d+|(run|build|job)(_id|_number)?|id|index|rep|repeat|repetition|trial"
    r"|min|max|iterations|iters|rounds|samples|notes?|comments?|remarks?|author|message|error|error_message|"
)
_SHAPE = re.compile(r"(.+_)?(shapes?|dims|strides?)(_.+)?")  # in which 128,256 is no number
_IDENTIFYING = (*_SINGLE, "param")
_BRACKETED = re.compile(r"(.*?) ?[(\[]([^(\[]*(?:\(.*\))?)[)\]]")


class Heading(NamedTuple):
    stem: str
    unit: str  # as written, or empty

    @property
    def key(self) -> str:
        return key_of(self.stem)


def key_of(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", text.lower()))


def split_heading(text: str) -> Heading:
    """`Triton (ms)`, `Triton (time in ms)` and `Triton_ms` all have the unit ms. A lone B or S is a size's name."""
    found = _BRACKETED.fullmatch(text)
    words = re.split(r"[ _()-]+", found[2] if found else text)
    unit = next((word for word in words[:: -1 if found else 1][0 if found else -1 :] if parse_unit(word)), "")
    stem = found[1] if found else text.removesuffix(unit).rstrip(" _-")
    if len(unit) == 1 and not (found or key_of(stem) in " ".join(_MEASURED.values()).split()):
        unit = ""
    return Heading(stem, unit) if unit else Heading(text, "")


def role_of_metric(name: str) -> str | None:
    key = split_heading(name).key
    return next((role for role, keys in _MEASURED.items() if key in keys.split()), None)


class Columns:
    def __init__(self, table: CsvTable, named: Sequence[str]) -> None:
        """`named` holds the user's ROLE=HEADING."""
        self._table, self._headings = table, [split_heading(text) for text in table.headings]
        self._by_role: dict[str, list[int]] = defaultdict(list)
        self._free = list(range(len(table.headings)))
        for text in named:
            self._name(text)
        if {"case", "series_id"} <= set(table.headings):
            raise InputError("body", "is opwatch's CSV export, which leaves fields out; import the JSON export")
        self._guess()

    def all(self, role: str) -> list[int]:
        return self._by_role[role]

    def one(self, role: str) -> int | None:
        return next(iter(self._by_role[role]), None)

    def heading(self, index: int) -> Heading:
        return self._headings[index]

    def is_shape(self, index: int) -> bool:
        return bool(_SHAPE.fullmatch(self._headings[index].key))

    @cached_property
    def numbers(self) -> Numbers:
        return Numbers(cell for role in MEASURES for index in self.all(role) for cell in self._table.column(index))

    @property
    def note(self) -> str:
        headings = self._table.headings
        told = {role: ", ".join(filter(None, (headings[index] for index in self.all(role)))) for role in ROLES}
        return "Columns: " + "; ".join(f"{role}={names}" for role, names in told.items() if names)[:1000] + "."

    def _take(self, role: str, indexes: Sequence[int]) -> None:
        self._by_role[role] += indexes
        self._free = [index for index in self._free if index not in indexes]

    def _name(self, text: str) -> None:
        role, is_pair, heading = (part.strip() for part in text.partition("="))
        if not is_pair or role not in ROLES:
            raise InputError("column", f"must be ROLE=HEADING, not {brief(text)}; the roles are {', '.join(ROLES)}")
        headings = self._table.headings
        found = [index for index in self._free if headings[index] == heading]
        found = found or [index for index in self._free if key_of(headings[index]) == key_of(heading)]
        if not found:
            cause = "is named twice" if heading in headings else f"is not in the file{suggest(heading, headings)}"
            raise InputError("column", f"the column {brief(heading)} {cause}")
        if role in _SINGLE and role != "benchmark" and self.all(role):
            raise InputError("column", f"only one column can be the {role}")
        self._take(role, found[:1])

    def _guess(self) -> None:
        keys = [key_of(text) for text in self._table.headings]
        # Beside a date, a plain `time` is the time of day if it has colons.
        clocks = [i for i in self._free if keys[i] == "time" and any(":" in cell for cell in self._table.column(i))]
        for role, suggesting in _SINGLE.items():
            self._take_best(role, suggesting, keys)
        self._take("date", clocks)
        dates = _SINGLE["date"].split()
        self._take("ignore", [index for index in self._free if keys[index] in (*dates, *_SINGLE["commit"].split())])
        if (self.one("x_name") is None) != (self.one("x_value") is None):
            self._take("param", self._by_role.pop("x_name") + self._by_role.pop("x_value", []))
        self._guess_measures()
        for index in self._free:
            if _ENVIRONMENT.fullmatch(keys[index]):
                self._take("env", [index])
            elif _NO_PARAMETER.fullmatch(keys[index]) or role_of_metric(self._table.headings[index]):
                self._take("ignore", [index])
            elif not self._is_measurement(index, self.numbers):
                self._take("param", [index])
        for index in self._free:
            self._check_tells_no_rows_apart(index)
            self._take("ignore", [index])

    def _check_tells_no_rows_apart(self, index: int) -> None:
        """If it is a parameter after all, leaving it out would pass different cases off as repetitions."""
        identifying = [each for role in _IDENTIFYING for each in self.all(role)]
        seen: dict[tuple[str, ...], str] = {}
        for _, cells in self._table.rows:
            if seen.setdefault(tuple(cells[each] for each in identifying), cells[index]) != cells[index]:
                heading = self._table.headings[index][:60]
                advice = f"name it, as param={heading} or ignore={heading}"
                raise InputError("column", f"{brief(heading)} may be a parameter or a measurement; {advice}")

    def _guess_measures(self) -> None:
        stems = [heading.key for heading in self._headings]
        for role, suggesting in _MEASURED.items():
            if not (role in ("time", "value") and (self.all("time") or self.all("value"))):
                self._take_best(role, suggesting, stems)
        if self.all("time") or self.all("value"):
            return
        # What is left is a table like Triton's, with a column for each backend.
        others = [index for index in self._free if not _NO_PARAMETER.fullmatch(stems[index]) or not stems[index]]
        with_unit = [index for index in others if self._headings[index].unit]
        lines = with_unit or [
            index for index in others if self._is_measurement(index, Numbers(self._table.column(index)))
        ]
        if len(lines) > 1 and self.all("backend"):
            names = name_some([self._table.headings[index] for index in lines])
            raise InputError("column", f"the time may be in any of {names}; name it, as in time=HEADING")
        if not (lines or any(map(self.all, MEASURES))):
            names = brief(", ".join(self._table.headings))
            raise InputError("column", f"none of {names} is plainly a time; name it, as in time=HEADING")
        self._take("value", lines)

    def _take_best(self, role: str, suggesting: str, keys: Sequence[str]) -> None:
        if not self.all(role):
            self._take(role, [index for key in suggesting.split() for index in self._free if keys[index] == key][:1])

    def _is_measurement(self, index: int, numbers: Numbers) -> bool:
        """A parameter such as 0.1 or 1e-06 has few digits, and a measured number has three or more."""
        found = () if self.is_shape(index) else map(numbers.plain, self._table.column(index))
        return any(number and not number.is_integer() and float(f"{number:.2g}") != number for number in found)
