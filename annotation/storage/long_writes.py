"""Imports, launches and deletions: all or nothing, without keeping workers from SQLite's one write lock.

On PostgreSQL a long write is a transaction. On SQLite each of its statements commits by itself, and a journal
hides the new rows until the end, or takes everything back after an error or a crash.

On SQLite, changes to older rows show at once, so make them in the last step. A dry run works on a temporary
copy of the database. A backup waits for the long write that is under way. Taking the lock of a
study that has workers begins the last step, so keep what follows short.
"""

import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, cast

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction

from annotation.errors import ConflictError, NotFoundError
from annotation.models import Study
from annotation.storage.sqlite3 import journal
from annotation.storage.sqlite3.base import POLL_SECONDS, DatabaseWrapper
from annotation.storage.waiting import BUSY, waiting

STRETCH_SECONDS = 0.05  # of writing, before others get a turn
LONGEST_REST = 0.5
SILENT_WAIT = 5  # seconds
JUST_DELETED = "The study has just been deleted."

logger = logging.getLogger(__name__)

_WRITE = re.compile(r'\s*(?:INSERT(?: OR \w+)? INTO|UPDATE|DELETE FROM)\s+"?(\w+)')


@contextmanager
def long_write(dry_run: bool = False) -> Iterator[None]:
    """Use it like `atomic`, outside any transaction. A dry run does all the work and keeps none of it.

    Give no statement more than a few thousand rows, and read an `iterator()` to its end before writing.
    A nested `atomic` holds the write lock while it lasts. Long writes take turns.
    """
    if _current() and not dry_run:
        yield
    elif connection.vendor != "sqlite" or connection.in_atomic_block:
        with transaction.atomic():
            _refuse_if_busy()
            yield
            if dry_run:
                transaction.set_rollback(True)
    elif dry_run:
        with _on_a_copy(), transaction.atomic():
            _database().end()  # The copy has a write lock of its own, so other threads need not wait.
            _database().connection.execute("BEGIN")
            yield
            transaction.set_rollback(True)
    else:
        with alone(), _journalled():
            yield


def last_step() -> None:
    """Make the rest of this long write one transaction. Call it before changing rows that workers use."""
    if writer := _current():
        writer.begin_last_step()


def in_steps() -> bool:
    """Whether this is a long write whose statements commit one by one."""
    return (writer := _current()) is not None and not writer.ending


def hold_study(pk: int) -> None:
    """Keep others from taking a study's lock until this long write ends."""
    if writer := _current():
        writer.hold_study(pk)


def is_held(study: int) -> bool:
    """Whether someone else's long write holds the study with this key."""
    return _others_are_writing() and journal.holds_study(_database().connection, study)


def wait_for_study(study: int) -> None:
    """Until no other long write holds the study with this key."""
    if not is_held(study):
        return
    if connection.in_atomic_block:
        raise ConflictError(BUSY)
    with waiting():
        while is_held(study):
            time.sleep(0.2)
            take_back_abandoned()
    if not Study.objects.filter(pk=study).exists():
        raise NotFoundError(JUST_DELETED)


@contextmanager
def alone() -> Iterator[None]:
    """Wait until no long write is under way, and let none begin."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        _refuse_if_busy()
        yield
        return
    with _turn():
        journal.create(_database().connection)
        _take_back()
        yield


def take_back_abandoned() -> None:
    """Undo a long write whose process died."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    database = _database()
    if journal.is_marked(database.mark) or journal.has_entries(database.connection):
        try:
            with _turn_lock().acquire(timeout=0):
                _take_back()
        except TimeoutError:
            pass  # It is alive.


class Pace:
    """For a loop of writes. SQLite has no queue for its lock, so whoever never pauses keeps it."""

    def __init__(self) -> None:
        self._since, self._owed, self._seen = time.monotonic(), 0.0, None

    def make_way(self, held: float | None = None) -> None:
        """Leave the lock free for a moment now and then or, while others are writing, half of the time.

        `held` is for how many seconds it was taken since the last call, if not throughout.
        """
        if connection.vendor != "sqlite":
            return
        passed, database = time.monotonic() - self._since, connection.connection
        self._owed = max(self._owed + (passed if held is None else held - (passed - held)), 0)
        if self._owed > STRETCH_SECONDS and not database.in_transaction:
            time.sleep(2 * POLL_SECONDS)
            before, self._seen = self._seen, database.execute("PRAGMA data_version").fetchall()
            if before not in (None, self._seen):
                time.sleep(min(self._owed, LONGEST_REST))
            self._owed = 0
        self._since = time.monotonic()


class _Writer:
    """Stands between Django and the connection of a long write."""

    def __init__(self, database: DatabaseWrapper) -> None:
        self.database, self.raw, self.pace = database, database.connection, Pace()
        self.watched: set[str] = set()
        self.held: set[int] = set()
        self.savepoints = 0
        self.started = self.last_took = 0.0
        self.ending = False
        (self.synchronous,) = self.raw.execute("PRAGMA synchronous").fetchone()

    def __call__(self, execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
        if self.ending:
            return execute(sql, params, many, context)
        if sql.startswith(("SAVEPOINT", "RELEASE", "ROLLBACK")):
            return self._nest(sql, lambda: execute(sql, params, many, context))
        if not (write := _WRITE.match(sql)):
            return execute(sql, params, many, context)
        if write[1] not in self.watched:
            journal.watch(self.raw, write[1])
            self.watched.add(write[1])
        if self.savepoints:
            return execute(sql, params, many, context)
        if not many:
            self._start()
            result = execute(sql, params, many, context)
            self._stop()
            return result
        rows = iter(params)
        while chunk := list(islice(rows, journal.ROWS_AT_ONCE)):
            self._start()
            self.database.begin()
            execute(sql, chunk, many, context)
            self.database.end()
            self._stop()
        return None

    def _nest(self, sql: str, execute: Callable[[], Any]) -> Any:
        """A nested `atomic` is a real, short transaction."""
        if sql.startswith("SAVEPOINT"):
            if not self.savepoints:
                self._start()
                self.database.begin()
            self.savepoints += 1
        result = execute()
        if sql.startswith("ROLLBACK"):  # which takes triggers back too
            self.watched = journal.watched(self.raw)
        elif sql.startswith("RELEASE"):
            self.savepoints -= 1
            if not self.savepoints:
                self.database.end()
                self._stop()
        return result

    def _start(self) -> None:
        self.pace.make_way(self.last_took)
        self.started = time.monotonic()

    def _stop(self) -> None:
        self.last_took = time.monotonic() - self.started

    def hold_study(self, pk: int) -> None:
        if pk not in self.held:
            journal.hold_study(self.raw, pk)
            self.held.add(pk)

    def begin_last_step(self) -> None:
        if not self.ending and not self.savepoints:
            self.raw.execute(f"PRAGMA synchronous = {self.synchronous}")
            self.database.begin()
            journal.stop_watching(self.raw)  # A rollback takes this step back.
        self.ending = True


@contextmanager
def _journalled() -> Iterator[None]:
    database = _database()
    writer, raw = _Writer(database), database.connection
    Path(database.mark).touch()
    database.hides_unfinished = False
    try:
        # Only the last commit has to outlive a power cut, and it takes the earlier ones to the disk.
        raw.execute(f"PRAGMA synchronous = {min(writer.synchronous, 1)}")
        with transaction.atomic(), database.execute_wrapper(writer):
            database.end()
            yield
            writer.begin_last_step()
            journal.finish(raw)
    finally:
        database.hides_unfinished = True
        if database.connection is raw:
            journal.stop_watching(raw)
            raw.execute(f"PRAGMA synchronous = {writer.synchronous}")
        _take_back()


def _take_back() -> None:
    """Empty the journal, undoing its write unless that is finished. The caller has the turn."""
    database, pace = _database(), Pace()
    if journal.has_entries(database.connection):
        Path(database.mark).touch()
        with database.constraint_checks_disabled():
            database.begin()
            try:
                for _ in journal.undoing(database.connection):
                    database.end()
                    pace.make_way()
                    database.begin()
                database.end()
            finally:
                database.end(keep=False)
    Path(database.mark).unlink(missing_ok=True)


@contextmanager
def _on_a_copy() -> Iterator[None]:
    """Point this thread at a private copy of the database, in a temporary file that has no name."""
    database = _database()
    original = database.connection
    with closing(database.get_new_connection(database.get_connection_params() | {"database": ""})) as copy:
        copy.isolation_level = None
        with alone():
            original.backup(copy)
        database.connection, database.hides_unfinished = copy, False
        try:
            yield
        finally:
            database.connection, database.hides_unfinished = original, True


@contextmanager
def _turn() -> Iterator[None]:
    lock = _turn_lock()
    try:
        taken = lock.acquire(timeout=0)
    except TimeoutError:
        with waiting():
            try:
                taken = lock.acquire(timeout=SILENT_WAIT)
            except TimeoutError:
                logger.warning("Waiting for an import, a launch or a deletion that is under way elsewhere.")
                taken = lock.acquire()
    with taken:
        yield


def _turn_lock() -> Any:
    """A lock that the operating system frees when its process dies."""
    from filelock import FileLock  # noqa: PLC0415 - slow to load

    return FileLock(f"{_database().mark}.lock")


def _refuse_if_busy() -> None:
    """Waiting is no use inside a transaction, since the other write needs its lock."""
    if _others_are_writing():
        raise ConflictError(BUSY)


def _others_are_writing() -> bool:
    if connection.vendor != "sqlite":
        return False
    database = _database()
    return database.hides_unfinished and journal.is_marked(database.mark)


def _current() -> _Writer | None:
    return next((each for each in connection.execute_wrappers if isinstance(each, _Writer)), None)


def _database() -> DatabaseWrapper:
    connection.ensure_connection()
    return cast(DatabaseWrapper, connections[DEFAULT_DB_ALIAS])
