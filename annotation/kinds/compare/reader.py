"""Reading pairwise judgements that were collected elsewhere."""

import hashlib
import re
from collections.abc import Collection
from itertools import islice
from typing import Any

from annotation.errors import UserError
from annotation.files import limits, roles
from annotation.files.answer_tables import AnswerTable, answer_columns, as_list
from annotation.files.roles import Roles, header_key
from annotation.files.tables import SAMPLE, MissingColumnError, Record
from annotation.files.values import NO_VALUE, as_text, shown
from annotation.kinds.compare.protocol import CompareProtocol
from annotation.models import Purpose
from annotation.protocol.arrangements import SWAPPED
from annotation.protocol.reading.answer_rows import VOTES, Row, Side, StrayError
from annotation.protocol.reading.reader import Reader
from annotation.text.words import words_in
from annotation.wording import column_as, either, option

_SIDES = {"a": ("a", "1", "left", "first"), "b": ("b", "2", "right", "second")}
_SYSTEMS = ("system", "model", "source", "method", "sys", "explainer")
_OUTPUTS = ("output", "response", "text", "answer", "summary", "translation", "completion", "candidate")
_SIDE_NAME = re.compile(
    rf"(?:{'|'.join((*_SYSTEMS, *_OUTPUTS, 'option', 'version', 'explanation'))})?"
    r"(a|b|1|2|left|right|first|second)(?:isbetter|better|wins)?"
)
_TIES = {"tie", "tied", "tiebothbad", "bothbad", "bothgood", "both", "neither", "equal", "same", "draw",
         "nopreference", "none", "="}  # fmt: skip
_GUESSES = {"human": "human", "person": "human", "people": "human", "h": "human", "computer": "computer",
            "machine": "computer", "model": "computer", "ai": "computer", "c": "computer"}  # fmt: skip


def _split_example() -> str:
    return option("split", "HEADER={system_a}_{system_b}", quoted=True)


def _headers(side: str, *stems: str) -> list[str]:
    return [name for stem in stems for end in _SIDES[side] for name in (f"{stem}_{end}", f"{end}_{stem}")]


def _ticked(record: Record) -> str:
    """The preference, from a column of ones and zeros for each outcome."""
    outcomes = {"won_a": "a", "won_b": "b", "tied": "tie"}
    said = [
        name for role, name in outcomes.items() if record.name(role).lower() in ("1", "1.0", "true", "yes")
    ]
    if len(said) > 1:
        raise StrayError(record, f"it marks more than one outcome: {', '.join(said)}", has_value=False)
    return "".join(said)


def _digest(side: Side) -> bytes:
    return hashlib.blake2b(ascii(side[1:]).encode()).digest()


class CompareReader(Reader[CompareProtocol]):
    answered = ("preferred", "guess_a", "guess_b", "reasons")
    value = "preferred"
    text_role = "original"
    shows_versions = True
    lists = ("reasons",)
    shown = ("system_a", "system_b", "output_a", "output_b")
    takes = ("votes",)

    def fit(self) -> int:
        paired = [role for role in self.table.roles if role.endswith(("_a", "_b")) or role == "loser"]
        return len(paired) + 2 if len(paired) > 1 or "loser" in paired else 0

    def roles(self) -> Roles:
        found: dict[str, Any] = {
            "original": (*roles.ORIGINAL, "question", "instruction", "context", "article", "review"),
            "gold": ("gold_label", "known_label", "document_label", "Input.label"),
            "preferred": ("winner", "preference", "choice", "better", "chosen", "vote", "judgement",
                          "judgment", "verdict", "result", "outcome", "answer", "label"),
            "loser": (),
            "tied": ("winner_tie",),
            "reasons": ("reason", "why"),
        }  # fmt: skip
        for side in _SIDES:
            found[f"system_{side}"] = [*_headers(side, *_SYSTEMS), *_SIDES[side][2:], side]
            found[f"won_{side}"] = (f"winner_model_{side}", f"winner_{side}")
            found[f"guess_{side}"] = _headers(side, "guess", "source_guess", "who")
            found[f"human_{side}"] = _headers(side, "human", "type", "is_human", "source_type")
            if self.protocol.shows_words:
                found[f"words_{side}"] = _headers(side, "words", "explanation", "highlights")
            else:
                found[f"output_{side}"] = _headers(side, *_OUTPUTS)
        return found

    def prepare(self, table: AnswerTable) -> None:
        found = table.roles
        if self.options.votes not in (None, *VOTES):
            raise UserError(f"Votes name {' or '.join(VOTES)}, not {shown(self.options.votes)}.")
        self._a_won = self._take_chosen_and_rejected(table)
        self._has_ties = False
        if not found.keys() & {"preferred", "won_a"} and len(left := answer_columns(table)) == 1:
            found["preferred"] = left[0]
        if not table.has_header and not table.finder.chosen and len(table.headers) == 3:
            table.assume(dict(zip(("system_a", "system_b", "preferred"), table.headers, strict=True)))
        if "preferred" not in found and not {"won_a", "won_b"} <= found.keys() and not self._a_won:
            raise table.lacks("the side or system that was preferred", "preferred")
        if "gold" not in found and (
            labels := [h for h in table.headers if h.lower() == "label" and h != found.get("preferred")]
        ):
            found["gold"] = labels[0]
        self._by_outcome = "loser" in found and "system_a" not in found
        for pair in ("system", "guess", "output", "words"):
            if found.keys() & {f"{pair}_a", f"{pair}_b"}:
                table.require(f"{pair}_a", f"{pair}_b")
        has_sides = found.keys() & {"system_a", "human_a", "output_a", "words_a"}
        if not self._by_outcome and not has_sides and "system_a" not in table.finder.chosen:
            raise MissingColumnError(
                f"{table.lacks('the system that was shown as A', 'system_a')} If one column has both, "
                f"use {_split_example()}. To call them A and B, use {column_as('system_a', '')}",
                table,
            )
        is_known = self.models and self.models.items
        if not self._by_outcome and not found.keys() & {"system_a", "human_a"} and not is_known:
            names = "chosen and rejected" if self._a_won else "A and B, after their sides"
            self.summary.warnings.append(
                f"No columns name the systems, so they are called {names}. "
                f"Name them with {column_as('system_a')} and {column_as('system_b')}, "
                f"or with {_split_example()} if one column has both."
            )
        self._reasons = {
            header_key(name): each.value
            for each in self.protocol.reasons
            for name in (each.title, each.value)
        }
        self._reasons_seen: dict[str, None] = {}

    def _take_chosen_and_rejected(self, table: AnswerTable) -> bool:
        """Whether two columns hold the better and the worse output. They may also hold systems' names."""
        found, by_key = table.roles, {header_key(header): header for header in table.headers}
        chosen, rejected = by_key.get("chosen"), by_key.get("rejected")
        if not chosen or not rejected or found.get("preferred") != chosen:
            return False
        if found.keys() & {"system_a", "output_a", "words_a"} or found.get("loser", rejected) != rejected:
            return False
        sample = [record.values for record in islice(table, SAMPLE)]
        better, worse = ({as_text(row.get(header)) for row in sample} for header in (chosen, rejected))
        found.pop("excluded", None)
        if (
            better & worse
            and len(better | worse) <= len(sample)
            and not any(" " in each for each in better | worse)
        ):
            found["loser"] = rejected
            return False
        if "loser" in found and "original" not in found and not any(" " in each for each in better | worse):
            return False
        shows = "words" if self.protocol.shows_words else "output"
        for role in ("preferred", "loser"):
            found.pop(role, None)
        for side, word in (("a", "chosen"), ("b", "rejected")):
            found[f"{shows}_{side}"] = by_key[word]
            if names := [
                by_key[key] for stem in _SYSTEMS for key in (word + stem, stem + word) if key in by_key
            ]:
                found[f"system_{side}"] = names[0]
        return True

    def fill(self, row: Row, record: Record) -> bool:
        ticked = "preferred" not in self.table.roles
        said = "a" if self._a_won else _ticked(record) if ticked else record.name("preferred")
        said = "" if said in NO_VALUE else said
        if self._by_outcome:
            # Which side each was on is not known, so the names' order decides, which says nothing of merit.
            names = sorted([self.system(record, "preferred"), self.system(record, "loser")])
        else:
            names = [self._system(record, side) for side in _SIDES]
        sides = [
            self._side(row, record, side, name) for side, name in zip(_SIDES, names, strict=True) if name
        ]
        if len(sides) < 2 and row.purpose != Purpose.CHECK:
            if said and not self._by_outcome:
                raise self.blank(record, "system_b" if names[0] else "system_a", "it must name two systems")
            if said:
                raise StrayError(record, "it must name two systems", has_value=False)
            return False
        if self._a_won and _digest(sides[1]) < _digest(sides[0]):
            sides, said = sides[::-1], "b"  # Which side each was on is not known, and must not follow merit.
        if not self.table.is_ours:
            row.arrangement = SWAPPED if sides[1] < sides[0] else ""
        row.sides = tuple(reversed(sides) if row.arrangement else sides)
        row.gold = record.name("gold", limits.LABEL_CHARACTERS) or row.gold
        if not said:
            return False
        for role in ("guess_a", "guess_b") if "guess_a" in self.table.roles else ():
            if (guess := _GUESSES.get(record.name(role).lower())) is None:
                raise StrayError(record, f"{role} must be human or computer, not {shown(record.name(role))}")
            row.content[role] = guess
        row.content["preferred"] = said if ticked else self._preferred(record, said, names)
        reasons = (as_text(reason).strip()[:200] for reason in as_list(record.get("reasons"), record.place))
        named = [self._reasons.setdefault(header_key(reason), reason) for reason in reasons if reason]
        row.content["reasons"] = list(dict.fromkeys(named))
        self._reasons_seen |= dict.fromkeys(named)
        return True

    def _system(self, record: Record, side: str) -> str:
        if f"system_{side}" in self.table.roles:
            return self.system(record, f"system_{side}")
        if f"human_{side}" in self.table.roles:
            kind = record.name(f"human_{side}").lower()
            return "human" if kind in ("true", "yes", "1") or _GUESSES.get(kind) == "human" else "computer"
        return {"a": "chosen", "b": "rejected"}[side] if self._a_won else side.upper()

    def _side(self, row: Row, record: Record, side: str, system: str) -> Side:
        self.note_human(record, system, f"human_{side}")
        if not self.protocol.shows_words:
            return self.side(row, record, system, f"output_{side}")
        entries = as_list(record.get(f"words_{side}"), record.place)
        if self.corpus and f"words_{side}" not in self.table.roles:
            entries = self.stored_version(row, record, system).words
        return Side(
            system, None, tuple(dict.fromkeys(w for entry in entries for w in words_in(as_text(entry))))
        )

    def _preferred(self, record: Record, said: str, names: list[str]) -> str:
        if self.table.is_ours and said in ("a", "b", "tie"):
            return said
        key = header_key(said)
        by_name = [
            side for side, name in zip(_SIDES, names, strict=True) if name.casefold() == said.casefold()
        ]
        match = _SIDE_NAME.fullmatch(key) if not said.startswith("-") else None
        by_place = [side for side, words in _SIDES.items() if match and match[1] in words]
        by_name = by_name if len(by_name) == 1 else []
        votes = "systems" if self._by_outcome else self.options.votes
        if by_name and by_place and by_name != by_place and not votes:
            raise record.error(
                f"the preference {shown(said)} is the name of one system and the side of the other, so both "
                "readings fit. Say which it is with "
                + either(
                    command="--votes systems or --votes sides",
                    python='votes="systems" or votes="sides"',
                    form=option("votes"),
                )
            )
        if by_name and votes != "sides":
            return by_name[0]
        if by_place and votes != "systems":
            return by_place[0]
        if key in _TIES:
            return "tie"
        raise StrayError(
            record,
            f"the preference {shown(said)} is unclear. Write a, b, tie, "
            "or the name of one of the two systems",
        )

    def count(self, row: Row) -> None:
        self._has_ties = self._has_ties or row.content.get("preferred") == "tie"

    def describe(self, row: Row) -> None:
        shown_as = dict(zip(_SIDES, reversed(row.sides) if row.arrangement else row.sides, strict=False))
        side, wins = shown_as.get(row.content.get("preferred", "")), self.summary.shape.preferred
        name = side.system if side else "neither"
        wins[name] = wins.get(name, 0) + 1

    def people_among(self, systems: Collection[str], named: Collection[str]) -> set[str]:
        humans = super().people_among(systems, named)
        if not humans and "guess_a" in self.table.roles and not self.table.is_ours:
            self.summary.warnings.append(
                "Every system was taken as a computer. "
                f"Name those that are people with {option('human', keyword='humans')}."
            )
        return humans

    def finish(self) -> dict[str, Any]:
        if self._by_outcome or self._a_won:
            self.summary.notes.append(
                "The file does not say who was on which side, so side bias means nothing."
            )
        known = [reason.model_dump() for reason in self.protocol.reasons]
        new = [name for name in self._reasons_seen if name not in self.protocol.reason_names]
        what = f"different reasons (for free text, use {column_as('reasons', '')})"
        limits.enforce(len(new), 100, self.table.name, what)
        return {
            "ask_source": "guess_a" in self.table.roles and (self.protocol.ask_source or not self.adding),
            "allow_tie": self.protocol.allow_tie or self._has_ties,
            "reasons": [*known, *new],
        }


READER = CompareReader
