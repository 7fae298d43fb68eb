"""A study's life, from its template to its deletion."""

from datetime import datetime
from typing import Any, Literal

from django.http import HttpResponseBase
from pydantic import Field

from annotation import access
from annotation.access import Role
from annotation.arguments import Slug, StudyFile
from annotation.errors import ConflictError, NotFoundError
from annotation.kinds import protocol_of
from annotation.lifecycle import amendments, corpus_labels, deleting, late_systems, readiness, studies
from annotation.lifecycle.arguments import LateSystem, Launch, Review
from annotation.lifecycle.status import status_of
from annotation.lifecycle.study_files import TEMPLATES, dump_study_file, load_study_file, template_text
from annotation.models import Study
from annotation.simulation import Simulation, queue_simulation
from annotation.web.downloads import download
from annotation.web.links import site_of, worker_link
from crowdlens.api.routing import STUDY, Call, endpoint
from crowdlens.api.shapes import (
    Confirmation,
    Given,
    Nothing,
    Page,
    Paging,
    Reason,
    Shape,
    Why,
    at,
    is_simulated,
)
from crowdlens.api.views.jobs import JobShape, job_shape, queue

State = Literal["draft", "open", "paused", "closed"]


class TemplateShape(Shape):
    name: str
    kind: str
    settings: dict[str, Any] = Field(description="What it supplies.")
    file: str = Field(description="A commented study file to start from.")


class StudySummaryShape(Shape):
    slug: str
    title: str
    kind: str
    corpus: str = at("corpus.name")
    owner: str | None = at("owner.username")
    state: State
    imported: bool = Field(description="Its answers were collected elsewhere.")
    simulated: bool = Field(description="It holds simulated answers, or shows versions made from them.")
    created_at: datetime
    launched_at: datetime | None
    closed_at: datetime | None


class StudyShape(StudySummaryShape):
    link: str | None = Field(description="Where workers go, once it is launched.")
    key: str | None = Field(description="The last part of the link, with which a worker joins.")
    settings: dict[str, Any] = Field(description="Its study file, with every default filled in.")


class StudyFilters(Paging):
    lookups = {"corpus": "corpus__name"}

    state: State | None = None
    kind: str | None = None
    corpus: str | None = None


class MoneyShape(Shape):
    currency: str
    earned_cents: int
    paid_cents: int
    owed_cents: int
    budget_cents: int | None
    ceiling_cents: int | None = Field(description="Without a budget, it pauses before its work earns more.")
    undecided_cents: int = Field(description="Bonuses for erased answers, until an owner decides.")
    hourly_wage_cents: int | None
    top_up_cents: int = Field(description="What it would cost to lift the wage to the study's floor.")


class StatusShape(Shape):
    slug: str
    kind: str
    state: State
    pause_reason: str
    simulated: bool
    batches: int
    items: int
    slots: dict[str, int] = Field(description="Wanted answers: open, leased, filled and parked.")
    complete: bool = Field(description="No slot is open or leased, and every answer has been judged.")
    answers: dict[str, int] = Field(description="By status.")
    flagged: int
    unresolved: int = Field(description="Items whose label someone must decide.")
    unapplied_labels: int = Field(description="Labels settled here that the corpus does not have.")
    workers: dict[str, int] = Field(description="How many have joined, and how many are blocked.")
    people_needed: int = Field(description="The fewest newcomers that the open slots need.")
    money: MoneyShape
    warnings: list[str]


class Copy(Given):
    example = {"slug": "why-reviews-2"}

    slug: Slug = Field(description="The name of the copy.")


class Deletion(Confirmation):
    drop_labels: bool = Field(default=False, description="Also remove the labels that it gave its corpus.")


class AppliedLabels(Shape):
    changed: int = Field(description="Documents that got another label.")


class Amendment(Given):
    example = {"changes": {"quality": {"speed": {"action": "exclude"}}}, "reason": "Many answers are rushed."}

    changes: dict[str, Any] = Field(
        description=f"Settings under: {', '.join(studies.AMENDABLE)}. "
        "A condition's are `{conditions: {NAME: {instructions: TEXT}}}`."
    )
    reason: Reason = ""
    dry_run: bool = Field(default=False, description="Only say what the change would do.")


class EventShape(Shape):
    id: int
    kind: str
    actor: str | None = at("actor.username", "Null for a rule, or for the command line.")
    worker: int | None = at("participation_id")
    item: int | None = at("item_id")
    detail: dict[str, Any]
    reason: str
    created_at: datetime


class EventFilters(Paging):
    kind: str | None = Field(default=None, description="Such as `deviation`.")


@endpoint("GET", "templates/")
def list_templates(request: Call) -> Page[TemplateShape]:
    """List the templates that a study starts from."""
    return Page([get_template(request, name) for name in TEMPLATES], None)


@endpoint("GET", "templates/<slug:template>/")
def get_template(request: Call, template: str) -> TemplateShape:
    """Get a template."""
    if template not in TEMPLATES:
        raise NotFoundError(f"There is no such template. There are: {', '.join(TEMPLATES)}.")
    text = template_text(template)
    return TemplateShape(name=template, kind=TEMPLATES[template], settings=load_study_file(text), file=text)


@endpoint("GET", "studies/")
def list_studies(request: Call, query: StudyFilters) -> Page[StudySummaryShape]:
    """List the studies that you own or review."""
    theirs = access.studies_for(request.user, Role.REVIEWER).select_related("corpus", "owner")
    rows, following = query.rows(request, theirs)
    return Page([_summary(study) for study in rows], following)


@endpoint("POST", "studies/", 201)
def create_study(request: Call, body: StudyFile) -> StudyShape:
    """Make a draft from a study file, sent as JSON or as YAML."""
    return get_study(request, studies.create_study(body.root, request.user))


@endpoint("GET", STUDY, role=Role.REVIEWER)
def get_study(request: Call, study: Study) -> StudyShape:
    """Get a study, with all of its settings."""
    takes_workers = study.state != Study.State.DRAFT and not study.imported
    return StudyShape(
        **dict(_summary(study)),
        link=worker_link(study, site_of(request)) if takes_workers else None,
        key=study.key if takes_workers else None,
        settings=study.protocol,
    )


@endpoint("PUT", STUDY)
def replace_draft(request: Call, study: Study, body: StudyFile) -> StudyShape:
    """Replace a draft's study file."""
    studies.update_draft(study, body.root, request.user)
    return get_study(request, study)


@endpoint("DELETE", STUDY, 204)
def delete_study(request: Call, study: Study, query: Deletion) -> None:
    """Delete a study. One with answers needs its slug as `confirmation`; one with a ledger stays."""
    deleting.delete_study(study, query.confirmation, request.user, query.drop_labels)


@endpoint("GET", STUDY + "file/", role=Role.REVIEWER, files={"yaml": "application/yaml"})
def download_study_file(request: Call, study: Study) -> HttpResponseBase:
    """Download its study file, with every setting."""
    return download(f"{study}.yaml", dump_study_file(protocol_of(study)).encode(), "application/yaml")


@endpoint("GET", STUDY + "forecast/", role=Role.REVIEWER)
def get_forecast(request: Call, study: Study) -> readiness.Forecast:
    """Say what a draft would ask for and cost, and what might go wrong."""
    if study.state != Study.State.DRAFT:
        raise ConflictError(f"{study} is not a draft any more, so ask for its status.")
    return readiness.forecast(protocol_of(study), study.corpus, study)


@endpoint("GET", STUDY + "status/", role=Role.REVIEWER, settled=True)
def get_status(request: Call, study: Study) -> StatusShape:
    """Say how far it is, what it costs and what it needs."""
    return StatusShape.model_validate(status_of(study))


@endpoint("GET", STUDY + "events/", role=Role.REVIEWER)
def list_events(request: Call, study: Study, query: EventFilters) -> Page[EventShape]:
    """List a study's log: what happened, who decided it and why."""
    return query.page(request, study.events.select_related("actor"), EventShape)


@endpoint("POST", STUDY + "launch/", 202)
def launch_study(request: Call, study: Study, body: Launch) -> JobShape:
    """Open a draft, or resume a paused study. Once the job is done, the study has its `link`."""
    return queue(request, body, study)


@endpoint("POST", STUDY + "pause/")
def pause_study(request: Call, study: Study, body: Why) -> StudyShape:
    """Give out no more items for now. Those that are out can still be answered."""
    studies.pause(study, request.user, body.reason)
    return get_study(request, study)


@endpoint("POST", STUDY + "close/")
def close_study(request: Call, study: Study, body: Why) -> StudyShape:
    """End a study for good."""
    studies.close(study, request.user, body.reason)
    return get_study(request, study)


@endpoint("POST", STUDY + "amend/", settled=True)
def amend_study(request: Call, study: Study, body: Amendment) -> amendments.Effects:
    """Change rules, pay, limits or instructions after launch, as a logged deviation. Says what that does."""
    effects = amendments.effects(study, body.changes)
    if not body.dry_run:
        studies.amend(study, body.changes, request.user, body.reason)
    return effects


@endpoint("POST", STUDY + "systems/", 202)
def add_system(request: Call, study: Study, body: LateSystem) -> JobShape:
    """Add a system to a running comparison or rating study, asking only for the items that show it."""
    return queue(request, body, study)


@endpoint("POST", STUDY + "systems/forecast/")
def forecast_system(request: Call, study: Study, body: LateSystem) -> late_systems.LateForecast:
    """Say what adding a system would ask for and cost. It changes nothing."""
    return late_systems.forecast_system(study, body)


@endpoint("POST", STUDY + "apply-labels/", settled=True)
def apply_labels(request: Call, study: Study, body: Nothing) -> AppliedLabels:
    """Replace the corpus's labels with those that this study settled. It needs the corpus's owner."""
    return AppliedLabels(changed=corpus_labels.apply_labels(study, request.user))


@endpoint("POST", STUDY + "copy/", 201)
def copy_study(request: Call, study: Study, body: Copy) -> StudyShape:
    """Make a draft with the same settings, labellers and corpus."""
    return get_study(request, studies.copy_study(study, body.slug, request.user))


@endpoint("POST", STUDY + "simulate/", 202)
def simulate_study(request: Call, study: Study, body: Simulation) -> JobShape:
    """Fill a study with simulated answers, launching it if it is a draft. People can no longer join it."""
    return job_shape(request, queue_simulation(study, body, request.user))


@endpoint("POST", STUDY + "review/", 202, role=Role.REVIEWER)
def review_study(request: Call, study: Study, body: Nothing) -> JobShape:
    """Run the quality rules over all of its answers again."""
    return queue(request, Review(), study)


def _summary(study: Study) -> StudySummaryShape:
    return StudySummaryShape.model_validate(study).model_copy(update={"simulated": is_simulated(study)})
