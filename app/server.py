"""The web application: the API, the pages, and the sweeper that runs beside them."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app import api, web
from app.api import health
from app.error_replies import add_error_replies
from app.periodic import repeating
from app.runs.sweeper import sweep
from app.service import Service
from opsuite.version import __version__


def create_app(service: Service, is_ready: Callable[[], bool] = lambda: True) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        with repeating("sweeper", lambda: sweep(service), service.settings.pulse_seconds):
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
    app.include_router(api.router)
    app.include_router(health.router)
    web.add_pages(app)
    add_error_replies(app)
    return app
