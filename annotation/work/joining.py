"""Letting people into a study, and knowing them again."""

import secrets
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation import access
from annotation.errors import (
    ConflictError,
    ForbiddenError,
    InvalidFieldsError,
    NotFoundError,
    TooManyError,
    UserError,
)
from annotation.kinds import protocol_of
from annotation.models import Answer, Corpus, Participation, Purpose, Standing, Study, Worker
from annotation.privacy import was_erased
from annotation.protocol.base import Protocol
from annotation.protocol.recruiters.base import Arrival
from annotation.storage import sql
from annotation.storage.database import locked
from annotation.text.storable import is_storable
from annotation.web.tokens import hash_token, new_token
from annotation.work import phases
from annotation.work.model_workers import refuse_name_of_a_run

LONGEST_ID = 200
# For a study, not for an address: none is stored, and a classroom shares one.
JOINS_PER_MINUTE = 1200

_PARTICIPATION = sql.Joined(Participation, "study", "worker")
_NOT_FOR_ITEMS = {
    "": "token_hash secret_hash submission consent_version joined_at ruling comprehension_tries "
    "closing_answers comment finished_at code_given_at recruiter_state",
    "study__": "slug title corpus owner seal_key pause_reason launch_hash tally reserved recruiter_state "
    "created_at launched_at",
    "worker__": "external_id known_to pseudonym erased_at",
}
_FOR_ITEMS = sql.Joined(
    Participation,
    "study",
    "worker",
    deferred=[path + name for path, names in _NOT_FOR_ITEMS.items() for name in names.split()],
)


class UnknownTokenError(UserError):
    """The bearer token is missing, or no longer anyone's."""


class WithdrawnError(ForbiddenError):
    """This id has withdrawn from the study, or was erased from it."""


def study_with_key(key: str) -> Study:
    launched = Study.objects.exclude(state=Study.State.DRAFT).filter(imported=False)
    study = launched.filter(key=key).first() if is_storable(key) else None
    if study is None:
        raise NotFoundError(_("This link does not lead to a study. Check that you have all of it."))
    return study


def join(
    study: Study, participant: str, params: Mapping[str, str] | None = None, secret: str = "", token: str = ""
) -> str:
    """Admit someone who has consented, and return their bearer token.

    Joining again needs proof of being the same person: the `secret` that they chose the first time, their
    `token`, or the recruiter's id for their visit.
    """
    _refuse_if_simulated(study)
    arrival = protocol_of(study).recruiter.behaviour.identify(study, participant.strip(), params or {})
    if max(len(arrival.participant), len(arrival.submission)) > LONGEST_ID:
        raise InvalidFieldsError(
            {"participant": _("Use at most %(count)d characters.") % {"count": LONGEST_ID}}
        )
    with _entering(study, arrival) as (participation, new):
        proofs = [
            (secret and hash_token(secret), participation.secret_hash),
            (token and hash_token(token), participation.token_hash or ""),
            (arrival.submission, participation.submission),
        ]
        if not new and not any(
            shown and secrets.compare_digest(shown.encode(), known.encode()) for shown, known in proofs
        ):
            raise ConflictError(
                _(
                    "Someone has already joined with this ID. If that was you, use the browser that you "
                    "began in."
                )
            )
        participation.secret_hash = hash_token(secret) if secret else participation.secret_hash
        participation.submission = arrival.submission or participation.submission
        return _issue_token(participation)


def join_as_member(study: Study, user: User) -> str:
    """A signed-in member of the study, whose session is their proof."""
    access.one_of(access.studies_for(user, access.Role.LABELLER), pk=study.pk)
    _refuse_if_simulated(study)
    with _entering(study, Arrival(Worker.LAB, str(user.pk)), user) as (participation, _new):
        return _issue_token(participation)


def join_as_model(study: Study, name: str, actor: User | None = None) -> str:
    """A program, let in by a researcher. It takes no slot, earns nothing, and goes by its own name."""
    access.require(actor, study, access.Role.OWNER)
    if not 0 < len(name.strip()) <= LONGEST_ID:
        raise InvalidFieldsError({"name": f"Give the model a name of at most {LONGEST_ID} characters."})
    if study.state == Study.State.DRAFT or study.imported:
        raise ConflictError(f"{study} is not running, so it has no items to give out.")
    refuse_name_of_a_run(study, name.strip())
    with _entering(study, Arrival(Worker.MODEL, name.strip())) as (participation, _new):
        return _issue_token(participation)


def join_simulated(study: Study, name: str, seed: int) -> Participation:
    with _entering(study, Arrival(Worker.SIMULATED, f"{study.pk}/{name}")) as (participation, _new):
        participation.seed, participation.comprehension_passed = seed, True
        participation.worker.pseudonym = name
        participation.worker.save(update_fields=["pseudonym"])
        participation.save()
        return participation


@contextmanager
def visiting(token: str, lock_study: bool = False, for_items: bool = False) -> Iterator[Participation]:
    """A transaction that holds the lock of this token's participation, and saves its place in the queue.

    With `for_items`, the fields that giving out and answering items do not need are read only on first use.
    """
    token_hash = hash_token(token)
    with transaction.atomic():
        if lock_study:
            theirs = Participation.objects.filter(token_hash=token_hash).values("study")
            list(Study.objects.filter(pk__in=theirs).select_for_update(no_key=True).only("pk"))
        query = _FOR_ITEMS if for_items else _PARTICIPATION
        participation = query.first("token_hash = %s", [token_hash], lock="FOR NO KEY UPDATE")
        if participation is None:
            raise UnknownTokenError(
                _("Join the study first, and send its token as “Authorization: Bearer …”.")
            )
        with keeping_place(participation):
            yield participation


@contextmanager
def visiting_as(pk: int) -> Iterator[Participation]:
    """The same for a simulated worker, who has no token. The caller is in a transaction."""
    participation = _PARTICIPATION.first("id = %s", [pk], lock="FOR NO KEY UPDATE")
    with keeping_place(participation):
        yield participation


@contextmanager
def keeping_place(participation: Participation) -> Iterator[None]:
    """Save the cursor and the counts if they move, in one query however often they do."""
    before = (participation.cursor, participation.work_done, dict(participation.extras))
    yield
    if (participation.cursor, participation.work_done, participation.extras) != before:
        place = {
            "cursor": participation.cursor,
            "work_done": participation.work_done,
            "extras": participation.extras,
        }
        sql.update(Participation, {"id": participation.pk}, **place)


def consent_version(protocol: Protocol) -> str:
    return hash_token(protocol.consent)[:12]


@contextmanager
def _entering(
    study: Study, arrival: Arrival, user: User | None = None
) -> Iterator[tuple[Participation, bool]]:
    """The person's participation, locked, and whether it is new. A refusal stores nothing."""
    protocol = protocol_of(study)
    if was_erased(study, arrival.panel, arrival.participant):
        raise WithdrawnError(_("You have withdrawn from this study, so you cannot join it again."))
    # Only balancing conditions needs newcomers to queue.
    with locked(study) if protocol.conditions else transaction.atomic():
        worker = _locked_worker(study, arrival, user)
        participation = study.participations.select_for_update().filter(worker=worker).first()
        new = participation is None
        if participation is None:
            _check_entry(study, protocol, worker)
            participation = study.participations.create(
                worker=worker,
                condition=_condition(study, protocol),
                consent_version=consent_version(protocol),
            )
            Standing.objects.create(participation=participation)
        yield participation, new


def _locked_worker(study: Study, arrival: Arrival, user: User | None) -> Worker:
    """Anyone can type any id, so one researcher's workers are never another's.

    The corpus's owner counts as the researcher, so that all studies of the same texts know a person again.
    """
    workers = Worker.objects.select_for_update(no_key=True, of=["self"])
    identity = {"recruiter": arrival.panel, "external_id": arrival.participant}
    # The corpus's owner may have changed since they joined.
    if returning := workers.filter(participations__study=study, **identity).first():
        return returning
    ours = arrival.panel in (Worker.LAB, Worker.MODEL, Worker.SIMULATED)
    owner = Corpus.objects.values_list("owner", flat=True).get(pk=study.corpus_id)
    named = {"pseudonym": arrival.participant} if arrival.panel == Worker.MODEL else {}
    return workers.get_or_create(
        **identity, known_to=0 if ours else owner or 0, defaults={"user": user, **named}
    )[0]


def _issue_token(participation: Participation) -> str:
    token = new_token()
    participation.token_hash = hash_token(token)
    participation.save(update_fields=["token_hash", "secret_hash", "submission"])
    return token


def _refuse_if_simulated(study: Study) -> None:
    if study.simulated:
        raise ForbiddenError(_("This study holds simulated answers, so people cannot take part in it."))


def _check_entry(study: Study, protocol: Protocol, worker: Worker) -> None:
    if study.state == Study.State.CLOSED:
        raise ForbiddenError(_("This study has ended."))
    if worker.recruiter in (Worker.MODEL, Worker.SIMULATED):
        return
    lately = study.participations.filter(joined_at__gt=timezone.now() - timedelta(minutes=1))
    if lately.count() >= JOINS_PER_MINUTE:
        raise TooManyError(_("Very many people are joining just now. Please try again in a minute."))
    if protocol.visit.bar_studies and _took_part(worker, study, protocol.visit.bar_studies):
        raise ForbiddenError(_("You took part in a related study, so you cannot join this one."))
    if (wanted := protocol.quality.approval_rate) and worker.recruiter != Worker.LAB:
        history = Answer.objects.filter(
            assignment__worker=worker, assignment__purpose__in=[Purpose.WORK, Purpose.IMPORT]
        ).aggregate(
            kept=Count("pk", filter=Q(status__in=[Answer.Status.KEPT, Answer.Status.SURPLUS])),
            excluded=Count("pk", filter=Q(status=Answer.Status.EXCLUDED)),
        )
        if history["excluded"] and history["kept"] / (history["kept"] + history["excluded"]) < wanted:
            message = _(
                "This study is open to those who had at least %(rate)s of their earlier answers kept."
            )
            raise ForbiddenError(message % {"rate": f"{wanted:.0%}"})


def _took_part(worker: Worker, study: Study, slugs: Sequence[str]) -> bool:
    """Another researcher may have taken one of these names since the study was saved."""
    barred = access.barrable_by(study.owner).filter(slug__in=slugs)
    return Participation.objects.filter(
        study__in=barred, worker__recruiter=worker.recruiter, worker__external_id=worker.external_id
    ).exists()


def _condition(study: Study, protocol: Protocol) -> str:
    """At random among the smallest groups, of those that still have work."""
    if not protocol.conditions:
        return ""
    unfilled = study.slots.filter(free_at__isnull=False)
    names = [name for name in protocol.condition_names if unfilled.filter(condition=name).exists()]
    if protocol.traits.phased:
        names = [name for name in names if phases.places(study, name, timezone.now())] or names
    people = study.participations.exclude(worker__recruiter=Worker.MODEL)
    sizes = Counter(dict(people.values_list("condition").annotate(size=Count("pk"))))
    return min(names or protocol.condition_names, key=lambda name: (sizes[name], secrets.randbits(32)))
