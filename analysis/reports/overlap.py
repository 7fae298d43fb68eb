"""What can be said about explanations before anyone is paid to compare them."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from analysis.arguments import Overlap
from analysis.reports.charts import Estimates
from analysis.reports.document import Report, Section, Table, table
from analysis.reports.overlap_ranking import Reference, Scores, contrasts_of, contrasts_table, ranking_finding
from analysis.reports.values import Format, Range
from analysis.reports.wording import count, listing, number, written
from analysis.stats import effects
from analysis.stats.estimates import Estimate
from analysis.stats.jackknife import Values
from analysis.stats.overlap import overlap, random_overlap
from annotation.access.lookup import corpus_named
from annotation.errors import UserError
from annotation.models import Corpus, Document, Job, Source
from annotation.progress import Progress, silent
from annotation.quality.judging import settle
from annotation.storage.database import chunked
from annotation.text.stoplists import stop_list
from annotation.text.words import words_in
from annotation.wording import either
from explanations.sources import explanations_in, source_named

MEASURES = {"precision": "Precision", "recall": "Recall", "f1": "F1", "iou": "IoU"}
FAITHFULNESS = {"comprehensiveness": "Comprehensiveness", "sufficiency": "Sufficiency"}
BESIDE = {"traceback": "The traceback, in the model of {}", "random": "Random words, in the model of {}"}
CEILING = "People with each other (ceiling)"


@dataclass(frozen=True)
class Take:
    """One explanation, as far as the measures need it."""

    pk: int
    document: int
    label: str
    words: frozenset[str]
    author: Hashable
    details: dict[str, Any]


Pair = tuple[Take, Take]  # an explanation, and a person's that it is measured against


def overlap_report(
    corpus: Corpus,
    sources: Sequence[str] = (),
    people: Sequence[str] = (),
    words: int | None = None,
    progress: Progress = silent,
) -> Report:
    """Measure `sources` against the human sources `people`, with programs' rankings cut to `words`."""
    for study in corpus.studies.filter(derived_sources__isnull=False).distinct():
        settle(study)
    measured, reference = _choose(corpus, sources, people)
    takes = {source: _takes(source, words) for source in {*measured, *reference}}
    by_people = [take for source in reference for take in takes[source]]
    about = {"Corpus": corpus.name, "People": listing(source.name for source in reference) or "none"}
    chosen = {source.name: takes[source] for source in measured}
    agreement, faithfulness = _agreement(chosen, by_people, progress), _faithfulness(chosen)
    agreement.notes.extend(
        f"The source {source.name} is {source.details['description']}."
        for source in measured
        if "learn_from" in source.details
    )
    return Report(
        slug=f"{corpus.name}-overlap",
        title=f"Explanations of {corpus.name}, measured automatically",
        kind="overlap",
        simulated=any(source.simulated for source in takes),
        about=about,
        options={"words": str(words)} if words else {},
        sections=[agreement, faithfulness] if faithfulness else [agreement],
    )


def job(job: Job, progress: Progress) -> dict[str, Any]:
    """The result is the report."""
    given, corpus = Overlap.read(job.arguments), corpus_named(job.arguments["corpus"])
    report = overlap_report(corpus, given.sources, given.people, given.words, progress)
    return report.model_dump(mode="json")


def _choose(
    corpus: Corpus, sources: Sequence[str], people: Sequence[str]
) -> tuple[list[Source], list[Source]]:
    """By default everything, except that simulated people stand in only where there are no real ones."""
    available = list(corpus.sources.filter(pk__in=explanations_in(corpus).values("source")).order_by("name"))
    named = {name: source_named(corpus, name) for name in (*sources, *people)}
    for name, source in named.items():
        if source not in available:
            raise UserError(f"The source {name!r} has no explanations.")
        if name in people and not source.human:
            raise UserError(f"The source {name!r} is not by people, so it cannot be the reference.")
    if not available:
        where = either(
            command="with `crowdlens explain`", python="with `corpus.explain`", form="on the corpus’s page"
        )
        raise UserError(f"The corpus {corpus.name} has no explanations. Make some {where}.")
    humans = [source for source in available if source.human]
    reference = [named[name] for name in dict.fromkeys(people)]
    reference = reference or [source for source in humans if not source.simulated] or humans
    measured = [named[name] for name in dict.fromkeys(sources)]
    # A lone reference against itself would only repeat the ceiling.
    others = [source for source in available if [source] != reference]
    return measured or [source for source in others if source in reference or not source.simulated], reference


def _takes(source: Source, words: int | None) -> list[Take]:
    limit = None if source.human else words
    versions = explanations_in(source.corpus).filter(source=source).order_by("pk")
    return [
        Take(pk, document, label, frozenset(ranking[:limit]), author or details.get("worker"), details)
        for pk, document, label, ranking, author, details in versions.values_list(
            "pk", "document", "label", "words", "author", "details"
        )
    ]


def _agreement(sources: dict[str, list[Take]], by_people: list[Take], progress: Progress) -> Section:
    if not by_people:
        finding = "No person has explained these texts yet: run a highlight study, or import people's."
        return Section(key="overlap", title="Overlap with people", finding=finding, headline=True)
    reference = defaultdict(list)
    for take in by_people:
        if take.words:
            reference[take.document].append(take)
    lengths: dict[int, int] = {}
    for pks in chunked(reference):
        texts = Document.objects.filter(pk__in=pks).values_list("pk", "text")
        lengths |= {pk: len(set(words_in(text))) for pk, text in texts}
        progress("Reading the texts", len(lengths), len(reference))
    candidates = {name: _candidates(takes, reference) for name, takes in sources.items()}
    among_people = _candidates(by_people, reference)
    results = {name: _compare(pairs, lengths) for name, pairs in candidates.items()}
    ceiling = _compare(among_people, lengths)
    scores = {name: _scores(pairs) for name, pairs in candidates.items() if results[name]["pairs"]}
    contrasts = contrasts_of(scores)
    to_ceiling = {name: _beside_people(own, _scores(among_people)) for name, own in scores.items()}
    shared = _on_shared_documents(candidates, scores, lengths)

    rows, sizes = [], []
    for name, result in [*([(CEILING, ceiling)] if ceiling["pairs"] else []), *results.items()]:
        sizes.append([name, *(result.get(key) for key in ("documents", "pairs", "other_label", "words"))])
        sizes[-1].append(result.get("content_precision"))
        if result["pairs"]:
            rows.append((name, result))
            if result is not ceiling:
                rows.append((f"Random words, as many as {name}", result["random"]))
    size_columns: dict[str, Format] = {
        "Source": "text",
        "Documents": "count",
        "Pairs": "count",
        "Left out: other label": "count",
        "Words given": "number",
        "Content precision": "precise",
    }
    tables = [contrasts_table(contrasts)] if contrasts else []
    if shared:
        documents = count(next(iter(shared.values()))["documents"], "document")
        columns: dict[str, Format] = {"Source": "text", "F1": "precise", "Content precision": "precise"}
        cells = [[name, result["f1"], result["content_precision"]] for name, result in shared.items()]
        tables.append(table("shared", f"On the {documents} that all sources share", columns, cells))
    if rows:
        tables += [_measures_table(rows, "f1", "iou"), _measures_table(rows, "precision", "recall")]
        tables.append(table("pairs", "What was compared", size_columns, sizes))
    if len(scores) > 1:
        finding = ranking_finding(list(scores), contrasts)
    else:
        finding = _lone_finding(results, ceiling, to_ceiling)
    return Section(
        key="overlap",
        title="Overlap with people",
        finding=finding,
        headline=True,
        charts=[_chart(rows, shared)] if rows else [],
        tables=tables,
        notes=_overlap_notes(has_ceiling=bool(ceiling["pairs"]), has_contrasts=bool(contrasts)),
        figures={
            "sources": results,
            "ceiling": ceiling if ceiling["pairs"] else None,
            "shared": shared,
            "contrasts": contrasts,
            "beside_ceiling": to_ceiling,
        },
    )


def _chart(rows: list[tuple[str, dict[str, Any]]], shared: dict[str, dict[str, Any]]) -> Estimates:
    where = "on the documents that all sources share" if shared else "each on its own documents"
    if shared:
        rows = []
        for name, result in shared.items():
            rows += [(name, result), (f"Random words, as many as {name}", result["random"])]
    return Estimates(
        key="f1",
        caption=f"Overlap with people's words, {where}, with 95% intervals",
        axis="F1",
        labels=[name for name, _ in rows],
        ranges=[result["f1"] for _, result in rows],
    )


def _measures_table(rows: list[tuple[str, dict[str, Any]]], *keys: str) -> Table:
    columns: dict[str, Format] = {"Source": "text", **{MEASURES[key]: "precise" for key in keys}}
    cells = [[name, *(result[key] for key in keys)] for name, result in rows]
    titles = listing(MEASURES[key] for key in keys)
    caption = f"{titles} against a person's words, each source on its own documents, with 95% intervals"
    return table("_".join(keys), caption, columns, cells)


def _candidates(takes: list[Take], reference: dict[int, list[Take]]) -> list[Pair]:
    """Each explanation with every other person's of the same document."""
    return [
        (take, person)
        for take in takes
        for person in reference.get(take.document, ())
        if person.pk != take.pk and (person.author is None or person.author != take.author)
    ]


def _of_one_label(pairs: list[Pair]) -> list[Pair]:
    return [(take, person) for take, person in pairs if len({take.label, person.label} - {""}) < 2]


def _scores(candidates: list[Pair]) -> Scores:
    """The F1 against each person's explanation, averaged where the source has several of the document."""
    pairs, found = _of_one_label(candidates), defaultdict(list)
    shared = [len(take.words & person.words) for take, person in pairs]
    own, theirs = ([len(pair[side].words) for pair in pairs] for side in (0, 1))
    for (_, person), f1 in zip(pairs, overlap(shared, own, theirs)["f1"], strict=True):
        found[Reference(person.pk, person.document, person.author)].append(f1)
    return {person: fmean(values) for person, values in found.items()}


def _on_shared_documents(
    candidates: dict[str, list[Pair]], scores: dict[str, Scores], lengths: dict[int, int]
) -> dict[str, dict[str, Any]]:
    """Every source against the same explanations by people, the highest F1 first. Empty if there are none."""
    met = [{person.pk for person in each} for each in scores.values()]
    if len(met) < 2 or not (common := set.intersection(*met)):
        return {}
    found = {
        name: _compare([pair for pair in candidates[name] if pair[1].pk in common], lengths)
        for name in scores
    }
    return dict(sorted(found.items(), key=lambda entry: -entry[1]["f1"].value))


def _beside_people(source: Scores, people: Scores) -> dict[str, Any] | None:
    """A source and the ceiling, both on the documents that have the two."""
    shared = [person for person in source if person in people]
    if not shared:
        return None
    return {
        "documents": len({person.document for person in shared}),
        "source": fmean(source[person] for person in shared),
        "people": fmean(people[person] for person in shared),
    }


def _compare(candidates: list[Pair], lengths: dict[int, int]) -> dict[str, Any]:
    pairs = _of_one_label(candidates)
    documents = [take.document for take, _ in pairs]
    sizes = {
        "documents": len(set(documents)),
        "pairs": len(pairs),
        "other_label": len(candidates) - len(pairs),
    }
    if not pairs:
        return sizes
    authors = [person.author for _, person in pairs]
    stop_words = stop_list("en")
    shared = [take.words & person.words for take, person in pairs]
    own, theirs = ([len(pair[side].words) for pair in pairs] for side in (0, 1))
    content = np.array([len(words - stop_words) for words in shared]) / np.maximum(own, 1)
    observed = overlap([len(words) for words in shared], own, theirs) | {"content_precision": content}
    floor = random_overlap([lengths[document] for document in documents], own, theirs)

    def averaged(values: Values) -> Range:
        # With a single author there is nobody to leave out, and the interval speaks of that person alone.
        found = effects.share(values, authors, documents) or effects.share(values, None, documents)
        return _range(values, found)

    return {
        **sizes,
        "words": float(np.mean(own)),
        **{name: averaged(values) for name, values in observed.items()},
        "random": {name: averaged(values) for name, values in floor.items()},
    }


def _lone_finding(
    results: dict[str, dict[str, Any]], ceiling: dict[str, Any], to_ceiling: dict[str, dict[str, Any] | None]
) -> str:
    """Where one source at most can be measured."""
    if not to_ceiling:
        finding = "No source can be paired with a person's explanation"
        if ceiling["pairs"]:
            finding += f"; in F1, people reach {number(ceiling['f1'].value, 3)} with each other"
        return f"{finding}."
    [(name, beside)] = to_ceiling.items()
    finding = (
        f"Against people's words, the source {name} has an F1 of {written(results[name]['f1'], 'precise')}; "
        f"as many random words reach {number(results[name]['random']['f1'].value, 3)}."
    )
    if beside:
        finding += (
            f" On the {count(beside['documents'], 'document')} that two people explained, it has "
            f"{number(beside['source'], 3)} and people reach {number(beside['people'], 3)} with each other."
        )
    return finding


def _overlap_notes(*, has_ceiling: bool, has_contrasts: bool) -> list[str]:
    notes = [
        "A pair is an explanation and another person's explanation of the same document and label, each as a "
        "set of distinct words. Intervals treat documents and, where known, people as the sample.",
        "The floor is the exact expectation for as many words drawn evenly from the text. Recall, F1 and IoU "
        "depend on length, so read each source against its own floor. Content precision gives no credit for "
        "English stop words, which people mark as parts of phrases and which raise the other measures.",
        "The ceiling rests only on the documents that two people explained."
        if has_ceiling
        else "There is no ceiling, because no document has two people's explanations of the same label.",
    ]
    if has_contrasts:
        notes.append(
            "Sources are ranked only by paired differences against the same explanations by people, with "
            "Holm's correction over all pairs of sources. The test extends to other people only where "
            "there are ten or more, counted by their shares of the work."
        )
    return notes


def _faithfulness(sources: dict[str, list[Take]]) -> Section | None:
    results: dict[str, dict[str, Any]] = {}
    for name, takes in sources.items():
        if measured := [take.details for take in takes if "sufficiency" in take.details]:
            results[name] = {"documents": len(measured), **_mean_falls(measured, "")}
            for other in BESIDE:
                if f"{other}_sufficiency" in measured[0]:
                    results[name][other] = _mean_falls(measured, f"{other}_")
    if not results:
        return None
    rows = []
    for name, result in results.items():
        beside = {label.format(name): result[other] for other, label in BESIDE.items() if other in result}
        for label, values in {name: result, **beside}.items():
            rows.append([label, result["documents"], *(values[key] for key in FAITHFULNESS)])
    columns: dict[str, Format] = {"Source": "text", "Documents": "count"}
    columns |= dict.fromkeys(FAITHFULNESS.values(), "precise")
    name, best = max(results.items(), key=lambda entry: entry[1]["comprehensiveness"].value)
    return Section(
        key="faithfulness",
        title="Faithfulness to the model",
        finding=(
            f"Taking out the words that the source {name} gives lowers its probability for the label by "
            f"{written(best['comprehensiveness'], 'precise')}, against "
            f"{number(best['random']['comprehensiveness'].value, 3)} for as many random words."
        ),
        headline=True,
        tables=[table("measures", "Mean fall in the label's probability, with 95% intervals", columns, rows)],
        notes=[
            "Comprehensiveness is the fall when the explanation's words are taken out of the text: higher is "
            "better. Sufficiency is the fall when only they are kept: lower is better "
            "(DeYoung et al., ACL 2020).",
            "Both use the whole stored explanation and the model that gave it. Probabilities are the softmax "
            "of its scores and are not calibrated, so compare a model with its own random words, not with "
            "another model.",
            *(
                f"The source {name} predicts what people would mark. Its model is the classifier that makes "
                "its predictions, whose own traceback stands beside it with as many words."
                for name, result in results.items()
                if "traceback" in result
            ),
        ],
        figures={"sources": results},
    )


def _mean_falls(measured: list[dict[str, Any]], prefix: str) -> dict[str, Range]:
    return {key: _mean([details[prefix + key] for details in measured]) for key in FAITHFULNESS}


def _mean(values: list[float]) -> Range:
    return _range(values, effects.mean(values))


def _range(values: Values, estimate: Estimate | None) -> Range:
    if estimate is None:
        return Range(value=float(np.mean(values)))
    return Range(value=estimate.value, low=estimate.low, high=estimate.high)
