"""Users' tastes in content as of the fit, so that an item that takes off goes to those who choose its kind.

A taste is the heaviest words and labels of a user's mean item. Its lift for an item is their match over everybody's
mean match. Unlike a content profile, it can be read without the user's history.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np

from app.data.rows import Array
from app.data.world import World
from app.models.arrays import fitted
from app.models.blend.sparse import Sparse
from app.models.content.embeddings import DIMENSIONS
from app.models.content.index import ContentIndex

TERMS = 8  # More added nothing on Ciao.
PSEUDO_ITEMS = 5  # with a lift of 1, which are added to each user's
LEAST_LIFT, MOST_LIFT = 0.25, 10.0  # What takes off widely enough still reaches everybody.
BLOCK = 4096  # users


class RelativeContent(NamedTuple):
    """The content of a few items, each divided by everybody's mean match with it."""

    postings: Sparse  # (features, positions among the items)
    unmatched: Array  # (items,): those that nobody's taste says anything about


@dataclass(frozen=True, eq=False)
class Tastes:
    content: ContentIndex
    users: Sparse  # (users, features)
    pseudo_shares: Array  # (users,): the share of PSEUDO_ITEMS in each mean
    mean: Array  # (features,)

    @classmethod
    def fit(cls, content: ContentIndex, chosen: Sparse) -> "Tastes":
        """From the (users, items) weights of what each chose."""
        terms, totals = content.items.where(content.items.ids >= DIMENSIONS), chosen.sums + PSEUDO_ITEMS
        sums = Sparse.stack([block.times(terms).top(TERMS) for block in chosen.blocks(BLOCK)])
        mean = np.bincount(sums.ids, sums.values) / max(chosen.values.sum(), 1)
        return cls(content, sums.scaled(1 / totals), (PSEUDO_ITEMS / totals).astype(np.float32), mean)

    def relative(self, world: World, items: Array) -> RelativeContent:
        rows = self.content.rows(world, items)
        rows = rows.where(fitted(self.mean, rows.ids) > 0)
        matches = rows.with_values(rows.values * self.mean[rows.ids]).sums
        return RelativeContent(rows.scaled(1 / np.maximum(matches, 1e-20)).transposed(rows.width), matches <= 0)

    def log_lifts(self, users: Array, items: RelativeContent) -> Array:
        """(users, items): 0 for a user whom the fit did not see."""
        tastes, postings = self.users, items.postings
        arrays = tastes.starts, tastes.ids, tastes.values, postings.starts, postings.ids, postings.values
        return _log_lifts(users, *arrays, self.pseudo_shares, items.unmatched)


@numba.njit("f4[:, ::1](i8[::1], i8[::1], i4[::1], f4[::1], i8[::1], i4[::1], f4[::1], f4[::1], b1[::1])", cache=True)
def _log_lifts(
    users: Array, starts: Array, terms: Array, weights: Array, rows: Array, items: Array, values: Array,
    pseudo_shares: Array, unmatched: Array,
) -> Array:  # fmt: skip
    table = np.zeros((len(users), len(unmatched)), np.float32)
    for row, user in enumerate(users):
        if not 0 <= user < len(pseudo_shares):
            continue
        lifts = table[row]
        for k in range(starts[user], starts[user + 1]):
            if terms[k] < len(rows) - 1:
                for cell in range(rows[terms[k]], rows[terms[k] + 1]):
                    lifts[items[cell]] += weights[k] * values[cell]
        for item, lift in enumerate(lifts):
            lifts[item] = 0 if unmatched[item] else np.log(min(max(lift + pseudo_shares[user], LEAST_LIFT), MOST_LIFT))
    return table
