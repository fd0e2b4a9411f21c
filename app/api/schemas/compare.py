from typing import Self

from pydantic import BaseModel, Field

from app.api.schemas.common import BeforeAndAfter, Listing
from app.compare.listing import NamedRow
from app.compare.noise import Basis
from app.compare.sides import SideResult
from app.db.tables import Series
from app.rules.outcomes import Outcome
from app.rules.verdicts import PairVerdict
from opsuite.results import Json


class ReadingOut(BaseModel):
    result_id: int
    series_id: int
    backend: str
    device: str
    on_cpu: bool
    outcome: Outcome
    median_s: float | None
    disturbed: bool

    @classmethod
    def of(cls, reading: SideResult | None, series: Series | None) -> Self | None:
        if not (reading and series):
            return None
        return cls(**reading._asdict(), backend=series.backend, device=series.device, on_cpu=series.on_cpu)


class PairOut(BaseModel):
    name: str
    case: Json
    variant: str | None
    verdict: PairVerdict
    ratio: float | None = Field(description="Head's time over base's. Null unless both passed, undisturbed.")
    noise_ratio: float | None = Field(description="The ratio that noise alone can reach. Null under 5%, or if unknown.")
    noise_basis: Basis | None
    base: ReadingOut | None
    head: ReadingOut | None

    @classmethod
    def of(cls, item: NamedRow) -> Self:
        row = item.row
        return cls(
            name=item.series.case.label,
            case=item.series.case.canonical,
            variant=item.series.variant or None,
            verdict=row.verdict,
            ratio=row.ratio,
            noise_ratio=row.noise.ratio if row.noise else None,
            noise_basis=row.noise.basis if row.noise else None,
            base=ReadingOut.of(row.base, item.base),
            head=ReadingOut.of(row.head, item.head),
        )


class ComparisonOut(Listing[PairOut]):
    counts: dict[PairVerdict, int] = Field(description="Of the whole comparison, whatever the page and the filter.")
    geometric_mean: float | None = Field(description="Of all the ratios. Above 1, head is slower.")
    timed_pairs: int = Field(description="How many ratios there are.")
    environment_change: dict[str, BeforeAndAfter]
