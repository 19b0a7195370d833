"""Bringing a database's schema up to this release's."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from app.errors import KithError
from app.store.database import Database

MIGRATION_LOCK = 0x4B495401
_PACKAGE = Path(__file__).parents[1]
# The wheel carries the migrations inside the package; a checkout has them beside it.
MIGRATIONS = _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent / "migrations"


def migrate(database: Database) -> None:
    with database.begin() as db:
        upgrade(db)


def upgrade(db: Connection, revision: str = "head") -> None:
    """Run the missing migrations in the caller's transaction, one process at a time."""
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
    command.upgrade(config, revision)


def current_revision(db: Connection) -> str | None:
    return MigrationContext.configure(db).get_current_revision()
