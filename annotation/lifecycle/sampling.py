"""Which documents of its corpus a study uses."""

import random
from collections import defaultdict
from collections.abc import Sequence

from django.db.models import QuerySet
from django.db.models.functions import Length

from annotation.errors import InvalidFieldsError, UserError
from annotation.models import Corpus, Document
from annotation.protocol.base import Candidate, Protocol
from annotation.storage.database import chunked

VERY_LONG = 10_000  # characters: about seven minutes of reading
CHECKED_AT_ONCE = 2000


def candidates(corpus: Corpus) -> list[Candidate]:
    """In the order of their ids, so that a seed draws the same ones on every installation."""
    rows = corpus.documents.values_list("pk", "external_id", "label")
    return sorted((Candidate(*row) for row in rows), key=lambda document: document.id)


def pool_of(protocol: Protocol, corpus: Corpus) -> list[Candidate]:
    """All that the study could show as real work, in an order of which every start is a fair sample.

    A few may turn out not to be showable, so take from it with `first_of`.
    """
    everything = candidates(corpus)
    if not everything:
        raise UserError(f"The corpus {corpus} has no documents.")
    left_out = too_long(protocol, corpus)
    if len(left_out) == len(everything):
        raise InvalidFieldsError({"sample.max_characters": f"Every document of {corpus} is longer."})
    usable = protocol.usable(corpus, [document for document in everything if document.pk not in left_out])
    if protocol.sample.stratify:  # The shares are those of the documents that can be shown.
        usable = protocol.showable(corpus, usable)
    if not usable:
        raise _none_showable(protocol, corpus)
    practice = [each.id for each in protocol.visit.practice]
    for setting, ids in {"visit.practice": practice, "sample.ids": protocol.sample.ids}.items():
        require_among(ids, everything, setting, f"not in {corpus}")
        fit = first_of(protocol, corpus, named(usable, ids))
        require_among(ids, fit, setting, f"cannot be shown, as {protocol.document_needs()}")
    pool = [document for document in usable if document.id not in practice]
    random.Random(protocol.sample.seed).shuffle(pool)
    return _stratified(pool) if protocol.sample.stratify else pool


def first_of(
    protocol: Protocol, corpus: Corpus, pool: list[Candidate], most: int | None = None
) -> list[Candidate]:
    """The first that can be shown, or all of them. No more are read than that takes."""
    found: list[Candidate] = []
    for some in chunked(pool, min(max(most or CHECKED_AT_ONCE, 20), CHECKED_AT_ONCE)):
        if most is not None and len(found) >= most:
            break
        found += protocol.showable(corpus, some)
    return found[:most]


def named(documents: list[Candidate], ids: Sequence[str]) -> list[Candidate]:
    wanted = set(ids)
    return [document for document in documents if document.id in wanted]


def _none_showable(protocol: Protocol, corpus: Corpus) -> UserError:
    return UserError(f"No document of {corpus} can be shown: {protocol.document_needs()}.")


def longer_than(corpus: Corpus, characters: int) -> QuerySet[Document]:
    return corpus.documents.alias(length=Length("text")).filter(length__gt=characters)


def too_long(protocol: Protocol, corpus: Corpus) -> set[int]:
    """The primary keys of the documents that the study leaves out for their length."""
    if protocol.sample.max_characters is None:
        return set()
    longer = longer_than(corpus, protocol.sample.max_characters).values_list("pk", "external_id")
    listed = protocol.listed_ids
    return {pk for pk, name in longer if name not in listed}


def sample_of(
    protocol: Protocol, corpus: Corpus, pool: list[Candidate] | None = None, most: int | None = None
) -> list[Candidate]:
    """All of it, or its `most` first documents."""
    sample = protocol.sample
    pool = pool_of(protocol, corpus) if pool is None else pool
    needed = sample.size or (most and max(most, sample.for_people or 0))
    chosen = first_of(protocol, corpus, named(pool, sample.ids) if sample.ids else pool, needed)
    if not chosen and not protocol.visit.practice:
        raise _none_showable(protocol, corpus)
    if not chosen:
        raise UserError("Every document of the study is used for practice, so none is left for real work.")
    if sample.size is not None and sample.size > len(chosen):
        message = f"{sample.size:,} documents are wanted, but only {len(chosen):,} can be shown."
        raise InvalidFieldsError({"sample.size": message})
    if sample.for_people and protocol.traits.phased:
        raise InvalidFieldsError({"sample.for_people": "In this task, every worker goes through every item."})
    if (sample.for_people or 0) > (drawn := sample.size or len(chosen)):
        message = f"People are to answer {sample.for_people:,} documents, but the study has only {drawn:,}."
        raise InvalidFieldsError({"sample.for_people": message})
    return chosen[:most]


def for_models_only(protocol: Protocol, corpus: Corpus) -> set[int]:
    """The primary keys of the sample's documents that people are not asked about."""
    if protocol.sample.for_people is None:
        return set()
    sample, pool = protocol.sample, pool_of(protocol, corpus)
    drawn = first_of(protocol, corpus, named(pool, sample.ids) if sample.ids else pool, sample.size)
    return {document.pk for document in drawn[sample.for_people :]}


def require_among(ids: Sequence[str], documents: Sequence[Candidate], setting: str, problem: str) -> None:
    if ids and (missing := sorted(set(ids) - {document.id for document in documents})):
        more = f" and {len(missing) - 5:,} more" if len(missing) > 5 else ""
        raise InvalidFieldsError({setting: f"{', '.join(missing[:5])}{more}: {problem}."})


def _stratified(shuffled: list[Candidate]) -> list[Candidate]:
    """Each label's documents at even steps, so that any first n hold the labels in proportion."""
    by_label = defaultdict(list)
    for document in shuffled:
        by_label[document.label].append(document)
    places = {
        document: (rank + 0.5) / len(group)
        for group in by_label.values()
        for rank, document in enumerate(group)
    }
    return sorted(shuffled, key=places.__getitem__)
