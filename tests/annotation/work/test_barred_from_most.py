"""A worker who has highlighted nearly all of a corpus still gets every comparison that is left for them."""

import pytest

from annotation import unseen
from annotation.lifecycle import deleting, publishing, studies
from annotation.models import Assignment
from tests.support.studies import joined, make_study, stored

pytestmark = pytest.mark.django_db


@pytest.mark.slow
def test_what_is_left_is_found_also_in_a_later_batch_and_after_the_bar_is_lifted():
    highlighting = make_study("highlight", 200)
    comparing = make_study("compare-explanations", launch=False, check_every=0)
    studies.launch(comparing, pilot=150)
    joined(highlighting, "ada")
    part, published = highlighting.participations.get(), comparing.items.order_by("position")
    early = {published[60].document_id, published[149].document_id}
    late = comparing.corpus.documents.exclude(items__study=comparing).first().pk
    Assignment.objects.bulk_create(
        Assignment(item=item, worker=part.worker, participation=part, state="answered")
        for item in highlighting.items.exclude(document__in=[*early, late])
    )
    ada = joined(comparing, "ada")
    assert unseen.few_positions(comparing.participations.get()) == (61, 150)
    assert {stored(item).item.document_id for item in ada.answer_all()} == early

    publishing.add_batch(comparing)
    assert [stored(item).item.document_id for item in ada.answer_all()] == [late]
    deleting.delete_study(highlighting)
    assert isinstance(ada.next(), dict)
