"""Simulated workers, who claim, answer and are judged through the same functions as people."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from pydantic import Field

from annotation import slots
from annotation.access import Role
from annotation.background import jobs
from annotation.background.jobs import JobArguments
from annotation.errors import ConflictError, InvalidFieldsError
from annotation.events import log
from annotation.kinds import protocol_of
from annotation.lifecycle import studies
from annotation.lifecycle.sampling import sample_of
from annotation.lifecycle.study_files import merged
from annotation.models import Assignment, Job, Participation, Study, Worker
from annotation.progress import Progress, silent
from annotation.protocol.personas import Crowd, Persona
from annotation.protocol.questions import Question
from annotation.quality.judging import settle
from annotation.storage.database import locked
from annotation.storage.long_writes import Pace, long_write
from annotation.storage.names import free_name
from annotation.text.words import words_in
from annotation.work import answers, phases
from annotation.work.assignments import Idle, next_assignment, protocol_for
from annotation.work.joining import join_simulated, visiting_as

AT_ONCE = 12
VISIT_LENGTH = 30  # where the number of workers is left open
MOST_WORKERS = 100_000
USUAL_SEED = 1
TRIAL_DOCUMENTS = 60


class Simulation(JobArguments):
    kind = "simulate"
    example = {"workers": 12, "seed": 1, "crowd": {"preference": 0.6}}

    workers: int | None = Field(
        default=None,
        ge=1,
        le=MOST_WORKERS,
        description=f"By default, as many as it takes at {VISIT_LENGTH} answers each.",
    )
    seed: int = Field(default=USUAL_SEED, ge=0, le=2**53)
    crowd: Crowd | None = Field(default=None, description="How they behave, and the truths to plant.")
    trial: bool = Field(default=False, description="Fill a small copy, and leave the study itself as it is.")

    def title(self, subject: Study) -> str:
        return f"Fill {subject} with simulated answers"

    def check(self, subject: Study, actor: User | None) -> None:
        _check_crowd(subject, self.crowd or Crowd())

    def target(self, study: Study, actor: User | None = None) -> Study:
        """The study to fill. For a trial, this makes the copy."""
        self.check(study, actor)
        return trial_copy(study, actor) if self.trial else study


def queue_simulation(study: Study, given: Simulation, actor: User | None = None) -> Job:
    with transaction.atomic():
        return jobs.queue(given, given.target(study, actor), actor)


def trial_copy(study: Study, actor: User | None = None) -> Study:
    """A draft with the study's settings and a few of its documents, which no panel recruits for."""
    protocol = protocol_of(study)
    size = len(sample_of(protocol, study.corpus, most=TRIAL_DOCUMENTS))
    with transaction.atomic():
        slug = free_name(f"{study.slug[:80]}-trial", Study.objects.all(), "slug")
        copy = studies.copy_study(study, slug, actor)
        copy.memberships.filter(role=Role.LABELLER).delete()  # nobody can take part in a simulated study
        copy.tie_breakers.all().delete()
        changes = (
            {}
            if protocol.traits.phased
            else {"sample": copy.protocol["sample"] | {"size": size, "for_people": None}}
        )
        if protocol.recruiter.name != "lab":
            changes["recruiter"] = "link"
        studies.update_draft(copy, copy.protocol | changes)
    return copy


@dataclass
class Visitor:
    participation: int
    person: Persona
    screens_left: float


def simulate(
    study: Study,
    workers: int | None = None,
    seed: int = USUAL_SEED,
    crowd: Crowd | None = None,
    progress: Progress = silent,
) -> dict[str, int]:
    """Fill a study, launching it if it is a draft. Returns how many workers of each sort took part.

    `workers` people share all of the work. Without it, newcomers give 30 answers each for as long as there is
    any. It stops early if the study pauses itself.
    """
    crowd = crowd or Crowd()
    _check_crowd(study, crowd)
    _begin(study, seed, crowd, progress)
    earlier = study.participations.filter(worker__recruiter=Worker.SIMULATED).count()
    people = islice(_people(crowd, seed), earlier, None if workers is None else earlier + workers)
    unfilled, total = study.slots.filter(free_at__isnull=False), study.slots.count()
    length = (
        VISIT_LENGTH if workers is None and not protocol_of(study).max_answers_per_worker else float("inf")
    )
    sorts: Counter[str] = Counter()
    present: list[Visitor] = []
    pace = Pace()
    while study.state == Study.State.OPEN:
        left = unfilled.count()
        progress("Simulating answers", max(total - left, 0), total)
        wanted = _people_wanted(study, left)
        with transaction.atomic():
            room = wanted and (workers or min(AT_ONCE - len(present), wanted))
            for person in islice(people, max(room, 0)):
                sorts[person.sort] += 1
                name = f"sim-{person.sort}-{earlier + sorts.total()}"
                present.append(
                    Visitor(join_simulated(study, name, person.rng.getrandbits(31)).pk, person, length)
                )
            answered = [_take_turn(visitor) for visitor in present]
        pace.make_way()
        settle(study)
        study.refresh_from_db()
        if workers is None:
            present = [
                each for each, worked in zip(present, answered, strict=True) if worked and each.screens_left
            ]
        # Nobody could answer. If the room was full, newcomers have yet to be tried.
        if not any(answered) and (workers or room or not wanted):
            break
    return dict(sorts)


def _people_wanted(study: Study, unfilled: int) -> int:
    """The most newcomers who could be given work now."""
    protocol = protocol_of(study)
    if not protocol.traits.phased:
        return unfilled
    return sum(phases.places(study, name, timezone.now()) for name in protocol.condition_names)


def _check_crowd(study: Study, crowd: Crowd) -> None:
    if crowd.sloppy + crowd.guessing + crowd.fast > 1 + 1e-9:
        raise InvalidFieldsError(
            {"crowd": "The shares of sloppy, guessing and fast workers add up to over 1."}
        )
    if stray := [name for name in crowd.ranking if name not in protocol_of(study).source_names]:
        raise InvalidFieldsError({"ranking": f"The study does not show a source called {stray[0]}."})


def _begin(study: Study, seed: int, crowd: Crowd, progress: Progress) -> None:
    with long_write(), locked(study):
        real = study.participations.exclude(worker__recruiter__in=[Worker.SIMULATED, Worker.MODEL])
        participations = list(real.select_for_update())
        if study.imported or study.answers.filter(assignment__participation__in=real).exists():
            raise ConflictError(
                f"{study} has real answers, so it cannot be simulated. Simulate a copy of it."
            )
        if protocol_of(study).recruiter.paid_panel:
            raise ConflictError(f"{study} recruits from a paid panel. Simulate a copy with recruiter: link.")
        if study.state in (Study.State.PAUSED, Study.State.CLOSED):
            raise ConflictError(
                f"{study} is {study.state}, so it gives out no items. {study.pause_reason}".strip()
            )
        # Whoever has only had a look is signed out, so that no real answer can land among simulated ones.
        for participation in participations:
            slots.release_leases(participation)
        real.update(token_hash=None, outcome=Participation.Outcome.LEFT)
        study.simulated = True
        study.save(update_fields=["simulated"])
        log(study, "simulated", detail={"seed": seed, "crowd": crowd.model_dump(mode="json")})
        studies.launch(study, progress=progress)


def _people(crowd: Crowd, seed: int) -> Iterator[Persona]:
    """An endless queue, any start of which holds the sorts in their shares as nearly as it can."""
    shares = {"sloppy": crowd.sloppy, "guessing": crowd.guessing, "fast": crowd.fast}
    shares = {"careful": 1 - sum(shares.values()), **shares}
    made: Counter[str] = Counter()
    for number in count(1):
        sort = max(shares, key=lambda name: shares[name] * number - made[name])
        made[sort] += 1
        rng = random.Random(f"{seed} worker {number}")
        other_camp = int(made[sort] * crowd.camps) > int((made[sort] - 1) * crowd.camps)
        yield Persona(sort, crowd, rng, seed, leaning=rng.gauss(0, crowd.rater_sd), other_camp=other_camp)


def _take_turn(visitor: Visitor) -> bool:
    """Answer one item, if there is one."""
    with visiting_as(visitor.participation) as participation:
        assignment = next_assignment(participation)
        if isinstance(assignment, Idle):
            return False
        seconds = visitor.person.seconds(len(words_in(assignment.item.document.text)))
        answers.submit(participation, assignment, _answer(participation, assignment, visitor.person), seconds)
    visitor.screens_left -= 1
    return True


def _answer(participation: Participation, assignment: Assignment, person: Persona) -> dict[str, object]:
    protocol = protocol_for(participation)
    answer = protocol.imitate(person, protocol.as_shown(assignment.item), assignment.arrangement)
    if (instructed := assignment.item.detail.get("instructed")) and person.attends():
        answer = merged(answer, instructed[participation.condition])
    return answer | {
        "questions": {question.name: _reply(question, person) for question in protocol.questions}
    }


def _reply(question: Question, person: Persona) -> str | list[str]:
    if question.type == "text":
        return "A simulated reply."
    option = person.rng.choice(question.options)
    return [option] if question.type == "multiple" else option
