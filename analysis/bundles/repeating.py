"""Starting a repeat of a bundled study: its texts as a corpus, and its protocol as a draft."""

import json
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import count as count_from
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User

from analysis.bundles.archive import DamagedError, unpack
from analysis.bundles.contents import FINGERPRINT, fingerprint, read_data, read_report
from analysis.reports.data import DocumentRow, ItemRow, StudyData, VersionRow
from analysis.reports.wording import count
from annotation.errors import ConflictError, UserError
from annotation.events import log
from annotation.files.parted import stored_parts
from annotation.kinds import protocol_of
from annotation.lifecycle.publishing import plan_batch
from annotation.lifecycle.sampling import sample_of
from annotation.lifecycle.studies import create_study
from annotation.lifecycle.study_files import parse_protocol
from annotation.models import TURN_OF, Corpus, Document, Purpose, Source, Study, Version
from annotation.progress import Progress, silent
from annotation.protocol.sourced import words_shown
from annotation.storage.long_writes import long_write
from annotation.text.parts import Part
from annotation.text.storable import require_storable
from annotation.wording import either, option


@dataclass(frozen=True)
class Repeat:
    """`same_items` of the original's `items` will be shown just as they were."""

    study: str
    corpus: str
    items: int
    same_items: int
    warnings: list[str]
    message: str


def import_bundle(
    path: Path,
    slug: str | None = None,
    corpus: str | None = None,
    owner: User | None = None,
    progress: Progress = silent,
) -> Repeat:
    """A draft without answers. `corpus` names one that has the texts already; otherwise a new one is made."""
    progress("Reading the bundle", 0)
    files = unpack(path)[1]
    data, mark = read_data(files), fingerprint(files)
    if read_report(files).about.get(FINGERPRINT) != mark:
        raise UserError(
            "The bundle's data were changed after its report was made. "
            + either(
                command="Run `crowdlens bundle verify`.",
                python="Post it to `bundles/verify/` to see how.",
                form="Verify it to see how.",
            )
        )
    work = [item for item in data.items if item.purpose == "work"]
    shown = [item for item in work if corpus or _has_texts(data, item)]
    if not shown:
        raise UserError(
            "The bundle has no texts. Import the documents under their original ids, with the same sources, "
            f"and name that corpus with {option('corpus')}."
        )
    slug = slug or _free_name(f"{data.slug[:85]}-repeat")
    settings, warnings = _settings(data)
    ids = sorted({data.document[item.document].name for item in shown}) if corpus else []
    settings["sample"] |= {"size": None, "ids": ids}
    if "sources" in settings:
        settings["sources"] = sorted({side.source for item in shown for side in _sides(data, item)})
    protocol = parse_protocol(settings | {"slug": slug, "corpus": corpus or slug})
    with long_write():
        if Study.objects.filter(slug=slug).exists():
            raise ConflictError(f"There is already a study called {slug}.")
        if not corpus:
            progress("Storing the texts", 0)
            _store_corpus(data, shown + [i for i in data.items if i.purpose == "practice"], slug, owner)
        study = create_study(protocol.model_dump(mode="json"), owner)
        log(study, "repeat", owner, detail={"of": data.slug, "fingerprint": mark})
        planned, same = _compare_items(data, work, study)
    if not planned == same == len(work):
        warnings.append(
            f"The repeat has {count(planned, 'item')}; {same:,} of the original's {len(work):,} recur."
        )
    if study.corpus.sources.filter(simulated=True).exists():
        warnings.append(
            "It shows versions that simulated workers made, so its reports are labelled simulated."
        )
    message = (
        f"Created {slug}, a draft that repeats {data.slug} with {count(planned, 'item')} from the corpus "
        f"{study.corpus}. Check its consent text and pay, "
        + either(
            command=f"then: crowdlens study launch {slug}",
            python=f'then: client.study("{slug}").launch()',
            form="then launch it.",
        )
    )
    return Repeat(slug, study.corpus.name, len(work), same, warnings, message)


def _free_name(stem: str) -> str:
    names = (stem if number == 1 else f"{stem}-{number}" for number in count_from(1))
    require_storable(stem, "The bundle's slug")
    return next(
        name
        for name in names
        if not Study.objects.filter(slug=name).exists() and not Corpus.objects.filter(name=name).exists()
    )


def _sides(data: StudyData, item: ItemRow) -> list[VersionRow]:
    return [data.version[side] for side in item.versions]


def _has_texts(data: StudyData, item: ItemRow) -> bool:
    """An imported study may have come without them, and an erasure blanks a person's versions."""
    sides = _sides(data, item)
    there = data.document[item.document].text or any(side.text for side in sides)
    return data.has_texts and bool(there) and not any(side.withdrawn for side in sides)


def _settings(data: StudyData) -> tuple[dict[str, Any], list[str]]:
    """The protocol without what belongs to the original's installation, and what the owner should know."""
    settings, warnings = data.protocol.model_dump(mode="json"), []
    settings["visit"]["bar_studies"] = []
    if "highlighted_only" in settings:  # a bundle has no highlights of a text on which two computers met
        settings["highlighted_only"] = False
    if (recruiter := data.protocol.recruiter.name) not in ("link", "lab"):
        settings["recruiter"] = "link"
        warnings.append(
            f"The original recruited through {recruiter}. The repeat has a link until you set that up."
        )
    if data.imported:
        warnings.append("The original's answers were collected elsewhere, so the wording is the template's.")
    if any(event.kind == "deviation" for event in data.events):
        warnings.append(
            "Some of the original's settings changed after launch. The repeat has the final ones."
        )
    return settings, warnings


def _store_corpus(data: StudyData, items: list[ItemRow], name: str, owner: User | None) -> None:
    if Corpus.objects.filter(name=name).exists():
        raise ConflictError(f"There is already a corpus called {name}. Choose another slug.")
    corpus = Corpus.objects.create(name=name, owner=owner)
    # An item's label is the one that the study used, whatever became of the corpus's since.
    documents = {
        item.document: Document(
            corpus=corpus,
            external_id=row.name,
            text=row.text,
            label=item.label,
            parts=_parts(row),
            metadata={TURN_OF: str(item.detail["document"])} if "document" in item.detail else {},
        )
        for item in items
        for row in [data.document[item.document]]
    }
    if len({document.external_id for document in documents.values()}) < len(documents):
        raise DamagedError("two documents have the same id")
    sources: dict[str, Source] = {}
    versions: dict[int, Version] = {}
    for item in items:
        for row in _sides(data, item):
            made_by = data.source[row.source]
            if row.source not in sources:
                facts = {"human": made_by.human, "simulated": made_by.simulated}
                details = {"origin": "bundle", "description": made_by.description}
                sources[row.source] = Source(corpus=corpus, name=row.source, details=details, **facts)
            if not all(
                len(span) == 2 and 0 <= span[0] < span[1] <= len(documents[item.document].text)
                for span in row.spans
            ):
                raise DamagedError(f"version {row.id} marks a place outside its text")
            where = {"source": sources[row.source], "document": documents[item.document]}
            version = versions.setdefault(
                row.id, Version(text=row.text, label=row.label, spans=row.spans, parts=_parts(row), **where)
            )
            # Only the words that were shown: a ranking's cut came from a person who may not be in the bundle.
            version.words = max(version.words, _words(data, item, row), key=len)
            if "marks" in item.detail and not made_by.human:
                version.details = {"ranking": row.ranking or row.words}
    _store(list(documents.values()), {"external_id": 500, "label": 200, "text": None, "metadata": None})
    _store(list(sources.values()), {"name": 200, "details": None})
    _store(list(versions.values()), {"label": 200, "text": None, "words": None, "details": None})


def _parts(row: DocumentRow | VersionRow) -> list[Part]:
    parts = stored_parts(row.text or "", row.parts) if row.parts else []
    if parts is None:
        raise DamagedError("a text's fields or turns do not lie over it")
    return parts


def _words(data: StudyData, item: ItemRow, version: VersionRow) -> list[str]:
    if not isinstance(item.detail.get("max_words"), int | None):
        raise DamagedError(f"max_words of item {item.id} is not a whole number")
    if "marks" in item.detail and version.ranking and "max_words" in item.detail:
        version = replace(
            version, words=version.words if data.source[version.source].human else version.ranking
        )
    return data.words_shown(item, version)


def _store(rows: list[Any], lengths: dict[str, int | None]) -> None:
    """Store the rows, once these fields are seen to fit their columns."""
    for row in rows:
        for field, most in lengths.items():
            what = f"{row._meta.verbose_name}'s {row._meta.get_field(field).verbose_name}"
            require_storable(getattr(row, field), f"In the bundle, a {what}")
            if most and len(getattr(row, field)) > most:
                raise DamagedError(f"a {what} is over {most} characters long")
    if rows:
        type(rows[0]).objects.bulk_create(rows, batch_size=1000)


def _compare_items(data: StudyData, work: list[ItemRow], study: Study) -> tuple[int, int]:
    """How many items launching the repeat will make, and how many of them the original had too."""

    def screen(
        document: str, sides: list[tuple[str, str | None, list[str]]], detail: dict[str, Any]
    ) -> Hashable:
        if "marks" in detail:
            marks = zip(sides, detail["marks"], strict=False)
            sides = [(source, text, [json.dumps(spans)]) for (source, text, _), spans in marks]
        return document, frozenset(
            (source, text, *words) if data.has_texts else source for source, text, words in sides
        )

    protocol = protocol_of(study)
    documents = sample_of(protocol, study.corpus)
    names = {document.pk: document.id for document in documents}
    new = Counter(
        screen(
            names[item.document_id],
            [(v.source.name, v.text, words_shown(v, item.detail.get("max_words"))) for v in item.versions],
            item.detail,
        )
        for item in plan_batch(protocol, study.corpus, documents, 1)
        if item.purpose == Purpose.WORK
    )
    old = Counter(
        screen(
            data.document[item.document].name,
            [(v.source, v.text, _words(data, item, v)) for v in _sides(data, item)],
            item.detail,
        )
        for item in work
    )
    return new.total(), (new & old).total()
