"""What reading an answer file takes for every kind of task, and what each kind fills in."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import Any, Generic, TypeVar

from annotation.corpora import Spellings
from annotation.corpora.versions import MAX_NAME
from annotation.errors import UserError
from annotation.files import limits, roles
from annotation.files.answer_tables import AnswerTable
from annotation.files.joined_tables import FILE_COLUMN
from annotation.files.layouts import Fields
from annotation.files.roles import ReadOptions, Roles, header_key, without_prefix
from annotation.files.tables import SAMPLE, Record, Records
from annotation.files.values import as_text, as_truth, listed, shown
from annotation.models import Answer, Corpus, Version
from annotation.protocol.base import Content, Protocol
from annotation.protocol.reading import answer_occasions
from annotation.protocol.reading.answer_rows import KindOptions, Row, Side, StrayError
from annotation.protocol.reading.model_rows import Models
from annotation.protocol.reading.summary import Cases, Summary
from annotation.protocol.reading.text_parts import TextParts
from annotation.wording import column_as, option

ITEM = ("item_id", "id", "question_id", "task_id", "instance_id", "example_id", "sample_id", "pair_id",
        "original_sentence_id", "sent_id", "segment_id", "seg_id", "unit_id", "document",
        *roles.ID, "sid")  # fmt: skip
DOCUMENT = ("doc", "document_id", "doc_id", "question_id", "prompt_id", "article_id", "source_id", "src_id",
            "original_id", "original_sentence_id", "input_id", "instruction_id", "context_id", "passage_id",
            "conversation_id", "dialogue_id", "dialog_id", "query_id", "story_id")  # fmt: skip
WORKER = ("worker_id", "rater", "rater_id", "annotator", "annotator_id", "participant", "participant_id",
          "prolific_pid", "prolific_id", "judge", "judge_id", "coder", "coder_id", "labeller", "labeler",
          "evaluator", "turker", "performer", "user", "user_id", "username", "completed_by", "respondent",
          "respondent_id")  # fmt: skip
COMMON_ROLES: Roles = {
    "item": ITEM,
    "item_part": (),  # what tells apart items that have one id, such as a turn
    "document": DOCUMENT,
    "worker": WORKER,
    **answer_occasions.ROLES,
    "condition": (),
}
_ABOUT_A_PERSON = ("ip", "ip_address", "email_address", "recipient_email", "recipient_first_name",
                   "recipient_last_name", "location_latitude", "location_longitude",
                   "external_reference", "external_data_reference", "recipient_name")  # fmt: skip
_IDENTIFYING = {header_key(name) for name in ("worker", *WORKER, *_ABOUT_A_PERSON)}
_ANY_ID = {"id", "idx", "key", "uid", "guid"}  # These may number the rows as well as name the items.
_ROWS_TO_JUDGE_IDS = 50_000
_HUMAN_NAMES = {"human", "humans", "people", "person", "reference"}

P = TypeVar("P", bound=Protocol)


class Reader(Generic[P]):
    """Turns records into rows. Each task kind has a subclass.

    Rows are not held in memory. Each is filled and counted; then the file is finished; then each is settled.
    """

    answered: tuple[str, ...] = ()  # the roles that a worker fills
    value = ""  # the role of a column that belongs to one rater
    lists: tuple[str, ...] = ()  # the roles of which one answer may have several values
    of_output: tuple[str, ...] = ()  # the roles that repeat where a row has several outputs to judge
    shown: tuple[str, ...] = ()  # the roles that, with the text, tell one item from another
    text_role = "text"
    shows_versions = False
    takes: tuple[str, ...] = ()  # the fields of `KindOptions` that apply

    def __init__(
        self,
        protocol: P,
        summary: Summary,
        corpus: Corpus | None,
        options: KindOptions,
        *,
        stated: Collection[str] = (),
        adding: bool = False,
        models: Models | None = None,
    ) -> None:
        """`stated` names the settings that the user gave, as opposed to the template.

        `adding`: the protocol is that of an earlier import, which this file may go beyond.
        `models`: every worker in the file is a model.
        """
        for name, value in vars(options).items():
            if value and name not in self.takes:
                raise UserError(f"The template {protocol.template} does not take {option(name)}.")
        self.options, self.stated, self.adding, self.models = options, stated, adding, models
        self.protocol, self.summary, self.corpus = protocol, summary, corpus
        self.humans: set[str] = set()
        self.parts = TextParts()
        self.unused: dict[str, None] = {}  # the columns whose values were kept as metadata
        self._withheld: dict[str, None] = {}
        self._other_text = Cases()
        self._systems = Spellings()
        self._versions: dict[tuple[str, str], Version] = {}
        self._documents: dict[str, tuple[str, str] | None] = {}
        self.adapt_protocol()

    # What a kind fills in

    def adapt_protocol(self) -> None:
        """Change the protocol as the options say, before the file is opened."""

    def roles(self) -> Roles:
        raise NotImplementedError

    def prepare(self, table: AnswerTable) -> None:
        """Settle the columns, or raise if one that is needed is not there."""
        raise NotImplementedError

    def fit(self) -> int:
        """How strongly the columns of the open table suggest this kind of task."""
        raise NotImplementedError

    def fill(self, row: Row, record: Record) -> bool:
        """Add the answer and what the item showed. False if the record holds no answer.

        Raises `StrayError` for a row that could be left out.
        """
        raise NotImplementedError

    def was_read(self, record: Record) -> bool:
        """Whether `fill` has taken this record already, as part of an answer that spans several."""
        return False

    def count(self, row: Row) -> None:
        """Take note of a row that will be imported."""

    def finish(self) -> dict[str, Any]:
        """Work out what takes the whole file to know. Gives the settings of the study that the rows imply."""
        raise NotImplementedError

    def settle(self, row: Row) -> None:
        """Change a row as `finish` found to be needed."""

    def describe(self, row: Row) -> None:
        """Add an answer that is ready to be stored to the summary."""

    def merge(self, content: Content, more: Content) -> Content | None:
        """One answer from two rows by one worker on one item, or None if they contradict each other."""
        return content if content == more else None

    def as_part(self, content: Content, place: int, size: int) -> Content | None:
        """An answer about one version, as a part of one to a screen of `size`. None if it cannot be one."""
        return None

    def override(self, dropped: Content, kept: Content) -> Content:
        """One answer from two that contradict each other, where the user said which to keep."""
        return kept

    # The same for every kind

    def open(self, data: Path | str | Records, reading: ReadOptions) -> None:
        usual = {**COMMON_ROLES, **self.roles()}
        fields = Fields(usual, self.answered, self.value, self.lists, self.of_output)
        self.table = table = AnswerTable(data, fields, reading)
        self._settle_document(table)
        if self.models:
            self.models.choose_columns(table, self.shown)
        self.prepare(table)
        self.occasions = answer_occasions.Occasions(table, reading.dates)
        hits = [header for header in table.headers if header_key(header) == "hitid"]
        if hits and "item" not in table.roles and "item" not in table.finder.chosen:
            table.roles["item"] = hits[0]
        self._settle_item(table)
        self._settle_item_part(table)
        if self.models and self.models.items:
            self.models.items.settle(table, self.text_role)
        said = "worker" in {*table.roles, *table.finder.chosen} or FILE_COLUMN in table.roles.values()
        if table.is_joined and not said:
            raise UserError(
                f"{table.name} holds several files, and no column names the raters. If each file is one "
                f"rater's, use {column_as('worker', FILE_COLUMN)}. "
                f"If raters are not known, use {column_as('worker', '')}"
            )

    def read(self, record: Record) -> Row | None:
        item, worker = record.name("item"), record.name("worker", 200)
        text, shared = self.parts.text_in(record, self.text_role), self._shared(record)
        if shared and "item" not in self.table.roles and self._names_items(self.table.roles["document"]):
            item = shared
        limits.enforce(len(text), limits.DOCUMENT_CHARACTERS, record.place, "characters")
        if not item and not text and "item" in self.table.roles:
            raise self.blank(record, "item", "it has no item id")
        row = Row(
            record.row, record.place, item, "", text, worker, shared=shared, file_row=self.table.file_row
        )
        for header, cell in record.others().items():
            if header_key(header) in _IDENTIFYING:
                self._withheld[self.table.written(header)] = None
            else:
                row.metadata[header] = cell
        others = list(row.metadata)
        row.condition = record.name("condition", 100)
        self.occasions.fill(row, record)
        if self.corpus:
            self._take_text(row, record, self.corpus)
        if part := record.name("item_part"):
            row.shared = row.shared or row.item
            row.item = f"{row.item}:{part}" if row.item else part
        if self.models:
            self.models.mark(row, self.table)
        row.answered = self.fill(row, record) or row.status == Answer.Status.ERASED
        if not row.answered and not row.metrics:
            return None
        if self.table.is_ours:
            self.parts.read_exported(row, record)
        if self.table.is_ours and isinstance(questions := record.own("questions"), dict):
            row.content["questions"] = questions
        if row.status == Answer.Status.ERASED:
            row.content = {}
        self.unused |= dict.fromkeys(header for header in others if header in row.metadata)
        return row

    def report(self) -> None:
        summary, table = self.summary, self.table
        summary.merged += self._systems.merged("system")
        self.occasions.report(summary)
        if self._other_text:
            summary.warnings.append(
                f"Items whose text differs from the corpus's, which was used instead: {self._other_text}."
            )
        if not table.is_ours:
            summary.columns = {role: table.written(header) for role, header in table.roles.items()}
            summary.unused = [table.written(header) for header in self.unused]
            if self._withheld:
                summary.notes.append(f"Left out, since they identify people: {listed(self._withheld)}.")

    def people_among(self, systems: Collection[str], named: Collection[str]) -> set[str]:
        if unknown := sorted(set(named) - set(systems)):
            raise UserError(
                f"{option('human', keyword='humans')} names {listed(unknown)}, but the systems are: "
                f"{listed(sorted(systems)) or 'none'}."
            )
        humans = self.humans | set(named)
        if not humans and not self.table.is_ours:
            humans = {system for system in systems if system.lower() in _HUMAN_NAMES}
        if humans:
            self.summary.notes.append(f"Taken as people: {listed(sorted(humans))}.")
        return humans

    def blank(self, record: Record, role: str, cause: str) -> StrayError:
        header = self.table.written(self.table.roles[role])
        advice = f"If an empty cell means the one above it, use {option('fill-down', header, quoted=True)}"
        return StrayError(record, f"{cause}. {advice}", has_value=False)

    def system(self, record: Record, role: str) -> str:
        name = record.name(role, MAX_NAME)
        return name if self.table.is_ours else self._systems(name)

    def side(self, row: Row, record: Record, system: str, text_role: str) -> Side:
        text = self.parts.text_in(record, text_role)
        if self.corpus and text_role not in self.table.roles:
            stored = self.stored_version(row, record, system)
            text = self.parts.note(stored.text or "", stored.parts)
        elif self.models and self.models.items and not text:
            text = self.models.items.output(row, system)
        limits.enforce(len(text), limits.DOCUMENT_CHARACTERS, record.place, "characters")
        return Side(system, text)

    def _settle_item(self, table: AnswerTable) -> None:
        """A column called `id` often numbers the judgments. Then another column, or the text, is the item."""
        found = table.roles
        if header_key(found.get("item", "")) not in _ANY_ID or "item" in table.finder.chosen:
            return
        if table.is_ours or self.corpus or "worker" not in found or not self._never_repeats(table):
            return
        free = [
            header
            for header in table.headers
            if header not in found.values() or header == found.get("document")
        ]
        usual = [header for name in ITEM for header in free if header_key(header) == header_key(name)]
        has_texts = any(
            record.text(role)
            for role in (self.text_role, *self.shown)
            if not role.startswith("system")
            for record in islice(table, SAMPLE)
        )
        for header in [*usual, *([""] if has_texts else [])]:
            records = islice(table, _ROWS_TO_JUDGE_IDS)
            pairs = (
                (hash((as_text(r.values.get(header)), self._seen(r))), r.name("worker")) for r in records
            )
            if _are_shared(pairs, exclusive=not self.has_parts(table)):
                table.notes.append(
                    f"{shown(found['item'])} numbers the rows, so items were told by "
                    f"{shown(header) if header else 'their texts'}. To keep it: "
                    f"{column_as('item', found['item'])}."
                )
                del found["item"]
                table.finder.chosen["item"] = header
                if header:
                    found["item"] = header
                return

    def _settle_item_part(self, table: AnswerTable) -> None:
        """A task without systems must not pool the answers about several systems' outputs under one id."""
        found = table.roles
        if self.shows_versions or table.is_ours or "item" not in found:
            return
        names = set(map(header_key, roles.SYSTEM))
        free = [
            h for h in table.headers if header_key(without_prefix(h)) in names and h not in found.values()
        ]
        if not free or "item_part" in {*found, *table.finder.chosen}:
            return
        of_item, of_worker = defaultdict(set), defaultdict(set)
        for record in islice(table, _ROWS_TO_JUDGE_IDS):
            if system := as_text(record.values.get(free[0])).strip():
                of_item[hash((record.name("item"), self._shared(record), self._seen(record)))].add(system)
                of_worker[record.name("worker")].add(system)
        # A column that never changes within a worker says who answered, not what was shown.
        if not all(any(len(each) > 1 for each in by.values()) for by in (of_item, of_worker)):
            return
        header = table.written(free[0])
        if "worker" not in found:
            table.notes.append(
                f"Rows of one item differ in {shown(header)}. "
                f"If it says who answered, use {column_as('worker', header)}. "
                f"If it says whose output was judged, use {column_as('item_part', header)}."
            )
            return
        found["item_part"] = table.finder.chosen["item_part"] = free[0]
        table.notes.append(
            f"Rows with one id differ in {shown(header)}, so each of its values is an item of its own. "
            f"To pool them: {column_as('item_part', '')}"
        )

    def has_parts(self, table: AnswerTable) -> bool:
        """Whether one answer may take several rows."""
        return False

    def _seen(self, record: Record) -> tuple[str, tuple[str, ...]]:
        """What a row says was on the screen, whichever side each thing was on."""
        return record.text(self.text_role).strip(), tuple(
            sorted(record.text(role).strip() for role in self.shown)
        )

    def _never_repeats(self, table: AnswerTable) -> bool:
        seen: set[str] = set()
        for record in islice(table, _ROWS_TO_JUDGE_IDS):
            if (name := record.name("item")) in seen:
                return False
            seen.add(name)
        return True

    def _settle_document(self, table: AnswerTable) -> None:
        found = table.roles
        if "document" not in found or "document" in table.finder.chosen:
            return
        if table.is_ours:  # There it is the stored document's id, and what items share is in their detail.
            del found["document"]
        elif _is_prose(next(iter(table)).text("document")):
            found.setdefault(self.text_role, found.pop("document"))
        elif (
            "item" not in found and "item" not in table.finder.chosen and self._names_items(found["document"])
        ):
            found["item"] = found.pop("document")

    def _names_items(self, header: str) -> bool:
        """Whether a document's id also says which item a row is about, where no other column does."""
        return self.shows_versions or header_key(header) in map(header_key, ITEM)

    def _shared(self, record: Record) -> str:
        """A text may stand for itself, but only a digest is stored, as bundles without texts keep this."""
        name = record.text("document").strip()
        if _is_prose(name):
            return "text-" + hashlib.blake2b(name.encode(), digest_size=6).hexdigest()
        return name

    def _take_text(self, row: Row, record: Record, corpus: Corpus) -> None:
        def find(name: str) -> tuple[str, str] | None:
            if name not in self._documents:
                found = corpus.documents.filter(external_id=name).first()
                self._documents[name] = (
                    (self.parts.note(found.text, found.parts), found.label) if found else None
                )
            return self._documents[name]

        # An output's original is the document. A text to be labelled is the item itself.
        names = [row.shared, row.item] if self.shows_versions else [row.item, row.shared]
        if turn := as_text(record.values.get("turn")).strip():  # Each turn of a conversation is a document.
            names += [f"{name}:{turn}" for name in names]
        row.document = row.document or next((name for name in names if find(name)), names[0] or names[1])
        if (known := find(row.document)) is None:
            raise record.error(f"the corpus {corpus.name} has no document {shown(row.document)}")
        if row.text and row.text.strip() != known[0].strip():
            self._other_text.add(row.document)
        row.text, row.gold = known

    def stored_version(self, row: Row, record: Record, system: str) -> Version:
        """What the corpus has from this system, for a file that names systems but lacks what they made."""
        if (row.document, system) not in self._versions:
            own = Version.objects.filter(document__corpus=self.corpus, document__external_id=row.document)
            found = list(own.filter(source__name=system).select_related("source")[:2])
            if len(found) > 1:
                raise record.error(
                    f"{shown(system)} has several versions of {shown(row.document)}. Give its text"
                )
            self._versions[row.document, system] = found[0] if found else Version()
            if found and found[0].source.human:
                self.humans.add(system)
        return self._versions[row.document, system]

    def note_human(self, record: Record, system: str, role: str) -> None:
        if as_truth(record.get(role)) or record.name(role).lower() == "human":
            self.humans.add(system)


def _is_prose(cell: str) -> bool:
    return len(cell) > limits.ID_CHARACTERS or cell.count(" ") > 2


def _are_shared(answers: Iterable[tuple[int, str]], *, exclusive: bool) -> bool:
    """Whether most of these items have several workers. `exclusive`: and no worker meets one twice."""
    workers: dict[int, set[str]] = defaultdict(set)
    total = 0
    for item, worker in answers:
        workers[item].add(worker)
        total += 1
    repeats = total - sum(map(len, workers.values()))
    # A real repeat now and then does not make the column a wrong one.
    if exclusive and repeats * 20 > total:
        return False
    return sum(len(each) > 1 for each in workers.values()) * 2 > len(workers)
