"""The report's page and its downloads. They only hand out what a job has stored."""

from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header, urlencode
from django.utils.safestring import mark_safe
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from analysis import stored
from analysis.kinds import options_of_study
from analysis.reports.options import ReportOptions, options_from
from annotation import access
from annotation.errors import NotFoundError, UserError
from annotation.models import Job, StoredReport, Study

_DOWNLOADS = {"html": "HTML", "latex": "LaTeX", "json": "JSON", "zip": "Charts and tables (ZIP)"}


def _for_reviewers(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, slug: str, **more: str) -> HttpResponse:
        try:
            study = access.get_study(request.user, slug, access.Role.REVIEWER)
        except NotFoundError as error:
            raise Http404(str(error)) from error
        try:
            return view(request, study, options_from(request.GET), **more)
        except UserError as error:
            return render(request, "reports/waiting.html", {"study": study, "problem": error}, status=400)

    return never_cache(login_required(require_safe(guarded)))


@_for_reviewers
def page(request: HttpRequest, study: Study, options: ReportOptions) -> HttpResponse:
    report = _ready(request, study, options, "html")
    if report is None:
        return _waiting(request, study, options, "html")
    query = _query(options)
    context = {
        "study": study,
        "body": mark_safe(report.page),
        "computed_at": report.created_at,
        "stale": "job" in request.GET and report.stamp != stored.stamp(study),
        "again": request.path + query,
        "downloads": [
            (title, reverse("report-download", args=[study.slug, form]) + query)
            for form, title in _DOWNLOADS.items()
        ],
        "bundle": reverse("admin:study_bundle", args=[study.slug]) + query,
        "options": options,
        "offered": options_of_study(study),
        "choices": {name: get_args(field.annotation) for name, field in ReportOptions.model_fields.items()},
    }
    return render(request, "reports/page.html", context)


@_for_reviewers
def download(request: HttpRequest, study: Study, options: ReportOptions, form: str) -> HttpResponse:
    if form not in stored.FORMATS:
        raise Http404("There is no such format.")
    report = _ready(request, study, options, form)
    if report is None:
        return _waiting(request, study, options, form)
    if "waited" in request.GET:
        # A browser that is sent a file stays on the page it had, which must not go on saying "wait".
        context = {"study": study, "ready": request.path + _query(options, job=request.GET.get("job", ""))}
        return render(request, "reports/waiting.html", context | {"query": _query(options)})
    file = stored.download(report, form)
    disposition = content_disposition_header(as_attachment=True, filename=file.name)
    return HttpResponse(file.content, file.content_type, headers={"Content-Disposition": disposition})


def _awaited(request: HttpRequest, study: Study) -> Job | None:
    number = request.GET.get("job", "")
    fits = number.isascii() and number.isdigit() and len(number) < 18
    return study.jobs.filter(kind="report", pk=int(number)).first() if fits else None


def _ready(request: HttpRequest, study: Study, options: ReportOptions, form: str) -> StoredReport | None:
    """Whoever waited for a job gets its report, or a study that is taking answers would never show one."""
    job = _awaited(request, study)
    if job is None or job.state == Job.State.FAILED:
        return stored.current(study, options, form)
    return stored.latest(study, options, form) if job.state == Job.State.DONE else None


def _waiting(request: HttpRequest, study: Study, options: ReportOptions, form: str) -> HttpResponse:
    job = _awaited(request, study)
    if job is None or job.state == Job.State.DONE:
        assert isinstance(request.user, User)
        job = stored.request(study, options, form, request.user)
        return redirect(request.path + _query(options, job=job.pk))
    is_page = request.path == reverse("report", args=[study.slug])
    context = {
        "study": study,
        "job": job,
        "problem": job.error if job.state == Job.State.FAILED else "",
        "next": request.path + _query(options, job=job.pk, **({} if is_page else {"waited": 1})),
        "query": _query(options),
    }
    return render(request, "reports/waiting.html", context, status=200 if context["problem"] else 202)


def _query(options: ReportOptions, **more: Any) -> str:
    query = urlencode(options.model_dump(exclude_defaults=True) | more)
    return query and f"?{query}"
