"""What a row says about the occasion of its answer: when it was given, and whether it was accepted."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import Any

from annotation.errors import UserError
from annotation.files import limits, times
from annotation.files.answer_tables import AnswerTable
from annotation.files.roles import Roles, header_key
from annotation.files.tables import SAMPLE, Record
from annotation.files.values import as_number, as_text, as_truth, listed, shown
from annotation.models import Answer, Purpose, Verdict
from annotation.protocol.arrangements import SWAPPED
from annotation.protocol.reading.answer_rows import Row, is_missing
from annotation.protocol.reading.summary import Summary
from annotation.wording import either, option

ROLES: Roles = {
    "seconds": ("WorkTimeInSeconds", "duration", "duration_seconds", "time_taken", "time_spent", "lead_time"),
    "submitted_at": ("SubmitTime", "submitted", "timestamp", "completed_at"),
    "status": ("AssignmentStatus", "submission_status"),
    "excluded": ("tainted", "rejected", "is_rejected", "was_cancelled", "ignored", "exclude", "discarded"),
}
_REFUSED = {"rejected", "reject", "excluded", "returned", "timedout", "ignored", "cancelled", "canceled",
            "discarded", "screenedout", "expired", "abandoned", "withdrawn", "skipped"}  # fmt: skip
_ACCEPTED = {"approved", "accepted", "accept", "submitted", "awaitingreview", "pending", "complete",
             "completed", "done", "finished", "kept", "ok", "valid", "partiallyapproved"}  # fmt: skip
_STARTS = ("AcceptTime", "_started_at")
# Read from our own exports only: elsewhere these names may mean anything.
_OURS = {"study", "template", "batch", "document", "recruiter", "kept", "purpose", "flagged", "verdicts",
         "simulated", "started_at", "hidden_seconds", "item_detail", "metadata", "questions", "swapped",
         "preferred_system", "resolved_label", "resolution", "wording", "text_parts"}  # fmt: skip


class Occasions:
    def __init__(self, table: AnswerTable, dates: str | None) -> None:
        if dates not in (None, *times.DATE_ORDERS):
            raise UserError(f"Dates are {' or '.join(times.DATE_ORDERS)}, not {shown(dates)}.")
        self._table, self._order = table, dates or table.origin.date_order
        self._unread, self._unordered, self._unknown = Counter[str](), Counter[str](), Counter[str]()
        self.simulated = False
        sample = list(islice(table, SAMPLE))
        if not self._order and any(times.needs_order(record.get("submitted_at")) for record in sample):
            self._order = times.date_order(record.get("submitted_at") for record in table)
        marks = [record.get("excluded") for record in sample]
        if "excluded" not in table.finder.chosen and not all(
            is_missing(m) or as_truth(m) is not None for m in marks
        ):
            del table.roles["excluded"]  # It holds something else, such as the text that was rejected.

    def fill(self, row: Row, record: Record) -> None:
        self._times(row, record)
        if self._table.is_ours:
            self._ours(row, record)
        else:
            self._status(row, record)

    def report(self, summary: Summary) -> None:
        for header, count in self._unordered.items():
            summary.warnings.append(
                f"Dates in {shown(header)} that fit both with the day and with the month first, "
                "and were left "
                f"empty: {count:,}. Say which with "
                + either(
                    command="--dates day-first or --dates month-first.",
                    python='dates="day-first" or dates="month-first".',
                    form=f"{option('dates')}.",
                )
            )
        for header, count in self._unread.items():
            summary.warnings.append(
                f"Values of {shown(header)} that are not a time, and were kept as metadata only: {count:,}. "
                "Write dates as 2024-03-14 10:00, and seconds as 1400.5."
            )
        if self._unknown:
            summary.warnings.append(
                f"Answers with a status that is not understood, which were kept: {self._unknown.total():,} "
                f"({listed(self._unknown)}). To exclude them: "
                f"{option('map', f'status:{next(iter(self._unknown))}=rejected', quoted=True)}."
            )

    def _times(self, row: Row, record: Record) -> None:
        row.seconds = _as_seconds(record.get("seconds"))
        row.submitted_at = times.as_time(record.get("submitted_at"), self._order)
        for role, read in (("seconds", row.seconds), ("submitted_at", row.submitted_at)):
            if read is None and not is_missing(cell := record.get(role)):
                header = self._table.written(self._table.roles[role])
                row.metadata[header] = cell
                is_date = not self._order and times.needs_order(cell)
                (self._unordered if is_date else self._unread)[header] += 1
        if start := next((row.metadata[name] for name in _STARTS if name in row.metadata), None):
            row.started_at = times.as_time(start, self._order)

    def _status(self, row: Row, record: Record) -> None:
        status, reason = record.name("status"), ""
        if status:
            row.metadata[self._table.written(self._table.roles["status"])] = status
            if header_key(status) in _REFUSED:
                reason = as_text(row.metadata.get("RequesterFeedback")) or f"{status} in the imported file."
            elif header_key(status) not in _ACCEPTED and not is_missing(status):
                self._unknown[status] += 1
        if as_truth(record.get("excluded")):
            reason = reason or f"Marked as {self._table.roles['excluded']} in the imported file."
        if reason:
            row.status = Answer.Status.EXCLUDED
            row.verdicts = [{"rule": Verdict.REVIEWER, "action": Verdict.Action.EXCLUDE, "reason": reason}]

    def _ours(self, row: Row, record: Record) -> None:
        def choice(name: str, value: str, options: list[str]) -> str:
            if value not in options:
                raise record.error(f"the {name} {shown(value)} is not one of {', '.join(options)}")
            return value

        values = record.values
        row.status = choice("status", record.name("status") or "kept", Answer.Status.values)
        purpose = choice("purpose", as_text(values.get("purpose")) or "work", Purpose.values)
        row.purpose = Purpose.IMPORT if purpose == Purpose.WORK else purpose
        row.document = as_text(values.get("document"))[: limits.ID_CHARACTERS]
        row.recruiter, row.batch = as_text(values.get("recruiter")), as_text(values.get("batch"))
        row.flagged = bool(as_truth(values.get("flagged")))
        row.arrangement = SWAPPED if as_truth(values.get("swapped")) else ""
        row.hidden_seconds, row.started_at = (
            _as_seconds(values.get("hidden_seconds")),
            times.as_time(values.get("started_at")),
        )
        wording = as_number(values.get("wording"))
        row.wording = wording if isinstance(wording, int) and 0 < wording < 2**31 else None
        self.simulated = self.simulated or bool(as_truth(values.get("simulated")))
        row.item_fields = {"detail": _mapping(record.own("item_detail"))}
        row.shared = row.shared or as_text(row.item_fields["detail"].get("document"))[: limits.ID_CHARACTERS]
        row.item_fields |= {
            name: as_text(values.get(name))[:most]
            for name, most in (("resolved_label", 200), ("resolution", 10))
        }
        added = {
            h: cell for h, cell in row.metadata.items() if h not in _OURS and not h.startswith("question_")
        }
        row.metadata = _mapping(record.own("metadata")) | added
        verdicts = record.own("verdicts")
        for verdict in map(_mapping, verdicts if isinstance(verdicts, list) else []):
            row.verdicts.append(
                {
                    "rule": as_text(verdict.get("rule"))[:40],
                    "action": choice("action", as_text(verdict.get("action")), Verdict.Action.values),
                    "reason": as_text(verdict.get("reason")),
                    "evidence": _mapping(verdict.get("evidence")),
                }
            )


def _as_seconds(cell: Any) -> float | None:
    number = as_number(cell)
    return number if number is not None and number >= 0 else None


def _mapping(value: Any) -> dict[str, Any]:
    return dict(value) if isinstance(value, Mapping) else {}
