"""One run over a corpus: train, explain every document, and measure the result."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from annotation.errors import UserError
from annotation.files.values import listed
from annotation.progress import Progress, silent
from annotation.text.stoplists import stop_list
from annotation.wording import either, option
from explanations.linear.bags import Bags, count_words
from explanations.linear.fitting import fit
from explanations.linear.folds import assign_folds, first_copies
from explanations.linear.model import LinearModel
from explanations.linear.tracing import faithfulness, random_columns, trace
from explanations.recipes import MAX_WORDS, RANDOM, Options
from explanations.results import Explained, decision, performance_of

MAX_CLASSES = 200
_NO_CLASS = -1


@dataclass(frozen=True)
class Run:
    explanations: list[Explained]  # one for each document
    model: LinearModel | None = None  # fitted on every document that has a class
    performance: dict[str, Any] = field(default_factory=dict)
    rare_labels: list[str] = field(default_factory=list)


def explain_all(
    ids: Sequence[str],
    texts: Sequence[str],
    labels: Sequence[str],
    options: Options,
    progress: Progress = silent,
) -> Run:
    """Explain every text. One without a label teaches nothing, and is explained toward its prediction."""
    stop_words = stop_list(options.chosen_stop_words)
    classes = [] if options.model == RANDOM else _classes(texts, labels, in_sample=options.in_sample)
    bags = count_words(texts, presence=options.recipe.presence, stop_words=stop_words, progress=progress)
    if not bags.vocabulary:
        raise UserError("The texts have no words" + (" but stop words." if stop_words else "."))
    rng = np.random.default_rng(options.seed)
    if options.model == RANDOM:
        rankings = (_named(bags, row) for row in random_columns(bags.matrix, MAX_WORDS, rng))
        return Run(
            [
                Explained(label, ranking[: options.words], details={"ranking": ranking})
                for label, ranking in zip(labels, rankings, strict=True)
            ]
        )

    targets = _numbered(labels, classes)
    folds = _folds(ids, texts, targets, options)
    found: dict[int, Explained] = {}
    for model, rows in _rounds("Training and explaining", bags, classes, targets, folds, options, progress):
        if len(rows):
            explained = _explain_rows(model, bags, bags.matrix[rows], targets[rows], options, rng)
            found.update(zip(rows.tolist(), explained, strict=True))

    explanations = [found[row] for row in range(len(texts))]
    pairs = [
        (label, found[row].details["prediction"]) for row, label in enumerate(labels) if label in classes
    ]
    performance = {"folds": len(np.unique(folds[folds >= 0])), **performance_of(pairs)}
    return Run(explanations, model, performance, sorted(set(labels) - {"", *classes}))


def measure_in_classifier(
    ids: Sequence[str],
    texts: Sequence[str],
    labels: Sequence[str],
    explanations: Sequence[Explained],
    options: Options,
    progress: Progress = silent,
) -> list[dict[str, float]]:
    """The faithfulness of words from elsewhere to the model that `explain_all` uses for each text.

    Beside it stands that of as many random words, and of as many from the model's own traceback.
    """
    classes = _classes(texts, labels, in_sample=options.in_sample)
    stop_words = stop_list(options.chosen_stop_words)
    bags = count_words(texts, presence=options.recipe.presence, stop_words=stop_words, progress=progress)
    column_of = {word: column for column, word in enumerate(bags.vocabulary)}
    targets, toward = _numbered(labels, classes), _numbered([each.label for each in explanations], classes)
    folds, rng = _folds(ids, texts, targets, options), np.random.default_rng(options.seed)
    found: dict[int, dict[str, float]] = {}
    for model, rows in _rounds("Measuring faithfulness", bags, classes, targets, folds, options, progress):
        if len(rows):
            matrix = bags.matrix[rows]
            own = [np.array([column_of[word] for word in explanations[row].words], dtype=int) for row in rows]
            beside = {
                "traceback_": trace(model, matrix, options.words, toward[rows]).columns,
                "random_": random_columns(matrix, options.words, rng),
            }
            found.update(zip(rows.tolist(), _measures(model, matrix, toward[rows], own, beside), strict=True))
    return [found[row] for row in range(len(texts))]


def _numbered(labels: Sequence[str], classes: list[str]) -> np.ndarray:
    numbers = {label: number for number, label in enumerate(classes)}
    return np.array([numbers.get(label, _NO_CLASS) for label in labels])


def _folds(ids: Sequence[str], texts: Sequence[str], targets: np.ndarray, options: Options) -> np.ndarray:
    """Fold -1 is of the texts that no model needs to be kept from."""
    folds, known = np.full(len(texts), -1), np.flatnonzero(targets != _NO_CLASS)
    if not options.in_sample:
        rows = known.tolist()
        known_ids, known_texts = [ids[row] for row in rows], [texts[row] for row in rows]
        folds[known] = assign_folds(known_ids, known_texts, targets[known], options.seed)
    return folds


def _rounds(
    step: str,
    bags: Bags,
    classes: list[str],
    targets: np.ndarray,
    folds: np.ndarray,
    options: Options,
    progress: Progress,
) -> Iterator[tuple[LinearModel, np.ndarray]]:
    """Each fold's model, with the rows that it is to explain."""
    known = np.flatnonzero(targets != _NO_CLASS)
    # Fold -1 holds nothing out: it comes last, and its model is the one that is stored.
    rounds = [*np.unique(folds[folds >= 0]).tolist(), -1]
    for done, fold in enumerate(rounds):
        progress(step, done, len(rounds))
        training = known if fold < 0 else known[folds[known] != fold]
        yield fit(options.model, bags, training, targets[training], classes), np.flatnonzero(folds == fold)
    progress(step, len(rounds), len(rounds))


def _classes(texts: Sequence[str], labels: Sequence[str], *, in_sample: bool) -> list[str]:
    labelled = [row for row, label in enumerate(labels) if label]
    present = sorted({labels[row] for row in labelled})
    if len(present) < 2:
        found = f"only the label {listed(present)}" if present else "no labels"
        raise UserError(
            f"A classifier needs two labels or more, and this corpus has {found}. "
            + either(
                command="Attach some with `crowdlens corpus label`",
                python="Attach some with `corpus.add_labels`",
                form="Attach some on the corpus’s page",
            )
            + ", or collect them in a label study."
        )
    if len(present) > MAX_CLASSES:
        raise UserError(
            f"This corpus has {len(present):,} different labels; a classifier takes up to {MAX_CLASSES}. "
            f"Was the right column imported as the label? They start with {listed(present, 3)}."
        )
    if in_sample:
        return present
    firsts = np.unique(first_copies([texts[row] for row in labelled]))
    sizes = Counter(labels[labelled[first]] for first in firsts)
    classes = [label for label in present if sizes[label] >= 2]
    if len(classes) < 2:
        raise UserError(
            "Explaining out of fold needs two labels that have two different texts each. "
            f"Label more documents, or use {option('in-sample')}."
        )
    return classes


def _named(bags: Bags, columns: np.ndarray) -> list[str]:
    return [bags.vocabulary[column] for column in columns.tolist()]


def _explain_rows(
    model: LinearModel,
    bags: Bags,
    matrix: csr_array,
    targets: np.ndarray,
    options: Options,
    rng: np.random.Generator,
) -> Iterator[Explained]:
    toward = targets if options.toward == "label" else None
    # The whole ranking is kept, so that a study can show as many words as a person chose.
    traces = trace(model, matrix, MAX_WORDS, toward)
    strongest = [columns[: options.words] for columns in traces.columns]
    drawn = random_columns(matrix, options.words, rng)
    # Measured now, because a fold's model is not kept.
    measures = _measures(model, matrix, traces.explained, strongest, {"random_": drawn})
    for row, measured in enumerate(measures):
        yield Explained(
            model.classes[traces.explained[row]],
            _named(bags, strongest[row]),
            traces.terms[row][: options.words].tolist(),
            decision(model.classes, traces.probabilities[row].tolist())
            | measured
            | {"ranking": _named(bags, traces.columns[row])},
        )


def _measures(
    model: LinearModel,
    matrix: csr_array,
    explained: np.ndarray,
    own: list[np.ndarray],
    beside: dict[str, list[np.ndarray]],
) -> list[dict[str, float]]:
    """For each row, the faithfulness of its `own` columns and of as many from each ranking, by its prefix."""
    found = {}
    for prefix, rankings in {"": own, **beside}.items():
        as_many = [ranking[: len(columns)] for ranking, columns in zip(rankings, own, strict=True)]
        falls = faithfulness(model, matrix, as_many, explained)
        found[f"{prefix}comprehensiveness"], found[f"{prefix}sufficiency"] = np.round(falls, 6).tolist()
    return [dict(zip(found, values, strict=True)) for values in zip(*found.values(), strict=True)]
