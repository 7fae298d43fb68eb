"""Pairs of outputs are counted and chosen without making all of them."""

import random
from collections import Counter

import pytest

from annotation.errors import UserError
from annotation.kinds import protocol_of
from annotation.kinds.compare.pairs import spread
from annotation.kinds.compare.protocol import CompareProtocol
from annotation.lifecycle import publishing, readiness, studies
from annotation.lifecycle.sampling import candidates, sample_of
from annotation.models import Source, Version
from tests.support.studies import add_explanations, add_outputs, make_corpus, make_study

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("per_document", "human_pairs"), [(None, True), (None, False), (2, True)])
def test_the_shortcuts_agree_with_making_every_pair(per_document, human_pairs):
    corpus, rng = make_corpus(80), random.Random(1)
    sources = [Source.objects.create(corpus=corpus, name=name, human=name == "c") for name in "cadb"]
    Version.objects.bulk_create(
        Version(source=source, document=document, text=rng.choice(["same", " same\n", "same", "other"]))
        for source in sources
        for document in corpus.documents.all()
        for _ in range(rng.choice([0, 0, 1, 2]))
    )
    study = make_study(
        "compare-outputs", launch=False, pairs_per_document=per_document, human_pairs=human_pairs
    )
    protocol, documents = protocol_of(study), candidates(corpus)
    options = protocol._options(corpus, documents)
    usable = [one for one, pairs in zip(documents, options, strict=True) if pairs]
    assert protocol.usable(corpus, documents) == usable and 10 < len(usable) < 70

    plainly = spread(list(filter(None, options)), protocol._weights(corpus), per_document, random.Random(2))
    items = protocol.plan_items(corpus, usable, random.Random(2))
    assert [tuple(item.versions) for item in items] == [pair.sides for pair in plainly]
    assert protocol.count_items(corpus, usable) == Counter(item.document_id for item in items)


def test_a_huge_draft_is_forecast_and_refused_without_planning_it(monkeypatch):
    corpus = make_corpus(25)
    for number in range(30):
        add_outputs(corpus, f"system-{number}")
    study = make_study("compare-outputs", launch=False, pairs_per_document=None, answers_per_item=1000)
    for module in (readiness, publishing):
        monkeypatch.delattr(module, "plan_batch")
    assert readiness.forecast(protocol_of(study), corpus).items == 25 * 435
    with pytest.raises(UserError, match="10,875,000 answers"):
        studies.launch(study)


def test_a_sample_of_explanations_passes_over_unfit_documents_and_reads_few_others(monkeypatch):
    corpus = make_corpus(300)
    add_explanations(corpus, "people", human=True)
    add_explanations(corpus, "nb", words=8)
    unfit = list(corpus.documents.order_by("pk").values_list("pk", flat=True))[::3]
    Version.objects.filter(document__in=unfit, source__name="nb").update(words=["the"])
    study = make_study("compare-explanations", launch=False, unit="words", sample={"size": 10})
    read, options = set(), CompareProtocol._options

    def noting(self, corpus, documents, *more):
        read.update(documents)
        return options(self, corpus, documents, *more)

    def published(batch):
        return set(study.items.filter(purpose="work", batch__number=batch).values_list("document", flat=True))

    monkeypatch.setattr(CompareProtocol, "_options", noting)
    studies.launch(study, pilot=4)
    publishing.add_batch(study)
    publishing.add_batch(study, size=7)
    assert [len(published(batch) - set(unfit)) for batch in (1, 2, 3)] == [4, 6, 7]
    assert published(1) | published(2) == {one.pk for one in sample_of(protocol_of(study), corpus)}
    assert len(read) <= 60
    publishing.add_batch(study)
    assert len(published(4)) == 200 - 17
    with pytest.raises(UserError, match="is in it already"):
        publishing.add_batch(study)
