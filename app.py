"""The web app. Serve it with `whyfore`, or with `streamlit run app.py`."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import distribution
from threading import Thread
from typing import TYPE_CHECKING

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

from components import delivery, widgets
from components.gate.downloads import Downloads
from components.gate.hosts import is_shared
from components.gate.middleware import Gate
from core.base.refusal import Refusal
from core.workspace import audit
from core.workspace.settings import read_settings

if TYPE_CHECKING:
    from core.workspace.store import Store

_settings, _downloads = read_settings(), Downloads()


def main() -> None:
    _loading.join()
    from components import shell

    shell.show()


def _load() -> None:
    from components import services, shell  # noqa: F401
    from components.start import gallery, own_data, questions, recent  # noqa: F401

    # The pages will say what is wrong, and try again.
    with suppress(Refusal):
        services.store()


def _store() -> "Store":
    _loading.join()
    from components import services

    return services.store()


# The imports run while the browser fetches Streamlit's own scripts, rather than before the server listens.
_loading = Thread(target=_load)


@asynccontextmanager
async def _lifespan(app: st.App) -> AsyncIterator[None]:
    if is_shared(_settings) or _settings.audit_log:
        audit.start(_settings)
    if is_shared(_settings) and not _settings.has_sign_in:
        logging.warning(
            "There is no sign-in, so each browser has studies of its own. If only you can reach this server, "
            "WHYFORE_SINGLE_USER=1 opens the local user's."
        )
    _downloads.install()
    delivery.install()
    widgets.install()
    _loading.start()
    try:
        yield
    finally:
        _loading.join()
        from components import services

        services.jobs().shut_down()


def _script(name: str, package: str, path: str) -> Route:
    """Serves a script that a Python package ships, so that nothing is fetched from another site."""

    def serve(request: Request) -> FileResponse:
        return FileResponse(str(distribution(package).locate_file(path)), media_type="text/javascript")

    # Our routes do not get Streamlit's base path, hence the open prefix.
    return Route(f"/{{prefix:path}}{name}", serve)


_ROUTES = [
    _script("vis-network.js", "pyvis", "pyvis/lib/vis-9.1.2/vis-network.min.js"),
    _script("report-charts.js", "plotly", "plotly/package_data/plotly.min.js"),
]
app = st.App(main, lifespan=_lifespan, routes=_ROUTES, middleware=[Middleware(Gate, _settings, _store, _downloads)])
