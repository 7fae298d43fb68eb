import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import ConflictError, InvalidFieldsError
from annotation.ledger.earnings import agreement_bonuses
from annotation.lifecycle import deleting, studies
from annotation.lifecycle.status import status_of
from annotation.models import Answer, Corpus, LedgerEntry, Participation
from annotation.pay import payouts, wages
from annotation.protocol.pay import Pay, decimal_amount
from annotation.quality import decisions
from annotation.quality.judging import review, settle
from tests.support.invariants import check_invariants
from tests.support.studies import expire_leases, joined, make_study

pytestmark = pytest.mark.django_db


def owed(study):
    settle(study)
    names = dict(study.participations.values_list("pk", "worker__external_id"))
    return {names[visit]: amount for visit, amount in payouts.balances(study.ledger.all()).items() if amount}


def answers_of(name):
    return Answer.objects.filter(assignment__worker__external_id=name)


@pytest.fixture
def sentence():
    corpus = Corpus.objects.create(name="one")
    corpus.documents.create(external_id="a", text="the superb warm witty vivid cast and plot", label="pos")
    return {"corpus": "one", "labels": ["neg", "pos"], "min_words": 1}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"ann": 3, "bob": 2, "cy": 2}),
        ({"quality": "paper"}, {"ann": 4, "bob": 3, "cy": 2}),
        ({"pay": {"bonus_cents_per_word": 4, "bonus_cap_cents": 10}}, {"ann": 10, "bob": 8, "cy": 8}),
    ],
)
def test_the_bonus_is_settled_when_the_item_is_complete(sentence, settings, expected):
    study = make_study(**sentence, **settings)
    ann, bob, cy = joined(study, "ann", "bob", "cy")
    ann.answer(spans=None, words=["the", "superb", "warm", "witty", "plot"])
    bob.answer(spans=None, words=["the", "superb", "warm", "cast"])
    assert owed(study) == {}
    cy.answer(spans=None, words=["superb", "witty"])
    assert owed(study) == expected
    entries = LedgerEntry.objects.count()
    review(study)
    assert LedgerEntry.objects.count() == entries


def test_closing_settles_the_bonus_of_an_unfinished_item(sentence):
    study = make_study(**sentence)
    for worker in joined(study, "ann", "bob"):
        worker.answer(spans=None, words=["superb"])
    assert owed(study) == {}
    studies.close(study)
    assert owed(study) == {"ann": 1, "bob": 1}


@given(st.lists(st.sets(st.sampled_from("abcdefg")), max_size=5), st.integers(0, 5), st.integers(0, 12))
def test_each_shared_word_earns_once_up_to_the_cap(highlights, cents, cap):
    pay = Pay(bonus_cents_per_word=cents, bonus_cap_cents=cap, bonus_stop_words="none")
    expected = [
        min(cap, cents * len(words & set().union(*highlights[:place], *highlights[place + 1 :])))
        for place, words in enumerate(highlights)
    ]
    assert agreement_bonuses(highlights, pay) == expected


@given(st.integers(-(10**15), 10**15))
def test_amounts_are_written_exactly(cents):
    assert int(decimal_amount(cents).replace(".", "")) == cents


@pytest.mark.parametrize(("refuse", "earned"), [(False, {"ann": 7}), (True, {})])
def test_throwing_out_refuses_pay_only_where_the_study_says_so(refuse, earned):
    study = make_study(pay={"reward_cents": 7, "refuse_excluded": refuse})
    joined(study, "ann").answer(wrong=True)
    assert owed(study) == earned
    decisions.decide(study, answers_of("ann"), "pay")
    assert (owed(study), answers_of("ann").get().status) == ({"ann": 7}, "excluded")


def test_a_refusal_and_its_undoing_are_new_entries_and_nobody_is_paid_twice():
    study = make_study(pay={"reward_cents": 7})
    ann = joined(study, "ann")
    ann.answer()
    first = payouts.pay_out(study)
    assert (list(payouts.paid_by(first).values()), payouts.pay_out(study)) == ([7], None)
    decisions.decide(study, answers_of("ann"), "refuse-pay", reason="Copied text")
    assert (owed(study), payouts.pay_out(study), answers_of("ann").get().status) == (
        {"ann": -7},
        None,
        "kept",
    )
    decisions.undo(study, answers_of("ann"), pay=True)
    assert payouts.pay_out(study) is None
    payouts.cancel_payout(first)
    payouts.cancel_payout(first)
    assert list(study.ledger.order_by("pk").values_list("amount", flat=True)) == [7, -7, -7, 7, 7]


def test_the_ledger_cannot_be_rewritten():
    study = make_study(pay={"reward_cents": 7})
    joined(study, "ann").answer()
    settle(study)
    entry = LedgerEntry.objects.get()
    for change in (
        entry.save,
        entry.delete,
        study.ledger.all().delete,
        lambda: study.ledger.update(amount=1),
    ):
        with pytest.raises(TypeError, match="append-only"):
            change()
    with pytest.raises(ConflictError, match="ledger"):
        deleting.delete_study(study, study.slug)
    with pytest.raises(InvalidFieldsError, match="take back pay"):
        studies.amend(study, {"pay": {"reward_cents": 6}})


BUDGETED = {"documents": 2, "answers_per_item": 1}


def budget(cents):
    return {"reward_cents": 10, "bonus_cents_per_word": 0, "budget_cents": cents}


def test_a_launch_over_budget_is_refused():
    study = make_study(**BUDGETED, pay=budget(19), launch=False)
    with pytest.raises(ConflictError, match=r"could come to owe 0\.20 USD"):
        studies.launch(study)
    assert not study.items.exists()


def test_a_study_pauses_before_reopened_slots_overspend():
    study = make_study(**BUDGETED, pay=budget(30))
    ann, bob = joined(study, "ann", "bob")
    ann.answer(wrong=True)
    settle(study)
    assert study.state == "open"
    ann.answer(wrong=True)
    settle(study)
    assert (bob.next(), "budget is 0.30 USD" in study.pause_reason) == ("paused", True)
    with pytest.raises(ConflictError, match="over its budget"):
        studies.launch(study)
    studies.amend(study, {"pay": {"budget_cents": 40}})
    studies.launch(study)
    assert len(bob.answer_all()) == 2
    settle(study)
    assert (check_invariants(study), study.state) == (40, "open")


def test_a_bonus_cannot_be_raised_past_the_budget():
    study = make_study(**BUDGETED, pay=budget(25))
    joined(study, "ann").answer_all()
    settle(study)
    with pytest.raises(ConflictError, match="over its budget"):
        studies.amend(study, {"pay": {"bonus_cents_per_word": 1}})
    assert studies.amend(study, {"pay": {"bonus_cents_per_word": 1, "bonus_cap_cents": 2}})


def test_a_lapsed_lease_is_not_given_out_again_unless_the_budget_covers_both():
    study = make_study(**BUDGETED, pay=budget(20))
    ann, bob = joined(study, "ann", "bob")
    ann.next()
    expire_leases(study)
    assert [bob.next(), bob.next()] == ["wait", "paused"]


def test_a_low_wage_is_warned_of_and_topped_up_once():
    study = make_study("label", pay={"reward_cents": 5, "hourly_floor_cents": 900})
    ann, bob = joined(study, "ann", "bob")
    for worker in (ann, ann, bob):
        worker.answer()
    for answer, seconds in zip(Answer.objects.order_by("pk"), [20, 30, 400], strict=True):
        Answer.objects.filter(pk=answer.pk).update(seconds=seconds)
    settle(study)
    assert any("6.00 USD an hour" in warning for warning in status_of(study)["warnings"])
    assert (wages.top_up(study), wages.top_up(study)) == (8, 0)
    assert owed(study) == {"ann": 15, "bob": 8}
    assert wages.wage(study).hourly_cents >= 900


def test_an_adjustment_needs_a_reason_and_room_in_the_budget():
    study = make_study(**BUDGETED, pay=budget(25))
    joined(study, "ann")
    visit = Participation.objects.get()
    with pytest.raises(InvalidFieldsError, match="reason"):
        payouts.adjust(visit, 5, " ")
    with pytest.raises(ConflictError, match="over its budget"):
        payouts.adjust(visit, 6, "Found a bug")
    payouts.adjust(visit, 5, "Found a bug")
    assert owed(study) == {"ann": 5}
