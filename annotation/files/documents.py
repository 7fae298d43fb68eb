"""Documents from whatever holds them: a table, a folder or archive of texts, or e-mail."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path, PurePosixPath
from typing import Any

from annotation.errors import UserError
from annotation.files import limits, roles
from annotation.files.archives import Listing, Member, in_maildir
from annotation.files.cleaning import masked, masked_id, masked_metadata, without_quotes
from annotation.files.decoding import decode
from annotation.files.formats import Format, find_format, is_mail
from annotation.files.mail import read_mail, split_mailbox
from annotation.files.origins import is_prodigy
from annotation.files.parted import CONVERSATION, stored_parts
from annotation.files.roles import ReadOptions
from annotation.files.tables import TABLE_SUFFIXES, Table, lines_or_table, open_table
from annotation.files.values import as_text, check_storable, label_key, listed, shown
from annotation.progress import Progress, silent
from annotation.text.parts import Part, Parted
from annotation.wording import column_as, either, option

DOCUMENT_ROLES = {
    "id": roles.ID,
    "text": (*roles.TEXT, *CONVERSATION, *roles.ORIGINAL),
    "label": roles.LABEL,
    "metadata": (),
    "label_origin": (),
}

_TEXT_SUFFIXES = {".txt", ".text", ".md"}
_MAIL_SUFFIXES = {".eml", ".mbox", ".mbx"}
_EXTENSION = re.compile(r"(?<=[^/])\.(?:[A-Za-z][A-Za-z0-9]{0,4})?$")
_ABOUT_THE_DATA = re.compile(
    r"(.*\.)?read_?me(\..*)?|(licen[cs]e|copying|citation|changelog)(\.\w+)?", re.IGNORECASE
)


@dataclass(frozen=True)
class TextOptions:
    cut_quoted: bool = False
    mask: bool = False
    drop_duplicates: bool = False
    folder_labels: bool | None = None  # by default, yes for texts and no for e-mail


@dataclass(slots=True)
class Text:
    place: str
    id: str  # empty where the file has no ids
    text: str
    label: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    label_origin: str = ""
    parts: list[Part] = field(default_factory=list)


class Texts:
    """Documents that can be read any number of times. `skipped` and `notes` are whole after a reading."""

    def __init__(self, name: str, options: TextOptions) -> None:
        self.name, self.options = name, options
        self.total: int | None = None
        self.is_mail = False
        self.table: Table | None = None
        self.notes: list[str] = []
        self.skipped: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Text]:
        self.skipped = Counter()
        for text in self._read():
            limits.enforce(len(text.text), limits.DOCUMENT_CHARACTERS, text.place, "characters")
            limits.enforce(len(text.id), limits.ID_CHARACTERS, text.place, "characters for an id")
            limits.enforce(len(text.label), limits.LABEL_CHARACTERS, text.place, "characters for a label")
            if not text.text or text.text.isspace():
                self.skipped["empty texts"] += 1
                if self.skipped["empty texts"] == 1:
                    self.note(f"The first empty text is {text.place}.")
                continue
            if self.options.mask:
                text.text, text.parts = _changed(Parted(text.text, text.parts), masked)
                text.metadata = masked_metadata(text.metadata)
                if (name := masked_id(text.id)) != text.id:
                    self.note(
                        "Addresses in ids were replaced by digests. Export the corpus to see the new ids."
                    )
                    text.id = name
            yield text

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _read(self) -> Iterator[Text]:
        raise NotImplementedError

    def _own_text(self, text: str) -> str:
        return (without_quotes(text) or text) if self.options.cut_quoted else text


class TableTexts(Texts):
    table: Table

    def __init__(self, table: Table, options: TextOptions | None = None, fields: Sequence[str] = ()) -> None:
        super().__init__(table.name, options or TextOptions())
        self.table, self.notes = table, table.notes
        table.take_fields("text", fields)
        if len(table.headers) == 1 and not table.roles:
            table.roles["text"] = table.headers[0]
        elif not table.has_header and not table.finder.chosen and not table.roles:
            table.assume(_roles_by_content(table))
        elif "text" not in table.roles and table.headers == ["id", "value"]:
            table.roles["text"] = "value"
        elif "text" not in table.roles and "text" not in table.finder.chosen:
            table.assume(_nested_text(table))
        table.require("text")
        self._asks = "label" in table.roles and is_prodigy([record.values for record in islice(table, 200)])
        if self._asks:
            self.note("As in Prodigy's exports, a label was taken only where its answer is accept.")
        if index := _index_column(table):
            table.roles["id"] = index
            self.note(
                "The first column has no name and was read as the id. "
                f"To number the rows: {column_as('id', '')}"
            )

    def _read(self) -> Iterator[Text]:
        for record in self.table:
            parted, name = record.parted("text"), record.name("id")
            if parted.text and not name and "id" in self.table.roles:
                raise record.error(
                    f"it has no id. Give it one, or number all rows with {column_as('id', '')}"
                )
            metadata, own = record.others(), record.structure("metadata")
            if own is not None:
                metadata |= own if isinstance(own, dict) else {self.table.roles["metadata"]: own}
            label, origin = record.name("label", limits.LABEL_CHARACTERS), record.name("label_origin", 300)
            if self._asks and record.values.get("answer") != "accept":
                label = ""
            if "parts" in metadata and (parts := stored_parts(parted.text, record.own("parts"))):
                parted = Parted(parted.text, parts)
                del metadata["parts"]
            text, parts = _changed(parted, self._own_text)
            yield Text(record.place, name, text, label, metadata, origin, parts)
        self.skipped += self.table.skipped


def _changed(parted: Parted, change: Callable[[str], str]) -> Parted:
    if not parted.parts:
        return Parted(change(parted.text), [])
    return Parted.of([piece._replace(content=change(piece.content)) for piece in parted.pieces()])


def _nested_text(table: Table) -> dict[str, str]:
    """Label Studio keeps what it shows under `data`."""
    offered = table.offered()
    paths = [path for name in DOCUMENT_ROLES["text"] if (path := f"data.{name}") in offered]
    return {"text": paths[0]} if paths else {}


def _index_column(table: Table) -> str | None:
    """The row names that pandas and R write first. Other files from the same frame refer to them."""
    first = table.headers[0]
    if not table.has_header or first not in ("1", "Unnamed: 0") or first in table.roles.values():
        return None
    if "id" in table.roles or "id" in table.finder.chosen:
        return None
    seen = set()
    for record in table:
        name = as_text(record.values.get(first)).strip()
        if not name.isdecimal() or name in seen:
            return None
        seen.add(name)
    return first


def _roles_by_content(table: Table) -> dict[str, str]:
    """Without a header: the longest column is the text, one that never repeats the id, another the label."""
    rows = [record.values for record in islice(table, 200)]
    columns = {header: [as_text(row.get(header)) for row in rows] for header in table.headers}
    columns = {header: cells for header, cells in columns.items() if any(cells)}
    if not 0 < len(columns) <= 3:
        return {}
    text = max(
        columns,
        key=lambda header: (sum(c.count(" ") for c in columns[header]), len("".join(columns[header]))),
    )
    found = {"text": text}
    others = [header for header in columns if header != text]
    for header in others:
        distinct = len({label_key(cell) for cell in columns[header] if cell}) == len(rows)
        # In a few rows labels may be distinct too, but ids come first or have digits.
        likely = len(rows) > 20 or header == table.headers[0] or len(others) > 1
        numbered = all(re.search(r"\d", cell) for cell in columns[header])
        role = "id" if distinct and (likely or numbered) and "id" not in found else "label"
        if role in found:
            return {}
        found[role] = header
    return found


class _FileTexts(Texts):
    """A document for each text file or message."""

    def __init__(
        self, name: str, options: TextOptions, members: Sequence[Member], encoding: str | None
    ) -> None:
        super().__init__(name, options)
        self.listing: Listing | None = None
        self._encoding = encoding
        self._left_out: dict[str, list[Member]] = {}
        self._members, self.is_mail = self._choose(members)
        folders = [_folders(member, self.is_mail) for member in self._members]
        self._shared = len(list(takewhile(lambda level: len(set(level)) == 1, zip(*folders, strict=False))))
        in_folders = sum(len(parts) > self._shared for parts in folders)
        self._labelled = not self.is_mail if options.folder_labels is None else options.folder_labels
        if in_folders and self.is_mail and options.folder_labels is None:
            self.note(
                f"Folders of e-mail are kept as metadata. To make them labels, use {option('folder-labels')}."
            )
        elif self._labelled and 0 < in_folders < len(folders):
            self.note(f"Files outside the class folders have no label: {len(folders) - in_folders:,}.")
        self.total = None if self.is_mail and len(self._members) == 1 else len(self._members)

    def _choose(self, members: Sequence[Member]) -> tuple[list[Member], bool]:
        groups: dict[str, list[Member]] = {"about": [], "mail": [], "text": [], "bare": [], "other": []}
        for member in members:
            groups[_kind_of(member)].append(member)
        texts = groups["text"] or groups["bare"]
        named_mail = any(member.name.suffix.lower() in _MAIL_SUFFIXES for member in groups["mail"])
        mail = bool(groups["mail"]) and (named_mail or len(groups["mail"]) >= len(texts))
        chosen = set(groups["mail"] if mail else texts + groups["mail"])
        if not mail:  # Texts may differ in whether they have an extension at all.
            chosen.update(member for member in groups["bare"] if not _EXTENSION.search(member.name.name))
        what = "files that are not e-mail" if mail else "files that are not plain text"
        about = set(groups["about"])
        self._left_out["files about the data"] = groups["about"]
        self._left_out[what] = [member for member in members if member not in chosen and member not in about]
        return [member for member in members if member in chosen], mail

    def _read(self) -> Iterator[Text]:
        self.skipped.update(self.listing.skipped if self.listing else {})
        for reason, members in self._left_out.items():
            if members:
                self.skipped[f"{reason} ({listed((member.name.name for member in members), 3)})"] = len(
                    members
                )
        stems = [self._id(member) for member in self._members]
        shared_stems = {stem for stem, count in Counter(stems).items() if count > 1}
        message_ids: dict[str, str] = {}
        for member, stem in zip(self._members, stems, strict=True):
            place = (
                self.name if str(member.name) == self.name else f"{self.name}: {shown(str(member.name), 200)}"
            )
            name = self._id(member, whole=True) if stem in shared_stems else stem
            folders = _folders(member, self.is_mail)[self._shared :]
            label = unicodedata.normalize("NFC", folders[-1]).strip() if folders and self._labelled else ""
            if self.is_mail and _is_mailbox(member):
                for number, content in enumerate(split_mailbox(member.chunks(), place), 1):
                    text = self._message(content, Text(f"{place}, message {number}", "", "", label), name)
                    text.id = _message_id(text, message_ids)
                    yield text
                continue
            limits.enforce(member.size, limits.MEMBER_BYTES, place, "bytes")
            if self.is_mail:
                yield self._message(member.read(), Text(place, name, "", label), "/".join(folders))
            else:
                content_text = decode(member.read(), place, self._encoding)
                check_storable(content_text, place)
                yield Text(place, name, self._own_text(content_text), label)

    def _id(self, member: Member, *, whole: bool = False) -> str:
        """The path below the shared folder. It keeps its extension only where that tells two files apart."""
        name = member.name.name
        if self.is_mail and in_maildir(member.name) and member.name.suffix.lower() != ".eml":
            name = re.sub(r"[:;!]2,[A-Za-z]*$", "", name)  # flags change when a message is read
        elif not whole:
            name = _EXTENSION.sub("", name)
        path = "/".join([*_folders(member, self.is_mail)[self._shared :], name])
        return unicodedata.normalize("NFC", path).strip()  # macOS stores accents apart from their letters

    def _message(self, content: bytes, text: Text, folder: str) -> Text:
        mail = read_mail(content, text.place, self._encoding)
        subject = mail.header("subject")
        text.text = "\n\n".join(filter(None, [subject and f"Subject: {subject}", self._own_text(mail.body)]))
        if mail.headers and not text.text:
            text.text = "(no subject and no text)"
        extras = {"folder": folder, "attachments": mail.attachments}
        text.metadata = mail.headers | {key: value for key, value in extras.items() if value}
        return text


def _folders(member: Member, mail: bool) -> tuple[str, ...]:
    """A message moves from a maildir's `new` to its `cur`, so neither is part of its id."""
    if mail and in_maildir(member.name):
        return tuple(part.lstrip(".") for part in member.name.parts[:-2])
    return member.name.parts[:-1]


def _kind_of(member: Member) -> str:
    suffix = member.name.suffix.lower()
    if _ABOUT_THE_DATA.fullmatch(member.name.name):
        return "about"
    if suffix in TABLE_SUFFIXES or (member.name.parts[-2:-1] == ("tmp",) and suffix not in _TEXT_SUFFIXES):
        return "other"
    head = member.read(16384)
    if suffix in _MAIL_SUFFIXES or is_mail(head):
        return "mail"
    if suffix in _TEXT_SUFFIXES:
        return "text"
    return "other" if b"\0" in head or head.startswith(b"%PDF") else "bare"


def _is_mailbox(member: Member) -> bool:
    start = member.read(100).lstrip(b"\xef\xbb\xbf\r\n")
    return start.startswith(b"From ") and member.name.suffix.lower() != ".eml"


def _message_id(text: Text, taken: dict[str, str]) -> str:
    """An id that stays the same when the mailbox grows or is sorted."""
    about = [text.metadata.get(name) for name in ("from", "date")]
    digest = hashlib.sha256(repr([*about, text.text]).encode()).hexdigest()[:12]
    name = as_text(text.metadata.get("message-id")).strip("<> ")[:200] or digest
    return name if taken.setdefault(name, digest) == digest else f"{name}/{digest}"


def open_texts(
    path: Path | str,
    reading: ReadOptions | None = None,
    options: TextOptions | None = None,
    progress: Progress = silent,
) -> Texts:
    path, reading, options = Path(path), reading or ReadOptions(), options or TextOptions()
    name = reading.name_of(path)
    kind = find_format(path, name)
    if kind == Format.MAIL:
        member = Member(PurePosixPath(name), path, 0, path.stat().st_size)
        return _FileTexts(name, options, [member], reading.encoding)
    if kind not in (Format.FOLDER, Format.ZIP, Format.COMPRESSED):
        return TableTexts(lines_or_table(path, DOCUMENT_ROLES, reading, "text"), options, reading.fields)
    listing = Listing(path, name, kind, progress, reading.encoding)
    texts = _FileTexts(name, options, listing.members, reading.encoding)
    texts.listing = listing
    if texts.total == 0:
        if not any(member.name.suffix.lower() in TABLE_SUFFIXES for member in listing.members):
            found = listed(member.name.name for member in listing.members) or "no files"
            raise UserError(f"{name} has no text files, e-mail or table. It holds {found}.")
        return TableTexts(open_table(listing, DOCUMENT_ROLES, reading), options, reading.fields)
    if reading.columns or reading.fields:
        so = either(
            command="--column does not apply",
            python="`columns` does not apply",
            form="it has no columns to choose",
        )
        raise UserError(f"{name} holds files of text, not a table, so {so}.")
    return texts
