"""Slow work as rows: started, claimed by one runner, kept alive by a heartbeat, retried and given up."""

import logging
import threading
from datetime import timedelta
from typing import Any, ClassVar

from django.conf import settings
from django.contrib.auth.models import User
from django.db import DatabaseError, close_old_connections, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from annotation import access, wording
from annotation.arguments import Arguments
from annotation.background import nudges
from annotation.errors import ConflictError, ForbiddenError, NotFoundError, UserError
from annotation.models import Corpus, Job, Study
from annotation.progress import Progress, silent
from annotation.storage import leftovers

ATTEMPTS = 3
HEARTBEAT_SECONDS = 1
ABANDONED_AFTER = timedelta(seconds=30)
FROM_FORM = "from_form"  # among the arguments of a job whose messages are to name fields, not flags
FROM_PYTHON = "from_python"  # likewise, for the client's keywords

logger = logging.getLogger(__name__)


class JobArguments(Arguments):
    """What a caller says about a job, apart from its subject: the study or corpus it acts on."""

    kind: ClassVar[str]  # a key of the CROWDLENS_JOBS setting

    def title(self, subject: Any) -> str:
        raise NotImplementedError

    def check(self, subject: Any, actor: User | None) -> None:
        """Refuse what the actor may not name, and what is sure to fail, before a job is stored."""

    def to_store(self, actor: User | None) -> dict[str, Any]:
        return self.as_json()


def queue(
    arguments: JobArguments,
    subject: Study | Corpus | None = None,
    owner: User | None = None,
    origin: dict[str, Any] | None = None,
) -> Job:
    """Check a job and queue it. `origin` is the form to lead back to if the job fails."""
    arguments.check(subject, owner)
    stored = _stored(arguments, subject, owner)
    if origin:
        stored["origin"] = origin
    study = subject if isinstance(subject, Study) else None
    return start(arguments.kind, arguments.title(subject), stored, owner, study)


def run_here(arguments: JobArguments, subject: Study | Corpus, progress: Progress = silent) -> Any:
    """Check a job and run it in this process, for a command."""
    arguments.check(subject, None)
    study = subject if isinstance(subject, Study) else None
    stored = _stored(arguments, subject, None)
    return run_now(arguments.kind, arguments.title(subject), stored, study=study, progress=progress)


def _stored(arguments: JobArguments, subject: Study | Corpus | None, actor: User | None) -> dict[str, Any]:
    stored = arguments.to_store(actor)
    if isinstance(subject, Corpus):
        stored["corpus"] = subject.name
    return stored


def _with_wording(arguments: dict[str, Any]) -> dict[str, Any]:
    """Note how the caller words its messages, since the runner is another thread or process."""
    stored = {name: value for name, value in arguments.items() if name not in (FROM_FORM, FROM_PYTHON)}
    if wording.for_forms():
        stored[FROM_FORM] = True
    elif wording.for_python():
        stored[FROM_PYTHON] = True
    return stored


def _wording_of(job: Job) -> wording.Wording:
    if job.arguments.get(FROM_FORM):
        return import_string(settings.CROWDLENS_FORM_WORDING)()
    return wording.PYTHON if job.arguments.get(FROM_PYTHON) else wording.COMMAND_LINE


def start(
    kind: str, title: str, arguments: dict[str, Any], owner: User | None = None, study: Study | None = None
) -> Job:
    """Store a job's row, and wake a runner."""
    job = Job(kind=kind, title=title[:300], arguments=_with_wording(arguments), owner=owner, study=study)
    _require_access(owner, job)
    job.save()
    nudges.send("run_job", job.pk)
    return job


def run_now(
    kind: str,
    title: str,
    arguments: dict[str, Any],
    owner: User | None = None,
    study: Study | None = None,
    progress: Progress = silent,
) -> Any:
    """Store a job's row and run it at once. Returns its result, or raises what it raised."""
    job = Job.objects.create(
        kind=kind,
        title=title[:300],
        arguments=_with_wording(arguments),
        owner=owner,
        study=study,
        state=Job.State.RUNNING,
        attempts=ATTEMPTS,  # no automatic retry: the person at the terminal decides
        due_at=timezone.now() + ABANDONED_AFTER,
    )
    return _execute(job, progress)


def run_again(job: Job, actor: User | None = None) -> None:
    """It runs for whoever repeats it, since the one who began it may have left the study."""
    if not access.may_run(actor, job):
        raise NotFoundError("There is no such job.")
    if leftovers.RECORDS_DROPPED in job.arguments and job.state == Job.State.FAILED:
        raise ConflictError("This job's records are no longer kept. Send them again.")
    owner = actor if job.study and actor else job.owner
    fresh = {"attempts": 0, "error": "", "step": "", "done": 0, "total": None, "finished_at": None}
    failed = Job.objects.filter(pk=job.pk, state=Job.State.FAILED)
    with transaction.atomic():
        if not failed.update(state=Job.State.PENDING, due_at=timezone.now(), owner=owner, **fresh):
            raise ConflictError("Only a job that has failed can be run again.")
        job.refresh_from_db()
        job.arguments = _with_wording(job.arguments)
        job.save(update_fields=["arguments"])
    nudges.send("run_job", job.pk)


def due() -> QuerySet[Job]:
    """Those that wait to start, and those whose runner has gone silent."""
    return Job.objects.filter(finished_at=None, due_at__lte=timezone.now())


def run(pk: int) -> None:
    """Run a job if it is due and nobody else gets to it first."""
    stopped = "The process that ran it stopped before it was done."
    due().filter(pk=pk, attempts__gte=ATTEMPTS).update(
        state=Job.State.FAILED, error=stopped, finished_at=timezone.now()
    )
    claim = {
        "state": Job.State.RUNNING,
        "attempts": F("attempts") + 1,
        "due_at": timezone.now() + ABANDONED_AFTER,
    }
    if due().filter(pk=pk).update(**claim):
        try:
            _execute(Job.objects.get(pk=pk), silent)
        except UserError:
            pass  # the job's row tells the user
        except Exception:
            logger.exception("Job %s failed", pk)


def _execute(job: Job, watcher: Progress) -> Any:
    live: dict[str, Any] = {}

    def progress(step: str, done: int, total: int | None = None) -> None:
        live.update(step=step[:300], done=done, total=total)
        watcher(step, done, total)

    finished = threading.Event()
    threading.Thread(target=_beat, args=(job.pk, live, finished), name="heartbeat", daemon=True).start()
    row = Job.objects.filter(pk=job.pk)
    try:
        _require_access(job.owner, job)
        with wording.using(_wording_of(job)):
            result = import_string(settings.CROWDLENS_JOBS[job.kind])(job, progress)
        with transaction.atomic():
            row.update(state=Job.State.DONE, result=result, error="", finished_at=timezone.now(), **live)
            leftovers.after_job(job)
        return result
    except BaseException as error:
        if isinstance(error, DatabaseError) and not connection.in_atomic_block:
            close_old_connections()
        row.update(**_after_failure(job, error))
        leftovers.after_job(job)
        raise
    finally:
        finished.set()


def _require_access(user: User | None, job: Job) -> None:
    if access.may_run(user, job):
        return
    if user and not job.study and not access.may_use_names(user, job):
        raise ConflictError(access.NAME_TAKEN)
    raise ForbiddenError(f"{user} does not have the role that this job needs.")


def _after_failure(job: Job, error: BaseException) -> dict[str, Any]:
    now = timezone.now()
    if isinstance(error, UserError):
        return {"state": Job.State.FAILED, "error": str(error), "finished_at": now}
    message = f"It stopped on an unexpected error ({type(error).__name__}). The server's log has the details."
    if not isinstance(error, Exception):
        message = "It was interrupted."
    if job.attempts >= ATTEMPTS:
        return {"state": Job.State.FAILED, "error": message, "finished_at": now}
    return {"state": Job.State.PENDING, "error": message, "due_at": now + timedelta(seconds=2**job.attempts)}


def _beat(pk: int, live: dict[str, Any], finished: threading.Event) -> None:
    """On a connection of its own, so that progress shows while the job's transaction is still open."""
    while not finished.wait(HEARTBEAT_SECONDS):
        try:
            alive = Job.objects.filter(pk=pk, state=Job.State.RUNNING)
            alive.update(due_at=timezone.now() + ABANDONED_AFTER, **dict(live))
        except DatabaseError:
            connection.close()
    connection.close()
