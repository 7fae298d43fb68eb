"""`python -m benchmarks.cycle_cost sqlite|postgresql [OTHER_CHECKOUT ...]`: the server's CPU for one cycle.

Each checkout is served at the same time, and they take turns, so that all meet the same machine.
"""

import argparse
import contextlib
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.driver import Worker, documents
from benchmarks.speed import WORKERS, cpu_seconds
from tests.support.installation import ROOT, Installation
from tests.support.servers import Postgres, Redis, wait_until

WAYS = {"the next item comes with the reply": True, "two requests": False}


class Served:
    def __init__(self, stack: contextlib.ExitStack, checkout: Path, postgres: bool, items: int) -> None:
        self.name, self.services, urls = str(checkout), {}, []
        if postgres:
            database, broker = stack.enter_context(Postgres(flags=[])), stack.enter_context(Redis())
            urls = [f"{database.url}/postgres", broker.url]
            self.services = {"PostgreSQL": database.process.pid, "Redis": broker.process.pid}
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        self.site = site = stack.enter_context(Installation(folder, *urls, checkout=checkout))
        site.import_corpus("texts", documents(items))
        key = site.launch(slug="s", template="highlight", corpus="texts", pay={"reward_cents": 5})
        self.services["web"] = site.serve().pid
        if postgres:
            self.services["Celery"] = site.celery().pid
        self.workers = [Worker(site.port, key, f"worker-{number}") for number in range(WORKERS)]

    def spend(self, each: int, use_next: bool) -> dict[str, float]:
        """The CPU seconds of each service while every worker does `each` cycles, verdicts included."""

        def work(worker: Worker) -> None:
            worker.connection.close()  # the server may have hung up since the last turn
            for _ in range(each):
                worker.cycle(use_next)

        before = {name: cpu_seconds(pid) for name, pid in self.services.items()}
        with ThreadPoolExecutor(WORKERS) as pool:
            list(pool.map(work, self.workers))
        time.sleep(2)  # Each look opens a connection, which costs PostgreSQL as much as a cycle.
        wait_until(
            lambda: not self.site.sql("SELECT 1 FROM annotation_answer WHERE NOT judged LIMIT 1"), "verdicts"
        )
        return {name: cpu_seconds(pid) - before[name] for name, pid in self.services.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    parser.add_argument("others", nargs="*", type=Path, metavar="OTHER_CHECKOUT")
    parser.add_argument("--cycles", type=int, default=40, help="of each worker in a turn")
    parser.add_argument("--turns", type=int, default=6)
    options = parser.parse_args()
    cycles = WORKERS * options.cycles * options.turns
    with contextlib.ExitStack() as stack:
        postgres = options.database == "postgresql"
        sites = [Served(stack, each, postgres, max(2000, cycles)) for each in (*options.others, ROOT)]
        for site in sites:
            site.spend(6, use_next=True)
        for way, use_next in WAYS.items():
            turns = [[site.spend(options.cycles, use_next) for site in sites] for _ in range(options.turns)]
            print(f"{options.database}, {way}, {cycles:,} cycles")
            first = 0.0
            for site, spent in zip(sites, zip(*turns, strict=True), strict=True):
                costs = {name: 1000 * sum(turn[name] for turn in spent) / cycles for name in site.services}
                total = sum(costs.values())
                first = first or total
                parts = ", ".join(f"{name} {cost:.2f}" for name, cost in costs.items())
                print(f"  {total:5.2f} ms {total / first:4.0%}  {site.name} ({parts})", flush=True)


if __name__ == "__main__":
    main()
