"""The running sums of each worker and of the crowd, and who is shut out. Needs the study's lock."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet

from annotation import slots
from annotation.events import log, pause_by_rule
from annotation.kinds import protocol_of
from annotation.models import Answer, Participation, Standing, Study
from annotation.protocol.quality import Quality
from annotation.quality import rules
from annotation.quality.observing import observe, rows_of
from annotation.quality.rules import Baseline, Tally
from annotation.storage.database import chunked

ALARM_FROM_WORKERS = 10
COUNTED_AT_ONCE = 2500


def baseline_of(study: Study) -> Baseline:
    return rules.describe_crowd(Counter(study.tally.get("sums", {})), protocol_of(study).quality)


def count_some(study: Study) -> bool:
    """Of a backlog too long for one transaction, add a part. Nothing is judged until all of it is counted."""
    uncounted = study.answers.filter(counted=False)
    if not uncounted[COUNTED_AT_ONCE:].exists():
        return False
    some = list(uncounted.values_list("pk", flat=True)[:COUNTED_AT_ONCE])
    _note_stale(study, _move(study, Answer.objects.filter(pk__in=some), add=True))
    return True


def count_new(study: Study) -> None:
    """Add every uncounted answer, and mark as unjudged all answers whose verdicts that may change."""
    participations = _move(study, study.answers.filter(counted=False), add=True) | set(
        study.tally.pop("stale", [])
    )
    baseline = baseline_of(study)
    before = Baseline(*study.tally.get("judged_by", baseline))
    if baseline.too_fast != before.too_fast:
        low, high = sorted([baseline.too_fast, before.too_fast])
        study.answers.filter(seconds__gte=low, seconds__lt=high).update(judged=False)
    if baseline.accuracy != before.accuracy:
        participations = set(study.participations.values_list("pk", flat=True))
    study.tally["judged_by"] = list(baseline)
    update_standings(study, participations)


def reconsider(study: Study, answers: QuerySet[Answer]) -> None:
    """Take answers out of the sums, to be judged afresh. Call it before changing what they mean."""
    _note_stale(study, _move(study, answers.filter(counted=True), add=False))


def _note_stale(study: Study, participations: set[int]) -> None:
    study.tally["stale"] = sorted(participations.union(study.tally.get("stale", [])))
    study.save(update_fields=["tally"])


def reset(study: Study) -> None:
    """Forget the sums, so that they are made again from the answers."""
    Standing.objects.filter(participation__study=study).update(tally={})
    study.answers.update(counted=False, judged=False)
    study.tally.pop("sums", None)
    study.save(update_fields=["tally"])


def worker_actions(tally: Tally, ruling: str, baseline: Baseline, quality: Quality) -> dict[str, str]:
    """What the worker rules do to all of someone's answers, by rule."""
    if ruling == Participation.Ruling.CLEARED:
        return {}
    return {
        name: rules.action_of(name, quality)
        for name in rules.findings(rules.WORKER_RULES, tally, baseline, quality)
    }


def update_standings(study: Study, participations: Collection[int]) -> None:
    """Apply the worker rules and reviewers' rulings to these participations, and save the study's tally."""
    quality, baseline = protocol_of(study).quality, baseline_of(study)
    newly_shut_out, newly_blocked = 0, []
    for chunk in chunked(sorted(participations)):
        for standing in Standing.objects.filter(pk__in=chunk).select_related("participation").order_by("pk"):
            participation = standing.participation
            actions = worker_actions(Counter(standing.tally), participation.ruling, baseline, quality)
            shut_out = "exclude" in actions.values()
            if actions != standing.findings:
                newly_shut_out += shut_out - ("exclude" in standing.findings.values())
                standing.findings = actions
                standing.save(update_fields=["findings"])
                Answer.objects.filter(assignment__participation=participation).update(judged=False)
            blocked = shut_out or participation.ruling == Participation.Ruling.BLOCKED
            if blocked != participation.blocked:
                participation.blocked = blocked
                participation.save(update_fields=["blocked"])
                log(
                    study,
                    "shut-out" if blocked else "let-in",
                    participation=participation,
                    detail={"rules": actions},
                )
                if blocked:
                    newly_blocked.append(participation)
    for participation in newly_blocked:  # only now, since every participation is locked before any slot
        slots.release_leases(participation)
    study.tally["shut_out"] = study.tally.get("shut_out", 0) + newly_shut_out
    study.save(update_fields=["tally"])
    if quality.pause_when_shut_out and (counts := _too_many_shut_out(study)):
        reason = "The rules have shut out {} of {} workers. The task or a rule may be at fault.".format(
            *counts
        )
        pause_by_rule(study, reason)


def acknowledge_shut_outs(study: Study) -> None:
    """An admin has seen who was shut out and goes on, so the alarm starts counting again."""
    if _too_many_shut_out(study):
        study.tally["acknowledged"] = _heads(study)
        study.save(update_fields=["tally"])


def _move(study: Study, answers: QuerySet[Answer], add: bool) -> set[int]:
    """Add the answers to the sums or take them out. Returns the participations whose sums moved."""
    protocol = protocol_of(study)
    sums: Tally = Counter(study.tally.get("sums", {}))
    shift = Counter.update if add else Counter.subtract
    by_participation: dict[int, Tally] = defaultdict(Counter)
    moved = []
    for row in rows_of(answers):
        moved.append(row.pk)
        if observed := observe(row, protocol):
            shift(sums, rules.crowd_tally(observed))
            if row.participation is not None:
                shift(by_participation[row.participation], rules.worker_tally(observed))
    for chunk in chunked(moved, 5000):
        Answer.objects.filter(pk__in=chunk).update(counted=add, judged=False)
    for chunk in chunked(by_participation):
        stored = dict(Standing.objects.filter(pk__in=chunk).values_list("pk", "tally"))
        standings = []
        for participation in chunk:
            tally: Tally = Counter(stored.get(participation, {}))
            sums.subtract(rules.crowd_share(tally, protocol.quality))
            tally.update(by_participation[participation])
            sums.update(rules.crowd_share(tally, protocol.quality))
            standings.append(Standing(participation_id=participation, tally=_without_zeros(tally)))
        Standing.objects.bulk_create(
            standings, update_conflicts=True, unique_fields=["participation"], update_fields=["tally"]
        )
    study.tally["sums"] = _without_zeros(sums)
    return set(by_participation)


def _without_zeros(tally: Tally) -> dict[str, Any]:
    return {name: value for name, value in tally.items() if value}


def _heads(study: Study) -> list[int]:
    return [study.tally.get("sums", {}).get("workers", 0), study.tally.get("shut_out", 0)]


def _too_many_shut_out(study: Study) -> tuple[int, int] | None:
    now, seen = _heads(study), study.tally.get("acknowledged", [0, 0])
    workers, shut_out = now[0] - seen[0], now[1] - seen[1]
    return (shut_out, workers) if workers >= ALARM_FROM_WORKERS and 3 * shut_out > workers else None
