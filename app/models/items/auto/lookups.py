"""The two loops that most signals score with: through an item-to-item table, and from a table of items' values."""

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.blend.kernels import FREE, PREFETCHED, prefetch_rows
from app.models.blend.sparse import Sparse, slots
from app.models.items.auto.profiles import Profiles

TOP_LIST = 200  # items in a list that is the same for everybody


def neighbour_scores(profiles: Profiles, weightings: Array, table: Sparse, ids: NDArray[np.int32], out: Array) -> None:
    """Add to `out[k]` the product of the profiles, under `weightings[k]`, and an (items, items) table, at `ids`.

    A further row of `out` gets the largest single term of the first product.
    """
    own, rows = (profiles.plain.starts, profiles.plain.ids), (table.starts, table.ids, table.values)
    _neighbour_scores(own, profiles.weights, weightings, rows, ids, slots(table.width), out)


def top_list(scores: Array) -> Sparse:
    """One row for all queries: the items with the highest positive scores."""
    items = np.flatnonzero(scores > 0)
    return Sparse.row(items, scores[items]).top(TOP_LIST)


@numba.njit("void(f4[:, ::1], i4[:, ::1], f4[:, :, ::1])", cache=True, nogil=True)
def item_values(table: Array, ids: Array, out: Array) -> None:
    """Copy the rows of an (items, features) table to `out`. Its last row is for items that the fit did not see."""
    last = np.uint32(len(table) - 1)
    for query in range(len(ids)):
        for feature in range(table.shape[1]):  # A short inner loop lets the reads of many rows overlap.
            for k in range(ids.shape[1]):
                out[feature, query, k] = table[min(np.uint32(ids[query, k]), last), feature]


@numba.njit(
    "void(Tuple((i8[::1], i4[::1])), f4[:, ::1], i8[::1], Tuple((i8[::1], i4[::1], f4[::1])), i4[:, ::1], i4[::1],"
    " f4[:, :, ::1])",
    cache=True,
    nogil=True,
    fastmath=True,
)
def _neighbour_scores(
    own: tuple[Array, Array], weights: Array, weightings: Array, table: tuple[Array, Array, Array], ids: Array,
    columns: Array, out: Array,
) -> None:  # fmt: skip
    (starts, items), (rows, neighbours, values) = own, table
    hit_columns, hit_values = np.empty(ids.shape[1] + 1, np.uint32), np.empty(ids.shape[1] + 1, np.float32)
    for query in range(len(ids)):
        entries = slice(starts[query], starts[query + 1])
        prefetch_rows(items[entries], weights[weightings[-1], entries], rows, neighbours, values, PREFETCHED)
        for column, item in enumerate(ids[query]):
            if 0 <= item < len(columns):
                columns[item] = column
        for k in range(starts[query], starts[query + 1]):
            item, hits, weighs = items[k], 0, False
            for weighting in weightings:
                weighs |= weights[weighting, k] != 0
            if not weighs or item >= len(rows) - 1:
                continue
            # No branch, which could not be predicted, and unsigned indexes, which need no check for being negative.
            for cell in range(np.uint64(rows[item]), np.uint64(rows[item + 1])):
                column = columns[np.uint32(neighbours[cell])]
                hit_columns[np.uint32(hits)], hit_values[np.uint32(hits)] = column, values[cell]
                hits += column >= 0
            for feature, weighting in enumerate(weightings):
                sums, weight = out[feature, query], weights[weighting, k]
                for hit in range(hits if weight else 0):
                    sums[hit_columns[hit]] += weight * hit_values[hit]
            if len(out) > len(weightings):
                peaks, weight = out[len(weightings), query], weights[weightings[0], k]
                for hit in range(hits):
                    peaks[hit_columns[hit]] = max(peaks[hit_columns[hit]], weight * hit_values[hit])
        for item in ids[query]:
            if 0 <= item < len(columns):
                columns[item] = FREE
