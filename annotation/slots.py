"""Leasing, filling and freeing slots. Every change of a slot's holder is made here, inside a transaction."""

from datetime import datetime, timedelta
from typing import Any

from django.db import connection
from django.db.models import BooleanField, Case, Exists, F, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.expressions import RawSQL
from django.utils import timezone

from annotation import unseen
from annotation.background import nudges
from annotation.kinds import KINDS, protocol_of
from annotation.models import (
    LATE_ANSWER_LIMIT,
    Answer,
    Assignment,
    Item,
    Participation,
    Slot,
    Study,
    TieBreaker,
)
from annotation.storage import sql

KEPT_FOR_SURPLUS = timedelta(seconds=30)

ITEM = ["item", "item__document"]
NOT_SHOWN = [
    *(f"item__{name}" for name in ("batch", "external_id", "resolved_label", "resolution")),
    *(f"item__document__{name}" for name in ("corpus", "label", "label_origin", "metadata")),
]
_WITH_ITEM = sql.Joined(Slot, *ITEM, deferred=NOT_SHOWN)

# Each subquery looks up one candidate by index. The OFFSET stops PostgreSQL from turning it into a join,
# which would start from all that the worker has done.
_RIVAL_FREE = """NOT EXISTS (
    SELECT 1 FROM annotation_item twin
    WHERE twin.document_id = (SELECT own.document_id FROM annotation_item own WHERE own.id = {item})
    AND EXISTS (
        SELECT 1 FROM annotation_assignment met
        WHERE met.worker_id = %s AND met.item_id = twin.id AND met.state <> 'skipped' LIMIT 1 OFFSET 0
    )
    AND (SELECT kind FROM annotation_study WHERE id = twin.study_id) = %s LIMIT 1 OFFSET 0
)"""
# An item whose lease ran out may come back to them, as long as its sides stay as they saw them.
_SUITS = """annotation_slot.study_id = %s AND annotation_slot.condition = %s AND NOT EXISTS (
    SELECT 1 FROM annotation_assignment mine
    WHERE mine.worker_id = %s AND mine.item_id = annotation_slot.item_id
    AND NOT (mine.state = 'lapsed' AND mine.arrangement = annotation_slot.arrangement) LIMIT 1 OFFSET 0
)"""
# A named tie-breaker gets only tie-breaks. Anyone else gets one only if no named tie-breaker can take it.
_IN_THEIR_ROUND = """CASE
    WHEN EXISTS (SELECT 1 FROM annotation_tiebreaker WHERE study_id = %s AND user_id = %s)
    THEN annotation_slot.tie_break
    WHEN annotation_slot.tie_break THEN NOT EXISTS (
        SELECT 1 FROM annotation_tiebreaker named
        JOIN auth_user account ON account.id = named.user_id AND account.is_active
        LEFT JOIN annotation_worker person ON person.user_id = named.user_id
        WHERE named.study_id = annotation_slot.study_id AND NOT EXISTS (
            SELECT 1 FROM annotation_assignment had
            WHERE had.worker_id = person.id AND had.item_id = annotation_slot.item_id
            AND had.state IN ('answered', 'skipped')
        ) AND NOT EXISTS (
            SELECT 1 FROM annotation_participation theirs
            WHERE theirs.study_id = named.study_id AND theirs.worker_id = person.id AND theirs.blocked
        )
    )
    ELSE TRUE
END"""
# Nearly every claim ends within a few items of the next free slot.
_NEARBY = """position <= 30 + (
    SELECT near.position FROM annotation_slot near
    WHERE near.study_id = %s AND near.condition = %s AND near.free_at <= %s AND near.position > %s
    ORDER BY near.position LIMIT 1
)"""
_LEASE = """
    INSERT INTO annotation_assignment
        (worker_id, participation_id, item_id, slot_id, arrangement, started_at, purpose, state, note)
    VALUES (%s, %s, %s, %s, %s, %s, 'work', 'active', '')
    ON CONFLICT (worker_id, item_id, (CASE WHEN purpose = 'model' THEN arrangement ELSE '' END))
    DO UPDATE SET slot_id = excluded.slot_id, state = 'active', late_until = NULL
"""
_LEASED = """
    UPDATE annotation_slot SET state = 'leased', free_at = %s, holder_id = (
        SELECT id FROM annotation_assignment WHERE slot_id = annotation_slot.id AND state = 'active'
    )
    WHERE id = %s RETURNING holder_id
"""


def has_tie_breaks(study: Study) -> bool:
    return KINDS[study.kind].traits.settles_labels and protocol_of(study).breaks_ties and not study.imported


def new_to(participation: Participation) -> RawSQL:
    """A filter for items: the worker does not know the document from a rival study."""
    return RawSQL(*_rival_free(participation, "annotation_item.id"), output_field=BooleanField())


def slots_for(participation: Participation) -> QuerySet[Slot]:
    """The slots that this worker could be given, whatever their state. Not for use as a subquery."""
    suits, parameters = _suits(participation)
    suits = f"{_among_those_left(participation)} {suits}"
    return Slot.objects.filter(RawSQL(suits, parameters, output_field=BooleanField()))


def find_free(participation: Participation, now: datetime) -> Slot | None:
    """Lock the next slot after the worker's cursor that is open or whose lease has run out."""
    suits, parameters = _suits(participation)
    beyond = [connection.ops.adapt_datetimefield_value(now), participation.cursor]
    order, lock = "ORDER BY position, free_at", "FOR NO KEY UPDATE SKIP LOCKED"
    where = f"{suits} AND free_at <= %s AND position > %s AND {_NEARBY} {order}"
    nearby = [participation.study_id, participation.condition, *beyond]
    if slot := _WITH_ITEM.first(where, [*parameters, *beyond, *nearby], lock):
        return slot
    among = _among_those_left(participation)
    for side in (">", "<="):
        # SQLite would go through the range, and not look up the few, if it could use an index for both.
        where = f"{suits} AND free_at <= %s AND {among} position{' + 0' if among else ''} {side} %s {order}"
        if slot := _WITH_ITEM.first(where, [*parameters, *beyond], lock, often=not among):
            return slot
    return None


def lease(slot: Slot, participation: Participation, now: datetime, until: datetime) -> Assignment:
    """The caller holds the locks of the participation and the slot."""
    _dismiss_holder(slot)
    started, ends = map(connection.ops.adapt_datetimefield_value, (now, until))
    row = [participation.worker_id, participation.pk, slot.item_id, slot.pk, slot.arrangement, started]
    [(pk,)] = sql.together((_LEASE, row), (_LEASED, [ends, slot.pk]))
    slot.state, slot.holder_id, slot.free_at = Slot.State.LEASED, pk, until
    shown = {"item": slot.item, "slot": slot, "arrangement": slot.arrangement, "started_at": now}
    return Assignment(pk=pk, worker_id=participation.worker_id, participation=participation, **shown)


def renew(assignment: Assignment, until: datetime) -> bool:
    """False if someone else has taken the slot in the meantime."""
    return _change_lease(assignment, free_at=until)


def fill(assignment: Assignment) -> bool:
    """Give an answer the slot that it leases, or else a free one that fits it. False if there is none."""
    if _change_lease(assignment, state=Slot.State.FILLED, free_at=None):
        return True
    condition = Participation.objects.filter(pk=assignment.participation_id or 0).values("condition")
    free = _free_and_fitting(
        assignment.item_id, Subquery(condition), assignment.arrangement, assignment.slot_id
    )
    # Its own slot comes first, so that undoing an exclusion puts everything back as it was.
    own_first = Case(When(pk=assignment.slot_id or 0, then=0), default=1)
    free = free.order_by(own_first, "tie_break", F("free_at").asc(nulls_last=True), "pk")
    slot = free.select_for_update(no_key=True).first()
    if slot is None:
        return False
    _dismiss_holder(slot)
    _set(slot, Slot.State.FILLED, assignment.pk, None)
    assignment.slot = slot
    sql.update(Assignment, {"id": assignment.pk}, slot=slot.pk)
    return True


def surplus_with_room() -> QuerySet[Answer]:
    """The good surplus answers for which `fill` would find a slot now."""
    own = ["item", "participation__condition", "arrangement", "slot"]
    free = _free_and_fitting(*(OuterRef(f"assignment__{name}") for name in own))
    return Answer.objects.filter(Exists(free), status=Answer.Status.SURPLUS, judged=True)


def is_awaited(slot: Slot) -> bool:
    """Whether a surplus answer can have this slot, which saves paying for another."""
    return (
        surplus_with_room()
        .filter(
            study=slot.study_id,
            assignment__item=slot.item_id,
            assignment__arrangement=slot.arrangement,
            assignment__participation__condition=slot.condition,
        )
        .exists()
    )


def give_back(assignment: Assignment, state: str) -> None:
    """End an unanswered assignment for good, as skipped or lapsed. Needs its participation's lock."""
    now = timezone.now()
    if _change_lease(assignment, state=Slot.State.OPEN, holder=None, free_at=now):
        slot = Slot.objects.get(pk=assignment.slot_id or 0)
        if is_awaited(slot):
            # Only judging may give it to the surplus answer. Until then it is not offered to anyone.
            _set(slot, Slot.State.OPEN, None, now + KEPT_FOR_SURPLUS)
            nudges.send("judge", slot.study_id)
    assignment.state, assignment.late_until = state, None
    assignment.save(update_fields=["state", "late_until", "note"])


def release_leases(participation: Participation) -> None:
    """Give back all that a worker could still answer. The caller holds the participation's lock."""
    late = Q(state=Assignment.State.LAPSED, late_until__isnull=False)
    for assignment in participation.assignments.filter(late | Q(state=Assignment.State.ACTIVE)):
        give_back(assignment, Assignment.State.LAPSED)


def vacate(slot: Slot, park: bool) -> None:
    """Reopen or park a slot that is filled or parked, with its sides as they were. Needs the study's lock."""
    _set(slot, Slot.State.PARKED if park else Slot.State.OPEN, None, None if park else timezone.now())


def _suits(participation: Participation) -> tuple[str, list[Any]]:
    rival_free, parameters = _rival_free(participation, "annotation_slot.item_id")
    suits = f"{_SUITS} AND {rival_free}"
    parameters = [participation.study_id, participation.condition, participation.worker_id, *parameters]
    if has_tie_breaks(participation.study) and not participation.study.simulated:
        return f"{suits} AND {_IN_THEIR_ROUND}", [
            *parameters,
            participation.study_id,
            participation.worker.user_id,
        ]
    return suits, parameters


def _among_those_left(participation: Participation) -> str:
    """The start of a condition that narrows the search, for a worker who has seen nearly everything."""
    positions = unseen.few_positions(participation)
    if positions is None:
        return ""
    return f"annotation_slot.position IN ({', '.join(map(str, positions or [0]))}) AND"


def _rival_free(participation: Participation, item: str) -> tuple[str, list[Any]]:
    rival = KINDS[participation.study.kind].traits.rival
    return (_RIVAL_FREE.format(item=item), [participation.worker_id, rival]) if rival else ("TRUE", [])


def _change_lease(assignment: Assignment, **values: Any) -> bool:
    """False if the assignment has no lease any more."""
    return bool(sql.update(Slot, {"holder": assignment.pk, "state": Slot.State.LEASED}, **values))


def _dismiss_holder(slot: Slot) -> None:
    if slot.holder_id is not None:
        Assignment.objects.filter(pk=slot.holder_id).update(
            state=Assignment.State.LAPSED, late_until=timezone.now() + LATE_ANSWER_LIMIT
        )


def _set(slot: Slot, state: str, holder: int | None, free_at: datetime | None) -> None:
    slot.state, slot.holder_id, slot.free_at = state, holder, free_at
    sql.update(Slot, {"id": slot.pk}, state=state, holder=holder, free_at=free_at)


def _free_and_fitting(item: Any, condition: Any, arrangement: Any, own: Any) -> QuerySet[Slot]:
    """The slots that an answer could take. Each argument is a value, or an expression that gives one."""
    expired = Q(state=Slot.State.LEASED, free_at__lte=timezone.now())
    # Where a study names its tie-breakers, a tie-break is not for just anyone's answer.
    named = TieBreaker.objects.filter(study=OuterRef("study"))
    return Slot.objects.filter(
        expired | Q(state__in=[Slot.State.OPEN, Slot.State.PARKED]),
        Q(tie_break=False) | Q(pk=own) | ~Exists(named),
        ~Exists(Item.objects.blanked().filter(pk=OuterRef("item"))),
        item=item,
        condition=condition,
        arrangement=arrangement,
    )
