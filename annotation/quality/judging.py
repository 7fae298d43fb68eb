"""Judging answers in groups: verdicts from the rules, then each answer's status, its slot and its pay.

Every step compares what should be with what is, so judging an answer again changes nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db.models import F
from django.utils import timezone

from annotation import slots
from annotation.background import nudges
from annotation.errors import ConflictError
from annotation.events import log
from annotation.kinds import protocol_of
from annotation.ledger import budget, ceiling
from annotation.ledger.earnings import settle_earnings
from annotation.models import Answer, Item, Purpose, Slot, Standing, Study, Verdict
from annotation.progress import Progress, silent
from annotation.protocol.base import Protocol
from annotation.quality import rules, tallies
from annotation.quality.observing import TAKEN_BACK, Row, observe, rows_of
from annotation.quality.resolving import resolve_labels
from annotation.storage import sql
from annotation.storage.database import locked
from annotation.storage.long_writes import Pace, wait_for_study
from annotation.wording import setting

GROUP = 500
Action, Status = Verdict.Action, Answer.Status
PAY_ACTIONS = (Action.PAY, Action.REFUSE_PAY)

_UNUSED = [
    *("seconds", "hidden_seconds", "words_shown", "wording", "submitted_at", "metadata"),
    *(f"assignment__{name}" for name in ("state", "note", "started_at", "late_until")),
]
_WITH_ASSIGNMENT = sql.Joined(Answer, "assignment", deferred=_UNUSED)
_WITH_SLOT = sql.Joined(Answer, "assignment", "assignment__slot", deferred=_UNUSED)
_TO_ITEMS = """annotation_answer.assignment_id IN (
    SELECT id FROM annotation_assignment WHERE item_id IN ({}) AND purpose = 'work'
)"""


def settle(study: Study, progress: Progress = silent) -> None:
    """Judge all that is waiting now. Call it before reading results, and outside the study's lock."""
    if study.imported:  # An import that adds to it changes its settings and verdicts as it goes.
        wait_for_study(study.pk)
    waiting = study.answers.filter(judged=False).count()
    done, pace = 0, Pace()
    # The loop has a limit, because new answers may keep arriving while it runs.
    while done < 3 * waiting + 10 * GROUP and (judged := judge_group(study)):
        done += judged
        pace.make_way()
        if waiting:
            progress("Judging answers", min(done, waiting), waiting)


@contextmanager
def changing_verdicts(study: Study) -> Iterator[None]:
    """The study's lock, for a change that has answers judged again. It is refused if it passes the budget.

    What a refusal or an exclusion saved may have been spent since. Pausing would not help, because a restored
    answer is owed at once.
    """
    if protocol_of(study).pay.budget_cents is not None:
        settle(study)  # so that what other answers earn is not put down to this change
    with locked(study):
        yield
        if not budget.could_pass_when_judged(study):
            return
        spent = budget.spent(study)
        settle(study)
        pay, needed = protocol_of(study).pay, budget.commitment(study, if_paused=True)
        if budget.spent(study) > spent and needed > (limit := pay.budget_cents or 0):
            raise ConflictError(
                f"With this, {study} could come to owe {pay.written(needed)}, which is over its budget of "
                f"{pay.written(limit)}. Nothing was changed. "
                f"An owner can raise {setting('pay.budget_cents')}."
            )


def review(study: Study, progress: Progress = silent) -> None:
    """Run the rules over the whole study, from nothing but its answers."""
    with locked(study):
        start_over(study)
    settle(study, progress)


def start_over(study: Study) -> None:
    """The caller holds the study's lock."""
    tallies.reset(study)
    nudges.send("judge", study.pk)


def judge_group(study: Study) -> int:
    """Judge the oldest answers that are waiting, and give free slots to surplus ones. Returns how many."""
    waiting = Answer.objects.filter(study=study, judged=False)
    if not waiting.exists() and not (
        _has_surplus(study) and slots.surplus_with_room().filter(study=study).exists()
    ):
        return 0
    with locked(study):
        if tallies.count_some(study):
            return GROUP  # as a full group does, this says that more is waiting
        # Participations are locked here, before any slot is.
        tallies.count_new(study)
        protocol = protocol_of(study)
        rows = list(rows_of(waiting.filter(counted=True).order_by("pk")[:GROUP]))
        live = _record_verdicts(study, protocol, rows)
        answers = _WITH_SLOT.among("annotation_answer.id IN ({})", [row.pk for row in rows])
        opened = _apply(study, protocol, sorted(answers, key=lambda answer: answer.pk), live)
        complete = _complete_items(study, protocol, answers)
        # A model answers the same items as people, and must not unsettle their labels.
        touched = {a.assignment.item_id for a in answers if a.assignment.purpose == Purpose.WORK}
        opened += resolve_labels(study, protocol, touched, complete)
        seated = _seat_surplus(study)
        rulings = {pk: v.action for pk, verdicts in live.items() for v in verdicts if v.action in PAY_ACTIONS}
        credited = settle_earnings(study, protocol, answers, rulings, complete)
        pay = protocol.pay
        # A reopened item's bonuses are settled again, for every answer to it.
        per_slot = pay.reward_cents + pay.largest_bonus * protocol.answers_per_item * len(
            protocol.condition_names
        )
        budget.reserve(study, opened * per_slot + (credited if rulings or pay.refuse_excluded else 0))
        if opened or any(answer.status == Status.SURPLUS for answer in answers):
            ceiling.pause_if_passed(study)
        if opened:
            nudges.send("sync_recruiter", study.pk)
    return len(rows) or seated


def outcome(verdicts: Iterable[tuple[str, str]]) -> tuple[bool, bool]:
    """Whether an answer is kept, and whether it is flagged, from its live (rule, action) pairs."""
    actions = set()
    for rule, action in verdicts:
        if rule == Verdict.REVIEWER and action not in PAY_ACTIONS:
            return action == Action.KEEP, False
        actions.add(action)
    return Action.EXCLUDE not in actions, Action.FLAG in actions and Action.EXCLUDE not in actions


def _record_verdicts(study: Study, protocol: Protocol, rows: list[Row]) -> dict[int, list[Verdict]]:
    """Withdraw and add the rules' verdicts until they are what the rules find. Returns all live ones."""
    quality, baseline = protocol.quality, tallies.baseline_of(study)
    caught = Standing.objects.filter(pk__in={row.participation for row in rows if row.participation}).exclude(
        findings={}
    )
    of_workers = {
        each.pk: rules.findings(rules.WORKER_RULES, Counter(each.tally), baseline, quality) for each in caught
    }
    live = defaultdict(list)
    for verdict in Verdict.objects.filter(answer__in=[row.pk for row in rows], withdrawn_at=None):
        live[verdict.answer_id].append(verdict)
    withdrawn, added = [], []
    for row in rows:
        found = {}
        if observed := observe(row, protocol):
            found = rules.findings(rules.ANSWER_RULES, observed, baseline, quality) | of_workers.get(
                row.participation or 0, {}
            )
        standing = []
        for verdict in live[row.pk]:
            holds = verdict.rule in found and verdict.action == rules.action_of(verdict.rule, quality)
            if holds or verdict.rule == Verdict.REVIEWER:
                standing.append(verdict)
                found.pop(verdict.rule, None)
            else:
                withdrawn.append(verdict.pk)
        new = [
            Verdict(answer_id=row.pk, rule=name, action=rules.action_of(name, quality), **finding._asdict())
            for name, finding in found.items()
        ]
        added += new
        live[row.pk] = standing + new
    if withdrawn:
        Verdict.objects.filter(pk__in=withdrawn).update(withdrawn_at=timezone.now())
    sql.save_new(Verdict, added)
    return live


def _apply(study: Study, protocol: Protocol, answers: list[Answer], live: dict[int, list[Verdict]]) -> int:
    """Give each answer its status, and its slot or not. Returns how many slots were reopened."""
    wanted = {a.pk: outcome((v.rule, v.action) for v in live[a.pk]) for a in answers}
    unusable = _on_blanked_items(answers)
    for answer in answers:
        if answer.pk in unusable and answer.assignment.slot and _holds_slot(answer):
            slots.vacate(answer.assignment.slot, park=True)
    # Slots are freed first, so that an answer waiting for one finds it in the same round.
    vacated = [
        _free_slot(study, protocol, answer, live[answer.pk])
        for answer in answers
        if answer.status != Status.SUPERSEDED
        and (answer.status == Status.ERASED or not wanted[answer.pk][0])
        and _holds_slot(answer)
    ]
    groups = defaultdict(list)
    for answer in answers:
        keep, flagged = wanted[answer.pk]
        if answer.status in TAKEN_BACK:
            flagged = False
        elif not keep:
            answer.status = Status.EXCLUDED
        elif answer.pk in unusable:
            answer.status = Status.SURPLUS
        else:
            answer.status = Status.KEPT if _place(answer) else Status.SURPLUS
        groups[answer.status, flagged].append(answer.pk)
    for (status, flagged), pks in groups.items():
        Answer.objects.filter(pk__in=pks).update(status=status, flagged=flagged, judged=True)
    return sum(slot.state == Slot.State.OPEN for slot in vacated)


def _on_blanked_items(answers: list[Answer]) -> set[int]:
    """The work that was about a version since erased. It is paid, but is in no result and holds no slot."""
    work = [answer for answer in answers if answer.assignment.purpose in (Purpose.WORK, Purpose.IMPORT)]
    items = Item.objects.filter(pk__in={answer.assignment.item_id for answer in work})
    blanked = set(items.blanked().values_list("pk", flat=True))
    return {answer.pk for answer in work if answer.assignment.item_id in blanked}


def _has_surplus(study: Study) -> bool:
    """Most studies have none, and the query for those with room is slow to build."""
    query = "SELECT 1 FROM annotation_answer WHERE study_id = %s AND status = 'surplus' LIMIT 1"
    return bool(sql.run(query, [study.pk])[0])


def _seat_surplus(study: Study) -> int:
    """Give free slots to surplus answers, the oldest first. The next round keeps them, like new ones."""
    if not _has_surplus(study):
        return 0
    waiting = slots.surplus_with_room().filter(study=study).select_related("assignment").order_by("pk")
    seated = [answer.pk for answer in waiting[:GROUP] if slots.fill(answer.assignment)]
    if seated:
        Answer.objects.filter(pk__in=seated).update(status=Status.PENDING, judged=False)
        nudges.send("sync_recruiter", study.pk)
    return len(seated)


def _holds_slot(answer: Answer) -> bool:
    slot = answer.assignment.slot
    return slot is not None and slot.holder_id == answer.assignment_id


def _free_slot(study: Study, protocol: Protocol, answer: Answer, verdicts: list[Verdict]) -> Slot:
    slot = answer.assignment.slot
    assert slot is not None
    if answer.status != Status.ERASED:
        slot.strikes += 1
        slot.save(update_fields=["strikes"])
    struck_out = slot.strikes >= protocol.quality.park_after
    slots.vacate(slot, park=struck_out or any(v.evidence.get("reopen") is False for v in verdicts))
    if struck_out:
        log(study, "parked", item_id=slot.item_id, detail={"slot": slot.pk, "strikes": slot.strikes})
    return slot


def _place(answer: Answer) -> bool:
    """Whether an answer that is to be kept has its slot, or can take it back."""
    assignment = answer.assignment
    if assignment.purpose != Purpose.WORK or _holds_slot(answer):
        return True
    if answer.status == Status.EXCLUDED:
        Slot.objects.filter(pk=assignment.slot_id or 0, strikes__gt=0).update(strikes=F("strikes") - 1)
    return slots.fill(assignment)


def _complete_items(study: Study, protocol: Protocol, answers: list[Answer]) -> dict[int, list[Answer]]:
    """The kept answers of those of the answers' items that wait for nothing more."""
    if study.imported or not (protocol.traits.settles_labels or protocol.pay.largest_bonus):
        return {}
    items = {answer.assignment.item_id for answer in answers if answer.assignment.purpose == Purpose.WORK}
    unfilled = Slot.objects.filter(item__in=items, free_at__isnull=False)
    if study.state != Study.State.CLOSED:
        # A tie-break that nobody has taken yet may turn out not to be needed.
        items -= set(unfilled.exclude(tie_break=True, holder=None).values_list("item", flat=True))
    theirs = _WITH_ASSIGNMENT.among(_TO_ITEMS, items)
    complete: dict[int, list[Answer]] = {item: [] for item in items}
    for answer in theirs:
        if not answer.judged:
            complete.pop(answer.assignment.item_id, None)
        elif answer.status == Status.KEPT and answer.assignment.item_id in complete:
            complete[answer.assignment.item_id].append(answer)
    return complete
