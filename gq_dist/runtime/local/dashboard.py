"""Dask's dashboard behind a secret link. All use of the dashboard's internals is in this file."""

import secrets
import socket
from functools import cached_property
from typing import Any

from distributed import Scheduler
from distributed.http import get_handlers
from distributed.http.routing import RoutingApplication
from tornado import httputil, web
from tornado.httpserver import HTTPServer
from tornado.routing import Router

_ROUTES = [
    "distributed.http.scheduler.info",
    "distributed.http.scheduler.json",
    "distributed.http.statics",
]


def serve_dashboard(scheduler: Scheduler, host: str, port: int) -> str:
    """Listen on `port`, or on a free one if it is taken, and return the link."""
    try:
        listening = socket.create_server((host, port))
    except OSError:
        listening = socket.create_server((host, 0))
    listening.setblocking(False)
    gate = _Gate(scheduler)
    server: Any = HTTPServer(gate)
    server.add_socket(listening)
    server.port = listening.getsockname()[1]
    scheduler.http_server = server
    return f"http://{host}:{server.port}{gate.prefix}/status"


class _Gate(Router):
    """Passes on only requests whose path starts with the secret, websockets included.

    The secret is not a cookie, because a browser sends cookies to every port of a host, and on a
    shared machine those belong to other users.
    """

    def __init__(self, scheduler: Scheduler) -> None:
        self.prefix = f"/{secrets.token_hex(16)}"
        self._scheduler = scheduler
        self._refusal = web.Application(default_handler_class=_Refusal)

    def find_handler(
        self, request: httputil.HTTPServerRequest, **kwargs: Any
    ) -> httputil.HTTPMessageDelegate | None:
        offered = request.path[: len(self.prefix)]
        allowed = secrets.compare_digest(offered.encode(), self.prefix.encode())
        return (self._dashboard if allowed else self._refusal).find_handler(request, **kwargs)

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
