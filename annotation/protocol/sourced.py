"""What comparing and rating share: showing the versions of named sources."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, Self

from django.db.models import F, QuerySet
from pydantic import Field

from annotation.errors import UserError
from annotation.models import Corpus, Item, Version
from annotation.protocol import showing
from annotation.protocol.arrangements import Places, arranged
from annotation.protocol.base import Candidate, Protocol
from annotation.protocol.setting import Name
from annotation.storage.database import chunked

LOOKED_UP_SINGLY = 2000  # documents


class SourcedProtocol(Protocol):
    sources: tuple[Name, ...] = Field(
        default=(), description="The sources whose versions are shown. By default, all that suit the task."
    )

    output_fields: tuple[Name, ...] = Field(
        default=(), description="The named fields of an output that workers see, in order. By default, all."
    )

    @property
    def marks_documents(self) -> bool:
        return self.shows_words

    @property
    def shows_words(self) -> bool:
        """Whether its versions are words of the document, not texts of their own."""
        return False

    @property
    def source_names(self) -> tuple[str, ...]:
        return self.sources

    def suitable_sources(self, corpus: Corpus) -> list[str]:
        suitable = Version.objects.filter(source__corpus=corpus, text__isnull=self.shows_words)
        return sorted(suitable.values_list("source__name", flat=True).distinct())

    def unused_sources(self, corpus: Corpus) -> list[str]:
        return [name for name in self.suitable_sources(corpus) if name not in self.sources]

    def fitted_to(self, corpus: Corpus) -> Self:
        known = self.suitable_sources(corpus)
        what, how = ("explanations", "explain") if self.shows_words else ("outputs", "versions import")
        if not known:
            raise UserError(f"The corpus {corpus} has no {what} yet. Add some with `crowdlens {how}`.")
        if missing := [name for name in self.sources if name not in known]:
            raise UserError(f"{corpus} has no {what} from “{missing[0]}”. It has: {', '.join(known)}.")
        return self.model_copy(update={"sources": tuple(dict.fromkeys(self.sources or known))})

    def with_display_for(self, corpus: Corpus) -> Self:
        outputs = Version.objects.filter(source__corpus=corpus, source__name__in=self.sources)
        showing.require_fields(outputs, self.output_fields, "output_fields")
        return super().with_display_for(corpus)

    def as_shown(self, item: Item) -> Item:
        shown = super().as_shown(item)
        if self.output_fields:
            shown = copy(shown)
            shown.versions = [showing.with_fields(version, self.output_fields) for version in item.versions]
        return shown

    def scrambled(self, version: Version, rng: random.Random) -> str | None:
        """For a check: an output with the words of its last part in random order, and the same parts."""
        shown = showing.with_fields(version, self.output_fields)
        text = shown.text or ""
        last = shown.parts[-1] if shown.parts else {"start": 0, "end": len(text)}
        words = text[last["start"] : last["end"]].split()
        mixed = rng.sample(words, len(words))
        if len(words) <= 4 or mixed == words:
            return None
        if not shown.parts:
            return " ".join(mixed)
        return (
            text[: last["start"]] + " ".join(mixed).ljust(last["end"] - last["start"]) + text[last["end"] :]
        )

    def outputs_for_page(self, item: Item, arrangement: str) -> list[dict[str, Any]]:
        """A check's decoy is the last in the item's own order."""
        versions = item.versions
        if "decoy" in item.detail:
            versions = [*versions, Version(text=item.detail["decoy"], parts=versions[0].parts)]
        return [self.for_page(version) for version in arranged(versions, arrangement)]

    def versions_of(self, corpus: Corpus, documents: Sequence[Candidate] | None = None) -> QuerySet[Version]:
        """Those that it may show: at least of these documents, and of no others if they are few."""
        sources = list(corpus.sources.filter(name__in=self.sources).values_list("pk", flat=True))
        versions = Version.objects.current().filter(text__isnull=self.shows_words)
        if documents is None or len(documents) > LOOKED_UP_SINGLY:
            return versions.filter(source__in=sources)
        # The sum keeps SQLite, which has no statistics, from going through each source's versions instead.
        chosen = versions.filter(document__in=[one.pk for one in documents])
        return chosen.alias(maker=F("source_id") + 0).filter(maker__in=sources)

    def versions_by_document(
        self, corpus: Corpus, documents: Sequence[Candidate] | None = None
    ) -> dict[int, list[Version]]:
        sources = {source.pk: source for source in corpus.sources.filter(name__in=self.sources)}
        grouped = defaultdict(list)
        for some in [None] if documents is None else chunked(documents, LOOKED_UP_SINGLY):
            for version in self.versions_of(corpus, some).defer("scores", "spans", "details").order_by("pk"):
                version.source = sources[version.source_id]
                grouped[version.document_id].append(version)
        return grouped


def items_showing(screens: Iterable[Sequence[Version]], rng: random.Random) -> list[Item]:
    """An item for each set of a document's versions, with the sources evenly placed."""
    places, items = Places(rng), []
    for screen in screens:
        versions = sorted(screen, key=lambda version: version.source.name)
        order = places.order([version.source.name for version in versions])
        items.append(Item.of([versions[index] for index in order]))
    return items


def words_shown(version: Version, max_words: int | None) -> list[str]:
    """A person's words are never cut."""
    return version.words if version.source.human else version.words[:max_words]
