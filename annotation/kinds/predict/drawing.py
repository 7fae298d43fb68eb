"""Drawing examples and test texts in which a model is as often right as wrong, for each of its outputs."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db.models.fields.json import KT

from annotation.errors import UserError
from annotation.models import Corpus, Version
from annotation.protocol.base import Candidate
from annotation.wording import either


class Output(NamedTuple):
    """What one source says of one document."""

    prediction: str
    explains_it: bool  # it has words, and they support the prediction rather than another label


class Case(NamedTuple):
    document: Candidate
    prediction: str
    can_be_example: bool


class Drawn(NamedTuple):
    examples: list[Case]
    tests: list[Case]


def sources_with_predictions(corpus: Corpus) -> list[str]:
    """The oldest first."""
    predicting = Version.objects.filter(source__corpus=corpus, details__has_key="prediction", text=None)
    sources = corpus.sources.filter(pk__in=predicting.values("source"), human=False)
    return list(sources.order_by("pk").values_list("name", flat=True))


def outputs_of(corpus: Corpus, source: str) -> dict[int, Output]:
    """By document."""
    versions = Version.objects.current().filter(
        source__corpus=corpus, source__name=source, details__has_key="prediction", text=None
    )
    rows = versions.order_by("-pk").values_list("document", KT("details__prediction"), "label", "words__0")
    return {
        document: Output(str(prediction), first_word is not None and label in ("", str(prediction)))
        for document, prediction, label, first_word in rows
    }


def cases_among(documents: Sequence[Candidate], outputs: Sequence[Mapping[int, Output]]) -> list[Case]:
    """The documents for which all the sources predict the same, so that every condition has one task."""
    cases = []
    for document in documents:
        found = [each[document.pk] for each in outputs if document.pk in each]
        if len(found) == len(outputs) and len({each.prediction for each in found}) == 1:
            cases.append(Case(document, found[0].prediction, all(each.explains_it for each in found)))
    return cases


def draw(cases: Sequence[Case], labels: Sequence[str], examples: int, tests: int, seed: int) -> Drawn:
    """As near to the numbers wanted as balance allows. Drawing again from the result keeps all of it."""
    cells: dict[tuple[str, bool], list[Case]] = {
        (label, right): [] for label in labels for right in (True, False)
    }
    in_order = sorted(cases, key=lambda case: case.document.id)
    for case in random.Random(seed).sample(in_order, len(in_order)):
        if case.prediction in labels and case.document.label in labels:
            cells[case.prediction, case.prediction == case.document.label].append(case)
    explained = {cell: [case for case in found if case.can_be_example] for cell, found in cells.items()}
    for (label, right), found in cells.items():
        _require_enough(label, right, len(found), len(explained[label, right]))

    examples, tests = max(1, examples // len(cells)), max(1, tests // len(cells))
    rarest = min(map(len, cells.values()))
    if rarest < examples + tests:
        examples = max(1, rarest * examples // (examples + tests))
    examples = min(examples, *map(len, explained.values()))
    tests = min(tests, rarest - examples)
    drawn = Drawn([], [])
    for cell, found in cells.items():
        chosen = explained[cell][:examples]
        drawn.examples.extend(chosen)
        drawn.tests.extend([case for case in found if case not in chosen][:tests])
    return drawn


def _require_enough(label: str, right: bool, found: int, explained: int) -> None:
    which = f"{'right' if right else 'wrong'} predictions of “{label}”"
    if found < 2:
        raise UserError(
            f"A balanced sample needs at least two {which}, and the labelled documents have {found}. "
            "Add documents, allow longer ones, or list fewer labels."
        )
    if not explained:
        raise UserError(
            f"None of the {which} has words that explain the prediction. Make the explanations "
            + either(
                command="with `explain --toward prediction`",
                python='with `corpus.explain(NAME, toward="prediction")`',
                form="on the corpus’s page",
            )
            + ", or import them with the predicted class as their label."
        )
