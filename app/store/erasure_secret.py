"""Putting the stored tombstones under KITH_ERASURE_SECRET."""

from app.data.kinds import ID, KINDS
from app.data.tombstones import MARK, keyed
from app.store import log
from app.store.batch import as_parameter, given_sql
from app.store.database import Database
from app.store.writes import NUMBER


def apply_erasure_secret(database: Database) -> None:
    """Apply a secret that is set for the first time. Refuse one that is missing, or differs from the one applied."""
    secret = database.erasure_secret
    with database.begin() as db:
        if log.read_clock(db).tombstones(secret).outside_secret == secret:
            return
        write = log.tick(db)
        if write.tombstones.outside_secret == secret:  # Another process was first.
            return
        for kind in (kind for kind in KINDS.values() if kind.numbered):
            old = db.exec_driver_sql(f"SELECT n, id FROM {kind.name} WHERE starts_with(id, %s)", (MARK,)).all()
            write.logged(
                kind,
                f"UPDATE {kind.name} SET id = given.id FROM {given_sql([NUMBER, ID])} WHERE {kind.name}.n = given.n",
                [
                    as_parameter(NUMBER, [row.n for row in old]),
                    as_parameter(ID, [keyed(row.id, secret) for row in old]),
                ],
            )
        reclaimed = db.exec_driver_sql("SELECT id FROM tombstones").scalars().all()
        db.exec_driver_sql(
            "UPDATE tombstones SET id = new FROM unnest(%s::text[], %s::text[]) AS keyed(old, new) WHERE id = old",
            (list(reclaimed), [keyed(tombstone, secret) for tombstone in reclaimed]),
        )
        now = write.clock.n
        write.mark(erasure_secret_check=keyed(write.clock.tombstone_secret, secret), keyed=now, erased=now)
