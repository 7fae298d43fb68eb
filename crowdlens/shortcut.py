"""A short way through Django for workers' calls, which need no session, user, messages or static files."""

from csp.constants import HEADER
from csp.utils import build_policy
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, URLResolver
from django.urls.resolvers import RoutePattern
from django.utils import translation

from crowdlens.middleware import Handler, refuse_unfit_requests

WORKER_API = "/api/v1/worker/"
# A lab member joins by their session.
JOINING = f"{WORKER_API}join/"


def answer_workers_directly(get_response: Handler) -> Handler:
    resolver = URLResolver(RoutePattern(WORKER_API), "annotation.worker_api.urls")
    always = {HEADER: build_policy(), "X-Frame-Options": "DENY", "Vary": "Accept-Language"}

    @refuse_unfit_requests
    def call_view(request: HttpRequest) -> HttpResponse:
        request.get_host()  # refuses a host that is not allowed
        assert request.resolver_match
        view, arguments, named = request.resolver_match
        return view(request, *arguments, **named)

    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(WORKER_API) or request.path_info == JOINING:
            return get_response(request)
        try:
            request.resolver_match = resolver.resolve(request.path_info)
        except Resolver404:
            return get_response(request)
        language = translation.get_language_from_request(request)
        translation.activate(language)
        response = call_view(request)
        response["Content-Language"], response["Content-Length"] = language, len(response.content)
        for name, value in always.items():
            response[name] = value
        return response

    return middleware
