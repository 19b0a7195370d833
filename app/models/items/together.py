"""Association rules (Agrawal, Imieliński & Swami, 1993): what is bought, or used, together with given items.

A basket is a user's events of interest within half an hour of the first. The rule A → B scores its added value,
confidence × (1 − 1/lift) = P(B | A) − P(B), so an item that is in everybody's basket anyway scores nothing.
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.event_kinds import INTEREST
from app.data.fields import UNKNOWN_TIME
from app.data.positives import find_sorted
from app.data.rows import Array, Rows, concatenate, last_of_each
from app.data.sets import distinct
from app.data.world import World
from app.models.arrays import Mask, fitted, link_matrix, pair_keys, split_keys
from app.models.base import NOTHING, Scored, Training
from app.models.blend.sparse import Sparse, diagonal
from app.models.items.feedback import FEWEST_USERS, all_histories
from app.models.public import in_hidden_community

BASKET_SECONDS = 1800
MAX_BASKET_ITEMS = 100  # A larger one is a crawler's, or an import's.
MIN_USERS = 2  # who had both items in a basket: one person's habit is no rule
PRIOR_BASKETS = 5  # in which B is as common as anywhere, so that a rule from few baskets scores less
SAMPLED_BASKETS = 2_000  # the latest of an item, which bound a request's work


@dataclass(frozen=True, eq=False)
class Baskets:
    """The baskets of one kind of event, or of all kinds. Items go by their column, which is their index in `items`."""

    items: NDArray[np.int32]  # (columns,), ascending
    support: NDArray[np.float32]  # (columns,): the share of baskets that hold each
    contents: Sparse  # (baskets, columns), the latest first
    holders: Sparse  # (columns, baskets), sampled
    users: NDArray[np.int32]  # (baskets,)

    @classmethod
    def fit(cls, events: Rows) -> "Baskets":
        """From events with `user`, `item`, `at` and `public`, in the order of user and time. There may be none."""
        opens = _opens_basket(events.user, events.at)
        may_relate = events.public | (_user_counts(events)[events.item] >= FEWEST_USERS)
        items, columns = np.unique(events.item[may_relate], return_inverse=True)
        contents = link_matrix(opens.cumsum()[may_relate] - 1, columns, (int(opens.sum()), len(items)))
        latest = np.argsort(-events.at[opens], kind="stable")
        latest = latest[np.diff(contents.indptr)[latest] <= MAX_BASKET_ITEMS]
        kept = Sparse.from_scipy(contents[latest])
        support = (np.bincount(kept.ids, minlength=len(items)) / max(len(kept), 1)).astype(np.float32)
        return cls(items, support, kept, kept.transposed(len(items)).top(SAMPLED_BASKETS), events.user[opens][latest])

    def rules(self, item: int) -> Scored:
        """The items B with a rule `item` → B of a lift above 1."""
        column = int(self.items.searchsorted(item))
        if column == len(self.items) or self.items[column] != item:
            return NOTHING
        baskets = self.holders.between(column, column + 1).ids
        found = diagonal(baskets).times(self.contents)  # (baskets, columns)
        columns, together = np.unique(found.ids, return_counts=True)
        users = _user_counts(Rows(user=self.users[baskets][found.owners], item=found.ids))[columns]
        added_values = (together - len(baskets) * self.support[columns]) / (len(baskets) + PRIOR_BASKETS)
        return Scored(self.items[columns], added_values).where((added_values > 1e-6) & (users >= MIN_USERS))


@dataclass(frozen=True, eq=False)
class Together:
    by_kind: dict[int | None, Baskets]  # by the kind's term number; None for all kinds

    def complete(self, world: World, basket: NDArray[np.int32], kind: int | None, eligible: Mask | None) -> Scored:
        """Each item scores its best rule from any item of the basket. A sum would favour what goes with everything."""
        if kind not in self.by_kind or not len(basket):
            return NOTHING
        rules = concatenate([Rows(**self.by_kind[kind].rules(item)._asdict()) for item in basket.tolist()])
        rules = rules[np.argsort(rules.scores, kind="stable")]
        best = rules[last_of_each(rules.ids)]
        wanted = ~np.isin(best.ids, basket)
        if eligible is not None:
            wanted &= fitted(eligible, best.ids, False)
        return Scored(best.ids, best.scores).where(wanted)


def fit_together(world: World, training: Training) -> Together:
    """Events of unknown time are in no basket, nor are those on an item that the user has since disliked or undone."""
    events, histories = world.events.rows, all_histories(world)
    events = events[(world.semantics.meaning[events.kind] == INTEREST) & (events.at != UNKNOWN_TIME)]
    of_interest = pair_keys(histories.owners, histories.rows.item)[histories.rows.strength > 0]
    events = events[find_sorted(pair_keys(events.user, events.item), of_interest)[0]]
    events = events.replace(public=world.semantics.public[events.kind] & ~in_hidden_community(world, events.item))
    events = events[np.lexsort((events.at, events.user))]

    everything, order = Baskets.fit(events), np.argsort(events.kind, kind="stable")
    kinds, starts = np.unique(events.kind[order], return_index=True)
    by_kind: dict[int | None, Baskets] = {None: everything}
    for kind, rows in zip(kinds.tolist(), np.split(order, starts)[1:], strict=True):
        by_kind[kind] = everything if len(kinds) == 1 else Baskets.fit(events[rows])
    return Together(by_kind)


def _user_counts(events: Rows) -> Array:
    """By item, how many distinct users have an event."""
    return np.bincount(split_keys(distinct(pair_keys(events.item, events.user)))[0])


@numba.njit("b1[::1](i4[::1], f8[::1])", cache=True, nogil=True)
def _opens_basket(users: Array, times: Array) -> Array:
    opens, first = np.zeros(len(users), np.bool_), 0
    for k in range(len(users)):
        if k == 0 or users[k] != users[first] or times[k] - times[first] > BASKET_SECONDS:
            opens[k], first = True, k
    return opens
