from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from app.compare.comparison import NamedPair, ResultOrigin
from app.compare.rules.judging import MeasureChange, NoiseBasis
from app.compare.rules.pairing import ResultSummary
from app.compare.rules.wording import causes_of
from app.http.api.schemas.common import BeforeAndAfter, Listing
from app.http.api.schemas.models import ModelCostOut
from app.http.api.schemas.results import Measures
from app.rules.outcomes import Outcome
from app.rules.outputs import OutputChange
from app.rules.verdicts import PairVerdict
from opsuite.results import Json


class ComparedResultOut(Measures):
    result_id: int
    series_id: int
    backend: str
    device: str
    on_cpu: bool
    outcome: Outcome
    disturbed: bool
    method: str | None = Field(description="How it was timed. Timings with different settings are not compared.")
    run_id: int
    measured_at: datetime
    commit: str | None

    @classmethod
    def of(cls, found: ResultSummary, origin: ResultOrigin) -> Self:
        return cls.model_validate(found._asdict() | origin._asdict() | {"speedup": found.speedup})


class PairOut(BaseModel):
    name: str
    case: Json
    variant: str | None
    verdict: PairVerdict
    is_loosened: bool = Field(description="Whether head is held to a looser bound. A graver verdict may stand.")
    ratio: float | None = Field(
        description="Head's time over base's. Null unless both timings are undisturbed and may be compared."
    )
    noise_ratio: float | None = Field(description="The ratio that noise alone can reach. Null for a small change.")
    noise_basis: NoiseBasis | None
    output_change: OutputChange | None = Field(description="Null if it did not change, or if that cannot be told.")
    shifts: list[MeasureChange] = Field(description="The other measures that changed by more than their thresholds.")
    causes: list[str] = Field(description="What the call did differently, and whether its baseline slowed down too.")
    base: ComparedResultOut | None
    head: ComparedResultOut | None
    costs: list[ModelCostOut] = Field(description="What the change costs each model that makes the call.")

    @classmethod
    def of(cls, item: NamedPair) -> Self:
        row = item.pair
        return cls(
            name=item.series.case.label,
            case=item.series.case.canonical,
            variant=item.series.variant or None,
            verdict=row.verdict,
            is_loosened=row.is_loosened,
            ratio=row.ratio,
            noise_ratio=row.noise.ratio if row.noise else None,
            noise_basis=row.noise.basis if row.noise else None,
            output_change=row.output,
            shifts=list(row.shifts),
            causes=causes_of(row),
            base=ComparedResultOut.of(row.base, item.origins[row.base.result_id]) if row.base else None,
            head=ComparedResultOut.of(row.head, item.origins[row.head.result_id]) if row.head else None,
            costs=[ModelCostOut.model_validate(cost) for cost in row.costs],
        )


class ComparisonOut(Listing[PairOut]):
    counts: dict[PairVerdict, int] = Field(description="Counts over the whole comparison, ignoring paging and filters.")
    output_changes: dict[OutputChange, int]
    geometric_mean: float | None = Field(description="The geometric mean of all ratios. Above 1, head is slower.")
    timed_pairs: int = Field(description="How many ratios there are.")
    environment_change: dict[str, BeforeAndAfter]
    weighted_mean: float | None = Field(description="Head's time over base's, weighted by the models' calls.")
    weighted_pairs: int = Field(description="How many of the ratios are of calls that a model makes.")
    costs: list[ModelCostOut] = Field(description="What the whole change costs each model, greatest first.")
