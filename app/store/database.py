"""Connections to Postgres, and its failures as Kith's errors."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import psycopg
import sqlalchemy as sa
from psycopg.adapt import Dumper
from psycopg.errors import ReadOnlySqlTransaction
from psycopg.types.json import Json
from sqlalchemy import Connection

from app.errors import InvalidInput, KithError, Unavailable

SESSION_SETTINGS = {
    # Every lookup has an index. Without this, a plan that was cached while a table was empty goes on scanning it.
    "enable_seqscan": "off",
    "jit": "off",
    "work_mem": "32MB",
    # How values are spelled in queries, exports and backups.
    "TimeZone": "UTC",
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    "bytea_output": "hex",
    "standard_conforming_strings": "on",
    "array_nulls": "on",
    # A write waits for the clock, and must then see what the write before it did.
    "default_transaction_isolation": "read committed",
    # A snapshot or a backup takes minutes, and the worker's lock and the listeners sit on idle connections.
    "statement_timeout": "0",
    "transaction_timeout": "0",
    "idle_session_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
    # A write gives up on a clock or a table that somebody keeps locked.
    "lock_timeout": "90s",
    # A host that vanishes in the middle of a write gives up the clock within half a minute.
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "25000",
}
"""Whatever the server, database or role has set. Those that an older Postgres lacks are left out."""
_APPLY_SETTINGS = (
    "SELECT set_config(key, value, false) FROM json_each_text(%s) WHERE current_setting(key, true) IS NOT NULL "
    # An acknowledged write is on disk. A stronger setting, such as for a standby, stays.
    "UNION ALL SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
)
# An `@` after the end of the credentials, as libpq finds it: a part of the password would be read as the host's name.
_UNESCAPED_PASSWORD = re.compile(r"postgres(ql)?://[^@/]*[@/][^?]*@")
SCHEMA_OID = "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())"
"""Part of each lasting advisory lock, since Kiths in separate schemas may share a database."""
CONNECTION_DEFAULTS = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "20000"}
ELEMENT_TYPES = {"i2": 21, "i4": 23, "f8": 701, "b1": 16}


class ArrayDumper(Dumper):
    """Sends a numpy column as a binary array, with no Python object for each value. The SQL casts it."""

    format = psycopg.pq.Format.BINARY

    def dump(self, obj: Any) -> bytes:
        code = obj.dtype.str[1:]
        cells = np.empty(len(obj), [("size", ">i4"), ("value", f">{code}")])
        cells["size"], cells["value"] = obj.itemsize, obj
        return struct.pack(">5i", 1, 0, ELEMENT_TYPES[code], len(obj), 1) + cells.tobytes()


class Database:
    def __init__(self, url: str, erasure_secret: str = "", *, writable: bool = True) -> None:
        """Unless only read, the database is the primary among the URL's hosts, and never a standby."""
        self.erasure_secret = erasure_secret
        self.url = url.replace("postgresql+psycopg://", "postgresql://", 1)
        if _UNESCAPED_PASSWORD.match(self.url):
            raise InvalidInput("KITH_DATABASE_URL: in a password or a name, write @ as %40 and / as %2F.")
        try:
            self._parameters: dict[str, Any] = CONNECTION_DEFAULTS | psycopg.conninfo.conninfo_to_dict(self.url)
        except psycopg.ProgrammingError:  # Its message would repeat the password.
            raise InvalidInput("KITH_DATABASE_URL should look like postgresql://user:password@host/name.") from None
        self._parameters["client_encoding"] = "utf8"
        self._parameters.setdefault("target_session_attrs", "read-write" if writable else "any")
        self._engine = sa.create_engine(
            "postgresql+psycopg://",
            creator=self._open,
            pool_pre_ping=True,
            pool_use_lifo=True,
            pool_timeout=10,
            hide_parameters=True,
            execution_options={"erasure_secret": erasure_secret},
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Database, (self.url, self.erasure_secret)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with translated_errors(), self._engine.connect() as db:
            try:
                yield db
            except (sa.exc.DBAPIError, psycopg.Error) as error:
                if isinstance(getattr(error, "orig", error), ReadOnlySqlTransaction):  # It is a standby now.
                    db.invalidate()
                    self._engine.dispose()
                raise

    @contextmanager
    def begin(self) -> Iterator[Connection]:
        """A transaction, committed if the block ends well."""
        with self.connect() as db, db.begin():
            yield db

    @contextmanager
    def frozen(self) -> Iterator[Connection]:
        """A transaction that sees the whole database as it stood at one moment."""
        with self.connect() as db, db.execution_options(isolation_level="REPEATABLE READ").begin():
            yield db

    @contextmanager
    def session(self) -> Iterator[psycopg.Connection]:
        """A connection outside the pool, with no transaction."""
        with translated_errors(), self._open() as connection:
            connection.autocommit = True
            yield connection

    @contextmanager
    def listen(self, channel: str) -> Iterator[psycopg.Connection]:
        with self.session() as listener:
            listener.execute(f"LISTEN {channel}")
            yield listener

    def require_sessions(self) -> None:
        """Refuse a pooler in transaction mode, which hands one server session to several clients in turn."""
        with translated_errors(), self._open() as first, self._open() as second:

            def session(connection: psycopg.Connection) -> list[Any]:
                return connection.execute("SELECT pg_backend_pid()").fetchall()

            before = session(first)
            first.commit()
            if session(second) == before or session(first) != before:
                raise KithError(
                    "KITH_DATABASE_URL leads to a pooler in transaction mode, which breaks Kith's locks and "
                    "notifications. Connect to Postgres directly, or through a pooler in session mode."
                )

    def close(self) -> None:
        self._engine.dispose()

    def _open(self) -> psycopg.Connection:
        connection = psycopg.connect(**self._parameters)
        connection.adapters.register_dumper(np.ndarray, ArrayDumper)
        connection.execute(_APPLY_SETTINGS, [Json(SESSION_SETTINGS)])
        connection.commit()
        return connection


def driver(db: Connection) -> psycopg.Connection:
    """The connection beneath SQLAlchemy's, in the same transaction: for COPY, binary results and every write."""
    return db.connection.driver_connection  # type: ignore[return-value]


def commit_and_chain(db: Connection) -> None:
    """Commit, and begin the next transaction in the same round trip."""
    driver(db).execute("COMMIT AND CHAIN")


def erasure_secret(db: Connection) -> str:
    return db.get_execution_options()["erasure_secret"]


@contextmanager
def translated_errors() -> Iterator[None]:
    """Only a failure's first line is passed on, since its details may quote a record."""
    try:
        yield
    except sa.exc.TimeoutError:
        raise Unavailable("The database is busy. Try again shortly.") from None
    except (sa.exc.DBAPIError, psycopg.Error) as error:
        cause = getattr(error, "orig", error)
        line = str(cause).partition("\n")[0]
        if isinstance(cause, psycopg.OperationalError | psycopg.InterfaceError | ReadOnlySqlTransaction):
            raise Unavailable(f"The database is unavailable: {line}") from None
        raise KithError(f"The database refused a statement: {line}") from None
