"""The masks of the conditions in use, kept current as records are written."""

import threading
import time
from dataclasses import dataclass

import numpy as np

from app.data.rows import Array, Mask
from app.data.sets import distinct
from app.lists.filters.columns import NumberColumn, TextColumn, evaluate, fields_in
from app.lists.filters.conditions import Condition, Field
from app.lists.filters.fields import TEXT, TEXTS, Schema

KEPT_MASKS, KEPT_BYTES = 1024, 64 * 2**20
QUICK_CHANGES = 100
"""A mask that is no more changes behind is patched in well under a millisecond."""
READ_AT_ONCE = 10_000  # records, to bound the memory of building a column


@dataclass(slots=True)
class _Kept:
    mask: Mask
    version: int  # the table's
    logged: int  # how many of the table's changes it holds
    used: float  # when; the least recently used half goes when there are too many


class Masks:
    """For one table. A column is built when a condition first reads it. A mask that was given out never changes."""

    def __init__(self, schema: Schema) -> None:
        self._table, self._schema = schema.table, schema
        self._lock = threading.Lock()
        self._columns: dict[Field, NumberColumn | TextColumn] = {}
        self._size, self._logged = len(schema.table.frame.rows), 0  # what the columns hold
        self._kept: dict[Condition, _Kept] = {}

    def quick(self, condition: Condition) -> Mask | None:
        """The mask, if it can be had quickly enough for the event loop."""
        kept = self._kept.get(condition)
        if kept is None:
            return None
        if kept.version == self._table.version:
            kept.used = time.monotonic()
            return kept.mask
        if self._table.changes - kept.logged > QUICK_CHANGES or not self._lock.acquire(blocking=False):
            return None
        try:
            return self._current(condition, kept)
        finally:
            self._lock.release()

    def of(self, condition: Condition) -> Mask:
        """By number, the records that meet the condition now."""
        with self._lock:
            return self._current(condition, self._kept.get(condition))

    def _current(self, condition: Condition, kept: _Kept | None) -> Mask:
        version = self._table.version  # Read before the changes, so that none is missed.
        if kept is None or kept.version != version:
            written = self._table.recent.n
            self._update_columns(written, fields_in(condition))
            mask = np.zeros(self._size, bool)
            if kept is None:
                mask[:] = evaluate(condition, self._columns, slice(self._size))
            else:
                changed = written[kept.logged :]
                mask[: len(kept.mask)] = kept.mask
                mask[changed] = evaluate(condition, self._columns, changed)
                if np.array_equal(mask, kept.mask):
                    mask = kept.mask  # What was cached for this very object stays good.
            kept = self._kept[condition] = _Kept(mask, version, len(written), time.monotonic())
            if len(self._kept) > (room := min(KEPT_MASKS, 2 + KEPT_BYTES // (self._size + 1))):
                self._kept = dict(sorted(self._kept.items(), key=lambda entry: -entry[1].used)[: room // 2])
        return kept.mask

    def _update_columns(self, written: Array, needed: set[Field]) -> None:
        changed = distinct(written[self._logged :])
        self._size, self._logged = max(self._size, int(changed.max(initial=-1)) + 1), len(written)
        for field, column in self._columns.items():
            self._read(field, column, changed)
        for field in needed - self._columns.keys():
            type_ = self._schema.type_of(field.name)
            column = TextColumn() if type_ in (TEXT, TEXTS) else NumberColumn()
            self._read(field, column, np.arange(self._size, dtype=np.int32))
            self._columns[field] = column

    def _read(self, field: Field, column: NumberColumn | TextColumn, numbers: Array) -> None:
        for first in range(0, len(numbers), READ_AT_ONCE):
            part = numbers[first : first + READ_AT_ONCE]
            column.write(part, self._schema.values(field.name, part))
