"""What the study commands tell a researcher who is about to go wrong."""

import pytest
from django.core.management import CommandError

from annotation.kinds import protocol_of
from annotation.lifecycle.readiness import forecast
from annotation.models import Version
from tests.support.studies import make_study


def test_launching_a_simulated_study_warns_that_its_link_admits_nobody(cli):
    study = make_study(documents=2, launch=False)
    cli("study", "launch", study.slug)
    assert "simulated" not in cli.errors
    cli("simulate", study.slug)
    assert study.key in cli("study", "launch", study.slug).splitlines()[-1]
    assert "People cannot join a simulated study" in cli.errors


def test_the_forecast_says_why_documents_are_left_out(db):
    study = make_study("compare-explanations", launch=False)
    Version.objects.filter(document=study.corpus.documents.first()).delete()
    said = " ".join(forecast(protocol_of(study), study.corpus).warnings)
    assert "1 of the 6 documents are left out" in said
    assert "explain --toward label" in said
    study = make_study("compare-outputs", launch=False, corpus="outputs")
    Version.objects.filter(document=study.corpus.documents.first()).update(text="The same.")
    said = " ".join(forecast(protocol_of(study), study.corpus).warnings)
    assert "1 of the 6 documents are left out. For a document to be shown, it needs two outputs that" in said


def test_a_reward_in_dollars_is_refused_with_an_example_in_cents(cli):
    with pytest.raises(CommandError, match=r"15 for 0\.15"):
        cli("study", "amend", make_study().slug, "pay.reward_cents=0.15")
