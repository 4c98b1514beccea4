"""Dask's dashboard behind a secret link, and a page added to it. These run on the scheduler.

All use of the dashboard's internals is in this file.
"""

import secrets
import socket
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from distributed import Scheduler
from distributed.http import get_handlers
from distributed.http.routing import RoutingApplication
from distributed.utils import import_term
from tornado import httputil, web
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop
from tornado.routing import Router

from gq_dist.runtime.nodes.driver import PAGE
from gq_dist.runtime.nodes.network import LOOPBACK

_ROUTES = [
    "distributed.http.scheduler.info",
    "distributed.http.scheduler.json",
    "distributed.http.statics",
]


def serve_dashboard(port: int, dask_scheduler: Scheduler) -> tuple[str, int, str]:
    """Listen on `port`, or a free one if it is taken. Returns the machine, port and secret path."""
    try:
        listening = socket.create_server((LOOPBACK, port))
    except OSError:
        listening = socket.create_server((LOOPBACK, 0))
    listening.setblocking(False)
    gate = _Gate(dask_scheduler)
    server: Any = HTTPServer(gate)
    server.add_socket(listening)
    server.port = listening.getsockname()[1]
    dask_scheduler.http_server = server
    return socket.gethostname(), server.port, gate.prefix


def stop_http(dask_scheduler: Scheduler) -> None:
    """Close the port that a stock scheduler opens even with its dashboard off."""
    dask_scheduler.http_server.stop()


def add_page(scheduler: Any, builder: str) -> bool:
    """`builder` names a function of (scheduler, Bokeh document). False if there is no dashboard."""
    if not hasattr(scheduler, "http_server"):
        return False
    if isinstance(gate := scheduler.http_server.request_callback, _Gate):
        gate.when_built(partial(_add_page, scheduler, builder))
        return True
    return _add_page(scheduler, builder)


def _add_page(scheduler: Any, builder: str) -> bool:
    mounted = [app for app in scheduler.http_application.applications if hasattr(app, "app_paths")]
    if not mounted or any(f"/{PAGE}" in app.app_paths for app in mounted):
        return bool(mounted)
    from distributed.dashboard.components.scheduler import BOKEH_THEME, env
    from distributed.dashboard.core import BokehApplication

    def document(scheduler: Scheduler, extra: dict[str, Any], doc: Any) -> None:
        import_term(builder)(scheduler, doc)
        doc.template, doc.theme = env.get_template("simple.html"), BOKEH_THEME
        doc.template_variables.update(extra)

    # Dask's pages share one dictionary of variables, which holds the menu.
    status = mounted[0].applications["/status"].application.handlers[0]
    variables = status._func.args[1]
    variables["pages"].insert(0, PAGE)
    application = BokehApplication({f"/{PAGE}": document}, scheduler, mounted[0].prefix, variables)
    scheduler.http_application.add_application(application)
    application.initialize(IOLoop.current())
    application.start()
    return True


class _Gate(Router):
    """Passes on only requests whose path starts with the secret, websockets included.

    The secret is not a cookie, because a browser sends cookies to every port of a host, and on a
    shared machine those belong to other users.
    """

    def __init__(self, scheduler: Scheduler) -> None:
        self.prefix = f"/{secrets.token_hex(16)}"
        self._scheduler = scheduler
        self._refusal = web.Application(default_handler_class=_Refusal)
        self._additions: list[Callable[[], object]] = []

    def when_built(self, addition: Callable[[], object]) -> None:
        self._additions.append(addition)

    def find_handler(
        self, request: httputil.HTTPServerRequest, **kwargs: Any
    ) -> httputil.HTTPMessageDelegate | None:
        offered = request.path[: len(self.prefix)]
        if not secrets.compare_digest(offered.encode(), self.prefix.encode()):
            return self._refusal.find_handler(request, **kwargs)
        dashboard = self._dashboard
        while self._additions:
            self._additions.pop()()
        return dashboard.find_handler(request, **kwargs)

    @cached_property
    def _dashboard(self) -> web.Application:
        # Built on the first visit: Bokeh is slow to import and large, and most jobs go unwatched.
        from distributed.dashboard.scheduler import connect

        scheduler = self._scheduler
        application = RoutingApplication(get_handlers(scheduler, _ROUTES, self.prefix))
        scheduler.http_application = application
        connect(application, scheduler.http_server, scheduler, prefix=self.prefix)
        return application


class _Refusal(web.RequestHandler):
    def prepare(self) -> None:
        self.set_status(403)
        self.finish("Open the dashboard with the link that gq printed.\n")
