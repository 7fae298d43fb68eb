"""Imports and launches leave the write lock free, show nothing until they end, and stay all or nothing."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import CommandError
from django.core.signals import request_finished, request_started
from django.db import OperationalError, connection, transaction

from annotation.corpora import delete_corpus, label_counts
from annotation.errors import ConflictError, NotFoundError, UserError
from annotation.importing.answers import import_answers
from annotation.importing.corpus import import_corpus
from annotation.importing.labels import import_labels
from annotation.lifecycle import deleting, publishing, studies
from annotation.models import Answer, Corpus, Document, Slot, Source, Study, Version
from annotation.quality.judging import settle
from annotation.storage.database import hold, locked
from annotation.storage.long_writes import alone, is_held, long_write, take_back_abandoned
from annotation.storage.sqlite3 import journal
from annotation.storage.sqlite3.base import DatabaseWrapper
from annotation.storage.waiting import waiting
from tests.support.studies import add_explanations, joined, make_corpus, make_study, reviews

pytestmark = pytest.mark.django_db(transaction=True)


def elsewhere(action):
    """On another connection, which must not have to wait."""

    def run():
        with contextlib.closing(connection):
            return action()

    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(run).result(timeout=20)
    finally:
        pool.shutdown(wait=False)


def everything():
    """Every row of our tables, hidden or not."""
    tables = [name for name in connection.introspection.table_names() if name.startswith("annotation_")]
    with connection.cursor() as cursor:
        rows = {}
        for table in tables:
            cursor.execute(f"/* as stored */ SELECT * FROM {table} ORDER BY 1")
            rows[table] = cursor.fetchall()
        return rows


def votes(workers, items=30):
    return [
        {"item": f"i{item}", "text": f"Text {item}", "worker": worker, "label": "ab"[item % 2], "seconds": 9}
        for item in range(items)
        for worker in workers
    ]


def at(step, action):
    """A `progress` that does something the first time that it hears of a step, and keeps the result."""

    def progress(name, done, total=None):
        if name == step and not hasattr(progress, "result"):
            progress.result = action()

    return progress


def fail():
    raise UserError("The last row is wrong.")


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_worker_answers_during_an_import_that_nobody_sees_until_it_ends(dry_run):
    worker = joined(make_study(), "ada")

    def look():
        worker.answer()
        return Study.objects.count(), Corpus.objects.filter(documents__text="Text 1").count()

    progress = at("Storing answers", lambda: elsewhere(look))
    summary = import_answers("votes", votes("xyz"), "label", dry_run=dry_run, progress=progress)
    assert (summary.added, progress.result) == (90, (1, 0))
    assert elsewhere(Answer.objects.count) == (1 if dry_run else 91)


def test_a_failed_import_takes_back_its_own_rows_and_no_others():
    worker = joined(make_study(), "ada")
    import_answers("votes", votes("xy"), "label", quality="default")
    before = set(Answer.objects.values_list("pk", flat=True))

    def answer_then_fail():
        elsewhere(worker.answer)
        fail()

    with pytest.raises(UserError, match="last row"):
        import_answers("votes", votes("xyz", 40), "label", progress=at("Judging answers", answer_then_fail))
    assert [each.study.slug for each in Answer.objects.exclude(pk__in=before)] == ["study-1"]
    assert Study.objects.get(slug="votes").items.count() == 30
    assert import_answers("votes", votes("xyz", 40), "label").added == 60


def test_changed_and_deleted_rows_come_back_exactly():
    corpus = make_corpus()
    add_explanations(corpus, "nb")
    import_answers("votes", votes("xy"), "label", quality="default")
    Answer.objects.update(seconds=0.1 + 0.2)
    before = everything()
    with pytest.raises(UserError, match="last row"), long_write():
        import_answers("votes", votes("xyz", 40), "label")
        corpus.documents.update(label="it's 100%s \N{SNOWMAN}")
        corpus.documents.update(label="again")
        Answer.objects.update(seconds=None)
        Version.objects.all().delete()
        add_explanations(corpus, "other")
        with contextlib.suppress(UserError), transaction.atomic():
            Source.objects.update(human=True)
            fail()
        Source.objects.update(simulated=True)
        fail()
    assert everything() == before


def test_others_work_on_while_a_study_is_deleted_and_a_failure_brings_all_of_it_back():
    doomed, other = make_study(), joined(make_study(corpus="other"), "bob")
    ada = joined(doomed, "ada")
    ada.answer()
    ada.next()
    settle(doomed)
    before = everything()
    with pytest.raises(UserError, match="last row"):
        deleting.delete_study(doomed, doomed.slug, progress=at("Deleting items", fail))
    assert everything() == before

    def meanwhile():
        return bool(other.answer()), connection.vendor != "sqlite" or ada.next() == "finished"

    progress = at("Deleting answers", lambda: elsewhere(meanwhile))
    deleting.delete_study(doomed, doomed.slug, progress=progress)
    assert progress.result == (True, True)
    assert [each.study.corpus.name for each in Answer.objects.all()] == ["other"]
    assert Study.objects.count() == 1


def test_a_write_that_dies_while_its_journal_is_cleared_away_stands(monkeypatch):
    study, clearing = make_study(), journal._clearing

    def dying(database):
        steps = clearing(database)
        yield next(steps)
        fail()

    monkeypatch.setattr(journal, "ROWS_AT_ONCE", 2)
    with monkeypatch.context() as patched, contextlib.suppress(UserError):
        patched.setattr(journal, "_clearing", dying)
        deleting.delete_study(study)
    if connection.vendor == "sqlite":
        assert journal.has_entries(connection.connection)
        take_back_abandoned()
        assert not journal.has_entries(connection.connection)
    assert (Study.objects.count(), Slot.objects.count()) == (0, 0)


def test_whoever_waited_for_a_study_that_was_being_deleted_is_told_so():
    study = make_study()
    theirs = Study.objects.get(pk=study.pk)

    def pause():
        with contextlib.closing(connection), pytest.raises(NotFoundError, match="just been deleted"):
            studies.pause(theirs)

    with ThreadPoolExecutor(1) as pool:
        progress = at("Deleting items", lambda: (pool.submit(pause), time.sleep(0.5)))
        deleting.delete_study(study, progress=progress)
        progress.result[0].result(timeout=20)


def test_ctrl_c_ends_a_command_in_plain_words_and_takes_its_deletion_back(cli, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    study = make_study()
    before = everything()
    monkeypatch.setattr(deleting, "last_step", interrupt)
    with pytest.raises(CommandError, match="Interrupted") as stopped:
        cli("study", "delete", study.slug)
    assert (stopped.value.returncode, everything()) == (130, before)


def test_a_corpus_that_gets_a_study_while_it_is_deleted_stays_whole(monkeypatch):
    corpus = make_corpus()
    add_explanations(corpus, "nb")
    before = everything()
    draft = {"slug": "late", "kind": "label", "corpus": corpus, "protocol": {}}
    monkeypatch.setattr(
        "annotation.corpora.last_step", lambda: elsewhere(lambda: Study.objects.create(**draft))
    )
    with pytest.raises(ConflictError, match="A study uses"):
        delete_corpus(corpus, corpus.name)
    assert everything() | {"annotation_study": []} == before


def test_no_worker_is_given_an_item_of_a_batch_that_is_then_refused():
    study = make_study(documents=2002, launch=False, pay={"reward_cents": 1, "budget_cents": 2000})
    studies.launch(study, pilot=1)
    worker = joined(study, "ada")
    worker.answer()
    seen = []

    def progress(step, done, total=None):
        if done:
            seen.append((Slot.objects.count(), elsewhere(worker.next)))

    with pytest.raises(ConflictError, match="over its budget"):
        publishing.add_batch(study, progress=progress)
    assert [(slots, type(status)) for slots, status in seen] == [(6003, str)]
    assert (study.batches.count(), Slot.objects.count()) == (1, 3)


def test_a_draft_that_is_being_launched_cannot_be_changed():
    study = make_study(launch=False)

    def lock_in_a_transaction():
        with transaction.atomic():
            if connection.vendor == "postgresql":
                return not Study.objects.select_for_update(skip_locked=True, no_key=True).first()
            try:
                with locked(Study.objects.get()):
                    return False
            except ConflictError:
                return True

    with long_write():
        hold(study)
        assert elsewhere(lock_in_a_transaction)
    assert not elsewhere(lock_in_a_transaction)


def test_labels_of_a_dry_run_never_show():
    corpus = make_corpus(labelled=False)
    with long_write(dry_run=True):
        import_corpus("reviews", list(reviews(6)))
        assert (label_counts(corpus), elsewhere(lambda: label_counts(corpus))) == ({"neg": 3, "pos": 3}, {})
    assert label_counts(corpus) == {}


@pytest.mark.parametrize("with_texts", [False, True])
def test_new_labels_of_older_documents_show_only_at_the_end(with_texts):
    corpus, rows = make_corpus(labelled=False), list(reviews(6))
    with long_write():
        summary = import_corpus("reviews", rows) if with_texts else import_labels(corpus, rows)
        assert elsewhere(lambda: label_counts(corpus)) == {}
    assert label_counts(corpus) == summary.labels == {"neg": 3, "pos": 3}


def test_an_import_that_fails_late_does_not_cost_a_study_the_label_that_it_settled():
    make_corpus(1, labelled=False)
    study = make_study("label", labels=["neg", "pos"], answers_per_item=1)
    worker = joined(study, "ada")
    [first] = reviews(1)
    rows = [first | {"label": "other"}, *({"id": f"n{n}", "text": f"Text {n}"} for n in range(600))]

    def progress(step, done, total=None):
        if step == "Importing documents" and done == 550:
            elsewhere(lambda: (worker.answer(), settle(study)))
            fail()

    with pytest.raises(UserError, match="last row"):
        import_corpus("reviews", rows, progress=progress)
    assert label_counts(study.corpus) == {first["label"]: 1}


def test_a_study_that_was_launched_while_a_write_waited_is_not_held_like_a_draft():
    draft = make_study(launch=False)
    studies.launch(Study.objects.get())
    with long_write():
        hold(draft)
        assert not elsewhere(lambda: is_held(draft.pk))


def in_a_request(action):
    request_started.send(None)
    try:
        return action()
    finally:
        request_finished.send(None)


def test_only_one_request_waits_for_a_long_write():
    """Four deletions or views of its results would otherwise leave no thread for workers."""
    import_answers("votes", votes("xy", 2), "label")
    study, refused = Study.objects.get(), []

    def wait_for_the_turn():
        with alone():
            pass

    def ask():
        for action in (wait_for_the_turn, lambda: settle(study)):
            try:
                elsewhere(lambda action=action: in_a_request(action))
            except ConflictError:
                refused.append(action)

    def ask_while_another_waits():
        with waiting():
            ask()

    with long_write():
        hold(study)
        elsewhere(lambda: in_a_request(ask_while_another_waits))
    assert len(refused) == (2 if connection.vendor == "sqlite" else 0)


def test_a_transaction_that_can_never_begin_does_not_keep_others_waiting():
    make_corpus()

    def write_while_reading():
        with contextlib.closing(Document.objects.iterator(chunk_size=1)) as rows:
            next(rows)
            elsewhere(lambda: Corpus.objects.create(name="other"))
            with transaction.atomic():
                pass

    on_sqlite = connection.vendor == "sqlite"
    with pytest.raises(OperationalError, match="locked") if on_sqlite else contextlib.nullcontext():
        elsewhere(write_while_reading)


def test_a_link_to_the_database_leads_to_the_same_mark(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "file")
    marks = {DatabaseWrapper({"NAME": tmp_path / name}).mark for name in ("link", "file")}
    assert len(marks) == 1


def test_a_query_may_name_more_keys_than_sqlite_has_variables():
    corpus = make_corpus()
    keys = [*range(-40_000, 0), *corpus.documents.values_list("pk", flat=True)]
    assert Document.objects.filter(pk__in=keys, label="pos", text__contains="Review").count() == 3
