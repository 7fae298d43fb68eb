"""Calls to the API: the token, safe retries, errors, pages and jobs."""

import inspect
import os
import time
import uuid
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import httpx

from crowdlens.client.progress import Bar
from crowdlens.client.replies import Job

PREFIX = "/api/v1/"
PAUSES = (0.5, 1, 2, 4)  # seconds before each further attempt
LONGEST_PAUSE = 60
BUSY = (429, 502, 503, 504)


class CrowdlensError(Exception):
    """`code` is the API's, such as `not_found`, or else `unreachable`, `job_failed` or `unfinished`."""

    def __init__(self, message: str, code: str = "invalid", fields: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.code, self.fields = code, fields or {}


class CrowdlensWarning(UserWarning):
    """What the server wants you to know about an import or a study."""


def warn(messages: Iterable[str]) -> None:
    """At the caller's own line, since Python shows a warning only once for each line."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, CrowdlensWarning, stacklevel=level)


class Connection:
    """Routes are relative to /api/v1/, as in `studies/`."""

    def __init__(self, url: str | None = None, token: str | None = None, *, progress: bool = True) -> None:
        url = url or os.environ.get("CROWDLENS_URL") or "http://127.0.0.1:8000"
        token = (token or os.environ.get("CROWDLENS_TOKEN", "")).strip()
        address = urlsplit(url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise CrowdlensError(f"The address must look like https://studies.example.org, not {url}")
        if not (token.isascii() and token.isprintable() and token):
            raise CrowdlensError(
                "Give a token, or set CROWDLENS_TOKEN. `crowdlens token create USER` prints one.",
                "not_authenticated",
            )
        self.url, self.progress = f"{address.scheme}://{address.netloc}", progress
        self.http = httpx.Client(
            headers={"Authorization": f"Bearer {token}", "Crowdlens-Client": "python"},
            timeout=httpx.Timeout(300, connect=10),
            # An institution's proxy cannot reach this machine, and should not see the token.
            trust_env=address.hostname not in ("localhost", "127.0.0.1", "::1"),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.http.close()

    def __repr__(self) -> str:
        return f"<Crowdlens at {self.url}>"

    def send(self, method: str, route: str, **request: Any) -> httpx.Response:
        """Tries again after a lost reply. The key sees to it that nothing is made twice."""
        # Of an address in a reply, only the route counts, so the token goes to this server alone.
        path = route.partition(PREFIX)[2] if route.startswith(("http:", "https:", PREFIX)) else route
        url = self.url + PREFIX + path.lstrip("/")
        headers = {"Idempotency-Key": str(uuid.uuid4())} | request.pop("headers", {})
        pauses = iter(PAUSES)
        while True:
            pause = next(pauses, None)
            try:
                reply = self.http.request(method, url, headers=headers, **request)
            except httpx.TransportError as error:
                if pause is None:
                    message = f"{self.url} does not answer ({error}). Is `crowdlens serve` running there?"
                    raise CrowdlensError(message, "unreachable") from None
            else:
                if reply.is_success:
                    return reply
                if pause is None or reply.status_code not in BUSY:
                    raise _refusal(reply)
                if (wanted := reply.headers.get("Retry-After", "")).isdecimal():
                    pause = min(int(wanted), LONGEST_PAUSE)
            time.sleep(pause)

    def get(self, route: str, /, **query: Any) -> Any:
        return self.send("GET", route, params=query or None).json()

    def post(self, route: str, /, **body: Any) -> Any:
        """The reply or, for slow work, its job once that is done."""
        reply = self.send("POST", route, json=body)
        return self.wait(reply.json()) if reply.status_code == 202 else reply.json()

    def each(self, route: str, /, **filters: Any) -> Iterator[dict[str, Any]]:
        """Every row of a list, page after page."""
        page = self.get(route, **filters)
        yield from page["results"]
        while page["next"]:
            # Not for the first page, since a list that is never long takes no limit.
            page = self.get(str(httpx.URL(page["next"]).copy_set_param("limit", filters.get("limit", 1000))))
            yield from page["results"]

    def upload(self, path: str | os.PathLike[str]) -> int:
        """The id by which an import names the file."""
        file = Path(path).expanduser()
        if file.is_dir():
            raise CrowdlensError(f"{file} is a folder. Pack it into a ZIP file, and send that.")
        with file.open("rb") as content:
            return self.send("POST", "uploads/", files={"file": (file.name, content)}).json()["id"]

    def wait(self, job: Job) -> Job:
        """The job once it is done. Interrupting the wait does not stop the job."""
        pause = 0.05
        with self.bar(job["title"]) as bar:
            while job["state"] in ("pending", "running"):
                time.sleep(pause)
                pause = min(1.5 * pause, 1)
                job = self.get(job["url"])
                bar.show(job["done"], job["total"], job["step"] or job["state"])
            if job["state"] == "failed":
                raise CrowdlensError(job["error"], "job_failed")
            whole = job["total"] or job["done"] or 1
            bar.show(whole, whole, "done")
        return job

    def bar(self, title: str) -> Bar:
        return Bar(title, shown=self.progress)


def _refusal(reply: httpx.Response) -> CrowdlensError:
    if reply.is_redirect:
        target = urlsplit(reply.headers.get("Location", ""))
        return CrowdlensError(
            f"The server has moved to {target.scheme}://{target.netloc}. Use that address.", "unreachable"
        )
    try:
        error = reply.json()["error"]
        return CrowdlensError(error["message"], error["code"], error.get("fields"))
    except (ValueError, LookupError, TypeError):
        return CrowdlensError(
            f"{reply.url} answered {reply.status_code} {reply.reason_phrase}, and not as Crowdlens does.",
            "unreachable",
        )
