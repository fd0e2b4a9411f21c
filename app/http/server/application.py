"""The web application: the API, the pages, and the sweeping, scheduling and delivery that run beside them."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from app.alerts.notify.delivery import DEFAULT_ADDRESS, Deliverer
from app.alerts.rejudge import catch_up
from app.http import api, web
from app.http.api import health
from app.http.server.error_replies import add_error_replies
from app.http.server.middleware import AccessMiddleware, Lanes
from app.http.sub_path import SubPath
from app.http.web import sign_in
from app.imports.storing import finish_imports
from app.runs.jobs import sweep
from app.runs.schedules.firing import fire_schedules
from app.runtime.periodic import repeating, watching_for_frozen
from app.runtime.service import Service, tune_gc
from app.upkeep import chores
from opsuite.version import __version__

# This only documents tokens in the OpenAPI spec. The middleware checks them.
_BEARER = Depends(HTTPBearer(auto_error=False, description="A token from `opwatch token`."))


def create_app(
    service: Service, is_ready: Callable[[], bool] = lambda: True, address: str = DEFAULT_ADDRESS
) -> FastAPI:
    deliverer = Deliverer(service, address)

    def keep_schedules() -> None:
        if is_ready():  # or a worker that is still starting would count as missing
            fire_schedules(service)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        tune_gc()
        pulse_s = service.settings.pulse_seconds
        with (
            repeating("sweeper", lambda: sweep(service), pulse_s),
            repeating("scheduler", keep_schedules, pulse_s),
            repeating("write probe", service.database.probe, pulse_s),
            repeating("judging of imports", lambda: finish_imports(service), pulse_s),
            repeating("judging of stale series", lambda: catch_up(service.database), pulse_s),
            watching_for_frozen(service),
            repeating("upkeep", lambda: chores.do_chores(service), chores.EVERY_SECONDS, first_after_s=0),
            deliverer.running(),
        ):
            yield

    app = FastAPIOffline(
        title="opwatch",
        summary="Correctness and speed of GPU ops, over time.",
        version=__version__,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=lifespan,
    )
    app.state.service = service
    app.state.is_ready = is_ready
    app.state.lanes = Lanes()
    app.include_router(api.router, dependencies=[_BEARER])
    app.include_router(health.router)
    app.include_router(sign_in.router)
    web.add_pages(app)
    app.add_middleware(AccessMiddleware, service=service)
    app.add_middleware(SubPath, root=service.settings.root_path)
    add_error_replies(app)
    return app
