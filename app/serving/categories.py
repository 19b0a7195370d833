"""Which items are in which category."""

import threading
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from app.data.rows import Array, grown
from app.data.tables import Register
from app.data.texts import split_labels


class Categories:
    """Built on first use. An item's categories are one text, and far fewer texts than items are distinct."""

    def __init__(self, items: Register) -> None:
        self._items = items
        self._lock = threading.Lock()
        self._spelling_of = np.zeros(0, np.int32)  # for each item
        self._spellings: dict[str, int] = {"": 0}
        self._spellings_with: dict[str, list[int]] = defaultdict(list)
        self._read: tuple[int, int] | None = None  # the table's version, and how much of its log

    def matching(self, categories: Iterable[str]) -> Array:
        """For each item, whether it is in any of these. The last place, for newer items, is false."""
        with self._lock:
            self._catch_up()
            wanted = np.zeros(len(self._spellings), bool)
            for category in categories:
                wanted[self._spellings_with.get(category, [])] = True
            return np.append(wanted[self._spelling_of], False)

    def _catch_up(self) -> None:
        version = self._items.version
        if self._read and self._read[0] == version:
            return
        recent = self._items.recent
        numbers = recent.n[self._read[1] :] if self._read else self._items.rows.n
        self._spelling_of = grown(self._spelling_of, len(self._items))
        self._spelling_of[numbers] = [self._number(text) for text in self._items.text("categories", numbers)]
        self._read = version, len(recent)

    def _number(self, spelling: str) -> int:
        if spelling not in self._spellings:
            for category in split_labels(spelling):
                self._spellings_with[category].append(len(self._spellings))
            self._spellings[spelling] = len(self._spellings)
        return self._spellings[spelling]
