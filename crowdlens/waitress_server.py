"""The web server of the laptop: waitress, which also says when a request arrived."""

import socket
from typing import Any

from waitress.channel import HTTPChannel
from waitress.server import create_server
from waitress.task import WSGITask

from annotation.worker_api.base import ARRIVED

SENT_BY_ITS_THREAD = 256_000  # bytes


class _Task(WSGITask):
    def get_environment(self) -> Any:
        """A request may have waited for a thread. Nothing more is read from its channel meanwhile."""
        environ: Any = super().get_environment()
        environ.setdefault(ARRIVED, self.channel.last_activity)
        return environ

    def write(self, data: bytes) -> None:
        """Django leaves it to the server to drop the body of a reply to HEAD, and waitress to Django."""
        super().write(b"" if self.request.command == "HEAD" else data)


class _Channel(HTTPChannel):
    task_class = _Task

    def writable(self) -> bool:
        """Or the main loop would spin for as long as a request's own thread is sending a short reply."""
        if self.requests and self.total_outbufs_len < SENT_BY_ITS_THREAD and not self.will_close:
            return False
        return bool(super().writable())


def serve(application: Any, listener: socket.socket, **options: Any) -> None:
    server: Any = create_server(application, sockets=[listener], **options)
    server.channel_class = _Channel
    server.run()
