"""Storing what workers send. The caller holds the participation's lock, and saves it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from annotation import slots
from annotation.background import nudges
from annotation.errors import ConflictError, ForbiddenError, InvalidFieldsError, NotFoundError, UserError
from annotation.kinds import protocol_of
from annotation.models import Answer, Assignment, Participation, Purpose, Slot, Study, Verdict
from annotation.protocol.base import Content, Protocol
from annotation.protocol.questions import read_text
from annotation.quality import tallies
from annotation.storage import sql
from annotation.text.words import word_count
from annotation.work import extras
from annotation.work.assignments import protocol_for

LARGEST_ID = 2**63 - 1
_WITH_ITEM = sql.Joined(Assignment, *slots.ITEM, deferred=slots.NOT_SHOWN)


@dataclass(frozen=True)
class Receipt:
    new: bool  # False if this very answer was stored before
    hands_free: bool  # the worker is known to hold no other item
    feedback: dict[str, Any] | None = None


def assignment_of(participation: Participation, pk: int) -> Assignment:
    """Someone else's assignment looks like a missing one."""
    assignment = _WITH_ITEM.first(
        "id = %s AND participation_id = %s", [min(pk, LARGEST_ID), participation.pk]
    )
    if assignment is None:
        raise NotFoundError(_("You have no such assignment."))
    return assignment


def submit(
    participation: Participation,
    assignment: Assignment,
    given: object,
    seconds: float | None = None,
    arrived: datetime | None = None,
) -> Receipt:
    """Store an answer once. Only a simulation gives `seconds`; people are timed until it `arrived`."""
    content = protocol_for(participation).clean(assignment.item, given)
    if assignment.state == Assignment.State.SKIPPED:
        raise ConflictError(_("You skipped this item, so it cannot be answered."))
    if assignment.state == Assignment.State.ANSWERED:
        if content not in assignment.answers.values_list("content", flat=True):
            raise ConflictError(_("A different answer to this item is already stored."))
        return Receipt(
            new=False, hands_free=False, feedback=_feedback(protocol_for(participation), assignment, content)
        )

    now = arrived or timezone.now()
    _refuse_if_too_late(participation, assignment, now)
    placed = assignment.purpose != Purpose.WORK or slots.fill(assignment)
    answer = sql.creating(
        Answer,
        study_id=participation.study_id,
        assignment_id=assignment.pk,
        content=content,
        status=Answer.Status.PENDING if placed else Answer.Status.SURPLUS,
        seconds=max((now - (assignment.started_at or now)).total_seconds(), 0)
        if seconds is None
        else seconds,
        hidden_seconds=_hidden_seconds(given),
        words_shown=word_count(protocol_for(participation).as_shown(assignment.item).document.text),
        wording=_wording(participation, given),
        submitted_at=now,
    )
    sql.together(sql.updating(Assignment, {"id": assignment.pk}, state=Assignment.State.ANSWERED), answer)
    _count(participation, assignment, content)
    nudges.send("judge", participation.study_id)
    hands_free = assignment.state == Assignment.State.ACTIVE
    return Receipt(
        new=True, hands_free=hands_free, feedback=_feedback(protocol_for(participation), assignment, content)
    )


def skip(assignment: Assignment, note: object = None) -> None:
    """Reopen the slot, unpaid. The worker is not offered the item again."""
    refuse_if_over(assignment.item.study)
    if protocol_of(assignment.item.study).traits.phased:  # it would take a whole visit to fill the gap
        raise ConflictError(_("In this study, items cannot be skipped."))
    try:
        assignment.note = read_text(note) or assignment.note
    except UserError as error:
        raise InvalidFieldsError({"note": str(error)}) from error
    if assignment.state == Assignment.State.ANSWERED:
        raise ConflictError(_("You have answered this item, so it cannot be skipped."))
    slots.give_back(assignment, Assignment.State.SKIPPED)


def revise(participation: Participation, assignment: Assignment, given: object) -> Receipt:
    """Supersede the worker's last answer. The caller holds the study's lock too, having taken it first."""
    protocol = protocol_for(participation)
    if not protocol.allow_revision:
        raise ForbiddenError(_("This study does not allow corrections."))
    content = protocol.clean(assignment.item, given)
    earlier = assignment.answers.current().first()
    if earlier is None:
        raise ConflictError(_("There is no answer to this item to correct."))
    if earlier.content == content:
        return Receipt(new=False, hands_free=False)
    if Answer.objects.filter(assignment__participation=participation, pk__gt=earlier.pk).exists():
        raise ConflictError(_("Only your last answer can be corrected."))
    if _built_on(participation.study, earlier):
        raise ConflictError(_("It is too late to correct this answer."))

    tallies.reconsider(participation.study, assignment.answers.all())
    assignment.answers.current().update(status=Answer.Status.SUPERSEDED)
    timing = {name: getattr(earlier, name) for name in ("seconds", "hidden_seconds", "words_shown")}
    Answer.objects.create(
        study_id=participation.study_id,
        assignment=assignment,
        content=content,
        wording=_wording(participation, given),
        **timing,
    )
    if assignment.purpose == Purpose.CHECK:
        failures = _fails(protocol_for(participation), assignment, content) - _fails(
            protocol_for(participation), assignment, earlier.content
        )
        participation.extras[extras.FAILED] = participation.extras.get(extras.FAILED, 0) + failures
    nudges.send("judge", participation.study_id)
    return Receipt(new=True, hands_free=False)


def refuse_if_over(study: Study) -> None:
    if study.is_over:
        raise ConflictError(_("This study has ended, so nothing more can be stored."))


def _refuse_if_too_late(participation: Participation, assignment: Assignment, now: datetime) -> None:
    refuse_if_over(participation.study)
    if assignment.state != Assignment.State.LAPSED:
        return
    # The items that they were given in its place may have filled their visit.
    in_hand = participation.assignments.filter(state=Assignment.State.ACTIVE).count()
    has_room = extras.screens_left(participation, protocol_for(participation)) > in_hand
    if assignment.late_until is None or assignment.late_until < now or not has_room:
        raise ConflictError(_("This item is no longer yours to answer, so your answer was not stored."))


def _built_on(study: Study, answer: Answer) -> bool:
    tie_breaks = Slot.objects.filter(item=answer.assignment.item_id, tie_break=True)
    return (
        study.state == Study.State.CLOSED
        or answer.versions.exists()
        or answer.verdicts.filter(rule=Verdict.REVIEWER).exists()
        or tie_breaks.exclude(holder=None).exclude(holder=answer.assignment_id).exists()
    )


def _count(participation: Participation, assignment: Assignment, content: Content) -> None:
    if assignment.purpose in (Purpose.WORK, Purpose.MODEL):
        participation.work_done += 1
        return
    extras.count(participation, assignment.purpose)
    if assignment.purpose == Purpose.CHECK and _fails(protocol_for(participation), assignment, content):
        extras.count(participation, extras.FAILED)


def _fails(protocol: Protocol, check: Assignment, content: Content) -> bool:
    return not protocol.meets(check.item.detail["expected"], content, check.arrangement)


def _feedback(protocol: Protocol, assignment: Assignment, content: Content) -> dict[str, Any] | None:
    if assignment.purpose != Purpose.PRACTICE:
        return None
    detail = assignment.item.detail
    correct = protocol.meets(detail["expected"], content) if detail["expected"] else None
    return {"correct": correct, **protocol.feedback(assignment.item)}


def _wording(participation: Participation, given: object) -> int:
    """The page's own word, since an answer can wait offline. Otherwise, the last that they were sent."""
    current = participation.study.wording_for(participation.condition)
    stated = given.get("wording") if isinstance(given, Mapping) else None
    return stated if type(stated) is int and 1 <= stated <= current else participation.wording or current


def _hidden_seconds(given: object) -> float | None:
    """The browser's own report. A wrong one is no reason to refuse an answer."""
    hidden = given.get("hidden_seconds") if isinstance(given, Mapping) else None
    return float(hidden) if isinstance(hidden, int | float) and 0 <= hidden < 10**9 else None
