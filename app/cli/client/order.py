"""What `opwatch run` was asked to run."""

import tomllib
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from app.cli.client.server import Server, suite_path
from app.cli.client.suite_files import LocalSuite, is_plain_file
from app.errors import input_error
from app.rules.names import MAIN_TRACK, Name
from opsuite.cases.case import Case, Catalog
from opsuite.cases.filter import CaseFilter, check_known
from opsuite.cases.suites import each_in_suite, suite_names
from opsuite.cases.suites.model_calls import ModelCalls, models_in
from opsuite.commands.running import Cases, cases_source, is_suite_file
from opsuite.errors import InputError
from opsuite.files import blaming, parse_file, read_toml
from opsuite.results import Json

_NAME = TypeAdapter(Name)


@dataclass(kw_only=True)
class Order:
    backend: str
    baseline: str | None = None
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
    _stored: Json | None = field(default=None, init=False)  # the suite, if it is one of the server's
    _file_name: str | None = field(default=None, init=False)  # what the server calls a local file
    _models: list[ModelCalls] = field(default_factory=list, init=False)  # of a local suite file

    def __post_init__(self) -> None:
        """Validate the options now, so that the server does not refuse them only after a long measurement."""
        if (self.suite is None) == (self.cases_file is None):
            raise InputError("--suite, --cases", "give exactly one of the two")
        for option in ("backend", "baseline", "track", "commit", "device", "host", "environment"):
            if (text := getattr(self, option)) is not None:
                setattr(self, option, parse_name(f"--{option}", text))

    def find_suite(self, server: Server) -> None:
        """Choose a local file's name on the server, or pin a stored suite's revision for the whole of this run."""
        if not self.is_named and is_plain_file(self._file):
            self._file_name = LocalSuite.at(self._file).settle_name(server)
        elif self.suite and self.is_named and self.suite not in suite_names():
            names = [*suite_names(), *(row["name"] for row in server.each("/suites"))]
            check_known("suite", "suite", self.suite, names)
            self._stored = server.get(suite_path(self.suite))

    @property
    def is_named(self) -> bool:
        """Whether its suite is a built-in or a stored one, which the server knows by name."""
        return self.suite is not None and not is_suite_file(self.suite)

    @property
    def revision(self) -> Json:
        """The request field that names the stored suite's revision, if there is one."""
        return {"suite_revision": self._stored["revision"]} if self._stored else {}

    @property
    def suite_name(self) -> str:
        """The suite's name on the server. For a file, `find_suite` may change it."""
        return self._file_name or parse_name("--suite, --cases", self._file.name[:160])

    @property
    def _file(self) -> Path:
        return Path(self.suite or self.cases_file or "")

    @property
    def case_filter(self) -> CaseFilter:
        return CaseFilter(self.ops, self.dtypes)

    @property
    def filtered_name(self) -> str:
        return self.case_filter.name(self.suite_name)

    def fields(self) -> Json:
        """Return the fields that a request for a run and one for a verdict have in common."""
        filters = {"ops": self.ops or None, "dtypes": self.dtypes or None, "all_plans": self.all_plans}
        return {"backend": self.backend, "commit": self.commit} | filters

    def read_cases(self, catalog: Catalog) -> list[Case]:
        path, parse = self._source(catalog)
        with blaming(path):
            cases = list(parse())
        if self.suite and not self.is_named:
            self._models = models_in(read_toml(path), cases)
        try:
            return self.case_filter.select(cases, catalog)
        except InputError as error:
            raise InputError("--op" if error.field.startswith("ops") else "--dtype", error.message) from None

    def tell_models(self, server: Server, run: Json) -> None:
        """Send a local suite file's models to the server, which has not seen the file. Call this after `read_cases`."""
        if self._models:
            body = {"suite": self.suite_name, "models": [vars(model) for model in self._models]}
            server.post(f"/runs/{run['id']}/models", body)

    def _source(self, catalog: Catalog) -> tuple[Path, Cases]:
        if self._stored is None:
            return cases_source(self.suite, self.cases_file, catalog, self.ops)
        table = parse_file(self.suite_name, self._stored["text"].encode(), "TOML", tomllib.loads)
        return Path(self.suite_name), partial(each_in_suite, table, catalog)


def parse_name(option: str, text: str) -> str:
    """Validate a name, and normalise it as the server will."""
    try:
        return _NAME.validate_python(text)
    except ValidationError as error:
        raise input_error(error.errors()[0], whole=option) from None
