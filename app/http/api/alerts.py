"""Alerts, and the mutes, thresholds and watches that people set for them."""

from typing import Annotated

from fastapi import APIRouter, Query, status

from app.alerts import mutes, queries, thresholds, triage, watches
from app.alerts.events import history_of
from app.alerts.rejudge import catch_up, lock_alerts, rejudge_soon
from app.http.api.schemas.alerts import (
    AlertEventOut,
    AlertOut,
    MuteIn,
    MuteOut,
    NoteIn,
    OutputWatchIn,
    OutputWatchOut,
    ThresholdIn,
    ThresholdOut,
    TriageIn,
    TriageManyIn,
)
from app.http.api.schemas.common import Listing
from app.http.dependencies import MAX_PAGE, Actor, CurrentService, Id, Paging, Reader, WantedAlerts
from app.storage.db.statements import fetch
from app.storage.db.tables import Alert
from opsuite.errors import InputError

router = APIRouter(prefix="/alerts", tags=["alerts"])

Cases = Annotated[int, Query(ge=1, le=MAX_PAGE, description="How many of the worst cases to give.")]


@router.get("")
def list_alerts(session: Reader, wanted: WantedAlerts, page: Paging) -> Listing[AlertOut]:
    """Newest first. `/series?alert=ID` lists all of an alert's series."""
    return Listing[AlertOut].of(queries.list_alerts(session, wanted, page), AlertOut.of)


@router.get("/{alert_id}")
def get_alert(session: Reader, alert_id: Id, cases: Cases = queries.WORST_CASES) -> AlertOut:
    return AlertOut.of(queries.get_alert(session, alert_id, cases))


@router.patch("/{alert_id}")
def triage_alert(service: CurrentService, actor: Actor, alert_id: Id, body: TriageIn) -> AlertOut:
    """Acknowledge, accept or reopen an alert, or add a note. Only recovery resolves one."""
    with service.database.write() as session:
        triage.triage(session, actor, {alert_id: body.expected_state}, body.new_state, body.note)
        return AlertOut.of(queries.get_alert(session, alert_id))


@router.patch("", status_code=status.HTTP_204_NO_CONTENT)
def triage_alerts(service: CurrentService, actor: Actor, body: TriageManyIn) -> None:
    """Triage or mute many alerts at once. If one cannot be changed, none is. Acknowledging undoes no accept."""
    expected = {chosen.id: chosen.expected_state for chosen in body.alerts}
    with service.database.write() as session:
        if body.state or not body.until:
            triage.triage(session, actor, expected, body.new_state, None if body.until else body.note, in_bulk=True)
        if body.until:
            if not body.note:
                raise InputError("note", "give the reason to mute")
            for alert_id in expected:
                triage.mute(session, actor, alert_id=alert_id, until=body.until, note=body.note)


@router.get("/{alert_id}/history")
def get_history(session: Reader, alert_id: Id) -> Listing[AlertEventOut]:
    """Who did what to it, oldest first, on one page."""
    events = history_of(session, fetch(session, Alert, alert_id).id)
    return Listing[AlertEventOut](items=[AlertEventOut.model_validate(event) for event in events], next=None)


@router.patch("/{alert_id}/history/{event_id}")
def edit_note(service: CurrentService, actor: Actor, alert_id: Id, event_id: Id, body: NoteIn) -> AlertEventOut:
    with service.database.write() as session:
        event = triage.edit_note(session, actor, alert_id, event_id, body.note, body.expected_note)
    return AlertEventOut.model_validate(event)


mutes_router = APIRouter(prefix="/mutes", tags=["alerts"])


@mutes_router.post("", status_code=status.HTTP_201_CREATED)
def add_mute(service: CurrentService, actor: Actor, body: MuteIn) -> MuteOut:
    """Hold back the messages of one alert, series or op until a given time. It replaces an earlier mute of that."""
    with service.database.write() as session:
        mute = triage.mute(session, actor, **dict(body))
    return MuteOut.model_validate(mute)


@mutes_router.get("")
def list_mutes(session: Reader, page: Paging) -> Listing[MuteOut]:
    """Those that have not expired."""
    return Listing[MuteOut].of(mutes.list_mutes(session, page), MuteOut.model_validate)


@mutes_router.delete("/{mute_id}", status_code=status.HTTP_204_NO_CONTENT)
def delete_mute(service: CurrentService, actor: Actor, mute_id: Id) -> None:
    with service.database.write() as session:
        triage.unmute(session, actor, mute_id)


thresholds_router = APIRouter(prefix="/thresholds", tags=["alerts"])


@thresholds_router.put("")
def set_threshold(service: CurrentService, body: ThresholdIn) -> ThresholdOut:
    """Set the smallest slowdown that alerts for an op or a series, replacing any that it had. It applies at once."""
    with service.database.write() as session:
        lock_alerts(session)
        threshold = thresholds.set_threshold(session, **dict(body))
        rejudge_soon(session, thresholds.changed_by(session, threshold))
    catch_up(service.database)
    return ThresholdOut.model_validate(threshold)


@thresholds_router.get("")
def list_thresholds(session: Reader, page: Paging) -> Listing[ThresholdOut]:
    return Listing[ThresholdOut].of(thresholds.list_thresholds(session, page), ThresholdOut.model_validate)


@thresholds_router.delete("/{threshold_id}", status_code=status.HTTP_204_NO_CONTENT)
def delete_threshold(service: CurrentService, threshold_id: Id) -> None:
    with service.database.write() as session:
        lock_alerts(session)
        rejudge_soon(session, thresholds.changed_by(session, thresholds.delete_threshold(session, threshold_id)))
    catch_up(service.database)


watches_router = APIRouter(prefix="/output-watches", tags=["alerts"])


@watches_router.put("")
def set_output_watch(service: CurrentService, body: OutputWatchIn) -> OutputWatchOut:
    """From now on, alert when a right output changes or stops being deterministic."""
    with service.database.write() as session:
        watch = watches.set_watch(session, **dict(body))
    return OutputWatchOut.model_validate(watch)


@watches_router.get("")
def list_output_watches(session: Reader, page: Paging) -> Listing[OutputWatchOut]:
    return Listing[OutputWatchOut].of(watches.list_watches(session, page), OutputWatchOut.model_validate)


@watches_router.delete("/{watch_id}", status_code=status.HTTP_204_NO_CONTENT)
def delete_output_watch(service: CurrentService, watch_id: Id) -> None:
    """Its open alerts stay."""
    with service.database.write() as session:
        watches.delete_watch(session, watch_id)
