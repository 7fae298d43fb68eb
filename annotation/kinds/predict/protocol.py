"""Predicting a model's output for new texts, before and after studying its explanations."""

import math
import random
from collections.abc import Sequence
from typing import Any, Literal, Self

from django.db.models import Sum
from django.db.models.functions import Length
from pydantic import Field

from annotation.errors import InvalidFieldsError, UserError
from annotation.kinds.predict.drawing import Drawn, cases_among, draw, outputs_of, sources_with_predictions
from annotation.kinds.predict.phases import AFTER, BEFORE, EXPLAINED, PHASES, STUDY, is_example
from annotation.kinds.predict.strings import STRINGS
from annotation.models import Corpus, Document, Item, Version
from annotation.protocol.base import Candidate, Content
from annotation.protocol.labelled import GivenLabel, LabelledProtocol
from annotation.protocol.model_forms import Schema, Screen, one_of, passages, titles
from annotation.protocol.parts import Condition
from annotation.protocol.personas import Persona
from annotation.protocol.traits import Card, GivenAnswer, Shareable, Traits
from annotation.text.words import occurrences
from annotation.wording import either, setting

CHARACTERS_PER_MINUTE = 1400
LONG_VISIT_MINUTES = 60
UNAIDED_LOGITS = 0.2  # a simulated worker predicts 55% rightly without explanations


class PredictCondition(Condition):
    explainer: str = Field(
        default="", max_length=200, description="The source whose explanations are shown. Empty for none."
    )


class PredictAnswer(GivenAnswer):
    prediction: GivenLabel = Field(
        default=None, description="What the model will say. An example needs none."
    )


class PredictProtocol(LabelledProtocol):
    traits = Traits(
        title="Forward simulation",
        templates={
            "predict-model": Card(
                "Predict a model",
                "Do explanations help? People predict a model's output before and after seeing them.",
                tried_on_files=6,
            )
        },
        answer=PredictAnswer,
        shown=("labels", "phase", "example"),
        shareable=Shareable(answer=("prediction", "studied", "explainer"), detail=("phase", "model")),
        seconds_to_answer=6,
        needs="it must be drawn into the balanced sample of right and wrong predictions",
        strings=STRINGS,
        phased=True,
    )

    kind: Literal["predict"] = "predict"
    explainer: str = Field(
        default="",
        max_length=200,
        description="Without conditions, the source to test against no explanations. "
        "By default, the first that explains its own predictions.",
    )
    conditions: tuple[PredictCondition, ...] = Field(
        default=(), description="Each shows one explainer or none. They are assigned at random."
    )
    examples: int = Field(default=16, ge=4, le=200, description="The most texts to learn from.")
    tests: int = Field(default=32, ge=4, le=200, description="The most texts to predict, before and after.")
    words: int = Field(default=10, ge=1, le=1000, description="The most words shown of an explanation.")

    @classmethod
    def quality_defaults(cls, *, paper: bool) -> dict[str, Any]:
        # Nobody is asked for the true label, and mistakes are what is being measured.
        return {"wrong_label": {"action": "ignore"}, "accuracy": {"action": "ignore"}}

    @property
    def source_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.explainer for each in self.conditions if each.explainer))

    # Setting a study up

    def fitted_to(self, corpus: Corpus) -> Self:
        self._refuse_what_breaks_the_design()
        available = sources_with_predictions(corpus)
        if not available:
            raise UserError(
                f"{corpus} has no explanations with predictions. Add some "
                + either(
                    command="with `crowdlens explain`.",
                    python="with `corpus.explain`.",
                    form="on the corpus’s page.",
                )
            )
        key = "conditions" if self.conditions else "explainer"
        for name in filter(None, (self.explainer, *self.source_names)):
            if name not in available:
                message = f"{corpus} has no predictions from “{name}”. It has: {', '.join(available)}."
                raise InvalidFieldsError({key: message})
        fitted = super().fitted_to(corpus)
        if self.conditions:
            return fitted._with_visit_length(corpus)
        errors = []
        for name in [self.explainer] if self.explainer else available:
            try:
                return fitted._against_none(name)._with_visit_length(corpus)
            except UserError as error:
                errors.append(f"With “{name}”: {error}")
        raise InvalidFieldsError({"explainer": errors[-1]})

    def _refuse_what_breaks_the_design(self) -> None:
        drawn = "The sample is drawn to be balanced. Set its size with examples and tests."
        problems = {
            "sample.size": (self.sample.size, drawn),
            "sample.ids": (self.sample.ids, drawn),
            "sample.stratify": (self.sample.stratify, drawn),
            "visit.practice": (self.visit.practice, "The first phase is the practice."),
            "allow_revision": (self.allow_revision, "A correction could be made after seeing explanations."),
            "explainer": (self.explainer and self.conditions, "With conditions, name the explainer in each."),
            "conditions": (self.conditions and not self.source_names, "At least one must name an explainer."),
        }
        if errors := {key: message for key, (given, message) in problems.items() if given}:
            raise InvalidFieldsError(errors)

    def _against_none(self, explainer: str) -> Self:
        control = PredictCondition(name="control" if explainer.casefold() == "none" else "none")
        conditions = (control, PredictCondition(name=explainer[:100], explainer=explainer))
        return self.model_copy(update={"conditions": conditions, "explainer": ""})

    def _with_visit_length(self, corpus: Corpus) -> Self:
        drawn = self._draw(corpus, self._short_enough(corpus))
        length = 2 * (len(drawn.examples) + len(drawn.tests)) + self.attention_checks
        return self.model_copy(update={"max_answers_per_worker": length})

    def _short_enough(self, corpus: Corpus) -> list[Candidate]:
        documents = corpus.documents.all()
        if limit := self.sample.max_characters:
            documents = documents.alias(length=Length("text")).filter(length__lte=limit)
        return [Candidate(*row) for row in documents.values_list("pk", "external_id", "label")]

    def _draw(self, corpus: Corpus, documents: Sequence[Candidate]) -> Drawn:
        cases = cases_among(documents, [outputs_of(corpus, name) for name in self.source_names])
        return draw(cases, self.labels, self.examples, self.tests, self.sample.seed)

    def usable(self, corpus: Corpus, documents: list[Candidate]) -> list[Candidate]:
        drawn = self._draw(corpus, documents)
        return [case.document for case in drawn.examples + drawn.tests]

    def plan_items(self, corpus: Corpus, documents: Sequence[Candidate], rng: random.Random) -> list[Item]:
        examples, tests = self._draw(corpus, documents)
        versions = Version.objects.current().filter(
            source__corpus=corpus,
            source__name__in=self.source_names,
            document__in=[case.document.pk for case in examples],
            details__has_key="prediction",
        )
        rows = versions.order_by("-pk").values_list("document", "source__name", "words")
        words = {(document, source): ranked[: self.words] for document, source, ranked in rows}
        items = []
        for phase, cases in {STUDY: examples, BEFORE: tests, EXPLAINED: examples, AFTER: tests}.items():
            for document, prediction, _ in cases:
                detail: dict[str, Any] = {"phase": phase, "model": prediction}
                if phase == EXPLAINED:
                    detail["words"] = {name: words[document.pk, name] for name in self.source_names}
                items.append(Item(document_id=document.pk, label=document.label, detail=detail))
        return items

    def phase_of(self, item: Item) -> int:
        return PHASES.index(item.detail["phase"])

    def warnings(self, corpus: Corpus) -> list[str]:
        notes = []
        if all(condition.explainer for condition in self.conditions):
            notes.append("Every condition has an explainer, so a gain cannot be told from that of practice.")
        outputs = [outputs_of(corpus, name) for name in self.source_names]
        shared = set.intersection(*map(set, outputs))
        if differing := sum(len({each[pk].prediction for each in outputs}) > 1 for pk in shared):
            notes.append(
                f"Its explainers explain different models. The {differing:,} documents on which those "
                "disagree are left out. For a fair test of each model, give it a study of its own."
            )
        return notes

    def warnings_on(self, items: Sequence[Item]) -> list[str]:
        notes = []
        examples, tests = (sum(item.detail["phase"] == each for item in items) for each in (STUDY, BEFORE))
        if (examples, tests) != (self.examples, self.tests):
            notes.append(
                f"To keep right and wrong predictions of each label equally frequent, it has {examples} "
                f"examples and {tests} test texts, not {self.examples} and {self.tests}."
            )
        shown = Document.objects.filter(pk__in={item.document_id for item in items})
        characters = shown.aggregate(total=Sum(Length("text"), default=0))["total"]
        minutes = 2 * characters / CHARACTERS_PER_MINUTE + len(items) * self.traits.seconds_to_answer / 60
        if minutes > LONG_VISIT_MINUTES:
            notes.append(
                f"Each worker goes through all {len(items)} items, in a guessed {minutes:.0f} minutes. "
                f"For less, set {setting('sample.max_characters')}, or lower examples and tests."
            )
        return notes

    # Asking and answering

    @property
    def marks_documents(self) -> bool:
        return True

    def show(self, item: Item, arrangement: str) -> dict[str, Any]:
        example = None
        if is_example(item.detail):
            example = {
                "label": self.title_of(item.label),
                "model": self.title_of(item.detail["model"]),
                "spans": occurrences(
                    item.document.text, item.detail.get("words", {}).get(self.explainer, [])
                ),
            }
        phase = None if "instructed" in item.detail else item.detail["phase"]
        return super().show(item, arrangement) | {"phase": phase, "example": example}

    def complaints(self) -> dict[str, str]:
        return {"prediction": self.label_error()}

    def read_answer(self, item: Item, given: PredictAnswer) -> Content:
        # Kept with each answer, so that an export says what a condition showed.
        condition = {"explainer": self.explainer} if self.explainer else {}
        if is_example(item.detail):
            return {"studied": True} | condition
        if not (prediction := self.spelled(given.prediction)):
            raise InvalidFieldsError(self.complaints())
        return {"prediction": prediction} | condition

    def habit(self, content: Content) -> str | None:
        return content.get("prediction")

    def attention_check(self, rng: random.Random) -> Content:
        return {"prediction": rng.choice(self.labels)}

    def instruct(self, expected: Content) -> str:
        return super().instruct({"label": expected["prediction"]})

    def judge_reads(self, screen: Screen) -> dict[str, Any]:
        if not (example := screen["example"]):
            return {}
        outcome = {"true_label": example["label"], "the_model_says": example["model"]}
        marked = passages(screen["text"], example["spans"])
        return outcome | ({"highlighted_as_its_reasons": marked} if marked else {})

    def judge_fields(self, screen: Screen) -> dict[str, Schema]:
        question = f"{STRINGS['whichOutput']} {STRINGS['testHint']}"
        return {} if screen["example"] else {"prediction": one_of(question, titles(screen["labels"]))}

    def imitate(self, person: Persona, item: Item, arrangement: str) -> Content:
        if not person.attends():
            return {"prediction": person.rng.choice(self.labels)}
        ease = person.shared_view(item.document.external_id).gauss(0, person.crowd.item_sd)
        accuracy = 1 / (1 + math.exp(-UNAIDED_LOGITS - person.leaning - ease))
        if self.explainer and item.detail["phase"] == AFTER:
            accuracy += person.crowd.gain
        model = item.detail["model"]
        others = [label for label in self.labels if label != model]
        return {"prediction": model if person.chance(accuracy) else person.rng.choice(others)}


PROTOCOL = PredictProtocol
