"""Fixtures. Each test gets a database of its own, in one real Postgres."""

import itertools
import os
from contextlib import closing, contextmanager

import psycopg
import pytest

from app.logs import configure_logging
from app.store.database import Database
from app.store.embedded import EmbeddedPostgres
from app.store.migrate import migrate
from benchmarks.service import scratch_folder
from tests.town import settle


@pytest.fixture(scope="session", autouse=True)
def _plain_logs_and_no_outside_settings():
    configure_logging("text")
    for name in [name for name in os.environ if name.startswith("KITH_")]:
        del os.environ[name]


@pytest.fixture
def folder():
    with scratch_folder() as path:
        yield path


@pytest.fixture(scope="session")
def new_database():
    """A context manager that gives a new database, migrated unless `migrated=False`."""
    numbers = itertools.count()
    with scratch_folder() as path:
        postgres = EmbeddedPostgres(path)
        postgres.start()
        with psycopg.connect(postgres.url, autocommit=True) as admin:
            admin.execute("ALTER SYSTEM SET fsync = off")
            admin.execute("SELECT pg_reload_conf()")
            admin.execute("CREATE DATABASE migrated")
            with closing(Database(f"{postgres.url} dbname=migrated")) as template:
                migrate(template)

            @contextmanager
            def create(*, migrated=True):
                name = f"test_{next(numbers)}"
                admin.execute(f"CREATE DATABASE {name} TEMPLATE {'migrated' if migrated else 'template0'}")
                with closing(Database(f"{postgres.url} dbname={name}")) as database:
                    yield database
                admin.execute(f"DROP DATABASE {name} WITH (FORCE)")

            yield create
        postgres.stop()


@pytest.fixture
def database(new_database):
    with new_database() as database:
        yield database


@pytest.fixture(scope="session")
def new_kith(new_database):
    """A context manager that gives a new, empty service: for fixtures that serve several tests."""
    from tests.service import in_process

    @contextmanager
    def create(**settings):
        with new_database() as database, scratch_folder() as path, in_process(database, path, **settings) as service:
            yield service

    return create


@pytest.fixture
def kith(new_kith):
    """An empty service in this process."""
    with new_kith() as service:
        yield service


@pytest.fixture
def town(kith):
    """A service that is trained on `tests.town`."""
    return settle(kith)
