"""Sorting the rows of an answer file into items, and into one answer for each worker and item."""

import hashlib
import pickle
import sqlite3
import sys
import weakref
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from annotation.errors import UserError
from annotation.files.values import listed, shown
from annotation.models import Purpose
from annotation.progress import Progress
from annotation.protocol.base import Content
from annotation.protocol.reading.answer_rows import Row
from annotation.protocol.reading.reader import Reader
from annotation.protocol.reading.summary import Cases
from annotation.wording import column_as, either, option

REPEATS = ("refuse", "first", "last")


def _repeats() -> str:
    return either(
        command="--repeats first or last", python='repeats="first" or "last"', form=option("repeats")
    )


@dataclass(slots=True)
class Group:
    """An item, as its rows describe it."""

    key: str  # what makes it the same item when the file is imported again
    first: Row
    gold: str = ""
    metrics: dict[str, Content] = field(default_factory=dict)

    @property
    def purpose(self) -> str:
        return Purpose.WORK if self.first.purpose in (Purpose.IMPORT, Purpose.MODEL) else self.first.purpose

    def document(self, *, by_text: bool) -> tuple[str, str]:
        """What tells its document from others. `by_text`: items on one original share it."""
        row, text = self.first, self.first.text.strip()
        return row.document or row.shared or ("" if by_text and text else row.item or self.key), text


class Grouping:
    """Items are held in memory. Their answers are in a scratch database, which goes when this object does."""

    def __init__(self, reader: Reader[Any], repeats: str, stored: Mapping[str, str]) -> None:
        self.groups: dict[str, Group] = {}
        self.workers: dict[str, tuple[str, str]] = {}  # by id: the recruiter and the condition
        self._reader, self._repeats, self._document_of = reader, repeats, dict(stored)
        self._differing = Counter[str]()
        self._scratch = sqlite3.connect("", check_same_thread=False)  # Any thread may collect it.
        weakref.finalize(self, self._scratch.close)
        self._scratch.execute("CREATE TABLE answer (ordinal INTEGER PRIMARY KEY, item, worker, rows)")
        self._scratch.execute("CREATE UNIQUE INDEX once ON answer (item, worker)")

    def __iter__(self) -> Iterator[tuple[Group, list[Row]]]:
        """In the order of the file, one worker's rows for an item: the answer, and any that it replaced."""
        for key, rows in self._scratch.execute("SELECT item, rows FROM answer ORDER BY ordinal"):
            yield self.groups[key], pickle.loads(rows)

    def fill(self, rows: Callable[[], Iterator[Row]], total: int, progress: Progress) -> None:
        # A spreadsheet may give an item's document and text on its first row only.
        documents: dict[str, str] = {}
        texts: dict[tuple[str, str], str] = {}
        reader = self._reader
        has_either = reader.table.roles.keys() & {"document", reader.text_role} or reader.table.is_ours
        for row in (row for row in rows() if row.item) if has_either else ():
            if row.shared:
                documents.setdefault(row.item, row.shared)
            if row.text:
                texts.setdefault((row.item, row.shared or documents.get(row.item, "")), sys.intern(row.text))
        for place, row in enumerate(rows()):
            progress("Sorting answers", place, total)
            row.shared = row.shared or documents.get(row.item, "")
            row.text = sys.intern(row.text) or texts.get((row.item, row.shared), "")
            group = self._group_of(row, place)
            self._add_metrics(group, row)
            if row.answered and row.worker:
                self.workers.setdefault(row.worker, (row.recruiter, row.condition))
            if row.answered:
                self._add(group, row)
        self._warn()

    def _group_of(self, row: Row, place: int) -> Group:
        systems = tuple(side.system for side in row.sides)
        texts = (row.text.strip(), *((side.text or "").strip() or side.words for side in row.sides))
        alone = not row.item and not (row.worker and any(texts))
        place = row.file_row if self._reader.table.layout else place
        parts: tuple[Any, ...] = (place if alone else row.item, systems, texts)
        key = _digest(parts)
        if row.shared and self._document_of.setdefault(key, row.shared) != row.shared:
            parts += (row.shared,)  # Sentences are often numbered anew in each document.
            key = _digest(parts)
        earlier = self._rows_by(_answerer(row), key) if len(row.sides) > 1 else []
        if earlier and earlier[0].arrangement != row.arrangement:
            key = _digest((*parts, "in the other order"))
        if key not in self.groups:
            self.groups[key] = Group(key, replace(row, content={}, metadata={}, verdicts=[], metrics={}))
        return self.groups[key]

    def _rows_by(self, worker: str, key: str) -> list[Row]:
        query = "SELECT rows FROM answer WHERE item = ? AND worker = ?"
        found = self._scratch.execute(query, (key, worker)).fetchone()
        return pickle.loads(found[0]) if found else []

    def _add_metrics(self, group: Group, row: Row) -> None:
        for name, content in row.metrics.items():
            merged = self._reader.merge(group.metrics.get(name, content), content)
            if merged is None:
                raise UserError(
                    f"{row.place}: {shown(name)} differs from an earlier row of the same item (first seen in "
                    f"{group.first.place}). A metric has one score for each output."
                )
            group.metrics[name] = merged

    def _add(self, group: Group, row: Row) -> None:
        if row.gold and group.gold and row.gold != group.gold:
            raise UserError(
                f"{row.place}: the known label is {shown(row.gold)}, but an earlier row gives "
                f"{shown(group.gold)} for the same item (first seen in {group.first.place})."
            )
        group.gold = group.gold or row.gold
        own = self._rows_by(_answerer(row), group.key)
        earlier = next((each for each in own if each.is_current), None)
        if earlier is None or not row.is_current:
            own.append(row)
        else:
            own[own.index(earlier)] = self._one_of(earlier, row)
        self._scratch.execute(
            "REPLACE INTO answer VALUES (?, ?, ?, ?)",
            (own[0].ordinal, group.key, _answerer(row) or None, pickle.dumps(own)),
        )

    def _one_of(self, earlier: Row, row: Row) -> Row:
        reader, summary = self._reader, self._reader.summary
        merged = reader.merge(earlier.content, row.content)
        if merged is not None and earlier.status == row.status:
            same = merged == earlier.content
            summary.merged["repeated rows" if same else "rows into the same worker's answer to the item"] += 1
            if same:
                self._differing.update(self._differences(earlier, row))
            return replace(earlier, content=merged, metadata=row.metadata | earlier.metadata)
        if self._repeats == "refuse":
            raise UserError(self._refusal(earlier, row))
        self._differing.update(self._differences(earlier, row))
        summary.skipped[f"answers that the same worker gave again (the {self._repeats} was kept)"] += 1
        dropped, kept = (row, earlier) if self._repeats == "first" else (earlier, row)
        content = (
            reader.override(dropped.content, kept.content) if earlier.status == row.status else kept.content
        )
        return replace(kept, content=content, ordinal=earlier.ordinal)

    def _differences(self, one: Row, other: Row) -> list[str]:
        unused = self._reader.unused
        return [self._reader.table.written(h) for h in unused if one.metadata.get(h) != other.metadata.get(h)]

    def _refusal(self, earlier: Row, row: Row) -> str:
        start = (
            f"{row.place}: the worker {shown(row.worker)} gave another answer to this item in "
            f"{self._reader.table.unit} {earlier.number}."
        )
        if differing := self._differences(earlier, row):
            return (
                f"{start} The two differ in columns that were not used: {listed(differing)}. "
                f"{self._role_advice()} "
                f"Only if they are the same item, keep one answer with {_repeats()}."
            )
        return f"{start} Remove one, or keep one with {_repeats()}."

    def _role_advice(self) -> str:
        taken = self._reader.table.roles
        free = [role for role in self._reader.shown if role not in taken][:1]
        # Another column in place of the item's id would merge items that the id keeps apart.
        free += [role for role in ("item", "item_part") if role not in taken][:1]
        if not free:
            return "If one of those tells items apart, add it to the item's id in the file."
        roles = " or ".join(column_as(role) for role in free)
        return f"If one of those tells items apart, name it with {roles}."

    def _warn(self) -> None:
        outputs: dict[tuple[Any, ...], set[Any]] = defaultdict(set)
        for row in (group.first for group in self.groups.values() if group.first.item):
            outputs[row.item, row.shared].add(row.text.strip())
            shown_texts = tuple((side.text or "").strip() or side.words for side in row.sides)
            outputs[row.item, row.shared, *(side.system for side in row.sides), ""].add(shown_texts)
        shared = Cases()
        for name in dict.fromkeys(key[0] for key, texts in outputs.items() if len(texts) > 1):
            shared.add(name)
        warnings = self._reader.summary.warnings
        if shared:
            warnings.append(f"Ids whose rows differ in text, and so are several items: {shared}.")
        if self._differing:
            warnings.append(
                "Rows that were taken as repeats differ in columns that were not used: "
                f"{listed(self._differing)}. "
                f"{self._role_advice()}"
            )


def _answerer(row: Row) -> str:
    """A model may answer one item in each order of its versions."""
    return f"{row.worker}\n{row.arrangement}" if row.purpose == Purpose.MODEL else row.worker


def _digest(parts: tuple[Any, ...]) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=12).hexdigest()
