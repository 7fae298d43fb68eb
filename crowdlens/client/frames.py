"""Data frames into records, and records into data frames. Only the second needs pandas."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from crowdlens.client.connection import CrowdlensError

if TYPE_CHECKING:
    from pandas import DataFrame

# What the importers know as a frame's index, from the files that pandas writes.
INDEX = "Unnamed: 0"
_ID = re.compile(r"(.*[_ ])?id", re.IGNORECASE)


def as_records(data: Any, *, index_names_rows: bool = False) -> list[dict[str, Any]]:
    """From a frame of pandas, Polars or Arrow, from columns by name, or from any rows that are mappings."""
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):  # a lazy frame of Polars
        data = data.collect()
    if hasattr(data, "to_frame"):  # one column
        data = data.to_frame()
    if hasattr(data, "reset_index") and hasattr(data, "columns"):
        data = _pandas_rows(data, index_names_rows)
    elif hasattr(data, "to_dicts"):
        data = data.to_dicts()
    elif hasattr(data, "to_pylist"):
        data = data.to_pylist()
    elif isinstance(data, Mapping):
        data = _rows_of_columns(data)
    records = []
    for number, row in enumerate(data, 1):
        if not isinstance(row, Mapping):
            raise CrowdlensError(
                f'Row {number} is a {type(row).__name__}. Give it named fields, as in {{"text": "..."}}.'
            )
        records.append(plain(row))
    if not records:
        raise CrowdlensError("There are no rows to send.")
    return records


def _pandas_rows(frame: "DataFrame", index_names_rows: bool) -> list[dict[str, Any]]:
    if frame.columns.nlevels > 1:
        raise CrowdlensError("The columns have several levels. Give each column one name.")
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named:
        frame = frame.reset_index(named)
    elif index_names_rows and frame.index.nlevels == 1 and INDEX not in frame.columns:
        ids = [name.lower() for name in map(str, frame.columns) if _ID.fullmatch(name)]
        if "id" not in ids:
            # The importers take only numbers for an index, and a column such as `doc_id` goes before it.
            is_numbers = frame.index.dtype.kind in "iu"
            frame = frame.rename_axis(INDEX if is_numbers or ids else "id").reset_index()
    names = [str(name) for name in frame.columns]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise CrowdlensError(f"There are several columns called “{twice[0]}”. Rename or drop one.")
    return [dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None)]


def _rows_of_columns(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    lists = all(hasattr(cells, "__len__") and not isinstance(cells, str) for cells in columns.values())
    if not lists or len({len(cells) for cells in columns.values()}) > 1:
        raise CrowdlensError("Give a list of rows, or columns that are lists of one length.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def plain(value: Any) -> Any:
    """In JSON's types, with every sort of missing value as None."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items()}
    if hasattr(value, "tolist"):
        # NumPy would turn a time in nanoseconds into a bare number.
        is_time = getattr(getattr(value, "dtype", None), "kind", "") == "M"
        return plain((value.astype("datetime64[us]") if is_time else value).tolist())
    if isinstance(value, bytes):
        raise CrowdlensError("A value is bytes. Decode it into text, or drop its column.")
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=str)
    return [plain(inner) for inner in value] if isinstance(value, list | tuple | range) else str(value)


def as_frame(rows: Iterable[Any], columns: Sequence[str] | None = None) -> "DataFrame":
    """Texts stay texts, so the id `007` and the label `NA` are not reinterpreted."""
    try:
        import pandas  # noqa: PLC0415 - optional
    except ImportError:
        raise ImportError("Data frames need pandas: pip install pandas") from None
    frame = pandas.DataFrame(list(rows), columns=columns)
    for name in {"started_at", "submitted_at"}.intersection(frame.columns):
        frame[name] = pandas.to_datetime(frame[name], utc=True, format="ISO8601")
    return frame
