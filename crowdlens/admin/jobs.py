"""Jobs: their list, their progress, what went wrong, and where each leads when it is done."""

from datetime import timedelta
from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.http import urlencode

from analysis import rendering
from analysis.rendering.html import html_body
from analysis.reports.document import Report
from annotation import access
from annotation.access import Role
from annotation.background import jobs
from annotation.errors import NotFoundError, UserError
from annotation.models import Corpus, Job, Study, Upload
from annotation.web.downloads import download
from crowdlens.admin.argument_forms import ArgumentsForm
from crowdlens.admin.listing import Listing
from crowdlens.admin.pages import ACT, Request, page, render, show_error
from crowdlens.admin.site import site

PATIENCE = timedelta(seconds=30)
STATES = {
    "pending": ("Waiting", ""),
    "running": ("Running", "info"),
    "done": ("Done", "good"),
    "failed": ("Failed", "bad"),
}
SAID_WHEN_DONE = {
    "launch": "The study is open.",
    "add-batch": "The batch is published.",
    "simulate": "Simulated workers have filled this copy. Read its report, and delete it when you are done.",
    "review": "Every answer has been judged again.",
}


def queue_and_follow(
    request: Request,
    arguments: jobs.JobArguments,
    subject: Study | Corpus | None = None,
    form: BaseForm | None = None,
) -> HttpResponse:
    """Queue a job, show its progress, and go on to what it made. If it fails, it leads back to `form`."""
    origin = None
    if form is not None:
        query = request.GET.copy()
        query.pop("after", None)
        typed = {name: request.POST.get(name, "") for name in form.fields}
        origin = {"path": request.path, "query": query.dict(), "typed": typed}
    return follow(jobs.queue(arguments, subject, request.user, origin))


def submit(
    request: Request, form: ArgumentsForm, subject: Study | Corpus | None = None
) -> HttpResponse | None:
    """Queue the form's job. None means that the form must be shown: it is new, or now holds its errors."""
    if not form.is_bound:
        form.initial = {**form.initial, **typed_before(request)}
    elif form.is_valid():
        try:
            return queue_and_follow(request, form.arguments, subject, form)
        except UserError as error:
            show_error(form, error)
    return None


def typed_before(request: Request) -> dict[str, str]:
    """What was in the form, for someone who comes back to it from a job that failed."""
    pk = request.GET.get("after", "")
    job = access.jobs_for(request.user).filter(pk=pk).first() if pk.isascii() and pk.isdecimal() else None
    return _origin(job).get("typed", {}) if job else {}


@page("jobs/<int:pk>/", "job")
def job_page(request: Request, pk: int) -> HttpResponse:
    job = _job(request, pk)
    result, origin = job.result if isinstance(job.result, dict) else {}, _origin(job)
    warnings = result.get("warnings", [])
    said = result.get("message", "") or SAID_WHEN_DONE.get(job.kind, "")
    for warning in warnings:
        said = said.replace(warning, "")
    onward = _onward(request.user, job, result)
    if (
        job.state == Job.State.DONE
        and onward
        and job.kind != "verify-bundle"
        and "follow" in request.GET
        and "upload" not in result
    ):
        if "sections" not in result:
            messages.success(request, said)
        for warning in warnings:
            messages.warning(request, warning)
        return redirect(onward[1])
    headline, *rest = said.strip().splitlines() or [""]
    differences = result.get("differences", [])
    context = {
        "title": job.title,
        "job": job,
        "status": _status(job),
        "said": headline,
        "lines": [
            {"text": line.strip(), "listed": line in differences or line.startswith((" ", "..."))}
            for line in rest
            if line.strip()
        ],
        "warnings": warnings,
        "tone": "success" if result.get("matches", True) else "error",
        "onward": onward,
        "error": job.error,
        "origin": origin and f"{origin['path']}?{urlencode(origin['query'] | {'after': job.pk})}",
        "may_repeat": access.may_run(request.user, job),
    }
    return render(request, "admin/job.html", context)


@page("jobs/<int:pk>/progress/", "job_progress")
def progress(request: Request, pk: int) -> HttpResponse:
    return JsonResponse(_status(_job(request, pk)))


@page("jobs/<int:pk>/again/", "job_again", ACT)
def run_again(request: Request, pk: int) -> HttpResponse:
    job = _job(request, pk)
    jobs.run_again(job, request.user)
    return follow(job)


@page("jobs/<int:pk>/report/", "job_report")
def job_report(request: Request, pk: int) -> HttpResponse:
    """For reports that belong to no one study, and so are their job's result."""
    job = _job(request, pk)
    if not (isinstance(job.result, dict) and "sections" in job.result):
        raise NotFoundError
    report = Report.model_validate(job.result)
    endings = {"html": "html", "json": "json", "latex": "tex", "text": "txt"}
    if (form := request.GET.get("format", "")) in endings:
        return download(f"{report.slug}-{job.kind}.{endings[form]}", rendering.render(report, form).encode())
    context = {"title": report.title, "body": html_body(report), "back": _subject(request.user, job)}
    return render(request, "admin/report.html", context)


@page("jobs/<int:pk>/file/", "job_file")
def job_file(request: Request, pk: int) -> HttpResponse:
    job = _job(request, pk)
    made = job.result.get("upload") if isinstance(job.result, dict) else None
    upload: Upload = access.one_of(access.uploads_for(request.user), pk=made)
    chunks = upload.chunks.order_by("pk").values_list("data", flat=True).iterator(chunk_size=4)
    return download(job.result.get("name") or upload.name, map(bytes, chunks))


@admin.register(Job, site=site)
class JobListing(Listing):
    introduction = "Slow work runs in the background, so you can leave its page and come back."
    list_display = ["job", "outcome", "study", "started"]
    list_filter = ["state"]
    search_fields = ["title"]
    ordering = ["-pk"]

    def visible_to(self, user: User) -> QuerySet[Job]:
        return access.jobs_for(user).select_related("study").defer("result", "arguments")

    @admin.display(ordering="title")
    def job(self, job: Job) -> str:
        return format_html('<a href="{}">{}</a>', reverse("admin:job", args=[job.pk]), job.title)

    @admin.display(ordering="state", description="state")
    def outcome(self, job: Job) -> str:
        label, tone = STATES[job.state]
        return format_html('<span class="badge {}">{}</span>', tone, label)

    @admin.display(ordering="pk")
    def started(self, job: Job) -> str:
        return naturaltime(job.created_at)


def _job(request: Request, pk: int) -> Job:
    return access.one_of(access.jobs_for(request.user), pk=pk)


def _origin(job: Job) -> dict[str, Any]:
    return job.arguments.get("origin", {})


def follow(job: Job) -> HttpResponse:
    return redirect(reverse("admin:job", args=[job.pk]) + "?follow")


def _status(job: Job) -> dict[str, Any]:
    words = job.step or ("Working" if job.state == Job.State.RUNNING else "Waiting to start")
    if not job.attempts and timezone.now() - job.due_at > PATIENCE:
        words = "Still waiting to start. Other jobs are ahead of it, or no Celery worker is running."
    if job.total or job.done:
        words += f": {job.done:,}" + (f" of {job.total:,}" if job.total else "")
    return {"finished": job.finished_at is not None, "done": job.done, "total": job.total, "words": words}


def _onward(user: User, job: Job, result: dict[str, Any]) -> tuple[str, str] | None:
    if "sections" in result:
        return "Read the report", reverse("admin:job_report", args=[job.pk])
    if "upload" in result:
        return f"Download {result.get('name', 'the file')}", reverse("admin:job_file", args=[job.pk])
    return _subject(user, job)


def _subject(user: User, job: Job) -> tuple[str, str] | None:
    """The study or corpus that a job is about, if it is still there."""
    named = job.arguments | (job.result if job.kind == "import-bundle" and job.result else {})
    slug = job.study.slug if job.study else named.get("study") if job.kind.startswith("import") else None
    if slug and access.studies_for(user, Role.REVIEWER).filter(slug=slug).exists():
        route = "admin:study_prolific" if job.kind.startswith("prolific-") else "admin:study"
        if job.kind == "model-judge" and access.may_run(user, job):
            route = "admin:study_judges"
        return f"Go to {slug}", reverse(route, args=[slug])
    if (name := named.get("corpus")) and access.corpora_for(user).filter(name=name).exists():
        route = "admin:corpus_guide" if "guided" in _origin(job).get("query", {}) else "admin:corpus"
        return f"Go to {name}", reverse(route, args=[name])
    return None
