"""A backup: a zip of each table in COPY's text format, which any version of Postgres reads."""

import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterable
from typing import IO

import sqlalchemy as sa
from psycopg import sql
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import insert

from app.data.kinds import KINDS
from app.errors import InvalidInput
from app.store import jobs, log, schema
from app.store.database import Database, driver
from app.store.migrate import VERSION_TABLE, current_revision, own_tables, upgrade

CONTENTS = "kith-backup.json"
_KEPT = ("clock", "keys", "audit", "replies", "tombstones", "merges", "webhooks", "experiments", "results")
TABLES = [*schema.RECORDS.values(), *(schema.metadata.tables[name] for name in _KEPT)]
"""The rest is derived, and the first refresh after a restore makes it anew."""
PIECE_BYTES = 2**20
_DATE = re.compile(
    rb"(?<=\t)(?:(?P<year>\d{4})-\d\d-\d\d [\d:.]+\+00"
    rb"|(?P<first>\d\d)(?P<mark>[/.])(?P<second>\d\d)[/.]\d{4} [\d:.]+ UTC)$"
)
"""A time in a row's last cell, which is where every table has its `at`."""


def back_up(database: Database, file: IO[bytes], progress: Callable[[str], None]) -> dict[str, int]:
    """Write the database as it stands at one moment, and count each table's rows. Writes go on meanwhile."""
    counts = {}
    with database.frozen() as db, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        revision = current_revision(db)
        if revision is None:
            raise InvalidInput("This database holds no data of Kith's. Check KITH_DATABASE_URL or --data-dir.")
        columns = _columns(db)
        for table, names in columns.items():
            progress(table)
            cursor = driver(db).cursor()
            with (
                archive.open(table, "w", force_zip64=True) as member,
                cursor.copy(_copy(table, names, "TO STDOUT")) as rows,
            ):
                piece = bytearray()
                for row in rows:
                    piece += row
                    if len(piece) >= PIECE_BYTES:
                        member.write(piece)
                        piece.clear()
                member.write(piece)
            counts[table] = cursor.rowcount
        archive.writestr(CONTENTS, json.dumps({"schema": revision, "columns": columns}))
    return counts


def restore(database: Database, file: IO[bytes], progress: Callable[[str], None]) -> dict[str, int]:
    """Fill a database that holds no records, all or nothing, and migrate it. Keys that it has already stay valid."""
    try:
        with zipfile.ZipFile(file) as archive, database.begin() as db:
            contents = json.loads(archive.read(CONTENTS))
            upgrade(db)
            before, own_keys = log.tick(db).clock, db.execute(sa.select(schema.keys)).mappings().all()
            _clear(db)
            upgrade(db, contents["schema"])
            if contents["schema"] == "0001":
                _set_date_order(db, archive, contents["columns"])
            counts = {}
            for table, names in contents["columns"].items():
                progress(table)
                counts[table] = _fill(db, table, names, archive.open(table))
            upgrade(db)
            for key in own_keys:
                db.execute(insert(schema.keys).values(dict(key)).on_conflict_do_nothing())
            _resume(db, before)
            return counts
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError):
        raise InvalidInput("This is not a whole backup of Kith's. Nothing was restored.") from None


def _columns(db: Connection) -> dict[str, list[str]]:
    """As they are in the database, which may not be migrated yet."""
    inspector, existing = sa.inspect(db), own_tables(db)
    present = [table.name for table in TABLES if table.name in existing]
    return {table: [column["name"] for column in inspector.get_columns(table)] for table in present}


def _copy(table: str, columns: list[str], direction: str) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL("COPY {} ({}) " + direction).format(sql.Identifier(table), names)


def _clear(db: Connection) -> None:
    for name in KINDS:
        if db.exec_driver_sql(f"SELECT EXISTS (SELECT FROM {name})").scalar():
            raise InvalidInput(f"The database holds {name} already. Restore into a new data folder or database.")
    schema.metadata.drop_all(db)
    db.exec_driver_sql(f"DROP TABLE {VERSION_TABLE}")


def _set_date_order(db: Connection, archive: zipfile.ZipFile, tables: Iterable[str]) -> None:
    """A backup of schema 0001 spells dates as its server did. Any day after the 12th shows which part is the month."""
    unclear = None
    for table in tables:
        with archive.open(table) as member:
            for date in (date for row in member for date in _DATE.finditer(row)):
                if date["year"]:
                    return
                if max(first := int(date["first"]), second := int(date["second"])) > 12 or date["mark"] == b".":
                    db.exec_driver_sql(f"SET LOCAL DateStyle = '{'MDY' if second > 12 else 'DMY'}'")
                    return
                unclear = date[0].decode()[:10] if first != second else unclear
    style = db.exec_driver_sql("SELECT reset_val FROM pg_settings WHERE name = 'DateStyle'").scalar_one()
    if unclear and not style.startswith("SQL"):
        raise InvalidInput(
            f"This backup has dates such as {unclear}, in an order that it does not show. "
            "Restore it with PGDATESTYLE='SQL, DMY' if the day comes first, or 'SQL, MDY'."
        )


def _fill(db: Connection, table: str, columns: list[str], member: IO[bytes]) -> int:
    cursor = driver(db).cursor()
    cursor.execute(sql.SQL("TRUNCATE {}").format(sql.Identifier(table)))
    with member, cursor.copy(_copy(table, columns, "FROM STDIN")) as rows:
        shutil.copyfileobj(member, rows, PIECE_BYTES)
    return cursor.rowcount


def _resume(db: Connection, before: log.Clock) -> None:
    """Put the clock past anything that a running process has seen, so that it reloads."""
    db.exec_driver_sql("SELECT setval(pg_get_serial_sequence('audit', 'id'), max(id)) FROM audit")
    db.execute(sa.update(schema.webhooks).values(paused=True))  # A staging copy must not call production.
    write = log.tick(db)
    n = max(write.clock.n, before.n) + 1
    write.mark(n=n, pruned=n, deleted=n, keyed=n, generation=max(write.clock.generation, before.generation))
    jobs.request(db, jobs.FULL_REFRESH)
