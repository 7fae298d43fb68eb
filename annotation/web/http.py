"""What the workers' and the researchers' API share: one parser, and one format for errors."""

import logging
from collections.abc import Iterator, Mapping
from typing import IO, Any, NamedTuple

from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import Http404
from rest_framework import exceptions
from rest_framework.parsers import JSONParser
from rest_framework.response import Response

from annotation.errors import (
    ConflictError,
    ForbiddenError,
    InvalidFieldsError,
    NotFoundError,
    TooManyError,
    UserError,
)
from annotation.text.storable import require_storable

logger = logging.getLogger(__name__)

_STATUSES = {
    NotFoundError: (404, "not_found"),
    ForbiddenError: (403, "forbidden"),
    ConflictError: (409, "conflict"),
    TooManyError: (429, "throttled"),
}


class StorableJSONParser(JSONParser):
    """JSON that the database can hold, so that no view has to think about it."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            data = super().parse(stream, media_type, parser_context)
        except (RecursionError, LookupError) as error:
            raise exceptions.ParseError("The body is not JSON that can be read.") from error
        require_storable(data, "The body")
        return data


class Refusal(NamedTuple):
    body: dict[str, Any]
    status: int
    headers: dict[str, str]


def error_response(error: Exception, context: Mapping[str, Any]) -> Response | None:
    refusal = refusal_for(error)
    return refusal and Response(refusal.body, status=refusal.status, headers=refusal.headers)


def refusal_for(error: Exception) -> Refusal | None:
    """`{"error": {"code", "message", "fields"}}`, or None for an error that nobody expects."""
    headers = {}
    if isinstance(error, exceptions.ValidationError):
        error = InvalidFieldsError(dict(_messages(error.detail, "")))
    elif isinstance(error, Http404):
        error = NotFoundError("Not found.")
    elif isinstance(error, PermissionDenied):
        error = ForbiddenError("You may not do this.")

    if isinstance(error, UserError):
        status, code = next((v for kind, v in _STATUSES.items() if isinstance(error, kind)), (400, "invalid"))
        headers = {"Retry-After": "10"} if isinstance(error, TooManyError) else {}
    elif isinstance(error, RequestDataTooBig):
        status, code = 413, "too_large"
    elif isinstance(error, OperationalError | InterfaceError):
        logger.error("The database failed a request: %s", " ".join(str(error).split()))
        error, status, code = UserError("The database is not available. Send this again."), 503, "unavailable"
        headers["Retry-After"] = "1"
    elif isinstance(error, exceptions.APIException):
        status, code = error.status_code, error.default_code
        if challenge := getattr(error, "auth_header", None):
            headers["WWW-Authenticate"] = challenge
        if wait := getattr(error, "wait", None):
            headers["Retry-After"] = str(int(wait))
    else:
        return None
    fields = getattr(error, "fields", {})
    if isinstance(error, UserError) and error.option:
        fields = {error.option: str(error)}
    body = {"code": code, "message": str(error), "fields": fields}
    return Refusal({"error": body}, status, headers)


def _messages(detail: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _messages(inner, f"{path}.{name}".lstrip("."))
    elif isinstance(detail, list) and not all(isinstance(entry, str) for entry in detail):
        yield from _messages(dict(enumerate(detail)), path)
    elif detail:
        yield path or "body", " ".join(detail) if isinstance(detail, list) else str(detail)
