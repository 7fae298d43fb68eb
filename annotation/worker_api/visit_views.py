"""The visit around the items. Every call answers with the visit's state, and is safe to send again."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse

from annotation.errors import InvalidFieldsError
from annotation.models import Participation
from annotation.work import joining, visits
from annotation.worker_api.base import WorkerView, bearer, body_of, reply


class State(WorkerView):
    def get(self, request: HttpRequest) -> HttpResponse:
        with joining.visiting(bearer(request)) as participation:
            visits.note_wording(participation)
        return _state(request, participation)


class Change(WorkerView):
    def post(self, request: HttpRequest) -> HttpResponse:
        body = body_of(request)
        with joining.visiting(bearer(request)) as participation:
            self.change(participation, body)
            visits.note_wording(participation)
        return _state(request, participation)

    def change(self, participation: Participation, body: Mapping[str, Any]) -> None:
        raise NotImplementedError


class Comprehension(Change):
    def change(self, participation: Participation, body: Mapping[str, Any]) -> None:
        visits.check_comprehension(participation, body.get("attempt"), body.get("questions"))


class Finish(Change):
    def change(self, participation: Participation, body: Mapping[str, Any]) -> None:
        visits.finish(participation, body.get("questions"), body.get("comment"))


class Comment(Change):
    def change(self, participation: Participation, body: Mapping[str, Any]) -> None:
        visits.leave_comment(participation, body.get("comment"))


class Withdraw(WorkerView):
    def post(self, request: HttpRequest) -> HttpResponse:
        keep_id = body_of(request).get("keep_id_until_paid", False)
        with joining.visiting(bearer(request)) as participation:
            if not isinstance(keep_id, bool):
                raise InvalidFieldsError({"keep_id_until_paid": "This must be true or false."})
        return reply(visits.withdraw(participation, request.GET.dict(), keep_id) | {"participant": ""})


def _state(request: HttpRequest, participation: Participation) -> HttpResponse:
    state = visits.state_of(participation, request.GET.dict())
    user = participation.worker.user
    state["participant"] = user.get_username() if user else participation.worker.external_id
    return reply(state, headers={"Cache-Control": "no-store"})
