"""Audit entries that came to an account in a merge are marked."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("audit", sa.Column("merged", sa.Boolean, nullable=False, server_default="false"))
