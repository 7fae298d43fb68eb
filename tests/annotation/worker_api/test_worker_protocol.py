import json

import pytest
from django.db.models import Model
from django.test import Client

from annotation.kinds import KINDS
from annotation.lifecycle import studies
from annotation.lifecycle.publishing import add_batch
from annotation.lifecycle.status import people_needed
from annotation.models import Answer, Corpus, Participation, Worker
from annotation.quality.judging import settle
from annotation.work import joining
from tests.support.invariants import check_invariants
from tests.support.studies import (
    Participant,
    answer_to,
    expire_leases,
    good_answer,
    joined,
    make_study,
    stored,
)

pytestmark = pytest.mark.django_db


def study_of(text, **settings):
    corpus = Corpus.objects.create(name="one")
    corpus.documents.create(external_id="a", text=text, label="pos")
    return make_study(corpus="one", labels=["neg", "pos"], **settings)


def test_joining_twice_needs_proof():
    study = make_study()
    ann = Participant(study, "ann").join(secret="only ann knows")
    impostor = Participant(study, "ann")
    assert impostor.try_to_join().status_code == impostor.try_to_join(secret="guess").status_code == 409
    item = ann.next()
    assert Participant(study, "ann").join(secret="only ann knows").next() == item
    assert ann.post("next/").status_code == 401


def test_declining_or_a_wrong_key_stores_nothing():
    study = make_study()
    assert "consent" in Participant(study, "ann").try_to_join(consent=False).json()["error"]["fields"]
    assert Participant("no such key", "ann").try_to_join().status_code == 404
    assert Participant(study, " ").try_to_join().status_code == 400
    assert Participant(make_study(launch=False), "ann").try_to_join().status_code == 404
    assert not Worker.objects.exists()


def test_the_same_item_comes_until_it_is_answered_and_the_reply_carries_the_next():
    ann = joined(make_study(), "ann")
    item = ann.next()
    assert ann.next() == item
    reply = ann.post(f"{item['assignment']}/answer/", good_answer(item))
    assert reply.json()["next"] == ann.next() != item


def test_an_answer_is_stored_once():
    ann = joined(make_study(), "ann")
    item = ann.next()
    other_words = [token[:2] for token in item["tokens"][-6:]]
    replies = [ann.send(item), ann.send(item, hidden_seconds=3), ann.send(item, spans=other_words)]
    assert [reply.status_code for reply in replies] == [201, 200, 409]
    assert Answer.objects.count() == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"label": "maybe"}, "label"),
        ({"label": None}, "label"),
        ({"label": ["pos"]}, "label"),
        ({"spans": [[0, 5000]]}, "spans"),
        ({"spans": [[-1, 40]]}, "spans"),
        ({"spans": [[9, 3]]}, "spans"),
        ({"spans": [[0.5, 40]]}, "spans"),
        ({"spans": "all"}, "spans"),
        ({"spans": [[0, 3]] * 5}, "spans"),
        ({"spans": None, "words": ["the", "THE", "The", "and", "and"]}, "words"),
        ({"spans": None, "words": ["unicorn"]}, "words"),
        ({"questions": {"unasked": "x"}}, "questions.unasked"),
    ],
)
def test_a_bad_answer_names_its_field_and_stores_nothing(change, field):
    ann = joined(make_study(), "ann")
    item = ann.next()
    reply = ann.send(item, **change)
    assert (reply.status_code, list(reply.json()["error"]["fields"])) == (400, [field])
    assert not Answer.objects.exists()
    assert ann.next() == item


def test_spans_grow_to_whole_words_and_words_find_their_spans():
    ann, bob = joined(study_of("🎬 A fine ending.\r\n这部电影非常精彩 fine", min_words=2), "ann", "bob")
    by_spans = answer_to(ann.answer(spans=[[10, 12], [22, 24]], label="pos")).content
    assert by_spans == {"label": "pos", "spans": [[9, 15], [22, 24]], "words": ["ending", "非", "常"]}
    by_words = answer_to(bob.answer(spans=None, words=["FINE", "🎬"], label="POS")).content
    assert by_words == {"label": "pos", "spans": [[0, 1], [4, 8], [27, 31]], "words": ["🎬", "fine"]}


def test_a_text_of_few_words_needs_all_of_them_and_a_long_one_has_a_cap():
    ann = joined(study_of("Simply great."), "ann")
    item = ann.next()
    assert ann.send(item, spans=[[0, 6]]).status_code == 400
    assert ann.send(item, spans=[[0, 13]]).status_code == 201
    bob = joined(make_study(max_words=6), "bob")
    item = bob.next()
    assert "at most 6" in bob.send(item, spans=[[0, len(item["text"])]]).json()["error"]["fields"]["spans"]


def test_someone_elses_assignment_looks_like_a_missing_one():
    ann, bob = joined(make_study(), "ann", "bob")
    item = ann.next()
    missing = [bob.send(item | {"assignment": number}) for number in (item["assignment"], 10**6, 10**30)]
    assert {(reply.status_code, reply.content) for reply in missing} == {(404, missing[0].content)}


def test_a_skipped_item_goes_to_someone_else_and_is_not_paid():
    study = make_study(documents=1, labels=["neg", "pos"], answers_per_item=1, pay={"reward_cents": 5})
    ann, bob = joined(study, "ann", "bob")
    item = ann.next()
    assert bob.next() == "wait"
    assert bob.post("next/").headers["Retry-After"]
    assert ann.post(f"{item['assignment']}/skip/", {"note": "garbled"}).status_code == 200
    assert (ann.next(), ann.send(item).status_code, stored(item).note) == ("finished", 409, "garbled")
    bob.answer()
    settle(study)
    assert check_invariants(study) == 5


@pytest.mark.parametrize(("taken", "status"), [(False, "kept"), (True, "surplus")])
def test_a_late_answer_takes_its_slot_or_is_surplus_and_is_paid_either_way(taken, status):
    study = make_study(documents=1, labels=["neg", "pos"], answers_per_item=1, pay={"reward_cents": 5})
    ann, bob = joined(study, "ann", "bob")
    item = ann.next()
    expire_leases(study)
    if taken:
        bob.answer()
    assert ann.send(item).status_code == 201
    settle(study)
    assert answer_to(item).status == status
    assert check_invariants(study) == 5 + 5 * taken


def test_an_item_whose_lease_was_lost_can_come_back():
    study = make_study(documents=1, labels=["neg", "pos"], answers_per_item=1)
    ann, bob = joined(study, "ann", "bob")
    item = ann.next()
    expire_leases(study)
    bob.post(f"{bob.next()['assignment']}/skip/")
    assert ann.answer()["assignment"] == item["assignment"]
    settle(study)
    assert answer_to(item).status == "kept"


def test_pausing_and_closing_stop_new_items_but_not_answers_in_flight():
    study = make_study()
    ann, bob = joined(study, "ann", "bob")
    first, second = ann.next(), bob.next()
    studies.pause(study)
    assert (ann.send(first).status_code, ann.next()) == (201, "paused")
    studies.launch(study)
    assert ann.answer()
    studies.close(study)
    assert (bob.send(second).status_code, bob.next()) == (201, "finished")
    assert Participant(study, "late").try_to_join().status_code == 403


def test_a_batch_added_later_reaches_those_who_had_finished():
    study = make_study(documents=10, answers_per_item=1, sample={"size": 5}, launch=False)
    studies.launch(study, pilot=2)
    ann = joined(study, "ann")
    texts = [item["text"] for item in ann.answer_all()]
    for size, new in [(None, 3), (1, 1), (None, 4)]:
        add_batch(study, size)
        items = ann.answer_all()
        assert len(items) == new
        texts += [item["text"] for item in items]
    assert len(set(texts)) == 10


def test_status_counts_the_newcomers_that_are_needed():
    study = make_study(documents=4, max_answers_per_worker=3)
    assert people_needed(study) == 4
    assert len(joined(study, "ann").answer_all()) == 3
    assert people_needed(study) == 3
    unlimited = make_study()
    joined(unlimited, "ann").answer_all()
    joined(unlimited, "bob")
    assert people_needed(unlimited) == 1


def test_workers_of_a_barred_study_cannot_join():
    pilot = make_study()
    joined(pilot, "ann")
    main = make_study(visit={"bar_studies": [pilot.slug]})
    assert [Participant(main, name).try_to_join().status_code for name in ("ann", "bob")] == [403, 201]


def test_conditions_are_balanced_and_each_gets_its_own_answers():
    study = make_study(documents=2, answers_per_item=2, conditions=[{"name": "x"}, {"name": "y"}])
    for worker in joined(study, "a", "b", "c", "d"):
        assert len(worker.answer_all()) == 2
    assert sorted(Participation.objects.values_list("condition", flat=True)) == ["x", "x", "y", "y"]


def test_practice_comes_first_with_feedback_and_is_not_work():
    practice = [{"id": "d0001", "feedback": "It is warm."}]
    study = make_study(documents=3, visit={"practice": practice}, pay={"reward_cents": 5})
    ann = joined(study, "ann")
    item = ann.next()
    assert item["practice"]
    assert ann.send(item, label="neg").json()["feedback"] == {"correct": False, "message": "It is warm."}
    assert item["text"] not in [each["text"] for each in ann.answer_all()]
    settle(study)
    assert (study.answers.in_results().count(), check_invariants(study)) == (2, 10)


def test_a_model_answers_every_item_without_a_slot_or_pay():
    study = make_study("compare-outputs", documents=4, pay={"reward_cents": 5})
    judge = Participant(study, "judge")
    judge.token = joining.join_as_model(study, "judge")
    items = judge.answer_all()
    settle(study)
    assert sorted(stored(item).arrangement for item in items) == ["", "", "ba", "ba"]
    assert set(study.slots.values_list("state", flat=True)) == {"open"}
    assert (study.answers.in_results().count(), check_invariants(study)) == (0, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "body",
    [
        '{"label": "a\\u0000"}',
        '{"label": "\\ud800"}',
        "[" * 100_000,
        '{"a": NaN}',
        "[]",
        "null",
        "{",
        b"\xff",
    ],
    ids=range(8),
)
def test_an_unreadable_body_is_refused(body):
    ann = joined(make_study(), "ann")
    number = ann.next()["assignment"]
    for path in ("join/", f"{number}/answer/", f"{number}/skip/"):
        headers = {"Authorization": f"Bearer {ann.token}"}
        reply = Client().post(f"/api/v1/worker/{path}", body, "application/json", headers=headers)
        assert reply.status_code == 400
        assert json.loads(reply.content)["error"]["message"]


def test_a_cycle_takes_few_queries(django_assert_max_num_queries):
    ann = joined(make_study(), "ann")
    item = ann.next()
    with django_assert_max_num_queries(12 + 4):  # each request's savepoint and its release are the test's own
        ann.post(f"{item['assignment']}/answer/", good_answer(item))
        ann.next()


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_answering_and_judging_read_no_field_that_their_queries_leave_out(kind, monkeypatch):
    template = next(iter(KINDS[kind].traits.templates))
    study = make_study(template, documents=4, answers_per_item=1, attention_checks=1, pay={"reward_cents": 2})
    ann, late, refresh = joined(study, "ann"), [], Model.refresh_from_db

    def noting(self, *args, fields=None, **more):
        late.extend(fields or ())
        return refresh(self, *args, fields=fields, **more)

    monkeypatch.setattr(Model, "refresh_from_db", noting)
    assert ann.answer_all()
    settle(study)
    assert late == []


def test_a_wrong_method_or_type_of_body_is_refused_in_the_usual_form():
    ann = joined(make_study(), "ann")
    path = f"/api/v1/worker/{ann.next()['assignment']}/answer/"
    headers = {"Authorization": f"Bearer {ann.token}"}
    got, form = Client().get(path, headers=headers), Client().post(path, {"label": "pos"}, headers=headers)
    assert (got.status_code, got.json()["error"]["code"]) == (405, "method_not_allowed")
    assert got["Allow"] == "POST, OPTIONS"
    assert (form.status_code, form.json()["error"]["code"]) == (415, "unsupported_media_type")
    stranger = Client().post(path, {}, "application/json")
    assert (stranger.status_code, stranger["WWW-Authenticate"]) == (401, "Bearer")
