"""Where records go that name a user who has been merged into another. A merged id is stored as a tombstone."""

from collections.abc import Iterable

import numpy as np

from app.data.kinds import USERS
from app.store.batch import Batch
from app.store.log import Write
from app.store.numbering import find_numbers
from app.store.reads import Record, list_records, user_fields

REDIRECTED_FOR = "1 day"


def find_redirects(write: Write, deleted: dict[str, int]) -> dict[str, str]:
    """For those of these ids and numbers that were merged, the id under which a record is stored.

    For a day that is the account's. After that it is the id itself, which starts again as a new user.
    """
    redirects = {}
    for name, (target, recent) in _merges(write, deleted).items():
        redirects[name] = target if recent else name
        if not recent:
            write.logged(USERS, "UPDATE users SET id = %s, present = true WHERE n = %s", [name, deleted[name]])
    return redirects


def redirect_keys(write: Write, keys: Batch) -> Batch:
    """Keys that name an id merged within the last day, with the account's id instead."""
    columns = [name for name in user_fields(keys.kind) if name in keys.columns]
    if not columns or not write.clock.deleted:
        return keys
    deleted = _tombstoned(write, {name for column in columns for name in keys.columns[column]})
    targets = {name: target for name, (target, recent) in _merges(write, deleted).items() if recent}
    return keys.with_columns(**{key: [targets.get(name, name) for name in keys.columns[key]] for key in columns})


def merged_profile(profile: Record, account: Record) -> Record:
    """The account's own values win, except that the stricter privacy holds."""
    return {name: account[name] or profile[name] for name in account} | {
        "discoverable": account["discoverable"] and profile["discoverable"],
        "attributes": profile["attributes"] | account["attributes"],
    }


def with_merged_profiles(write: Write, users: Batch, positions: Iterable[int]) -> Batch:
    """The records at these positions were redirected, and change an account no more than the merge would have."""
    columns = {name: list(column) for name, column in users.columns.items()}
    for position in positions:
        given = {name: column[position] for name, column in columns.items()}
        [account], _ = list_records(write.db, USERS, {"id": given["id"]}, 1)
        merged = merged_profile(account | given, account)
        for name, column in columns.items():
            column[position] = merged[name]
    return users.with_columns(**columns)


def _tombstoned(write: Write, names: Iterable[str]) -> dict[str, int]:
    tombstone = write.tombstones.of
    by_digest = {tombstone(name): name for name in names}
    return {by_digest[digest]: number for digest, number in find_numbers(write.db, USERS, list(by_digest)).items()}


def _merges(write: Write, deleted: dict[str, int]) -> dict[str, tuple[str, bool]]:
    """For those of these ids and numbers that were merged: the account's id, and whether that was within the day."""
    names = {number: name for name, number in deleted.items()}
    merges = write.db.exec_driver_sql(
        f"SELECT source, users.id, merges.at > now() - interval '{REDIRECTED_FOR}' "
        "FROM merges JOIN users ON users.n = target WHERE source = ANY(%b::int4[])",
        (np.array(list(names), np.int32),),
    )
    return {names[source]: (target, recent) for source, target, recent in merges}
