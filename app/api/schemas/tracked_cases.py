from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from app.db.tables import TrackedCase
from opsuite.results import Json


class TrackedCaseOut(BaseModel):
    id: int
    case: Json
    label: str
    backend: str
    track: str
    all_plans: bool = Field(description="Whether it runs with every plan, as it did when it was found.")
    run_id: int = Field(description="The exploration that found it.")
    found_at: datetime

    @classmethod
    def of(cls, row: TrackedCase) -> Self:
        of_case: Json = {"case": row.case.canonical, "label": row.case.label}
        return cls(**{name: getattr(row, name) for name in cls.model_fields if name not in of_case}, **of_case)
