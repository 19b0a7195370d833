"""Which items are in which category."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from app.data.rows import Array, grown
from app.data.tables import EntityTable
from app.data.texts import split_labels


class Categories:
    """Built on first use. An item's categories are one text, and far fewer texts than items are distinct."""

    def __init__(self, items: EntityTable) -> None:
        self._items = items
        self._lock = threading.Lock()
        self._spelling_of = np.zeros(0, np.int32)  # for each item
        self._spellings: dict[str, int] = {"": 0}
        self._spellings_with: dict[str, list[int]] = defaultdict(list)
        self._version: int | None = None
        self._logged = 0

    @property
    def current(self) -> bool:
        return self._version == self._items.version

    def catch_up(self) -> None:
        with self._lock:
            version, recent = self._items.version, self._items.recent
            numbers = self._items.rows.n if self._version is None else recent.n[self._logged :]
            self._spelling_of = grown(self._spelling_of, len(self._items) + 1)  # The last place serves newer items.
            self._spelling_of[numbers] = [self._number(text) for text in self._items.text("categories", numbers)]
            self._version, self._logged = version, len(recent)

    def filter(self, categories: Iterable[str]) -> Callable[[Array], Array]:
        """Tells for each of some items whether it is in any of these."""
        found = [np.array(self._spellings_with.get(category, ()), np.intp) for category in categories]
        wanted = np.zeros(len(self._spellings) + 1, bool)  # The last place serves newer spellings.
        wanted[np.concatenate(found)] = True
        return lambda items: wanted.take(self._spelling_of.take(items, mode="clip"), mode="clip")

    def _number(self, spelling: str) -> int:
        if spelling not in self._spellings:
            number = self._spellings[spelling] = len(self._spellings)
            for category in split_labels(spelling):
                self._spellings_with[category].append(number)
        return self._spellings[spelling]
