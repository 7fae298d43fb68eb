"""Tables of answers, brought to a row for each answer and a plain column for each field.

A row of the file passes through its origin (the tool that wrote it), has its packed answer spread out, and
is unfolded by its layout.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from annotation.errors import UserError
from annotation.files import layout_clues
from annotation.files.joined_tables import JoinedTable
from annotation.files.json_files import Entry
from annotation.files.layouts import Fields, Layout, Split, Values
from annotation.files.origins import is_answer_column, origin_of, unwrapped
from annotation.files.paths import paths_in
from annotation.files.roles import ReadOptions, RoleFinder, find_column, header_key, without_prefix
from annotation.files.tables import (
    SAMPLE,
    MissingColumnError,
    ObjectTable,
    Record,
    Records,
    SeveralTablesError,
    Table,
    read_with,
)
from annotation.files.values import as_number, as_structure, as_text, is_blank, listed, shown
from annotation.files.writers import EXPORT_COLUMN
from annotation.wording import either, option

_PACKED = {"answer", "answers", "answertaskanswers", "scores", "ratings"}
_SUMS = {
    "mean",
    "means",
    "average",
    "averages",
    "avg",
    "median",
    "total",
    "totals",
    "sum",
    "sd",
    "std",
    "stdev",
}


class _Finder(RoleFinder):
    """In a result file, `Input.label` is what the researcher knew and `Answer.label` what the worker said."""

    def __init__(self, fields: Fields, columns: Mapping[str, str], mapped: Collection[str]) -> None:
        super().__init__(fields.roles, columns, mapped=mapped, answered=[*fields.answered, "gold"])
        self._answered = fields.answered

    def suits(self, role: str, header: str) -> bool:
        if without_prefix(header) == header:
            return True
        return is_answer_column(header) == (role in self._answered)


class AnswerTable(ObjectTable):
    def __init__(self, data: Path | str | Records, fields: Fields, options: ReadOptions) -> None:
        self._fields = fields
        self._left_out = Counter[str]()
        self._file = file = self._open(data, options)
        self.is_joined = isinstance(file, JoinedTable)
        sample = [dict.fromkeys(file.headers) | record.values for record in islice(file, SAMPLE)]
        if not sample:
            raise UserError(f"{file.name} has a header but no answers.")
        # Positions mean the columns of the file, not those that unfolding adds.
        columns = {role: _at(header, file.headers) for role, header in file.finder.chosen.items()}
        self._chosen = set(columns.values())
        self.is_ours = EXPORT_COLUMN in file.headers
        self.origin = origin_of(sample, self._chosen)
        self.score_names: set[str] = set()  # those met so far inside packed answers
        self.file_row = 0  # which row of the file the latest record came from
        self._filled = [find_column(header, file.headers, file.header_place) for header in options.fill_down]
        self._splits = [Split(entry, fields.roles, file.headers) for entry in options.split]
        self.notes = notes = file.notes
        self._lay_out(
            [row for values in sample for row in self.origin.rows(values, Counter())], options, columns
        )
        finder = _Finder(fields, columns, options.map)
        finder.offered = self._offered = self._offer(sample)
        super().__init__(file.name, finder, self._unfolded, file.unit)
        self.has_header, self.header_place, self.notes = file.has_header, file.header_place, notes
        self.require_paths()
        self._describe()

    def _open(self, data: Path | str | Records, options: ReadOptions) -> Table:
        finder = RoleFinder(self._fields.roles, options.columns, assigning=False)
        try:
            return read_with(data, finder, options)
        except SeveralTablesError as found:
            return JoinedTable(found, finder, options, self._without_sums)

    def __iter__(self) -> Iterator[Record]:
        yield from super().__iter__()
        self.skipped = self._file.skipped + self._left_out

    def offered(self) -> list[str]:
        return self._offered

    def position_of(self, header: str) -> int | None:
        return self._file.position_of(header)

    def written(self, header: str) -> str:
        """What the file calls a column, or the columns that it was made from."""
        if header in self.layout.written:
            return self.layout.written[header]
        if header in self.layout.keys or (header == "worker" and self._row_is_rater):
            return "(from the headers)" if header in self.layout.keys else "(the row)"
        made = [name for name, place in self.layout.places().items() if header == place.field]
        if made:
            more = f" and {len(made) - 1:,} more" if len(made) > 1 else ""
            return made[0] + more
        split = next((each.header for each in self._splits if header in each.roles), None)
        return split or self.origin.written.get(header, header)

    def lacks(self, what: str, role: str) -> UserError:
        error = super().lacks(what, role)
        if role not in self._fields.answered or self.layout:
            return error
        free = [h for h in self.headers if h in self._file.headers and h not in self.roles.values()]
        advice = layout_clues.advice(self._sample, free, self._fields, has_workers="worker" in self.roles)
        return MissingColumnError(f"{error} {advice}".strip(), self)

    def _lay_out(self, sample: list[Values], options: ReadOptions, columns: Mapping[str, str]) -> None:
        fields, headers = self._fields, _headers(sample)
        self.layout = layout = Layout(fields, headers, self._chosen)
        for entry in options.wide:
            layout.add_pattern(entry)
        if options.raters and not fields.value:
            raise UserError(
                "This task has no single answer. "
                f"Name its columns with {option('wide', 'words={worker}_words', quoted=True)}."
            )
        for name in options.raters:
            header = find_column(name, self._file.headers, self._file.header_place)
            layout.add_column(header, {"worker": header}, fields.value)
        answers = {columns[role] for role in fields.answered if columns.get(role)}
        undecided = not layout and not self.is_ours and "worker" not in columns
        if undecided and not answers & set(headers):
            layout_clues.nested_answers(layout, sample, headers, fields)
        self._sample = sample = [self._spread_out(values, self._file.name) for values in sample]
        if undecided and not layout and not answers:
            headers[:] = _headers(sample)
            layout_clues.wide_answers(layout, sample, [h for h in headers if h not in self._chosen], fields)
        for values in sample if layout else ():
            list(layout.unfold(values, self._file.name))
        layout.require_matches(self._file.name)
        named = columns.get("worker") or any(fields.names("worker", header) for header in headers)
        self._row_is_rater = "item" in layout.keys and "worker" not in layout.keys and not named

    def _offer(self, sample: list[Values]) -> list[str]:
        """The file's own columns, then the fields that are packed or nested in them."""
        own = self._file.headers
        inner = [self.origin.written.get(header, header) for header in _headers(self._sample)]
        nested = [] if self.is_ours else paths_in(sample)
        return list(dict.fromkeys([*own, *(h for h in inner if is_answer_column(h)), *nested]))

    def _describe(self) -> None:
        if self.origin.name:
            self.notes.append(f"The file was read as an export of {self.origin.name}.")
        if self.origin.caution:
            self.notes.append(self.origin.caution)
        for key, what in (("worker", "rater"), ("item", "item"), ("system", "system")):
            names = dict.fromkeys(dict(place.keys).get(key) for place in self.layout.places().values())
            if key in self.layout.keys:
                self.notes.append(f"Each of these was read as one {what}: {listed(filter(None, names))}.")
        if self._row_is_rater:
            self.notes.append("Each row was read as one rater.")
        elif self.layout.keys == {"n"}:
            self.notes.append(f"A row holds several answers, in {listed(self.layout.places(), 6)}.")
        if beside := [self.written(header) for header in self.layout.written]:
            self.notes.append(
                f"Not read as answers, since the raters' own stand beside them: {listed(beside)}. "
                "To use such a column after all, name it "
                + either(command="with --column.", python="in `columns`.", form=f"under {option('column')}.")
            )

    def _unfolded(self) -> Iterator[Entry]:
        self._left_out = Counter()
        above: Values = {}
        blank = dict.fromkeys(self._file.headers)
        for count, record in enumerate(self._without_sums(self._file), 1):
            # A JSON file may have all its records on one line.
            self.file_row = record.row if self._file.unit == "row" else count
            values = blank | record.values
            for header in self._filled:
                values[header] = above[header] = (
                    above.get(header) if is_blank(values[header]) else values[header]
                )
            for split in self._splits:
                values |= split.parts(as_text(values.pop(split.header)), record.place)
            if self._row_is_rater:
                values["worker"] = f"row {self.file_row}"
            for row in self.origin.rows(values, self._left_out):
                spread = self._spread_out(row, record.place)
                for answer in self.layout.unfold(spread, record.place) if self.layout else [spread]:
                    yield record.row, answer

    def _without_sums(self, table: Table) -> Iterator[Record]:
        """A sheet may end in rows of means or totals."""
        held: list[Record] = []
        previous = None
        for record in table:
            if previous and _sums_up(record, previous):
                held.append(record)
                continue
            yield from held
            held, previous = [], record
            yield record
        for record in held:
            word = next(as_text(cell) for cell in record.values.values() if not is_blank(cell))
            self._left_out[f"the closing {table.unit} {record.row} ({shown(word)})"] += 1

    def _spread_out(self, values: Values, place: str) -> Values:
        for header in [h for h in values if header_key(h) in _PACKED]:
            if header in self.layout.depths or any(
                f"{name}.".startswith(f"{header}.") for name in self._chosen
            ):
                continue
            fields = as_structure(values[header], place)
            fields = fields[0] if isinstance(fields, list) and len(fields) == 1 else fields
            prefix = "Answer." if is_answer_column(header) else ""
            if not isinstance(fields, dict):
                continue
            by_name = fields and "scores" not in fields and all(isinstance(f, dict) for f in fields.values())
            if prefix or self.is_ours or not by_name:
                values = {name: cell for name, cell in values.items() if name != header}
                self._spread(fields, values, prefix)
        return values

    def _spread(self, fields: Mapping[str, Any], values: Values, prefix: str) -> None:
        """A column of the file wins over a field of the same name, because it is what people edit."""
        for name, field in fields.items():
            if name == "scores" and isinstance(field, dict):
                self.score_names.update(field)
                self._spread(field, values, prefix)
            else:
                values.setdefault(prefix + name, unwrapped(field) if prefix else field)


def _headers(sample: list[Values]) -> list[str]:
    return list(dict.fromkeys(header for values in sample for header in values))


def _at(header: str, headers: list[str]) -> str:
    is_position = header.isdecimal() and len(header) < 6 and 1 <= int(header) <= len(headers)
    return headers[int(header) - 1] if is_position else header


def _sums_up(record: Record, previous: Record) -> bool:
    """In a list of words, `mean` may be an item like any other, so the row must differ in more than that."""
    cells = ((header, cell) for header, cell in record.values.items() if not is_blank(cell))
    header, word = next(cells, ("", None))
    if not isinstance(word, str) or word.strip(" :").lower() not in _SUMS:
        return False
    numbers = [as_number(cell) for _, cell in cells]
    gaps = any(
        is_blank(record.values.get(name)) for name, cell in previous.values.items() if not is_blank(cell)
    )
    unlike = gaps or re.search(r"\d", as_text(previous.values.get(header))) or word != word.lower()
    return None not in numbers and bool(unlike)


def answer_columns(table: Table) -> list[str]:
    """A result file's answer columns that have no role yet."""
    return [h for h in table.headers if is_answer_column(h) and h not in table.roles.values()]


def as_list(value: Any, place: str, separators: str = "|,;") -> list[Any]:
    """The values of a cell that holds several: as JSON, as a Python literal, or joined."""
    value = as_structure(value, place)
    if isinstance(value, dict):
        return [name for name, ticked in value.items() if ticked]
    if isinstance(value, list):
        return value
    return [part.strip() for part in re.split(f"[{separators}\n]", as_text(value)) if part.strip()]
