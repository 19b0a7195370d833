"""Connections to Postgres, and its failures as Kith's errors."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import psycopg
import sqlalchemy as sa
from psycopg.adapt import Dumper
from sqlalchemy import Connection

from app.errors import InvalidInput, KithError, Unavailable

# Every lookup has an index. Without this, a plan that was cached while a table was empty goes on scanning it.
SESSION_SETTINGS = "SET enable_seqscan = off; SET jit = off; SET timezone = 'UTC'; SET work_mem = '32MB'"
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
    def __init__(self, url: str) -> None:
        self.url = url.replace("postgresql+psycopg://", "postgresql://", 1)
        try:
            self._parameters: dict[str, Any] = CONNECTION_DEFAULTS | psycopg.conninfo.conninfo_to_dict(self.url)
        except psycopg.ProgrammingError:  # Its message would repeat the password.
            raise InvalidInput("KITH_DATABASE_URL should look like postgresql://user:password@host/name.") from None
        self._parameters["client_encoding"] = "utf8"
        self._engine = sa.create_engine(
            "postgresql+psycopg://",
            creator=self._open,
            pool_pre_ping=True,
            pool_use_lifo=True,
            pool_timeout=10,
            hide_parameters=True,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Database, (self.url,)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with translated_errors(), self._engine.connect() as db:
            yield db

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
    def listen(self, channel: str) -> Iterator[psycopg.Connection]:
        with translated_errors(), self._open() as listener:
            listener.autocommit = True
            listener.execute(f"LISTEN {channel}")
            yield listener

    def close(self) -> None:
        self._engine.dispose()

    def _open(self) -> psycopg.Connection:
        connection = psycopg.connect(**self._parameters)
        connection.adapters.register_dumper(np.ndarray, ArrayDumper)
        connection.execute(SESSION_SETTINGS)
        connection.commit()
        return connection


def driver(db: Connection) -> psycopg.Connection:
    """The connection beneath SQLAlchemy's, in the same transaction: for COPY, binary results and every write."""
    return db.connection.driver_connection  # type: ignore[return-value]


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
        if isinstance(cause, psycopg.OperationalError | psycopg.InterfaceError):
            raise Unavailable(f"The database is unavailable: {line}") from None
        raise KithError(f"The database refused a statement: {line}") from None
