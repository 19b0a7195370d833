"""Reading only the latest rows of each key, so that an account with very many records costs little more than others."""

from typing import NamedTuple

import numpy as np

from app.data.rows import Array, Mask, Rows


class Latest(NamedTuple):
    """For `Table.by`. It holds apart for the snapshot and the changes since, so up to twice `limit` rows are read."""

    limit: int
    kinds: Mask | None = None
    """By term number, the only kinds of events that are read."""

    def choose(self, starts: Array, positions: Array, rows: Rows) -> tuple[Array, Array]:
        """Thin out `positions` in `rows`, which `starts` groups by key. Removals are all kept."""
        if self.kinds is not None and len(positions):
            starts, positions = _where(self.kinds.take(rows.kind.take(positions), mode="clip"), starts, positions)
        if len(positions) <= self.limit:
            return starts, positions
        kept = np.ones(len(positions), bool)
        for owner in np.flatnonzero(np.diff(starts) > self.limit):
            own = slice(starts[owner], starts[owner + 1])
            kept[own] = rows.removed.take(positions[own]) if "removed" in vars(rows) else False
            kept[own][np.argpartition(rows.at.take(positions[own]), -self.limit)[-self.limit :]] = True
        return _where(kept, starts, positions)


def _where(keep: Mask, starts: Array, positions: Array) -> tuple[Array, Array]:
    kept = keep.nonzero()[0]
    return kept.searchsorted(starts), positions[kept]
