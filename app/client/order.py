"""What `opwatch run` was asked to run."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from app.errors import input_error
from app.rules.names import MAIN_TRACK, Name
from opsuite.case_filter import CaseFilter
from opsuite.cases import Case, Catalog
from opsuite.checking import cases_source
from opsuite.errors import InputError
from opsuite.files import blaming
from opsuite.results import Json
from opsuite.suites import suite_names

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
    cuda_graph: bool = False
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
        return parse_name("--suite, --cases", Path(self.suite or self.cases_file or "").name[:160])

    @property
    def case_filter(self) -> CaseFilter:
        return CaseFilter(self.ops, self.dtypes)

    @property
    def filtered_name(self) -> str:
        return self.case_filter.name(self.suite_name)

    def fields(self) -> Json:
        """What a request for a run and one for a verdict have in common."""
        filters = {"ops": self.ops or None, "dtypes": self.dtypes or None, "all_plans": self.all_plans}
        return {"backend": self.backend, "commit": self.commit} | filters

    def read_cases(self, catalog: Catalog) -> list[Case]:
        path, parse = cases_source(self.suite, self.cases_file, catalog)
        with blaming(path):
            cases = list(parse())
        try:
            return self.case_filter.select(cases, catalog)
        except InputError as error:
            raise InputError("--op" if error.field.startswith("ops") else "--dtype", error.message) from None


def parse_name(option: str, text: str) -> str:
    """As the server will spell it."""
    try:
        return _NAME.validate_python(text)
    except ValidationError as error:
        raise input_error(error.errors()[0], whole=option) from None
