"""Describing each route to drf-spectacular, from the shapes that its view reads and returns."""

import inspect
import json
import re
from dataclasses import dataclass, field
from types import NoneType, UnionType
from typing import Any, get_args

from drf_spectacular.drainage import warn
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ComponentRegistry, ResolvedComponent
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from analysis.reports.document import Report
from annotation.arguments import LARGEST_ID, StudyFile
from annotation.lifecycle.study_files import TEMPLATES
from crowdlens.api import retries
from crowdlens.api.routing import Endpoint
from crowdlens.api.schema import study_file
from crowdlens.api.schema.worker_protocol import WORKER_CALLS, WorkerCall
from crowdlens.api.shapes import ErrorShape, OneFile

Schema = dict[str, Any]

JSON, YAML = "application/json", "application/yaml"
REFERENCE = "#/components/schemas/"
BINARY = {"type": "string", "format": "binary"}
SUCCESSES = {200: "Done.", 201: "Made.", 202: "A job will do it.", 204: "Done."}
ERRORS = {
    400: "Something in the request is wrong.",
    401: "The token is missing, unknown or revoked.",
    403: "The caller is known, and is turned away.",
    404: "There is no such thing, or it is not yours to see.",
    409: "It clashes with what is stored.",
    413: "The body is too large.",
    415: "The body has another content type.",
    429: "Too many calls for now. See Retry-After.",
    503: "The database is not available. Send it again.",
}
NAME = {"type": "string", "pattern": "^[-a-zA-Z0-9_]+$"}
NUMBER = {"type": "integer", "minimum": 1, "maximum": LARGEST_ID}
PATH_PARTS: dict[str, Schema] = {
    "corpus": {"schema": NAME, "description": "The corpus's name.", "example": "reviews"},
    "study": {"schema": NAME, "description": "The study's slug.", "example": "why-reviews"},
    "template": {"schema": {"type": "string", "enum": [*TEMPLATES]}, "example": "highlight"},
    "username": {"schema": {"type": "string", "minLength": 1}, "example": "reviewer-1"},
    "number": {"schema": NUMBER, "description": "The batch's number in its study.", "example": 1},
    "assignment": {"schema": NUMBER, "description": "As `next` gave it.", "example": 1},
    "id": {"schema": NUMBER, "example": 1},
}
IDEMPOTENCY_KEY = {
    "name": retries.KEY_HEADER,
    "in": "header",
    "description": "Any unique text. For 24 hours, the same call with this key gets the first reply again.",
    "schema": {"type": "string", "maxLength": retries.LONGEST_KEY},
}


class PlainSchema(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        """It would only repeat the field's name."""
        return False

    def tuple_schema(self, schema: Any) -> Schema:
        """As a list of fixed length, since many tools cannot read `prefixItems`."""
        described = super().tuple_schema(schema)
        if parts := list({json.dumps(each): each for each in described.pop("prefixItems", [])}.values()):
            described["items"] = parts[0] if len(parts) == 1 else {"anyOf": parts}
        return described


@dataclass
class Components:
    """Turns types into JSON Schema, and registers the named ones."""

    registry: ComponentRegistry
    named: dict[str, Schema] = field(default_factory=dict)

    def describe(self, shape: Any, mode: JsonSchemaMode, prefix: str = "") -> Schema:
        # In a list, because only then does the outermost model get a name too.
        whole = TypeAdapter(list[shape]).json_schema(
            mode=mode, ref_template=f"{REFERENCE}{prefix}{{model}}", schema_generator=PlainSchema
        )
        whole = json.loads(re.sub(r'Shape(_?")', r"\1", json.dumps(whole)))
        for name, schema in whole.get("$defs", {}).items():
            schema.pop("title", None)
            if name == StudyFile.__name__:
                schema = study_file.describe(lambda kind: self.describe(kind, mode, "Study"), self.resolve)
            self._register(prefix + name, schema)
        return whole["items"]

    def resolve(self, schema: Schema) -> Schema:
        return self.named[schema["$ref"].removeprefix(REFERENCE)] if "$ref" in schema else schema

    def _register(self, name: str, schema: Schema) -> None:
        component = ResolvedComponent(name, ResolvedComponent.SCHEMA, schema, name)
        self.named[name] = schema
        self.registry.register_on_missing(component)


class ShapeSchema(AutoSchema):
    def get_operation(
        self, path: str, path_regex: str, path_prefix: str, method: str, registry: ComponentRegistry
    ) -> Schema | None:
        self.components = Components(registry)
        if endpoints := getattr(self.view, "endpoints", None):
            return self._for_researchers(endpoints[method], _parts_of(path))
        warn(f"{method} {path} is not described. Make it an endpoint.")
        return None

    def worker_paths(self, registry: ComponentRegistry) -> Schema:
        self.components = Components(registry)
        return {
            path: {call.method: self._for_workers(call, _parts_of(path))}
            for path, call in WORKER_CALLS.items()
        }

    def _for_researchers(self, endpoint: Endpoint, parts: list[Schema]) -> Schema:
        view, about_study = endpoint.view, any(part["name"] == "study" for part in parts)
        summary, _, more = " ".join((inspect.getdoc(view) or "").split()).partition(". ")
        who = "its owners" if endpoint.role == "owner" else "its owners and reviewers"
        return {
            "operationId": view.__name__,
            "tags": [view.__module__.rpartition(".")[2]],
            "summary": summary.removesuffix("."),
            "description": f"{more} For {who}.".strip() if about_study else more,
            "security": [{"researcher": []}],
            "parameters": parts
            + self._query(endpoint.query)
            + ([IDEMPOTENCY_KEY] if endpoint.creates else []),
            **self._body(endpoint.body),
            "responses": self._successes(endpoint) | self._errors([], endpoint.body),
        }

    def _for_workers(self, call: WorkerCall, parts: list[Schema]) -> Schema:
        replies = {
            str(status): {"description": words, **(self._json(shape) if shape else {"headers": call.headers})}
            for status, (words, shape) in call.replies.items()
        }
        return {
            "operationId": call.name,
            "tags": ["taking part"],
            "summary": call.summary,
            "description": call.description,
            "security": [{"worker": []}] if call.needs_token else [],
            "parameters": parts + self._query(call.query),
            **self._body(call.body),
            "responses": replies | self._errors([429], call.body),
        }

    def _query(self, shape: Any) -> list[Schema]:
        whole = shape.model_json_schema(schema_generator=PlainSchema)
        parameters = []
        for name, schema in whole["properties"].items():
            # In a query, null is said by leaving the parameter out.
            schema = schema.pop("anyOf", [{}])[0] | {
                key: each for key, each in schema.items() if each is not None
            }
            described = {"description": schema.pop("description")} if "description" in schema else {}
            required = name in whole.get("required", [])
            parameters.append(
                {"name": name, "in": "query", "required": required, "schema": schema, **described}
            )
        return parameters

    def _body(self, shape: Any) -> Schema:
        if shape is None:
            return {}
        if shape is OneFile:
            form = {"type": "object", "properties": {"file": BINARY}, "required": ["file"]}
            return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": form}}}}
        schema = self.components.describe(shape, "validation")
        whole = self.components.resolve(schema)
        media = {"schema": schema} | ({"example": whole["examples"][0]} if "examples" in whole else {})
        content = dict.fromkeys([JSON, YAML] if shape is StudyFile else [JSON], media)
        return {"requestBody": {"required": "required" in whole or "anyOf" in whole, "content": content}}

    def _successes(self, endpoint: Endpoint) -> Schema:
        if endpoint.files:
            types = dict.fromkeys(each.partition(";")[0] for each in endpoint.files.values())
            content = {each: {"schema": {"type": "object"} if each == YAML else BINARY} for each in types}
            if JSON in content:
                content[JSON] = {"schema": self.components.describe(Report, "serialization", "Report")}
            file = {"200": {"description": "The file.", "content": content}}
            later = get_args(endpoint.reply)[1:] if isinstance(endpoint.reply, UnionType) else ()
            return file | (self._success(202, later[0]) if later else {})
        return self._success(endpoint.status, endpoint.reply)

    def _success(self, status: int, shape: Any) -> Schema:
        reply: Schema = {"description": SUCCESSES[status], **({} if shape is NoneType else self._json(shape))}
        if status == 202:
            where = {"description": "The job's address.", "required": True, "schema": {"type": "string"}}
            reply["headers"] = {"Location": where}
        return {str(status): reply}

    def _errors(self, more: list[int], body: Any) -> Schema:
        statuses = sorted([400, 401, 403, 404, 409, 503, *more, *([413, 415] if body else [])])
        error = self._json(ErrorShape)
        return {str(status): {"description": ERRORS[status], **error} for status in statuses}

    def _json(self, shape: Any) -> Schema:
        return {"content": {JSON: {"schema": self.components.describe(shape, "serialization")}}}


def _parts_of(path: str) -> list[Schema]:
    names = re.findall(r"{(\w+)}", path)
    return [{"name": name, "in": "path", "required": True, **PATH_PARTS[name]} for name in names]


def add_worker_calls(result: Schema, generator: Any, **context: Any) -> Schema:
    """A postprocessing hook of drf-spectacular, which finds only DRF's views by itself."""
    result["paths"] = ShapeSchema().worker_paths(generator.registry) | result["paths"]
    result["components"] = generator.registry.build({})
    return result
