"""Upserts, the same for every kind and for every way that records arrive."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY, Field, Kind, Type
from app.data.kinds import ANSWERS, DECISIONS, QUESTIONS, STORED_KINDS
from app.store import audit
from app.store.batch import Batch, as_parameter, given_sql
from app.store.database import Database
from app.store.log import Write, writing
from app.store.numbering import Numbering

NUMBER = Field("n", Type.REFERENCE, "")
PRESENT = Field("present", Type.FLAG, "")


def save(write: Write, numbering: Numbering, batch: Batch) -> NDArray[np.bool_]:
    """Store a batch, with the users, items and communities that it names.

    Returns which records were stored. The others name something that was deleted.
    """
    numbering.refresh(write)
    stored = _names_nothing_deleted(write, numbering, batch)
    if stored.any():
        kept = (batch if stored.all() else batch.take(np.flatnonzero(stored).tolist())).canonical()
        # The audit must see every decision, also one that the next in its batch replaces.
        for part in kept.in_rounds("user") if batch.kind is DECISIONS else [kept]:
            _store(write, numbering, part)
    return stored


def save_all(database: Database, batches: Iterable[Batch]) -> tuple[int, int]:
    """Commit batch after batch, so that other writes get their turns. Counts the records written and skipped."""
    numbering, written, skipped = Numbering(), 0, 0
    for batch in batches:
        with writing(database) as write:
            stored = int(save(write, numbering, batch).sum())
        written, skipped = written + stored, skipped + len(batch) - stored
    return written, skipped


def _store(write: Write, numbering: Numbering, batch: Batch) -> None:
    kind, columns = batch.kind, dict(batch.columns)
    for field in kind.references:
        if field.name in columns:
            columns[field.name] = _number(write, numbering, STORED_KINDS[field.refers], columns[field.name], batch)
    if kind.numbered:
        known = numbering.known(kind)
        known.update(numbering.look_up(write, kind, columns["id"]))  # Posting a deleted id brings it back.
        numbering.assign(write, kind, columns["id"])
        columns |= {"n": [known[name] for name in columns["id"]], "present": np.ones(len(batch), bool)}
    _upsert(write, kind, columns, batch.default_at)
    if kind is ANSWERS and {"accepted", "question"} & columns.keys():
        _withdraw_other_acceptances(write, columns["n"])


def _names_nothing_deleted(write: Write, numbering: Numbering, batch: Batch) -> NDArray[np.bool_]:
    allowed = np.ones(len(batch), bool)
    for field in batch.kind.references:
        names = batch.columns.get(field.name, ())
        if deleted := numbering.look_up(write, STORED_KINDS[field.refers], names):
            allowed &= [name not in deleted for name in names]
    return allowed


def _number(write: Write, numbering: Numbering, kind: Kind, names: list[str | None], batch: Batch) -> NDArray[np.int32]:
    """The numbers of the records that a column names. A question gets one, but does not exist until it is posted."""
    numbers = numbering.of(kind, names)
    places = np.flatnonzero(numbers == NOBODY)
    unknown = [names[place] for place in places.tolist()]
    if new := numbering.assign(write, kind, unknown):
        present = np.full(len(new), kind is not QUESTIONS)
        _upsert(write, kind, {"id": list(new), "n": list(new.values()), "present": present}, np.max(batch.default_at))
        numbers[places] = numbering.of(kind, unknown)
    return numbers


def _upsert(write: Write, kind: Kind, columns: Mapping[str, Any], default_at: Any) -> None:
    timed = "at" in columns
    if kind.dated and not timed:
        columns = {**columns, "at": np.full(len(next(iter(columns.values()))), default_at)}
    fields = tuple(field for field in (NUMBER, PRESENT, *kind.fields) if field.name in columns)
    parameters = [as_parameter(field, columns[field.name]) for field in fields]
    write.logged(
        kind, _upsert_sql(kind, fields, timed), parameters, also=audit.RECORD_DECISIONS if kind is DECISIONS else ""
    )


@cache
def _upsert_sql(kind: Kind, fields: tuple[Field, ...], timed: bool) -> str:
    """Of records with one key, the later `at` wins, then the later arrival; with an id, the later arrival alone."""
    key = ("n",) if kind.numbered else kind.key
    updates = {field.name: f'excluded."{field.name}"' for field in fields if field.name not in key}
    if kind.numbered and kind.dated and not timed:
        updates["at"] = f"CASE WHEN {kind.name}.present THEN {kind.name}.at ELSE excluded.at END"
    if kind is DECISIONS:  # A new decision must not inherit an expiry that has passed.
        updates.setdefault("expires", "CASE WHEN decisions.expires > now() THEN decisions.expires ELSE 'infinity' END")
    by_time = not kind.numbered and "at" not in key
    names, key_names = (", ".join(f'"{name}"' for name in part) for part in ([field.name for field in fields], key))
    action = "UPDATE SET " + ", ".join(f'"{name}" = {value}' for name, value in updates.items())
    return (
        f"INSERT INTO {kind.name} ({names}) SELECT DISTINCT ON ({key_names}) {names} FROM {given_sql(fields)} "
        f"ORDER BY {key_names}, {'at DESC, ' if by_time else ''}arrival DESC "
        f"ON CONFLICT ({key_names}) DO {action if updates else 'NOTHING'}"
        + (f" WHERE excluded.at >= {kind.name}.at" if by_time else "")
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
