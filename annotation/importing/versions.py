"""Adding systems' outputs to a corpus, from a table or from files with a line for each document."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from django.db.models import Count

from annotation.corpora import Spellings, document_ids, locked_corpus
from annotation.corpora.versions import imported_source
from annotation.errors import UserError
from annotation.files import limits
from annotation.files.preview import MOST_ROWS, Preview, preview_table
from annotation.files.roles import ReadOptions, header_key
from annotation.files.tables import (
    LineTable,
    MissingColumnError,
    Record,
    Records,
    Table,
    lines_or_table,
    read_table,
)
from annotation.files.values import is_blank, listed, shown
from annotation.importing.chats import chat_in
from annotation.importing.fields import unshown_fields, without_own_name
from annotation.importing.version_columns import OF_A_PAIR, SIDES, VERSION_ROLES, holds_chats, settle_columns
from annotation.models import TURN_OF, Corpus, Document, Source, Version
from annotation.progress import Progress, silent
from annotation.protocol.reading.summary import (
    Cases,
    Summary,
    all_or_nothing,
    counted,
    lookalikes_warning,
    shown_in,
    with_counts,
)
from annotation.storage.database import chunked
from annotation.text.parts import Part, Parted
from annotation.wording import as_keyword, column_as, either, option

_REFERENCES = {"reference", "ref", "target", "gold", "human"}
_VARIANTS = {"condition", "variant", "setting", "approach", "team", "run", "config"}

Data = Path | str | Records


class _Output(NamedTuple):
    document: int
    system: str
    text: str
    parts: list[Part]
    details: dict[str, Any]


class _File(NamedTuple):
    table: Table
    wide: list[str]  # the headers that are systems' names
    has_chats: bool
    records: Iterable[Record]


def import_versions(
    name: str,
    data: Data | Sequence[Path],
    reading: ReadOptions | None = None,
    *,
    source: str | None = None,
    human: bool = False,
    originals: Path | None = None,
    owner: Any = None,
    dry_run: bool = False,
    progress: Progress = silent,
) -> Summary:
    """Add outputs from records, a file or several files. Originals that are new become documents."""
    reading = reading or ReadOptions()
    several = isinstance(data, list) and data and all(isinstance(each, Path) for each in data)
    tables = [_open(each, reading) for each in (data if several else [data])]  # type: ignore[union-attr]
    if source and len(tables) > 1:
        raise UserError(
            f"{option('source')} names one file's system. Leave it out, and each file's name is used."
        )
    summary = Summary(name, "version", ", ".join(table.name for table in tables), dry_run)
    ids = set(Document.objects.filter(corpus__name=name).values_list("external_id", flat=True))
    files = [
        _File(table, settle_columns(table, source, ids), holds_chats(table), table.read_ahead())
        for table in tables
    ]
    inputs = _read_originals(originals, reading) if originals else None
    for file in files:
        _describe(file.table, file.wide, source, summary)
    with all_or_nothing(dry_run):
        run = _Import(locked_corpus(name, owner), summary, source, human)
        if inputs:
            run.align_with(*inputs)
        for file in files:
            run.add(file, progress)
        run.finish()
    return summary


def preview_versions(path: Path, reading: ReadOptions, source: str | None) -> Preview:
    """The first rows, with each column that an import would take as a system marked so."""
    table = _open(path, reading)
    try:
        wide = settle_columns(table, source, ())
    except MissingColumnError:
        return preview_table(table)
    summary, documents = Summary("", "version", table.name), set()
    for summary.read, record in enumerate(islice(table, MOST_ROWS), 1):
        name = record.name("id") or record.parted("original").text.strip() or str(record.row)
        documents.add((name, record.name("turn")))
        named = [header for header in wide if not is_blank(record.values.get(header))]
        named += [record.name(role) for role in OF_A_PAIR[:2] if role in table.roles]
        for system in (
            named if wide or named else [source or record.name("system") or PurePath(table.name).stem]
        ):
            summary.shape.systems[system] = summary.shape.systems.get(system, 0) + 1
    summary.shape.documents = len(documents)
    summary.warnings += lookalikes_warning(summary.shape.systems)
    _describe(table, wide, source, summary)
    preview = preview_table(table)
    preview.marks = dict.fromkeys(wide, "a system")
    return shown_in(preview, summary)


def _describe(table: Table, wide: list[str], source: str | None, summary: Summary) -> None:
    summary.skipped += table.skipped
    summary.notes += table.notes + ([] if wide else unshown_fields(table, "original"))
    summary.columns = {} if isinstance(table, LineTable) else table.roles
    unused = [] if wide else table.unused()
    summary.unused += [header for header in unused if header not in summary.unused]
    if len(wide) == 2 and set(map(header_key, wide)) <= SIDES:
        summary.warnings.append(
            f"{listed(wide)} look like the two sides of a pair. If the systems change from row to row, "
            "name them in the columns model_a and model_b, and import into a new corpus."
        )
    for header in unused:
        if header_key(header).rstrip("s0123456789") in _REFERENCES:
            choices = [
                column_as("output", header, quoted=True),
                column_as("system", ""),
                option("source", header, quoted=True),
                option("human"),
            ]
            columns = as_keyword("columns", {"output": header, "system": ""})
            summary.warnings.append(
                f"{shown(header)} was not imported as a system. To have it rated too, "
                "import the file again with "
                + either(
                    command=" ".join(choices),
                    python=", ".join([columns, *choices[2:]]),
                    form=", ".join(choices),
                )
                + "."
            )
        elif header_key(header) in _VARIANTS and "system" not in table.roles and not source:
            summary.warnings.append(
                f"All outputs were taken as one system's, though there is a column {shown(header)}. "
                f"If it names the systems, use {column_as('system', header, quoted=True)}."
            )


def _open(data: Any, reading: ReadOptions) -> Table:
    if isinstance(data, Path | str):
        table = lines_or_table(data, VERSION_ROLES, reading, "output")
    else:
        table = read_table(data, VERSION_ROLES, reading)
    table.take_fields("original", reading.fields)
    return table


def _read_originals(path: Path, reading: ReadOptions) -> tuple[str, list[Record]]:
    table = _open(path, ReadOptions(encoding=reading.encoding, header=False))
    if not isinstance(table, LineTable):
        raise UserError(
            f"{option('originals')} takes plain text with a line for each original, unlike {table.name}."
        )
    return table.name, _trimmed(table)


class _Import:
    def __init__(self, corpus: Corpus, summary: Summary, source: str | None, human: bool) -> None:
        self.corpus, self.summary, self.source, self.human = corpus, summary, source, human
        self.ids = document_ids(corpus)
        self.order: list[int | None] = [*sorted(self.ids.values())]
        self.order_name = f"the corpus {corpus.name} has {counted(len(self.ids), 'document')}"
        self.by_text: dict[str, int] | None = None
        self.numbers = (name for name in map(str, count(1)) if name not in self.ids)
        self.documents_before = len(self.ids)
        self.sources: dict[str, Source] = {}
        self.last_old_key = Version.objects.order_by("pk").values_list("pk", flat=True).last() or 0
        self.systems = Spellings(corpus.sources.values_list("name", flat=True))
        self.renamed = ""  # the system that --source stands in for
        self.per_source: Counter[str] = Counter()
        self.in_file: Counter[str] = Counter()
        self.documents: set[int] = set()
        self.telling: dict[str, None] = {}  # the fields of outputs that named their system
        self.unknown, self.other_text, self.empty, self.several = Cases(), Cases(), Cases(), Cases()

    def align_with(self, name: str, originals: list[Record]) -> None:
        self.order = []
        # An original that stands twice is two documents, so that each keeps its own outputs.
        stored = defaultdict(list)
        for key, text in self.corpus.documents.order_by("-pk").values_list("pk", "text").iterator(200):
            stored[text].append(key)
        for record in originals:
            text = record.text("output")
            self.order.append(
                (stored[text].pop() if stored[text] else self._new("", Parted(text, []), record))
                if text
                else None
            )
        self.order_name = f"{name} has {counted(len(self.order), 'line')}"

    def add(self, file: _File, progress: Progress) -> None:
        for chunk in chunked(self._outputs(file, progress)):
            self._store(chunk)

    def _outputs(self, file: _File, progress: Progress) -> Iterator[_Output]:
        table, wide, has_chats, parsed = file
        says_which = table.roles.keys() & {"id", "original"} or has_chats
        records = None if says_which else _trimmed(parsed, len(self.order))
        if records is not None and len(records) != len(self.order):
            advice = "" if self.order else f" Name the originals with {option('originals')}."
            raise UserError(
                f"{table.name} has {counted(len(records), table.unit)}, but {self.order_name}. Without ids, "
                f"they must match one to one.{advice}"
            )
        default = self.source or PurePath(table.name).stem
        for position, record in enumerate(parsed if records is None else records):
            for system, role, output in self._in_row(record, wide, default):
                self.summary.read += 1
                progress("Importing outputs", self.summary.read)
                limits.enforce(len(output.text), limits.DOCUMENT_CHARACTERS, record.place, "characters")
                output, telling = without_own_name(output, system)
                self.telling |= dict.fromkeys(telling)
                if records is not None:
                    document = self.order[position]
                else:
                    document, output = self._placed(record, role, output)
                if document is not None:
                    if not output.text:
                        self.empty.add(f"{record.table.unit} {record.row}")
                    details = record.others() if role == "output" and not wide else {}
                    yield _Output(document, system, *output, details)
                elif records is not None:
                    self.summary.skipped["outputs whose original is an empty line"] += 1

    def _placed(self, record: Record, role: str, output: Parted) -> tuple[int | None, Parted]:
        """The document, and the output without the turns that the document has."""
        original, has_original = record.parted("original"), "original" in record.table.roles
        chat = chat_in(record, role, output) if output.parts else None
        if chat and (not has_original or chat.opening.text.strip() == original.text.strip()):
            output = chat.rest
            if not has_original or record.get("turn") is not None:
                return self._document(record, chat.id, chat.opening, {TURN_OF: chat.conversation}), output
        return self._document(record, record.name("id"), original), output

    def _in_row(self, record: Record, wide: list[str], default: str) -> list[tuple[str, str, Parted]]:
        """Each output, with its system and the role of its column."""
        if wide:
            cells = ((header, "output", record.in_column(header)) for header in wide)
            return [cell for cell in cells if cell[2].text.strip()]
        sides = ("_a", "_b") if "output_a" in record.table.roles else ("",)
        for role in (f"system{side}" for side in sides):
            if role in record.table.roles and not self.source and not record.name(role):
                raise record.error("it names no system")
        return [
            (
                self._system(record, f"system{side}") or default,
                f"output{side}",
                record.parted(f"output{side}"),
            )
            for side in sides
        ]

    def _system(self, record: Record, role: str) -> str:
        named = self.systems(record.name(role))
        if self.source and named:
            self.renamed = self.renamed or named
            if self.renamed != named:
                raise record.error(
                    f"the file names several systems. Leave out {option('source')} to keep them apart"
                )
            return self.source
        return named

    def _document(
        self, record: Record, name: str, original: Parted, metadata: dict[str, str] | None = None
    ) -> int | None:
        text = original.text
        if name in self.ids:
            if text and self._texts().get(text.strip()) != self.ids[name]:
                stored = Document.objects.values_list("text", flat=True).get(pk=self.ids[name])
                if stored.strip() != text.strip():
                    raise record.error(
                        f"the id {shown(name)} already belongs to another original, {shown(stored)}. "
                        f"To match rows by their text instead, use {column_as('id', '')}"
                    )
            return self.ids[name]
        if not text:
            self.unknown.add(name)
            return None
        if name or text.strip() not in self._texts():
            self._texts()[text.strip()] = self._new(name, original, record, metadata)
        return self._texts()[text.strip()]

    def _texts(self) -> dict[str, int]:
        if self.by_text is None:
            stored = self.corpus.documents.order_by("-pk").values_list("text", "pk")
            self.by_text = {text.strip(): key for text, key in stored.iterator(200)}
        return self.by_text

    def _new(
        self, name: str, original: Parted, record: Record, metadata: dict[str, str] | None = None
    ) -> int:
        limits.enforce(len(original.text), limits.DOCUMENT_CHARACTERS, record.place, "characters")
        limits.enforce(len(name), limits.ID_CHARACTERS, record.place, "characters for an id")
        document = self.corpus.documents.create(
            external_id=name or next(self.numbers), metadata=metadata or {}, **original._asdict()
        )
        self.ids[document.external_id] = document.pk
        return document.pk

    def _store(self, chunk: list[_Output]) -> None:
        for system in dict.fromkeys(output.system for output in chunk):
            if system not in self.sources:
                self.sources[system] = imported_source(self.corpus, system, human=self.human)
        stored: dict[tuple[int, int], dict[str | None, bool]] = defaultdict(dict)  # text: whether it is old
        versions = Version.objects.filter(document__in={output.document for output in chunk})
        for key, source, document, text in versions.values_list("pk", "source", "document", "text"):
            stored[source, document][text] = key <= self.last_old_key
        new = []
        for document, system, text, parts, details in chunk:
            self.documents.add(document)
            self.in_file[system] += 1
            texts = stored[self.sources[system].pk, document]
            if texts.get(text):
                self.summary.unchanged += 1
            elif text in texts:
                self.summary.merged["repeats of the same output"] += 1
            elif any(texts.values()):
                self.other_text.add(system)
            else:
                if texts:
                    self.several.add(system)
                texts[text] = False
                self.per_source[system] += 1
                shown_as: dict[str, Any] = {"text": text, "parts": parts, "details": details}
                new.append(Version(source=self.sources[system], document_id=document, **shown_as))
        self.summary.added += len(Version.objects.bulk_create(new))

    def finish(self) -> None:
        summary = self.summary
        if not self.sources:
            cause = f" Ids that match nothing in {self.corpus.name}: {self.unknown}." if self.unknown else ""
            raise UserError(f"{summary.file} has no outputs to add.{cause}")
        summary.shape.documents, summary.shape.systems = len(self.documents), dict(self.in_file)
        summary.warnings += lookalikes_warning(self.sources)
        if summary.added != self.in_file.total():
            summary.notes.append(
                f"New for each: {with_counts({name: self.per_source[name] for name in self.sources}, 30)}."
            )
        met = Version.objects.filter(source__corpus=self.corpus, text__isnull=False).values("document")
        if (
            len(self.sources) > 1
            and not met.annotate(n=Count("source", distinct=True)).filter(n__gt=1).exists()
        ):
            summary.warnings.append(
                "No two systems share a document, so they cannot be compared. "
                "Name the column that says what an "
                f"output was written for with {column_as('id')}, "
                f"or match rows by their originals with {column_as('id', '')}"
            )
        if self.several:
            unused = (
                f" Columns that may tell systems apart: {listed(summary.unused)}." if summary.unused else ""
            )
            summary.warnings.append(
                f"Further outputs of one system for the same document: {self.several}.{unused}"
            )
        if added := len(self.ids) - self.documents_before:
            summary.notes.append(f"Originals added as documents: {added:,}.")
        summary.merged += self.systems.merged("system")
        summary.skipped += Counter({"ids that match nothing": self.unknown.count})
        if self.unknown:
            summary.warnings.append(f"Ids that match nothing in {self.corpus.name}: {self.unknown}.")
        if self.telling:
            summary.notes.append(f"Left out of outputs, since they name the system: {listed(self.telling)}.")
        if self.empty:
            summary.warnings.append(f"Outputs that are empty, and will be shown so: {self.empty}.")
        if self.other_text:
            summary.skipped["outputs that differ from the stored one"] = self.other_text.count
            summary.warnings.append(
                f"Outputs that differ from the one stored for their source and document: {self.other_text}. "
                f"A stored text never changes: import them under another {option('source')}."
            )


def _trimmed(parsed: Iterable[Record], keep: int = 0) -> list[Record]:
    """Without the empty lines that editors leave at the end, as far as they are beyond `keep`."""
    records = list(parsed)
    while len(records) > keep and isinstance(records[-1].table, LineTable) and not records[-1].get("output"):
        records.pop()
    return records
