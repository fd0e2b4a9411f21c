"""Which of a suite's cases a run or a check asks for."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from opsuite.cases.case import COMMON_KEYS, Case, Catalog, suggest
from opsuite.errors import InputError
from opsuite.results import Json
from opsuite.spec.schema import brief


@dataclass(frozen=True)
class CaseFilter:
    """Selects cases by op and dtype. An empty or missing list keeps everything."""

    ops: Sequence[str] | None = None
    dtypes: Sequence[str] | None = None

    def keeps(self, case: Json) -> bool:
        dtype = case.get("dtype", COMMON_KEYS["dtype"][0])
        return (not self.ops or case.get("op") in self.ops) and (not self.dtypes or dtype in self.dtypes)

    def covers(self, other: "CaseFilter") -> bool:
        """Whether it keeps every case that `other` does."""
        lists = ((self.ops, other.ops), (self.dtypes, other.dtypes))
        return all(not ours or (theirs and set(theirs) <= set(ours)) for ours, theirs in lists)

    def select(self, cases: Iterable[Case], catalog: Catalog) -> list[Case]:
        """The distinct cases that it keeps."""
        return list({case.id: case for case in self.each(cases, catalog)}.values())

    def each(self, cases: Iterable[Case], catalog: Catalog) -> Iterator[Case]:
        """Yield the cases that it keeps. Raises InputError for an unknown op or dtype, or if no case is left."""
        for kind, wanted, known in (("op", self.ops, catalog), ("dtype", self.dtypes, COMMON_KEYS["dtype"])):
            for index, name in enumerate(wanted or ()):
                check_known(f"{kind}s[{index}]", kind, name, known)
        has_op = has_case = False
        for case in cases:
            has_op = has_op or CaseFilter(self.ops).keeps(case.canonical)
            if self.keeps(case.canonical):
                has_case = True
                yield case
        if not has_case:
            raise InputError("dtypes" if has_op else "ops", "leaves no case to run")

    def name(self, suite: str) -> str:
        """The suite's name with the filters appended, so that a filtered upload is not mistaken for the whole suite."""
        return " ".join([suite, *sorted({*(self.ops or ()), *(self.dtypes or ())})])[:160].strip()


def check_known(field: str, kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise InputError(field, f"unknown {kind} {brief(name)}{suggest(name, known)}")
