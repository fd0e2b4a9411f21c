"""pytest-benchmark's `--benchmark-json` and saved runs. Both leave out the tests that failed or were skipped."""

import re
from typing import Annotated

from pydantic import AliasChoices, BaseModel, Field

from app.imports.timings import (
    WITHIN_LIMIT,
    FileOrigin,
    ImportedDevice,
    ImportedTiming,
    Number,
    OptionalName,
    Repetition,
    fold,
)
from app.imports.upload import ParsedFile, Setting, Upload
from app.rules.names import BenchmarkName
from opsuite.errors import InputError

_NO_COMMIT = ("unversioned", "unknown")
_PARAMETRISED = re.compile(r"(.*?::[^\[]+|[^\[]+)\[(.*)\]")  # a path may hold brackets too
_SIZE = re.compile(r"0|[1-9][0-9]{0,17}")  # as a number, it has a place on the chart of time against size


class _Stats(BaseModel):
    median: Number | None = None
    mean: Number | None = None


class _Benchmark(BaseModel):
    node_id: BenchmarkName = Field(validation_alias=AliasChoices("fullname", "name"))
    stats: _Stats


class _Cpu(BaseModel):
    brand: OptionalName = Field(None, validation_alias=AliasChoices("brand_raw", "brand"))


class _Machine(BaseModel):
    node: str | None = None
    machine: OptionalName = None
    python_implementation: str = ""
    python_version: str = ""
    cpu: _Cpu | None = None


class _Commit(BaseModel):
    id: OptionalName = None
    branch: OptionalName = None
    dirty: bool | None = None


class _File(BaseModel):
    machine_info: _Machine = _Machine()
    commit_info: _Commit | None = None
    benchmarks: Annotated[list[_Benchmark], WITHIN_LIMIT]
    datetime: str | None = None


def read_pytest_benchmark(upload: Upload, setting: Setting) -> ParsedFile:
    file = upload.parse_as(_File)
    machine, commit = file.machine_info, file.commit_info or _Commit()
    facts = {
        "host": machine.node,
        "python": f"{machine.python_implementation} {machine.python_version}".removeprefix("CPython").strip(),
        "commit": None if commit.id in _NO_COMMIT else commit.id,
        "uncommitted_changes": "yes" if commit.dirty else None,
    }
    origin = FileOrigin(
        tool="pytest-benchmark", facts=facts, branch=commit.branch, date=file.datetime, date_place="datetime"
    )
    device = _device(machine)
    timings = (_timing(benchmark, device, f"benchmarks[{index}]") for index, benchmark in enumerate(file.benchmarks))
    return fold(timings, origin, setting)


def _timing(benchmark: _Benchmark, device: ImportedDevice, place: str) -> ImportedTiming:
    """pytest's id stands for the parameters. Old files lack their values, and new ones hold objects' addresses."""
    node_id = benchmark.node_id.replace("::()::", "::")  # before pytest 4, a class's instance was in the id
    trial = _trial(benchmark.stats, f"{place}.stats")
    if found := _PARAMETRISED.fullmatch(node_id):
        name, given = found.groups()
        return ImportedTiming(name, {"id": int(given) if _SIZE.fullmatch(given) else given}, device, trial)
    return ImportedTiming(node_id, {}, device, trial)


def _trial(stats: _Stats, place: str) -> Repetition:
    if stats.median is not None:
        return Repetition.of_time(f"{place}.median", stats.median)
    if stats.mean is not None:
        return Repetition.of_time(f"{place}.mean", stats.mean, "mean of rounds")
    raise InputError(f"{place}.median", "is missing")


def _device(machine: _Machine) -> ImportedDevice:
    """Named as a worker names its CPU."""
    if machine.cpu and machine.cpu.brand not in (None, "unknown"):
        return ImportedDevice(f"CPU: {machine.cpu.brand}", "cpu")
    return ImportedDevice(f"CPU: {machine.machine or 'unnamed'}", "cpu", named=False)
