"""Upserts, the same for every kind and for every way that records arrive."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY, Field, Kind, Type
from app.data.kinds import ANSWERS, DECISIONS, ID, POST_DECISIONS, POSTS, QUESTIONS, STORED_KINDS, USERS
from app.errors import InvalidInput
from app.store import audit, field_types, results
from app.store.batch import Batch, as_parameter, given_sql
from app.store.log import Write
from app.store.numbering import Numbering
from app.store.redirects import find_redirects, with_merged_profiles

NUMBER = Field("n", Type.REFERENCE, "")
PRESENT = Field("present", Type.FLAG, "")
OUTCOMES = ("written", "skipped", "superseded")
WRITTEN, SKIPPED, SUPERSEDED = range(len(OUTCOMES))
"""What became of a record: it was stored, it names something deleted, or it lost to a later one with its key."""


def save(write: Write, numbering: Numbering, batch: Batch, *, new_keys: bool = False) -> NDArray[np.int8]:
    """Store a batch, with the users, items and communities that it names. Returns each record's outcome.

    With `new_keys`, a key that recurs or is stored already is an error, which saves Postgres a fifth of the work.
    """
    numbering.refresh(write)
    batch, outcomes = _resolve_deleted(write, numbering, batch)
    kept = np.flatnonzero(outcomes == WRITTEN)
    if len(kept):
        batch = (batch if len(kept) == len(batch) else batch.take(kept.tolist())).canonical()
        if _needs_rounds(batch):
            for positions in batch.rounds():
                outcomes[kept[positions][_store(write, numbering, batch.take(positions))]] = SUPERSEDED
        else:
            outcomes[kept[_store(write, numbering, batch, new_keys)]] = SUPERSEDED
    return outcomes


def count_outcomes(outcomes: Sequence[int]) -> dict[str, int]:
    return {name: outcomes.count(outcome) for outcome, name in enumerate(OUTCOMES)}


def _needs_rounds(batch: Batch) -> bool:
    """Whether records with one key are stored in turn: for the audit to see each, or as one is dated in the future."""
    if not batch.kind.latest_wins:
        return False
    return batch.kind in audit.AUDITED_KINDS or ("at" in batch.columns and np.max(batch.columns["at"]) > time.time())


def _resolve_deleted(write: Write, numbering: Numbering, batch: Batch) -> tuple[Batch, NDArray[np.int8]]:
    """The batch with merged users' ids replaced, and SKIPPED for each record that names anything else deleted."""
    outcomes = np.full(len(batch), WRITTEN, np.int8)
    named = {field.name: STORED_KINDS[field.refers] for field in batch.kind.references if field.name in batch.columns}
    for column, kind in ({"id": USERS} if batch.kind is USERS else named).items():
        names = batch.columns[column]
        deleted = numbering.look_up(write, kind, names)
        if deleted and kind is USERS and (redirects := find_redirects(write, deleted)):
            moved = [position for position, name in enumerate(names) if redirects.get(name, name) != name]
            names = [redirects.get(name, name) for name in names]
            batch, deleted = batch.with_columns(**{column: names}), numbering.look_up(write, kind, names)
            if batch.kind is USERS:
                batch = with_merged_profiles(write, batch, moved)
            elif batch.kind is DECISIONS:  # As in the merge, a clearance does not carry over.
                outcomes[[position for position in moved if batch.columns["verdict"][position] == "ok"]] = SKIPPED
        if deleted and column != "id":  # Posting a deleted id brings it back.
            outcomes[[name in deleted for name in names]] = SKIPPED
    return batch, outcomes


def _store(write: Write, numbering: Numbering, batch: Batch, new_keys: bool = False) -> list[int]:
    """Returns the positions of the records that lost to a later one."""
    kind, columns = batch.kind, dict(batch.columns)
    for field in kind.references:
        if field.name in columns:
            columns[field.name] = _number(write, numbering, STORED_KINDS[field.refers], columns[field.name], batch)
    if kind.numbered:
        known = numbering.known(kind)
        deleted = numbering.look_up(write, kind, columns["id"])
        known.update({name: number for name, number in deleted.items() if number != NOBODY})
        numbering.assign(write, kind, columns["id"])
        columns |= {"n": [known[name] for name in columns["id"]], "present": np.ones(len(batch), bool)}
    if "attributes" in columns:
        given = columns["attributes"]
        columns["attributes"] = field_types.merge_attributes(write, kind, columns["id"], columns["n"], given)
    if "vector" in columns:
        field_types.fix_vector_length(write, columns["id"], columns["vector"])
    if kind in POSTS.values():
        _withdraw_clearances(write, kind, columns)
    if "credit" in columns:
        results.add_credits(write, kind, columns)
    superseded = _upsert(write, kind, columns, batch.default_at, new_keys)
    if kind.most_records:
        _require_room(write, kind, kind.most_records)
    if kind is ANSWERS and {"accepted", "question"} & columns.keys():
        _withdraw_other_acceptances(write, columns["n"])
    return superseded


def _number(write: Write, numbering: Numbering, kind: Kind, names: list[str | None], batch: Batch) -> NDArray[np.int32]:
    """The numbers of the records that a column names. A question gets one, but does not exist until it is posted."""
    numbers = numbering.of(kind, names)
    positions = (numbers == NOBODY).nonzero()[0]
    unknown = [names[position] for position in positions.tolist()]
    if unknown and (new := numbering.assign(write, kind, unknown)):
        present = np.full(len(new), kind is not QUESTIONS)
        _upsert(write, kind, {"id": list(new), "n": list(new.values()), "present": present}, np.max(batch.default_at))
        numbers[positions] = numbering.of(kind, unknown)
    return numbers


def _upsert(write: Write, kind: Kind, columns: Mapping[str, Any], default_at: Any, new_keys: bool = False) -> list[int]:
    timed, size = "at" in columns, len(next(iter(columns.values())))
    if kind.dated and not timed:
        columns = {**columns, "at": np.full(size, default_at)}
    if "serial" in kind.key and "serial" not in columns:
        columns = {**columns, "serial": np.zeros(size, np.int32)}
    fields = tuple(field for field in (NUMBER, PRESENT, *kind.fields) if field.name in columns)
    parameters = [as_parameter(field, columns[field.name]) for field in fields]
    statement = _insert_sql(kind, fields) if new_keys else _upsert_sql(kind, fields, timed)
    stored = write.logged(kind, statement, parameters, also=audit.entries_on_write(write, kind))
    if stored == size or not kind.latest_wins:
        return []
    key = ", ".join(f'"{name}"' for name in kind.key)
    losers = (
        f"SELECT arrival - 1 FROM {given_sql(fields)} JOIN {kind.name} USING ({key}) WHERE given.at < {kind.name}.at"
    )
    return list(write.db.exec_driver_sql(losers, tuple(parameters)).scalars())


@cache
def _insert_sql(kind: Kind, fields: tuple[Field, ...]) -> str:
    names = ", ".join(f'"{field.name}"' for field in fields)
    return f"INSERT INTO {kind.name} ({names}) SELECT {names} FROM {given_sql(fields)}"


@cache
def _upsert_sql(kind: Kind, fields: tuple[Field, ...], timed: bool) -> str:
    """Of records with one key, the later `at` wins, then the later arrival; with an id, the later arrival alone.

    A stored time in the future protects nothing, or a wrong clock would block every later write.
    """
    key = ("n",) if kind.numbered else kind.key
    replaced = kind.fields if kind.replaced_whole else fields
    updates = {field.name: f'excluded."{field.name}"' for field in replaced if field.name not in key}
    if kind.numbered and kind.dated and not timed:
        updates["at"] = f"CASE WHEN {kind.name}.present THEN {kind.name}.at ELSE excluded.at END"
    names, key_names = (", ".join(f'"{name}"' for name in part) for part in ([field.name for field in fields], key))
    action = "UPDATE SET " + ", ".join(f'"{name}" = {value}' for name, value in updates.items())
    return (
        f"INSERT INTO {kind.name} ({names}) SELECT DISTINCT ON ({key_names}) {names} FROM {given_sql(fields)} "
        f"ORDER BY {key_names}, {'at DESC, ' if kind.latest_wins else ''}arrival DESC "
        f"ON CONFLICT ({key_names}) DO {action if updates else 'NOTHING'}"
        + (f" WHERE excluded.at >= {kind.name}.at OR {kind.name}.at > clock_timestamp()" if kind.latest_wins else "")
    )


def _require_room(write: Write, kind: Kind, most: int) -> None:
    if write.db.exec_driver_sql(f"SELECT count(*) FROM {kind.name} WHERE present").scalar_one() > most:
        raise InvalidInput(f"At most {most:,} records of {kind.name} can be stored. Delete some first.")


def _withdraw_clearances(write: Write, kind: Kind, columns: Mapping[str, Any]) -> None:
    """An `ok` on a post holds for the words that the moderator read, so an edit has it judged again."""
    texts = [kind[name] for name in ("text", "title", "description") if name in columns]
    cleared = f"post_decisions WHERE kind = {list(POSTS.values()).index(kind)} AND verdict = 0"
    if not (texts and write.db.exec_driver_sql(f"SELECT EXISTS (SELECT FROM {cleared})").scalar_one()):
        return
    edited = " OR ".join(f'stored."{field.name}" <> given."{field.name}"' for field in texts)
    write.logged(
        POST_DECISIONS,
        f"DELETE FROM {cleared} AND post IN (SELECT terms.n FROM {given_sql([ID, *texts])} "
        f"JOIN {kind.name} AS stored USING (id) JOIN terms USING (id) WHERE stored.present AND ({edited}))",
        [as_parameter(field, columns[field.name]) for field in (ID, *texts)],
        also=audit.entries_on_delete(replace(write, by="an edit"), POST_DECISIONS),
    )


def _withdraw_other_acceptances(write: Write, written: list[int]) -> None:
    write.logged(
        ANSWERS,
        "UPDATE answers SET accepted = false FROM ("
        f"SELECT DISTINCT ON (question) question, n FROM {given_sql([NUMBER])} JOIN answers USING (n) "
        "WHERE accepted ORDER BY question, arrival DESC) AS chosen "
        "WHERE answers.question = chosen.question AND answers.n <> chosen.n AND answers.accepted",
        [as_parameter(NUMBER, written)],
    )
