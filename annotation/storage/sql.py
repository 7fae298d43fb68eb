"""Plain SQL for claims, answers and bulk writes, where the ORM takes longer than the database."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import count
from types import NoneType
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Choices, JSONField, Model
from django.db.models.base import ModelState
from pydantic_core import from_json

# A plan that was made for nearly empty tables must not outlive them.
RUNS_OF_A_PLAN = 300
MOST_PLANS = 50
_PLAIN = {int, float, str, bool, NoneType}

Change = tuple[str, list[Any]]  # a statement and its parameters

_plan_numbers = count(1)


class _Session(NamedTuple):
    """What lasts as long as a connection."""

    connection: Any
    cursor: Any
    plans: dict[str, tuple[str, int]]  # by statement: its plan's name, and how often that has run


class _Layout(NamedTuple):
    """One model's columns in a joined row."""

    path: str
    parent: str
    name: str  # in its parent
    model: type[Model]
    names: list[str]
    converted: list[tuple[str, Any, Any]]  # what turns the database's values of some into Python's


class Joined:
    """A model read together with rows that it points to, as `select_related` would give it.

    `deferred` names fields as `defer` takes them. Every column costs both ends of the connection.
    """

    def __init__(self, model: type[Model], *paths: str, deferred: Collection[str] = ()) -> None:
        self.table = model._meta.db_table
        self.parts: list[tuple[str, type[Model]]] = [("", model)]
        self.joins = ""
        for path in paths:
            parent, _, name = path.rpartition("__")
            key: Any = dict(self.parts)[parent]._meta.get_field(name)
            self.parts.append((path, key.related_model))
            self.joins += (
                f' LEFT JOIN {key.related_model._meta.db_table} "{path}"'
                f' ON "{path}".id = "{parent or self.table}".{key.column}'
            )
        self.fields = {
            path: tuple(
                field
                for field in part._meta.concrete_fields
                if (f"{path}__{field.name}" if path else field.name) not in deferred
            )
            for path, part in self.parts
        }
        self.columns = ", ".join(
            f'"{path or self.table}"."{field.column}"'
            for path, fields in self.fields.items()
            for field in fields
        )
        self._layouts: dict[str, list[_Layout]] = {}  # by vendor

    def first(self, where: str, parameters: Sequence[Any], lock: str = "", often: bool = True) -> Any:
        """The first row that `where`, which may end in ORDER BY, finds. SQLite needs and takes no `lock`."""
        database = connections[DEFAULT_DB_ALIAS]
        lock = lock if database.features.has_select_for_update else ""
        # Chosen before anything is joined, so that only this row is locked and planning stays cheap.
        chosen = f"SELECT * FROM {self.table} WHERE {where} LIMIT 1 {lock}"
        query = f"SELECT {self.columns} FROM ({chosen}) {self.table}{self.joins}"
        rows, _ = run(query, parameters, often)
        return self._built(rows[0], database) if rows else None

    def all(self, where: str, parameters: Sequence[Any], often: bool = True) -> list[Any]:
        database = connections[DEFAULT_DB_ALIAS]
        rows, _ = run(f"SELECT {self.columns} FROM {self.table}{self.joins} WHERE {where}", parameters, often)
        return [self._built(row, database) for row in rows]

    def among(self, where: str, keys: Collection[int]) -> list[Any]:
        """`where` has a `{}` for the list of keys."""
        return self.all(where.format(", ".join(["%s"] * len(keys))), list(keys), often=False) if keys else []

    def _built(self, row: Sequence[Any], database: Any) -> Any:
        """As `Model.from_db` would, in a fifth of the time."""
        if database.vendor not in self._layouts:
            self._layouts[database.vendor] = [_layout(*part, self.fields[part[0]]) for part in self.parts]
        start, built = 0, dict[str, Any]()
        for path, parent, name, model, names, converted in self._layouts[database.vendor]:
            own, start = row[start : start + len(names)], start + len(names)
            if own[0] is None:
                continue
            values = dict(zip(names, own, strict=True))
            for key, column, converter in converted:
                if values[key] is not None:
                    values[key] = converter(values[key], column, database)
            values["_state"] = state = ModelState()
            state.adding, state.db, state.fields_cache = False, database.alias, {}
            built[path] = instance = model.__new__(model)
            instance.__dict__ = values
            if path:
                built[parent]._state.fields_cache[name] = instance
        return built[""]


def run(statement: str, parameters: Sequence[Any], often: bool = True) -> tuple[list[Any], int]:
    """The rows that a statement gives, and how many it changed. One that runs `often` keeps its plan."""
    database = connections[DEFAULT_DB_ALIAS]
    if often and database.vendor == "postgresql":
        statement = _prepared(database, statement, len(parameters))
    return _execute(database, statement, parameters)


def together(*changes: Change) -> list[Any]:
    """Changes that take one round trip to PostgreSQL. Returns the rows that the last one gives."""
    database = connections[DEFAULT_DB_ALIAS]
    if database.vendor == "postgresql":
        statements = [_prepared(database, statement, len(row)) for statement, row in changes]
        changes = (("; ".join(statements), [value for _, row in changes for value in row]),)
    for statement, row in changes:
        rows, _ = _execute(database, statement, row)
    return rows


def _execute(database: Any, statement: str, parameters: Sequence[Any] | None) -> tuple[list[Any], int]:
    """On a cursor that is kept, since opening one through Django costs as much as a query."""
    if database.execute_wrappers or database.queries_logged:
        with database.cursor() as cursor:
            cursor.execute(statement, parameters)
            return _outcome(cursor.cursor)
    cursor = _session(database).cursor
    database.validate_no_broken_transaction()
    with database.wrap_database_errors:
        cursor.execute(statement, parameters)
        return _outcome(cursor)


def _outcome(cursor: Any) -> tuple[list[Any], int]:
    return cursor.fetchall() if cursor.description else [], cursor.rowcount


def _session(database: Any) -> _Session:
    session: _Session | None = getattr(database, "plain_session", None)
    if session is None or session.connection is not database.connection:
        cursor = database.cursor().cursor
        session = database.plain_session = _Session(database.connection, cursor, {})
    return session


def update(model: type[Model], where: Mapping[str, Any], **values: Any) -> int:
    """`model.objects.filter(**where).update(**values)`, for plain equalities. Returns the rows changed."""
    return run(*updating(model, where, **values))[1]


def updating(model: type[Model], where: Mapping[str, Any], **values: Any) -> Change:
    database = connections[DEFAULT_DB_ALIAS]
    statement, fields = _updating(model, tuple(values), tuple(where))
    given = zip(fields, (*values.values(), *where.values()), strict=True)
    return statement, [_storable(field, value, database) for field, value in given]


def creating(model: type[Model], **values: Any) -> Change:
    """A new row, with defaults for the other fields. Keys go by names such as `study_id`."""
    statement, fields = _creating(model)
    return statement, _row(fields, values, connections[DEFAULT_DB_ALIAS])


def create_many(model: type[Model], rows: Sequence[Mapping[str, Any]]) -> None:
    fields, database = _creating(model)[1], connections[DEFAULT_DB_ALIAS]
    if rows:
        insert(
            model, [field.column for field in fields.values()], [_row(fields, row, database) for row in rows]
        )


def save_new(model: type[Model], objects: Sequence[Model]) -> None:
    """`bulk_create` for objects that do not need their keys."""
    names = _creating(model)[1]
    create_many(model, [{name: vars(each)[name] for name in names} for each in objects])


def insert(model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Many rows of values that the database takes as they are, at a fraction of `bulk_create`'s cost."""
    quote = connection.ops.quote_name
    statement = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, columns))}) VALUES "
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            from psycopg2.extras import execute_values  # noqa: PLC0415 - SQLite must work without it

            with connection.wrap_database_errors:
                execute_values(cursor.cursor, statement + "%s", rows, page_size=len(rows) or 1)
        else:
            cursor.executemany(statement + f"({', '.join(['%s'] * len(columns))})", rows)


def _row(fields: Mapping[str, Any], values: Mapping[str, Any], database: Any) -> list[Any]:
    assert values.keys() <= fields.keys()
    return [
        _storable(field, values[name] if name in values else field.get_default(), database)
        for name, field in fields.items()
    ]


def _storable(field: Any, value: Any, database: Any) -> Any:
    if isinstance(field, JSONField) and value is not None:
        return json.dumps(value, cls=field.encoder)
    if type(value) in _PLAIN:
        return value
    return value.value if isinstance(value, Choices) else field.get_db_prep_save(value, database)


def _prepared(database: Any, statement: str, parameters: int) -> str:
    """What executes the statement by name. Planning a worker's queries takes longer than running them."""
    plans = _session(database).plans
    name, runs = plans.pop(statement, ("", 0))
    if runs >= RUNS_OF_A_PLAN:
        _execute(database, f"DEALLOCATE {name}", None)
        name = ""
    if not name:
        if len(plans) >= MOST_PLANS:
            return statement
        name, runs, places = f"plan_{next(_plan_numbers)}", 0, count(1)
        numbered = re.sub("%s", lambda _: f"${next(places)}", statement)
        # Left to choose, PostgreSQL may go on planning a claim for each set of values, to the same result.
        _execute(database, f"SET plan_cache_mode = force_generic_plan; PREPARE {name} AS {numbered}", None)
    plans[statement] = name, runs + 1
    return f"EXECUTE {name} ({', '.join(['%s'] * parameters)})"


@cache
def _updating(model: type[Model], changed: tuple[str, ...], where: tuple[str, ...]) -> tuple[str, list[Any]]:
    fields: list[Any] = [model._meta.get_field(name) for name in (*changed, *where)]
    terms = [f'"{field.column}" = %s' for field in fields]
    changes, conditions = ", ".join(terms[: len(changed)]), " AND ".join(terms[len(changed) :])
    return f"UPDATE {model._meta.db_table} SET {changes} WHERE {conditions}", fields


@cache
def _creating(model: type[Model]) -> tuple[str, dict[str, Any]]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns, places = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({places})", {
        field.attname: field for field in fields
    }


def _layout(path: str, model: type[Model], fields: Sequence[Any]) -> _Layout:
    columns = {field.attname: field.get_col(model._meta.db_table) for field in fields}
    converted = [
        (name, each, converter)
        for name, each in columns.items()
        for converter in (
            [_from_json]
            if isinstance(each.target, JSONField)
            else connection.ops.get_db_converters(each) + each.get_db_converters(connection)
        )
    ]
    parent, _, name = path.rpartition("__")
    return _Layout(path, parent, name, model, list(columns), converted)


def _from_json(value: str, *_: Any) -> Any:
    return from_json(value)
