"""Reading ratings that were collected elsewhere: a row for each score, or a column for each dimension."""

import re
import unicodedata
from collections import defaultdict
from itertools import islice
from typing import Any

from annotation.errors import ConflictError, UserError
from annotation.files import roles
from annotation.files.answer_tables import AnswerTable
from annotation.files.roles import Roles, header_key
from annotation.files.tables import MissingColumnError, Record
from annotation.files.values import as_number, as_text, as_truth, headers_listed, listed, shown
from annotation.files.writers import EXPORT_COLUMN
from annotation.kinds.rate import file_scales as scales
from annotation.kinds.rate.metrics import MetricColumns, ModelScores, model_score
from annotation.kinds.rate.protocol import RateProtocol
from annotation.kinds.rate.scales import Dimension, check_dimensions, find_dimension
from annotation.models import Purpose
from annotation.protocol.base import Content
from annotation.protocol.exporting import FIRST, LAST
from annotation.protocol.reading.answer_rows import OWN_SCALE, Row, StrayError, is_missing
from annotation.protocol.reading.reader import COMMON_ROLES, Reader
from annotation.wording import column_as, either, option

UNNAMED_SYSTEM = "output"
_OTHER_ROLES = set(map(header_key, [*COMMON_ROLES, "system", "original", "output", "human", "dimension"]))
# Forms export a point with its words, as in "5 - Very well" or "Very well (5)".
_WORDED = re.compile(r"([+−-]?\d+)\s*[-–—:=.()]\s*[^\W\d]\D*|\D+\(([+−-]?\d+)\)")


def _is_score(cell: Any) -> bool:
    return as_number(cell) is not None or bool(_WORDED.fullmatch(as_text(cell).strip()))


class RateReader(Reader[RateProtocol]):
    value = "score"
    text_role = "original"
    shows_versions = True
    takes = ("dimensions", "scale", "metrics")
    of_output = shown = ("system", "output")

    def adapt_protocol(self) -> None:
        # A file has a row for each output, however they were shown.
        self.protocol = self.protocol.model_copy(update={"together": False})
        names, scale, known = self.options.dimensions, self.options.scale, self.protocol.dimensions
        if (not names and not scale) or self._is_judging:
            return
        if "dimensions" in self.stated:
            raise UserError(
                f"The study file has dimensions, so leave out {option('dimensions')} and {option('scale')}."
            )
        chosen = scales.chosen_dimensions(known, names, scale)
        if taken := [each.name for each in chosen if header_key(each.name) in _OTHER_ROLES]:
            raise UserError(
                f"A dimension cannot be called {shown(taken[0])}, which is a column's role. Give it another "
                f"name, and its column with {column_as('NAME', taken[0])}."
            )
        if self.adding:
            for each in chosen:
                stored = find_dimension(known, each.name)
                if not stored or (
                    stored.scale and each.scale and not scales.same_range(stored.scale, each.scale)
                ):
                    raise ConflictError(
                        f"{self.protocol.slug} has no {each.name} on this scale. Choose another slug."
                    )
            return
        try:
            self.protocol = self.protocol.model_copy(update={"dimensions": check_dimensions(chosen)})
        except ValueError as error:
            raise UserError(f"In {option('dimensions')}, {error}.") from error

    @property
    def _is_judging(self) -> bool:
        """Whether these are models' scores for a study that has its scales already."""
        return bool(self.models and self.models.items)

    def fit(self) -> int:
        cells = [record.get(role) for record in islice(self.table, 20) for role in ("score", *self._names)]
        has_numbers = any(map(_is_score, cells))
        scored = has_numbers or (not any(cells) and self._numeric_columns())
        rated = header_key(self.table.roles.get(self._names[0], "")).startswith(("score", "rating"))
        telling = self.table.roles.keys() & {"system", "output", "dimension", "score"}
        return len(telling) + 1 + rated if scored else 0

    def _numeric_columns(self) -> list[str]:
        """Those without a role that may hold scores."""
        records = list(islice(self.table, 200))
        found = []
        for header in self.table.headers:
            cells = [each.values.get(header) for each in records if not is_missing(each.values.get(header))]
            free = header not in self.table.roles.values() and not header_key(header).endswith(("id", "idx"))
            free = free and not (self.table.is_ours and header in (*FIRST, *LAST, EXPORT_COLUMN))
            if free and cells and all(map(_is_score, cells)) and not self.table.origin.is_bookkeeping(header):
                found.append(header)
        return found

    def _dimensions(self) -> dict[str, Dimension]:
        variants = (self.protocol, *map(self.protocol.under, self.protocol.condition_names))
        return {each.name: each for variant in variants for each in variant.dimensions if each.scale}

    def roles(self) -> Roles:
        scored = {
            name: [
                form
                for known in (name, *each.aliases)
                for form in (known, f"{known}_score", f"{known}_rating")
            ]
            for name, each in self._dimensions().items()
        }
        self.answered = ("score", *scored)
        return {
            "system": roles.SYSTEM,
            "original": roles.ORIGINAL,
            "output": roles.OUTPUT,
            "human": ("is_human",),
            "dimension": (
                "aspect",
                "criterion",
                "criteria",
                "metric",
                "scale",
                "question",
                "variable",
                "category",
            ),
            "score": ("rating", "value", "response", "answer", "judgement", "judgment", "label", "grade"),
        } | scored

    def prepare(self, table: AnswerTable) -> None:
        self._names = names = list(self._dimensions())
        self._unknown: dict[str, None] = {}
        self._has_pairs = False
        self._spreads: dict[str, scales.Spread] = defaultdict(scales.Spread)
        if "system" in table.roles and not any(record.get("system") is not None for record in table):
            del table.roles["system"]
        self._variants = {
            name: self.protocol.under(name).dimensions for name in self.protocol.condition_names
        }
        if (
            "score" not in table.roles
            and "dimension" in table.roles
            and table.roles.get("output", "").lower() == "response"
        ):
            table.roles["score"] = table.roles.pop("output")
        self._metrics = MetricColumns(self.options.metrics, table, list(self._dimensions().values()))
        self._programs = ModelScores(self._dimensions(), self.options)
        if self.models and self._is_judging:
            self._programs.choose_columns(table)
        self._long = {"dimension", "score"} <= table.roles.keys() and "score" not in names
        if not self._long:
            self._require_dimensions(table, names)
        if self._is_judging and not table.is_ours:
            self.summary.notes += self._programs.find_metrics(
                (self._model_of(each), self._cells(each)) for each in table
            )

    def _model_of(self, record: Record) -> str:
        return "" if self.models and self.models.name else record.name("worker", 200)

    def _cells(self, record: Record) -> dict[str, Any]:
        if self._long:
            return {record.name("dimension"): record.get("score")}
        return {name: record.get(name) for name in self._names if name in self.table.roles}

    def _require_dimensions(self, table: AnswerTable, names: list[str]) -> None:
        if len(names) == 1 and names[0] not in table.roles and "score" in table.roles:
            table.roles[names[0]] = table.roles.pop("score")
        for role in {"dimension", "score"} - set(names):
            table.roles.pop(role, None)
        if not table.roles.keys() & set(names) and not (self._is_judging and self.options.metrics):
            what = f"any dimension ({', '.join(names)}), nor columns for a dimension and its score"
            named = [
                header for header in self._numeric_columns() if re.fullmatch(r"(?:[^\W\d]|[ -])+", header)
            ]
            likely = named[:12] or ["A", "B"]
            if self._is_judging:
                metrics = option("metrics", self._numeric_columns()[:12] or ["A", "B"])
                raise MissingColumnError(
                    f"{table.lacks(what, names[0])} For a metric in each column, use {metrics}.", table
                )
            raise MissingColumnError(
                f"{table.lacks(what, names[0])} For dimensions of your own, use "
                f"{option('dimensions', likely)} with {option('scale', 'MIN..MAX')}, "
                f"or {option('study-file')}.",
                table,
            )

    def fill(self, row: Row, record: Record) -> bool:
        dimensions = self._variants.get(row.condition, self.protocol.dimensions)
        cells = self._cells(record)
        if "" in cells:
            raise self.blank(record, "dimension", "it has no dimension")
        by_model = row.purpose == Purpose.MODEL
        marked = self.table.is_ours and as_truth(row.metadata.pop(OWN_SCALE, None))
        own_scale = bool(by_model and (marked or self._model_of(record) in self._programs.metrics))
        if self.table.is_ours:
            self._require_all_known(record, cells)
        scores = {}
        for name, cell in cells.items():
            dimension = find_dimension(dimensions, unicodedata.normalize("NFKC", name).strip(".:"))
            if dimension is None or dimension.scale is None:
                if not is_missing(cell):
                    self._unknown[name] = None
                continue
            if is_missing(cell) and dimension.scale.read(as_text(cell)) is None:
                self.summary.skipped["empty scores"] += not self._long and not self.table.is_ours
                continue
            if dimension.scale.read(cell) is None and (worded := _WORDED.fullmatch(as_text(cell).strip())):
                cell = worded[1] or worded[2]
            try:
                scores[dimension.name] = (
                    model_score(dimension, cell, own_scale) if by_model else dimension.read(cell)
                )
            except UserError as error:
                raise StrayError(record, f"{error}{self._scale_advice(cell)}") from error
        row.content = {"scores": scores, OWN_SCALE: True} if own_scale else {"scores": scores}
        row.metrics = self._metrics.read(record)
        for header in self._metrics.headers:
            row.metadata.pop(header, None)
        if row.purpose != Purpose.PROBE:
            system = self.system(record, "system")
            if (
                (scores or row.metrics)
                and not system
                and "system" in self.table.roles
                and not self.table.is_ours
            ):
                raise self.blank(record, "system", "it names no system")
            row.sides = (self.side(row, record, system or UNNAMED_SYSTEM, "output"),)
            self.note_human(record, row.sides[0].system, "human")
        return bool(scores)

    def _scale_advice(self, cell: Any) -> str:
        if self._is_judging and as_number(cell) is not None:
            return f". If the model had another scale, give it with {option('scale', 'MIN..MAX')}"
        if as_number(cell) is None or self.adding or self.options.scale or "dimensions" in self.stated:
            return ""
        return f". If raters had another scale, give it with {option('scale', 'MIN..MAX')}"

    def _require_all_known(self, record: Record, cells: dict[str, Any]) -> None:
        """An export of a study with its own dimensions would lose their scores."""
        known = {header_key(name) for name in cells}
        if unknown := [name for name in self.table.score_names if header_key(name) not in known]:
            raise record.error(
                f"the template has no dimension {listed(unknown)}. Name the study's file with "
                f"{option('study-file')}, or use {option('dimensions')} and {option('scale')}"
            )

    def as_part(self, content: Content, place: int, size: int) -> Content | None:
        rest = {name: value for name, value in content.items() if name != "scores"}
        return rest | {"ratings": [content["scores"] if each == place else {} for each in range(size)]}

    def merge(self, content: Content, more: Content) -> Content | None:
        if "ratings" in content:
            pairs = zip(content["ratings"], more["ratings"], strict=True)
            parts = [self.merge({"scores": one}, {"scores": other}) for one, other in pairs]
            if None in parts or content.get(OWN_SCALE) != more.get(OWN_SCALE):
                return None
            return content | {"ratings": [part["scores"] for part in parts if part]}
        scores, added = content["scores"], more["scores"]
        differs = any(scores.get(name, score) != score for name, score in added.items())
        if differs or content.get(OWN_SCALE) != more.get(OWN_SCALE):
            return None
        return content | {"scores": scores | added}

    def override(self, dropped: Content, kept: Content) -> Content:
        return kept | {"scores": dropped["scores"] | kept["scores"]}

    def has_parts(self, table: AnswerTable) -> bool:
        return self._long

    def count(self, row: Row) -> None:
        dimensions = self._variants.get(row.condition, self.protocol.dimensions)
        # Only people's scores say what their scale was.
        by_metric = row.content.get(OWN_SCALE)
        for each in () if by_metric and not self._is_judging else dimensions:
            if each.scale and (score := row.content.get("scores", {}).get(each.name)) is not None:
                self._spreads[each.name].add(float(score) if by_metric else each.scale.number(score))
        self._has_pairs = self._has_pairs or any(row.text and side.text for side in row.sides)

    def finish(self) -> dict[str, Any]:
        rated = dict(self._spreads)
        self.summary.shape.scores = {name: [each.low, each.high] for name, each in rated.items()}
        if "system" not in self.table.roles and not self._is_judging:
            self._say_there_is_one_system()
        if self._unknown:
            message = (
                f"{self.table.name} has scores for {listed(self._unknown)}, but the study takes "
                f"{', '.join(self._names)}. Name the dimensions with {option('dimensions')}, "
                f"or use {option('study-file')}."
            )
            if not rated:
                raise UserError(message)
            self.summary.warnings.append(f"{message} Those scores were left out.")
        if self._is_judging:
            return {}
        if absent := [name for name, each in self._dimensions().items() if each.asked and name not in rated]:
            if self.options.dimensions and not self.adding:
                raise UserError(
                    f"{self.table.name} has no scores for {listed(absent)}, "
                    f"which {option('dimensions')} names. "
                    f"Its columns are {headers_listed(self.table.headers)}."
                )
            self.summary.notes.append(f"The file has no scores for: {', '.join(absent)}.")
        expects = any(each.no_change is not None for each in self.protocol.dimensions)
        if expects and not self._has_pairs:
            self.summary.notes.append(
                "Without both the original and the output, no-change pairs cannot be found."
            )
        return self._settled_scales() | ({"together": False} if "together" in self.stated else {})

    def _say_there_is_one_system(self) -> None:
        found = self.table.roles
        name_it = either(command="--column system=", python=column_as("system"), form=column_as("system"))
        message = f"No column was read as the system, so all ratings are of one. Name it with {name_it}"
        if "condition" in found:
            self.summary.warnings.append(
                f"{message}{found['condition']}, if the conditions are what was compared."
            )
        elif self.unused:
            self.summary.notes.append(f"{message}HEADER.")

    def _settled_scales(self) -> dict[str, Any]:
        dimensions, entries = self.protocol.dimensions, map(scales.split_entry, self.options.dimensions)
        scaled = [find_dimension(dimensions, name) for name, scale in entries if scale]
        given = list(dimensions) if self.options.scale else scaled
        for name, dimension in self._dimensions().items():
            if dimension not in given and "dimensions" not in self.stated:
                scales.refuse_sliver(dimension, self._spreads[name])
        if self.adding or not (self.options.dimensions or self.options.scale):
            return {}
        # Dimensions on one range were asked alike, so a half point on any makes sliders of them all.
        fractional = [each.scale for each in dimensions if not self._spreads[each.name].whole]
        settled = [
            scales.as_points(each) if each in given and each.scale not in fractional else each
            for each in dimensions
        ]
        return {"dimensions": [each.model_dump(mode="json") for each in settled]}


READER = RateReader
