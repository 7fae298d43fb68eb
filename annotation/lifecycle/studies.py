"""A study's life: made, launched, paused, amended, closed, copied and deleted."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils import timezone

from annotation import access
from annotation.access import Role
from annotation.access.lookup import corpus_named
from annotation.background import nudges
from annotation.errors import ConflictError, InvalidFieldsError, UserError
from annotation.events import log, move
from annotation.kinds import protocol_of
from annotation.ledger import budget, ceiling
from annotation.lifecycle import rewording
from annotation.lifecycle.corpus_labels import disown_labels
from annotation.lifecycle.members import copy_members
from annotation.lifecycle.publishing import publish_batch, refuse_if_erased
from annotation.lifecycle.sampling import sample_of
from annotation.lifecycle.study_files import merged, parse_protocol, spelled_out
from annotation.models import Corpus, Event, ItemVersion, Study
from annotation.pay.rises import refuse_rise_over_budget
from annotation.progress import Progress, silent
from annotation.protocol.base import Protocol
from annotation.quality import judging, tallies
from annotation.storage.database import chunked, locked
from annotation.storage.long_writes import last_step, long_write
from annotation.text.stoplists import stop_list
from annotation.wording import either

# What may change after launch. Of the conditions, only the instructions may.
AMENDABLE = ["title", "quality", "pay", "max_answers_per_worker", "lease_minutes", *rewording.SETTINGS]


def amendable(study: Study) -> list[str]:
    """Nobody would read a closed study's new instructions, and its report must give those that were read."""
    return [name for name in AMENDABLE if study.state != Study.State.CLOSED or name not in rewording.SETTINGS]


def create_study(given: Mapping[str, Any], owner: User | None = None, imported: bool = False) -> Study:
    """A draft or, for answers collected elsewhere, a closed study that runs no rules unless asked."""
    study = Study(owner=owner, imported=imported)
    if imported:
        given = {"quality": "none", **given}
        study.state, study.closed_at = Study.State.CLOSED, timezone.now()
    protocol, corpus = checked_protocol(given, owner, imported)
    with transaction.atomic():
        _check_barred(protocol.visit.bar_studies, owner)
        _store_protocol(study, protocol, corpus)
        log(study, "created", owner)
    return study


def checked_protocol(
    given: Mapping[str, Any], user: User | None = None, imported: bool = False
) -> tuple[Protocol, Corpus]:
    """The protocol fitted to its corpus. Stores nothing."""
    protocol = parse_protocol(given)
    try:
        corpus = corpus_named(protocol.corpus, access.corpora_for(user) if user else None)
    except UserError as error:
        raise InvalidFieldsError({"corpus": str(error)}) from error
    if not imported:
        protocol = protocol.fitted_to(corpus).with_display_for(corpus)
        sample_of(protocol, corpus, most=1)
        _check_stop_words(protocol)
    return protocol, corpus


def update_draft(study: Study, given: Mapping[str, Any], actor: User | None = None) -> None:
    access.require(actor, study, Role.OWNER)
    _require_draft(study)
    same_corpus = isinstance(given, Mapping) and given.get("corpus") == study.corpus.name
    protocol, corpus = checked_protocol(given, None if same_corpus else actor)  # slow, so before the lock
    with locked(study):
        _require_draft(study)
        if actor and not (same_corpus or actor.is_superuser or access.may_use_corpus(study.owner, corpus)):
            message = f"{study} belongs to {study.owner}, who may not use this corpus. Make your own."
            raise InvalidFieldsError({"corpus": message})
        newly_barred = set(protocol.visit.bar_studies) - set(protocol_of(study).visit.bar_studies)
        _check_barred(newly_barred, actor)
        _check_barred(newly_barred, study.owner)
        _store_protocol(study, protocol, corpus)


def _require_draft(study: Study) -> None:
    if study.state != Study.State.DRAFT:
        raise ConflictError(f"{study} is launched, so only these can change: {', '.join(AMENDABLE)}.")


def copy_study(study: Study, slug: str, actor: User | None = None) -> Study:
    """A draft with the same protocol and labellers, on the same corpus.

    A co-owner has that corpus only on loan. So their copy belongs to the original's owner, and they are its
    co-owner until `copies.take_back` ends that.
    """
    access.require(actor, study, Role.OWNER)
    on_loan = not access.may_use_corpus(actor, study.corpus)
    copy = Study(owner=study.owner if on_loan or actor is None else actor)
    protocol, corpus = checked_protocol({**study.protocol, "slug": slug})
    with transaction.atomic():
        _store_protocol(copy, protocol, corpus)
        if actor and actor != copy.owner:
            copy.memberships.create(user=actor, role=Role.OWNER)
        log(copy, "created", actor, detail={"copy_of": study.slug})
        copy_members(study, copy, actor)
    return copy


def launch(
    study: Study, actor: User | None = None, pilot: int | None = None, progress: Progress = silent
) -> None:
    """Open a draft, with all of its sample or only `pilot` documents of it; or resume a paused study."""
    access.require(actor, study, Role.OWNER)
    # Resuming is quick, and need not wait for its turn among imports.
    with long_write() if study.state == Study.State.DRAFT else nullcontext(), locked(study):
        if study.state == Study.State.CLOSED:
            raise ConflictError(f"{study} is closed for good. Copy it to collect more.")
        if pilot is not None and study.state != Study.State.DRAFT:
            raise ConflictError(f"{study} is launched already, so it cannot start with a pilot.")
        if study.state == Study.State.DRAFT:
            # Labels can bear its name already: a corpus keeps their origins when it is exported and imported.
            disown_labels(study, "an earlier study")
            name = "Pilot" if pilot else ""
            batch = publish_batch(study, size=pilot, name=name, actor=actor, progress=progress)
            study.launch_hash, study.launched_at = _launch_hash(study), timezone.now()
            last_step()
            refuse_if_erased(study, batch)
            study.save(update_fields=["launch_hash", "launched_at"])
            move(study, Study.State.OPEN, "launched", actor)
        elif study.state == Study.State.PAUSED:
            budget.require_enough(study)
            ceiling.accept_losses(study)
            tallies.acknowledge_shut_outs(study)
            move(study, Study.State.OPEN, "resumed", actor)


def pause(study: Study, actor: User | None = None, reason: str = "") -> None:
    """Give out no more items. Answers to those already out are still taken."""
    access.require(actor, study, Role.OWNER)
    with locked(study):
        if study.state in (Study.State.DRAFT, Study.State.CLOSED):
            raise ConflictError(f"Only an open study can be paused; the state of {study} is {study.state}.")
        if study.state == Study.State.OPEN:
            move(study, Study.State.PAUSED, "paused", actor, reason)


def close(study: Study, actor: User | None = None, reason: str = "") -> None:
    """End it for good. Bonuses on items that were never completed fall due."""
    access.require(actor, study, Role.OWNER)
    with locked(study):
        if study.state == Study.State.DRAFT:
            raise ConflictError(f"{study} was never launched, so there is nothing to close.")
        if study.state == Study.State.CLOSED:
            return
        study.closed_at = timezone.now()
        study.save(update_fields=["closed_at"])
        move(study, Study.State.CLOSED, "closed", actor, reason)
        unfinished = study.slots.filter(free_at__isnull=False).values("item")
        study.answers.filter(assignment__item__in=unfinished).update(judged=False)
        nudges.send("judge", study.pk)


def amended(study: Study, changes: Mapping[str, Any]) -> Protocol:
    """The protocol with changes to its rules, pay, limits or instructions. Stores nothing."""
    allowed, protocol = amendable(study), protocol_of(study)
    if frozen := [name for name in changes if name not in allowed]:
        when = "once a study is closed" if frozen[0] in AMENDABLE else "at launch"
        message = f"This is frozen {when}. Only these can change: {', '.join(allowed)}."
        if "sources" in frozen:
            how = either(
                command="`crowdlens study add-system`",
                python='`client.post(study.route + "systems/", source=NAME)`',
                form="“Add a system”",
            )
            message += f" To add a system, use {how}."
        raise InvalidFieldsError(dict.fromkeys(frozen, message))
    current, spelled = protocol.model_dump(mode="json"), spelled_out(rewording.in_full(protocol, changes))
    preset = spelled.get("quality", {}).get("preset")
    if preset and (preset != current["quality"]["preset"] or not isinstance(changes["quality"], dict)):
        del current["quality"]
    return parse_protocol(merged(current, spelled))


def checked_amendment(study: Study, changes: Mapping[str, Any]) -> tuple[Protocol, list[dict[str, Any]]]:
    """The new protocol and each setting that differs, or the error that `amend` would raise."""
    if study.state == Study.State.DRAFT:
        raise ConflictError(f"{study} is a draft, so change its study file instead.")
    before, after = protocol_of(study), amended(study, changes)
    _check_stop_words(after)
    if before.traits.phased and after.max_answers_per_worker != before.max_answers_per_worker:
        raise InvalidFieldsError({"max_answers_per_worker": "Every worker goes through all of this study."})
    if study.ledger.exists():
        _refuse_taking_pay_back(before, after)
    refuse_rise_over_budget(study, before, after)
    old, new = (each.model_dump(mode="json", exclude=set(rewording.SETTINGS)) for each in (before, after))
    return after, [*_differences(old, new), *rewording.deviations(study, before, after)]


def amend(
    study: Study, changes: Mapping[str, Any], actor: User | None = None, reason: str = ""
) -> list[Event]:
    """Change a launched study. Each changed setting is logged as a deviation, and verdicts follow."""
    access.require(actor, study, Role.OWNER)
    with judging.changing_verdicts(study):
        before = protocol_of(study)
        after, differences = checked_amendment(study, changes)
        for change in differences:
            study.wordings |= change.get("wordings", {})
        _store_protocol(study, after, study.corpus)
        if (before.quality, before.pay) != (after.quality, after.pay):
            judging.start_over(study)
        if any(change["setting"].startswith("pay.bonus") for change in differences):
            budget.require_enough(study)  # every bonus is settled again, so each may reach its cap
        elif before.pay != after.pay:
            budget.recount(study)
        return [log(study, Event.DEVIATION, actor, reason, detail=detail) for detail in differences]


def _store_protocol(study: Study, protocol: Protocol, corpus: Corpus) -> None:
    study.slug, study.title, study.kind, study.corpus = protocol.slug, protocol.title, protocol.kind, corpus
    study.protocol = protocol.model_dump(mode="json")
    try:
        with transaction.atomic():
            study.save()
    except IntegrityError as error:
        if study.pk:
            study.refresh_from_db()  # or the caller would go on under the other study's name
        raise ConflictError(f"There is already a study called {protocol.slug}.") from error


def _check_barred(slugs: Iterable[str], user: User | None) -> None:
    if other := Study.objects.filter(slug__in=slugs).exclude(pk__in=access.barrable_by(user)).first():
        message = f"Only an owner of {other} can bar its workers, and {user} is not one."
        raise InvalidFieldsError({"visit.bar_studies": message})


def _check_stop_words(protocol: Protocol) -> None:
    try:
        stop_list(protocol.pay.bonus_stop_words)
    except UserError as error:
        raise InvalidFieldsError({"pay.bonus_stop_words": str(error)}) from error


def _refuse_taking_pay_back(before: Protocol, after: Protocol) -> None:
    """Terms apply to every answer of a study, the earlier ones too."""
    old, new = before.pay, after.pay
    worse = {
        "currency": new.currency != old.currency,
        "reward_cents": new.reward_cents < old.reward_cents,
        "bonus_cents_per_word": new.bonus_cents_per_word < old.bonus_cents_per_word,
        "bonus_cap_cents": new.bonus_cap_cents < old.largest_bonus,
        "bonus_stop_words": new.bonus_stop_words not in (old.bonus_stop_words, "none"),
        "refuse_excluded": new.refuse_excluded > old.refuse_excluded,
    }
    message = "This would take back pay that workers were promised."
    if errors := {f"pay.{name}": message for name, is_worse in worse.items() if is_worse}:
        raise InvalidFieldsError(errors)


def _differences(before: Any, after: Any, path: str = "") -> Iterator[dict[str, Any]]:
    if isinstance(before, dict) and isinstance(after, dict):
        for name in after:
            yield from _differences(before.get(name), after[name], f"{path}.{name}".lstrip("."))
    elif before != after:
        yield {"setting": path, "before": before, "after": after}


def _launch_hash(study: Study) -> str:
    """SHA-256 of the protocol and of all that each item shows."""
    digest = hashlib.sha256(json.dumps(study.protocol, sort_keys=True).encode())
    shown = ("pk", "purpose", "document__external_id", "label", "detail", "document__parts", "document__text")
    shows_versions = protocol_of(study).traits.shows_versions
    for chunk in chunked(study.items.order_by("purpose", "position").values_list(*shown).iterator()):
        rows = ItemVersion.objects.filter(item__in=[row[0] for row in chunk] if shows_versions else [])
        versions = rows.by_item("words", "parts", "text")
        for pk, *facts, text in chunk:
            digest.update(json.dumps([*facts, *(each[:2] for each in versions[pk])], sort_keys=True).encode())
            digest.update("\0".join([text, *(each[2] or "" for each in versions[pk])]).encode())
    return digest.hexdigest()
