"""What every request passes through besides Django's own middleware."""

import selectors
from collections.abc import Callable

from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from annotation import wording
from crowdlens.admin.advice import FormWording

Handler = Callable[[HttpRequest], HttpResponse]

LARGEST_ANONYMOUS_BODY = 1_000_000
LARGEST_JSON = 100_000_000
LARGEST_UPLOAD = 2_100_000_000


def drop_dead_connection(get_response: Handler) -> Handler:
    """Reconnect after PostgreSQL has restarted. Django's own health check costs a query for every request."""

    def middleware(request: HttpRequest) -> HttpResponse:
        idle = None if connection.in_atomic_block else connection.connection
        if idle and connection.vendor == "postgresql" and (idle.closed or _has_spoken(idle.fileno())):
            connection.close()
        return get_response(request)

    return middleware


def plain_cookies_over_plain_http(get_response: Handler) -> Handler:
    """A secure cookie would never come back. With an HTTPS address, such requests are redirected instead."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if not request.is_secure():
            for cookie in response.cookies.values():
                cookie["secure"] = False
        return response

    return middleware


def name_fields_in_the_admin(get_response: Handler) -> Handler:
    """There, a message names a form's field in place of a flag. For the Python client, a keyword."""

    def middleware(request: HttpRequest) -> HttpResponse:
        with wording.using(_wording_for(request)):
            return get_response(request)

    return middleware


def refuse_unfit_requests(get_response: Handler) -> Handler:
    """Bodies that are too large, before they are read, and addresses that no database could look up."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or "0"
        size = int(length) if length.isdecimal() and len(length) < 20 else 0
        if size > LARGEST_ANONYMOUS_BODY and size > (limit := _largest_body(request)):
            return _refusal(
                request, 413, "too_large", f"The request is over the limit of {limit // 10**6:,} MB."
            )
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return _refusal(request, 400, "invalid", "The address holds a NUL character.")
        return get_response(request)

    return middleware


def _wording_for(request: HttpRequest) -> wording.Wording:
    if request.path_info.startswith("/admin/"):
        return FormWording()
    return wording.PYTHON if request.headers.get("Crowdlens-Client") == "python" else wording.COMMAND_LINE


def _has_spoken(socket: int) -> bool:
    """An idle connection has something to read only if the server has said goodbye."""
    with getattr(selectors, "PollSelector", selectors.SelectSelector)() as selector:  # one system call
        selector.register(socket, selectors.EVENT_READ)
        return bool(selector.select(timeout=0))


def _largest_body(request: HttpRequest) -> int:
    # The researchers' API checks its token before it reads a body.
    to_api = request.path.startswith("/api/") and "Authorization" in request.headers
    if request.path.startswith("/api/v1/worker/") or not (to_api or request.user.is_staff):
        return LARGEST_ANONYMOUS_BODY
    return LARGEST_JSON if request.content_type == "application/json" else LARGEST_UPLOAD


def _refusal(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"error": {"code": code, "message": message, "fields": {}}}, status=status)
    return HttpResponse(message, content_type="text/plain", status=status)
