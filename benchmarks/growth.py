"""`python -m benchmarks.growth [--times 1 10] [--checkout FOLDER]`: CPU time by the size of the corpus.

It runs on SQLite, at its stock limit of variables.
"""

# ruff: noqa: PLC0415 - Crowdlens is imported only once its checkout is chosen

import argparse
import os
import sqlite3
import statistics
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from typing import Any

SYSTEMS, DOCUMENTS, EXPLAINED, BARRED_FROM, DELETED = 60, 300, 2000, 1000, 11_000


def say(what: str, action: Callable[[], Any], repeats: int = 1) -> None:
    times = []
    for _ in range(repeats):
        began = time.process_time()
        action()
        times.append(1000 * (time.process_time() - began))
    first = f" (the slowest {max(times):,.0f} ms)" if repeats > 1 else ""
    print(f"  {what:<66}{statistics.median(times):>9,.0f} ms{first}", flush=True)


def drafts(times: int) -> None:
    from django.contrib.auth.models import User
    from django.test import Client
    from django.urls import reverse

    from annotation.errors import UserError
    from annotation.lifecycle import studies
    from tests.support.studies import add_outputs, make_corpus, make_study

    corpus = make_corpus(DOCUMENTS * times, f"outputs-{times}")
    for number in range(SYSTEMS):
        add_outputs(corpus, f"system-{number}")
    size = f"{SYSTEMS} systems, {DOCUMENTS * times:,} documents"
    settings: dict[str, Any] = {"template": "compare-outputs", "corpus": corpus.name, "launch": False}
    everything = make_study(**settings, pairs_per_document=None, answers_per_item=20)
    admin = Client()
    admin.force_login(User.objects.create_superuser(f"admin-{times}"))

    def page() -> None:
        assert admin.get(reverse("admin:study", args=[everything.slug])).status_code == 200

    say(f"{size}: the draft's page", page)
    tracemalloc.start()
    page()
    print(
        f"  {'  and the most memory that it takes':<66}{tracemalloc.get_traced_memory()[1] / 1e6:>9,.0f} MB"
    )
    tracemalloc.stop()

    def refused() -> None:
        with suppress(UserError):
            studies.launch(everything)
            raise AssertionError("It was launched.")

    say(f"{size}: refusing too many slots", refused)
    ten = make_study(**settings, pairs_per_document=1, sample={"size": 10})
    say(f"{size}: launching ten items", lambda: studies.launch(ten))


def explanations(times: int) -> None:
    from annotation.lifecycle import readiness, studies
    from annotation.models import Corpus, Document
    from benchmarks.driver import documents
    from tests.support.studies import add_explanations, make_study

    corpus = Corpus.objects.create(name=f"explained-{times}")
    Document.objects.bulk_create(
        Document(corpus=corpus, external_id=each.pop("id"), **each) for each in documents(EXPLAINED * times)
    )
    add_explanations(corpus, "people", human=True, each=3)
    for name in ("nb", "lime"):
        add_explanations(corpus, name, words=20)
    size = f"5 explanations of {EXPLAINED * times:,} documents"
    ten = make_study("compare-explanations", corpus=corpus.name, launch=False, sample={"size": 10})
    say(f"{size}: the forecast of ten", lambda: readiness.forecast(*studies.checked_protocol(ten.protocol)))
    say(f"{size}: launching them", lambda: studies.launch(ten))


def barred(times: int) -> None:
    from annotation.models import Assignment
    from tests.support.studies import joined, make_study

    count = BARRED_FROM * times
    highlighting = make_study("highlight", count, corpus=f"barred-{times}")
    comparing = make_study("compare-explanations", corpus=f"barred-{times}", check_every=0)
    joined(highlighting, "ada")
    part = highlighting.participations.get()
    done = {"worker": part.worker, "participation": part, "state": "answered"}
    Assignment.objects.bulk_create(Assignment(item=item, **done) for item in highlighting.items.all()[10:])
    worker = joined(comparing, "ada")
    say(f"Barred from all but 10 of {count:,} documents: an item and its answer", worker.answer, repeats=9)
    worker.answer_all()
    say("  and `next` once nothing is left for them", worker.next, repeats=9)


def deleting(times: int) -> None:
    from annotation.lifecycle.deleting import delete_study
    from tests.support.studies import make_study

    study = make_study("highlight", DELETED * times, corpus=f"deleted-{times}")
    say(f"Deleting a study of {DELETED * times:,} items", lambda: delete_study(study))


def main() -> None:
    scenarios = {each.__name__: each for each in (drafts, explanations, barred, deleting)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10], help="multiples of the usual size")
    parser.add_argument("--only", choices=scenarios, nargs="+", default=scenarios)
    parser.add_argument("--checkout", help="another version of Crowdlens to measure")
    options = parser.parse_args()
    if options.checkout:
        sys.path.insert(0, options.checkout)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(
            CROWDLENS_HOME=home, DATABASE_URL="", REDIS_URL="", CROWDLENS_ALLOWED_HOSTS="testserver"
        )
        os.environ["DJANGO_SETTINGS_MODULE"] = "crowdlens.settings"
        import django
        from django.conf import settings
        from django.core.management import call_command
        from django.db import connection

        django.setup()
        settings.WHITENOISE_AUTOREFRESH = True  # or each request's client would list all static files
        call_command("migrate", verbosity=0)
        connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 32_766)
        for name in options.only:
            for times in options.times:
                scenarios[name](times)


if __name__ == "__main__":
    main()
