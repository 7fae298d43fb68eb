"""Storing a source's explanations without changing what a study already shows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.errors import ConflictError, InvalidFieldsError, NotFoundError
from annotation.files.values import listed, shown
from annotation.models import Corpus, Item, ItemVersion, Source, Study, Version
from annotation.progress import Progress, silent
from annotation.storage.database import chunked
from annotation.storage.long_writes import last_step, long_write
from annotation.text.storable import is_storable
from annotation.wording import either, option

MAX_NAME = 200


class Origin(StrEnum):
    """Where a source's explanations come from, as `Source.details["origin"]` records it."""

    MODEL = "model"
    STUDY = "study"
    FILE = "file"


def source_named(corpus: Corpus, name: str) -> Source:
    source = corpus.sources.filter(name=name).first() if is_storable(name) else None
    if source is None:
        names = corpus.sources.order_by("name").values_list("name", flat=True)
        where = either(
            command="with `crowdlens explain`", python="with `corpus.explain`", form="on the corpus’s page"
        )
        known = f"Its sources are {listed(names)}." if names else f"Make one {where}."
        raise NotFoundError(f"The corpus {corpus.name} has no source {shown(name)}. {known}")
    return source


def explanations_in(corpus: Corpus) -> QuerySet[Version]:
    """The corpus's versions that are words, less those whose answers have since been excluded or erased."""
    return Version.objects.current().filter(source__corpus=corpus, text=None)


def check_name(corpus: Corpus, name: str, origin: Origin) -> None:
    """Refuse a name that cannot be used. Call it before slow work, so that the work is not wasted."""
    if not name or name != name.strip() or len(name) > MAX_NAME or not name.isprintable():
        raise InvalidFieldsError(
            {"name": f"A source's name has 1 to {MAX_NAME} printable characters, and no space around it."}
        )
    taken = corpus.sources.filter(name=name).first()
    if taken and taken.details.get("origin") != origin:
        raise ConflictError(
            f"The corpus {corpus.name} has a source {shown(name)} that was made in another way. "
            "Choose another name."
        )


@contextmanager
def writing(corpus: Corpus, name: str, origin: Origin, *, human: bool) -> Iterator[Source]:
    """A long write with the source, made if it is new and saved at the end. Writers take turns."""
    with long_write():
        Corpus.objects.select_for_update(no_key=True).get(pk=corpus.pk)
        check_name(corpus, name, origin)
        source, _ = corpus.sources.get_or_create(
            name=name, defaults={"human": human, "details": {"origin": origin.value}}
        )
        if source.human != human:
            was, change = ("people", "Add") if source.human else ("a computer", "Leave out")
            advice = f"{change} {option('human')}"
            raise ConflictError(f"The source {shown(name)} is by {was}. {advice}, or choose another name.")
        yield source
        last_step()
        source.save()


def shown_in_a_study() -> Q:
    """A filter for versions."""
    return Q(Exists(ItemVersion.objects.filter(version=OuterRef("pk"))))


def replace_versions(source: Source, wanted: list[Version], progress: Progress = silent) -> dict[str, int]:
    """Make `wanted` the source's versions of their documents, and count the changes. Use within `writing`.

    Equal versions are left alone, so a second run is harmless. One that a study shows is never replaced.
    """
    documents = {version.document_id for version in wanted}
    stored: dict[str, list[tuple[int, dict[str, Any]]]] = defaultdict(list)
    for version in source.versions.order_by("-pk").iterator():
        if version.document_id in documents:
            stored[_content(version)].append((version.pk, version.details))
    new = []
    unshown = source.versions.exclude(shown_in_a_study())
    for version in wanted:
        if stored and (equal := stored.get(_content(version))):
            pk, details = equal.pop()
            if details != version.details:  # the same words, but other figures about them
                unshown.filter(pk=pk).update(details=version.details)
        else:
            new.append(version)
    outdated = [pk for rest in stored.values() for pk, _ in rest]
    for pks in chunked(outdated):
        showing = Item.objects.filter(shows__version__in=pks).values("study")
        if study := Study.objects.filter(pk__in=showing).first():
            raise ConflictError(
                f"The study {study.slug} shows explanations of {shown(source.name)} that this would change. "
                "Choose another name."
            )
    add_versions(source, new, progress)  # first, since new rows stay hidden and deleted ones are missed
    for pks in chunked(outdated):
        Version.objects.filter(pk__in=pks).delete()
    return {"added": len(new), "unchanged": len(wanted) - len(new), "removed": len(outdated)}


def add_versions(source: Source, versions: Iterable[Version], progress: Progress = silent) -> None:
    done = 0
    for chunk in chunked(versions):
        for version in chunk:
            version.source = source
        done += len(Version.objects.bulk_create(chunk))
        progress("Storing explanations", done)


def _content(version: Version) -> str:
    # PostgreSQL orders the keys of JSON in its own way, and may give 2.0 back as 2.
    scores = [float(score) for score in version.scores]
    said = [version.details.get(key) for key in ("prediction", "worker")]
    return repr((version.document_id, version.label, version.words, scores, version.spans, said))
