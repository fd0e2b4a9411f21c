"""Running the same cases at several versions. One runner lives at a time, since a second would disturb the GPU."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from app.client.progress import Progress, one_line, say, so_far, tally
from app.compare.rules.bisection import CaseKey, best_of, key_of, turns_for
from app.compare.rules.comparison import Measurement, judge_pair
from app.rules.environments import Difference, merged, stack_difference
from app.rules.verdicts import ALERTS_ON_WORKER_CPU, COMPARISON, PairVerdict, Thresholds
from app.upgrades.environments import Environment, Environments, Untestable
from opsuite.backends import BUILT_IN
from opsuite.case_filter import CaseFilter
from opsuite.cases import Case
from opsuite.checking import cases_source
from opsuite.errors import InputError, RunnerError
from opsuite.files import blaming
from opsuite.ops import OPS
from opsuite.runner import Options, Runner

FEWEST_TURNS = 2  # for every case that is timed, since a slow timing of the old version would hide a slowdown
MOST_TURNS = 5  # for one whose time seems to have changed


@dataclass(frozen=True)
class Workload:
    backend: str
    suite: str | None
    cases_file: Path | None
    wanted: CaseFilter
    plugins: Sequence[Path]
    options: Options
    min_change: float | None

    def __post_init__(self) -> None:
        """What can be checked now must not wait for an installation."""
        cases_source(self.suite, self.cases_file, OPS, self.wanted.ops)
        for plugin in self.plugins:
            if not plugin.is_file():
                raise InputError("--plugin", f"there is no file {plugin}")
        if self.plugins and self.backend in BUILT_IN:
            raise InputError("--backend", f"{self.backend} is built in, so none of the --plugin's kernels would run")

    @property
    def name(self) -> str:
        return self.wanted.name(Path(self.suite or self.cases_file or "").name)

    def read_cases(self, runner: Runner) -> dict[str, Case]:
        """A plugin's ops are known only to a runner."""
        catalog = runner.catalog(self.backend)
        path, parse = cases_source(self.suite, self.cases_file, catalog, self.wanted.ops)
        with blaming(path):
            cases = {case.id: case for case in self.wanted.each(parse(), catalog)}
            for case in cases.values():
                runner.validate(case, self.backend)
        return cases


class Setup(NamedTuple):
    environment: Environment
    plugins: Sequence[Path]
    folder: Path | None = None  # to run in


class Versions(ABC):
    """A row of things to test, from the one given first to the one given last."""

    noun = "release"
    end_options = ("--good", "--bad")
    advice = "Use --with to add a missing package, or to choose its version."  # for an untestable end

    def __init__(self, environments: Environments, subject: str, names: list[str], is_backwards: bool = False) -> None:
        self.environments, self.subject, self.names, self.is_backwards = environments, subject, names, is_backwards

    @abstractmethod
    def prepare(self, position: int, plugins: Sequence[Path]) -> Setup:
        """Raises Untestable."""

    def title(self, position: int) -> str:
        return self.names[position]

    def remark(self, older: int, newer: int) -> str:
        """What else a reader needs to know of two neighbours."""
        return ""


class Measurer:
    def __init__(self, versions: Versions, workload: Workload) -> None:
        self.versions, self.workload = versions, workload
        self.last = len(versions.names) - 1
        self.cases: dict[str, Case] = {}
        self.tries: dict[CaseKey, dict[int, list[Measurement]]] = defaultdict(dict)  # by position
        self.untestable: dict[int, str] = {}  # why, by position
        self._setups: dict[int, Setup] = {}
        self._progress = Progress()
        self._on_cpu = False

    @property
    def min_change(self) -> float:
        return self.workload.min_change or (ALERTS_ON_WORKER_CPU if self._on_cpu else COMPARISON).min_change

    @property
    def labels(self) -> dict[str, str]:
        return {key: case.label for key, case in self.cases.items()}

    def best_at(self, position: int) -> list[Measurement]:
        return [best_of(tries[position]) for tries in self.tries.values() if tries.get(position)]

    def thresholds(self) -> Thresholds:
        return Thresholds(by_op={case.op: self.min_change for case in self.cases.values()})

    def installed_difference(self, before: int, after: int) -> Difference:
        return stack_difference(*(self._setups[position].environment.installed for position in (before, after)))

    def doubts(self) -> list[str]:
        """Two environments that differ only in what no kernel uses give a verdict about nothing."""
        before, after = (merged(found.env for found in self.best_at(end)) for end in (0, self.last))
        warning = (
            "Warning: the results record the same versions before and after. Check that the backend uses what was "
            "installed or built, and not another copy from PYTHONPATH or LD_LIBRARY_PATH."
        )
        return [] if stack_difference(before, after) else [warning]

    def measure_ends(self) -> None:
        """In turns, so that a drift of the machine favours neither, and again for the times that are in doubt."""
        ends = [0, self.last]
        for end in ends:  # so that a mistake in the second does not wait for the first to be measured
            self._prepare(end)
        for turn in count():
            keys = [key for key in self.tries if self._needs_turn(key, turn)] if turn else None
            if keys == []:
                return
            for end in ends:
                self._require(ends)
                self.measure(end, keys, f"round {turn + 1}")
            self._require(ends)
            ends.reverse()

    def measure(self, position: int, keys: Collection[CaseKey] | None, purpose: str) -> None:
        """Some cases or all, in a fresh process. If that cannot be done, `untestable` says why."""
        if setup := self._prepare(position):
            env = setup.environment.activated | self.versions.environments.bytecode_settings
            try:
                with Runner(setup.plugins, str(setup.environment.python), env, setup.folder) as runner:
                    self._run(runner, position, keys, f"{self.versions.title(position)} ({purpose})")
            except RunnerError as error:
                self.untestable[position] = f"cannot be loaded: {error}"
            except Untestable as why:
                self.untestable[position] = str(why)

    def _require(self, ends: Sequence[int]) -> None:
        for end in ends:
            if why := self.untestable.get(end):
                message = f"{self.versions.title(end)} {one_line(why)}\n{self.versions.advice}"
                raise InputError(self.versions.end_options[bool(end)], message)

    def _prepare(self, position: int) -> Setup | None:
        if position not in self._setups and position not in self.untestable:
            self._progress.show(f"Preparing {self.versions.title(position)}", "its environment")
            try:
                self._setups[position] = self.versions.prepare(position, self.workload.plugins)
            except Untestable as why:
                self.untestable[position] = str(why)
        return self._setups.get(position)

    def _run(self, runner: Runner, position: int, keys: Collection[CaseKey] | None, stage: str) -> None:
        try:
            info = runner.describe(self.workload.backend)
        except InputError as error:
            raise Untestable(f"cannot be loaded: {error.message}") from None
        if info.missing:
            raise Untestable(f"cannot run here: {info.missing}")
        self._on_cpu = info.device_kind == "cpu"
        self.cases = self.cases or self.workload.read_cases(runner)
        ids = self.cases.keys() if keys is None else dict.fromkeys(key.case_id for key in keys)
        counts = Counter[str]()
        for done, case in enumerate(runner.looking_ahead(self.cases[key] for key in ids)):
            self._progress.show(f"Measuring {stage}", so_far(done, len(ids), counts))
            for found in map(Measurement.of, runner.run(case, info.name, self.workload.options)):
                self.tries[key_of(found)].setdefault(position, []).append(found)
                counts[found.status] += 1
        for key in keys or ():  # a variant may be absent here, which is an answer too
            self.tries[key].setdefault(position, [])
        say(f"Measured {stage}: {tally(counts)}.")

    def _needs_turn(self, key: CaseKey, turn: int) -> bool:
        if not all(sides := [self.tries[key].get(end, []) for end in (0, self.last)]):
            return False
        base, head = map(best_of, sides)
        if not (base.median_s and head.median_s):
            return False
        is_settled = judge_pair(base, head, self.thresholds()).verdict is PairVerdict.WITHIN_NOISE
        return turn < (FEWEST_TURNS if is_settled else turns_for(MOST_TURNS, base, head))
