"""Jobs run beside the web process where there is no Celery.

On one of its threads, a job would keep the interpreter from workers' requests during each long call, keep its
memory afterwards, and take the server with it if it ran out.
"""

import logging
import multiprocessing
import os
import signal
import threading
import time
from multiprocessing.connection import Connection

import django
from django.db import close_old_connections

IDLE_SECONDS = 120  # for which a process waits for another job, with its libraries loaded

logger = logging.getLogger(__name__)


class _Process:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # A fork would inherit locks that other threads hold.
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,), name="job", daemon=True)
        self.process.start()
        theirs.close()
        self.idle_since = time.monotonic()

    def run(self, job: int) -> bool:
        """False if the process died."""
        try:
            self.pipe.send(job)
            self.pipe.recv()
        except (EOFError, OSError):
            return False
        self.idle_since = time.monotonic()
        return True

    def end(self) -> None:
        self.pipe.close()
        self.process.join()


class JobProcesses:
    """One for each thread that is calling `run`, started on first need."""

    def __init__(self) -> None:
        self._idle: list[_Process] = []
        self._running: set[int] = set()
        self._lock = threading.Lock()

    def run(self, job: int) -> None:
        with self._lock:
            if job in self._running:  # Its heartbeat is late, as after a laptop's sleep.
                return
            process = self._idle.pop() if self._idle else _Process()
            self._running.add(job)
        survived = process.run(job)
        with self._lock:
            self._running.remove(job)
            if survived:
                self._idle.append(process)
        if not survived:
            process.end()
            logger.error("The process of job %s ended with code %s.", job, process.process.exitcode)

    def end_idle(self) -> None:
        with self._lock:
            since = time.monotonic() - IDLE_SECONDS
            tired = [each for each in self._idle if each.idle_since < since]
            self._idle = [each for each in self._idle if each not in tired]
        for process in tired:
            process.end()


def _serve(pipe: Connection) -> None:
    """What a job leaves for other tasks is found by the web process's sweep."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, and this ends with it.
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    django.setup()
    from annotation.background import jobs  # noqa: PLC0415 - needs the apps loaded

    try:
        while True:
            job = pipe.recv()
            close_old_connections()
            jobs.run(job)
            pipe.send(job)
    except EOFError:
        pass


def _end_with_the_server() -> None:
    server = multiprocessing.parent_process()
    assert server
    server.join()
    os._exit(1)
