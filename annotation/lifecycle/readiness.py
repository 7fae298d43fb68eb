"""What a study would ask for and cost, and what might go wrong, before it is launched."""

import math
import random
from collections import Counter
from dataclasses import dataclass

from django.db.models.functions import Length

from annotation.lifecycle import staffing
from annotation.lifecycle.publishing import count_for_people, is_for_people, plan_batch
from annotation.lifecycle.sampling import VERY_LONG, longer_than, pool_of, sample_of, too_long
from annotation.lifecycle.status import work_share
from annotation.models import Corpus, Document, Item, Study
from annotation.protocol.base import Candidate, Protocol
from annotation.text.words import words_in
from annotation.wording import setting

FEW_ITEMS = 20
MOST_PLANNED = 2000
TYPICAL_VISIT = 30
# A guess at a careful worker's reading pace, used only until real times are known.
WORDS_PER_SECOND = 4


@dataclass(frozen=True)
class Forecast:
    documents: int
    items: int
    answers: int  # kept answers wanted
    screens: int  # those, with checks and probes
    seconds_per_answer: float
    most_cents: int  # if nothing is thrown out and every bonus reaches its cap
    warnings: list[str]


def forecast(protocol: Protocol, corpus: Corpus, draft: Study | None = None) -> Forecast:
    """For a protocol that is fitted to its corpus. With its `draft`, the members are checked too."""
    pool = pool_of(protocol, corpus)
    documents = sample_of(protocol, corpus, pool)
    counts, items = _outline(protocol, corpus, documents)
    answers = counts.total() * protocol.answers_per_item * len(protocol.condition_names)
    visit_length = protocol.max_answers_per_worker or TYPICAL_VISIT
    screens = math.ceil(answers * visit_length / work_share(protocol, visit_length))
    seconds, pay = _seconds_per_answer(protocol, items[:100]), protocol.pay
    most = screens * pay.reward_cents + answers * pay.largest_bonus

    notes = staffing.warnings_before_launch(draft, counts) if draft else []
    notes += protocol.warnings(corpus) + _missing_studies(protocol)
    # Beyond a sample of fixed size, documents were not read to see whether they could be shown.
    fit = len(pool) if protocol.sample.size else len(documents)
    notes += _left_out(protocol, corpus, fit) + _very_long(protocol, corpus, documents)
    if (asked := protocol.sample.for_people or len(documents)) < len(documents):
        notes.append(
            f"People answer {asked:,} of the {len(documents):,} documents. The rest need a model judge."
        )
    if len(items) < FEW_ITEMS:
        notes.append(f"With {len(items)} items, only a very large effect could be detected.")
    notes += protocol.warnings_on(items)
    hourly = math.floor(pay.reward_cents * 3600 / seconds)
    if protocol.recruiter.name != "lab" and not pay.reward_cents:
        notes.append(f"No reward is set. If workers are to be paid, set {setting('pay.reward_cents')}.")
    elif pay.reward_cents and hourly < pay.hourly_floor_cents:
        fair = math.ceil(pay.hourly_floor_cents * seconds / 3600)
        notes.append(
            f"At a guessed {seconds:.0f} s an answer, the reward makes {pay.written(hourly)} an hour, "
            f"under the floor of {pay.written(pay.hourly_floor_cents)}. "
            f"{pay.written(fair)} an answer would reach it."
        )
    if pay.budget_cents is not None and most > pay.budget_cents:
        notes.append(f"It could cost {pay.written(most)}, and the budget is {pay.written(pay.budget_cents)}.")
    notes += protocol.recruiter.cautions(pay, protocol.max_answers_per_worker)
    return Forecast(len(documents), counts.total(), answers, screens, seconds, most, notes)


def _outline(
    protocol: Protocol, corpus: Corpus, documents: list[Candidate]
) -> tuple[Counter[int], list[Item]]:
    """How many items each document makes, and those items or, if they are very many, some of them."""
    counts = count_for_people(protocol, corpus, documents)
    if counts and counts.total() > MOST_PLANNED:
        rng = random.Random(protocol.seed)
        some = protocol.plan_some(corpus, documents, rng)
        return counts, rng.sample(some, len(some))
    items = [item for item in plan_batch(protocol, corpus, documents, 1) if is_for_people(item)]
    return Counter(item.document_id for item in items), items


def _left_out(protocol: Protocol, corpus: Corpus, shown: int) -> list[str]:
    if protocol.sample.ids:
        return []
    notes, total, long = [], corpus.documents.count(), len(too_long(protocol, corpus))
    if long:
        limit = protocol.sample.max_characters
        notes.append(
            f"{long:,} of the {total:,} documents are left out for having over {limit:,} characters."
        )
    unfit = total - long - shown - len(protocol.visit.practice)
    # A study in phases takes just the few documents of one visit, so the rest are not at fault.
    if unfit and not protocol.traits.phased:
        which = f"{unfit:,} more" if long else f"{unfit:,} of the {total:,} documents"
        notes.append(f"{which} are left out. For a document to be shown, {protocol.document_needs()}.")
    return notes


def _very_long(protocol: Protocol, corpus: Corpus, documents: list[Candidate]) -> list[str]:
    if protocol.sample.max_characters is not None:
        return []
    chosen = {document.pk for document in documents}
    lengths = longer_than(corpus, VERY_LONG).values_list("pk", Length("text"))
    if long := [length for pk, length in lengths if pk in chosen]:
        return [
            f"Very long documents, of over {VERY_LONG:,} characters: {len(long):,}. The longest has "
            f"{max(long):,}. To leave them out, set {setting('sample.max_characters')}."
        ]
    return []


def _seconds_per_answer(protocol: Protocol, items: list[Item]) -> float:
    texts = dict(
        Document.objects.filter(pk__in=[item.document_id for item in items]).values_list("pk", "text")
    )
    words = sum(
        len(words_in(text or ""))
        for item in items
        for text in (texts[item.document_id], *(version.text for version in item.versions))
    )
    return protocol.traits.seconds_to_answer + words / len(items) / WORDS_PER_SECOND


def _missing_studies(protocol: Protocol) -> list[str]:
    barred = protocol.visit.bar_studies
    known = set(Study.objects.filter(slug__in=barred).values_list("slug", flat=True))
    return [
        f"{setting('visit.bar_studies')} names {slug}, but there is no such study."
        for slug in barred
        if slug not in known
    ]
