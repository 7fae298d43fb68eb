"""An answer is timed until its request arrived, however long it then waited."""

import contextlib
import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import httpx
import psycopg2

from crowdlens.serving import THREADS
from tests.support.studies import Participant, good_answer, reviews


@contextlib.contextmanager
def blocking_workers(site):
    if site.database_url:
        database, statement = psycopg2.connect(site.database_url), "LOCK annotation_participation"
    else:
        database, statement = sqlite3.connect(site.home / "db.sqlite3", timeout=60), "BEGIN IMMEDIATE"
    with contextlib.closing(database):
        database.cursor().execute(statement)
        yield


def test_only_the_workers_own_time_counts_and_all_of_it(installation):
    installation.import_corpus("reviews", reviews(8))
    key = installation.launch(slug="s", template="highlight", corpus="reviews")
    installation.serve("--processes", 1)
    with (
        httpx.Client(base_url=installation.url, timeout=60, trust_env=False) as http,
        ThreadPoolExecutor(THREADS + 2) as pool,
        contextlib.closing(HTTPConnection("127.0.0.1", installation.port, timeout=60)) as opened_early,
    ):
        slow, *workers = [Participant(key, f"w{number}", http).join() for number in range(THREADS + 3)]
        last = slow.next()
        opened_early.connect()  # as a browser does
        began = time.time()
        items = [worker.next() for worker in workers]
        with blocking_workers(installation):
            replies = pool.map(Participant.send, workers, items)
            time.sleep(3)
            until_released = time.time() - began
        assert {reply.status_code for reply in replies} == {201}
        headers = {"Authorization": f"Bearer {slow.token}", "Content-Type": "application/json"}
        path = f"/api/v1/worker/{last['assignment']}/answer/"
        opened_early.request("POST", path, json.dumps(good_answer(last)), headers)
        assert opened_early.getresponse().status == 201
    *waited, slowest = [
        each for (each,) in installation.sql("SELECT seconds FROM annotation_answer ORDER BY id")
    ]
    assert 0 < max(waited) < until_released - 1.5
    assert slowest >= until_released
