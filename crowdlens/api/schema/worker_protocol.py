"""The workers' protocol, described here so that its views carry nothing that would slow them."""

from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import Any, Literal

from pydantic import ConfigDict, Field, create_model
from pydantic.fields import FieldInfo

from annotation.kinds import KINDS
from annotation.worker_api.views import STATUS_HEADER
from crowdlens.api.shapes import Given, Nothing, Shape


class Lenient(Given):
    """The workers' routes pass over fields that they do not know."""

    model_config = ConfigDict(extra="ignore")


class Joining(Lenient):
    example = {"key": "5f0c3b1e9a7d4c2b8e6f1a0d3c5b7e9f", "participant": "p-17", "consent": True}

    key: str = Field(min_length=1, max_length=200, description="The last part of the worker link.")
    participant: str | None = Field(default="", description="Their id. A signed-in lab member gives none.")
    consent: Literal[True]
    secret: str = Field(default="", description="Any random text. Sending it again proves who they are.")
    params: dict[str, str] = Field(default={}, description="The query of the link.")


class JoinedShape(Shape):
    token: str = Field(description="Send it as `Authorization: Bearer TOKEN` from now on.")


class AssignmentShape(Shape):
    __doc__ = "An item as a worker gets it. Each kind adds its own fields.\n\n" + "\n".join(
        f"{kind}: {', '.join(f'`{name}`' for name in protocol.traits.shown)}."
        for kind, protocol in KINDS.items()
    )

    model_config = ConfigDict(extra="allow")
    example = {
        "assignment": 41,
        "kind": "label",
        "text": "A warm and witty film.",
        "parts": [],
        "html": None,
        "practice": False,
        "notice": None,
        "questions": [],
        "can_revise": False,
        "progress": {"done": 0, "total": 30},
        "simulated": False,
        "wording": 1,
        "labels": [{"value": "neg", "title": "neg"}, {"value": "pos", "title": "pos"}],
        "allow_cannot_tell": True,
    }

    assignment: int
    kind: str
    text: str = Field(description="The document. Fields that the study hides are blank.")
    parts: list[dict[str, Any]] = Field(
        description="Its fields and turns, in order: `start`, `end`, `html`, and a `name`, a `role` or both."
    )
    html: str | None = Field(description="The text rendered, if the study does so and it has no parts.")
    practice: bool
    notice: str | None = Field(description="An instruction for this item only.")
    questions: list[dict[str, Any]] = Field(description="The study's own questions.")
    can_revise: bool
    progress: dict[str, int | None]
    simulated: bool
    wording: int = Field(
        description="If it is above the visit's, get the visit again and show the instructions."
    )


class Replies(Lenient):
    questions: dict[str, Any] | None = Field(default=None, description="Replies, by the question's name.")


def _fields_of_every_kind() -> dict[str, Any]:
    by_name: dict[str, dict[str, FieldInfo]] = {}
    for kind, protocol in KINDS.items():
        for name, info in protocol.traits.answer.model_fields.items():
            by_name.setdefault(name, {})[kind] = info
    fields = {}
    for name, by_kind in by_name.items():
        types = reduce(or_, (info.annotation for info in by_kind.values()))
        about = [
            f"For {' and '.join(by_kind)}.",
            *filter(None, (info.description for info in by_kind.values())),
        ]
        fields[name] = (types, Field(default=None, description=" ".join(about)))
    return fields


class WorkerAnswer(create_model("AnyAnswer", __base__=Replies, **_fields_of_every_kind())):  # type: ignore[misc]
    """Send the fields of the item's kind."""

    example = {"label": "pos", "spans": [[2, 6], [11, 16]]}

    wording: int | None = Field(
        default=None, description="That of the instructions shown; by default, the last one sent."
    )


class AskForNext(Given):
    next: bool = Field(default=True, description="Whether the reply should bring the next item.")


class ReceiptShape(Shape):
    example = {"stored": True, "feedback": None, "next": None}

    stored: Literal[True]
    feedback: dict[str, Any] | None = Field(
        description="After a practice item: `correct`, `message` and any `solution`."
    )
    next: AssignmentShape | None


class Skipping(Lenient):
    example = {"note": "The text is not in English."}

    note: str | None = None


class SkippedShape(Shape):
    skipped: Literal[True]


class VisitShape(Shape):
    state: Literal[
        "working", "finished", "cut_short", "no_work", "screened_out", "blocked", "withdrawn", "left"
    ]
    participant: str = Field(default="", description="Their id or user name, until they withdraw.")
    started: bool
    answers: int
    more_work: bool
    instructions: str = Field(description="As HTML.")
    wording: int = Field(description="From 1. It goes up when the instructions are reworded.")
    comprehension: dict[str, Any] | None = Field(description="`attempt` and `questions`, until it is passed.")
    closing_questions: list[dict[str, Any]]
    comment: str
    earnings: dict[str, Any] | None
    completion: dict[str, str] | None = Field(description="`code`, `url` and `message`, once it has ended.")


class ComprehensionTry(Replies):
    example = {"attempt": 1, "questions": {"q1": "The words that show the label"}}

    attempt: int = Field(description="As the visit gives it.")


class Finishing(Replies):
    example = {"comment": "The texts were long."}

    comment: str | None = None


class Commenting(Lenient):
    example = {"comment": "The texts were long."}

    comment: str | None = None


class Withdrawal(Lenient):
    example = {"keep_id_until_paid": True}

    keep_id_until_paid: bool = False


@dataclass(frozen=True)
class WorkerCall:
    name: str
    summary: str
    replies: dict[int, tuple[str, Any]]  # by status: its meaning, and its shape if it has a body
    body: Any = None
    query: Any = Nothing
    description: str = ""
    needs_token: bool = True
    method: str = "post"
    headers: dict[str, Any] = field(default_factory=dict)  # of the reply that has no body


_STORED = {201: ("It is stored.", ReceiptShape), 200: ("It was stored before.", ReceiptShape)}
_VISIT = {200: ("The state of the visit.", VisitShape)}
_WHY_IDLE = {
    STATUS_HEADER: {
        "required": True,
        "schema": {"type": "string", "enum": ["finished", "paused", "blocked", "wait", "comprehension"]},
    },
    "Retry-After": {"description": "Seconds until it is worth asking again.", "schema": {"type": "integer"}},
}

_CALLS = {
    "join/": WorkerCall(
        "join_study",
        "Join a study",
        {201: ("They have joined.", JoinedShape)},
        Joining,
        description="409 if that participant has joined, and nothing proves that this is the same person.",
        needs_token=False,
    ),
    "next/": WorkerCall(
        "get_next_item",
        "Get an item",
        {200: ("The same one until it is answered.", AssignmentShape), 204: ("There is none.", None)},
        headers=_WHY_IDLE,
    ),
    "{assignment}/answer/": WorkerCall(
        "send_answer",
        "Answer an item",
        _STORED,
        WorkerAnswer,
        AskForNext,
        "Sending it again stores nothing more. 409 if a different answer is stored.",
    ),
    "{assignment}/revise/": WorkerCall(
        "revise_answer",
        "Correct the last answer, where the study allows it",
        _STORED,
        WorkerAnswer,
        AskForNext,
    ),
    "{assignment}/skip/": WorkerCall(
        "skip_item", "Skip an item, unpaid", {200: ("It goes to someone else.", SkippedShape)}, Skipping
    ),
    "visit/": WorkerCall(
        "get_visit", "Get the instructions, the earnings and the way out", _VISIT, method="get"
    ),
    "visit/comprehension/": WorkerCall(
        "try_comprehension", "Answer the comprehension questions", _VISIT, ComprehensionTry
    ),
    "visit/finish/": WorkerCall(
        "finish_visit", "End the visit, with its closing questions", _VISIT, Finishing
    ),
    "visit/comment/": WorkerCall("leave_comment", "Leave a comment for the researchers", _VISIT, Commenting),
    "visit/withdraw/": WorkerCall("withdraw", "Withdraw, and have one's data erased", _VISIT, Withdrawal),
}
WORKER_CALLS = {f"/api/v1/worker/{route}": call for route, call in _CALLS.items()}
