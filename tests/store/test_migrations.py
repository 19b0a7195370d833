from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from app.errors import KithError
from app.store.migrate import migrate
from app.store.schema import metadata

COLUMNS = """
    SELECT table_name, column_name, udt_name, is_nullable, column_default, collation_name, is_identity
    FROM information_schema.columns WHERE table_schema = 'public' AND table_name <> 'kith_version' ORDER BY 1, 2
"""


def test_a_migrated_database_equals_a_fresh_one(database, new_database):
    with new_database(migrated=False) as fresh, fresh.begin() as declared, database.connect() as migrated:
        metadata.create_all(declared)

        assert (
            compare_metadata(MigrationContext.configure(migrated, opts={"version_table": "kith_version"}), metadata)
            == []
        )
        assert migrated.exec_driver_sql(COLUMNS).all() == declared.exec_driver_sql(COLUMNS).all()


def test_servers_that_start_together_migrate_once(new_database):
    with new_database(migrated=False) as database, ThreadPoolExecutor() as threads:
        list(threads.map(migrate, [database] * 3))

        with database.connect() as db:
            assert db.exec_driver_sql("SELECT count(*) FROM clock").scalar() == 1


def test_a_newer_schema_is_refused(database):
    with database.begin() as db:
        db.exec_driver_sql("UPDATE kith_version SET version_num = '9999'")

    with pytest.raises(KithError, match="newer than this release"):
        migrate(database)
