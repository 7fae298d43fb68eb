"""The web server on PostgreSQL: gunicorn, which also says when a request arrived. Windows has none."""

import threading
import time
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.workers import gthread

from annotation.worker_api.base import ARRIVED

_thread = threading.local()


class _Worker(gthread.ThreadWorker):
    def enqueue_req(self, conn: Any) -> None:
        conn.arrived = time.time()
        super().enqueue_req(conn)

    def handle(self, conn: Any) -> Any:
        if not conn.initialized and not conn.wait_for_data(0):
            return gthread._DEFER  # Opened ahead of its request, it is queued again when that comes.
        _thread.arrived = conn.arrived
        return super().handle(conn)


def serve(application: Any, **options: Any) -> None:
    def with_arrival(environ: dict[str, Any], start_response: Any) -> Any:
        environ[ARRIVED] = _thread.arrived
        return application(environ, start_response)

    class Server(BaseApplication):
        def load_config(self) -> None:
            for name, value in (options | {"worker_class": _Worker}).items():
                self.cfg.set(name, value)

        def load(self) -> Any:
            return with_arrival

    Server().run()
