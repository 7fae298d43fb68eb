"""Serving the site: one threaded process on SQLite, several on PostgreSQL."""

import gc
import logging
import os
import socket
import sys
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, connections
from django.urls import get_resolver

from annotation.background import nudges
from annotation.errors import UserError
from annotation.tasks import local_tasks
from annotation.web.links import remember_address
from crowdlens import waitress_server
from crowdlens.middleware import LARGEST_UPLOAD

THREADS = 4
MOST_CONNECTIONS = 900
FILES_PER_CONNECTION = 2  # its socket, and a file that it is sending or receiving
OTHER_FILES = 100  # each thread's database, and whatever a job opens

logger = logging.getLogger(__name__)


def add_address_flags(parser: ArgumentParser) -> None:
    host, port = os.environ.get("CROWDLENS_HOST") or "127.0.0.1", os.environ.get("CROWDLENS_PORT") or "8000"
    parser.add_argument("--host", default=host, help="default: this machine only")
    parser.add_argument("--port", type=int, default=port, help="default: 8000")


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A listening socket and the site's address. Connections queue on it until `serve` is called."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise UserError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another with --port."
        ) from error
    name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    settings.ALLOWED_HOSTS.append(name)
    if host in ("0.0.0.0", "::") and not (settings.CROWDLENS_URL or settings.DATABASE_URL):
        settings.ALLOWED_HOSTS.extend(_names_on_a_local_network())
    address = f"http://{name}:{listener.getsockname()[1]}"
    remember_address(address)
    return listener, settings.CROWDLENS_URL or address


def _names_on_a_local_network() -> list[str]:
    """A laptop's own name, and any IPv4 address. No stranger's domain can end in a number."""
    own = socket.gethostname()
    return [own, f"{own.partition('.')[0]}.local", *(f".{last}" for last in range(256))]


def connection_limit() -> int:
    """The connections that this process can hold, once it has asked for more than macOS's 256 files."""
    if sys.platform == "win32":
        return 500  # its select() takes 512 sockets
    import resource  # noqa: PLC0415 - there is none on Windows

    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = FILES_PER_CONNECTION * MOST_CONNECTIONS + OTHER_FILES
    if allowed == resource.RLIM_INFINITY or allowed >= wanted:
        return MOST_CONNECTIONS
    raised = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, most))
        allowed = raised
    limit = max((allowed - OTHER_FILES) // FILES_PER_CONNECTION, THREADS * 2)
    if limit < MOST_CONNECTIONS:
        logger.warning(
            f"Only {allowed} open files are allowed, so connections beyond {limit} must wait. "
            f"Raise the hard limit to {wanted} (ulimit -Hn) before a crowd comes."
        )
    return limit


def serve(listener: socket.socket, processes: int = 2) -> None:
    application = get_wsgi_application()
    get_resolver().url_patterns  # noqa: B018 - loads the views and every kind now, once for all processes
    limit = connection_limit()
    if connection.vendor == "postgresql" and sys.platform != "win32":
        _serve_with_gunicorn(application, listener, processes, limit)
    else:
        gc.freeze()  # or every full collection would go through all that was imported
        _start_tasks()
        waitress_server.serve(
            application,
            listener,
            threads=THREADS,
            connection_limit=limit,
            # Where connections are scarce, an idle one soon makes room.
            channel_timeout=120 if limit == MOST_CONNECTIONS else 5,
            cleanup_interval=1,
            asyncore_use_poll=True,
            clear_untrusted_proxy_headers=False,
            max_request_body_size=LARGEST_UPLOAD,
        )


def _start_tasks() -> None:
    if not settings.REDIS_URL:
        local_tasks.start()


def _serve_with_gunicorn(application: Any, listener: socket.socket, processes: int, limit: int) -> None:
    from crowdlens import gunicorn_server  # noqa: PLC0415 - there is no gunicorn on Windows

    connections.close_all()  # a connection must not be shared by the forked processes
    nudges.prepare()
    gc.freeze()  # or the collector would touch, and so copy, all the memory that they share
    gunicorn_server.serve(
        application,
        bind=f"fd://{listener.detach()}",
        workers=processes,
        threads=THREADS,
        worker_connections=limit,
        keepalive=75,
        graceful_timeout=10,
        loglevel="warning",
        control_socket_disable=True,
        post_worker_init=lambda worker: _start_tasks(),
    )
