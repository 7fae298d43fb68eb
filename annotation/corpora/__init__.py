"""Making corpora, and the labels of their documents."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Count, QuerySet

from annotation import access
from annotation.errors import ConflictError, InvalidFieldsError, NotFoundError, UserError
from annotation.files.values import label_key, shown
from annotation.models import Corpus, Document, Item, Study, Version
from annotation.storage import leftovers
from annotation.storage.database import chunked, delete_in_chunks, scrub_files
from annotation.storage.long_writes import last_step, long_write

STUDY_ORIGIN = "study "
LABELLED_AT_ONCE = 5000  # More documents in one transaction would keep workers waiting on SQLite.
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,99}")


def create_corpus(name: str, owner: User | None = None) -> Corpus:
    """An empty corpus, under a name that nobody has taken."""
    try:
        with transaction.atomic():
            return Corpus.objects.create(name=name, owner=owner)
    except IntegrityError as error:
        raise ConflictError(f"There is already a corpus called {name}.") from error


def locked_corpus(name: str, owner: Any = None) -> Corpus:
    """The corpus of that name, made if it is new. Imports into it take turns until the transaction ends.

    With `owner`, it must be one that they may use: someone else may have made it a moment ago.
    """
    if not _NAME.fullmatch(name):
        raise UserError(
            f"A name has up to 100 letters, digits, hyphens and underscores, unlike {shown(name)}."
        )
    corpus, _ = Corpus.objects.select_for_update(no_key=True).get_or_create(
        name=name, defaults={"owner": owner}
    )
    if not access.may_use_corpus(owner, corpus):
        raise ConflictError(access.NAME_TAKEN)
    return corpus


def delete_corpus(corpus: Corpus, confirmation: str, actor: User | None = None) -> None:
    """With its documents and versions, if `confirmation` is its name and no study uses it."""
    if not access.may_use_corpus(actor, corpus):
        raise NotFoundError("There is no such corpus.")
    if confirmation != corpus.name:
        raise InvalidFieldsError({"confirmation": f"Type {corpus.name} to delete it."})
    with long_write():
        _refuse_if_used(corpus)
        delete_in_chunks(Version.objects.filter(source__corpus=corpus))
        delete_in_chunks(corpus.documents.all())
        last_step()
        _refuse_if_used(corpus)  # On SQLite a draft can have been made meanwhile.
        leftovers.forget_corpus(corpus)
        corpus.delete()
    scrub_files()  # only now, since the journal held a copy of each row


def _refuse_if_used(corpus: Corpus) -> None:
    if locked_corpus(corpus.name).studies.exists():
        raise ConflictError(f"A study uses {corpus}. Delete its studies first.")


def label_counts(corpus: Corpus) -> dict[str, int]:
    """How many documents have each label, in alphabetical order."""
    counts = corpus.documents.exclude(label="").values_list("label").annotate(Count("id"))
    return dict(sorted(counts))


def set_labels(corpus: Corpus, labels: Mapping[int, str], origin: str) -> None:
    """Give documents, by primary key, their labels. Studies keep the copies that they took."""
    by_label = defaultdict(list)
    for key, label in labels.items():
        by_label[label].append(key)
    for label, keys in by_label.items():
        for chunk in chunked(keys):
            corpus.documents.filter(pk__in=chunk).update(label=label, label_origin=origin[:300])


def finish_with_labels(corpus: Corpus, labels: Mapping[int, str], origin: str) -> dict[str, int]:
    """End an import by labelling older documents, which nobody sees before. Gives the new `label_counts`."""
    if not labels:
        return label_counts(corpus)
    counts = Counter(labels.get(key, label) for key, label in corpus.documents.values_list("pk", "label"))
    if len(labels) <= LABELLED_AT_ONCE:
        last_step()
    set_labels(corpus, labels, origin)
    return {label: count for label, count in sorted(counts.items()) if label}


def study_origin(slug: str, resolution: str) -> str:
    return f"{STUDY_ORIGIN}{slug}: {resolution}"


def labels_from(study: Study) -> QuerySet[Document]:
    """The documents whose label this study gave."""
    origins = [study_origin(study.slug, resolution) for resolution in Item.Resolution.values]
    return Document.objects.filter(corpus=study.corpus_id, label_origin__in=origins)


def spelled_as_in(corpus: Corpus, label: str) -> str:
    """So that `Work` joins the corpus's `work`. Only a new spelling needs all of its labels read."""
    if corpus.documents.filter(label=label).exists():
        return label
    return Spellings(label_counts(corpus))(label)


def document_ids(corpus: Corpus) -> dict[str, int]:
    """Each document's primary key, by its owner's id."""
    return dict(Document.objects.filter(corpus=corpus).values_list("external_id", "pk"))


class Spellings:
    """One spelling for labels that differ only in case or space: the one in use, or else the first seen."""

    def __init__(self, in_use: Iterable[str] = ()) -> None:
        self._in_use = {label_key(label): label for label in in_use}
        self._chosen = dict(self._in_use)
        self._seen: dict[str, Counter[str]] = defaultdict(Counter)

    def __call__(self, label: str) -> str:
        label = label.strip()
        if not label:
            return ""
        key = label_key(label)
        self._seen[key][label] += 1
        return self._chosen.setdefault(key, label)

    def settle(self) -> dict[str, str]:
        """Once all is read, a new label's commonest spelling wins. Gives the spellings that change."""
        changes = {}
        for key, seen in self._seen.items():
            best = self._in_use.get(key) or max(
                seen, key=lambda label: (not label.endswith(".0"), seen[label], label.islower())
            )
            if best != self._chosen[key]:
                changes[self._chosen[key]] = best
                self._chosen[key] = best
        return changes

    def merged(self, what: str = "label") -> Counter[str]:
        return Counter(
            {
                f"the {what} {shown(label)} into {shown(self._chosen[key])}": count
                for key, seen in self._seen.items()
                for label, count in seen.items()
                if label != self._chosen[key]
            }
        )
