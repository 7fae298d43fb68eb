"""The worker's page as a researcher tries it. Its items come with the page, so it calls no API."""

from itertools import groupby, islice
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from annotation import access
from annotation.errors import NotFoundError, UserError
from annotation.kinds import protocol_of
from annotation.lifecycle.publishing import plan_batch
from annotation.lifecycle.sampling import sample_of
from annotation.models import Corpus, Purpose
from annotation.pages.rendering import language_of, notice, render_visit
from annotation.protocol.base import Protocol
from annotation.work import visits
from annotation.work.assignments import screen

ITEMS = 5
ITEMS_OF_A_PHASE = 2


@never_cache
@require_safe
@login_required
def study_preview(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        study = access.get_study(request.user, slug, access.Role.REVIEWER)
    except NotFoundError as error:
        raise Http404 from error
    options = {"condition": request.GET.get("condition", ""), "start": request.GET.get("start", "")}
    return render_preview(request, protocol_of(study), study.corpus, **options)


def render_preview(
    request: HttpRequest, protocol: Protocol, corpus: Corpus, condition: str = "", start: str = ""
) -> HttpResponse:
    """The preview of a protocol that is fitted to its corpus, saved or not. The caller checks access.

    It opens on consent, or with `start` on "instructions" or the first "item".
    """
    condition = condition if condition in protocol.condition_names else protocol.condition_names[0]
    with language_of(protocol):
        try:
            items = _items(protocol, corpus, condition)
        except UserError as error:
            return notice(request, "There is nothing to preview yet", str(error), 200)
        preview = {
            "items": items,
            "visit": visits.preview_state(protocol.under(condition)),
            "start": start,
        }
        return render_visit(request, protocol, {"preview": preview})


def _items(protocol: Protocol, corpus: Corpus, condition: str) -> list[dict[str, Any]]:
    documents = sample_of(protocol, corpus, most=None if protocol.traits.phased else ITEMS)
    planned = plan_batch(protocol, corpus, documents, 1)
    practice = [item for item in planned if item.purpose == Purpose.PRACTICE]
    phases = groupby((item for item in planned if item.purpose == Purpose.WORK), key=protocol.phase_of)
    each = ITEMS_OF_A_PHASE if protocol.traits.phased else ITEMS
    work = [item for _, items in phases for item in islice(items, each)]
    simulated = corpus.sources.filter(name__in=protocol.source_names, simulated=True).exists()
    return [
        screen(protocol.under(condition), item, "", condition)
        | {
            "progress": {"done": max(place - len(practice), 0), "total": len(work)},
            "simulated": simulated,
            "can_revise": False,
            "feedback": protocol.feedback(item) if place < len(practice) else None,
        }
        for place, item in enumerate(practice + work)
    ]
