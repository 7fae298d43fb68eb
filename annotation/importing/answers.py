"""Making a closed study from answers that were collected elsewhere."""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from annotation import access
from annotation.corpora import document_ids, locked_corpus
from annotation.errors import ConflictError, UserError
from annotation.files.preview import MOST_ROWS, Preview, preview_table
from annotation.files.roles import ReadOptions
from annotation.files.tables import MissingColumnError, Records
from annotation.files.values import shown
from annotation.importing import answer_store as store
from annotation.importing import model_answers
from annotation.importing.answer_items import REPEATS
from annotation.importing.answer_reading import Answers, read_answers
from annotation.importing.model_answers import Placed
from annotation.kinds import protocol_of, reader_of
from annotation.lifecycle.publishing import ANALYSE_FROM
from annotation.lifecycle.studies import create_study
from annotation.lifecycle.study_files import TEMPLATES, card_of, parse_protocol
from annotation.models import Answer, Assignment, Corpus, Document, Item, Purpose, Study, Version, Worker
from annotation.progress import Progress, silent
from annotation.protocol.quality import RULE_NAMES
from annotation.protocol.reading.answer_rows import KindOptions
from annotation.protocol.reading.model_rows import Models
from annotation.protocol.reading.reader import Reader
from annotation.protocol.reading.study_items import StudyItems
from annotation.protocol.reading.summary import Summary, all_or_nothing, counted, shown_in, with_counts
from annotation.quality.judging import settle
from annotation.storage.database import hold, refresh_statistics
from annotation.wording import either, option


def import_answers(
    slug: str,
    data: Path | str | Records,
    template: str | None,
    reading: ReadOptions | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    quality: str | None = None,
    options: KindOptions | None = None,
    corpus: Corpus | None = None,
    humans: Collection[str] = (),
    repeats: str = "refuse",
    keep_worker_ids: bool = False,
    models: bool | str = False,
    owner: Any = None,
    dry_run: bool = False,
    progress: Progress = silent,
) -> Summary:
    """Make the study, or add what is new to one that was imported before.

    `settings` are those of a study file, such as its own dimensions or labels. `quality` names a preset.
    `corpus` supplies the texts and known labels by id. `humans` names the systems that are people.
    `models` says that every worker is a model, or names the one that is. Any launched study takes those.
    """
    if repeats not in REPEATS:
        raise UserError(f"For repeated answers, choose one of {', '.join(REPEATS)}; not {shown(repeats)}.")
    study = _judged_study(slug, template, owner) if models else None
    given = _settings(slug, study.protocol["template"] if study else template, settings, quality)
    study = study or _earlier_import(given, owner)
    before = _state(study)
    reader = _reader(given, study, corpus, options, models)
    reader.summary.dry_run = dry_run
    stored = store.shared_documents(study) if study else {}
    answers = read_answers(
        reader,
        data,
        reading or ReadOptions(),
        repeats=repeats,
        humans=humans,
        stored=stored,
        progress=progress,
    )
    known = reader.models and reader.models.items
    placed = model_answers.place_answers(reader, answers.grouping, known) if known else None
    with all_or_nothing(dry_run):
        if study := Study.objects.filter(slug=slug).first():
            hold(study)
        if _state(study) != before:
            raise ConflictError(f"{slug} changed while the file was being read. Import it again.")
        if study and placed:
            _store_models(answers, placed, study, progress)
        else:
            _store(answers, given, study, owner, keep_worker_ids, progress)
    return reader.summary


def preview_answers(
    path: Path | str,
    template: str,
    reading: ReadOptions | None = None,
    *,
    slug: str = "",
    settings: Mapping[str, Any] | None = None,
    options: KindOptions | None = None,
    corpus: Corpus | None = None,
    repeats: str = "refuse",
    models: bool | str = False,
    owner: Any = None,
) -> Preview:
    """The first rows and what the file amounts to. `slug` may name an imported study to add to."""
    given, study = _settings("preview", template, settings), None
    if slug and models:
        study = _judged_study(slug, template, owner)
    elif slug:
        with suppress(ConflictError):
            study = _earlier_import(given | {"slug": slug}, owner)
    reader, problem = _reader(given, study, corpus, options, models), ""
    try:
        answers = read_answers(
            reader,
            path,
            reading or ReadOptions(),
            repeats=repeats,
            humans=(),
            stored={},
            progress=silent,
            most_rows=MOST_ROWS,
        )
        if reader.models and reader.models.items:
            model_answers.place_answers(reader, answers.grouping, reader.models.items)
    except UserError as error:
        if not hasattr(reader, "table"):
            raise
        # Only the start of a long file was read, and what seems missing may come later in it.
        problem = str(error) if reader.summary.read < MOST_ROWS else ""
    preview = preview_table(reader.table)
    preview.problem = problem
    return preview if problem else shown_in(preview, reader.summary)


def options_taken(template: str) -> tuple[str, ...]:
    return reader_of(TEMPLATES[template]).takes


def likely_template(path: Path | str, reading: ReadOptions | None = None) -> str:
    """The task whose own columns the file has most of, to offer first."""

    def fit(template: str) -> int:
        try:
            reader = _reader(_settings("preview", template, None), None, None, None)
            with suppress(MissingColumnError):
                reader.open(path, reading or ReadOptions())
            return reader.fit()
        except UserError:
            return 0

    places = {name: place for name in TEMPLATES if (place := card_of(name).tried_on_files)}
    return max(sorted(places, key=places.__getitem__), key=fit)


def _settings(
    slug: str, template: str | None, settings: Mapping[str, Any] | None, quality: str | None = None
) -> dict[str, Any]:
    given = {"title": slug, **(settings or {}), "slug": slug, "corpus": slug}
    given["template"] = template or given.get("template")
    if not given["template"]:
        where = either(
            command="as in --template label",
            python='as in template="label"',
            form=f"under {option('template')}",
        )
        raise UserError(f"Say which task the answers are to, {where}.")
    if quality:
        own = given.get("quality") or {}
        own = own if isinstance(own, dict) else {"preset": own}
        if own.get("preset", quality) != quality:
            raise UserError(
                f"The study file has the quality rules {shown(own['preset'])}, "
                f"and {option('quality')} asks for "
                f"{shown(quality)}. Leave one of them out."
            )
        given["quality"] = own | {"preset": quality}
    return {name: value for name, value in given.items() if name not in ("sample", "ids", "sources")}


def _own_study(slug: str, owner: Any) -> Study | None:
    study = Study.objects.filter(slug=slug).first()
    if study and owner and not access.studies_for(owner, access.Role.OWNER).filter(pk=study.pk).exists():
        raise ConflictError(access.NAME_TAKEN)
    return study


def _judged_study(slug: str, template: str | None, owner: Any) -> Study | None:
    """The study that models' answers are added to, if there is one."""
    study = _own_study(slug, owner)
    if study is None and not template:
        raise UserError(f"There is no study {slug} to add models' answers to.")
    if study and study.state == Study.State.DRAFT:
        raise ConflictError(f"{slug} is a draft, so it has no items yet. Launch it first.")
    if study and template and TEMPLATES.get(template) != study.kind:
        raise ConflictError(f"The task of {slug} is {study.protocol['template']}, not {template}.")
    return study


def _earlier_import(given: dict[str, Any], owner: Any) -> Study | None:
    study = _own_study(slug := given["slug"], owner)
    if study and not (study.imported and study.protocol["template"] == given["template"]):
        made = f"was imported as {study.protocol['template']}" if study.imported else "was not imported"
        raise ConflictError(
            f"There is a study {slug} already, which {made}. Choose another slug, or, if these "
            f"are models' answers, use {option('models')}."
        )
    return study


def _state(study: Study | None) -> object:
    """What the reading of a file depends on."""
    return study and (study.pk, study.protocol, study.items.count())


def _reader(
    given: dict[str, Any],
    study: Study | None,
    corpus: Corpus | None,
    options: KindOptions | None,
    models: bool | str = False,
) -> Reader[Any]:
    protocol = protocol_of(study) if study else parse_protocol(given)
    summary = Summary(protocol.slug, "answer", "")
    if study and "quality" in given and parse_protocol(given).quality != protocol.quality:
        summary.warnings.append(
            f"{study} keeps the quality rules of its first import. For other rules, choose another slug."
        )
    name = models.strip() if isinstance(models, str) else ""
    return reader_of(protocol.kind)(
        protocol,
        summary,
        corpus,
        options or KindOptions(),
        stated=given.keys(),
        adding=study is not None and study.imported,
        models=Models(name, StudyItems(study) if study else None) if models else None,
    )


def _store(
    answers: Answers,
    given: dict[str, Any],
    study: Study | None,
    owner: Any,
    keep_worker_ids: bool,
    progress: Progress,
) -> None:
    reader, implied, groups = answers.reader, answers.implied, list(answers.grouping.groups.values())
    summary, simulated = reader.summary, reader.occasions.simulated
    if study and study.simulated != simulated:
        raise ConflictError("Simulated and real answers cannot share a study. Choose another slug.")

    # Imported versions never go into a corpus that the researcher made, where studies would pick them up.
    linked = reader.corpus if not reader.shows_versions else None
    if study:  # its owners may add to it, whoever owns its corpus
        home = locked_corpus(study.corpus.name)
    else:
        home = locked_corpus(linked.name if linked else _free_name(given["slug"]), owner)
    known = store.stored_items(study) if study else {}
    new = [group for group in groups if group.key not in known]
    if study and new and study.answers.filter(assignment__purpose=Purpose.MODEL).exists():
        summary.warnings.append(
            f"New items, which have no answers from the study's models: {len(new):,}. "
            "If a models' file has them, import it again."
        )
    if home == linked:
        ids = document_ids(home)
        documents = {group.key: ids[group.first.document] for group in new}
    else:
        documents = store.store_documents(
            home, new, summary.file, reader.parts, by_text=reader.shows_versions
        )
    versions = store.store_versions(home, new, documents, answers.humans, simulated, reader.parts)
    if reader.shows_versions:
        implied["sources"] = sorted(home.sources.values_list("name", flat=True))
    study = (
        _widened(study, implied)
        if study
        else _created(given | implied | {"corpus": home.name}, simulated, owner)
    )

    store.store_items(study, new, documents, versions, summary.file)
    store.name_shared_documents(study, groups)
    joined = store.store_workers(
        study, answers.grouping.workers, keep_ids=keep_worker_ids or reader.table.is_ours
    )
    has_rules = any(getattr(protocol_of(study).quality, rule).action != "ignore" for rule in RULE_NAMES)
    store.store_answers(study, answers.grouping, joined, summary, progress, judged=not has_rules)
    if metrics := list(model_answers.metrics_of(groups)):
        model_answers.store_model_answers(study, metrics, store.stored_items(study), reader, progress)
        summary.notes.append(f"Metrics' scores: {with_counts(Counter(each.model for each in metrics), 30)}.")
    if summary.added >= ANALYSE_FROM:
        refresh_statistics(Document, Version, Item, Assignment, Answer)
    settle(study, progress)
    _describe(summary, study)


def _store_models(answers: Answers, placed: Placed, study: Study, progress: Progress) -> None:
    reader, new, summary = answers.reader, list(placed.new.values()), answers.reader.summary
    if reader.occasions.simulated and not (study.simulated or study.shows_simulated):
        raise ConflictError("Simulated and real answers cannot share a study.")
    if new:
        home = locked_corpus(study.corpus.name)
        if reader.corpus == home and not reader.shows_versions:
            ids = document_ids(home)
            documents = {group.key: ids[group.first.document] for group in new}
        else:
            documents = store.store_documents(
                home, new, summary.file, reader.parts, by_text=reader.shows_versions
            )
        humans = set(home.sources.filter(human=True).values_list("name", flat=True))
        versions = store.store_versions(home, new, documents, humans, study.simulated, reader.parts)
        store.store_items(study, new, documents, versions, summary.file)
        store.name_shared_documents(study, new)
    keys = store.stored_items(study) if new else {}
    counts = model_answers.store_model_answers(study, placed.answers, keys, reader, progress)
    summary.added, summary.unchanged = counts["added"], counts["unchanged"]
    if summary.added >= ANALYSE_FROM:
        refresh_statistics(Item, Assignment, Answer)


def _free_name(slug: str) -> str:
    names = (slug if number == 1 else f"{slug[:90]}-{number}" for number in count(1))
    return next(name for name in names if not Corpus.objects.filter(name=name).exists())


def _created(settings: dict[str, Any], simulated: bool, owner: Any) -> Study:
    study = create_study(settings, owner=owner, imported=True)
    study.simulated = simulated
    study.save(update_fields=["simulated"])
    return study


def _widened(study: Study, implied: dict[str, Any]) -> Study:
    """A later file may bring labels, systems or reasons that the first did not have."""
    study.protocol = type(protocol_of(study)).model_validate(study.protocol | implied).model_dump(mode="json")
    study.save(update_fields=["protocol"])
    return study


def _describe(summary: Summary, study: Study) -> None:
    workers = study.participations.exclude(worker__recruiter=Worker.MODEL).count()
    who = counted(workers, "worker") if workers else "no worker ids"
    summary.notes.append(
        f"The study has {counted(study.items.count(), 'item')} and {who}; its corpus is {study.corpus}."
    )
    if excluded := study.answers.filter(status=Answer.Status.EXCLUDED).count():
        summary.notes.append(
            f"Answers that are excluded, as rejected in the file or by a rule: {excluded:,}."
        )
    if study.simulated:
        summary.notes.append("These answers are simulated.")
