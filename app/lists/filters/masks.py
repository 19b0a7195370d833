"""The masks of the conditions in use, kept current as records are written."""

import threading
from collections import OrderedDict
from typing import NamedTuple

import numpy as np

from app.data.rows import Array, Mask
from app.lists.filters.columns import NumberColumn, TextColumn, evaluate, fields_in
from app.lists.filters.conditions import Condition, Field
from app.lists.filters.fields import TEXT, TEXTS, Schema

KEPT_MASKS, KEPT_BYTES = 1024, 64 * 2**20
QUICK_CHANGES = 100
"""A mask that is no more changes behind is patched in well under a millisecond."""
READ_AT_ONCE = 10_000  # records, to bound the memory of building a column


class _Kept(NamedTuple):
    mask: Mask
    version: int  # the table's
    logged: int  # how many of the table's changes it holds


class Masks:
    """For one table. A column is built when a condition first reads it. A mask that was given out never changes."""

    def __init__(self, schema: Schema) -> None:
        self._table, self._schema = schema.table, schema
        self._lock = threading.Lock()
        self._columns: dict[Field, NumberColumn | TextColumn] = {}
        self._size, self._logged = len(schema.table.frame.rows), 0  # what the columns hold
        self._kept: OrderedDict[Condition, _Kept] = OrderedDict()

    def quick(self, condition: Condition) -> Mask | None:
        """The mask, if it can be had quickly enough for the event loop."""
        if not self._lock.acquire(blocking=False):
            kept = self._kept.get(condition)
            return kept.mask if kept and kept.version == self._table.version else None
        try:
            kept = self._kept.get(condition)
            behind = kept and kept.version != self._table.version
            if not kept or (behind and len(self._table.recent) - kept.logged > QUICK_CHANGES):
                return None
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
            kept = self._kept[condition] = _Kept(mask, version, len(written))
            while len(self._kept) > min(KEPT_MASKS, 1 + KEPT_BYTES // (self._size + 1)):
                self._kept.popitem(last=False)
        if condition in self._kept:
            self._kept.move_to_end(condition)
        return kept.mask

    def _update_columns(self, written: Array, needed: set[Field]) -> None:
        changed = np.unique(written[self._logged :])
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
