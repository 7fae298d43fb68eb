"""Joining, getting an item, and answering, skipping or correcting it. Replies follow the commit."""

from dataclasses import asdict
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from rest_framework import serializers
from rest_framework.authentication import SessionAuthentication

from annotation.kinds import protocol_of
from annotation.models import Assignment, Participation
from annotation.protocol.recruiters.base import WayOut
from annotation.work import answers, joining
from annotation.work.assignments import Idle, next_assignment, payload
from annotation.worker_api.base import WorkerView, arrival, bearer, body_of, refused, reply

STATUS_HEADER = "Crowdlens-Status"


class JoinSerializer(serializers.Serializer[Any]):
    key = serializers.CharField(max_length=200, help_text="The last part of the worker link.")
    participant = serializers.CharField(
        default="",
        allow_blank=True,
        allow_null=True,
        help_text="Their id. A signed-in lab member gives none.",
    )
    consent = serializers.BooleanField(help_text="It must be true.")
    secret = serializers.CharField(
        default="", allow_blank=True, help_text="Any random text. Sending it again proves who they are."
    )
    params = serializers.DictField(
        child=serializers.CharField(allow_blank=True), default=dict, help_text="The query of the link."
    )

    def validate_consent(self, consent: bool) -> bool:
        if not consent:
            raise serializers.ValidationError("Taking part needs your consent. Nothing was stored.")
        return consent


class Join(WorkerView):
    def post(self, request: HttpRequest) -> HttpResponse:
        form = JoinSerializer(data=body_of(request))
        form.is_valid(raise_exception=True)
        given = form.validated_data
        study = joining.study_with_key(given["key"])
        user = None if given["participant"] else _signed_in(request)
        participant = given["participant"] or ""
        try:
            if user:
                token = joining.join_as_member(study, user)
            else:
                token = joining.join(study, participant, given["params"], given["secret"], bearer(request))
        except joining.WithdrawnError as error:
            # They may never have seen the reply to their withdrawal, which held the way out.
            way_out = (
                WayOut()
                if user
                else protocol_of(study).recruiter.way_out("withdrawn", given["params"], None, study)
            )
            return refused(error, visit={"state": "withdrawn", "completion": asdict(way_out)})
        return reply({"token": token}, status=201)


class Next(WorkerView):
    def post(self, request: HttpRequest) -> HttpResponse:
        with joining.visiting(bearer(request), for_items=True) as participation:
            found = next_assignment(participation)
        if isinstance(found, Idle):
            retry = {"Retry-After": str(found.retry_after)} if found.retry_after else {}
            return HttpResponse(status=204, headers={STATUS_HEADER: found.status, **retry})
        return reply(payload(participation, found))


class Answering(WorkerView):
    revising = False

    def post(self, request: HttpRequest, assignment: int) -> HttpResponse:
        given, arrived = body_of(request), arrival(request)
        with joining.visiting(bearer(request), lock_study=self.revising, for_items=True) as participation:
            store = answers.revise if self.revising else partial(answers.submit, arrived=arrived)
            receipt = store(participation, answers.assignment_of(participation, assignment), given)
            # After practice, the clock of the next item must not run while they read the feedback.
            following = (
                _following(request, participation, receipt.hands_free) if not receipt.feedback else None
            )
        body = {
            "stored": True,
            "feedback": receipt.feedback,
            "next": following and payload(participation, following),
        }
        return reply(body, status=201 if receipt.new else 200)


class Skip(WorkerView):
    def post(self, request: HttpRequest, assignment: int) -> HttpResponse:
        note = body_of(request).get("note")
        with joining.visiting(bearer(request)) as participation:
            answers.skip(answers.assignment_of(participation, assignment), note)
        return reply({"skipped": True})


def _signed_in(request: HttpRequest) -> User | None:
    """A lab member joins by their session, which another site's page must not be able to use."""
    if not isinstance(request.user, User) or not request.user.is_active:
        return None
    SessionAuthentication().enforce_csrf(request)  # type: ignore[arg-type]
    return request.user


def _following(request: HttpRequest, participation: Participation, hands_free: bool) -> Assignment | None:
    if request.GET.get("next") == "false":
        return None
    found = next_assignment(participation, just_answered=hands_free)
    return None if isinstance(found, Idle) else found
