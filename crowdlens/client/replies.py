"""The replies that the client hands on as they are. A later server may add keys."""

from typing import Any, Literal, TypedDict


class Job(TypedDict):
    id: int
    url: str
    title: str
    state: Literal["pending", "running", "done", "failed"]
    step: str
    done: int
    total: int | None
    error: str
    result: dict[str, Any] | None
    download: str | None


class Summary(dict[str, Any]):
    """What an import or another job did. A notebook shows its message, and `dict(summary)` all of it."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        if "message" in self:
            printer.text(self["message"])
        else:
            printer.pretty(dict(self))


class Status(TypedDict):
    state: Literal["draft", "open", "paused", "closed"]
    pause_reason: str
    complete: bool
    simulated: bool
    items: int
    slots: dict[str, int]
    answers: dict[str, int]
    workers: dict[str, int]
    money: dict[str, Any]
    warnings: list[str]
