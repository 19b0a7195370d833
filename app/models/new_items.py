"""Feature rows for the items or communities that were written after a fit, computed once for each write."""

import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.sets import distinct
from app.data.tables import EntityTable, LinkTable
from app.models.arrays import Mask
from app.models.blend.sparse import Sparse, diagonal

MAX_NEW_ITEMS = 5_000
"""Past this many, the lowest numbers wait for the next fit."""


@dataclass(frozen=True, eq=False)
class NewRows:
    ids: NDArray[np.int32]  # (new,), ascending
    rows: Sparse  # (new, features)

    def find(self, numbers: Array) -> NDArray[np.int32]:
        """The row of each number, in an array of any shape, or NOBODY. There must be at least one row."""
        rows = self.ids.searchsorted(numbers).astype(np.int32)
        rows[self.ids.take(rows, mode="clip") != numbers] = NOBODY
        return rows

    def updated(self, ids: Array, rows: Sparse) -> "NewRows":
        """With these rows added, or in place of those with the same ids."""
        numbers, first = np.unique(np.concatenate([ids, self.ids]), return_index=True)
        kept = diagonal(first[-MAX_NEW_ITEMS:]).times(Sparse.stack([rows, self.rows]))
        return NewRows(numbers[-MAX_NEW_ITEMS:].astype(np.int32), kept)


NO_ROWS = NewRows(np.empty(0, np.int32), diagonal(np.empty(0, np.int32)))


@dataclass(eq=False)
class _Progress:
    found: NewRows = NO_ROWS
    versions: tuple[int, int] | None = None
    read: list[int] = field(default_factory=lambda: [0, 0])  # how much of each table's change log


class NewItems:
    """A per-process cache beside a fitted model. The first answer that needs a written record describes it."""

    def __init__(self, known: Mask, edits: bool = False) -> None:
        """`known` marks the records that the fit has a row for. With `edits`, writing one replaces that row."""
        self._known = np.append(known, False)  # The padding stands for every later number.
        self._edits = edits
        self._lock = threading.Lock()
        self._progress: weakref.WeakKeyDictionary[EntityTable, _Progress] = weakref.WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        """A model goes to another machine with an empty cache."""
        return NewItems, (self._known[:-1], self._edits)

    def current(
        self, entities: EntityTable, links: LinkTable | None, column: str, describe: Callable[[Array], Sparse]
    ) -> NewRows:
        """A record without a fitted row is also described again when a link whose `column` names it changes.

        The same object comes back until something is described.
        """
        with self._lock:
            progress = self._progress.get(entities) or self._progress.setdefault(entities, _Progress())
            versions = entities.version, 0 if links is None else links.version
            if progress.versions != versions:
                logs = entities.recent.n, NO_ROWS.ids if links is None else vars(links.recent)[column]
                written, linked = (log[start:] for log, start in zip(logs, progress.read, strict=True))
                due = [written if self._edits else self._unknown(written), self._unknown(linked)]
                if progress.versions is None:  # The fit may be older than the snapshot.
                    due.append(np.arange(len(self._known) - 1, len(entities), dtype=np.int32))
                if len(ids := distinct(*due)[-MAX_NEW_ITEMS:]):
                    progress.found = progress.found.updated(ids, describe(ids))
                progress.versions, progress.read = versions, [len(log) for log in logs]
            return progress.found

    def _unknown(self, numbers: Array) -> Array:
        return numbers[~self._known.take(numbers, mode="clip")]
