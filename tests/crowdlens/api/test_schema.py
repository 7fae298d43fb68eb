"""The OpenAPI schema: valid, true of every route by Schemathesis, and shown without another site's help."""

import re

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection
from django.test import Client
from drf_spectacular.validation import validate_schema
from hypothesis import Phase, given, settings
from playwright.sync_api import expect
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from annotation.worker_api import urls as worker_urls
from tests.crowdlens.api.world import make_world, undone
from tests.support.studies import joined, make_study

pytestmark = pytest.mark.slow

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
EXAMPLES = 4
NASTY = [10**30, 2**31, "\0", "\ud800", "x" * 3000, "", None, [2**63], {"a": [None]}]


@pytest.fixture(scope="module")
def document():
    return Client().get("/api/v1/schema/").json()


@pytest.fixture
def world(db, monkeypatch):
    """With the objects that the schema's examples name, so that generated calls get past the look-ups."""
    world = make_world()
    api = world.owner
    answer = world.ids["answers"]
    api.post("studies/why-reviews/answers/decide/", answers=[answer], action="pay")
    world.fields = {
        "answers": [answer],
        "upload": world.ids["uploads"],
        "worker": world.ids["workers"],
        "key": world.study.key,
        "slug": "new-study",
    }
    # Or each request would close the connection that holds the test's data.
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)
    return world


@pytest.fixture(scope="module")
def operations(document):
    schema = schemathesis.openapi.from_dict(document)
    schema.app = WSGIHandler()
    return [result.ok() for result in schema.get_all_operations()]


def real_parts(operation, world):
    named = {
        "corpus": "reviews",
        "study": "why-reviews",
        "template": "label",
        "username": "reviewer-1",
        "number": 1,
    }
    found = re.findall(r"([\w-]+)/{(\w+)}", operation.path)
    return {name: named.get(name) or world.ids[kind] for kind, name in found}


def send(case, world):
    token = world.worker.token if case.path.startswith("/api/v1/worker/") else world.owner.token
    with undone():
        reply = case.call(headers={"Authorization": f"Bearer {token}"})
    case.validate_response(reply, checks=CHECKS)
    return reply.status_code


def example_case(operation, world):
    """The schema's own example, about the objects of this world."""
    content = operation.definition.raw.get("requestBody", {}).get("content", {})
    needed = {each.name: "nb" for each in operation.query if each.is_required}
    body = {}
    if "application/json" in content:
        example = content["application/json"].get("example", {})
        sent = {name: world.fields.get(name, value) for name, value in example.items()}
        body = {"body": sent, "media_type": "application/json"}
    return operation.Case(path_parameters=real_parts(operation, world), query=needed, **body)


def test_the_schema_is_valid_and_has_an_example_of_every_body(document):
    validate_schema(document)
    for route in worker_urls.urlpatterns:
        path = "/api/v1/worker/" + str(route.pattern).replace("<int:assignment>", "{assignment}")
        [method] = document["paths"][path]
        assert hasattr(route.callback.view_class, method)
    for path, methods in document["paths"].items():
        for operation in methods.values():
            assert operation["summary"], path
            body = operation.get("requestBody", {}).get("content", {}).get("application/json")
            assert not body or "example" in body or body["schema"]["$ref"].endswith("Nothing"), path


def test_the_examples_and_hostile_values_in_them_get_documented_replies(world, operations):
    world.owner.run("corpora/reviews/explanations/train/", name="nb")
    world.owner.report("why-reviews")
    failed = set()
    for operation in operations:
        example = example_case(operation, world)
        if send(example, world) >= 300:
            failed.add(operation.definition.raw["operationId"])
        for value in NASTY:
            for name in example.body if isinstance(example.body, dict) else ():
                case = example_case(operation, world)
                case.body[name] = value
                send(case, world)
        for value in (10**30, "\0"):
            for place in ("query", "path_parameters"):
                for parameter in getattr(operation, place):
                    case = example_case(operation, world)
                    getattr(case, place)[parameter.name] = value
                    send(case, world)
    assert len(failed) < len(operations) / 4, failed


@pytest.mark.parametrize("mode", GenerationMode)
def test_generated_calls_get_documented_replies(world, operations, mode):
    statuses = []
    for operation in operations:
        if not (operation.body or operation.query):
            continue

        @given(operation.as_strategy(mode, path_parameters=real_parts(operation, world)))
        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        def call(case):
            statuses.append(send(case, world))

        call()
    assert len(statuses) > 200


@pytest.mark.parametrize("template", ["highlight", "compare-explanations", "compare-outputs", "rate-qats"])
def test_items_of_every_kind_fit_the_schema(world, operations, template):
    study = make_study(template, owner=world.owner.user, corpus=template, slug="kind")
    world.worker = joined(study, "a")
    world.worker.answer()
    for operation in operations:
        if operation.definition.raw["operationId"] in ("get_next_item", "list_items", "list_answers"):
            parts = {"study": "kind"} if "{study}" in operation.path else {}
            assert send(operation.Case(path_parameters=parts), world) == 200


def test_the_docs_page_makes_a_call_offline_under_the_content_security_policy(live_server, page, api):
    page.goto(f"{live_server.url}/api/v1/docs/")
    page.get_by_role("button", name="Authorize").first.click()
    page.get_by_label("auth-bearer-value").first.fill(api.token)
    page.get_by_role("button", name="Apply credentials").first.click()
    page.get_by_role("button", name="Close", exact=True).first.click()
    page.get_by_text("Say whose token this is").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"owner"')
