"""Suite files: TOML lists of cases, with grids. The built-in ones lie here, or come from the ops' records."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path

from opsuite.cases.case import COMMON_KEYS, DRAWN, MAX_CASES, Case, Catalog, Expansion, grid_of, parse_case, suggest
from opsuite.cases.suites.edge import drawn_for
from opsuite.cases.suites.model_calls import declared_models
from opsuite.errors import InputError
from opsuite.files import blaming, read_toml
from opsuite.ops import OPS
from opsuite.results import Json
from opsuite.spec.schema import brief

_TOP_KEYS = ("description", "coverage", "model", "grid", "case")
_FOLDER = Path(__file__).parent


def _smoke(catalog: Catalog) -> Json:
    cases = [{"op": op.name, **case} for op in OPS.values() for case in op.smoke]
    return {"description": "Every op once or twice, at a small and ordinary shape", "case": cases}


def _edge(catalog: Catalog) -> Json:
    """The `edge` suite: the listed cases, then the drawn ones.

    Those name their dtype, so the file's grid skips them.
    """
    listed: Json = read_toml(_FOLDER / "edge.toml")
    common = {"dtype": COMMON_KEYS["dtype"][0], "source": DRAWN}
    drawn = [common | case for op in catalog.values() for case in drawn_for(op)]
    return listed | {"case": listed["case"] + drawn}


_GENERATED: dict[str, Callable[[Catalog], Json]] = {"smoke": _smoke, "edge": _edge}


def suite_names() -> list[str]:
    return sorted({*_GENERATED, *(path.stem for path in _FOLDER.glob("*.toml"))})


def suite_table(name: str, catalog: Catalog = OPS, ops: Collection[str] | None = None) -> Json:
    """A built-in suite, as a suite file would give it. The name is never taken for a path.

    Drawing cases takes seconds, so a caller that will keep only some `ops` names them. Others may then be missing.
    """
    if name not in suite_names():
        raise InputError("suite", f"unknown suite {brief(name)}{suggest(name, suite_names())}")
    wanted = {key: op for key, op in catalog.items() if not ops or key in ops}
    table = _GENERATED[name](wanted) if name in _GENERATED else read_toml(_FOLDER / f"{name}.toml")
    return _without_hidden_ops(table, catalog)


def _without_hidden_ops(table: Json, catalog: Catalog) -> Json:
    """Drop the listed cases of any built-in op that a plugin's op hides. Those drawn for the plugin's op stay."""
    hidden = {name for name, op in OPS.items() if catalog.get(name) is not op}
    entries = []
    for entry in table["case"]:
        grid = entry.get("grid", {})
        ops = [op for op in grid.get("op", [entry.get("op")]) if op not in hidden]
        if ops or entry.get("source") == DRAWN:
            entries.append(entry | {"grid": grid | {"op": ops}} if "op" in grid else entry)
    return table | {"case": entries}


def load_suite(name: str, catalog: Catalog = OPS) -> list[Case]:
    return list(each_in_suite(suite_table(name, catalog), catalog))


def read_suite(path: Path, catalog: Catalog = OPS) -> list[Case]:
    suite = read_toml(path)
    with blaming(path):
        return list(each_in_suite(suite, catalog))


def each_in_suite(suite: Json, catalog: Catalog, limit: int = MAX_CASES) -> Iterator[Case]:
    """The suite's distinct cases, in order. The calls of a case that is listed several times add up."""
    for key in suite:
        if key not in _TOP_KEYS:
            raise InputError(key, f"is not a key of a suite{suggest(key, _TOP_KEYS)}")
    entries, shared = suite.get("case"), grid_of(suite)
    if not isinstance(entries, list) or not entries or not all(isinstance(entry, dict) for entry in entries):
        raise InputError("case", "a suite needs one or more [[case]] tables")
    models = declared_models(suite)

    def listed() -> Iterator[Case]:
        expansion = Expansion(limit, shared)
        for index, entry in enumerate(entries):
            try:
                for raw in expansion.of(entry):
                    case = parse_case(raw, catalog)
                    for name in case.calls_by_model.keys() - models.keys():
                        raise InputError("calls", f"names {brief(name)}, but the suite has no such [model.NAME]")
                    yield case
            except InputError as error:
                raise error.within(f"case[{index}]") from None

    calls: defaultdict[str, Counter[str]] = defaultdict(Counter)
    if any(_gives_calls(table) for table in (suite, *entries)):
        for case in listed():
            calls[case.id].update(case.calls_by_model)
    seen: set[str] = set()
    for case in listed():
        if case.id not in seen:
            seen.add(case.id)
            yield replace(case, calls_by_model=dict(calls[case.id])) if case.id in calls else case


def _gives_calls(table: Json) -> bool:
    return "calls" in table or (isinstance(table.get("grid"), dict) and "calls" in table["grid"])
