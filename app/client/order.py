"""What `opwatch run` was asked to run."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from app.errors import input_error
from app.rules.names import MAIN_TRACK, Name
from opsuite.cases import COMMON_KEYS, Case, Catalog, suggest
from opsuite.cli import cases_source
from opsuite.errors import InputError
from opsuite.files import blaming
from opsuite.results import Json
from opsuite.schema import brief
from opsuite.suites import suite_names

# A run of listed cases has no `suite`, so this label says which file they came from.
SUITE_LABEL = "suite_file"
REMEASURES_LABEL = "remeasures_run"
_NAME = TypeAdapter(Name)


@dataclass(kw_only=True)
class Order:
    backend: str
    suite: str | None = None
    cases_file: Path | None = None
    track: str = MAIN_TRACK
    commit: str | None = None
    ops: list[str] = field(default_factory=list)
    dtypes: list[str] = field(default_factory=list)
    all_plans: bool = False
    device: str | None = None
    host: str | None = None
    environment: str | None = None
    labels: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """What the server would refuse must not wait for the end of a long measurement."""
        if (self.suite is None) == (self.cases_file is None):
            raise InputError("--suite, --cases", "give exactly one of the two")
        for option in ("backend", "track", "commit", "device", "host", "environment"):
            if (text := getattr(self, option)) is not None:
                setattr(self, option, parse_name(f"--{option}", text))

    @property
    def is_built_in(self) -> bool:
        return self.suite in suite_names()

    @property
    def suite_name(self) -> str:
        """A file goes by its name alone, which is the same in every checkout."""
        return _storable_name(Path(self.suite or self.cases_file or "").name)

    @property
    def filtered_name(self) -> str:
        """For an upload, which has no filters of its own: its cases must not pass for the whole suite."""
        return _storable_name(" ".join([self.suite_name, *sorted({*self.ops, *self.dtypes})]))

    def wants(self, case: Json) -> bool:
        dtype = case.get("dtype", COMMON_KEYS["dtype"][0])
        return (not self.ops or case.get("op") in self.ops) and (not self.dtypes or dtype in self.dtypes)

    def read_cases(self, catalog: Catalog) -> list[Case]:
        """The distinct cases that pass the filters."""
        for kind, wanted, known in (("op", self.ops, catalog), ("dtype", self.dtypes, COMMON_KEYS["dtype"])):
            if unknown := [name for name in wanted if name not in known]:
                raise InputError(f"--{kind}", f"unknown {kind} {brief(unknown[0])}{suggest(unknown[0], known)}")
        path, parse = cases_source(self.suite, self.cases_file, catalog)
        with blaming(path):
            cases = {case.id: case for case in parse() if self.wants(case.canonical)}
        if not cases:
            raise InputError("--op, --dtype", "leave no case to run")
        return list(cases.values())


def parse_name(option: str, text: str) -> str:
    """As the server will spell it."""
    try:
        return _NAME.validate_python(text)
    except ValidationError as error:
        raise input_error(error.errors()[0], whole=option) from None


def parse_labels(texts: list[str]) -> dict[str, str]:
    if bare := [text for text in texts if "=" not in text]:
        raise InputError("--label", f"must be NAME=TEXT, not {brief(bare[0])}")
    return dict(text.split("=", 1) for text in texts)


def _storable_name(text: str) -> str:
    return parse_name("--suite, --cases", text[:160])
