"""Publishing a batch: its items, the checks that go with them, and a slot for each wanted answer."""

import json
import random
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import cycle, groupby, islice
from operator import attrgetter

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import Max
from django.utils import timezone

from annotation import access
from annotation.access import Role
from annotation.background import nudges
from annotation.errors import ConflictError, InvalidFieldsError, UserError
from annotation.events import log, require_running
from annotation.kinds import protocol_of
from annotation.ledger import budget
from annotation.lifecycle.sampling import (
    candidates,
    first_of,
    for_models_only,
    named,
    pool_of,
    require_among,
    sample_of,
)
from annotation.models import (
    TURN_OF,
    Batch,
    Corpus,
    Document,
    Item,
    ItemVersion,
    Purpose,
    Slot,
    Study,
    Version,
)
from annotation.progress import Progress, silent
from annotation.protocol.arrangements import rotation
from annotation.protocol.base import Candidate, Protocol
from annotation.protocol.parts import MODELS_ONLY
from annotation.storage import sql
from annotation.storage.database import chunked, hold, locked, refresh_statistics
from annotation.storage.long_writes import long_write

MOST_SLOTS = 10_000_000
MOST_EXTRAS = 200  # of each purpose; a worker's next check is searched for among them
ANALYSE_FROM = 1000


def add_batch(
    study: Study,
    size: int | None = None,
    ids: Sequence[str] = (),
    name: str = "",
    actor: User | None = None,
    progress: Progress = silent,
) -> Batch:
    """More documents for a running study: those named, or the rest of its sample and then of its corpus."""
    access.require(actor, study, Role.OWNER)
    with long_write():
        hold(study)
        require_running(study)
        nudges.send("sync_recruiter", study.pk)
        batch = publish_batch(study, size, ids, name, actor, progress)
        require_running(study)  # On SQLite it can have been closed meanwhile.
        return batch


def publish_batch(
    study: Study,
    size: int | None = None,
    ids: Sequence[str] = (),
    name: str = "",
    actor: User | None = None,
    progress: Progress = silent,
) -> Batch:
    """The caller is in a long write, and holds the study."""
    if size is not None and size < 1:
        raise InvalidFieldsError({"size": "A batch needs at least one document."})
    if len(name) > 200:
        raise InvalidFieldsError({"name": "Use at most 200 characters."})
    protocol, number = protocol_of(study), study.batches.count() + 1
    progress("Choosing documents", 0)
    documents = next_documents(study, protocol, size, ids)
    if counts := count_for_people(protocol, study.corpus, documents):
        _slots_for(protocol, counts.total())  # refuses too many before any is made
    items = plan_batch(protocol, study.corpus, documents, number)
    return store_batch(study, protocol, items, name, actor, progress)


def store_batch(
    study: Study, protocol: Protocol, items: list[Item], name: str, actor: User | None, progress: Progress
) -> Batch:
    """Store planned items with their slots, within the budget, in a long write that holds the study.

    If the study has workers, it is locked and read afresh at the end, and the write is in its last step.
    """
    number = study.batches.count() + 1
    batch = Batch.objects.create(study=study, number=number, name=name)
    last = Counter(dict(study.items.values_list("purpose").annotate(last=Max("position"))))
    items = [item for item in items if item.purpose == Purpose.WORK or last[item.purpose] < MOST_EXTRAS]
    for item in items:
        last[item.purpose] += 1
        item.study_id, item.batch_id, item.position = study.pk, batch.pk, last[item.purpose]
    work = sum(item.purpose == Purpose.WORK for item in items)
    slots = _slots_for(protocol, sum(map(is_for_people, items)))
    if protocol.traits.phased and work + protocol.attention_checks != protocol.max_answers_per_worker:
        raise UserError(f"{study.corpus} has changed since {study} was saved. Save its settings again.")
    for done, chunk in enumerate(chunked(items, 2000)):
        progress("Publishing items", 2000 * done, len(items))
        _store_items(chunk)
        _open_slots(batch, protocol, list(filter(is_for_people, chunk)))
    if work >= ANALYSE_FROM:
        refresh_statistics(Item, ItemVersion, Slot)
    with locked(study):
        refuse_if_erased(study, batch)
        budget.require_enough(study)
        if study.corpus.sources.filter(name__in=protocol.source_names, simulated=True).exists():
            study.shows_simulated = True
            study.save(update_fields=["shows_simulated"])
        log(study, "batch", actor, detail={"number": number, "items": work, "slots": slots})
    return batch


def refuse_if_erased(study: Study, batch: Batch) -> None:
    """An erasure cannot see a batch that is being stored. Call this in the write's last step."""
    if not (sources := list(study.corpus.sources.filter(human=True).values_list("pk", flat=True))):
        return
    shown = ItemVersion.objects.filter(item__batch=batch).values("version")
    # On PostgreSQL, the lock makes a later erasure wait until it can see the batch.
    theirs = Version.objects.filter(pk__in=shown, source__in=sources).select_for_update(no_key=True)
    if any(theirs.order_by("pk").values_list("withdrawn", flat=True)):
        raise ConflictError("Someone's data were erased while these items were being made. Try again.")


def count_for_people(
    protocol: Protocol, corpus: Corpus, documents: Sequence[Candidate]
) -> Counter[int] | None:
    """The items that people would get of each document, if its kind can tell without making them."""
    left_out = for_models_only(protocol, corpus)
    return protocol.count_items(corpus, [one for one in documents if one.pk not in left_out])


def _slots_for(protocol: Protocol, items: int) -> int:
    slots = items * protocol.answers_per_item * len(protocol.condition_names)
    if slots > MOST_SLOTS:
        raise UserError(f"This batch would want {slots:,} answers, and the limit is {MOST_SLOTS:,}.")
    return slots


def plan_batch(protocol: Protocol, corpus: Corpus, documents: Sequence[Candidate], number: int) -> list[Item]:
    """Unsaved items in the order of showing: the work, then checks and probes, and practice in batch 1."""
    rng = random.Random(f"{protocol.seed} {number}")
    work = protocol.plan_items(corpus, documents, rng)
    _name_conversations(work)
    rng.shuffle(work)  # a corpus is often sorted by label or by system
    work.sort(key=protocol.phase_of)
    unasked = for_models_only(protocol, corpus)
    rest = [item for item in work if item.document_id in unasked]
    for item in rest:
        item.detail = item.detail | {MODELS_ONLY: True}
    work = [item for item in work if item.document_id not in unasked]
    items = work + rest + (protocol.plan_extras(corpus, work, rng) if work else [])
    if number > 1:
        return items
    for model in islice(cycle(rng.sample(work, min(len(work), 20))), protocol.attention_checks):
        expected = {name: protocol.under(name).attention_check(rng) for name in protocol.condition_names}
        shown = {name: getattr(model, name) for name in ("document_id", "versions", "label")}
        items.append(Item(purpose=Purpose.ATTENTION, detail=model.detail | {"instructed": expected}, **shown))
    by_id = {document.id: document for document in candidates(corpus)} if protocol.visit.practice else {}
    for practice in protocol.visit.practice:
        item, right = protocol.practice_item(protocol.plan_items(corpus, [by_id[practice.id]], rng), practice)
        item.purpose = Purpose.PRACTICE
        item.detail |= {"expected": right, "feedback": practice.feedback}
        items.append(item)
    return items


def _name_conversations(items: list[Item]) -> None:
    """Reports count an item's `detail["document"]` as its document."""
    for chunk in chunked(items):
        turns = Document.objects.filter(
            pk__in=[item.document_id for item in chunk], metadata__has_key=TURN_OF
        )
        shared = {pk: str(metadata[TURN_OF]) for pk, metadata in turns.values_list("pk", "metadata")}
        for item in chunk:
            if item.document_id in shared:
                item.detail["document"] = shared[item.document_id]


def is_for_people(item: Item) -> bool:
    return item.purpose == Purpose.WORK and MODELS_ONLY not in item.detail


def next_documents(study: Study, protocol: Protocol, size: int | None, ids: Sequence[str]) -> list[Candidate]:
    if size is not None and ids:
        raise InvalidFieldsError({"size": "Give a number of documents or their ids, not both."})
    if protocol.traits.phased and (size is not None or study.state != Study.State.DRAFT):
        raise UserError(f"Every worker goes through all of {study}, so it has one batch. Pilot a copy of it.")
    pool = pool_of(protocol, study.corpus)
    if study.state == Study.State.DRAFT:
        return sample_of(protocol, study.corpus, pool, most=size)
    published = set(study.items.filter(purpose=Purpose.WORK).values_list("document", flat=True))
    unused = [document for document in pool if document.pk not in published]
    first = partial(first_of, protocol, study.corpus)
    if ids:
        chosen = first(named(unused, ids))
        require_among(ids, chosen, "ids", "not in the corpus, unfit for the study, or in it already")
        return chosen
    sample = protocol.sample
    # Exclusions elsewhere can have shrunk the pool since launch, so the sample's size is a limit here.
    limits = [size, None if sample.size is None else max(sample.size - len(published), 0)]
    most = min((limit for limit in limits if limit is not None), default=None)
    chosen = first(named(unused, sample.ids) if sample.ids else unused, most)
    if size is not None:
        taken = set(chosen)
        chosen += first([document for document in unused if document not in taken], size - len(chosen))
    if chosen := chosen or first(unused):
        return chosen
    raise UserError(f"Every document of {study.corpus} that {study} can show is in it already.")


def documents_left(study: Study) -> int:
    """How much of a running study's sample no batch has published yet, as after a pilot."""
    if study.imported or study.state not in (Study.State.OPEN, Study.State.PAUSED):
        return 0
    if protocol_of(study).traits.phased:
        return 0
    try:
        sample = sample_of(protocol_of(study), study.corpus)
    except UserError:  # Withdrawals have left nothing that it could show.
        return 0
    published = study.items.filter(purpose=Purpose.WORK).values("document").distinct().count()
    return max(0, len(sample) - published)


def _store_items(items: list[Item]) -> None:
    columns = [field.attname for field in Item._meta.concrete_fields if field.name not in ("id", "detail")]
    values = attrgetter(*columns)
    sql.insert(Item, [*columns, "detail"], [(*values(item), json.dumps(item.detail)) for item in items])
    for purpose, showing in groupby((item for item in items if item.versions), attrgetter("purpose")):
        versions = {item.position: item.versions for item in showing}
        stored = Item.objects.filter(
            study=items[0].study_id, purpose=purpose, position__range=(min(versions), max(versions))
        )
        rows = [
            (pk, place, version.pk)
            for pk, position in stored.values_list("pk", "position")
            for place, version in enumerate(versions.get(position, ()))
        ]
        sql.insert(ItemVersion, ["item_id", "place", "version_id"], rows)


def _open_slots(batch: Batch, protocol: Protocol, work: list[Item]) -> None:
    """In SQL, which is ten times faster than building the rows here. An item's slots rotate its versions."""
    if not work:
        return
    sizes, stretch = (
        {len(item.versions) for item in work},
        [batch.study_id, work[0].position, work[-1].position],
    )
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    several = sorted(size for size in sizes if size > 1)
    size = f"(SELECT COUNT(*) FROM {ItemVersion._meta.db_table} WHERE item_id = item.id)"
    cases = " ".join(f"WHEN {each} THEN %s" for each in several)
    arrangement = f"CASE {size} {cases} ELSE '' END" if several else "''"
    statement = f"""
        INSERT INTO {Slot._meta.db_table}
            (study_id, item_id, position, condition, arrangement, tie_break, state, free_at, strikes)
        SELECT study_id, id, position, %s, {arrangement}, FALSE, 'open', %s, 0
        FROM {Item._meta.db_table} item
        WHERE study_id = %s AND purpose = 'work' AND position BETWEEN %s AND %s ORDER BY position
    """
    with connection.cursor() as cursor:
        for condition in protocol.condition_names:
            for turn in range(protocol.answers_per_item):
                cursor.execute(statement, [condition, *(rotation(n, turn) for n in several), now, *stretch])
