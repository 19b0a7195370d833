"""Vectors for the items or communities that a fit knew nothing about, kept up to date as they are written."""

import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from app.data.rows import Array
from app.data.tables import EntityTable, LinkTable

MAX_LATECOMERS = 5_000
"""Past this many, the oldest wait for the next fit."""


@dataclass(eq=False)
class _Seen:
    ids: Array
    vectors: csr_array
    versions: tuple[int, ...] = ()
    read: list[int] = field(default_factory=lambda: [0, 0])  # how much of each table's changes


class Latecomers:
    """A per-process cache. Each write is turned into a vector once, by the first answer that needs it."""

    def __init__(self, known: NDArray[np.bool_], width: int) -> None:
        """`known` marks the records that the fit has a vector for."""
        self._known = np.append(known, False)
        self._width = width
        self._lock = threading.Lock()
        self._seen: weakref.WeakKeyDictionary[EntityTable, _Seen] = weakref.WeakKeyDictionary()

    def current(
        self, entities: EntityTable, links: LinkTable, column: str, describe: Callable[[Array], csr_array]
    ) -> tuple[NDArray[np.int32], csr_array]:
        """Their numbers and vectors. One is described again when it, or a link whose `column` names it, changes."""
        with self._lock:
            seen, versions = self._seen.get(entities), (entities.version, links.version)
            if seen is None:
                seen = self._seen[entities] = _Seen(np.empty(0, np.int32), csr_array((0, self._width), dtype="f4"))
                self._update(seen, np.arange(len(self._known) - 1, len(entities), dtype=np.int32), describe)
            if seen.versions != versions:
                logs = entities.recent.n, vars(links.recent)[column]
                written = np.concatenate([log[start:] for log, start in zip(logs, seen.read, strict=True)])
                self._update(seen, np.unique(written[~self._known.take(written, mode="clip")]), describe)
                seen.versions, seen.read = versions, [len(log) for log in logs]
            return seen.ids, seen.vectors

    def _update(self, seen: _Seen, written: Array, describe: Callable[[Array], csr_array]) -> None:
        if len(written := written[-MAX_LATECOMERS:]):
            kept = np.flatnonzero(~np.isin(seen.ids, written))
            seen.vectors = vstack([seen.vectors[kept], describe(written)], format="csr")[-MAX_LATECOMERS:]
            seen.ids = np.concatenate([seen.ids[kept], written])[-MAX_LATECOMERS:]
