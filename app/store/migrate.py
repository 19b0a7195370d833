"""Bringing a database's schema up to this release's."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from app.errors import KithError
from app.store import schema
from app.store.database import Database
from app.store.erasure_secret import apply_erasure_secret

MIGRATION_LOCK = 0x4B495401
VERSION_TABLE = "kith_version"
"""Alembic's usual table may be another app's."""
FIRST_VERSION_TABLE = "alembic_version"
"""Where a database of schema 0001 keeps its revision."""
_PACKAGE = Path(__file__).parents[1]
# The wheel carries the migrations inside the package; a checkout has them beside it.
MIGRATIONS = _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent / "migrations"


def migrate(database: Database) -> None:
    """What a server or a worker does before it starts."""
    database.require_sessions()
    with database.begin() as db:
        upgrade(db)
    apply_erasure_secret(database)


def upgrade(db: Connection, revision: str = "head") -> None:
    """Run the missing migrations in the caller's transaction, one process at a time."""
    db.exec_driver_sql("SET LOCAL lock_timeout = 0")
    db.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
    encoding = db.exec_driver_sql("SHOW server_encoding").scalar()
    if encoding != "UTF8":
        raise KithError(f"The database's encoding is {encoding}. Create it with ENCODING 'UTF8'.")
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    for found in (current_revision(db), revision):
        if found not in {*known, None, "head"}:
            raise KithError(f"The data has schema {found}, which is newer than this release of Kith. Upgrade Kith.")
    if (table := _version_table(db)) is None:
        _require_free_table_names(db)
    elif table == FIRST_VERSION_TABLE:
        db.exec_driver_sql(f"ALTER TABLE {table} RENAME TO {VERSION_TABLE}")
        db.exec_driver_sql(f"ALTER INDEX {table}_pkc RENAME TO {VERSION_TABLE}_pkc")
    command.upgrade(config, revision)


def current_revision(db: Connection) -> str | None:
    table = _version_table(db)
    return table and db.exec_driver_sql(f"SELECT version_num FROM {table}").scalar()


def own_tables(db: Connection) -> list[str]:
    """Those in the first schema of the search path, which is where Kith's are."""
    return sa.inspect(db).get_table_names(db.scalar(sa.select(sa.func.current_schema())))


def _version_table(db: Connection) -> str | None:
    tables = set(own_tables(db))
    if VERSION_TABLE in tables:
        return VERSION_TABLE
    return FIRST_VERSION_TABLE if {FIRST_VERSION_TABLE, "clock", "used_models"} <= tables else None


def _require_free_table_names(db: Connection) -> None:
    if taken := sorted(schema.metadata.tables.keys() & own_tables(db)):
        raise KithError(
            f"The database holds another app's table `{taken[0]}`. Give Kith a schema of its own: run "
            "CREATE SCHEMA kith, and end KITH_DATABASE_URL with ?options=-csearch_path%3Dkith."
        )
