import pytest
from django.apps import apps
from django.core.management import CommandError

from annotation.errors import ConflictError
from annotation.lifecycle import studies
from annotation.models import Answer, Participation, Source, StoredReport, Version, Worker
from annotation.pay.payout_files import payout_file
from annotation.pay.payouts import owed, pay_out
from annotation.quality.judging import review, settle
from annotation.tasks import tasks
from explanations.people import explain_from_study
from tests.support.clock import let_pass
from tests.support.invariants import check_invariants
from tests.support.studies import Participant, add_explanations, joined, make_study, stored
from tests.support.visits import tell

pytestmark = pytest.mark.django_db

PAY = {"reward_cents": 10, "bonus_stop_words": "none"}


def everything_stored():
    return str([list(model.objects.values()) for model in apps.get_app_config("annotation").get_models()])


def test_withdrawing_leaves_no_trace_reopens_slots_and_keeps_the_ledger():
    study = make_study(
        "label",
        answers_per_item=1,
        pay={"reward_cents": 10},
        questions=[{"name": "why", "prompt": "Why?"}],
        visit={"closing_questions": [{"name": "job", "prompt": "Your job?"}]},
    )
    ada = joined(study, "SECRET-id")
    ada.post(f"{ada.next()['assignment']}/skip/", {"note": "SECRET skip"})
    ada.send(ada.answer(note="SECRET note"), "revise", note="SECRET correction")
    ada.answer(questions={"why": "SECRET reply"})
    tell(ada, "finish", questions={"job": "SECRET job"}, comment="SECRET comment")
    held = ada.next()
    StoredReport.objects.create(study=study, erasures=0, content="SECRET quoted")
    pseudonym = Worker.objects.get().pseudonym

    assert tell(ada, "withdraw")["state"] == "withdrawn"
    assert "SECRET" not in everything_stored()
    assert pseudonym not in everything_stored()
    assert set(study.slots.values_list("state", flat=True)) == {"open"}
    assert list(study.events.filter(kind="erased").values_list("detail", flat=True)) == [{"answers": 2}]
    review(study)
    assert check_invariants(study) == 20
    assert list(owed(study).values()) == [20]
    assert ada.send(held).status_code == 401
    assert Participant(study, "SECRET-id").try_to_join().status_code == 403
    assert len(joined(study, "bob").answer_all()) == 6


def test_an_id_kept_for_payment_goes_some_time_after_it(monkeypatch):
    study = make_study(pay=PAY)
    ada = joined(study, "SECRET-id")
    ada.answer()
    tell(ada, "withdraw", keep_id_until_paid=True)
    assert Answer.objects.get().content == {}
    assert ada.try_to_join().status_code == 403
    payout_file(pay_out(study))
    tasks.sweep()
    assert Participation.objects.get().worker.external_id == "SECRET-id"
    let_pass(monkeypatch, days=15)
    tasks.sweep()
    assert "SECRET" not in everything_stored()
    assert study.events.filter(kind="erased").count() == 1


def test_an_id_is_not_kept_for_someone_who_is_owed_nothing():
    tell(joined(make_study(pay=PAY), "SECRET-id"), "withdraw", keep_id_until_paid=True)
    assert "SECRET" not in everything_stored()


@pytest.mark.parametrize("closed", [False, True])
def test_nobody_loses_a_bonus_because_someone_else_withdrew(closed):
    study = make_study(sample={"size": 1}, answers_per_item=2, pay=PAY)
    ada, bob = joined(study, "ada", "bob")
    ada.answer(), bob.answer()
    if closed:
        studies.close(study)
    settle(study)
    before = owed(study)
    tell(ada, "withdraw")
    review(study)
    assert list(before.values()) == [15, 15]
    assert owed(study) == before


@pytest.mark.slow
def test_withdrawn_highlights_are_blanked_and_no_longer_shown_for_comparison(cli):
    first = make_study(answers_per_item=1)
    ada = joined(first, "ada")
    ada.answer_all()
    explain_from_study(first.corpus, "people", first)
    add_explanations(first.corpus, "nb", words=8)
    second = make_study("compare-explanations")
    bob, eve = joined(second, "bob", "eve")
    eve.next()
    while stored(item := bob.next()).purpose != "check":
        bob.send(item)

    tell(ada, "withdraw")
    theirs = Version.objects.filter(source=Source.objects.get(name="people"))
    assert list(theirs.values_list("words", "spans", "author", "withdrawn")) == [([], [], None, True)] * 6
    settle(second)
    assert (bob.next(), eve.next()) == ("finished", "finished")
    check_invariants(second)
    assert "6 answers erased on request" in " ".join(cli("report", first.slug).split())
    assert second.title in cli("report", second.slug)


def test_a_launch_during_which_an_author_withdraws_is_refused():
    first = make_study(answers_per_item=1)
    ada, bob = joined(first, "ada", "bob")
    ada.answer()
    bob.answer_all()
    explain_from_study(first.corpus, "people", first)
    add_explanations(first.corpus, "nb", words=8)
    second = make_study("compare-explanations", launch=False)

    def progress(step, *_):
        if step == "Publishing items":
            tell(ada, "withdraw")

    with pytest.raises(ConflictError, match="erased while"):
        studies.launch(second, progress=progress)
    assert not second.items.exists()


def test_withdrawing_from_one_study_leaves_the_others():
    first, second = make_study(), make_study()
    here, there = joined(first, "ada"), joined(second, "ada")
    here.answer(), there.answer()
    tell(here, "withdraw")
    there.answer()
    assert second.participations.get().worker.external_id == "ada"
    assert first.answers.get().assignment.worker.erased_at


def test_the_command_says_what_is_owed_and_erases_only_when_told_yes(cli):
    for study in (make_study(pay=PAY), make_study("label")):
        joined(study, "SECRET-id").answer()
        joined(study, "bob").answer()
    with pytest.raises(CommandError, match="add --yes"):
        cli("erase", "SECRET-id")
    assert not Answer.objects.filter(status="erased").exists()
    said = cli("erase", "SECRET-id", "--yes", "--reason", "Asked by e-mail")
    assert "study-1: answers erased: 1. The ledger still owes 0.10 USD to erased-" in said
    assert "SECRET" not in everything_stored()
    assert sorted(Answer.objects.values_list("status", flat=True)) == ["erased", "erased", "kept", "kept"]
    with pytest.raises(CommandError, match="Nobody called"):
        cli("erase", "SECRET-id", "--yes")
    assert cli("erase", "bob", "--study", "study-2", "--yes") == "study-2: answers erased: 1.\n"


def test_a_rater_of_an_imported_file_can_be_erased(cli, tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("item,worker,label\n1,SECRET-id,yes\n2,SECRET-id,no\n1,bob,yes\n2,bob,yes\n")
    cli("answers", "import", "old", path, "--template", "label")
    assert cli("erase", "SECRET-id", "--yes") == "old: answers erased: 2.\n"
    assert "SECRET" not in everything_stored()
    assert Answer.objects.in_results().count() == 2
