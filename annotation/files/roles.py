"""Which column plays which role: recognised by its usual names, or chosen with `--column ROLE=HEADER`."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from annotation.errors import UserError
from annotation.files.values import as_text, headers_listed, label_key, listed, shown
from annotation.wording import column_as, either, option

# Each role with its usual headers, the likeliest first. A role's own name always counts.
Roles = Mapping[str, Sequence[str]]

ID = ("id", "document", "document_id", "doc_id", "item", "item_id", "text_id", "sentence_id", "review_id",
      "message_id", "example_id", "tweet_id", "uid", "guid", "idx", "key", "filename", "file")  # fmt: skip
TEXT = ("text", "body", "content", "review", "sentence", "message", "passage", "document", "tweet",
        "comment", "review_text", "full_text", "email", "article")  # fmt: skip
LABEL = ("label", "class", "category", "sentiment", "polarity", "gold", "gold_label", "target", "tag")
SYSTEM = ("system", "system_name", "system_id", "model", "model_name", "method", "model_id", "sys",
          "sys_name", "sys_id")  # fmt: skip
ORIGINAL = ("original", "original_text", "original_sentence", "source", "source_text", "source_sentence",
            "src", "input", "complex", "prompt", "text", "orig", "orig_sent", "src_sent")  # fmt: skip
OUTPUT = ("output", "system_output", "simplified", "simplified_sentence", "simplification", "simple",
          "hypothesis", "translation", "summary", "prediction", "generation", "completion",
          "response", "simp", "simp_sent", "hyp", "mt", "model_output", "generated_text")  # fmt: skip

# Mechanical Turk puts these before the names that the researcher chose.
_PREFIX = re.compile(r"\s*(input|answer)\.(?=.)", re.IGNORECASE)
_COPY = re.compile(r" \(\d+\)$")


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file. Whatever is left out is recognised."""

    columns: Mapping[str, str] = field(default_factory=dict)  # role: header, or position from 1
    header: bool | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    name: str | None = None  # for an upload, whose path says nothing of its name or format
    map: Sequence[str] = ()  # each FROM=TO for labels and answers, or ROLE:FROM=TO
    fields: Sequence[str] = ()  # the columns that together are a document
    # The rest apply to tables of answers.
    raters: Sequence[str] = ()  # columns that are one rater each
    wide: Sequence[str] = ()  # patterns for headers that name a rater, an item or a system
    split: Sequence[str] = ()  # each HEADER=PATTERN
    fill_down: Sequence[str] = ()  # columns in which an empty cell means the one above
    dates: str | None = None  # day-first or month-first
    skip_stray: bool = False

    def name_of(self, path: Path) -> str:
        """What messages call the file. A name that is not UTF-8 could not be stored or printed as it is."""
        return (self.name or path.name or str(path)).encode(errors="replace").decode()


def parse_columns(pairs: Iterable[str]) -> dict[str, str]:
    """The mapping that a command's `ROLE=HEADER` arguments spell."""
    columns: dict[str, str] = {}
    for pair in pairs:
        role, equals, header = (part.strip() for part in pair.partition("="))
        if not role or not equals:
            raise UserError(f"{option('column')} takes ROLE=HEADER, as in text=review, not {shown(pair)}.")
        if columns.setdefault(role, header) != header:
            raise UserError(f"{option('column')} names the role {shown(role)} twice.")
    return columns


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """Headers with the same key are the same, whatever their case, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", header).casefold())) or header.strip()


def without_prefix(header: str) -> str:
    return header[match.end() :] if (match := _PREFIX.match(header)) else header


def distinct_headers(cells: Sequence[str]) -> list[str]:
    """A name for every column: its position where it has none, and `name (2)` for a repeat."""
    headers: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = header = cell.strip().strip("\ufeff") or str(position)
        copies = 1
        while header in headers:
            copies += 1
            header = f"{name} ({copies})"
        headers[header] = None
    return list(headers)


class RoleFinder:
    def __init__(
        self,
        roles: Roles,
        columns: Mapping[str, str],
        *,
        assigning: bool = True,
        mapped: Collection[str] = (),
        answered: Collection[str] = ("label",),
    ) -> None:
        """Without `assigning` it only recognises headers, for a table that is yet to be unfolded.

        An entry of `mapped` that names no role applies to the roles in `answered`.
        """
        self.offered: Sequence[str] = ()  # the columns to list in a message, if not those that get roles
        self._assigning = assigning
        self.usual = {role: list(dict.fromkeys((role, *names))) for role, names in roles.items()}
        by_key = {header_key(role): role for role in roles}
        if unknown := [role for role in columns if header_key(role) not in by_key]:
            raise UserError(f"There is no role {listed(unknown)} here. The roles are: {', '.join(roles)}.")
        self.chosen = {by_key[header_key(role)]: str(header) for role, header in columns.items()}
        names = [name for names in self.usual.values() for name in names]
        names += [header for header in self.chosen.values() if header and not header.isdecimal()]
        self._keys = {header_key(name) for name in names}
        self.maps: dict[str, dict[str, str]] = {}  # by role, and then by a value's key
        for entry in mapped:
            written, equals, meant = entry.rpartition("=")
            prefix, colon, rest = written.partition(":")
            role = by_key.get(header_key(prefix)) if colon else None
            if colon and not role:  # Both sides of a pair go by one name, such as `system`.
                role = next((each[:-2] for each in roles if each == f"{prefix.lower()}_a"), None)
            named = (role, f"{role}_a", f"{role}_b") if role else answered
            targets = [each for each in named if each in roles]
            if not equals or not targets:
                example = "0=tie" if targets else f"{list(roles)[1]}:old=new"
                raise UserError(
                    f"{option('map')} takes FROM=TO or ROLE:FROM=TO, as in {example}, not {shown(entry)}."
                )
            for target in targets:
                self.maps.setdefault(target, {})[label_key(rest if role else written)] = meant.strip()

    def meant(self, role: str, value: Any) -> Any:
        """What the user said that a value stands for, or else the value."""
        if role not in self.maps or isinstance(value, dict):
            return value
        if isinstance(value, list):
            return [self.meant(role, part) for part in value]
        return self.maps[role].get(label_key(as_text(value)), value)

    def recognised(self, cells: Iterable[str]) -> int:
        """How many of a row's cells are headers that we know."""
        return len(
            {header_key(without_prefix(cell)) for cell in cells if len(cell) < 200} & self._keys
        ) or sum(cell in self.chosen.values() and not cell.isdecimal() for cell in cells if cell)

    def assign(self, headers: Sequence[str], place: str) -> dict[str, str]:
        """The header of each role that has one. A role chosen as "" is left without."""
        if not self._assigning:
            return {}
        found = {
            role: find_column(header, headers, place, self.offered)
            for role, header in self.chosen.items()
            if header
        }
        free = [header for header in headers if header not in found.values()]
        # Exact roles first, so that a column named "gold" is not taken as another role's usual name.
        wishes = sorted(
            ((rank > 0, role, name) for role in self.usual for rank, name in enumerate(self.usual[role])),
            key=lambda wish: wish[0],
        )
        for _, role, name in wishes:
            if role in found or role in self.chosen:
                continue
            matches = _named(name, [header for header in free if self.suits(role, header)])
            if len(matches) > 1:
                own = self.offered or headers
                first = own.index(matches[0]) + 1 if matches[0] in own else matches[0]
                raise UserError(
                    f"{place} has more than one column that could be the {role}: {listed(matches)}. "
                    + either(
                        command=f"Choose one by position, as in --column {role}={first}.",
                        python=f"Choose one by position, as in {column_as(role, str(first))}.",
                        form=f"Choose the {role} under {option('column')}.",
                    )
                )
            if matches:
                found[role] = matches[0]
                free.remove(matches[0])
        return found

    def suits(self, role: str, header: str) -> bool:
        """Whether a column may get this role by its name alone."""
        return True


def _named(name: str, headers: Sequence[str]) -> list[str]:
    key = header_key(name)
    plain = [header for header in headers if header_key(_COPY.sub("", header)) == key]
    return plain or [header for header in headers if header_key(without_prefix(header)) == key]


def find_column(wanted: str, headers: Sequence[str], place: str, offered: Sequence[str] = ()) -> str:
    """The header that the user means by a name or a position, or a dotted path into a column."""
    if wanted.isdecimal() and len(wanted) < 6 and 1 <= int(wanted) <= len(headers):
        return headers[int(wanted) - 1]
    matches = [wanted] if wanted in headers else _named(wanted, headers)
    if not matches and any(wanted.startswith(f"{header}.") for header in headers):
        return wanted
    if len(matches) != 1:
        cause = "more than one column" if matches else "no column"
        raise UserError(
            f"{place} has {cause} {shown(wanted)}. Its columns are {headers_listed(offered or headers)}."
        )
    return matches[0]
