"""Running the tasks from threads of the web process, where there is no Redis."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from typing import Any

from django.db import close_old_connections

from annotation.background import nudges
from annotation.tasks.job_processes import JobProcesses
from annotation.tasks.tasks import TASKS

SWEEP_SECONDS = 2
# Each task has threads of its own, so that a long job never holds up verdicts.
THREADS = {"run_job": 2}

logger = logging.getLogger(__name__)


class Lane:
    """A queue for one task, in which equal calls are merged."""

    def __init__(self, name: str, task: Callable[..., None]) -> None:
        self.name, self.task = name, task
        self.calls: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
        self.queued: set[tuple[Any, ...]] = set()
        for _ in range(THREADS.get(name, 1)):
            threading.Thread(target=self._work, name=name, daemon=True).start()

    def put(self, *arguments: Any) -> None:
        if arguments not in self.queued:
            self.queued.add(arguments)
            self.calls.put(arguments)

    def _work(self) -> None:
        while True:
            arguments = self.calls.get()
            self.queued.discard(arguments)
            try:
                close_old_connections()
                self.task(*arguments)
            except Exception:
                logger.exception("The task %s%s failed", self.name, arguments)


def start() -> None:
    processes = JobProcesses()
    lanes = {name: Lane(name, task) for name, task in (TASKS | {"run_job": processes.run}).items()}
    nudges.deliver_locally(lambda task, pk: lanes[task].put(pk))

    def keep_sweeping() -> None:
        while True:
            lanes["sweep"].put()
            processes.end_idle()
            time.sleep(SWEEP_SECONDS)

    threading.Thread(target=keep_sweeping, name="sweep-timer", daemon=True).start()
