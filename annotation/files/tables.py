"""The one way in for tables: any format becomes a stream of records whose columns have roles."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from annotation.errors import UserError
from annotation.files import limits
from annotation.files.archives import Listing, Member
from annotation.files.decoding import TextFile
from annotation.files.delimited import DelimitedFile, Row
from annotation.files.formats import Format, find_format
from annotation.files.headers import filled, find_header, survey_header, survey_names, two_row_header
from annotation.files.json_files import Entry, read_json
from annotation.files.line_formats import line_format
from annotation.files.parquet import ParquetFile
from annotation.files.parted import USUAL_FIELDS, pieces_in, problem_with, spells_a_conversation
from annotation.files.paths import at_path, paths_in
from annotation.files.roles import ReadOptions, RoleFinder, Roles, distinct_headers, find_column, header_key
from annotation.files.sheets import Sheet
from annotation.files.spool import Spool
from annotation.files.values import (
    as_label,
    as_structure,
    as_text,
    check_storable,
    headers_listed,
    is_blank,
    listed,
    shown,
)
from annotation.files.writers import EXPORT_COLUMN, unguard
from annotation.text.parts import Parted, Piece
from annotation.wording import as_keyword, column_as, either, option

Records = Iterable[Mapping[str, Any]]

TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".ndjson", ".parquet"}

SAMPLE = 200


class MissingColumnError(UserError):
    def __init__(self, message: str, table: "Table") -> None:
        super().__init__(message)
        self.table = table


class SeveralTablesError(UserError):
    def __init__(self, listing: Listing, members: list[Member]) -> None:
        names = listed(str(member.name) for member in members)
        super().__init__(f"{listing.name} holds several tables: {names}. Import them one at a time.")
        self.listing, self.members = listing, members


@dataclass(slots=True)
class Record:
    table: "Table"
    row: int
    values: dict[str, Any]  # by header: text from a grid, any JSON value from JSON

    @property
    def place(self) -> str:
        """Where this record stands, as a message begins: "reviews.csv, row 7"."""
        return f"{self.table.name}, {self.table.unit} {self.row}"

    def get(self, role: str) -> Any:
        """The role's value as written, or None if it is absent or blank."""
        header = self.table.roles.get(role)
        if header is None:
            return None
        value = self.values.get(header)
        if value is None and "." in header:
            value = at_path(self.values, header, self.place)
        value = self.table.finder.meant(role, value)
        return None if is_blank(value) else value

    def text(self, role: str) -> str:
        """The role's value as text, exactly as written. Empty if it is absent or blank."""
        value = self.get(role)
        if not isinstance(value, list | dict):
            return self.parted(role).text if spells_a_conversation(value) else as_text(value)
        if role not in ("label", "gold", "preferred"):
            return self.parted(role).text
        if (label := as_label(value)) is None:
            raise self.error(f"the {role} must be text, not {shown(value)}")
        return label

    def parted(self, role: str) -> Parted:
        """The role's text with its parts: the turns of a conversation, or named fields."""
        if role == self.table.role_of_fields:
            cells = {name: at_path(self.values, name, self.place) for name in self.table.fields}
            named = (self._pieces(cell, name, name) for name, cell in cells.items() if not is_blank(cell))
            pieces = [piece for own in named for piece in own]
        else:
            pieces = self._pieces(self.get(role), role)
        return self._joined(pieces)

    def in_column(self, header: str) -> Parted:
        """The same, for a column without a role."""
        return self._joined(self._pieces(self.values.get(header), f"column {shown(header)}"))

    def _joined(self, pieces: list[Piece]) -> Parted:
        if len(pieces) == 1 and not (pieces[0].name or pieces[0].role):
            return Parted(pieces[0].content, [])
        if problem := problem_with(pieces):
            raise self.error(problem)
        return Parted.of(pieces)

    def _pieces(self, value: Any, what: str, name: str = "") -> list[Piece]:
        is_cell = self.table.unit == "row" and spells_a_conversation(
            value
        )  # In JSON, a string is meant as one.
        if is_cell and (turns := pieces_in(as_structure(value, self.place), name)) is not None:
            return turns
        if (pieces := pieces_in(value, name)) is None:
            raise self.error(
                f"the {what} must be text, named fields, or a list of turns that each have a role and a "
                f"text as content, not {shown(value)}"
            )
        return pieces

    def name(self, role: str, limit: int = limits.ID_CHARACTERS) -> str:
        """The role's value as an id or a label: without surrounding space, and of bounded length."""
        if role not in self.table.roles:
            return ""
        if isinstance(value := self.get(role), dict) and role not in ("label", "gold", "preferred"):
            raise self.error(f"the {role} must be text, not {shown(value)}")
        name = self.text(role).strip()
        if len(name) > limit:
            header = self.table.written(self.table.roles[role])
            raise self.error(
                f"the {role} {shown(name)} is over the limit of {limit} characters. If {shown(header)} "
                f"holds something else, use {column_as(role)} or {column_as(role, '')}"
            )
        return name

    def structure(self, role: str) -> Any:
        """Like `get`, but a list or mapping spelled in a cell, in JSON or Python, comes back parsed."""
        return as_structure(self.get(role), self.place)

    def own(self, header: str) -> Any:
        """Like `structure`, for a column of our own exports, which has a fixed name and no role."""
        return as_structure(self.values.get(header), self.place)

    def others(self) -> dict[str, Any]:
        """The values that have no role."""
        used = {*self.table.roles.values(), *self.table.fields, EXPORT_COLUMN}
        return {key: value for key, value in self.values.items() if key not in used and not is_blank(value)}

    def error(self, cause: str) -> UserError:
        return UserError(f"{self.place}: {cause.removesuffix('.')}.")


class Table:
    """Records that can be read any number of times, in flat memory. Make one with `open_table`."""

    def __init__(self, name: str, finder: RoleFinder, unit: str = "row") -> None:
        self.name, self.unit, self.finder = name, unit, finder
        self.headers: list[str] = []
        self.roles: dict[str, str] = {}  # role: header
        self.fields: list[str] = []  # the columns that together play `role_of_fields`
        self.role_of_fields = ""
        self.has_header = True
        self.header_place = name
        self.notes: list[str] = []
        self.skipped: Counter[str] = Counter()  # by reason, in the latest reading
        self.listing: Listing | None = None  # keeps an unpacked file on disk

    def __iter__(self) -> Iterator[Record]:
        raise NotImplementedError

    def offered(self) -> list[str]:
        """What `--column` can name: the file's columns, and the fields nested in them."""
        return [*self.headers, *paths_in(record.values for record in islice(self, 20))]

    def position_of(self, header: str) -> int | None:
        return self.headers.index(header) + 1 if header in self.headers else None

    def written(self, header: str) -> str:
        """What the file calls a column."""
        return header

    def unused(self) -> list[str]:
        """The columns without a role that have a value in the first rows."""
        return list(dict.fromkeys(header for record in islice(self, SAMPLE) for header in record.others()))

    def require_paths(self) -> None:
        for path in (each for each in (*self.roles.values(), *self.fields) if each not in self.headers):
            if all(at_path(record.values, path, record.place) is None for record in self):
                raise UserError(
                    f"{self.header_place} has no column {shown(path)}. "
                    f"Its columns are {headers_listed(self.offered())}."
                )

    def read_ahead(self) -> Iterable[Record]:
        """The records, parsed now and kept on disk."""
        spool = Spool((record.row, record.values) for record in self)
        return (Record(self, row, values) for row, values in spool)

    def require(self, *roles: str) -> None:
        for role in roles:
            if role not in self.roles:
                raise self.lacks(f"the {role}", role)

    def take_fields(self, role: str, wanted: Sequence[str]) -> None:
        """Let several columns play a role: those that the user named, or else ones that belong together."""
        by_key = {header_key(header): header for header in self.headers}
        if wanted and self.finder.chosen.get(role):
            raise UserError(f"Give either {option('fields')} or {column_as(role)}, not both.")
        if not wanted and role not in self.finder.chosen:
            chosen = set(self.finder.chosen.values())
            usual = ([by_key.get(name, "") for name in names] for names in USUAL_FIELDS)
            wanted = next((each for each in usual if all(each) and not chosen.intersection(each)), [])
            # Beside a source, a hypothesis is a system's output. Beside a text, the text is meant.
            wanted = wanted if self.roles.get(role, "") in ("", *wanted) else []
        if not wanted:
            return
        found = (find_column(name, self.headers, self.header_place, self.offered()) for name in wanted)
        self.fields, self.role_of_fields = list(dict.fromkeys(found)), role
        kept = {each: header for each, header in self.roles.items() if header not in self.fields}
        self.roles = kept | {role: self.fields[0]}
        self.require_paths()
        self.notes.append(f"The {role} was made of these fields: {listed(self.fields)}.")

    def assume(self, roles: Mapping[str, str]) -> None:
        """Take roles that were worked out from positions or content, and say so."""
        self.roles.update(roles)
        if roles and len(self.headers) > 1:
            pairs = [f"{role}={header}" for role, header in roles.items()]
            taken = either(
                command=" ".join(f"--column {pair}" for pair in pairs),
                python=as_keyword("columns", dict(roles)),
                form=" ".join(pairs),
            )
            self.notes.append(f"The columns were read as {taken}.")

    def lacks(self, what: str, role: str) -> UserError:
        """The error for a missing column, which says what was found and how to choose."""
        on_form = f"Choose the {role} under {option('column')}"
        if self.has_header:
            choose = either(
                command=f"Choose one with --column {role}=HEADER",
                python=f"Choose one with {column_as(role)}",
                form=on_form,
            )
            found = f"Its columns are {headers_listed(self.offered())}. {choose}"
        else:
            first = listed(next((record.values for record in self), {}).values())
            choose = either(
                command=f"Choose with --column {role}=POSITION",
                python=f"Choose with {column_as(role, 'POSITION')}",
                form=on_form,
            )
            found = f"It seems to have no header, and starts with {first}. {choose}"
        return MissingColumnError(f"{self.header_place} has no column for {what}. {found}.", self)

    def _checked(self, row: int, values: dict[str, Any]) -> Record:
        record = Record(self, row, values)
        try:
            check_storable(values, "")
        except UserError:
            for header, value in values.items():
                check_storable(header, f"{record.place}: a column's name")
                check_storable(value, f"{record.place}, column {shown(header)}", depth=1)
        return record


class _GridTable(Table):
    def __init__(self, name: str, finder: RoleFinder, grid: Iterable[Row], header: bool | None) -> None:
        super().__init__(name, finder)
        self._grid = grid
        sample = list(islice((row for row in grid if filled(row[1])), SAMPLE))
        if not sample:
            raise UserError(f"{name} is empty.")
        start, self.has_header = find_header(sample, finder.recognised, header)
        last = start  # the header's last row
        cells = sample[start][1]
        if header is not False and (extra := survey_header(sample)):
            start, last, cells, self.has_header = 0, extra, survey_names(sample), True
            self.notes.append(f"Rows under the header that describe the questions were left out: {extra}.")
        elif self.has_header and (joined := two_row_header(sample, start, finder.recognised)):
            start, last, cells = joined[0], joined[0] + 1, joined[1]
            self.notes.append(f"Rows {sample[start][0]} and {sample[last][0]} were read as one header.")
        number = sample[start][0]
        self.header_place = f"{name}, row {number}"
        self._header_cells = cells if self.has_header else None
        self._first_row = sample[last][0] + self.has_header
        width = len(cells) if self.has_header else max(len(cells) for _, cells in sample)
        limits.enforce(width, limits.COLUMNS, self.header_place, "columns")
        self.headers = distinct_headers(cells if self.has_header else [""] * width)
        check_storable(self.headers, self.header_place)
        self.roles = finder.assign(self.headers, self.header_place)
        self._guarded = EXPORT_COLUMN in self.headers and isinstance(grid, DelimitedFile)
        if isinstance(grid, DelimitedFile) and grid.has_backslashes:
            self.notes.append('Each \\" was read as a quotation mark.')
        if start:
            self.notes.append(f"The header is row {number}; what stands above it was left out.")
        elif header is None and not self.has_header:
            self.notes.append(f"Row {number} was read as data. If it is a header, use {option('header')}.")
        if header is None and self.has_header and last == start and not finder.recognised(cells):
            self.notes.append(
                f"Row {number} was read as the header. If it is data, use {option('no-header')}."
            )

    def __iter__(self) -> Iterator[Record]:
        self.skipped = Counter()
        width = len(self.headers)
        for number, cells in self._grid:
            joined = "".join(cells)
            if number < self._first_row or not joined.strip("\x1a \t\r\n\xa0"):
                continue
            if width > 1 and [cells[0].lstrip("\ufeff"), *cells[1:]] == self._header_cells:
                self.skipped["repeats of the header"] += 1
                continue
            if len(cells) > width and filled(cells[width:]):
                raise UserError(
                    f"{self.name}, row {number} has {len(cells)} cells, but there are {width} columns: "
                    f"{listed(self.headers)}. A cell that holds the separator must be in quotation marks."
                )
            values = dict(zip(self.headers, map(unguard, cells) if self._guarded else cells, strict=False))
            suspect = "\0" in joined or not joined.isascii()
            yield self._checked(number, values) if suspect else Record(self, number, values)


class LineTable(Table):
    """A text for each line, whatever commas and quotation marks it has. Empty lines keep their place."""

    def __init__(self, file: TextFile, role: str) -> None:
        super().__init__(file.name, RoleFinder({role: ()}, {}), "line")
        self._file = file
        self.headers, self.roles, self.has_header = ["1"], {role: "1"}, False

    def __iter__(self) -> Iterator[Record]:
        for number, line in enumerate(self._file.lines(), 1):
            yield self._checked(number, {"1": line.rstrip("\r\n")})


class ObjectTable(Table):
    def __init__(
        self, name: str, finder: RoleFinder, entries: Callable[[], Iterator[Entry]], unit: str
    ) -> None:
        super().__init__(name, finder, unit)
        self._entries = entries
        sample = [self._checked(*entry) for entry in islice(entries(), SAMPLE)]
        self.headers = list(dict.fromkeys(key for record in sample for key in record.values))
        if not self.headers:
            raise UserError(f"{name} is empty.")
        limits.enforce(len(self.headers), limits.COLUMNS, name, "columns")
        self.has_header = not all(header.isdecimal() for header in self.headers)
        self.roles = finder.assign(self.headers, name)

    def __iter__(self) -> Iterator[Record]:
        known = set(self.headers)
        for number, values in self._entries():
            record = self._checked(number, values)
            if not known.issuperset(values):
                self.headers += [key for key in values if key not in known]
                known.update(values)
                limits.enforce(len(known), limits.COLUMNS, self.name, "columns")
                taken = [*self.roles.values(), *self.fields]
                late = self.finder.assign(self.headers, record.place)
                self.roles = {role: key for role, key in late.items() if key not in taken} | self.roles
            if not all(map(is_blank, values.values())):
                yield record


def open_table(path: Path | str | Listing, roles: Roles, options: ReadOptions | None = None) -> Table:
    """A CSV, TSV, XLSX, ODS, JSON or JSON Lines file, packed or not, with `roles` matched to its columns."""
    options = options or ReadOptions()
    table = _open(path, RoleFinder(roles, options.columns, mapped=options.map), options)
    table.require_paths()
    return table


def _open(path: Path | str | Listing, finder: RoleFinder, options: ReadOptions) -> Table:
    if isinstance(path, Listing):
        return _only_table(path, finder, options)
    path = Path(path)
    name = options.name_of(path)
    kind = find_format(path, name)
    if kind == Format.SHEET:
        return _GridTable(name, finder, Sheet(path, name, options.sheet, finder.recognised), options.header)
    if kind == Format.PARQUET:
        rows = ParquetFile(path, name)
        table = ObjectTable(name, finder, rows.__iter__, "row")
        table.notes += rows.notes
        return table
    if kind == Format.MAIL:
        raise UserError(f"{name} is e-mail, but a table is needed here: CSV, TSV, XLSX, ODS or JSON.")
    if kind in (Format.FOLDER, Format.ZIP, Format.COMPRESSED):
        return _only_table(Listing(path, name, kind, encoding=options.encoding), finder, options)
    file = TextFile(path, name, options.encoding)
    if kind == Format.DELIMITED:
        grid = DelimitedFile(file, options.separator, finder.recognised)
        return _GridTable(name, finder, grid, options.header)
    lines = kind == Format.JSON_LINES
    return ObjectTable(name, finder, lambda: read_json(file, finder.recognised, lines=lines), "line")


def _only_table(listing: Listing, finder: RoleFinder, options: ReadOptions) -> Table:
    members = listing.members
    tables = members if len(members) == 1 else [m for m in members if m.name.suffix.lower() in TABLE_SUFFIXES]
    if len(tables) > 1:
        raise SeveralTablesError(listing, tables)
    if not tables:
        raise UserError(f"{listing.name} holds no table. Name one CSV, TSV, XLSX, ODS or JSON file.")
    path, name = listing.as_file(tables[0]), tables[0].name.name
    if find_format(path, name) in (Format.ZIP, Format.COMPRESSED):
        raise UserError(f"{listing.name} holds another archive, {shown(name)}. Unpack it first.")
    table = _open(path, finder, replace(options, name=name))
    table.listing = listing
    return table


def read_table(data: Path | str | Records, roles: Roles, options: ReadOptions | None = None) -> Table:
    """The table in a file, or the same from records in memory, such as the body of an API call."""
    options = options or ReadOptions()
    table = read_with(data, RoleFinder(roles, options.columns, mapped=options.map), options)
    table.require_paths()
    return table


def table_of(records: Records, roles: Roles, options: ReadOptions | None = None) -> Table:
    return read_table(list(records), roles, options)


def read_with(data: Path | str | Records, finder: RoleFinder, options: ReadOptions) -> Table:
    if isinstance(data, Path | str):
        return _open(data, finder, options)
    name, held = options.name or "the data", list(data)
    for number, record in enumerate(held, 1):
        if not isinstance(record, Mapping) or not all(isinstance(key, str) for key in record):
            raise UserError(f"In {name}, record {number} must be an object with named fields.")
    return ObjectTable(name, finder, lambda: enumerate(map(dict, held), 1), "record")


def lines_or_table(path: Path | str, roles: Roles, options: ReadOptions, line_role: str) -> Table:
    """A file of plain text is a text for each line, unless it has a header or the user says how to cut it."""
    path = Path(path)
    name = options.name_of(path)
    told = options.columns or options.fields or options.separator or options.header
    if (
        not told
        and Path(name).suffix.lower() not in TABLE_SUFFIXES
        and find_format(path, name) == Format.DELIMITED
    ):
        file = TextFile(path, name, options.encoding)
        lines = [line.strip("\r\n") for line in islice(file.lines(), SAMPLE) if line.strip()]
        if "label" in roles and (form := line_format(name, lines)):
            finder = RoleFinder(roles, {}, mapped=options.map)
            table = ObjectTable(name, finder, lambda: form[1](file), "line")
            table.notes.append(f"The file was read as {form[0]}.")
            return table
        cells = [re.split(r"[\t,;|]", line[:10_000]) for line in lines[:20]]
        known = RoleFinder(roles, {}).recognised
        headed = any(known(row) > 1 for row in cells) or (cells and known(cells[0]) == len(cells[0]))
        if not headed and not (lines and all("\t" in line for line in lines)):
            return LineTable(file, line_role)
    return open_table(path, roles, options)
