from datetime import datetime

from pydantic import Field, StrictBool

from app.api.schemas.common import Body, Record
from app.api.schemas.runs import RunIn
from app.rules.names import Name
from app.schedules.manage import ScheduleOrder


class ScheduleIn(Body):
    name: Name = Field(examples=["nightly"])
    cron: Name = Field(examples=["0 2 * * *"])
    timezone: Name = Field("UTC", examples=["Europe/Paris"])
    paused: StrictBool = False
    run: RunIn

    def order(self) -> ScheduleOrder:
        return ScheduleOrder(
            name=self.name, cron=self.cron, timezone=self.timezone, paused=self.paused, run=self.run.order()
        )


class ScheduleChange(Body):
    """What is left out stays as it is."""

    name: Name | None = None
    cron: Name | None = None
    timezone: Name | None = None
    paused: StrictBool | None = None
    run: RunIn | None = Field(None, description="It replaces the whole of the schedule's run.")
    expected_version: Name | None = Field(None, description="The `version` that you saw. If it has changed, 409.")


class ScheduleOut(Record):
    id: int
    name: str
    cron: str
    timezone: str
    paused: bool
    run: RunIn
    version: str = Field(description="It changes with each edit, though not with a pause.")
    next_run_at: datetime | None = Field(description="Null while it is paused.")
