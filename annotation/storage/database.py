"""Making the database ready, and the one lock that decisions about a study take."""

import math
import pkgutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection, transaction
from django.db.models import Model, QuerySet

from annotation.errors import NotFoundError
from annotation.models import Study
from annotation.storage import long_writes

T = TypeVar("T")

MIGRATION_LOCK = 0x43726F7764  # any number that no other program on the database uses
# Workers' answers wait while SQLite's file is rewritten, so a larger one than this many bytes is not.
REWRITTEN_UP_TO = 100_000_000
REWRITTEN_UNNOTICED = 20_000_000  # in well under a second


def prepare_database() -> None:
    """Apply missing migrations. Processes that start together take turns."""
    long_writes.take_back_abandoned()
    if _is_migrated():
        return
    with _migration_lock():
        if not _is_migrated():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
            scrub_files(up_to=math.inf)


def _is_migrated() -> bool:
    """By the names of the migrations' files, since importing them would slow down every command."""
    wanted = {
        (app.label, module.name)
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path, "migrations"))])
    }
    if "django_migrations" not in connection.introspection.table_names():
        return False
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        return wanted <= set(cursor.fetchall())


@contextmanager
def _migration_lock() -> Iterator[None]:
    if connection.vendor != "postgresql":
        from filelock import FileLock  # noqa: PLC0415 - slow to load, and needed only to migrate

        with FileLock(settings.CROWDLENS_HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])


@contextmanager
def locked(study: Study) -> Iterator[None]:
    """A transaction that holds the study's lock, with `study` read afresh. It may be nested.

    Locks are taken in the order study, participation, slot, assignment. Workers' requests start at the
    participation, and this lock does not block their foreign keys, so they never wait for it.

    Within a long write, taking the lock of a study that has workers begins the last step.
    """
    if long_writes.in_steps():
        hold(study)
        if not _has_workers(study):
            yield
            return
        long_writes.last_step()
    while True:
        with transaction.atomic():
            if not long_writes.is_held(study.pk):
                _lock(study)
                yield
                return
        long_writes.wait_for_study(study.pk)


def _lock(study: Study) -> None:
    try:
        study.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))
    except Study.DoesNotExist as error:
        raise NotFoundError(long_writes.JUST_DELETED) from error


def hold(study: Study) -> None:
    """Begin a long write about a study, which is read afresh and locked until the write ends.

    On SQLite a study that has workers stays free, so only add rows to it until you take `locked(study)`.
    """
    if not long_writes.in_steps():
        with locked(study):
            return
    if study.state == Study.State.DRAFT:  # It may have been launched while this write waited for its turn.
        study.refresh_from_db()
    if not _has_workers(study):
        long_writes.hold_study(study.pk)
    study.refresh_from_db()


def _has_workers(study: Study) -> bool:
    return not study.imported and study.state != Study.State.DRAFT


def scrub_files(up_to: float = REWRITTEN_UP_TO) -> None:
    """Once this transaction commits, clear what it deleted out of SQLite's file and write-ahead log."""
    if connection.vendor == "sqlite":
        transaction.on_commit(partial(_scrub, up_to))


def _scrub(up_to: float) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()")
        # secure_delete zeroes a row where it is, but may miss a copy from before its page was split.
        if cursor.fetchall()[0][0] <= up_to:
            with suppress(OperationalError):  # the write lock was not to be had; the deletion itself stands
                cursor.execute("VACUUM")
    empty_write_ahead_log(patience_seconds=2)


def empty_write_ahead_log(patience_seconds: int = 0) -> None:
    """It holds old copies of pages. A reader, such as a backup, can prevent this, so the sweep tries too."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        # Truncating takes the write lock, so it neither does the copying nor waits for a reader.
        cursor.execute("PRAGMA busy_timeout = 0")
        deadline = time.monotonic() + patience_seconds
        try:
            while True:
                cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
                [(busy, _, _)] = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
                if not busy or time.monotonic() >= deadline:
                    return
                time.sleep(0.01)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")


def refresh_statistics(*models: type[Model]) -> None:
    """After a bulk write, or PostgreSQL would plan joins for tables that it still takes to be empty."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {', '.join(model._meta.db_table for model in models)}")


def compress_quickly() -> None:
    """For the rest of this transaction. PostgreSQL's default compression takes half of an import's time."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT set_config(name, 'lz4', true) FROM pg_settings"
                " WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"
            )


def delete_in_chunks(rows: QuerySet[Any]) -> None:
    """Django loads all that a deletion cascades to. In a long write, each chunk is a step."""
    for keys in chunked(list(rows.values_list("pk", flat=True))):
        with transaction.atomic():
            rows.model._base_manager.filter(pk__in=keys).only("pk").delete()


def chunked(values: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Lists short enough for one SQL statement."""
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk
