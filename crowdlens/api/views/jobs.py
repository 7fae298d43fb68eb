"""Slow work: following it, running it again, and fetching the report that it made."""

from datetime import datetime
from typing import Any, Literal

from django.http import HttpResponseBase
from django.urls import reverse
from django.utils.http import urlencode
from pydantic import Field

from analysis import rendering, stored
from analysis.reports.document import Report
from annotation import access
from annotation.background import jobs
from annotation.errors import NotFoundError
from annotation.models import Corpus, Job, Study
from annotation.web.downloads import download
from crowdlens.api.routing import Call, endpoint
from crowdlens.api.shapes import Given, Page, Paging, Shape

State = Literal["pending", "running", "done", "failed"]
REPORT_FORMATS = {name: stored.FORMATS[name][1] for name in rendering.FORMATS}


class JobSummaryShape(Shape):
    id: int
    url: str = Field(description="Where to ask for it again.")
    kind: str
    title: str
    study: str | None
    state: State
    step: str = Field(description="What it is doing.")
    done: int
    total: int | None
    attempts: int
    error: str = Field(description="Why it failed, or why its last attempt did.")
    created_at: datetime
    finished_at: datetime | None


class JobShape(JobSummaryShape):
    example = {
        "id": 7,
        "url": "http://127.0.0.1:8000/api/v1/jobs/7/",
        "kind": "launch",
        "title": "Launch why-reviews",
        "study": "why-reviews",
        "state": "done",
        "step": "Publishing items",
        "done": 0,
        "total": 100,
        "attempts": 1,
        "error": "",
        "created_at": "2026-03-02T09:30:00Z",
        "finished_at": "2026-03-02T09:30:01Z",
        "result": {"state": "open"},
        "download": None,
    }

    result: dict[str, Any] | None = Field(description="What it did, once it is done.")
    download: str | None = Field(description="The address of the report or the file that it made.")


class JobFilters(Paging):
    lookups = {"study": "study__slug"}

    state: State | None = None
    kind: str | None = None
    study: str | None = None


class JobReportFormat(Given):
    format: Literal["json", "text", "html", "latex"] = "json"


def queue(request: Call, arguments: jobs.JobArguments, subject: Study | Corpus | None = None) -> JobShape:
    return job_shape(request, jobs.queue(arguments, subject, request.user))


def job_shape(request: Call, job: Job) -> JobShape:
    made = _what_it_made(job) if job.state == Job.State.DONE else None
    return JobShape(
        **dict(_summary(request, job)), result=job.result, download=made and request.build_absolute_uri(made)
    )


@endpoint("GET", "jobs/")
def list_jobs(request: Call, query: JobFilters) -> Page[JobSummaryShape]:
    """List your jobs, and those of the studies that you own or review."""
    theirs = access.jobs_for(request.user).select_related("study").defer("arguments", "result")
    rows, following = query.rows(request, theirs)
    return Page([_summary(request, job) for job in rows], following)


@endpoint("GET", "jobs/<int:pk>/")
def get_job(request: Call, pk: int) -> JobShape:
    """Get a job. Ask again until its state is `done` or `failed`."""
    return job_shape(request, access.one_of(access.jobs_for(request.user), pk=pk))


@endpoint("POST", "jobs/<int:pk>/run-again/", 202)
def run_job_again(request: Call, pk: int) -> JobShape:
    """Run a job that has failed again."""
    job = access.one_of(access.jobs_for(request.user), pk=pk)
    jobs.run_again(job, request.user)
    return job_shape(request, job)


@endpoint("GET", "jobs/<int:pk>/report/", files=REPORT_FORMATS)
def get_job_report(request: Call, pk: int, query: JobReportFormat) -> HttpResponseBase:
    """Download the report that a plan, an overlap or a side-by-side job made."""
    job = access.one_of(access.jobs_for(request.user), pk=pk)
    if "sections" not in (job.result or {}):
        raise NotFoundError("This job holds no report.")
    report = Report.model_validate(job.result)
    extension, content_type = stored.FORMATS[query.format]
    content = rendering.render(report, query.format).encode()
    return download(f"{report.slug}-{job.kind}.{extension}", content, content_type)


def _summary(request: Call, job: Job) -> JobSummaryShape:
    url = request.build_absolute_uri(reverse("api:get_job", args=[job.pk]))
    return JobSummaryShape.model_validate(vars(job) | {"url": url, "study": job.study and job.study.slug})


def _what_it_made(job: Job) -> str | None:
    result = job.result or {}
    if job.kind == "report" and job.study:
        query = result["options"] | {"format": result["format"], "job": job.pk}
        return f"{reverse('api:get_report', args=[job.study.slug])}?{urlencode(query)}"
    if "upload" in result:
        return reverse("api:download_upload", args=[result["upload"]])
    return reverse("api:get_job_report", args=[job.pk]) if "sections" in result else None
