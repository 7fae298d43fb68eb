"""Deleting a study: all of it or nothing, while the workers of other studies go on."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from annotation import access, privacy
from annotation.access import Role
from annotation.corpora import labels_from
from annotation.errors import ConflictError, InvalidFieldsError
from annotation.kinds import protocol_of
from annotation.lifecycle.corpus_labels import disown_labels
from annotation.models import LATE_ANSWER_LIMIT, Assignment, Item, Study, Version
from annotation.progress import Progress, silent
from annotation.storage import leftovers
from annotation.storage.database import delete_in_chunks, hold, scrub_files
from annotation.storage.long_writes import hold_study, last_step, long_write


def delete_study(
    study: Study,
    confirmation: str = "",
    actor: User | None = None,
    drop_labels: bool = False,
    progress: Progress = silent,
) -> None:
    """Collected answers go only if `confirmation` is the study's slug. Money owed or paid never goes.

    The labels that it gave its corpus stay, without its name, unless they are dropped.
    """
    access.require(actor, study, Role.OWNER)
    with long_write():
        hold_study(study.pk)  # even one that has workers, so that nothing is credited or erased meanwhile
        hold(study)
        with transaction.atomic():
            _refuse_if_needed(study, confirmation)
            if study.state != Study.State.DRAFT:
                # To its workers it is over, so none of them stores anything more.
                over = timezone.now() - LATE_ANSWER_LIMIT
                Study.objects.filter(pk=study.pk).update(state=Study.State.CLOSED, closed_at=over)
        for name, rows in {
            "highlights": Version.objects.filter(source__study=study),
            "slots": study.slots.all(),
            "answers": Assignment.objects.filter(item__study=study),
            "items": study.items.all(),
        }.items():
            progress(f"Deleting {name}", 0, None)
            delete_in_chunks(rows)
        last_step()
        if study.state != Study.State.DRAFT:
            if drop_labels:
                labels_from(study).update(label="", label_origin="")
            disown_labels(study, "a deleted study")
        people = list(study.participations.values_list("worker", flat=True))
        leftovers.forget_study(study)
        leftovers.forget_corpus(study.corpus, ["overlap"])
        study.derived_sources.all().delete()
        study.delete()
        privacy.delete_unused_workers(people)
    scrub_files()  # only now, since the journal held a copy of each row


def _refuse_if_needed(study: Study, confirmation: str) -> None:
    if study.answers.exists() and confirmation != study.slug:
        raise InvalidFieldsError({"confirmation": f"Type {study.slug} to delete its answers."})
    if study.ledger.exists() or study.payouts.exists():
        raise ConflictError(f"{study} has entries in the ledger, which is never deleted. Close it instead.")
    if protocol_of(study).recruiter.behaviour.is_recruiting(study):
        raise ConflictError(f"{study} is still live on its panel. Close it and review everyone first.")
    showing = Item.objects.filter(shows__version__answer__study=study).select_related("study")
    if shown := showing.first():
        raise ConflictError(f"{shown.study} shows highlights from {study}, so delete that study first.")
