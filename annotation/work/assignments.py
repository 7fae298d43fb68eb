"""What a worker gets next, and how it is shown to them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation import slots
from annotation.background import nudges
from annotation.kinds import protocol_of
from annotation.ledger import budget
from annotation.models import (
    Answer,
    Assignment,
    Item,
    ItemVersion,
    Participation,
    Purpose,
    Slot,
    Study,
    Worker,
)
from annotation.protocol.arrangements import rotation
from annotation.protocol.base import Protocol
from annotation.storage import sql
from annotation.work import extras, phases

# How long a worker with nothing else to do waits for a verdict that might reopen a slot for them.
VERDICT_PATIENCE = timedelta(seconds=30)
LATEST_UNJUDGED = 2000


@dataclass(frozen=True)
class Idle:
    """Why there is no item: finished, paused, blocked, wait, or comprehension."""

    status: str
    retry_after: int | None = None


FINISHED = Idle("finished")
SOON = Idle("wait", 1)

_HELD = sql.Joined(Assignment, "slot", *slots.ITEM, deferred=slots.NOT_SHOWN)
_VERSIONS = sql.Joined(ItemVersion, "version", "version__source")


def protocol_for(participation: Participation) -> Protocol:
    return protocol_of(participation.study).under(participation.condition)


def next_assignment(participation: Participation, just_answered: bool = False) -> Assignment | Idle:
    """The item they hold, or a new one. The caller holds the participation's lock, and saves it."""
    protocol, now = protocol_for(participation), timezone.now()
    if stop := _reason_to_stop(participation, protocol):
        return stop
    if not just_answered and (held := _held(participation, protocol, now)):
        return held
    if extras.screens_left(participation, protocol) <= 0:
        return FINISHED
    if participation.worker.recruiter == Worker.MODEL:
        return _next_for_model(participation)
    if extras.practising(participation, protocol) and (item := extras.pick(participation, Purpose.PRACTICE)):
        return _assign(participation, item, Purpose.PRACTICE)
    if protocol.visit.comprehension and not participation.comprehension_passed:
        return Idle("comprehension")
    found = (
        _next_extra(participation, protocol, out_of_work=False)
        or _next_work(participation, protocol, now)
        or _next_extra(participation, protocol, out_of_work=True)
        or _why_idle(participation, now)
    )
    if participation.outcome == Participation.Outcome.CUT_SHORT and isinstance(found, Assignment):
        participation.outcome, participation.finished_at = (
            "",
            None,
        )  # they are back, and can still complete the visit
        participation.save(update_fields=["outcome", "finished_at"])
    return found


def has_work(participation: Participation) -> bool:
    """Whether asking for an item now would bring real work. Leases nothing."""
    protocol = protocol_for(participation)
    if _reason_to_stop(participation, protocol) or extras.screens_left(participation, protocol) <= 0:
        return False
    if protocol.traits.phased:
        return phases.may_go_on(participation, timezone.now()) and phases.next_item(participation) is not None
    return slots.slots_for(participation).filter(free_at__lte=timezone.now()).exists()


def payload(participation: Participation, assignment: Assignment) -> dict[str, Any]:
    protocol = protocol_for(participation)
    if protocol.traits.shows_versions:
        rows = _VERSIONS.all("item_id = %s ORDER BY place", [assignment.item_id])
        assignment.item.versions = [row.version for row in rows]
    return screen(protocol, assignment.item, assignment.arrangement, participation.condition) | {
        "assignment": assignment.pk,
        "progress": {"done": extras.screens_done(participation), "total": protocol.max_answers_per_worker},
        "simulated": participation.study.shows_simulated,
        "wording": participation.study.wording_for(participation.condition),
    }


def screen(protocol: Protocol, item: Item, arrangement: str, condition: str) -> dict[str, Any]:
    """An item as a worker gets it. It has the same keys whatever its purpose, and it need not be saved."""
    instructed, item = item.detail.get("instructed"), protocol.as_shown(item)
    return {
        "kind": protocol.kind,
        **protocol.for_page(item.document, marked=protocol.marks_documents),
        "practice": item.purpose == Purpose.PRACTICE,
        "notice": protocol.instruct(instructed[condition]) if instructed else None,
        "questions": [question.model_dump() for question in protocol.questions],
        "can_revise": protocol.allow_revision,
        **protocol.show(item, arrangement),
    }


def _reason_to_stop(participation: Participation, protocol: Protocol) -> Idle | None:
    if participation.blocked:
        return Idle("blocked")
    may_return = participation.outcome == Participation.Outcome.CUT_SHORT or (
        participation.outcome == Participation.Outcome.FINISHED and protocol.visit.offer_more_work
    )
    if participation.study.state == Study.State.CLOSED or (participation.outcome and not may_return):
        return FINISHED
    return Idle("paused", 30) if participation.study.state != Study.State.OPEN else None


def _held(participation: Participation, protocol: Protocol, now: datetime) -> Assignment | None:
    held: Assignment | None = _HELD.first("participation_id = %s AND state = 'active'", [participation.pk])
    if held is None or held.slot is None:
        return held
    length = timedelta(minutes=protocol.lease_minutes)
    # Renewing is a write, so it waits until half of the lease is gone.
    fresh = held.slot.holder_id == held.pk and held.slot.free_at and held.slot.free_at - now > length / 2
    return held if fresh or slots.renew(held, now + length) else None


def _next_extra(
    participation: Participation, protocol: Protocol, out_of_work: bool
) -> Assignment | Idle | None:
    for purpose in extras.due(participation, protocol, out_of_work):
        if item := extras.pick(participation, purpose):
            return (
                _assign(participation, item, purpose)
                if budget.reserve_for_worker(participation.study)
                else SOON
            )
    return None


def _next_work(participation: Participation, protocol: Protocol, now: datetime) -> Assignment | Idle | None:
    if protocol.traits.phased:
        return _next_in_phases(participation, protocol, now)
    slot = slots.find_free(participation, now)
    return _take(slot, participation, protocol, now) if slot else None


def _next_in_phases(
    participation: Participation, protocol: Protocol, now: datetime
) -> Assignment | Idle | None:
    if not participation.work_done and not phases.hold_the_door(participation):
        return SOON
    item = phases.next_item(participation) if phases.may_go_on(participation, now) else None
    if item is None:
        return None
    if slot := phases.free_slot(participation, item, now):
        return _take(slot, participation, protocol, now)
    if not budget.reserve_for_worker(participation.study):
        return SOON
    return phases.assign_without_slot(participation, item)


def _take(slot: Slot, participation: Participation, protocol: Protocol, now: datetime) -> Assignment | Idle:
    if slot.holder_id is not None and slots.is_awaited(slot):
        nudges.send("judge", participation.study_id)
        participation.cursor = slot.position
        return SOON
    # The worker who let this lease run out may still answer, and would be paid.
    if slot.holder_id is not None and not budget.reserve_for_worker(participation.study, with_bonus=True):
        return SOON
    if budget.has_run_out(participation.study):
        return SOON
    participation.cursor = slot.position
    return slots.lease(slot, participation, now, now + timedelta(minutes=protocol.lease_minutes))


def _next_for_model(participation: Participation) -> Assignment | Idle:
    """A model goes through every item once, beside the people, with sides alternating."""
    ahead = Item.objects.filter(
        study=participation.study_id, purpose=Purpose.WORK, position__gt=participation.cursor
    )
    # It may have answers from a file or a run already.
    ahead = ahead.exclude(Exists(Assignment.objects.filter(item=OuterRef("pk"), participation=participation)))
    item = ahead.select_related("document").order_by("position").first()
    if item is None:
        return FINISHED
    participation.cursor = item.position
    return _assign(participation, item, Purpose.MODEL, rotation(len(item.versions), item.position - 1))


def _assign(participation: Participation, item: Item, purpose: str, arrangement: str = "") -> Assignment:
    """An assignment without a slot."""
    if purpose == Purpose.CHECK:
        places = len(item.versions) + 1  # a check adds a decoy to its versions
        turn = extras.chance(participation, f"side of {item.position}").randrange(places)
        arrangement = rotation(places, turn)
    return Assignment.objects.update_or_create(
        worker_id=participation.worker_id,
        item=item,
        defaults={"state": Assignment.State.ACTIVE},
        create_defaults={"participation": participation, "purpose": purpose, "arrangement": arrangement},
    )[0]


def _why_idle(participation: Participation, now: datetime) -> Idle:
    """Wait if a slot that they could take may yet come free."""
    suitable = slots.slots_for(participation)
    unjudged = Answer.objects.filter(
        study=participation.study_id, judged=False, submitted_at__gt=now - VERDICT_PATIENCE
    )
    # Read first: as a subquery, PostgreSQL can plan this very badly while its statistics are stale.
    items = list(unjudged.order_by("-pk").values_list("assignment__item", flat=True)[:LATEST_UNJUDGED])
    if items and suitable.filter(item__in=items).exists():
        return SOON
    # A slot that is free but was not found is locked by someone who is claiming it this instant.
    unfilled = suitable.filter(free_at__isnull=False)
    return Idle("wait", 5) if unfilled.exists() or _ties_may_come(participation, unjudged) else FINISHED


def _ties_may_come(participation: Participation, unjudged: QuerySet[Answer]) -> bool:
    """For a named tie-breaker: the first round is not over."""
    study = participation.study
    if (
        not slots.has_tie_breaks(study)
        or not study.tie_breakers.filter(user=participation.worker.user_id).exists()
    ):
        return False
    return study.slots.filter(tie_break=False, free_at__isnull=False).exists() or unjudged.exists()
