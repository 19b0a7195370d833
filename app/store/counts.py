"""How many records are stored, in a time that does not grow with their number."""

import math
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.data.fields import Kind
from app.data.kinds import KINDS

PAGES_READ = 1_000  # of each table: 8 MB, or over 100,000 ratings

_PAGES = sa.text("SELECT pg_relation_size(CAST(:table AS regclass)) / current_setting('block_size')::int")
_ROWS_PER_PAGE = """
    SELECT avg(found) FROM generate_series(0, CAST(:last AS bigint), CAST(:step AS bigint)) AS page, LATERAL (
        SELECT count(*) AS found FROM {table}
        WHERE ctid >= format('(%s,0)', page)::tid AND ctid < format('(%s,0)', page + 1)::tid AND {stored}
    ) AS rows
"""


class Count(NamedTuple):
    records: int
    exact: bool


def count_records(db: Connection) -> dict[str, Count]:
    return {name: _count(db, kind) for name, kind in KINDS.items()}


def _count(db: Connection, kind: Kind) -> Count:
    """From evenly spaced pages of the table. Postgres's own estimate would lag behind imports and deletions."""
    pages = db.execute(_PAGES, {"table": kind.name}).scalar_one()
    if not pages:
        return Count(0, exact=True)
    step = math.ceil(pages / PAGES_READ)
    query = sa.text(_ROWS_PER_PAGE.format(table=kind.name, stored="present" if kind.numbered else "true"))
    records = round(pages * db.execute(query, {"last": pages - 1, "step": step}).scalar_one())
    return Count(records, exact=True) if step == 1 else Count(round(float(f"{records:.3g}")), exact=False)
