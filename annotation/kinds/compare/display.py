"""What each side of a pair marks, in a study that gives all its sources one form.

It is worked out when a batch is planned and kept in the item's `marks`, so that nothing later changes it.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotation.kinds.compare.form import Balance, counted_stop_words, form_of, giveaways
from annotation.kinds.compare.marks import Explanation, Sentences, Words
from annotation.kinds.compare.pairs import Pair
from annotation.models import Document, Item, Version
from annotation.storage.database import chunked
from annotation.text.stoplists import stop_list
from annotation.text.words import Span

TRIED_ON = 200  # pairs, to choose a unit
_FIT_FOR_SENTENCES = 0.8  # the share of those that must still differ as sentences


class _AsWords:
    """One document's explanations."""

    def __init__(self, text: str, explanations: dict[int, Explanation], language: str) -> None:
        self.words, self.explanations = Words(text, stop_list(language)), explanations
        self.ranked = {pk: self.words.ranked(each) for pk, each in explanations.items()}

    def chosen(self, pair: Pair, match: bool) -> list[list[str]]:
        if not match:
            return [[word for word in self.ranked[v.pk] if word in v.words] for v in pair.sides]
        return _of_one_length(pair, self.ranked, min(len(version.words) for version in pair.sides))

    def detail(self, pair: Pair, match: bool, balances: Mapping[int, Balance]) -> dict[str, Any]:
        chosen = self.chosen(pair, match)
        spans = [
            self.words.spans(words, self.explanations[version.pk].spans)
            for words, version in zip(chosen, pair.sides, strict=True)
        ]
        return {"marks": spans} | ({"max_words": max(map(len, chosen))} if match else {})


class _AsSentences:
    def __init__(self, text: str, explanations: dict[int, Explanation], language: str) -> None:
        self.sentences = Sentences(text, stop_list(language), counted_stop_words(language))
        self.explanations = explanations
        self.ranked = {pk: self.sentences.ranked(each) for pk, each in explanations.items()}

    def chosen(self, pair: Pair, match: bool) -> list[list[int]]:
        most = self.sentences.most
        return (
            _of_one_length(pair, self.ranked, most)
            if match
            else [self.ranked[v.pk][:most] for v in pair.sides]
        )

    def detail(self, pair: Pair, match: bool, balances: Mapping[int, Balance]) -> dict[str, Any]:
        chosen = self.chosen(pair, match)
        like = self.ranked[pair.person.pk] if match and pair.person else None
        if like and pair.is_mixed:
            like = chosen[0 if pair.first.source.human else 1]
        for side, version in enumerate(pair.sides):
            if like and not version.source.human:
                # Pairs of computers follow the balance too, but only pairs with a person count toward it.
                balance = balances[version.source_id]
                chosen[side] = self.sentences.shaped(
                    self.explanations[version.pk], like, chosen[1 - side], balance
                )
                if pair.has_person:
                    balance.add(self.sentences.form(like), self.sentences.form(chosen[side]))
        return {"marks": [self.sentences.spans(places) for places in chosen]}


def _of_one_length(pair: Pair, ranked: Mapping[int, list[Any]], otherwise: int) -> list[list[Any]]:
    """A computer gives as many as the person. If it runs out, the person's are thinned by up to a half."""
    first, second = (ranked[version.pk] for version in pair.sides)
    fewest, most = sorted([len(first), len(second)])
    # If only pairs of one source's people were uneven, that would show them to be by two people.
    if pair.first.source_id == pair.second.source_id:
        return [_thinned(first, fewest), _thinned(second, fewest)]
    if pair.is_mixed and 2 * fewest >= most:
        return [
            _thinned(ranked[version.pk], fewest) if version.source.human else ranked[version.pk][:fewest]
            for version in pair.sides
        ]
    length = len(ranked[pair.person.pk]) if pair.person else otherwise
    if not pair.has_person:
        length = min(length or otherwise, fewest)
    return [ranked[v.pk] if v.source.human else ranked[v.pk][:length] for v in pair.sides]


def _thinned(chosen: list[Any], length: int) -> list[Any]:
    """At even steps, since a person's words are in the order of the text."""
    return [chosen[step * len(chosen) // length] for step in range(length)]


@dataclass(frozen=True)
class Display:
    unit: str  # words or sentences
    language: str  # of the stop words
    match: bool

    def showable(self, options: Sequence[Sequence[Pair]]) -> list[list[Pair]]:
        """Of each document's pairs, those in which both sides mark something, and not the same."""
        kept = []
        for pairs, reading in self._read(options):
            choices = ((pair, *map(set, reading.chosen(pair, self.match))) for pair in pairs)
            kept.append([pair for pair, one, other in choices if one and other and one != other])
        return kept

    def details(self, pairs: Sequence[Pair]) -> list[dict[str, Any]]:
        """The item's detail for each pair."""
        balances: dict[int, Balance] = defaultdict(Balance)
        return [
            reading.detail(pair, self.match, balances)
            for (pair,), reading in self._read([[pair] for pair in pairs])
        ]

    def check_marks(
        self, item: Item, side: int, text: str, balance: Balance, rng: random.Random
    ) -> list[list[Span]] | None:
        """One side of an item, and a decoy of the same form. All of a batch's checks share the balance."""
        real = [(start, end) for start, end in item.detail["marks"][side]]
        stop_words = stop_list(self.language)
        unit = (
            Words(text, stop_words)
            if self.unit == "words"
            else Sentences(text, stop_words, counted_stop_words(self.language))
        )
        # A decoy should hold no word that either side found telling, if the text is long enough for that.
        everyones = {word for version in item.versions for word in version.words}
        decoy = unit.decoy(real, everyones, balance, rng) or unit.decoy(real, (), balance, rng)
        return [real, decoy] if decoy else None

    def _read(
        self, groups: Iterable[Sequence[Pair]]
    ) -> Iterator[tuple[Sequence[Pair], _AsWords | _AsSentences]]:
        """Each group of pairs on one document, with its text and rankings, which are read in chunks."""
        reader = _AsWords if self.unit == "words" else _AsSentences
        for chunk in chunked(groups, 200):
            wanted = [{v.pk: v for pair in pairs for v in (*pair.sides, pair.person) if v} for pairs in chunk]
            documents = Document.objects.filter(
                pk__in=[pairs[0].first.document_id for pairs in chunk if pairs]
            )
            texts = dict(documents.values_list("pk", "text"))
            stored = Version.objects.filter(pk__in=[pk for versions in wanted for pk in versions])
            more = {pk: rest for pk, *rest in stored.values_list("pk", "spans", "details__ranking")}
            for pairs, versions in zip(chunk, wanted, strict=True):
                explanations = {pk: _explanation(version, *more[pk]) for pk, version in versions.items()}
                text = texts[pairs[0].first.document_id] if pairs else ""
                yield pairs, reader(text, explanations, self.language)


def _explanation(version: Version, spans: list[Span], ranking: list[str] | None) -> Explanation:
    human = version.source.human
    return Explanation(version.words if human else ranking or version.words, spans, human)


def suitable_unit(options: Sequence[Sequence[Pair]], language: str) -> str:
    """Sentences where people marked phrases, whose runs of words would give them away, and texts are long."""
    mixed = [pair for pairs in options for pair in pairs if pair.is_mixed]
    tried = [[pair] for pair in mixed[:: len(mixed) // TRIED_ON + 1]]
    words = Display("words", language, match=True)
    pairs = [pair for kept in words.showable(tried) for pair in kept]
    documents = Document.objects.filter(pk__in=[pair.first.document_id for pair in pairs])
    texts, forms = dict(documents.values_list("pk", "text")), []
    for pair, detail in zip(pairs, words.details(pairs), strict=True):
        one, other = (form_of(texts[pair.first.document_id], spans, ()) for spans in detail["marks"])
        forms.append((one, other) if pair.first.source.human else (other, one))
    if not any(each.rule == "longest_run" and each.larger and each.leaks for each in giveaways(forms)):
        return "words"
    differing = sum(map(len, Display("sentences", language, match=True).showable(tried)))
    return "sentences" if differing >= _FIT_FOR_SENTENCES * len(pairs) else "words"
