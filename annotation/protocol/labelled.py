"""What labelling and highlighting share: a document, and a label to choose for it."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Self

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import BeforeValidator, Field, StrictStr, model_validator

from annotation.corpora import label_counts
from annotation.errors import InvalidFieldsError, UserError
from annotation.models import Corpus, Item
from annotation.protocol.base import Candidate, Content, Protocol
from annotation.protocol.personas import Persona
from annotation.protocol.setting import Name, require_distinct
from annotation.wording import either

MAX_LABELS = 500
LABEL_STRINGS = {"whichLabel": gettext_lazy("Which label fits the text?")}

# A label that is a number may be sent as one.
GivenLabel = Annotated[
    StrictStr | None, BeforeValidator(lambda given: str(given) if type(given) is int else given)
]


class ListsLabels(Protocol):
    """A study with a list of labels, of which workers choose one or several."""

    labels: tuple[Name, ...] = Field(
        default=(), max_length=MAX_LABELS, description="The labels to choose from. By default, the corpus's."
    )
    label_titles: dict[Name, Name] = Field(default={}, description="What workers read in place of a label.")

    @model_validator(mode="after")
    def _labels_are_distinct(self) -> Self:
        require_distinct(self.labels, "label")
        return self

    @classmethod
    def labels_of(cls, corpus: Corpus) -> list[str]:
        """The labels of a study that lists none."""
        return list(label_counts(corpus))

    def fitted_to(self, corpus: Corpus) -> Self:
        labels = self.labels or tuple(self.labels_of(corpus))
        if not 2 <= len(labels) <= MAX_LABELS:
            raise UserError(
                f"A study needs 2 to {MAX_LABELS} labels, and "
                + (f"this one lists {len(labels)}." if self.labels else f"{corpus} has {len(labels)}.")
                + either(
                    command=" List them in the study file, as in labels: [work, personal].",
                    python=' List them, as in labels=["work", "personal"].',
                    form=" List them here, one to a line.",
                )
            )
        if stray := self.label_titles.keys() - set(labels):
            raise InvalidFieldsError({"label_titles": f"“{min(stray)}” is not one of the labels."})
        return self.model_copy(update={"labels": labels})

    def show(self, item: Item, arrangement: str) -> dict[str, Any]:
        return {"labels": [{"value": label, "title": self.title_of(label)} for label in self.labels]}

    def title_of(self, label: str) -> str:
        return self.label_titles.get(label, label)


class LabelledProtocol(ListsLabels):
    """Workers choose one label, which can be right or wrong."""

    @property
    def labels_offered(self) -> tuple[str, ...]:
        return self.labels

    def complaints(self) -> dict[str, str]:
        return {"label": self.label_error()}

    def plan_items(self, corpus: Corpus, documents: Sequence[Candidate], rng: random.Random) -> list[Item]:
        return [Item(document_id=document.pk, label=self.spelled(document.label)) for document in documents]

    def attention_check(self, rng: random.Random) -> Content:
        return {"label": rng.choice(self.labels)}

    def instruct(self, expected: Content) -> str:
        return _("This is an attention check. Whatever the text says, choose “%(choice)s”.") % {
            "choice": self.title_of(expected["label"])
        }

    def imitate_label(self, person: Persona, item: Item, attends: bool) -> str:
        if not attends:
            return person.rng.choice(self.labels)
        right = item.label or person.shared_view(item.document.external_id).choice(self.labels)
        return right if person.gets_it_right() else person.rng.choice([x for x in self.labels if x != right])


def majority(labels: Sequence[str | None]) -> str:
    """The label that over half gave, if there is one. None stands for "cannot tell"."""
    label, votes = Counter(labels).most_common(1)[0]
    return label or "" if 2 * votes > len(labels) else ""
