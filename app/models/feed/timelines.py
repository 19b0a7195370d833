"""Timelines: for each key, such as an author, a list of entries with the newest first."""

import heapq

import numba
import numpy as np

from app.data.index import Index
from app.data.rows import Array, grown
from app.models.blend.prefetch import prefetch
from app.models.feed.sorted_sets import is_wanted

DEPTH = 1000
"""Nothing is read, inserted or removed further down a timeline, which bounds the work for one key."""
PREFETCHED_ENTRIES, ENTRIES_A_LINE = 16, 4  # of a timeline; and that fit in a cache line
_END = -1
_ENTRY = np.dtype([("value", "i4"), ("next", "i4"), ("seconds", "f4"), ("public", "?")], align=True)
_ENTRIES = numba.from_dtype(_ENTRY)[::1]
_KEYS, _TIMES, _MASK = numba.i4[::1], numba.f4[::1], numba.b1[::1]


class Timelines:
    """Linked lists in one array. The kernels hold the interpreter's lock, so threads may read while one writes."""

    def __init__(self) -> None:
        self.heads = np.empty(0, np.int32)
        self.entries = np.empty(0, _ENTRY)
        self.size = 0
        """How many entries were ever inserted."""

    def update(self, keys: Array, values: Array, seconds: Array, *, public: Array, removed: Array) -> None:
        """In turn, insert each entry by its time, or if `removed` unlink those of its value. NOBODY has no timeline."""
        self.entries = grown(self.entries, self.size + len(keys))
        self.heads = grown(self.heads, int(keys.max(initial=-1)) + 1, _END)
        # Key by key, so that a large batch leaves each timeline in one stretch of memory, which is quicker to read.
        rows = Index.build(keys).positions if len(keys) > DEPTH else slice(None)
        columns = keys[rows], values[rows], seconds[rows].astype(np.float32), public[rows], removed[rows]
        self.size = _update(self.heads, self.entries, self.size, *columns)

    def newest(self, keys: Array, each: int, count: int, wanted: Array, skipped: Array, until: float) -> Array:
        """The newest `count` values that pass `is_wanted` and are no later than `until`, up to `each` from a key."""
        return _newest(self.heads, self.entries, keys, each, count, wanted, skipped, until)

    def recent(self, keys: Array, each: int, since: float, *, public_only: bool) -> tuple[Array, Array, Array]:
        """Up to `each` distinct values from each key, back to `since`: keys, values, and whether they are public."""
        return _recent(self.heads, self.entries, keys, each, since, public_only)


@numba.njit(numba.i8(_KEYS, _ENTRIES, numba.i8, _KEYS, _KEYS, _TIMES, _MASK, _MASK), cache=True)
def _update(
    heads: Array, entries: Array, size: int, keys: Array, values: Array, seconds: Array, public: Array, removed: Array
) -> int:
    for row, key in enumerate(keys):
        if key < 0:
            continue
        before, after, steps = _END, heads[key], 0
        while after != _END and steps < DEPTH and (removed[row] or entries[after].seconds > seconds[row]):
            following = entries[after].next
            if not removed[row] or entries[after].value != values[row]:
                before = after
            elif before == _END:
                heads[key] = following
            else:
                entries[before].next = following
            after, steps = following, steps + 1
        if removed[row] or steps == DEPTH:
            continue
        entry = entries[size]
        entry.value, entry.next, entry.seconds, entry.public = values[row], after, seconds[row], public[row]
        if before == _END:
            heads[key] = size
        else:
            entries[before].next = size
        size += 1
    return size


@numba.njit(_KEYS(_KEYS, _ENTRIES, _KEYS, numba.i8, numba.i8, _MASK, _KEYS, numba.f8), cache=True)
def _newest(
    heads: Array, entries: Array, keys: Array, each: int, count: int, wanted: Array, skipped: Array, until: float
) -> Array:
    """A k-way merge, by a heap of each key's next entry, so that only the entries taken or passed over are read."""
    heap = [
        (-entries[heads[key]].seconds, heads[key], 0, 0) for key in keys if 0 <= key < len(heads) and heads[key] >= 0
    ]
    heapq.heapify(heap)
    found, size = np.empty(count, np.int32), 0
    while heap and size < count:
        _, position, taken, steps = heapq.heappop(heap)
        value, following = entries[position].value, entries[position].next
        if entries[position].seconds <= until and is_wanted(value, wanted, skipped):
            found[size] = value
            size, taken = size + 1, taken + 1
        if following != _END and taken < each and steps < DEPTH:
            heapq.heappush(heap, (-entries[following].seconds, following, taken, steps + 1))
    return found[:size]


@numba.njit(numba.types.Tuple((_KEYS, _KEYS, _MASK))(_KEYS, _ENTRIES, _KEYS, numba.i8, numba.f8, numba.b1), cache=True)
def _recent(
    heads: Array, entries: Array, keys: Array, each: int, since: float, public_only: bool
) -> tuple[Array, Array, Array]:
    most = len(keys) * each
    owners, values, public = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most, np.bool_)
    size = 0
    for key in keys:
        if 0 <= key < len(heads):  # A timeline from a snapshot runs from its head towards lower addresses.
            for step in range(0, min(each, PREFETCHED_ENTRIES), ENTRIES_A_LINE):
                prefetch(entries, heads[key] - step)
    for key in keys:
        position, start = heads[key] if 0 <= key < len(heads) else _END, size
        for _ in range(DEPTH):
            if position == _END or size == start + each or entries[position].seconds < since:
                break
            entry = entries[position]
            row = start
            while row < size and values[row] != entry.value:
                row += 1
            if row < size:
                public[row] |= entry.public
            elif entry.public or not public_only:
                owners[size], values[size], public[size] = key, entry.value, entry.public
                size += 1
            position = entry.next
    return owners[:size], values[:size], public[:size]
