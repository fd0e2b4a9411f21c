"""A result's line of JSON, validated: what imports accept and, with ids added, what the API returns."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, JsonValue, StrictBool, model_serializer

from app.rules.names import Name
from opsuite.results import Arrays, Fault, Status

LONGEST_SECONDS = 1e9

Count = Annotated[int, Field(ge=0)]
Amount = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)]
Seconds = Annotated[Amount, Field(le=LONGEST_SECONDS)]
Element = Annotated[float, Field(strict=True, allow_inf_nan=False)] | Literal["nan", "inf", "-inf"]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Mismatch(_Part):
    output: str
    count: Count
    total: Count
    index: list[Count]
    expected: Element
    actual: Element
    bound: Element
    region: list[list[Count]]


class Timing(_Part):
    low_s: Seconds
    high_s: Seconds
    min_s: Seconds
    spread: Amount
    samples: Count
    method: str
    converged: StrictBool


class Throughput(_Part):
    tflops: Amount
    gbps: Amount
    peak_tflops: Amount | None = None
    peak_gbps: Amount | None = None
    roofline_share: Amount | None = None

    @model_serializer
    def _leave_out_unmeasured(self) -> dict[str, float]:
        return {name: value for name, value in self if value is not None}


class IssueLink(_Part):
    url: str
    note: str = ""


class ResultLine(_Part):
    """The fields of `opsuite.results.Result`, and `checked`."""

    case: dict[str, Any]
    backend: Name
    device: Name
    status: Status
    checked: StrictBool = Field(True, description="False where the output was not judged: timed only.")
    device_kind: Literal["cpu", "gpu"] | None = None
    variant: Name | None = Field(None, description="Null is the backend's default choice.")
    default_plan: StrictBool = True
    faults: list[Fault] = []
    reason: str | None = None
    ran: str | None = None
    output_shapes: list[list[Count]] | None = None
    seed: int | None = None
    arrays: Arrays | None = None
    kernel_variant: str | None = None
    timeout_s: Seconds | None = None
    error_share: Amount | None = None
    mismatch: Mismatch | None = None
    transform: StrictBool | None = Field(None, description="True where it was held to the bound of FFT and Winograd.")
    approximate: list[str] = Field([], description="Functions held to the error of the hardware's approximation.")
    tolerance: str | None = Field(None, description="How the kernel's owner changed or replaced the bound.")
    median_s: Seconds | None = None
    timing: Timing | None = None
    throughput: Throughput | None = None
    disturbed: list[str] = Field([], description="Why this timing is not to be trusted.")
    telemetry: dict[str, JsonValue] | None = None
    best_variant: str | None = None
    slower_than_best: Amount | None = None
    known_issue: IssueLink | None = None
    fixed_issue: IssueLink | None = None
    env: dict[str, str] = {}
    measured_at: AwareDatetime | None = None
