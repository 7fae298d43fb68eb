"""A comparison's settings, and the pairs and checks that they make of a corpus."""

import math
import random
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from annotation.kinds.compare.display import TRIED_ON, Display, suitable_unit
from annotation.kinds.compare.explained import Makers, makers_by_document
from annotation.kinds.compare.form import Balance
from annotation.kinds.compare.leaks import leak_warnings
from annotation.kinds.compare.outputs import cell_counts, pairs_by_cell, plainly_paired
from annotation.kinds.compare.pairs import (
    Cell,
    Pair,
    cell_weights,
    differs_in_words,
    least_choice_first,
    spread,
    take_in_turn,
    text_pairs,
    word_pairs,
)
from annotation.kinds.compare.wording import LENGTH_REASON, PAPERS_LENGTH_REASON, telling_of
from annotation.models import Corpus, Document, Item, Purpose
from annotation.protocol.base import Candidate, LateSource
from annotation.protocol.setting import Name, Setting
from annotation.protocol.sourced import SourcedProtocol, words_shown
from annotation.storage.database import chunked
from annotation.text.stoplists import LANGUAGES
from annotation.text.words import words_in

CHECK_POOL = 60


class Reason(Setting):
    value: Name = Field(description="Its name in answers and reports.")
    title: str = Field(min_length=1, description="What workers read.")

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        return {"value": given, "title": given} if isinstance(given, str) else given


class ComparePlanning(SourcedProtocol):
    kind: Literal["compare"] = "compare"
    shows: Literal["explanations", "outputs"] = Field(description="Highlighted words, or texts of their own.")
    prompt: str = Field(min_length=1, description="The question about which is better.")
    reasons: tuple[Reason, ...] = Field(default=(), description="What workers can tick to say why.")
    label_titles: dict[Name, Name] = Field(default={}, description="What workers read in place of a label.")
    ask_source: bool = Field(default=False, description="Ask whether each is by a human or a computer.")
    allow_tie: bool = Field(default=False, description="Let workers prefer neither.")
    pairs_per_document: int | None = Field(
        default=None, ge=1, description="How many pairs of sources meet on a document. Empty means all."
    )
    human_pairs: bool = Field(default=False, description="Also pair two versions from one human source.")
    # True in a new study. The default here is for stored studies that were launched without the setting.
    highlighted_only: bool = Field(
        default=False,
        description="Where a source is people's highlights, take only documents that have some.",
    )
    match_lengths: bool = Field(default=True, description="Show as much of a computer's as the person chose.")
    # `auto` in a new study, and `occurrences` for stored studies that were launched without the setting.
    unit: Literal["auto", "words", "sentences", "occurrences"] = Field(
        default="occurrences",
        description="What is marked: each word once, whole sentences, or every occurrence of each word, "
        "which is not blind. `auto` takes sentences where people marked phrases, and otherwise words.",
    )
    stop_words: str = Field(
        default="auto",
        description="The language whose stop words count for no source, or `none`. `auto` follows the "
        "classifiers, or else is `en`. `unit: occurrences` marks them all the same.",
    )
    check_every: int = Field(
        default=0, ge=0, description="Items of work between two check items; 0 for none."
    )

    @field_validator("reasons", mode="before")
    @classmethod
    def _titles_by_name(cls, given: Any) -> Any:
        # Stored as a list, because PostgreSQL does not keep the order of an object's keys.
        return [{"value": k, "title": v} for k, v in given.items()] if isinstance(given, dict) else given

    @field_validator("stop_words")
    @classmethod
    def _has_a_list(cls, given: str) -> str:
        if given not in ("auto", "none", *LANGUAGES):
            raise ValueError(f"Give auto, none or one of {', '.join(LANGUAGES)}")
        return given

    @property
    def stop_language(self) -> str:
        """An imported study is never fitted to its corpus, so it can still say `auto`."""
        return "en" if self.stop_words == "auto" else self.stop_words

    @property
    def reason_names(self) -> list[str]:
        return list(dict.fromkeys(reason.value for reason in self.reasons))

    @classmethod
    def defaults(cls, *, paper: bool, lab: bool) -> dict[str, Any]:
        return {
            "match_lengths": not paper,
            "unit": "occurrences" if paper else "auto",
            "check_every": 0 if paper or lab else 4,
            "highlighted_only": True,
        }

    @classmethod
    def quality_defaults(cls, *, paper: bool) -> dict[str, Any]:
        return {"speed": {"action": "exclude", "scale": "linear"}} if paper else {}

    @property
    def shows_words(self) -> bool:
        return self.shows == "explanations"

    @property
    def _display(self) -> Display | None:
        if not self.shows_words or self.unit == "occurrences":
            return None
        return Display("words" if self.unit == "auto" else self.unit, self.stop_language, self.match_lengths)

    def fitted_to(self, corpus: Corpus) -> Self:
        fitted = super().fitted_to(corpus)
        if not self.shows_words:
            return fitted
        rows = corpus.documents.values_list("pk", "external_id", "label")
        makers = makers_by_document(corpus, fitted.versions_of(corpus))
        documents = fitted._explained(sorted(map(Candidate._make, rows), key=lambda one: one.id), makers)
        able = [[one for one in documents if makers[one.pk].could_pair(people)] for people in range(3)]
        people = {people for people in range(3) if fitted._makes_pair_with(people, corpus, able[people])}
        language = fitted._classifiers_language(corpus) if self.stop_words == "auto" else self.stop_words
        unit: str = self.unit
        if unit == "auto":
            unit = suitable_unit(fitted._pairs(corpus, able[1][:: len(able[1]) // TRIED_ON + 1]), language)
        wording = PAPERS_LENGTH_REASON if self.quality.preset == "paper" else LENGTH_REASON
        reasons = tuple(
            each.model_copy(update={"title": wording})
            if each.title in (LENGTH_REASON, PAPERS_LENGTH_REASON)
            else each
            for each in self.reasons
        )
        return fitted.model_copy(
            update={
                "stop_words": language,
                "unit": unit,
                "instructions": telling_of(self.instructions, people),
                "reasons": reasons,
            }
        )

    def _classifiers_language(self, corpus: Corpus) -> str:
        sources = corpus.sources.filter(name__in=self.sources).order_by("name")
        used = (source.details.get("stop_words") for source in sources)
        return next((language for language in used if language in LANGUAGES), "en")

    def _explained(self, documents: list[Candidate], makers: Mapping[int, Makers]) -> list[Candidate]:
        """Those with enough explanations for a pair that the study wants."""
        paired = [one for one in documents if sum(makers.get(one.pk, ())) >= 2]
        if not (self.highlighted_only and any(makers[one.pk].people for one in paired)):
            return paired
        # Two classifiers explain the whole corpus, and would crowd out the few texts that people explained.
        listed = self.listed_ids
        return [one for one in paired if makers[one.pk].people or one.id in listed]

    def _makes_pair_with(self, people: int, corpus: Corpus, documents: list[Candidate]) -> bool:
        human = dict(corpus.sources.values_list("name", "human"))
        cells = [cell for cell in self._weights(corpus) if sum(human[name] for name in cell) == people]
        return bool(cells) and any(any(self._pairs(corpus, some, cells)) for some in chunked(documents, 100))

    def _pairs(
        self, corpus: Corpus, documents: Sequence[Candidate], cells: Collection[Cell] | None = None
    ) -> list[list[Pair]]:
        """The versions of each document that may meet, whether or not they would look different."""
        versions = self.versions_by_document(corpus, documents)
        cells = self._weights(corpus) if cells is None else cells
        possible = (
            word_pairs(versions[pk], label, self.match_lengths)
            if self.shows_words
            else text_pairs(versions[pk])
            for pk, _id, label in documents
        )
        return [[pair for pair in pairs if pair.cell in cells] for pairs in possible]

    def _options(
        self, corpus: Corpus, documents: Sequence[Candidate], cells: Collection[Cell] | None = None
    ) -> list[list[Pair]]:
        """The pairs that each document could make."""
        options = self._pairs(corpus, documents, cells)
        if self._display:
            return self._display.showable(options)
        return [list(filter(differs_in_words, pairs)) for pairs in options] if self.shows_words else options

    def _weights(self, corpus: Corpus) -> dict[Cell, float]:
        return cell_weights(list(corpus.sources.filter(name__in=self.sources)), self.human_pairs)

    def usable(self, corpus: Corpus, documents: list[Candidate]) -> list[Candidate]:
        if not self.shows_words:
            sure = plainly_paired(self.versions_of(corpus))
            others = self._cell_counts(corpus, [one for one in documents if one.pk not in sure])
            return [one for one in documents if one.pk in sure or others[one.pk]]
        explained = self._explained(documents, makers_by_document(corpus, self.versions_of(corpus)))
        # With `occurrences`, a seed draws what it always has: from the documents that are sure to do.
        return explained if self._display else self._paired(corpus, explained)

    def showable(self, corpus: Corpus, documents: list[Candidate]) -> list[Candidate]:
        return self._paired(corpus, documents) if self._display else documents

    def _paired(self, corpus: Corpus, documents: list[Candidate]) -> list[Candidate]:
        makers, listed = makers_by_document(corpus, self.versions_of(corpus, documents)), self.listed_ids

        def will_do(document: Candidate, pairs: list[Pair]) -> bool:
            if pairs and self.highlighted_only and makers[document.pk].people and document.id not in listed:
                return any(pair.has_person for pair in pairs)
            return bool(pairs)

        options = zip(documents, self._options(corpus, documents), strict=True)
        return [document for document, pairs in options if will_do(document, pairs)]

    def plan_items(self, corpus: Corpus, documents: Sequence[Candidate], rng: random.Random) -> list[Item]:
        weights = self._weights(corpus)
        if self.shows_words:
            pairs = spread(self._options(corpus, documents), weights, self.pairs_per_document, rng)
        else:  # One document's pairs at a time.
            versions, counts = (
                self.versions_by_document(corpus, documents),
                self._cell_counts(corpus, documents),
            )
            in_turn = least_choice_first(documents, lambda one: counts[one.pk], rng)
            options = (pairs_by_cell(versions[one.pk], weights) for one in in_turn)
            pairs = take_in_turn(options, weights, self.pairs_per_document, rng)
        return self._items(pairs, documents)

    def _cell_counts(self, corpus: Corpus, documents: Sequence[Candidate]) -> Counter[int]:
        return cell_counts(self.versions_of(corpus, documents), self._weights(corpus))

    def count_items(self, corpus: Corpus, documents: Sequence[Candidate]) -> Counter[int] | None:
        if self.shows_words:
            return None
        cells, most = self._cell_counts(corpus, documents), self.pairs_per_document
        return Counter({one.pk: min(cells[one.pk], most or cells[one.pk]) for one in documents})

    def plan_some(self, corpus: Corpus, documents: Sequence[Candidate], rng: random.Random) -> list[Item]:
        fewer = self.model_copy(update={"pairs_per_document": min(self.pairs_per_document or 40, 40)})
        return fewer.plan_items(corpus, documents[:50], rng)

    def late_sources(self, corpus: Corpus) -> list[str]:
        return self.unused_sources(corpus)

    def plan_late_items(self, corpus: Corpus, late: LateSource, rng: random.Random) -> list[Item]:
        """The late source meets each other one as often as those have met each other."""
        weights = self._weights(corpus)
        own = {cell: weight for cell, weight in weights.items() if late.name in cell}
        options = self._options(corpus, late.documents, own)
        if self.pairs_per_document is None:
            return self._items(spread(options, own, None, rng), late.documents)
        per_weight = late.items_before / (sum(weights.values()) - sum(own.values()))
        wanted = {cell: math.ceil(per_weight * weight) for cell, weight in own.items()}
        per_document = math.ceil(sum(wanted.values()) / max(1, sum(map(bool, options))))
        pairs = []
        for pair in spread(options, own, per_document, rng):
            wanted[pair.cell] -= 1
            if wanted[pair.cell] >= 0:
                pairs.append(pair)
        return self._items(pairs, late.documents)

    def _items(self, pairs: list[Pair], documents: Sequence[Candidate]) -> list[Item]:
        if self._display:
            # Each pair's form allows for those before it, so their order must not depend on the installation.
            names = {document.pk: document.id for document in documents}
            ordered = sorted(pairs, key=lambda pair: (names[pair.first.document_id], pair.cell))
            pairs, details = ordered, self._display.details(ordered)
        else:
            details = [{"max_words": pair.max_words} if pair.max_words else {} for pair in pairs]
        return [
            Item.of(pair.sides, label=pair.label, detail=detail)
            for pair, detail in zip(pairs, details, strict=True)
        ]

    def extras_wanted(self) -> dict[str, int]:
        return {Purpose.CHECK: self.check_every}

    def plan_extras(self, corpus: Corpus, items: Sequence[Item], rng: random.Random) -> list[Item]:
        """Check items: a real version, a person's where there is one, against nonsense of the same form."""
        models = rng.sample(items, min(CHECK_POOL, len(items))) if self.check_every else []
        documents = Document.objects.in_bulk([item.document_id for item in models])
        checks, balance = [], Balance()
        for item in models:
            real = max(item.versions, key=lambda version: version.source.human)
            detail = item.detail | {"expected": {"preferred": "a"}}
            if self._display:
                text, side = documents[item.document_id].text, item.versions.index(real)
                detail["marks"] = self._display.check_marks(item, side, text, balance, rng)
            elif self.shows_words:
                words = words_shown(real, item.detail.get("max_words"))
                others = sorted(set(words_in(documents[item.document_id].text)) - set(words))
                detail["decoy"] = rng.sample(others, len(words)) if len(others) >= len(words) else None
            else:
                detail["decoy"] = self.scrambled(real, rng)
            if detail.get("marks") or detail.get("decoy"):
                checks.append(Item.of([real], purpose=Purpose.CHECK, label=item.label, detail=detail))
        return checks

    def warnings(self, corpus: Corpus) -> list[str]:
        sources = list(corpus.sources.filter(name__in=self.sources))
        computers, notes = [source for source in sources if not source.human], []
        if self.ask_source and len(computers) == 1:
            notes.append("With one computer source, this study has no computer-computer pairs.")
        if self.ask_source and len(computers) in (0, len(sources)):
            notes.append("Workers are asked to tell people from computers, but every source is of one type.")
        return notes

    def warnings_on(self, items: Sequence[Item]) -> list[str]:
        people = [[version.source.human for version in item.versions] for item in items]
        notes: list[str] = []
        if self.shows_words:
            notes += leak_warnings(items, self.unit, self.stop_language, self.match_lengths)
        if self.human_pairs and any(map(any, people)) and not any(map(all, people)):
            notes.append(
                "No document has two different versions by people, so there are no human-human pairs."
            )
        if telling_of(self.instructions, set(map(sum, people))) != self.instructions:
            notes.append(
                "The instructions name other types of pair than the planned items have. Reword them."
            )
        return notes
