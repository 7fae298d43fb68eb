"""`python -m benchmarks.write_lock [--times 10] [--checkout FOLDER]`: how long workers wait on SQLite.

Eight workers answer twice a second each while one big thing after another is done to their installation, by
command and then as a job of the server. A probe asks for the write lock every 5 ms.
"""

import argparse
import csv
import json
import random
import signal
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx

from benchmarks.driver import Worker, documents
from tests.support.installation import ROOT, Installation

WORKERS, PAUSE_SECONDS = 8, 0.5
ANSWERS, DOCUMENTS = 40_000, 5_000


class Watch:
    def __init__(self, site: Installation, key: str) -> None:
        self.database = site.home / "db.sqlite3"
        self.workers = [Worker(site.port, key, f"worker-{number}") for number in range(WORKERS)]
        print(f"  {'':<44}{'took':>8}{'lock held':>12}{'slowest answer':>16}{'answers':>9}")

    def during(self, what: str, action: Callable[..., Any], *arguments: Any, **options: Any) -> None:
        over, began = threading.Event(), time.perf_counter()
        with ThreadPoolExecutor(WORKERS + 1) as pool:
            held = pool.submit(self._longest_hold, over)
            working = [pool.submit(self._work, worker, over) for worker in self.workers]
            try:
                action(*arguments, **options)
            finally:
                over.set()
            took, times = time.perf_counter() - began, [each for one in working for each in one.result()]
        figures = f"{took:>6.1f} s{held.result():>10.2f} s{max(times):>14.2f} s{len(times):>9}"
        print(f"  {what:<44}{figures}", flush=True)

    def _work(self, worker: Worker, over: threading.Event) -> list[float]:
        times = [worker.cycle()]
        while not over.wait(random.uniform(0, 2 * PAUSE_SECONDS)):
            times.append(worker.cycle())
        return times

    def _longest_hold(self, over: threading.Event) -> float:
        longest, last_free = 0.0, time.perf_counter()
        with closing(sqlite3.connect(self.database, timeout=0, isolation_level=None)) as database:
            while not over.wait(0.005):
                try:
                    database.executescript("BEGIN IMMEDIATE; ROLLBACK")
                    last_free = time.perf_counter()
                except sqlite3.OperationalError:
                    longest = max(longest, time.perf_counter() - last_free)
        return longest


def votes(count: int) -> Iterator[list[Any]]:
    rng = random.Random(1)
    for number in range(count):
        item, worker = number // 4, (number // 4 * 7 + number % 4) % 200
        yield [
            item,
            f"Text number {item}.",
            f"w{worker}",
            rng.choice(["a", "ab"[item % 2]]),
            rng.randint(4, 40),
        ]


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
    return path


def by_command(site: Installation, watch: Watch, files: dict[str, Path]) -> None:
    def run(what: str, *command: Any) -> None:
        watch.during(what, site.run, *command)

    answers = ["answers", "import", "votes", files["answers"], "--template", "label", "--quality", "default"]
    run("Importing answers, a dry run", *answers, "--dry-run")
    run("Importing answers, and judging them", *answers)
    run("Judging them again", "study", "review", "votes")
    run("Importing documents", "corpus", "import", "big", files["documents"])
    run("Importing their labels", "corpus", "label", "big", files["labels"])
    run("Importing two outputs for each", "versions", "import", "big", files["outputs"])
    (site.folder / "big.yaml").write_text(
        json.dumps({"slug": "big", "template": "rate-asset", "corpus": "big"})
    )
    site.run("study", "create", "big.yaml")
    run("Launching a study of those", "study", "launch", "big")
    run("Backing up", "backup", site.folder / "backup.zip")
    run("Deleting the study of the answers", "study", "delete", "votes", "--confirm", "votes")
    run("Deleting the launched study", "study", "delete", "big")
    run("Deleting its corpus", "corpus", "delete", "big", "--confirm", "big")


def as_jobs(site: Installation, watch: Watch, files: dict[str, Path]) -> None:
    token = site.run("token", "create", "ada", "--new-user", "--administrator").stdout.split()[-1]
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=f"{site.url}/api/v1/", headers=headers, timeout=600, trust_env=False) as api:

        def job(method: str, route: str, file: Path | None = None, **body: Any) -> None:
            if file:
                with file.open("rb") as content:
                    body["upload"] = api.post("uploads/", files={"file": content}).json()["id"]
            state = api.request(method, route, json=body).raise_for_status().json()
            while state.get("state") in ("pending", "running"):
                time.sleep(0.5)
                state = api.get(state["url"]).json()
            if state.get("state") == "failed":
                raise SystemExit(state["error"])

        again = {"study": "again", "template": "label"}
        watch.during(
            "Job: uploading and importing answers", job, "POST", "answers/import/", files["answers"], **again
        )
        watch.during("Job: their report", job, "GET", "studies/again/report/")
        watch.during("Job: their bundle", job, "POST", "studies/again/bundle/")
        watch.during(
            "Job: training on the documents", job, "POST", "corpora/texts/explanations/train/", name="nb"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--times", type=float, default=1, help=f"{ANSWERS:,} answers and {DOCUMENTS:,} documents"
    )
    parser.add_argument("--checkout", type=Path, default=ROOT, help="another version of Crowdlens to measure")
    parser.add_argument("--only", choices=["commands", "jobs"])
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped too
    answers, count = round(ANSWERS * options.times), round(DOCUMENTS * options.times)
    with tempfile.TemporaryDirectory() as name, Installation(name, checkout=options.checkout) as site:
        folder, ids = Path(name), [f"d{number}" for number in range(count)]
        outputs = ([each, system, f"What {system} made of {each}."] for each in ids for system in "ab")
        files = {
            "answers": write_csv(
                folder / "a.csv", ["item", "text", "worker", "label", "seconds"], votes(answers)
            ),
            "documents": write_csv(
                folder / "d.csv", ["id", "text", "label"], map(dict.values, documents(count))
            ),
            "labels": write_csv(folder / "l.csv", ["id", "label"], ([each, "other"] for each in ids)),
            "outputs": write_csv(folder / "o.csv", ["id", "system", "output"], outputs),
        }
        site.run("corpus", "import", "texts", files["documents"])
        key = site.launch(slug="live", template="highlight", corpus="texts", pay={"reward_cents": 5})
        site.serve()
        print(f"{answers:,} answers, {count:,} documents of 4 kB")
        watch = Watch(site, key)
        watch.during("Nothing", time.sleep, 3)
        if options.only != "jobs":
            by_command(site, watch, files)
        if options.only != "commands":
            as_jobs(site, watch, files)


if __name__ == "__main__":
    main()
