"""The first schema."""

import secrets

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None

TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "answers",
        sa.Column("n", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("present", sa.Boolean(), server_default="true", nullable=False),
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("question", sa.Integer(), nullable=True),
        sa.Column("author", sa.Integer(), nullable=True),
        sa.Column("accepted", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("score", sa.Double(), server_default="0.0", nullable=False),
        sa.Column("text", sa.Text(), server_default="", nullable=False),
        sa.Column("at", TIME, server_default="-infinity", nullable=False),
        sa.PrimaryKeyConstraint("n"),
        sa.UniqueConstraint("id"),
    )
    op.create_index(op.f("ix_answers_author"), "answers", ["author"])
    op.create_index(op.f("ix_answers_question"), "answers", ["question"])
    op.create_table(
        "audit",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("user", sa.Integer(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("at", TIME, server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_audit_user"), "audit", ["user"])
    op.create_table(
        "chunks",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest", "place"),
    )
    op.create_table(
        "clock",
        sa.Column("n", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("pruned", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("deleted", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("erased", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("keyed", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("generation", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
    )
    op.create_table(
        "comments",
        sa.Column("n", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("present", sa.Boolean(), server_default="true", nullable=False),
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("author", sa.Integer(), nullable=True),
        sa.Column("item", sa.Integer(), nullable=True),
        sa.Column("text", sa.Text(), server_default="", nullable=False),
        sa.Column("at", TIME, server_default="-infinity", nullable=False),
        sa.PrimaryKeyConstraint("n"),
        sa.UniqueConstraint("id"),
    )
    op.create_index(op.f("ix_comments_author"), "comments", ["author"])
    op.create_index(op.f("ix_comments_item"), "comments", ["item"])
    op.create_table(
        "communities",
        sa.Column("n", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("present", sa.Boolean(), server_default="true", nullable=False),
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("name", sa.Text(), server_default="", nullable=False),
        sa.Column("description", sa.Text(), server_default="", nullable=False),
        sa.Column("hidden", sa.Boolean(), server_default="false", nullable=False),
        sa.PrimaryKeyConstraint("n"),
        sa.UniqueConstraint("id"),
    )
    op.create_table(
        "decisions",
        sa.Column("user", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("verdict", sa.SmallInteger(), nullable=False),
        sa.Column("moderator", sa.Text(), server_default="", nullable=False),
        sa.Column("note", sa.Text(), server_default="", nullable=False),
        sa.Column("expires", TIME, server_default="infinity", nullable=False),
        sa.Column("at", TIME, server_default="-infinity", nullable=False),
        sa.PrimaryKeyConstraint("user"),
    )
    op.create_table(
        "edges",
        sa.Column("source", sa.Integer(), nullable=False),
        sa.Column("target", sa.Integer(), nullable=False),
        sa.Column("kind", sa.SmallInteger(), nullable=False),
        sa.Column("weight", sa.Double(), server_default="1.0", nullable=False),
        sa.Column("at", TIME, server_default="-infinity", nullable=False),
        sa.PrimaryKeyConstraint("source", "target", "kind"),
    )
    op.create_index(op.f("ix_edges_target"), "edges", ["target"])
    op.create_table(
        "events",
        sa.Column("user", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("item", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Integer(), nullable=False),
        sa.Column("weight", sa.Double(), server_default="1.0", nullable=False),
        sa.Column("at", TIME, server_default="-infinity", nullable=False),
        sa.PrimaryKeyConstraint("user", "item", "kind", "at"),
    )
    op.create_index(op.f("ix_events_item"), "events", ["item"])
    op.create_index(op.f("ix_events_kind"), "events", ["kind"])
    op.create_table(
        "generations",
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("manifest", postgresql.JSONB(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "items",
        sa.Column("n", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("present", sa.Boolean(), server_default="true", nullable=False),
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("title", sa.Text(), server_default="", nullable=False),
        sa.Column("description", sa.Text(), server_default="", nullable=False),
        sa.Column("categories", postgresql.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column("author", sa.Integer(), nullable=True),
        sa.Column("hidden", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("listed", sa.Boolean(), server_default="true", nullable=False),
        sa.Column("expires", TIME, server_default="infinity", nullable=False),
        sa.Column("at", TIME, server_default="-infinity", nullable=False),
        sa.PrimaryKeyConstraint("n"),
        sa.UniqueConstraint("id"),
    )
    op.create_index(op.f("ix_items_author"), "items", ["author"])
    op.create_table(
        "jobs",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), server_default="waiting", nullable=False),
        sa.Column("stage", sa.Text(), server_default="", nullable=False),
        sa.Column("progress", sa.Double(), server_default="0", nullable=False),
        sa.Column("outcome", postgresql.JSONB(), server_default="{}", nullable=False),
        sa.Column("updated", TIME, server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "keys",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("scopes", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("created", TIME, server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "log",
        sa.Column("n", sa.BigInteger(), nullable=False),
        sa.Column("step", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("removed", sa.Boolean(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("numbers", sa.LargeBinary(), nullable=False),
        sa.Column("texts", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("n", "step"),
    )
    op.create_table(
        "memberships",
        sa.Column("user", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("community", sa.Integer(), nullable=False),
        sa.Column("at", TIME, server_default="-infinity", nullable=False),
        sa.PrimaryKeyConstraint("user", "community"),
    )
    op.create_index(op.f("ix_memberships_community"), "memberships", ["community"])
    op.create_table(
        "messages",
        sa.Column("sender", sa.Integer(), nullable=False),
        sa.Column("recipient", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), server_default="", nullable=False),
        sa.Column("at", TIME, server_default="-infinity", nullable=False),
        sa.PrimaryKeyConstraint("sender", "recipient", "at"),
    )
    op.create_index(op.f("ix_messages_recipient"), "messages", ["recipient"])
    op.create_table(
        "questions",
        sa.Column("n", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("present", sa.Boolean(), server_default="true", nullable=False),
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("author", sa.Integer(), nullable=True),
        sa.Column("topics", postgresql.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column("text", sa.Text(), server_default="", nullable=False),
        sa.Column("at", TIME, server_default="-infinity", nullable=False),
        sa.PrimaryKeyConstraint("n"),
        sa.UniqueConstraint("id"),
    )
    op.create_index(op.f("ix_questions_author"), "questions", ["author"])
    op.create_table(
        "ratings",
        sa.Column("user", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("item", sa.Integer(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.Column("at", TIME, server_default="-infinity", nullable=False),
        sa.PrimaryKeyConstraint("user", "item"),
    )
    op.create_index(op.f("ix_ratings_item"), "ratings", ["item"])
    op.create_table(
        "replies",
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("reply", postgresql.JSONB(), nullable=False),
        sa.Column("at", TIME, server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index(op.f("ix_replies_at"), "replies", ["at"])
    op.create_table(
        "reports",
        sa.Column("reporter", sa.Integer(), nullable=False),
        sa.Column("user", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("reason", sa.Text(), server_default="", nullable=False),
        sa.Column("at", TIME, server_default="-infinity", nullable=False),
        sa.PrimaryKeyConstraint("reporter", "user"),
    )
    op.create_index(op.f("ix_reports_user"), "reports", ["user"])
    op.create_table(
        "tags",
        sa.Column("user", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("item", sa.Integer(), nullable=False),
        sa.Column("tag", sa.Integer(), nullable=False),
        sa.Column("at", TIME, server_default="-infinity", nullable=False),
        sa.PrimaryKeyConstraint("user", "item", "tag"),
    )
    op.create_index(op.f("ix_tags_item"), "tags", ["item"])
    op.create_index(op.f("ix_tags_tag"), "tags", ["tag"])
    op.create_table(
        "terms",
        sa.Column("n", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("present", sa.Boolean(), server_default="true", nullable=False),
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.PrimaryKeyConstraint("n"),
        sa.UniqueConstraint("id"),
    )
    op.create_table(
        "used_models",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("at", TIME, server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "users",
        sa.Column("n", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("present", sa.Boolean(), server_default="true", nullable=False),
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("name", sa.Text(), server_default="", nullable=False),
        sa.Column("aliases", postgresql.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column("bio", sa.Text(), server_default="", nullable=False),
        sa.Column("discoverable", sa.Boolean(), server_default="true", nullable=False),
        sa.Column("private_ties", sa.Boolean(), server_default="false", nullable=False),
        sa.PrimaryKeyConstraint("n"),
        sa.UniqueConstraint("id"),
    )
    # Packed numbers barely compress, and trying costs more than writing them.
    op.execute("ALTER TABLE chunks ALTER content SET STORAGE EXTERNAL")
    op.execute("ALTER TABLE log ALTER numbers SET STORAGE EXTERNAL")
    op.execute(sa.text("INSERT INTO clock (secret) VALUES (:secret)").bindparams(secret=secrets.token_hex(32)))
    op.execute("INSERT INTO terms (n, id) VALUES (0, 'dislike'), (1, 'impression')")
