"""The tables. Those for records are derived from the kinds; a test holds the migrations to all of them."""

import math
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from app.data.fields import Field, Kind, Type
from app.data.kinds import STORED_KINDS

metadata = sa.MetaData()
Time = sa.DateTime(timezone=True)
COLUMN_TYPES: dict[Type, Any] = {
    Type.ID: sa.Text(collation="C"),
    Type.REFERENCE: sa.Integer,
    Type.TEXT: sa.Text,
    Type.LABELS: ARRAY(sa.Text),
    Type.NUMBER: sa.Double,
    Type.FLAG: sa.Boolean,
    Type.TIME: Time,
    Type.CHOICE: sa.SmallInteger,
    Type.INTEGER: sa.Integer,
    Type.JSON: sa.Text,
    Type.ATTRIBUTES: sa.Text,
    Type.VECTOR: sa.Text,
}


def _default(field: Field) -> str | None:
    if field.required or field.type is Type.REFERENCE:
        return "" if field.type is Type.TEXT else None
    if field.default is None:
        return "0" if field.type is Type.CHOICE else ""
    if field.type is Type.TIME:
        return "infinity" if field.default == math.inf else "-infinity"
    return "{}" if field.type is Type.LABELS else str(field.default).lower()


def _record_table(kind: Kind) -> sa.Table:
    key = ("n",) if kind.numbered else kind.key
    columns = [
        sa.Column(
            field.name,
            COLUMN_TYPES[field.type],
            nullable=field.type is Type.REFERENCE and not field.required,
            server_default=_default(field),
            unique=field.type is Type.ID,
            index=field.type is Type.REFERENCE and field.name != key[0],
            autoincrement=False,
        )
        for field in kind.fields
    ]
    if kind.numbered:
        number = sa.Column("n", sa.Integer, autoincrement=False)
        columns = [number, sa.Column("present", sa.Boolean, nullable=False, server_default="true"), *columns]
    return sa.Table(kind.name, metadata, *columns, sa.PrimaryKeyConstraint(*key))


def _column(name: str, type_: Any, default: Any = None, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, type_, nullable=False, server_default=default, **options)


RECORDS = {name: _record_table(kind) for name, kind in STORED_KINDS.items()}

# One row. A write begins by adding one to `n`, which numbers the writes and lets only one run at a time.
clock = sa.Table(
    "clock",
    metadata,
    _column("n", sa.BigInteger, "0"),
    _column("pruned", sa.BigInteger, "0"),  # The log holds every write after this one.
    _column("deleted", sa.BigInteger, "0"),  # The last write that deleted a record with an id,
    _column("erased", sa.BigInteger, "0"),  # that erased a user or reclaimed rows,
    _column("keyed", sa.BigInteger, "0"),  # and that changed the keys.
    _column("generation", sa.BigInteger, "0"),
    _column("secret", sa.Text),  # Signs cursors and dashboard sessions.
    _column("tombstone_secret", sa.Text, ""),
    _column("erasure_secret_check", sa.Text, ""),  # Recognises KITH_ERASURE_SECRET, once that has been set.
)
log = sa.Table(
    "log",
    metadata,
    _column("n", sa.BigInteger, primary_key=True),
    sa.Column("step", sa.BigInteger, sa.Identity(), primary_key=True),
    _column("kind", sa.Text),
    _column("removed", sa.Boolean),
    _column("count", sa.Integer),
    _column("numbers", sa.LargeBinary),
    _column("texts", sa.Text),
)
replies = sa.Table(
    "replies",
    metadata,
    _column("key", sa.LargeBinary, primary_key=True),
    _column("reply", JSONB),
    _column("at", Time, sa.func.now(), index=True),
    sa.Column("request", sa.LargeBinary),  # A digest of the query and the body.
)
keys = sa.Table(
    "keys",
    metadata,
    _column("name", sa.Text, primary_key=True),
    _column("digest", sa.LargeBinary),
    _column("scopes", ARRAY(sa.Text)),
    _column("created", Time, sa.func.now()),
)
audit = sa.Table(
    "audit",
    metadata,
    sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
    sa.Column("user", sa.Integer, index=True),  # For a post, its author, if it has one.
    _column("action", sa.Text),
    _column("verdict", sa.Text),
    _column("by", sa.Text),
    _column("why", sa.Text),
    _column("at", Time, sa.func.now()),
    sa.Column("expires", Time),
    sa.Column("kind", sa.Text),
    sa.Column("post", sa.Text),
    _column("merged", sa.Boolean, "false"),  # It was about an id that has since been merged into `user`.
    sa.Index("ix_audit_post", "post", postgresql_where=sa.text("post IS NOT NULL")),
)
tombstones = sa.Table(
    "tombstones",
    metadata,
    _column("kind", sa.Text, primary_key=True),
    _column("id", sa.Text(collation="C"), primary_key=True),
)
merges = sa.Table(
    "merges",
    metadata,
    _column("source", sa.Integer, primary_key=True, autoincrement=False),
    _column("target", sa.Integer, index=True),
    _column("at", Time, sa.func.now()),
)
webhooks = sa.Table(
    "webhooks",
    metadata,
    _column("id", sa.Text, primary_key=True),
    _column("url", sa.Text),
    _column("secret", sa.Text),
    _column("delivered", sa.BigInteger, "0"),  # The id of the last audit entry that the receiver accepted.
    _column("paused", sa.Boolean, "false"),
    _column("failures", sa.Integer, "0"),
    _column("last_error", sa.Text, ""),
    _column("next_attempt", Time, sa.func.now()),
    _column("created", Time, sa.func.now()),
)
experiments = sa.Table(
    "experiments",
    metadata,
    _column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    _column("scenario", sa.Text),
    _column("route", sa.Text),
    _column("arms", sa.Text),
    _column("started", Time, sa.func.now()),
)
results = sa.Table(
    "results",
    metadata,
    _column("experiment", sa.BigInteger),
    _column("arm", sa.Integer),
    _column("day", sa.Integer),
    _column("bucket", sa.Integer),
    _column("kind", sa.Text),
    _column("count", sa.BigInteger),
    _column("weight", sa.Double),
    sa.PrimaryKeyConstraint("experiment", "day", "kind", "arm", "bucket"),
)
imports = sa.Table(
    "imports",
    metadata,
    sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
    _column("kind", sa.Text),
    _column("file", sa.Text),
    _column("by", sa.Text),
    _column("state", sa.Text, "running"),
    _column("outcome", sa.Text, ""),
    _column("started", Time, sa.func.now()),
    _column("updated", Time, sa.func.now()),
)
jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
    _column("kind", sa.Text),
    _column("state", sa.Text, "waiting"),
    _column("stage", sa.Text, ""),
    _column("progress", sa.Double, "0"),
    _column("outcome", JSONB, "{}"),
    _column("updated", Time, sa.func.now()),
)
generations = sa.Table(
    "generations",
    metadata,
    _column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    _column("manifest", JSONB),
)
chunks = sa.Table(
    "chunks",
    metadata,
    _column("digest", sa.Text, primary_key=True),
    _column("place", sa.Integer, primary_key=True),
    _column("content", sa.LargeBinary),
)
used_models = sa.Table(
    "used_models",
    metadata,
    _column("name", sa.Text, primary_key=True),
    _column("at", Time, sa.func.now()),
)
