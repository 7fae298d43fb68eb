"""The collecting half of each task kind: a folder with the kind's name. `docs/extending.md` has the list."""

import json
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from django.utils.module_loading import import_string

from annotation.models import Study
from annotation.protocol.base import Protocol

if TYPE_CHECKING:
    from annotation.protocol.exporting import Columns, OwnFormat
    from annotation.protocol.reading.reader import Reader
    from annotation.protocol.reviewing import Review

_NAMES = [
    "label",
    "multilabel",
    "highlight",
    "compare",
    "rate",
    "rank",
    "predict",
    "errors",
]


class _Kinds(Mapping[str, type[Protocol]]):
    """A kind is loaded when it is first looked up, so a command about one study starts without the others."""

    def __getitem__(self, name: str) -> type[Protocol]:
        return _protocol_class(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


@cache
def _protocol_class(name: str) -> type[Protocol]:
    if name not in _NAMES:
        raise KeyError(name)
    return import_string(f"{__name__}.{name}.protocol.PROTOCOL")


KINDS = _Kinds()
_latest: dict[int, tuple[Any, Protocol]] = {}  # by study


def protocol_of(study: Study) -> Protocol:
    # A request asks a dozen times, and comparing is much quicker than serialising.
    settings, protocol = _latest.get(study.pk, (None, None))
    if protocol is None or settings != study.protocol:
        written = json.dumps(study.protocol)
        protocol = _parsed(study.kind, written)
        _latest[study.pk] = json.loads(written), protocol
    return protocol


@lru_cache(maxsize=256)
def _parsed(kind: str, protocol: str) -> Protocol:
    return KINDS[kind].model_validate_json(protocol)


def reader_of(kind: str) -> "type[Reader[Any]]":
    return import_string(f"{__name__}.{kind}.reader.READER")


def columns_of(protocol: Protocol) -> "Columns[Any]":
    return import_string(f"{__name__}.{protocol.kind}.export.COLUMNS")(protocol)


def own_formats(kind: str) -> "Mapping[str, OwnFormat]":
    return import_string(f"{__name__}.{kind}.export.COLUMNS").formats


def review_of(kind: str) -> "type[Review[Any]]":
    return import_string(f"{__name__}.{kind}.review.REVIEW")
