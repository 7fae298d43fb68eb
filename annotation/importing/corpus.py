"""Adding documents to a corpus. A stored text is never changed."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from django.db.models import Max

from annotation.corpora import Spellings, finish_with_labels, label_counts, locked_corpus
from annotation.errors import UserError
from annotation.files.documents import DOCUMENT_ROLES, TableTexts, Text, TextOptions, Texts, open_texts
from annotation.files.preview import MOST_ROWS, Preview, preview_table, preview_texts
from annotation.files.roles import ReadOptions
from annotation.files.spool import Spool
from annotation.files.tables import MissingColumnError, Records, table_of
from annotation.files.values import NO_VALUE, is_rounded_id, shown
from annotation.importing.fields import unshown_fields
from annotation.models import Corpus, Document
from annotation.progress import Progress, silent
from annotation.protocol.reading.summary import Cases, Summary, all_or_nothing, rounded_ids_warning, shown_in
from annotation.storage.database import compress_quickly
from annotation.wording import column_as, either, option

_MOST_MESSAGES = 500  # in a preview, since e-mail is slow to read
_CHUNK_DOCUMENTS = 500
_CHUNK_CHARACTERS = 4_000_000


def import_corpus(
    name: str,
    data: Path | str | Records,
    reading: ReadOptions | None = None,
    options: TextOptions | None = None,
    *,
    owner: Any = None,
    dry_run: bool = False,
    progress: Progress = silent,
) -> Summary:
    """Add the new documents of a file, a folder or some records. `owner` owns the corpus if it is new."""
    if isinstance(data, Path | str):
        texts = open_texts(data, reading, options, progress)
    else:
        texts = TableTexts(
            table_of(data, DOCUMENT_ROLES, reading), options, reading.fields if reading else ()
        )
    summary = Summary(name, "document", texts.name, dry_run)
    parsed = Spool(_read(texts, summary, progress))
    _describe_reading(texts, summary)
    with all_or_nothing(dry_run):
        compress_quickly()
        _Import(locked_corpus(name, owner), texts, summary).run(parsed, progress)
    return summary


def preview_corpus(path: Path, reading: ReadOptions, options: TextOptions) -> Preview:
    """The first rows, and what they and the rest amount to."""
    try:
        texts = open_texts(path, reading, options)
    except MissingColumnError as error:
        return preview_table(error.table)
    preview = preview_texts(texts)
    most = _MOST_MESSAGES if texts.is_mail else MOST_ROWS
    summary = Summary("", "document", texts.name)
    labels = Counter(text.label for text in _read(texts, summary, silent, most) if text.label)
    _describe_reading(texts, summary)
    summary.labels, summary.shape.documents = dict(sorted(labels.items())), summary.read
    return shown_in(preview, summary, most, "rows" if texts.table else "documents")


def _read(texts: Texts, summary: Summary, progress: Progress, most: int | None = None) -> Iterator[Text]:
    rounded, odd = Cases(), Counter[str]()
    for summary.read, text in enumerate(islice(texts, most), 1):
        progress("Reading documents", summary.read, texts.total)
        if is_rounded_id(text.id):
            rounded.add(text.id)
        if text.label in NO_VALUE:
            odd[text.label] += 1
        yield text
    if rounded:
        summary.warnings.append(rounded_ids_warning(rounded))
    for label, number in odd.items():
        summary.warnings.append(
            f"Documents whose label is {shown(label)}: {number:,}. "
            f"If it means none, use {option('map', f'{label}=', quoted=True)}."
        )


def _describe_reading(texts: Texts, summary: Summary) -> None:
    summary.skipped += texts.skipped
    if not summary.read:
        found = "".join(f" Skipped {reason}: {number:,}." for reason, number in summary.skipped.items())
        raise UserError(f"{texts.name} has no documents.{found}")
    summary.notes += texts.notes
    if table := texts.table:
        summary.columns, summary.unused = dict(table.roles), table.unused()
        if summary.unused and "label" not in table.roles and "label" not in table.finder.chosen:
            summary.notes.append(f"No column was read as the label. Name one with {column_as('label')}.")
        summary.notes += unshown_fields(table, "text")


class _Import:
    def __init__(self, corpus: Corpus, texts: Texts, summary: Summary) -> None:
        self.corpus, self.texts, self.summary = corpus, texts, summary
        self.spellings = Spellings(label_counts(corpus))
        self.last_old_key = corpus.documents.aggregate(key=Max("pk"))["key"] or 0
        self.other_text, self.other_label, self.newly_labelled = Cases(), Cases(), Cases()
        self.labels_of_old: dict[int, str] = {}

    def run(self, parsed: Spool[Text], progress: Progress) -> None:
        summary = self.summary
        for chunk in _chunks(self._identified(self._spelled(parsed, progress))):
            self._store(chunk)
        respelled = self.spellings.settle()
        for first, commonest in respelled.items():
            self.corpus.documents.filter(label=first).update(label=commonest)
        summary.merged += self.spellings.merged()
        labels = {key: respelled.get(label, label) for key, label in self.labels_of_old.items()}
        summary.labels = finish_with_labels(self.corpus, labels, self.texts.name)
        if self.newly_labelled:
            summary.notes.append(f"Stored documents that had no label and got one: {self.newly_labelled}.")
        if self.other_text:
            summary.skipped["documents whose id is stored with another text"] = self.other_text.count
            summary.warnings.append(
                f"Ids that are stored with a different text, which was kept: {self.other_text}. "
                "A stored text never changes: import the new texts under other ids or into another corpus."
            )
        if self.other_label:
            summary.warnings.append(
                f"Ids that are stored with a different label, which was kept: {self.other_label}. "
                "To change labels, "
                + either(
                    command="use `corpus label`.",
                    python="use `corpus.add_labels`.",
                    form="upload them as “Labels” on the corpus’s page.",
                )
            )

    def _spelled(self, parsed: Spool[Text], progress: Progress) -> Iterator[Text]:
        for done, text in enumerate(parsed, 1):
            progress("Importing documents", done, len(parsed))
            text.label = self.spellings(text.label)
            yield text

    def _identified(self, texts: Iterator[Text]) -> Iterator[Text]:
        """Drops duplicates if asked. A text without an id is known by its content, and numbered if new."""
        dropping = self.texts.options.drop_duplicates
        numbering = self.texts.table is not None and "id" not in self.texts.table.roles
        if not dropping and not numbering:
            yield from texts
            return
        stored: dict[bytes, list[str]] = {}
        for name, content in (
            self.corpus.documents.order_by("-pk").values_list("external_id", "text").iterator(200)
        ):
            stored.setdefault(_digest(content, loosely=dropping), []).append(name)
        taken = {name for names in stored.values() for name in names}
        numbers = (name for name in map(str, count(1)) if name not in taken)
        seen: Counter[bytes] = Counter()
        for text in texts:
            digest = _digest(text.text, loosely=dropping)
            names = stored.get(digest, [])
            seen[digest] += 1
            if dropping and text.id not in names and (seen[digest] > 1 or (names and text.id)):
                self.summary.skipped["duplicate texts"] += 1
                continue
            text.id = text.id or (names.pop() if names else next(numbers))
            yield text

    def _store(self, chunk: list[Text]) -> None:
        stored = self.corpus.documents.filter(external_id__in=[text.id for text in chunk]).defer("metadata")
        known = {document.external_id: document for document in stored}
        new = []
        for text in chunk:
            document = known.get(text.id)
            if document is None:
                origin = (text.label_origin or self.texts.name[:300]) if text.label else ""
                known[text.id] = Document(
                    corpus_id=self.corpus.pk,
                    external_id=text.id,
                    text=text.text,
                    parts=text.parts,
                    label=text.label,
                    label_origin=origin,
                    metadata=text.metadata,
                )
                new.append(known[text.id])
            elif document.pk is None or document.pk > self.last_old_key:
                self._merge_repeat(document, text)
            elif document.text != text.text:
                self.other_text.add(text.id)
            else:
                self.summary.unchanged += 1
                label = self.labels_of_old.get(document.pk, document.label)
                if text.label and not label:
                    self.labels_of_old[document.pk] = text.label
                    self.newly_labelled.add(text.id)
                elif text.label not in ("", label):
                    self.other_label.add(text.id)
        Document.objects.bulk_create(new)
        self.summary.added += len(new)

    def _merge_repeat(self, document: Document, text: Text) -> None:
        if document.text == text.text and text.label in ("", document.label):
            self.summary.merged["repeats of the same id and text"] += 1
            return
        first = next((other.place for other in self.texts if other.id == text.id), "an earlier one")
        what = "label" if document.text == text.text else "text"
        raise UserError(
            f"{text.place} has the id {shown(text.id)}, as {first} does, but a different {what}. "
            f"Give each document its own id, or number the rows with {column_as('id', '')}"
        )


def _digest(text: str, *, loosely: bool) -> bytes:
    """Loosely, texts that differ only in white space are the same."""
    return hashlib.blake2b((" ".join(text.split()) if loosely else text).encode(), digest_size=12).digest()


def _chunks(texts: Iterable[Text]) -> Iterator[list[Text]]:
    chunk: list[Text] = []
    size = 0
    for text in texts:
        chunk.append(text)
        size += len(text.text)
        if len(chunk) == _CHUNK_DOCUMENTS or size > _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    yield chunk
