"""How many series stand where, by family of ops and by backend and device."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.storage.db.tables import ProblemRow, Series
from app.storage.results.history import is_retired
from app.storage.results.search import OUTCOMES_OF, Standing, slowdowns
from app.storage.results.search_terms import OTHER, family_of

_STANDING_OF = {outcome: standing for standing, outcomes in OUTCOMES_OF.items() for outcome in outcomes}
_TROUBLES = (Standing.FAILING, Standing.SLOWER)


class MatrixColumn(NamedTuple):
    device: str
    backend: str
    on_cpu: bool


class Counts(Counter[Standing]):
    @property
    def shown(self) -> Standing:
        """The one standing that a cell has room for: anything amiss, or else the most common."""
        amiss = (standing for standing in (*_TROUBLES, Standing.KNOWN) if self[standing])
        return next(amiss, max(Standing, key=self.__getitem__))

    @property
    def series(self) -> int:
        """A slower series is also counted by its outcome."""
        return self.total() - self[Standing.SLOWER]

    @property
    def urgency(self) -> list[int]:
        return [-self[standing] for standing in _TROUBLES]


def _counts() -> defaultdict[Any, Counts]:
    return defaultdict(Counts)


@dataclass
class Matrix:
    cells: dict[tuple[MatrixColumn, str], Counts] = field(default_factory=_counts)  # by target and family
    by_target: dict[MatrixColumn, Counts] = field(default_factory=_counts)
    by_family: dict[str, Counts] = field(default_factory=_counts)
    by_op: dict[str, Counts] = field(default_factory=_counts)
    totals: Counts = field(default_factory=Counts)

    def add(self, standing: Standing, count: int, op: str, device: str, backend: str, on_cpu: bool) -> None:
        target, family = MatrixColumn(device, backend, on_cpu), family_of(op)
        for counts in (self.cells[target, family], self.by_target[target], self.by_family[family], self.by_op[op]):
            counts[standing] += count
        self.totals[standing] += count

    @property
    def targets(self) -> list[MatrixColumn]:
        """Those in trouble first, as with families and ops, and then the largest."""
        counts = self.by_target
        return sorted(counts, key=lambda target: (counts[target].urgency, -counts[target].series, target))

    def count_on(self, targets: Collection[MatrixColumn], standing: Standing) -> int:
        return sum(self.by_target[target][standing] for target in targets)

    def families_of(self, targets: Collection[MatrixColumn]) -> list[str]:
        names = {family for target, family in self.cells if target in targets}
        return sorted(names, key=lambda name: (self.by_family[name].urgency, name == OTHER, name))

    @property
    def ops_in_trouble(self) -> list[str]:
        troubled = (op for op, counts in self.by_op.items() if counts.shown in _TROUBLES)
        return sorted(troubled, key=lambda op: (self.by_op[op].urgency, op))


def matrix_of(session: Session, track: str) -> Matrix:
    cell = (Series.op, Series.device, Series.backend, Series.on_cpu)
    by_outcome: Any = select(Series.latest_outcome, func.count(), *cell).where(Series.track == track, ~is_retired())
    is_slower = Series.id.in_(slowdowns().with_only_columns(ProblemRow.series_id))
    slower = select(func.count(), *cell).where(Series.track == track, is_slower).group_by(*cell)
    matrix = Matrix()
    for row in session.execute(by_outcome.group_by(*cell, Series.latest_outcome)):
        matrix.add(_STANDING_OF[row.latest_outcome], *row[1:])
    for row in session.execute(slower):
        matrix.add(Standing.SLOWER, *row)
    return matrix
