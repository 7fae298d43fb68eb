import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.lifecycle import studies
from annotation.lifecycle.preview import preview
from annotation.models import Answer, Participation, Verdict
from annotation.protocol.personas import Crowd
from annotation.quality import decisions, judging, tallies
from annotation.quality.judging import settle
from annotation.simulation import simulate
from tests.support.invariants import check_invariants
from tests.support.studies import Participant, answer_to, joined, make_study, stored, true_label

pytestmark = [pytest.mark.django_db, pytest.mark.slow]

ONE_SLOT = {"documents": 1, "labels": ["neg", "pos"], "answers_per_item": 1}


def only(item):
    return Answer.objects.filter(assignment=item["assignment"])


def verdicts(study):
    live = Verdict.objects.filter(answer__study=study, withdrawn_at=None)
    return set(live.values_list("answer", "rule", "action")), set(
        study.answers.values_list("pk", "status", "flagged")
    )


def guess(worker, count=12):
    return [worker.answer(wrong=number % 2 == 0) for number in range(count)]


def test_a_wrong_label_is_thrown_out_and_its_slot_goes_to_someone_else():
    study = make_study(**ONE_SLOT)
    ann, bob = joined(study, "ann", "bob")
    item = ann.answer(wrong=True)
    assert bob.next() == "wait"
    settle(study)
    assert (answer_to(item).status, ann.next()) == ("excluded", "finished")
    bob.answer()
    settle(study)
    check_invariants(study)
    assert study.answers.in_results().get().assignment.worker.external_id == "bob"


def test_a_guesser_is_shut_out_with_all_answers_until_a_reviewer_clears_them():
    study = make_study(documents=14, answers_per_item=1)
    ann = joined(study, "ann")
    guess(ann)
    ann.next()
    settle(study)
    assert ann.next() == "blocked"
    assert set(study.slots.values_list("state", flat=True)) == {"open"}
    decisions.rule_on_worker(Participation.objects.get(), "cleared", reason="a hard start")
    assert study.answers.in_results().count() == 6
    assert ann.answer()
    decisions.rule_on_worker(Participation.objects.get(), "")
    assert (ann.next(), study.answers.in_results().count()) == ("blocked", 0)
    check_invariants(study)


def test_undoing_an_exclusion_takes_the_slot_back_or_leaves_a_surplus():
    study = make_study(**ONE_SLOT)
    reviewer = User.objects.create_superuser("reviewer")
    first = joined(study, "ann").answer()
    decisions.decide(study, only(first), "exclude", reviewer, "off topic")
    decisions.undo(study, only(first), reviewer)
    assert (answer_to(first).status, study.slots.get().strikes) == ("kept", 0)

    decisions.decide(study, only(first), "exclude", reviewer)
    second = joined(study, "bob").answer()
    decisions.undo(study, only(first), reviewer)
    assert (answer_to(first).status, answer_to(second).status) == ("surplus", "kept")
    decisions.decide(study, only(second), "exclude", reviewer)
    assert answer_to(first).status == "kept"
    check_invariants(study)
    record = Verdict.objects.filter(rule="reviewer").first()
    assert (record.actor, record.reason, bool(record.withdrawn_at)) == (reviewer, "off topic", True)


def test_an_answer_can_be_thrown_out_without_reopening_its_slot():
    study = make_study(**ONE_SLOT)
    ann, bob = joined(study, "ann", "bob")
    decisions.decide(study, only(ann.answer()), "exclude", reopen=False)
    assert bob.next() == "finished"
    assert decisions.reopen(study.items.get()) == 1
    assert bob.answer()


def test_five_exclusions_park_a_slot_and_correcting_the_label_reruns_the_verdicts():
    study = make_study(**ONE_SLOT)
    for name in "abcde":
        joined(study, name).answer(wrong=True)
        settle(study)
    assert (study.slots.get().state, joined(study, "f").next()) == ("parked", "finished")
    decisions.correct_label(study.items.get(), "pos", reason="it is praise after all")
    assert sorted(study.answers.values_list("status", flat=True)) == ["kept"] + ["surplus"] * 4
    assert study.corpus.documents.get().label == "neg"
    assert study.events.get(kind="label-corrected").detail == {"before": "neg", "after": "pos"}
    assert not any(visit.standing.tally.get("labels_failed") for visit in study.participations.all())
    check_invariants(study)


def test_a_study_can_ask_a_person_to_confirm_every_exclusion():
    study = make_study(documents=14, quality={"confirm_exclusions": True})
    ann = joined(study, "ann")
    first, *_ = guess(ann)
    settle(study)
    assert set(study.answers.values_list("status", "flagged")) == {("kept", True)}
    assert ann.next() != "blocked"
    decisions.decide(study, only(first), "exclude")
    assert (answer_to(first).status, answer_to(first).flagged) == ("excluded", False)


def test_a_study_pauses_itself_when_over_a_third_are_shut_out_and_stays_resumed():
    study = make_study(documents=4, answers_per_item=12, quality={"accuracy": {"after": 2}})
    for number in range(10):
        assert study.state == "open"
        worker = joined(study, f"w{number}")
        for _ in range(3):
            worker.answer(wrong=number >= 6)
        settle(study)
    assert (study.state, "4 of 10" in study.pause_reason) == ("paused", True)
    studies.launch(study)
    joined(study, "next").answer()
    settle(study)
    assert study.state == "open"


def test_failed_checks_bring_more_checks_and_then_shut_a_worker_out():
    study = make_study("compare-explanations", documents=12)
    ann, purposes = joined(study, "ann"), []
    while isinstance(item := ann.next(), dict):
        purposes.append(stored(item).purpose)
        ann.send(item, preferred="a" if stored(item).arrangement else "b")
        settle(study)
    assert (item, purposes[-3:], purposes.count("check")) == ("blocked", ["check"] * 3, 3)
    assert not study.answers.in_results().exists()


@pytest.mark.parametrize("obeys", [True, False])
def test_attention_checks_say_what_to_answer_and_never_count(obeys):
    study = make_study(documents=4, attention_checks=2)
    ann = joined(study, "ann")
    while isinstance(item := ann.next(), dict):
        told = "pos" if item["notice"] and ("“pos”" in item["notice"]) == obeys else "neg"
        ann.send(item, label=told if item["notice"] else true_label(item["text"]))
    settle(study)
    assert (study.answers.count(), study.answers.in_results().count()) == (6, 4 if obeys else 0)


def test_the_papers_entry_rule_reads_the_workers_history_and_admits_newcomers():
    earlier = make_study()
    ann, bob = joined(earlier, "ann", "bob")
    ann.answer(wrong=True)
    bob.answer()
    settle(earlier)
    study = make_study(quality="paper")
    assert [Participant(study, name).try_to_join().status_code for name in ("ann", "bob", "cy")] == [
        403,
        201,
        201,
    ]


@pytest.mark.parametrize(
    ("template", "quality"), [("highlight", "default"), ("compare-explanations", "paper")]
)
def test_verdicts_do_not_depend_on_how_often_or_in_what_groups_answers_are_judged(
    monkeypatch, template, quality
):
    study = make_study(template, documents=20, quality={"preset": quality, "speed": {"deviations": 1}})
    simulate(study, workers=5, seed=3, crowd=Crowd(sloppy=0, guessing=0.2, fast=0.2))
    as_they_came = verdicts(study)
    assert "speed" in {rule for _, rule, _ in as_they_came[0]}
    written = Verdict.objects.count()
    monkeypatch.setattr(judging, "GROUP", 17)
    monkeypatch.setattr(tallies, "COUNTED_AT_ONCE", 11)
    judging.review(study)
    assert (verdicts(study), Verdict.objects.count()) == (as_they_came, written)
    check_invariants(study)


def test_judging_an_answer_takes_the_same_queries_in_a_larger_study():
    def queries(documents):
        study = make_study(documents=documents, corpus=f"of-{documents}", quality={"speed": "ignore"})
        ann = joined(study, "ann")
        for _ in range(documents - 1):
            ann.answer()
        settle(study)
        ann.answer()
        with CaptureQueriesContext(connection) as captured:
            assert judging.judge_group(study) == 1
        return len(captured)

    assert queries(3) == queries(30)


def test_a_preview_says_what_an_amendment_then_does():
    study = make_study(documents=12)
    ann, bob = joined(study, "ann", "bob")
    for number in range(12):
        ann.answer(wrong=number < 2)
        bob.answer()
    settle(study)
    change = {"accuracy": {"test": "threshold"}}
    effect = preview(study, change)
    assert (effect.thrown_out, effect.restored, effect.people, effect.shut_out) == (10, 0, 1, 1)
    assert study.answers.in_results().count() == 22
    studies.amend(study, {"quality": change})
    settle(study)
    assert (study.answers.in_results().count(), ann.next()) == (12, "blocked")
    assert preview(study, "none").restored == 12
