"""Comparing two versions of a document blind: two explanations, or two outputs."""

import math
import random
from typing import Any, Literal

from django.utils.translation import gettext as _
from pydantic import StrictStr

from annotation.errors import InvalidFieldsError
from annotation.kinds.compare.pairs import (
    shown_spans,
)
from annotation.kinds.compare.planning import ComparePlanning
from annotation.kinds.compare.strings import STRINGS
from annotation.models import Item
from annotation.protocol.arrangements import arranged
from annotation.protocol.base import Content
from annotation.protocol.model_forms import Schema, Screen, any_of, as_read, one_of, passages, titles
from annotation.protocol.personas import Persona
from annotation.protocol.traits import Card, GivenAnswer, Shareable, Traits
from annotation.wording import either

GUESSES = ["human", "computer"]


class CompareAnswer(GivenAnswer):
    guess_a: Literal["human", "computer"] | None = None
    guess_b: Literal["human", "computer"] | None = None
    preferred: Literal["a", "b", "tie"] | None = None
    reasons: list[StrictStr] | None = None


class CompareProtocol(ComparePlanning):
    traits = Traits(
        title="Comparison",
        templates={
            "compare-explanations": Card(
                "Compare explanations",
                "Two sets of highlights, blind: which is better, and did a person or a computer make it?",
                tried_on_files=5,
            ),
            "compare-outputs": Card(
                "Compare outputs",
                "Two summaries, translations or replies, blind: which is better?",
                tried_on_files=3,
            ),
        },
        answer=CompareAnswer,
        shown=("label", "a", "b", "prompt", "ask_source", "allow_tie", "reasons"),
        shareable=Shareable(answer=("guess_a", "guess_b", "preferred", "reasons"), detail=("max_words",)),
        needs="it needs two outputs that differ, from the study's sources",
        strings=STRINGS,
        rival="highlight",  # nobody judges a document that they highlighted
        shows_versions=True,
    )

    def document_needs(self) -> str:
        if not self.shows_words:
            return super().document_needs()
        maker = either(
            command="`explain --toward label` makes them",
            python='`corpus.explain(NAME, toward="label")` makes them',
            form="a classifier does when it explains the known label",
        )
        return (
            "it needs two different versions from the study's sources (explanations must be of its own "
            f"label, as {maker}, and one must be by people if people are a source)"
        )

    def show(self, item: Item, arrangement: str) -> dict[str, Any]:
        if self.shows_words:
            a, b = ({"spans": each} for each in arranged(shown_spans(item, item.document.text), arrangement))
        else:
            a, b = self.outputs_for_page(item, arrangement)
        return {
            "label": self.label_titles.get(item.label, item.label),
            "a": a,
            "b": b,
            "prompt": self.prompt,
            "ask_source": self.ask_source,
            "allow_tie": self.allow_tie,
            "reasons": [reason.model_dump() for reason in self.reasons],
        }

    def _choices(self) -> dict[str, list[str]]:
        guesses = {"guess_a": GUESSES, "guess_b": GUESSES} if self.ask_source else {}
        return guesses | {"preferred": ["a", "b", "tie"] if self.allow_tie else ["a", "b"]}

    def complaints(self) -> dict[str, str]:
        offered = {"guess_a": GUESSES, "guess_b": GUESSES, **self._choices(), "reasons": self.reason_names}
        return {
            name: _("Choose from: %(options)s.") % {"options": ", ".join(options)}
            if options
            else _("This study does not ask for that.")
            for name, options in offered.items()
        }

    def read_answer(self, item: Item, given: CompareAnswer) -> Content:
        choices, reasons = self._choices(), set(given.reasons or ())
        content: Content = {name: getattr(given, name) for name in choices}
        wrong = [name for name, options in choices.items() if content[name] not in options]
        if not reasons.issubset(self.reason_names):
            wrong.append("reasons")
        if wrong:
            raise InvalidFieldsError({name: self.complaints()[name] for name in wrong})
        # In the study's order, so that equal answers compare equal.
        return content | {"reasons": [name for name in self.reason_names if name in reasons]}

    def in_own_order(self, content: Content, arrangement: str) -> Content:
        turned = {"guess_a": content.get("guess_b"), "guess_b": content.get("guess_a")}
        preferred = content.get("preferred", "")
        return content | turned | {"preferred": {"a": "b", "b": "a"}.get(preferred, preferred)}

    def habit(self, content: Content) -> str | None:
        return content.get("preferred")

    def attention_check(self, rng: random.Random) -> Content:
        return {"preferred": rng.choice("ab")}

    def instruct(self, expected: Content) -> str:
        return _("This is an attention check. Whatever you think, say that %(side)s is the better one.") % {
            "side": expected["preferred"].upper()
        }

    def judge_reads(self, screen: Screen) -> dict[str, Any]:
        sides = {f"version_{side}": screen[side] for side in "ab"}
        # Beside outputs, only an imported file gives a label, and it may be the right answer.
        stated = {"label_of_the_text": screen["label"]} if screen["label"] and self.shows_words else {}
        return stated | {
            name: {"highlighted": passages(screen["text"], side["spans"])}
            if "spans" in side
            else as_read(side)
            for name, side in sides.items()
        }

    def judge_fields(self, screen: Screen) -> dict[str, Schema]:
        questions = {**STRINGS, "preferred": screen["prompt"]}
        fields = {
            name: one_of(str(questions[name]), {option: str(STRINGS[option]) for option in options})
            for name, options in self._choices().items()
        }
        if screen["reasons"]:
            fields["reasons"] = any_of(str(STRINGS["why"]), titles(screen["reasons"]))
        return fields

    def imitate(self, person: Persona, item: Item, arrangement: str) -> Content:
        answer: Content = {name: person.rng.choice(options[:2]) for name, options in self._choices().items()}
        answer["reasons"] = [reason for reason in self.reason_names if person.chance(0.3)]
        if not person.attends():
            return answer
        if len(item.versions) == 1:
            return answer | {"preferred": "a" if person.gets_it_right() != bool(arrangement) else "b"}
        crowd = person.crowd
        a, b = (version.source for version in arranged(item.versions, arrangement))
        for name, source in {"guess_a": a, "guess_b": b}.items() if self.ask_source else ():
            answer[name] = "human" if source.human == person.chance(crowd.detection) else "computer"
        for_computer = math.log(crowd.preference / (1 - crowd.preference)) + person.leaning
        for_computer += person.shared_view(item.position).gauss(0, crowd.item_sd)
        for_a = (b.human - a.human) * for_computer + crowd.strength(a.name) - crowd.strength(b.name)
        tie = self.allow_tie and person.chance(0.1)
        return answer | {"preferred": "tie" if tie else "a" if person.leans(for_a) else "b"}


PROTOCOL = CompareProtocol
