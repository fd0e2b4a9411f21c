"""NVBench's `--json`. Before its schema 1.0, the lists of states, axes and summaries were objects keyed by name."""

import math
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, StrictBool, StrictInt, model_validator

from app.imports.timings import WITHIN_LIMIT, FileOrigin, ImportedDevice, ImportedTiming, Number, Repetition, fold
from app.imports.upload import ParsedFile, Setting, Upload
from app.rules.names import BenchmarkName, Name
from opsuite.errors import InputError
from opsuite.results import Status
from opsuite.spec.schema import brief

# The first summary that a state has is its time. Cold is the measure that NVBench's own comparison uses.
_TIMES = {
    "nv/cold/time/gpu/median": "cold GPU median",
    "nv/cold/time/gpu/mean": "cold GPU mean",
    "Average GPU Time (Cold)": "cold GPU mean",
    "nv/batch/time/gpu/median": "batch GPU median",
    "nv/batch/time/gpu/mean": "batch GPU mean",
    "Average GPU Time (Batch)": "batch GPU mean",
    "Average GPU Time (Hot)": "batch GPU mean",
    "nv/cpu_only/time/cpu/median": "CPU median",
    "nv/cpu_only/time/cpu/mean": "CPU mean",
}
_THREW = "Unexpected error:"  # NVBench records an exception as a skip, with this reason
_HOST = ImportedDevice("CPU: unnamed", "cpu", named=False)


def _as_list(items: Any) -> Any:
    """An empty list is written as null."""
    if isinstance(items, dict):
        return [{"name": name} | item if isinstance(item, dict) else item for name, item in items.items()]
    return [] if items is None else items


_Listed = BeforeValidator(_as_list)


class _Value(BaseModel):
    name: str
    type: str = "string"
    value: StrictInt | Number | str | None

    def typed(self, place: str) -> float | str | None:
        """Numbers are written as text, since JSON's own lose digits."""
        try:
            return self.value if self.type == "string" else _number(self.value, whole=self.type == "int64")
        except ValueError:
            raise InputError(place, f"{self.name} must be of type {self.type}, not {brief(self.value)}") from None


class _Summary(BaseModel):
    tag: str
    data: Annotated[list[_Value], _Listed] = []

    @model_validator(mode="before")
    @classmethod
    def _from_older_schemas(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and "tag" not in fields:
            data = {"value": fields["value"]} if "value" in fields else fields.get("values", fields.get("data"))
            return {"tag": fields.get("name"), "data": data}
        return fields


class _State(BaseModel):
    device: int | None = None
    axis_values: Annotated[list[_Value], _Listed] = []
    summaries: Annotated[list[_Summary], _Listed] = []
    is_skipped: StrictBool = False
    skip_reason: str = ""


class _Benchmark(BaseModel):
    name: BenchmarkName
    devices: list[int] | None = None
    states: Annotated[list[_State], WITHIN_LIMIT, _Listed]

    @property
    def is_cpu_only(self) -> bool:
        return "devices" in self.model_fields_set and not self.devices


class _Gpu(BaseModel):
    id: int
    name: Name


class _Release(BaseModel):
    string: str | None = None
    git_version: str | None = None


class _Versions(BaseModel):
    nvbench: _Release = _Release()  # its branch and commit are NVBench's own, not those of the code under test


class _Meta(BaseModel):
    version: _Versions = _Versions()


class _File(BaseModel):
    meta: _Meta = _Meta()
    devices: Annotated[list[_Gpu], _Listed] = []
    benchmarks: Annotated[list[_Benchmark], WITHIN_LIMIT, _Listed]


def read_nvbench(upload: Upload, setting: Setting) -> ParsedFile:
    file = upload.parse_as(_File)
    release = file.meta.version.nvbench
    origin = FileOrigin(tool="nvbench", facts={"nvbench": release.git_version or release.string})
    return fold(_timings(file), origin, setting)


def _timings(file: _File) -> Iterator[ImportedTiming]:
    gpus = {gpu.id: ImportedDevice(gpu.name, "gpu") for gpu in file.devices}
    for index, benchmark in enumerate(file.benchmarks):
        for number, state in enumerate(benchmark.states):
            place = f"benchmarks[{index}].states[{number}]"
            device = _HOST if state.device is None or benchmark.is_cpu_only else gpus.get(state.device)
            if device is None:
                raise InputError(f"{place}.device", f"the file lists no device {state.device}")
            params = {axis.name: _param(axis.typed(f"{place}.axis_values")) for axis in state.axis_values}
            yield ImportedTiming(benchmark.name, params, device, _trial(state, f"{place}.summaries"))


def _trial(state: _State, place: str) -> Repetition:
    if state.is_skipped:
        return Repetition(
            Status.ERROR if state.skip_reason.startswith(_THREW) else Status.SKIPPED, reason=state.skip_reason
        )
    summaries = {summary.tag: summary for summary in state.summaries}
    tag = next((tag for tag in _TIMES if tag in summaries), None)
    if tag is None:
        return Repetition(
            Status.SKIPPED, reason="NVBench recorded no time for it, which happens with --profile or a throttled GPU."
        )
    try:
        [written] = (item.value for item in summaries[tag].data if item.name == "value")
        seconds = _number(written, whole=False)
    except ValueError:
        raise InputError(place, f"the value of {tag} must be a number") from None
    return Repetition.of_time(place, seconds, _TIMES[tag])


def _number(written: float | str | None, whole: bool) -> float:
    if written is None:  # JSON's own numbers have no NaN
        return math.nan
    return int(str(written)) if whole else float(str(written))


def _param(value: float | str | None) -> float | str | None:
    """As JSON can hold it."""
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value
