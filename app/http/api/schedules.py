from fastapi import APIRouter, status

from app.http.api.schemas.common import Listing
from app.http.api.schemas.runs import RunsOut, ScheduleChange, ScheduleIn, ScheduleOut
from app.http.dependencies import CurrentService, Id, Paging, Reader
from app.runs.schedules import firing, manage
from opsuite.results import Json

router = APIRouter(prefix="/schedules", tags=["schedules"])


@router.post("", status_code=status.HTTP_201_CREATED)
def add_schedule(service: CurrentService, body: ScheduleIn) -> ScheduleOut:
    """Start a run whenever a cron expression comes due."""
    with service.database.write() as session:
        schedule = manage.save_schedule(session, body.order())
    return ScheduleOut.model_validate(schedule)


@router.get("")
def list_schedules(session: Reader, page: Paging) -> Listing[ScheduleOut]:
    return Listing[ScheduleOut].of(manage.list_schedules(session, page), ScheduleOut.model_validate)


@router.get("/{schedule_id}")
def get_schedule(session: Reader, schedule_id: Id) -> ScheduleOut:
    return ScheduleOut.model_validate(manage.get_schedule(session, schedule_id))


@router.put("/{schedule_id}")
def replace_schedule(service: CurrentService, schedule_id: Id, body: ScheduleIn) -> ScheduleOut:
    with service.database.write() as session:
        schedule = manage.save_schedule(session, body.order(), schedule_id)
    return ScheduleOut.model_validate(schedule)


@router.patch("/{schedule_id}")
def change_schedule(service: CurrentService, schedule_id: Id, body: ScheduleChange) -> ScheduleOut:
    """`{"paused": true}` pauses it."""
    changes: Json = dict(body) | {"run": body.run and body.run.order()}
    with service.database.write() as session:
        schedule = manage.change_schedule(session, schedule_id, **changes)
    return ScheduleOut.model_validate(schedule)


@router.post("/{schedule_id}/runs", status_code=status.HTTP_202_ACCEPTED)
def run_schedule_now(service: CurrentService, schedule_id: Id) -> RunsOut:
    """Start its run now, even if it is paused. While one of its runs is unfinished, the answer is 409."""
    return RunsOut.among(firing.run_now(service, schedule_id))


@router.delete("/{schedule_id}", status_code=status.HTTP_204_NO_CONTENT)
def delete_schedule(service: CurrentService, schedule_id: Id) -> None:
    """Its runs stay."""
    with service.database.write() as session:
        manage.delete_schedule(session, schedule_id)
