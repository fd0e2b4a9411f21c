"""Running the same cases at several versions. One runner lives at a time, since a second would disturb the GPU."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from app.cli.client.progress import ProgressLine, one_line, say, so_far, tally
from app.cli.upgrades.environments import Environments, Untestable, VirtualEnv
from app.compare.rules.bisection import CaseKey, key_of
from app.compare.rules.judging import judge_pair
from app.compare.rules.pairing import Pair, ResultSummary
from app.compare.rules.remeasuring import measure_until_settled
from app.compare.rules.standards import Standard
from app.rules.environments import Difference, stack_difference
from opsuite.backends import BUILT_IN
from opsuite.cases.case import Case
from opsuite.cases.filter import CaseFilter
from opsuite.commands.running import cases_source, is_suite_file
from opsuite.errors import InputError, RunnerError
from opsuite.files import blaming
from opsuite.known_issues import KnownIssues
from opsuite.ops import OPS
from opsuite.runner import Options, Runner


@dataclass(frozen=True)
class Workload:
    backend: str
    suite: str | None
    cases_file: Path | None
    wanted: CaseFilter
    plugins: Sequence[Path]
    options: Options
    min_change: float | None
    known: KnownIssues = field(default_factory=KnownIssues)

    def __post_init__(self) -> None:
        """Validate what can be validated now, so that a mistake is not reported only after an installation."""
        cases_source(self.suite, self.cases_file, OPS, self.wanted.ops)
        for plugin in self.plugins:
            if not plugin.is_file():
                raise InputError("--plugin", f"there is no file {plugin}")
        if self.plugins and self.backend in BUILT_IN:
            raise InputError("--backend", f"{self.backend} is built in, so none of the --plugin's kernels would run")

    @property
    def name(self) -> str:
        return self.wanted.name(Path(self.suite or self.cases_file or "").name)

    @property
    def file(self) -> Path | None:
        """The file that lists the cases, or None for a built-in suite."""
        return Path(self.suite) if self.suite and is_suite_file(self.suite) else self.cases_file

    def listed_in(self, file: Path) -> "Workload":
        return replace(self, suite=str(file)) if self.suite else replace(self, cases_file=file)

    def read_cases(self, runner: Runner) -> dict[str, Case]:
        """Read and validate the cases. This needs a runner, since only a runner knows a plugin's ops."""
        catalog = runner.catalog(self.backend)
        path, parse = cases_source(self.suite, self.cases_file, catalog, self.wanted.ops)
        with blaming(path):
            cases = {case.id: case for case in self.wanted.each(parse(), catalog)}
            for case in cases.values():
                runner.validate(case, self.backend)
        return cases


class RunnerSetup(NamedTuple):
    environment: VirtualEnv
    plugins: Sequence[Path]
    folder: Path | None = None  # the working directory
    workload: Workload | None = None  # set if this version has its own list of cases
    variables: Mapping[str, str] = {}  # environment variables for its runner only


class Loaded(NamedTuple):
    """A version, with the modules and libraries that its runners have loaded."""

    setup: RunnerSetup
    files: Set[Path]


class Versions(ABC):
    """An ordered list of releases or commits to test, from the one given first to the one given last."""

    noun = "release"
    end_options = ("--good", "--bad")
    # Shown when the first or last cannot be tested.
    advice = "Use --with to add a missing package, or to choose its version."

    def __init__(self, environments: Environments, subject: str, names: list[str], is_backwards: bool = False) -> None:
        self.environments, self.subject, self.names, self.is_backwards = environments, subject, names, is_backwards

    @abstractmethod
    def prepare(self, position: int, workload: Workload) -> RunnerSetup:
        """Build or install the version at this position. Raise Untestable if that fails."""

    @abstractmethod
    def blind_spots(self, first: Loaded, last: Loaded) -> list[str]:
        """List any signs that the two ends ran the same code, so that comparing them would show nothing."""

    def notes(self, first: RunnerSetup, last: RunnerSetup) -> list[str]:
        """Return notes for the report about the two ends."""
        return []

    def title(self, position: int) -> str:
        return self.names[position]

    def remark(self, older: int, newer: int) -> str:
        """Return a note for the report about two neighbouring versions, or an empty string."""
        return ""


class Measurer:
    def __init__(self, versions: Versions, workload: Workload, standard: Standard) -> None:
        self.versions, self.workload = versions, workload
        self.standard = standard.with_min_change(workload.min_change)
        self.last = len(versions.names) - 1
        self.cases: dict[str, Case] = {}  # the cases of all versions
        self.tries: dict[CaseKey, dict[int, list[ResultSummary]]] = defaultdict(dict)  # by position
        self.untestable: dict[int, str] = {}  # the reason, by position
        self._setups: dict[int, RunnerSetup] = {}
        self._loaded: dict[int, set[Path]] = defaultdict(set)
        self._progress = ProgressLine()

    @property
    def labels(self) -> dict[str, str]:
        return {key: case.label for key, case in self.cases.items()}

    @property
    def setups_at_ends(self) -> tuple[RunnerSetup, RunnerSetup]:
        return self._setups[0], self._setups[self.last]

    def ends(self) -> dict[CaseKey, Pair]:
        pairs = {key: Pair(tries.get(0, ()), tries.get(self.last, ())) for key, tries in self.tries.items()}
        return {key: pair for key, pair in pairs.items() if any(pair)}

    def installed_difference(self, before: int, after: int) -> Difference:
        return stack_difference(*(self._setups[position].environment.installed for position in (before, after)))

    def blind_spots(self) -> list[str]:
        return self.versions.blind_spots(*(Loaded(self._setups[end], self._loaded[end]) for end in (0, self.last)))

    def measure_ends(self) -> None:
        """Measure the first and last versions in turns, so that drift favours neither, and repeat doubtful cases."""
        ends = [0, self.last]

        def take_turns(keys: Collection[CaseKey] | None, number: int) -> None:
            for end in ends:
                self._require(ends)
                self.measure(end, keys, f"round {number + 1}")
            self._require(ends)
            ends.reverse()

        for end in ends:  # so that a mistake in the second does not wait for the first to be measured
            self._prepare(end)
        take_turns(None, 0)
        measure_until_settled(
            lambda: {key: judge_pair(pair, self.standard).measure_again for key, pair in self.ends().items()},
            take_turns,
            say,
        )

    def measure(self, position: int, keys: Collection[CaseKey] | None, purpose: str) -> None:
        """Measure some cases, or all, in a fresh process. If that cannot be done, record why in `untestable`."""
        if setup := self._prepare(position):
            env = setup.environment.activated | self.versions.environments.bytecode_settings | dict(setup.variables)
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

    def _prepare(self, position: int) -> RunnerSetup | None:
        if position not in self._setups and position not in self.untestable:
            self._progress.show(f"Preparing {self.versions.title(position)}", "its environment")
            try:
                self._setups[position] = self.versions.prepare(position, self.workload)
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
        own = self._setups[position].workload
        if keys is None and (own or not self.cases):
            cases = (own or self.workload).read_cases(runner)
            self.cases |= cases
        else:
            cases = self.cases
        ids = cases.keys() if keys is None else dict.fromkeys(key.case_id for key in keys)
        counts = Counter[str]()
        for done, case in enumerate(runner.looking_ahead(self.cases[key] for key in ids)):
            self._progress.show(f"Measuring {stage}", so_far(done, len(ids), counts))
            for result in runner.run(case, info.name, self.workload.options):
                self.workload.known.annotate(result)
                found = ResultSummary.of(result)
                self.tries[key_of(found)].setdefault(position, []).append(found)
                counts[found.status] += 1
        self._loaded[position] |= runner.loaded_files(info.name)
        for key in keys or ():  # record an empty list for a variant that this version lacks
            self.tries[key].setdefault(position, [])
        say(f"Measured {stage}: {tally(counts)}.")
