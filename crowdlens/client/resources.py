"""Corpora and studies. Keyword options go to the API as they are, and its schema lists them."""

import csv
import io
import json
import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import quote

from crowdlens.client.connection import Connection, CrowdlensError, warn
from crowdlens.client.frames import INDEX, as_frame, as_records, plain
from crowdlens.client.replies import Job, Status, Summary
from crowdlens.client.reports import Report

if TYPE_CHECKING:
    from pandas import DataFrame

# A data frame, rows, columns by name, or the path of a file.
Data: TypeAlias = "DataFrame | Iterable[Mapping[str, Any]] | Mapping[str, Any] | str | os.PathLike[str]"
Rows: TypeAlias = list[dict[str, Any]]

LARGEST_BODY = 5_000_000  # bytes of rows; more go as a file, which the server reads in pieces
FRAME_INDEX = "frame_index"  # in the metadata of a document that could not have its row's index as its id
TAKEN = "documents whose id is stored with another text"  # among what an import has skipped
NUMBERED_INSTEAD = (
    "The frame's index repeats, or names other texts in the corpus, so the rows were numbered instead, "
    "and are known again by their text. `corpus.documents()` has their ids."
)


class Client(Connection):
    """`url` and `token` default to CROWDLENS_URL, or else this machine, and to CROWDLENS_TOKEN."""

    def corpus(self, name: str) -> "Corpus":
        """One that exists, or that its first documents or outputs will make."""
        return Corpus(self, name)

    def study(self, slug: str) -> "Study":
        return Study(self, slug)

    def create_study(self, slug: str, template: str, corpus: "Corpus | str", **settings: Any) -> "Study":
        """Make a draft. `settings` are those of a study file."""
        name = corpus.name if isinstance(corpus, Corpus) else corpus
        self.post("studies/", slug=slug, template=template, corpus=name, **plain(settings))
        study = self.study(slug)
        warn(self.get(study.route + "forecast/")["warnings"])
        return study

    def import_answers(self, slug: str, data: Data, **options: Any) -> Summary:
        """Make a closed study of answers that were collected elsewhere."""
        return _run(self, "answers/import/", _sent(self, data) | {"study": slug} | options)

    def report_of(self, job: Job) -> Report:
        """The report that a finished job made, such as a plan."""
        route = f"jobs/{job['id']}/report/"
        return Report(self.get(route), lambda form: self.send("GET", route, params={"format": form}).text)


@dataclass(frozen=True)
class Corpus:
    client: Client
    name: str

    @property
    def route(self) -> str:
        return f"corpora/{quote(self.name, safe='')}/"

    def add_documents(self, data: Data, **options: Any) -> Summary:
        """With `text`, and perhaps `id` and `label`. Without ids, a frame's index names its rows."""
        if isinstance(data, str | os.PathLike):
            return self._fill("documents/import/", data, options)
        rows = as_records(data, index_names_rows=True)
        if INDEX not in rows[0]:
            return self._fill("documents/import/", rows, options)
        columns = dict(options.get("columns") or {})
        if len(rows[0]) == 2 and not columns and not options.get("fields"):
            columns["text"] = next(name for name in rows[0] if name != INDEX)
        options["columns"] = columns
        if columns.get("id") not in (None, "", INDEX):
            return self._fill("documents/import/", [_without_index(row) for row in rows], options)
        if columns.get("id") == "":
            return self._fill("documents/import/", _index_set_aside(rows), options)
        if not self._index_clashes(rows, options):
            return self._fill("documents/import/", rows, options)
        summary = self._fill("documents/import/", _index_set_aside(rows), options)
        if "id" not in summary["columns"]:
            warn([NUMBERED_INSTEAD])
        return summary

    def add_outputs(self, data: Data, **options: Any) -> Summary:
        """Systems' outputs, with `id`, `system`, `output` and perhaps `original`."""
        return self._fill("versions/import/", data, options)

    def add_labels(self, data: Data, **options: Any) -> Summary:
        """With `id` and `label`. Without ids, a frame's index names the documents."""
        if not isinstance(data, str | os.PathLike):
            data = as_records(data, index_names_rows=True)
            if INDEX in data[0] and not (options.get("columns") or {}).get("id"):
                self._require_index_as_ids(data, options)
        return _run(self.client, self.route + "labels/import/", _sent(self.client, data) | options)

    def add_explanations(self, name: str, data: Data, **options: Any) -> Summary:
        body = _sent(self.client, data) | {"name": name} | options
        return _run(self.client, self.route + "explanations/import/", body)

    def explain(self, name: str, **options: Any) -> Summary:
        """Train a classifier, and make its explanations the source `name`."""
        return _run(self.client, self.route + "explanations/train/", {"name": name} | options)

    def explain_from(self, name: str, study: "Study") -> Summary:
        """Make the kept answers of a highlight study the source `name`."""
        return _run(self.client, self.route + "explanations/from-study/", {"name": name, "study": study.slug})

    def documents(self) -> "DataFrame":
        return _table(self.client, self.route + "documents/export/")

    def _fill(self, route: str, data: Data, options: dict[str, Any]) -> Summary:
        """Import, into a new corpus if need be. A trial or a failure leaves no empty one behind."""
        body = _sent(self.client, data) | options
        if self._exists():
            return _run(self.client, self.route + route, body)
        self.client.post("corpora/", name=self.name)
        try:
            summary = _run(self.client, self.route + route, body)
        except CrowdlensError as error:
            if error.code in ("invalid", "job_failed"):
                self._delete_if_empty()
            raise
        self._delete_if_empty()
        return summary

    def _exists(self) -> bool:
        try:
            self.client.get(self.route)
        except CrowdlensError as error:
            if error.code != "not_found":
                raise
            return False
        return True

    def _index_clashes(self, rows: Rows, options: dict[str, Any]) -> bool:
        """Only the server knows which column is the text, and what masking and cutting make of it."""
        if len({row.get(INDEX) for row in rows}) < len(rows):
            return True
        if not self._exists():
            return False
        trial = self._trial("documents/import/", rows, options)
        return trial["columns"].get("id") == INDEX and TAKEN in trial["skipped"]

    def _require_index_as_ids(self, rows: Rows, options: dict[str, Any]) -> None:
        lines = _lines(self.client, self.route + "documents/export/")
        if not any(FRAME_INDEX in (json.loads(line).get("metadata") or {}) for line in lines):
            return
        if self._trial("labels/import/", rows, options)["columns"].get("id") == INDEX:
            raise CrowdlensError(
                f"Some documents of {self.name} do not have their frame's index as their id, so these labels "
                "could go to the wrong texts. Give a column `id`, with the ids in `corpus.documents()`."
            )

    def _trial(self, route: str, rows: Rows, options: dict[str, Any]) -> Summary:
        return _result(
            self.client, self.route + route, _sent(self.client, rows) | options | {"dry_run": True}
        )

    def _delete_if_empty(self) -> None:
        if not self.client.get(self.route)["documents"]:
            self.client.send("DELETE", self.route, params={"confirmation": self.name})


@dataclass(frozen=True)
class Study:
    client: Client
    slug: str

    @property
    def route(self) -> str:
        return f"studies/{quote(self.slug, safe='')}/"

    def launch(self, **options: Any) -> str:
        """Open a draft or resume a paused study, and give the link for workers."""
        self.client.post(self.route + "launch/", **plain(options))
        return self.client.get(self.route)["link"]

    def simulate(self, **options: Any) -> Summary:
        """Fill it with simulated answers. People can then no longer join it."""
        return _run(self.client, self.route + "simulate/", options)

    def status(self) -> Status:
        return self.client.get(self.route + "status/")

    def wait(self, every: float = 10, timeout: float | None = None) -> Status:
        """Until it is complete or closed. A pause, as when the budget is spent, is an error."""
        started = time.monotonic()
        with self.client.bar(f"Answers to {self.slug}") as bar:
            while True:
                status = self.status()
                bar.show(status["slots"]["filled"], sum(status["slots"].values()))
                if status["state"] == "closed" or (status["complete"] and status["state"] != "draft"):
                    return status
                if status["state"] != "open":
                    why = f"paused ({status['pause_reason']})" if status["pause_reason"] else status["state"]
                    raise CrowdlensError(f"{self.slug} gives out no items. Its state is {why}.", "unfinished")
                left = every if timeout is None else started + timeout - time.monotonic()
                if timeout is not None and left <= 0:
                    raise CrowdlensError(f"{self.slug} is not complete after {timeout:g} s.", "unfinished")
                time.sleep(min(every, left))

    def pause(self, reason: str = "") -> None:
        self.client.post(self.route + "pause/", reason=reason)

    def close(self, reason: str = "") -> None:
        self.client.post(self.route + "close/", reason=reason)

    def answers(self, *, everything: bool = False, texts: bool = True) -> "DataFrame":
        """Those that the results rest on. `everything` adds excluded ones, checks, models' and the rest."""
        frame = _table(self.client, self.route + "answers/export/", texts=texts)
        return frame if everything or frame.empty else frame[frame["kept"]].reset_index(drop=True)

    def report(self, **options: Any) -> Report:
        def fetch(form: str) -> str:
            reply = self.client.send("GET", self.route + "report/", params=options | {"format": form})
            while reply.status_code == 202:
                reply = self.client.send("GET", self.client.wait(reply.json())["download"] or "")
            return reply.text

        return Report(json.loads(fetch("json")), fetch)


def _without_index(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name != INDEX}


def _index_set_aside(rows: Rows) -> Rows:
    return [_without_index(row) | {FRAME_INDEX: row.get(INDEX)} for row in rows]


def _sent(client: Client, data: Data) -> dict[str, Any]:
    """The part of an import's body that holds or names the data."""
    if isinstance(data, str | os.PathLike):
        return {"upload": client.upload(data)}
    records = as_records(data)
    lines = "".join(json.dumps(record) + "\n" for record in records).encode()
    if len(lines) <= LARGEST_BODY:
        return {"records": records}
    return {"upload": client.send("POST", "uploads/", files={"file": ("records.jsonl", lines)}).json()["id"]}


def _run(client: Client, route: str, body: dict[str, Any]) -> Summary:
    summary = _result(client, route, body)
    warn(summary.get("warnings", []))
    return summary


def _result(client: Client, route: str, body: dict[str, Any]) -> Summary:
    # In ASCII, so that half a character reaches the server, which says where it is.
    content = json.dumps(plain(body)).encode()
    reply = client.send("POST", route, content=content, headers={"Content-Type": "application/json"})
    job = reply.json()
    if body.get("dry_run"):
        job["title"] += " (dry run)"
    return Summary(client.wait(job)["result"] or {})


def _lines(client: Client, route: str, **query: Any) -> list[bytes]:
    return client.send("GET", route, params=query | {"format": "jsonl"}).content.splitlines()


def _table(client: Client, route: str, **query: Any) -> "DataFrame":
    if lines := _lines(client, route, **query):
        return as_frame(map(json.loads, lines))
    # An empty file of JSON Lines names no columns.
    header = client.send("GET", route, params=query | {"format": "csv"}).content.decode("utf-8-sig")
    return as_frame([], next(csv.reader(io.StringIO(header))))
