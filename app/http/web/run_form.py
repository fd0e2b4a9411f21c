"""The forms that make a run: a new one, a repeat of what a run or a result did, and an upload."""

from dataclasses import dataclass
from typing import Self

from fastapi import Request, Response
from sqlalchemy.orm import Session

from app.http.dependencies import OptionalId, Reader
from app.http.web.rendering import page_router, render
from app.imports import AUTO, FORMATS
from app.rules.limits import MAX_IMPORT_BYTES, MAX_TRACE_BYTES, spell_bytes
from app.rules.names import Name
from app.runs import repeating
from app.runs.queries import get_run
from app.runs.submit import RunOrder
from app.runs.suites import all_suite_names
from app.storage import fleet
from app.storage.db.tables import Offer
from app.storage.results.queries import get_result, tracks
from opsuite.explore.search import TRIES
from opsuite.numerics.dtypes import DTYPES

router = page_router("/runs")


@dataclass(frozen=True)
class RunFormChoices:
    """What the fields of a run offer, here and in a schedule."""

    offers: list[Offer]
    usable: list[str]  # the backends that a live worker has, those on a GPU first
    backends: list[str]
    suites: list[str]
    tracks: list[str]
    dtypes: list[str]

    @classmethod
    def read(cls, session: Session) -> Self:
        offers = [offer for worker in fleet.live_workers(session) for offer in worker.offers]
        usable = [offer.backend for offer in sorted(offers, key=lambda offer: not offer.on_gpu) if not offer.missing]
        return cls(offers, usable, fleet.known_backends(session), all_suite_names(session), tracks(session), [*DTYPES])

    def first_order(self, explore: bool, suite: str | None) -> RunOrder:
        backend = self.usable[0] if self.usable else "numpy"
        if explore:
            return RunOrder(backend=backend, explore={"ops": None, "tries": TRIES, "seed": None})
        return RunOrder(backend=backend, suite=suite or "smoke")


@router.get("/new")
def run_form_page(
    request: Request,
    session: Reader,
    repeat: OptionalId = None,
    failed_in: OptionalId = None,
    result: OptionalId = None,
    explore: bool = False,
    suite: Name | None = None,
) -> Response:
    choices = RunFormChoices.read(session)
    if repeat is not None:
        title, order = f"Repeat run {repeat}", repeating.whole_again(session, get_run(session, repeat))
    elif failed_in is not None:
        title = f"Re-run what failed in run {failed_in}"
        order = repeating.failures_again(session, get_run(session, failed_in))
    elif result is not None:
        row = get_result(session, result)
        title, order = "New run", repeating.result_again(get_run(session, row.run_id), row)
    else:
        title, order = "New exploration" if explore else "New run", choices.first_order(explore, suite)
    return render(request, "run_form.html", title=title, order=order, choices=choices)


@router.get("/upload")
def upload_page(request: Request, session: Reader) -> Response:
    return render(
        request,
        "upload.html",
        file_formats={AUTO: "Recognise it from the file"} | {name: name for name in FORMATS if name != AUTO},
        choices=RunFormChoices.read(session),
        most=spell_bytes(MAX_IMPORT_BYTES),
        most_for_trace=spell_bytes(MAX_TRACE_BYTES),
    )
