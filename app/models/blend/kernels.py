"""The loops behind `Sparse`. Each takes rows as starts, ids and values, and leaves its `slots` all FREE again."""

import numba
import numpy as np

from app.data.rows import Array
from app.models.blend.prefetch import LINE, prefetch

FREE = -1
PREFETCHED = 64  # entries of a row. The processor then follows the rest by itself.
_SPARSE = "i8[::1], i4[::1], f4[::1]"


@numba.njit("void(i4[::1], i4[::1], i4)", cache=True, nogil=True)
def _mark(ids: Array, slots: Array, mark: int) -> None:
    for number in ids:
        if 0 <= number < len(slots):
            slots[number] = mark


@numba.njit(f"void(i4[::1], f4[::1], {_SPARSE}, i8)", cache=True, nogil=True)
def prefetch_rows(wanted: Array, weights: Array, rows: Array, columns: Array, cells: Array, reading: int) -> None:
    """Start to load the first `reading` entries of the rows that have a weight, so that the waits overlap."""
    for k, row in enumerate(wanted):
        if 0 <= row < len(rows) - 1 and weights[k] != 0:
            for cell in range(rows[row], min(rows[row + 1], rows[row] + min(reading, PREFETCHED)), LINE):
                prefetch(columns, cell)
                prefetch(cells, cell)


@numba.njit(inline="always")
def _add(number: int, value: float, slots: Array, found: Array, sums: Array, size: int) -> int:
    """Add to the number's sum, or start one at `size`, and return the new size. A branch could not be predicted."""
    column, end = np.uint32(number), np.uint32(size)  # Unsigned, an index needs no check for being negative.
    is_new = slots[column] == FREE
    slot = end if is_new else np.uint32(slots[column])
    slots[column], found[end], sums[end] = slot, number, 0
    sums[slot] += value
    return size + is_new


@numba.njit(f"Tuple(({_SPARSE}))({_SPARSE}, {_SPARSE}, i8[::1], i4[::1], i8, i4[::1])", cache=True, nogil=True)
def multiply(
    starts: Array, ids: Array, values: Array, rows: Array, columns: Array, cells: Array,
    barred_starts: Array, barred: Array, reading: int, slots: Array,
) -> tuple[Array, Array, Array]:  # fmt: skip
    room = 0
    for query in range(len(starts) - 1):
        work = 0
        for k in range(starts[query], starts[query + 1]):
            if 0 <= ids[k] < len(rows) - 1 and values[k] != 0:
                work += min(rows[ids[k] + 1] - rows[ids[k]], reading)
        room += min(work, len(slots))
    bounds, size = np.zeros(len(starts), np.int64), 0
    found, sums = np.empty(room + 2, np.int32), np.empty(room + 2, np.float32)  # The last takes what is barred.
    sums[-1] = 0
    for query in range(len(starts) - 1):
        own = slice(starts[query], starts[query + 1])
        prefetch_rows(ids[own], values[own], rows, columns, cells, reading)
        _mark(barred[barred_starts[query] : barred_starts[query + 1]], slots, room + 1)
        for k in range(starts[query], starts[query + 1]):
            row, value = ids[k], values[k]
            if not 0 <= row < len(rows) - 1 or value == 0:
                continue
            for cell in range(rows[row], min(rows[row + 1], rows[row] + reading)):
                size = _add(columns[np.uint64(cell)], value * cells[np.uint64(cell)], slots, found, sums, size)
        _mark(found[bounds[query] : size], slots, FREE)
        _mark(barred[barred_starts[query] : barred_starts[query + 1]], slots, FREE)
        bounds[query + 1] = size
    return bounds, found[:size], sums[:size]


@numba.njit(
    f"Tuple(({_SPARSE}))({_SPARSE}, i8[::1], f8[::1], i8[::1], i4[::1], i4[::1])", cache=True, nogil=True, fastmath=True
)
def fuse(
    ends: Array, ids: Array, values: Array, sizes: Array, weights: Array, barred_starts: Array, barred: Array,
    slots: Array,
) -> tuple[Array, Array, Array]:  # fmt: skip
    """`score_fusion` of lists with `sizes` rows, laid end to end. `ends` is 0, then each list's own row ends."""
    queries, starts = len(barred_starts) - 1, ends.copy()
    row = room = 0
    for size in sizes:
        starts[row + 1 : row + size + 1] += starts[row]
        room += (starts[row + size] - starts[row]) * (queries if size == 1 else 1)
        row += size
    bounds, used = np.zeros(queries + 1, np.int64), 0
    found, sums = np.empty(room + 2, np.int32), np.empty(room + 2, np.float32)  # The last takes what is barred.
    sums[-1] = 0
    for query in range(queries):
        _mark(barred[barred_starts[query] : barred_starts[query + 1]], slots, room + 1)
        first_row = 0
        for part, size in enumerate(sizes):
            row, first_row = first_row + query % size, first_row + size
            largest = np.float32(1e-30)
            row_ids, row_values = ids[starts[row] : starts[row + 1]], values[starts[row] : starts[row + 1]]
            for value in row_values:
                largest = max(largest, value)
            factor = np.float32(weights[part] / np.sqrt(largest))
            for k in range(len(row_ids)):
                used = _add(row_ids[k], factor * np.sqrt(max(row_values[k], np.float32(0))), slots, found, sums, used)
        _mark(found[bounds[query] : used], slots, FREE)
        _mark(barred[barred_starts[query] : barred_starts[query + 1]], slots, FREE)
        bounds[query + 1] = used
    return bounds, found[:used], sums[:used]


@numba.njit(f"f4[:, ::1]({_SPARSE}, i4[:, ::1], i4[::1])", cache=True, nogil=True)
def look_up(starts: Array, ids: Array, values: Array, wanted: Array, slots: Array) -> Array:
    found = np.empty(wanted.shape, np.float32)
    for query in range(len(wanted)):
        for k in range(starts[query], starts[query + 1]):
            slots[ids[k]] = k
        for column in range(wanted.shape[1]):
            slot = slots[wanted[query, column]] if 0 <= wanted[query, column] < len(slots) else FREE
            found[query, column] = values[slot] if slot >= 0 else 0
        for k in range(starts[query], starts[query + 1]):
            slots[ids[k]] = FREE
    return found


@numba.njit(f"f4[:, ::1]({_SPARSE}, {_SPARSE}, i4[:, ::1], i4[::1])", cache=True, nogil=True)
def dots(
    starts: Array, ids: Array, values: Array, rows: Array, columns: Array, cells: Array, wanted: Array, slots: Array
) -> Array:
    found = np.empty(wanted.shape, np.float32)
    for query in range(len(wanted)):
        for k in range(starts[query], starts[query + 1]):
            slots[ids[k]] = k
        for column in range(wanted.shape[1]):
            row, total = wanted[query, column], 0.0
            if 0 <= row < len(rows) - 1:
                for cell in range(rows[row], rows[row + 1]):
                    if slots[columns[cell]] >= 0:
                        total += values[slots[columns[cell]]] * cells[cell]
            found[query, column] = total
        for k in range(starts[query], starts[query + 1]):
            slots[ids[k]] = FREE
    return found


@numba.njit(f"f4[:, ::1]({_SPARSE}, f4[:, ::1])", cache=True, nogil=True)
def embed(starts: Array, ids: Array, values: Array, vectors: Array) -> Array:
    sums = np.zeros((len(starts) - 1, vectors.shape[1]), np.float32)
    for query in range(len(starts) - 1):
        for k in range(starts[query], starts[query + 1]):
            if 0 <= ids[k] < len(vectors):
                total, vector, value = sums[query], vectors[ids[k]], values[k]
                for axis in range(len(vector)):
                    total[axis] += value * vector[axis]
    return sums


def top(starts: Array, ids: Array, values: Array, count: int) -> tuple[Array, Array, Array]:
    """An entry becomes one integer that sorts as the entry should, so that numpy's vectorised sort can order them."""
    lengths = np.minimum(starts[1:] - starts[:-1], count)
    keys = np.empty((len(lengths), lengths.max(initial=0)), np.int64)
    _select(starts, ids, values.view(np.int32), keys)
    keys.sort(axis=1)
    bounds, found, bits = _unpack(keys, lengths)
    return bounds, found, bits.view(np.float32)


@numba.njit("void(i8[::1], i4[::1], i4[::1], i8[:, ::1])", cache=True, nogil=True)
def _select(starts: Array, ids: Array, bits: Array, chosen: Array) -> None:
    """Quickselect (Hoare, 1961), partitioning without branches, which scores would make unpredictable."""
    count, longest = chosen.shape[1], 0
    for query in range(len(chosen)):
        longest = max(longest, starts[query + 1] - starts[query])
    keys = np.empty(longest, np.int64)
    for query in range(len(chosen)):
        first, size = starts[query], starts[query + 1] - starts[query]
        for k in range(size):
            rising = bits[first + k] ^ (bits[first + k] >> 31 & 0x7FFFFFFF)  # Orders as the float does.
            keys[k] = ~rising << 32 | ids[first + k]
        low, high, dice = 0, size, 1
        while low < count < high:
            dice = dice * 48271 % 2147483647
            pick, split = low + dice % (high - low), low
            pivot, keys[pick] = keys[pick], keys[high - 1]
            for k in range(low, high - 1):
                key = keys[k]
                keys[k], keys[split] = keys[split], key
                split += key < pivot
            keys[high - 1], keys[split] = keys[split], pivot
            low, high = (split + 1, high) if split < count else (low, split)
        for k in range(count):
            chosen[query, k] = keys[k] if k < size else 2**63 - 1


@numba.njit("Tuple((i8[::1], i4[::1], i4[::1]))(i8[:, ::1], i8[::1])", cache=True, nogil=True)
def _unpack(keys: Array, lengths: Array) -> tuple[Array, Array, Array]:
    starts = np.zeros(len(keys) + 1, np.int64)
    for query in range(len(keys)):
        starts[query + 1] = starts[query] + lengths[query]
    ids, bits = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.int32)
    for query in range(len(keys)):
        for k in range(lengths[query]):
            rising = ~(keys[query, k] >> 32)
            ids[starts[query] + k] = keys[query, k] & 0xFFFFFFFF
            bits[starts[query] + k] = rising ^ (rising >> 31 & 0x7FFFFFFF)
    return starts, ids, bits
