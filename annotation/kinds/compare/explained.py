"""Which documents could make which types of pair, from counts of their explanations. No text is read."""

from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from annotation.models import Corpus, Version


class Makers(NamedTuple):
    """How many of a document's explanations are by each."""

    people: int = 0
    computers: int = 0

    def could_pair(self, people: int) -> bool:
        """Whether there are enough for a pair with that many people in it."""
        return self.people >= people and self.computers >= 2 - people


def makers_by_document(corpus: Corpus, explanations: QuerySet[Version]) -> dict[int, Makers]:
    by_people = Q(source__in=list(corpus.sources.filter(human=True).values_list("pk", flat=True)))
    counts = explanations.values_list("document").annotate(
        everyone=Count("pk"), people=Count("pk", filter=by_people)
    )
    return {document: Makers(people, everyone - people) for document, everyone, people in counts}
