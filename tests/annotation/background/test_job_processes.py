"""A laptop's jobs, which run beside its server."""

import sqlite3
from contextlib import closing

import httpx
import psutil
import pytest
from filelock import FileLock

from tests.support.servers import wait_until
from tests.support.studies import reviews

pytestmark = pytest.mark.slow


def job_processes(server):
    children = psutil.Process(server.pid).children()
    return [each for each in children if "--multiprocessing-fork" in each.cmdline()]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_job_that_is_killed_spares_the_server_and_a_server_that_is_killed_ends_its_jobs(laptop):
    token = laptop.run("token", "create", "ada", "--new-user", "--administrator").stdout.strip()
    server = laptop.serve()
    api = httpx.Client(
        base_url=f"{laptop.url}/api/v1/", headers={"Authorization": f"Bearer {token}"}, trust_env=False
    )
    another_import = FileLock(laptop.home / "db.sqlite3-unfinished.lock")

    def start_import(corpus):
        file = "".join(f"{each['text']}\t{each['label']}\n" for each in reviews(4))
        upload = api.post("uploads/", files={"file": ("texts.tsv", f"text\tlabel\n{file}")}).json()["id"]
        api.post("corpora/", json={"name": corpus}).raise_for_status()
        job = api.post(f"corpora/{corpus}/documents/import/", json={"upload": upload}).json()
        wait_until(lambda: api.get(job["url"]).json()["state"] == "running", "the job to start")
        return job["url"]

    with closing(api):
        with another_import:
            job = start_import("first")
            [process] = job_processes(server)
            process.kill()
            wait_until(lambda: "ended with code -9" in server.output(), "the server to notice")
        with closing(sqlite3.connect(laptop.home / "db.sqlite3", timeout=60)) as database, database:
            database.execute("UPDATE annotation_job SET due_at = '2000-01-01'")  # its 30 s of silence
        wait_until(lambda: api.get(job).json()["state"] == "done", "the second attempt")
        assert laptop.sql("SELECT COUNT(*) FROM annotation_document") == [(4,)]

        [process] = job_processes(server)
        with another_import:
            start_import("second")
            assert job_processes(server) == [process]
            server.popen.kill()  # and not its whole group
            wait_until(lambda: has_ended(process), "the job's process to end")
