"""What the workers' views share. They are plain views, because DRF's would add a tenth to their cost."""

import time
from collections.abc import Mapping
from datetime import datetime, timedelta
from io import BytesIO
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from django.views import View
from django.views.decorators.csrf import csrf_exempt
from pydantic_core import to_json
from rest_framework import exceptions
from rest_framework.utils.encoders import JSONEncoder

from annotation.errors import InvalidFieldsError
from annotation.web.http import StorableJSONParser, refusal_for
from annotation.work.joining import UnknownTokenError

ARRIVED = "crowdlens.arrived"  # in a request's environment: the `time.time()` at which the server had read it
JSON = "application/json"

_PARSER, _ENCODER = StorableJSONParser(), JSONEncoder()


class WorkerView(View):
    """The token is checked by the query that locks its participation."""

    @csrf_exempt
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            return super().dispatch(request, *args, **kwargs)
        except Exception as error:
            return refused(error)

    def http_method_not_allowed(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = refused(exceptions.MethodNotAllowed(str(request.method)))
        response["Allow"] = ", ".join(name.upper() for name in self.http_method_names if hasattr(self, name))
        return response


def reply(data: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> HttpResponse:
    content = to_json(data, fallback=_ENCODER.default)
    return HttpResponse(content, content_type=JSON, status=status, headers=headers)


def refused(error: Exception, **more: Any) -> HttpResponse:
    """The reply to an error, with `more` beside it. One that nobody expects is raised again."""
    if isinstance(error, UnknownTokenError):
        error = exceptions.NotAuthenticated(str(error))
        error.auth_header = "Bearer"  # type: ignore[attr-defined]
    refusal = refusal_for(error)
    if refusal is None:
        raise error
    return reply(refusal.body | more, refusal.status, refusal.headers)


def bearer(request: HttpRequest) -> str:
    scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def arrival(request: HttpRequest) -> datetime:
    """Ask before taking a lock. A wait for a thread or for the database is not the worker's time."""
    now = time.time()
    return timezone.now() - timedelta(seconds=now - request.META.get(ARRIVED, now))


def body_of(request: HttpRequest) -> Mapping[str, Any]:
    """Read it before taking a lock, since a slow sender would hold that too."""
    if not request.body:
        return {}
    if str(request.content_type).lower() != JSON:
        raise exceptions.UnsupportedMediaType(request.META.get("CONTENT_TYPE", ""))
    body = _PARSER.parse(BytesIO(request.body), JSON, {"encoding": request.encoding or "utf-8"})
    if not isinstance(body, Mapping):
        raise InvalidFieldsError({"body": "The body must be a JSON object."})
    return body
