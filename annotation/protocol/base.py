"""A study's protocol: the settings that all kinds share, and the methods that each kind fills in."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from itertools import chain
from typing import Any, ClassVar, Literal, NamedTuple, Self

from django.utils.translation import gettext as _
from pydantic import Field, ValidationError, model_validator

from annotation.errors import ConflictError, InvalidFieldsError
from annotation.models import Corpus, Document, Item, Version
from annotation.protocol import showing
from annotation.protocol.model_forms import Schema, Screen, fields_of, readable
from annotation.protocol.parts import Condition, Practice, Sample, Visit
from annotation.protocol.pay import Pay
from annotation.protocol.personas import Persona
from annotation.protocol.quality import Quality
from annotation.protocol.questions import Question, clean_replies
from annotation.protocol.recruiters import AnyRecruiter
from annotation.protocol.recruiters.link import Link
from annotation.protocol.setting import Name, Setting, require_distinct
from annotation.protocol.traits import GivenAnswer, Traits
from annotation.text.parts import Parted

Content = dict[str, Any]


class Candidate(NamedTuple):
    """A document that a study could show, without its text."""

    pk: int
    id: str
    label: str


class LateSource(NamedTuple):
    """A source that joins a running study."""

    name: str
    documents: list[Candidate]  # those that the study has published
    items_before: int  # the items of work that it has made of them
    anchors: int  # on how many of them the earlier sources are to be judged again


class Protocol(Setting):
    traits: ClassVar[Traits]

    slug: str = Field(
        pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=100, description="Its name in commands."
    )
    template: str = Field(description="The template that supplies the defaults.")
    kind: str = Field(description="The task kind, which the template decides.")
    corpus: Name = Field(description="The corpus whose documents are shown.")
    title: Name = Field(description="The heading that workers see.")
    instructions: str = Field(default="", description="Shown before the first item, in Markdown.")
    consent: str = Field(default="", description="What workers agree to before joining, in Markdown.")
    language: Literal["", "en", "de"] = Field(
        default="", description="The language of buttons and messages. Empty follows the browser."
    )
    fields: tuple[Name, ...] = Field(
        default=(), description="The named fields of a document that workers see, in order. By default, all."
    )
    # `auto` in a new study. The default here is for stored studies that were launched without the setting.
    format: Literal["auto", "text", "markdown"] = Field(
        default="text",
        description="Whether Markdown, code and formulas are rendered. `auto` does so if the texts use them. "
        "Workers can always see a text as written, and it is always so where words are marked.",
    )
    answers_per_item: int = Field(default=3, ge=1, le=1000, description="Kept answers wanted, per condition.")
    sample: Sample = Field(default=Sample(), description="Which documents to use. By default, all.")
    seed: int = Field(default=1, ge=0, le=2**53, description="Fixes the order of items and their pairing.")
    max_answers_per_worker: int | None = Field(
        default=None, ge=1, le=10**9, description="Items in a visit, checks and probes included."
    )
    lease_minutes: float = Field(
        default=30, gt=0, le=525_600, description="After this long, an unanswered item may go to another."
    )
    allow_revision: bool = Field(default=False, description="Let workers correct their last answer.")
    attention_checks: int = Field(default=0, ge=0, le=20, description="Instructed checks for each worker.")
    questions: tuple[Question, ...] = Field(default=(), description="Your own questions, with every item.")
    conditions: tuple[Condition, ...] = Field(default=(), description="Variants, assigned at random.")
    visit: Visit = Field(default=Visit(), description="What comes before and after the items.")
    quality: Quality = Field(default=Quality(), description="The rules that throw out or flag answers.")
    pay: Pay = Field(default=Pay(), description="What workers earn, and the budget.")
    recruiter: AnyRecruiter = Field(default=Link(), description="Where workers come from.")

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        require_distinct((question.name for question in self.questions), "question")
        require_distinct((condition.name for condition in self.conditions), "condition")
        return self

    # Setting a study up

    @classmethod
    def defaults(cls, *, paper: bool, lab: bool) -> dict[str, Any]:
        """Defaults that depend on whether the study follows the paper's rules, or runs in a lab."""
        return {}

    @classmethod
    def quality_defaults(cls, *, paper: bool) -> dict[str, Any]:
        """The rules in which this kind differs from the preset, or from the paper's."""
        return {}

    def fitted_to(self, corpus: Corpus) -> Self:
        """With whatever defaults to the corpus filled in. Raises `UserError` if the two do not fit."""
        return self

    def with_display_for(self, corpus: Corpus) -> Self:
        """With its format decided and its fields checked, once it is fitted to its corpus."""
        documents = corpus.documents.all()
        showing.require_fields(documents, self.fields, "fields")
        versions = Version.objects.filter(source__corpus=corpus, source__name__in=self.source_names)
        if self.fields and versions.filter(text=None).exists():
            raise InvalidFieldsError({"fields": "Explanations may mark any field, so all must be shown."})
        if self.format != "auto":
            return self
        outputs = (versions.filter(source__name=name).exclude(text=None) for name in self.source_names)
        rendered = "markdown" in map(showing.suitable_format, chain([documents], outputs))
        return self.model_copy(update={"format": "markdown" if rendered else "text"})

    def usable(self, corpus: Corpus, documents: list[Candidate]) -> list[Candidate]:
        """Those of the documents that can make an item, as far as is quickly known for a whole corpus."""
        return documents

    def document_needs(self) -> str:
        """Why a document may be left out, as the end of a sentence."""
        return self.traits.needs

    def showable(self, corpus: Corpus, documents: list[Candidate]) -> list[Candidate]:
        """For a kind that must read a usable document to be sure. It is asked only about those drawn."""
        return documents

    def plan_items(self, corpus: Corpus, documents: Sequence[Candidate], rng: random.Random) -> list[Item]:
        """Unsaved items for usable documents."""
        raise NotImplementedError

    def count_items(self, corpus: Corpus, documents: Sequence[Candidate]) -> Counter[int] | None:
        """How many `plan_items` would make of each document, by key. For a kind that can make very many."""
        return None

    def plan_some(self, corpus: Corpus, documents: Sequence[Candidate], rng: random.Random) -> list[Item]:
        """For a kind that counts its items: a few thousand at most, which are like the rest."""
        return self.plan_items(corpus, documents[:100], rng)

    def phase_of(self, item: Item) -> int:
        """For a kind that is `phased`: a worker finishes the items of one phase before those of the next."""
        return 0

    def plan_extras(self, corpus: Corpus, items: Sequence[Item], rng: random.Random) -> list[Item]:
        """Unsaved checks and probes that look like the given items."""
        return []

    def practice_item(self, planned: Sequence[Item], practice: Practice) -> tuple[Item, Content]:
        """Which of a document's items to practise on, and what a right answer to it holds."""
        item = planned[0]
        return item, practice.answer or ({"label": item.label} if item.label and not item.versions else {})

    def solution(self, expected: Content) -> Content | None:
        """What the kind's script draws of a practice item's right answer, once the worker has answered."""
        return None

    def extras_wanted(self) -> dict[str, int]:
        """`check`: the items of work between two checks. `probe`: how many each worker meets."""
        return {}

    def warnings(self, corpus: Corpus) -> list[str]:
        """What its author should know before launch."""
        return []

    def warnings_on(self, items: Sequence[Item]) -> list[str]:
        """The same, about the items that launching would make."""
        return []

    @property
    def source_names(self) -> tuple[str, ...]:
        """The sources whose versions it shows."""
        return ()

    @property
    def breaks_ties(self) -> bool:
        """Whether one more person is asked where no label has a majority."""
        return False

    # Adding a system to a running study

    def late_sources(self, corpus: Corpus) -> list[str]:
        """Those that could join. A kind that takes none raises `ConflictError`, with the reason."""
        if not self.traits.shows_versions:
            raise ConflictError(
                "This study does not set systems against each other, so it cannot take one more."
            )
        raise ConflictError(
            "A new system would change screens that have been answered, so this study cannot take one. "
            "Copy it, and add the system to the copy."
        )

    def with_late_source(self, corpus: Corpus, name: str) -> Self:
        possible = self.late_sources(corpus)
        if name in self.source_names:
            raise InvalidFieldsError({"source": f"The study shows “{name}” already."})
        if name not in possible:
            others = f"It has: {', '.join(possible)}." if possible else "Add it there first."
            raise InvalidFieldsError({"source": f"{corpus} has no “{name}” that suits this study. {others}"})
        return self.model_copy(update={"sources": (*self.source_names, name)})

    def plan_late_items(self, corpus: Corpus, late: LateSource, rng: random.Random) -> list[Item]:
        """Unsaved items that set the source, which this protocol has already, against the earlier ones."""
        raise NotImplementedError

    @property
    def takes_anchors(self) -> bool:
        """Whether the earlier sources can be judged again beside a late one."""
        return False

    def late_warnings(self, anchors: int) -> list[str]:
        return []

    # For a kind whose workers choose a label

    @property
    def labels_offered(self) -> tuple[str, ...]:
        return ()

    def spelled(self, label: object) -> str:
        """The study's spelling of a label, or nothing if it has no such label."""
        wanted = str(label).strip().casefold() if type(label) in (str, int) else None
        return next((each for each in self.labels_offered if each.casefold() == wanted), "")

    def label_error(self) -> str:
        return _("Choose from: %(options)s.") % {"options": ", ".join(self.labels_offered)}

    # Asking and answering. These read nothing but the item, its document and its versions.

    @property
    def marks_documents(self) -> bool:
        """Whether places in a document are marked, which needs it as written."""
        return self.traits.marks_words

    def show(self, item: Item, arrangement: str) -> dict[str, Any]:
        """What a worker sees besides the document's text. It must be blind."""
        raise NotImplementedError

    def read_answer(self, item: Item, given: Any) -> Content:
        """The content to store, from an instance of `traits.answer`. Raises `InvalidFieldsError`."""
        raise NotImplementedError

    def complaints(self) -> dict[str, str]:
        """What to tell a worker about each field of an answer, if it has the wrong type."""
        return {}

    def in_own_order(self, content: Content, arrangement: str) -> Content:
        """An answer as it would read had the item's versions been shown in its own order."""
        return content

    def attention_check(self, rng: random.Random) -> Content:
        """Fields of an answer that a worker can be told to give."""
        raise NotImplementedError

    def instruct(self, expected: Content) -> str:
        """The sentence that tells a worker to give them."""
        raise NotImplementedError

    def imitate(self, person: Persona, item: Item, arrangement: str) -> Content:
        """The answer of a simulated worker."""
        raise NotImplementedError

    def habit(self, content: Content) -> str | None:
        """The part of an answer that it is suspicious to repeat every time."""
        return None

    def word_limits(self) -> tuple[int, int | None]:
        """The fewest and most words that a stored answer may have."""
        return 0, None

    # For a model judge. These get a worker's screen and never the item, so they are as blind as `show`.

    def judge_reads(self, screen: Screen) -> dict[str, Any]:
        """What a model reads besides the document, as JSON with telling keys."""
        return readable({name: screen[name] for name in self.traits.shown})

    def judge_fields(self, screen: Screen) -> dict[str, Schema]:
        """What a model is asked, or nothing for a screen that is only read. It may quote no item's text."""
        return fields_of(self.traits.answer)

    def from_judge(self, screen: Screen, reply: dict[str, Any]) -> dict[str, Any]:
        """A model's reply as a worker would send it, for `clean`. It may raise `UserError`."""
        return reply

    # The same for every kind

    @property
    def condition_names(self) -> list[str]:
        return [condition.name for condition in self.conditions] or [""]

    @property
    def listed_ids(self) -> set[str]:
        """The documents that its author chose by name, which no default leaves out."""
        return {*self.sample.ids, *(practice.id for practice in self.visit.practice)}

    def under(self, condition: str) -> Self:
        """The protocol as it is for the workers in one condition."""
        variant = next((each for each in self.conditions if each.name == condition), None)
        if variant is None:
            return self
        return self.model_copy(
            update={key: value for key, value in variant if key != "name" and value is not None}
        )

    def as_shown(self, item: Item) -> Item:
        """The item without the fields that workers do not see. The methods that ask and answer take this."""
        if not self.fields:
            return item
        shown = copy(item)
        shown.document = showing.with_fields(item.document, self.fields)
        return shown

    def for_page(self, whole: Document | Version, *, marked: bool = False) -> dict[str, Any]:
        """A document or an output as a page takes it. One with places `marked` in it is never rendered."""
        text, parts = shown = Parted(whole.text or "", whole.parts)
        if parts and not marked:  # The gap that a hidden field leaves would tell its length.
            text, parts = Parted.of(shown.pieces())
        return showing.for_page(text, parts, rendered=self.format == "markdown" and not marked)

    def clean(self, item: Item, given: object) -> Content:
        """A whole answer as it is stored, with a message for every field that is wrong."""
        if not isinstance(given, Mapping):
            raise InvalidFieldsError({"body": _("The answer must be a JSON object.")})
        content: Content = {}
        typed, errors = self._typed(given)
        try:
            content = self.read_answer(self.as_shown(item), typed)
        except InvalidFieldsError as error:
            errors = error.fields | errors
        try:
            if replies := clean_replies(self.questions, given.get("questions")):
                content["questions"] = replies
        except InvalidFieldsError as error:
            errors |= error.fields
        if errors:
            raise InvalidFieldsError(errors)
        return content

    def feedback(self, item: Item) -> Content:
        """What follows a practice item, whatever the answer was."""
        solution = self.solution(item.detail["expected"])
        return {"message": item.detail["feedback"]} | ({"solution": solution} if solution else {})

    def _typed(self, given: Mapping[str, Any]) -> tuple[GivenAnswer, dict[str, str]]:
        """Fields of the wrong type are set aside with a message, so that the others are still checked."""
        try:
            return self.traits.answer.model_validate(given), {}
        except ValidationError as error:
            wrong = {str(each["loc"][0]) for each in error.errors()}
        rest = {name: value for name, value in given.items() if name not in wrong}
        complaints, otherwise = self.complaints(), _("This is not of the right type.")
        errors = {name: complaints.get(name, otherwise) for name in sorted(wrong)}
        return self.traits.answer.model_validate(rest), errors

    def meets(self, expected: Mapping[str, Any], content: Content, arrangement: str = "") -> bool:
        """Whether an answer holds the expected fields, which are written for the item's own order."""
        return _holds(expected, self.in_own_order(content, arrangement) if arrangement else content)


def _holds(expected: Mapping[str, Any], content: Mapping[str, Any]) -> bool:
    return all(
        _holds(value, content.get(key) or {})
        if isinstance(value, Mapping)
        else str(value) == str(content.get(key))
        for key, value in expected.items()
    )
