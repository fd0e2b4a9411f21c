from fastapi import APIRouter, status

from app.api.schemas.common import Listing
from app.api.schemas.schedules import ScheduleIn, ScheduleOut
from app.http.dependencies import CurrentService, Id, Paging, Reader
from app.schedules import manage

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


@router.delete("/{schedule_id}", status_code=status.HTTP_204_NO_CONTENT)
def delete_schedule(service: CurrentService, schedule_id: Id) -> None:
    """Its runs stay."""
    with service.database.write() as session:
        manage.delete_schedule(session, schedule_id)
