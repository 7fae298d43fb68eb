"""What a long write has done so far: enough to hide its new rows from others, and to take all of it back.

Triggers fill it, so each entry is committed with the change that it describes. An entry is a run of new rows
of one table, from `first` to `last`, or the statement that undoes a change to an older row.
"""

import os
import re
import sqlite3
from collections.abc import Iterator
from functools import cache

from django.apps import apps

TABLE = "unfinished_write"
HELD_STUDY = "held study"  # in place of a table's name: others must not decide anything about this study
FINISHED = "finished"  # likewise: the write stands, and the other entries only wait to be cleared away
ROWS_AT_ONCE = 1000

_OUR_TABLE = re.compile(r"\bannotation_[a-z_]+\b")
_IS_NEW = f"""COALESCE((
    SELECT first FROM {TABLE} WHERE name = '{{table}}' AND last >= {{row}} ORDER BY last LIMIT 1
) <= {{row}}, FALSE)"""


def is_marked(mark: str) -> bool:
    return os.access(mark, os.F_OK)


def create(database: sqlite3.Connection) -> None:
    database.execute(
        f"CREATE TABLE IF NOT EXISTS {TABLE}"
        " (id INTEGER PRIMARY KEY, name TEXT, first INTEGER, last INTEGER, undo TEXT)"
    )
    database.execute(f"CREATE INDEX IF NOT EXISTS {TABLE}_runs ON {TABLE} (name, last) WHERE name NOT NULL")


def has_entries(database: sqlite3.Connection) -> bool:
    exists = database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [TABLE]).fetchall()
    return bool(exists and database.execute(f"SELECT 1 FROM {TABLE} LIMIT 1").fetchall())


def finish(database: sqlite3.Connection) -> None:
    """Make the write stand, in the same short time however many older rows it changed."""
    database.execute(f"DELETE FROM {TABLE} WHERE name NOT NULL")
    if has_entries(database):
        database.execute(f"INSERT INTO {TABLE} (name) VALUES (?)", [FINISHED])


def hold_study(database: sqlite3.Connection, pk: int) -> None:
    database.execute(f"INSERT INTO {TABLE} (name, first, last) VALUES (?, ?, ?)", [HELD_STUDY, pk, pk])


def holds_study(database: sqlite3.Connection, pk: int) -> bool:
    found = database.execute(f"SELECT 1 FROM {TABLE} WHERE name = ? AND last = ?", [HELD_STUDY, pk])
    return bool(found.fetchall())


def watch(database: sqlite3.Connection, table: str) -> None:
    """Record what this connection, and no other, does to a table."""
    described = database.execute("SELECT name, pk FROM pragma_table_info(?)", [table]).fetchall()
    columns, key = [f'"{name}"' for name, _ in described], next(name for name, pk in described if pk)
    when_older = f"WHEN NOT {_IS_NEW.format(table=table, row=f'old.{key}')}"
    # Column by column, and only while it still has the value given here, since others may write the row too.
    changes = "".join(
        f"""INSERT INTO {TABLE} (undo)
        SELECT 'UPDATE {table} SET {column} = ' || quote(old.{column})
            || ' WHERE {key} = ' || old.{key} || ' AND {column} IS ' || quote(new.{column})
        WHERE old.{column} IS NOT new.{column};"""
        for column in columns
    )
    old_values = " || ', ' || ".join(f"quote(old.{column})" for column in columns)
    bodies = {
        "INSERT": f"""BEGIN
            UPDATE {TABLE} SET last = new.{key} WHERE name = '{table}' AND last = new.{key} - 1;
            INSERT INTO {TABLE} (name, first, last)
            SELECT '{table}', new.{key}, new.{key} WHERE NOT changes();
        END""",
        "UPDATE": f"{when_older} BEGIN {changes} END",
        "DELETE": f"""{when_older} BEGIN
            INSERT INTO {TABLE} (undo)
            VALUES ('INSERT OR IGNORE INTO {table} VALUES (' || {old_values} || ')');
        END""",
    }
    for event, body in bodies.items():
        database.execute(f"CREATE TEMP TRIGGER {TABLE}_{event}_{table} AFTER {event} ON main.{table} {body}")


def watched(database: sqlite3.Connection) -> set[str]:
    return {table for _, table in _triggers(database)}


def stop_watching(database: sqlite3.Connection) -> None:
    for name, _ in _triggers(database):
        database.execute(f"DROP TRIGGER temp.{name}")


def _triggers(database: sqlite3.Connection) -> list[tuple[str, str]]:
    ours = "SELECT name, tbl_name FROM temp.sqlite_master WHERE type = 'trigger' AND name LIKE ?"
    return database.execute(ours, [f"{TABLE}%"]).fetchall()


def undoing(database: sqlite3.Connection) -> Iterator[None]:
    """Take back all that is unfinished, in steps that can each be committed. Foreign keys must be off."""
    if database.execute(f"SELECT 1 FROM {TABLE} WHERE name = ?", [FINISHED]).fetchall():
        yield from _clearing(database)
        return
    runs = f"SELECT id, name, first, last FROM {TABLE} WHERE name <> ? ORDER BY id DESC"
    for entry, table, first, last in database.execute(runs, [HELD_STUDY]).fetchall():
        for start in range(first, last + 1, ROWS_AT_ONCE):
            ends = [start, min(start + ROWS_AT_ONCE - 1, last)]
            database.execute(f"DELETE FROM {table} WHERE {_key_of(table)} BETWEEN ? AND ?", ends)
            yield
        database.execute(f"DELETE FROM {TABLE} WHERE id = ?", [entry])
    newest = f"SELECT id, undo FROM {TABLE} WHERE undo NOT NULL ORDER BY id DESC LIMIT {ROWS_AT_ONCE}"
    while entries := database.execute(newest).fetchall():
        for entry, statement in entries:
            database.execute(statement)
            database.execute(f"DELETE FROM {TABLE} WHERE id = ?", [entry])
        yield
    yield from _clearing(database)


def _clearing(database: sqlite3.Connection) -> Iterator[None]:
    """The oldest first, so that the entry which says that the write is finished goes last."""
    oldest = f"SELECT id FROM {TABLE} ORDER BY id LIMIT {ROWS_AT_ONCE}"
    while database.execute(f"DELETE FROM {TABLE} WHERE id IN ({oldest})").rowcount:
        yield


def hiding_new_rows(query: str) -> str:
    """In a SELECT that starts WITH a table's own name, that name means the filtered table, in joins too."""
    shadows = [_shadow(table) for table in sorted(set(_OUR_TABLE.findall(query)) & _keys().keys())]
    return f"WITH {', '.join(shadows)} {query}" if shadows else query


def _shadow(table: str) -> str:
    is_new = _IS_NEW.format(table=table, row=f"stored.{_key_of(table)}")
    return f"{table} AS NOT MATERIALIZED (SELECT * FROM main.{table} stored WHERE NOT {is_new})"


def _key_of(table: str) -> str:
    return _keys().get(table, "id")


@cache
def _keys() -> dict[str, str]:
    models = apps.get_app_config("annotation").get_models()
    return {model._meta.db_table: str(model._meta.pk.column) for model in models}
