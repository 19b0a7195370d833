"""Kith on a Postgres that somebody else has set up."""

import io
from contextlib import closing

import pytest

from app.errors import InvalidInput, KithError, Unavailable
from app.store import jobs, log
from app.store.backup import back_up, restore
from app.store.database import Database
from app.store.migrate import migrate
from app.store.model_verdicts import AuditorLock
from tests.service import in_process
from tests.town import rating


def execute(database, *statements):
    with database.begin() as db:
        for statement in statements:
            db.exec_driver_sql(statement.replace("THIS", db.exec_driver_sql("SELECT current_database()").scalar()))
    database.close()


def test_the_databases_own_settings_change_no_date_and_no_number(database, folder, kith):
    settings = ["DateStyle = 'SQL, DMY'", "extra_float_digits = -3", "timezone = 'Asia/Tokyo'", "bytea_output = escape"]
    settings += ["synchronous_commit = off", "default_transaction_isolation = serializable", "statement_timeout = 1"]
    execute(database, *(f"ALTER DATABASE THIS SET {setting}" for setting in settings))
    times = [f"2024-03-01T08:00:00.00000{k}Z" for k in (1, 2, 3)]
    events = [{"user": "u", "item": "i", "kind": "play", "weight": 0.1 + 0.2, "at": at} for at in times]

    with in_process(database, folder) as odd:
        odd.write("events", *events)
        assert odd.everything("events", n=1) == events
    back_up(database, file := io.BytesIO(), lambda table: None)
    restore(kith.runtime.database, file, lambda table: None)

    assert kith.everything("events") == events
    with database.connect() as db:
        assert db.exec_driver_sql("SHOW synchronous_commit").scalar() == "on"


@pytest.mark.parametrize("password", ["top@secret", "top/secret", "top@se/cret", "top@secret?x"])
def test_no_part_of_a_password_is_printed(password):
    with pytest.raises(InvalidInput, match="KITH_DATABASE_URL") as refusal:
        Database(f"postgresql://kith:{password}@localhost/kith")

    assert "top" not in str(refusal.value)
    assert "cret" not in str(refusal.value)


def test_another_apps_migrations_and_publication_are_left_alone(new_database):
    with new_database(migrated=False) as database:
        execute(database, "CREATE TABLE alembic_version AS SELECT 'abc123' AS version_num")
        execute(database, "CREATE PUBLICATION everything FOR ALL TABLES")

        migrate(database)

        with log.writing(database) as write:
            assert write.db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == "abc123"


def test_another_apps_table_is_named_and_a_schema_apart_has_a_worker_of_its_own(new_database):
    with new_database(migrated=False) as database:
        execute(database, "CREATE TABLE users (name text)", "CREATE SCHEMA one", "CREATE SCHEMA two")
        with pytest.raises(KithError, match=r"`users`.*a schema of its own"):
            migrate(database)

        one, two = (Database(f"{database.url} options=-csearch_path={name},public") for name in ("one", "two"))
        with closing(one), closing(two):
            migrate(one)
            migrate(two)
            with one.connect() as first, two.connect() as second, one.connect() as rival:
                assert jobs.become_worker(first)
                assert (jobs.worker_is_running(rival), jobs.worker_is_running(second)) == (True, False)
                assert (jobs.become_worker(rival), jobs.become_worker(second)) == (False, True)


def test_a_connection_that_has_become_read_only_is_given_up(database):
    with database.begin() as db:
        db.exec_driver_sql("SET default_transaction_read_only = on")

    with pytest.raises(Unavailable, match="read-only"), log.writing(database):
        pass
    with log.writing(database) as write:
        assert write.clock.n


def test_an_outside_secret_covers_earlier_erasures_and_is_in_no_backup(kith, folder):
    kith.write("users", {"id": "before"}, {"id": "after"})
    kith.call("DELETE", "users/before")
    url = kith.runtime.database.url

    with closing(Database(url, "s3cret-of-ours")) as database:
        migrate(database)
        with in_process(database, folder) as keyed:
            keyed.call("DELETE", "users/after")
            assert keyed.write("ratings", rating("before", "i"), rating("after", "i"))["skipped"] == 2
        with database.connect() as db:
            assert "s3cret" not in db.exec_driver_sql("SELECT clock::text FROM clock").scalar()
    for wrong in ("", "another"):
        with closing(Database(url, wrong)) as database, pytest.raises(KithError, match="KITH_ERASURE_SECRET"):
            migrate(database)


def test_the_auditors_lock_has_one_holder_lasts_and_is_taken_again_after_a_lost_connection(database):
    with closing(AuditorLock(database)) as first, closing(AuditorLock(database)) as second:
        assert all(first.acquire() for _ in range(2000))  # more than the depth of Python's stack
        assert not second.acquire()

        execute(
            database,
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory' AND database = "
            "(SELECT oid FROM pg_database WHERE datname = current_database())",
        )

        with pytest.raises(Unavailable):
            first.acquire()
        assert (second.acquire(), first.acquire()) == (True, False)
