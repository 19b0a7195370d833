"""Event kinds, attributes, scenarios and their results, merges, moderation of posts, webhooks, keyed tombstones."""

import hashlib
import hmac
import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"

TIME = sa.DateTime(timezone=True)
NOW = sa.text("now()")


def upgrade() -> None:
    op.execute("ALTER TABLE clock REPLICA IDENTITY FULL")  # It has no key, and a publication may cover every table.
    _extend_tables()
    _create_record_tables()
    _create_other_tables()
    _forget_erased_moderators()
    _key_tombstones()
    # The log and the generations are derived, hold the old tombstones, and are packed for the old columns.
    op.execute("TRUNCATE log, chunks, generations")
    op.execute("UPDATE clock SET n = n + 1, pruned = n + 1")


def _column(name: str, type_: Any, default: Any = None, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, type_, nullable=False, server_default=default, autoincrement=False, **options)


def _text(name: str, default: str = "") -> sa.Column[Any]:
    return _column(name, sa.Text, default)


def _extend_tables() -> None:
    for table in ("users", "items", "communities"):
        op.add_column(table, _text("attributes", "{}"))
    op.add_column("items", _text("type"))
    op.add_column("items", _column("creators", postgresql.ARRAY(sa.Text), "{}"))
    op.add_column("items", sa.Column("community", sa.Integer, index=True))
    op.add_column("items", _text("vector"))
    op.add_column("messages", _column("serial", sa.Integer, "0"))
    op.drop_constraint("messages_pkey", "messages")
    op.create_primary_key("messages_pkey", "messages", ["sender", "recipient", "at", "serial"])
    op.add_column("clock", _text("tombstone_secret"))
    op.add_column("clock", _text("erasure_secret_check"))
    op.add_column("replies", sa.Column("request", sa.LargeBinary))
    op.alter_column("audit", "user", nullable=True)
    op.add_column("audit", sa.Column("expires", TIME))
    op.add_column("audit", sa.Column("kind", sa.Text))
    op.add_column("audit", sa.Column("post", sa.Text))
    op.create_index("ix_audit_post", "audit", ["post"], postgresql_where=sa.text("post IS NOT NULL"))
    op.execute(
        "UPDATE audit SET expires = nullif(decisions.expires, 'infinity') FROM decisions WHERE audit.id = "
        """(SELECT max(id) FROM audit AS own WHERE own."user" = decisions."user" AND action = 'decided')"""
    )


def _create_entity_table(name: str, *columns: sa.Column[Any]) -> None:
    number, present = _column("n", sa.Integer, primary_key=True), _column("present", sa.Boolean, "true")
    op.create_table(name, number, present, _column("id", sa.Text(collation="C"), unique=True), *columns)


def _create_link_table(name: str, key: dict[str, Any], *columns: sa.Column[Any]) -> None:
    """Every reference has an index; the first column's is the primary key."""
    leading = next(iter(key))
    keyed = [_column(part, type_, index=type_ is sa.Integer and part != leading) for part, type_ in key.items()]
    op.create_table(name, *keyed, *columns, _column("at", TIME, "-infinity"), sa.PrimaryKeyConstraint(*key))


def _create_record_tables() -> None:
    number, choice = sa.Integer, sa.SmallInteger
    _create_entity_table("field_types", _column("type", choice), _column("length", number, "0"))
    _create_entity_table("event_kinds", *(_column(name, choice, "0") for name in ("meaning", "consumes", "public")))
    _create_entity_table("scenarios", _text("route"), _text("parameters", "{}"), _text("arms", "[]"))
    _create_entity_table("blocklist", _column("verdict", choice))
    _create_entity_table(
        "wave_decisions",
        _column("verdict", choice),
        _column("fingerprints", postgresql.ARRAY(sa.Text), "{}"),
        _text("moderator"),
        _text("note"),
        _column("at", TIME, "-infinity"),
    )
    _create_link_table("dismissals", {"user": number, "community": number})
    _create_link_table("appeals", {"user": number}, _text("text"))
    post = {"kind": choice, "post": number}
    _create_link_table("post_reports", {"reporter": number, **post}, _text("reason"))
    _create_link_table("post_decisions", post, _column("verdict", choice), _text("moderator"), _text("note"))


def _create_other_tables() -> None:
    op.create_table(
        "tombstones",
        _column("kind", sa.Text, primary_key=True),
        _column("id", sa.Text(collation="C"), primary_key=True),
    )
    op.create_table(
        "experiments",
        _column("id", sa.BigInteger, primary_key=True),
        *(_column(name, sa.Text) for name in ("scenario", "route", "arms")),
        _column("started", TIME, NOW),
    )
    op.create_table(
        "results",
        _column("experiment", sa.BigInteger),
        *(_column(name, sa.Integer) for name in ("arm", "day", "bucket")),
        _column("kind", sa.Text),
        _column("count", sa.BigInteger),
        _column("weight", sa.Double),
        sa.PrimaryKeyConstraint("experiment", "day", "kind", "arm", "bucket"),
    )
    op.create_table(
        "imports",
        sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
        *(_column(name, sa.Text) for name in ("kind", "file", "by")),
        _text("state", "running"),
        _text("outcome"),
        *(_column(name, TIME, NOW) for name in ("started", "updated")),
    )
    op.create_table(
        "merges",
        _column("source", sa.Integer, primary_key=True),
        _column("target", sa.Integer, index=True),
        _column("at", TIME, NOW),
    )
    op.create_table(
        "webhooks",
        _column("id", sa.Text, primary_key=True),
        _column("url", sa.Text),
        _column("secret", sa.Text),
        _column("delivered", sa.BigInteger, "0"),
        _column("paused", sa.Boolean, "false"),
        _column("failures", sa.Integer, "0"),
        _text("last_error"),
        _column("next_attempt", TIME, NOW),
        _column("created", TIME, NOW),
    )


def _forget_erased_moderators() -> None:
    """While a tombstone is still the plain digest of its id."""
    db = op.get_bind()
    for table, column, which in (("decisions", "moderator", "true"), ("audit", "by", "action <> 'judged'")):
        for name in db.exec_driver_sql(f"SELECT DISTINCT {column} FROM {table}").scalars().all():
            db.exec_driver_sql(
                f"UPDATE {table} SET {column} = 'an erased user' "
                f"WHERE EXISTS (SELECT FROM users WHERE id = %s) AND {column} = %s AND {which}",
                ("\x01" + hashlib.sha256(name.encode()).hexdigest()[:32], name),
            )


def _key_tombstones() -> None:
    db, secret = op.get_bind(), secrets.token_hex(32)
    db.exec_driver_sql("UPDATE clock SET tombstone_secret = %s", (secret,))
    for table in ("users", "items", "communities", "comments", "answers"):
        old = db.exec_driver_sql(f"SELECT id FROM {table} WHERE starts_with(id, chr(1))").scalars().all()
        new = ["\x01" + hmac.digest(secret.encode(), id_.encode(), "sha256").hex()[:32] for id_ in old]
        db.exec_driver_sql(
            f"UPDATE {table} SET id = new FROM unnest(%s::text[], %s::text[]) AS keyed(old, new) WHERE id = old",
            (list(old), new),
        )
