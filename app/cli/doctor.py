"""`opwatch doctor`: what works on this node, and how to fix what does not."""

import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial
from importlib import metadata
from pathlib import Path

import typer

from app.alerts.notify.targets import read_targets
from app.node.gpus import VISIBLE, Gpu, find_gpus, other_use
from app.node.locks import machine_lock
from app.node.settings import load_node_settings
from app.rules.names import DEFAULT_ENVIRONMENT
from app.runtime.broker import Broker
from app.runtime.service import schema_lag
from app.settings import Settings
from app.storage.db.database import Database
from app.storage.db.statements import database_now
from opsuite.environment.facts import LATE_IMPORTS, OWN_FACTS, SOURCE_FILE
from opsuite.errors import InputError, Missing, RunnerError
from opsuite.known_issues import KnownIssues
from opsuite.runner import Runner

NOTABLE_SKEW_S = 5
_NOT_VERSIONS = ("host", "gpu_uuid", "opwatch", LATE_IMPORTS, OWN_FACTS)


class CheckStatus(StrEnum):
    OK = "ok"
    LACKING = "lacking"  # opwatch runs without it
    BROKEN = "broken"


@dataclass(frozen=True)
class Remark:
    verdict: CheckStatus
    subject: str
    text: str


_COLOURS = {CheckStatus.OK: "green", CheckStatus.LACKING: "yellow", CheckStatus.BROKEN: "red"}


def report(settings: Settings, plugins: Sequence[Path], pythons: Mapping[str, str]) -> bool:
    """Run the checks and print each result at once. Return False if something is broken."""
    sound = True
    for remark in examine(settings, plugins, pythons):
        verdict = typer.style(f"{remark.verdict:<8}", fg=_COLOURS[remark.verdict])
        typer.echo(f"{verdict} {remark.subject}: {remark.text}")
        sound &= remark.verdict is not CheckStatus.BROKEN
    return sound


def examine(settings: Settings, plugins: Sequence[Path], pythons: Mapping[str, str]) -> Iterator[Remark]:
    checks = {
        "database": _database,
        "clock": _clock,
        "broker": _broker,
        "messages": _messages,
        "known issues": _known_issues,
    }
    for subject, check in checks.items():
        yield _attempt(subject, partial(check, settings))
    yield _attempt("locks", _locks)
    gpus: list[Gpu] = []
    yield _attempt("GPUs", partial(_gpus, gpus))
    for gpu in gpus:
        yield Remark(CheckStatus.OK, gpu.label, f"{gpu.model}, {gpu.uuid}; {other_use(gpu.uuid) or 'idle'}")
    # A probe disturbs timings, so it goes to an idle GPU if there is one.
    env = {VISIBLE: min(gpus, key=lambda gpu: bool(other_use(gpu.uuid))).uuid} if gpus else {}
    for name, python in {DEFAULT_ENVIRONMENT: sys.executable, **pythons}.items():
        suffix = "" if name == DEFAULT_ENVIRONMENT else f" in {name}"
        yield _attempt(f"GPU wheels{suffix}", partial(check_wheels, python))
        yield from _backends(suffix, Runner(plugins, python, env))


def _attempt(subject: str, check: Callable[[], str]) -> Remark:
    try:
        return Remark(CheckStatus.OK, subject, check())
    except Missing as lack:
        return Remark(CheckStatus.LACKING, subject, str(lack))
    except (InputError, RunnerError) as error:
        return Remark(CheckStatus.BROKEN, subject, str(error))


def _database(settings: Settings) -> str:
    if not settings.database_url and not settings.embedded_database.exists():
        return f"none yet; the first start makes one in {settings.data}"
    with closing(Database(settings.database_url or f"sqlite:///{settings.embedded_database}")) as database:
        if lag := schema_lag(database):
            raise lag
        return f"{database.engine.dialect.name}, {database.engine.url.database}, up to date"


def _clock(settings: Settings) -> str:
    if not settings.database_url:
        return "the embedded database uses this machine's clock"
    with closing(Database(settings.database_url)) as database, database.read() as session:
        session.connection()  # so that connecting is not taken for skew
        ahead_s = (datetime.now(UTC) - database_now(session)).total_seconds()
    if abs(ahead_s) > NOTABLE_SKEW_S:
        raise Missing(
            f"it is {abs(ahead_s):,.0f} s {'ahead of' if ahead_s > 0 else 'behind'} the database's. Workers use the "
            "database's clock, but files written here get this machine's dates; turn on NTP"
        )
    return f"within {NOTABLE_SKEW_S} s of the database's"


def _broker(settings: Settings) -> str:
    if not settings.broker_url:
        return f"embedded in {settings.data}; workers on other machines need Redis in OPWATCH_BROKER_URL"
    with closing(Broker(settings.broker_url)) as broker:
        broker.declare(settings.worker_name)
    return "it answers"


def _messages(settings: Settings) -> str:
    if not (targets := read_targets(settings)):
        raise Missing("a server on this machine would send no messages; set OPWATCH_NOTIFY_URLS")
    return f"messages go to {', '.join(target.name for target in targets)}; no test message was sent"


def _known_issues(settings: Settings) -> str:
    if not settings.known_issues:
        return "none are listed"
    KnownIssues.read(settings.known_issues)
    return f"read from {settings.known_issues}"


def _locks() -> str:
    folder = load_node_settings().lock_dir
    with machine_lock(folder, "doctor"):
        return f"kept in {folder}"


def _gpus(found: list[Gpu]) -> str:
    found += find_gpus()
    if not found:
        raise Missing(f"none is visible; check {VISIBLE} and nvidia-smi")
    return f"{len(found)} visible"


def _backends(suffix: str, runner: Runner) -> Iterator[Remark]:
    with runner:
        started = _attempt(f"runner{suffix}", lambda: f"it starts, and knows {len(runner.catalog())} ops")
        yield started
        for name in runner.backends if started.verdict is CheckStatus.OK else ():
            yield _attempt(f"backend {name}{suffix}", partial(_backend, runner, name))


def _backend(runner: Runner, name: str) -> str:
    info = runner.describe(name)
    if info.missing:
        raise Missing(info.missing)
    shown = (fact for fact in info.env if fact not in _NOT_VERSIONS and not fact.startswith(SOURCE_FILE))
    versions = ", ".join(f"{fact} {info.env[fact]}" for fact in shown)
    return f"{len(info.ops)} ops on {info.device}; {versions}"


# Wheels that install the same files under different names. pip lets the later one overwrite the earlier.


# The builds of one library for each release of CUDA.
_RIVALS = (re.compile(r"nvidia-cudnn-cu\d+"), re.compile(r"cupy(-cuda\w+)?"))


def check_wheels(python: str) -> str:
    """List the cuDNN and CuPy wheels that a Python has. Raise `RunnerError` if two of them clash."""
    found: list[str] = []
    for folder in _import_path(python):
        versions = {
            re.sub(r"[-_.]+", "-", wheel.name or "").lower(): wheel.version
            for wheel in metadata.distributions(path=[folder])
        }
        for pattern in _RIVALS:
            names = sorted(filter(pattern.fullmatch, versions))
            wheels = [f"{name} {versions[name]}" for name in names]
            if len(names) > 1:
                raise RunnerError(
                    f"{' and '.join(wheels)} write the same files in {folder}; run `{python} -m pip uninstall "
                    f"{' '.join(names)}`, then install opwatch with all its extras in one command"
                )
            found += wheels
    return ", ".join(found) or "none are installed"


def _import_path(python: str) -> list[str]:
    command = [python, "-P", "-c", "import json, sys; print(json.dumps(sys.path))"]
    try:
        printed = subprocess.run(command, capture_output=True, check=True, timeout=60).stdout
        return list(json.loads(printed.splitlines()[-1]))
    except (OSError, subprocess.SubprocessError, ValueError, IndexError) as error:
        raise RunnerError(f"cannot ask {python} what it has installed: {error}") from error
