"""Waiting for a long write, without using up the few threads that also serve the workers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.signals import request_finished, request_started
from django.dispatch import receiver

from annotation.errors import ConflictError

BUSY = "An import, a launch or a deletion is under way. Try again when it is done."
PATIENCE_SECONDS = 0.25

_thread = threading.local()
_waiting_request = threading.Lock()


@receiver([request_started, request_finished])
def _note_request(signal: Any, **_: Any) -> None:
    _thread.serves_request = signal is request_started


@contextmanager
def waiting() -> Iterator[None]:
    """Jobs and commands may all wait. One request may too, and any further one is refused."""
    if not getattr(_thread, "serves_request", False):
        yield
        return
    if not _waiting_request.acquire(timeout=PATIENCE_SECONDS):
        raise ConflictError(BUSY)
    try:
        yield
    finally:
        _waiting_request.release()
