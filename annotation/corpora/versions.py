"""The sources of texts that come from outside: systems' outputs, and what imported studies showed."""

from django.contrib.auth.models import User

from annotation import access
from annotation.corpora import locked_corpus
from annotation.errors import ConflictError, InvalidFieldsError, NotFoundError, UserError
from annotation.files.values import shown
from annotation.models import Corpus, Item, Source
from annotation.storage.database import delete_in_chunks
from annotation.storage.long_writes import hold_study, last_step, long_write
from annotation.wording import option

ORIGIN = "import"
MAX_NAME = 200


def imported_source(corpus: Corpus, name: str, *, human: bool, simulated: bool = False) -> Source:
    """The source of that name, made if it is new. The caller holds the corpus's lock."""
    if not name or name != name.strip() or len(name) > MAX_NAME or not name.isprintable():
        raise UserError(f"A source's name has 1 to {MAX_NAME} printable characters, unlike {shown(name)}.")
    source, _ = corpus.sources.get_or_create(
        name=name, defaults={"human": human, "simulated": simulated, "details": {"origin": ORIGIN}}
    )
    if source.details.get("origin", ORIGIN) != ORIGIN:
        raise ConflictError(
            f"In {corpus.name}, {shown(name)} is a source of explanations. Choose another name."
        )
    if human and not source.human:
        raise ConflictError(
            f"The source {shown(name)} is a computer. Leave out {option('human')}, or choose another name."
        )
    return source


def remove_source(source: Source, confirmation: str, actor: User | None = None) -> None:
    """With its outputs or explanations, if `confirmation` is its name and no study needs it."""
    if not access.may_use_corpus(actor, source.corpus):
        raise NotFoundError("There is no such corpus.")
    if confirmation != source.name:
        raise InvalidFieldsError({"confirmation": f"Type {source.name} to remove it."})
    with long_write():
        if source.study_id:
            hold_study(source.study_id)  # An erasure there would miss versions that a failure brings back.
        _refuse_if_needed(source)
        delete_in_chunks(source.versions.all())
        last_step()
        _refuse_if_needed(source)  # On SQLite a draft can have named it meanwhile.
        source.delete()


def _refuse_if_needed(source: Source) -> None:
    studies = locked_corpus(source.corpus.name).studies.order_by("pk")
    showing = Item.objects.filter(shows__version__source=source)
    if study := studies.filter(pk__in=showing.values("study")).first():
        raise ConflictError(f"{study} shows {shown(source.name)}. Delete that study first.")
    for study in studies:
        if source.name in study.protocol.get("sources", ()):
            raise ConflictError(f"{study} has {shown(source.name)} among its sources. Take it out first.")
