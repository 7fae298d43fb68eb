"""How a message names an option or a setting: as a flag, a key, a keyword in Python or a field on a form.

As with gettext's language, one wording is active at a time, so these functions are called when a message is
made, never when a module is imported. Text that is kept for every reader, as in a report, does not use them.
"""

import json
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar


class Wording:
    """That of the command line and the API. The admin has a subclass."""

    for_forms = False

    def quoted(self, value: str) -> str:
        return f'"{value}"'

    def names(self, names: list[str]) -> str:
        return shlex.quote(",".join(names))

    def option(self, name: str, value: str | None) -> str:
        return f"--{name}" if value is None else f"--{name} {value}"

    def column(self, role: str, header: str | None, quoted: bool) -> str:
        pair = f"{role}={'HEADER' if header is None else header}"
        return self.option("column", f'"{pair}"' if quoted else pair)

    def setting(self, path: str) -> str:
        return path


class KeywordWording(Wording):
    """That of the Python client, whose keywords are the fields of the API."""

    SWITCHES = ("ask-again", "folder-labels", "header", "human", "in-sample", "models", "skip-stray")
    WITH_COMMAS = ("dimensions", "fields", "labels", "metrics", "raters")
    REPEATED = ("fill-down", "map", "split", "wide")
    OTHERS = {
        "column": "`columns`",
        "no-header": "header=False",
        "originals": "originals=client.upload(PATH)",
        "study-file": "`settings`",
    }

    def quoted(self, value: str) -> str:
        return value

    def names(self, names: list[str]) -> str:
        return ",".join(names)

    def option(self, name: str, value: str | None) -> str:
        keyword = name.replace("-", "_")
        if value is None:
            return f"{keyword}=True" if name in self.SWITCHES else self.OTHERS.get(name, f"`{keyword}`")
        if name in self.WITH_COMMAS:
            return as_keyword(keyword, value.split(","))
        return as_keyword(keyword, [value] if name in self.REPEATED else value)

    def column(self, role: str, header: str | None, quoted: bool) -> str:
        return as_keyword("columns", {role: "HEADER" if header is None else header})


def as_keyword(keyword: str, value: str | list[str] | Mapping[str, str]) -> str:
    return f"{keyword}={json.dumps(value, ensure_ascii=False)}"


COMMAND_LINE = Wording()
PYTHON = KeywordWording()
_active = ContextVar("wording", default=COMMAND_LINE)


@contextmanager
def using(wording: Wording) -> Iterator[None]:
    token = _active.set(wording)
    try:
        yield
    finally:
        _active.reset(token)


def for_forms() -> bool:
    return _active.get().for_forms


def for_python() -> bool:
    return _active.get() is PYTHON


def option(
    name: str, value: str | list[str] | None = None, *, quoted: bool = False, keyword: str | None = None
) -> str:
    """`name` is the flag without its dashes, and `keyword` its name in Python, where that differs.

    `quoted` is for a value that a shell might split. A list is quoted if it needs to be.
    """
    active = _active.get()
    if isinstance(value, list):
        value = active.names(value)
    elif quoted and value is not None:
        value = active.quoted(value)
    return active.option(keyword if keyword and for_python() else name, value)


def column_as(role: str, header: str | None = None, *, quoted: bool = False) -> str:
    """Choosing the column for a role. Without a header the user is to pick one; an empty one means none."""
    return _active.get().column(role, header, quoted)


def setting(path: str) -> str:
    """A key of the study file, such as `pay.budget_cents`."""
    return _active.get().setting(path)


def either(*, command: str, python: str, form: str) -> str:
    """For words that differ as a whole."""
    if for_python():
        return python
    return form if for_forms() else command
