"""The items that are on trial: they have had too few impressions for their appeal to be judged.

An item's appeal is its rate of interested users to users who were shown it, over the app's usual rate. Under a
Gamma-Poisson model with a prior of one user, its posterior is Gamma(1 + users, 1 + the users that were to be expected).
"""

import time
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import gammaincc

from app.data.event_kinds import IMPRESSION
from app.data.live_counts import HALF_LIVES_HOURS
from app.data.pacing import Paced
from app.data.popularity import item_popularity
from app.data.positives import find_sorted, pair_keys, split_keys
from app.data.rows import Array, Rows, grown
from app.data.rules import offered_items
from app.data.sets import distinct
from app.data.world import UNCOUNTED, World

ENOUGH_USERS = 20
"""With so many users, interested or to be expected, the rate is known to within about a quarter."""
POOR_APPEAL, POOR_CHANCE = 0.5, 0.05
"""A trial ends early once the chance of this much appeal is under this: after five expected users, if none came."""
WINNING_APPEAL, USERS_OF_A_WINNER = 1.5, 200
"""An item with this much appeal stays until it has so many users. Models go by counts, and with fewer it would be lost
again among the established items."""
PRIOR_RATE, PRIOR_IMPRESSIONS, RATES = 0.05, 100, (0.005, 0.5)
MOST_TRIALS = 5000
QUICK_ITEMS = 20_000  # An update for so many takes about a millisecond.
_THREE_WEEKS = HALF_LIVES_HOURS.tolist().index(512)


def items_on_trial(world: World) -> Rows:
    """The newest of them that are on offer, newest first: `item`, and the posterior's `shape` and `rate`."""
    return (_TRIALS.get(world) or _TRIALS.setdefault(world, _Trials())).current(world)


def trials_are_ready(world: World) -> bool:
    """Whether the snapshot's impressions have been counted, which takes a pass over its events."""
    return world in _TRIALS and _TRIALS[world].ready


class _Trials:
    def __init__(self) -> None:
        self.ready = False
        self._paced: Paced[Rows] = Paced()
        self._semantics = -1

    def current(self, world: World) -> Rows:
        version = world.events.version, world.items.version, world.semantics.version, item_popularity(world).version
        return self._paced.get(version, lambda: self._judge(world), lambda: len(world.items) > QUICK_ITEMS)

    def _judge(self, world: World) -> Rows:
        viewers, now = self._count_viewers(world), max(world.now, time.time())
        items, popularity = np.arange(len(viewers), dtype=np.int32), item_popularity(world)
        shown = np.flatnonzero(viewers)
        # Impressions are kept for a month, so they are set against the interest of about as long.
        interested = np.minimum(popularity.decayed(shown, now)[:, _THREE_WEEKS], viewers[shown]).sum()
        usual_rate = np.clip(
            (interested + PRIOR_RATE * PRIOR_IMPRESSIONS) / (viewers.sum() + PRIOR_IMPRESSIONS), *RATES
        )

        users = popularity.total(items)
        posterior = Rows(item=items, shape=1 + users, rate=1 + usual_rate * viewers)
        trials = _undecided(posterior[(users < USERS_OF_A_WINNER) & offered_items(world, now, items)], viewers)[::-1]
        self.ready = True
        return trials[np.argsort(-np.minimum(world.items.rows.at[trials.item], now), kind="stable")[:MOST_TRIALS]]

    def _count_viewers(self, world: World) -> Array:
        """For each item, the users who were shown it. One counts twice if shown it before the snapshot and since."""
        logged = world.events.recent
        size = len(world.items)  # Read after the log, so that it covers every item in it.
        if self._semantics != world.semantics.version:
            self._semantics, self._logged = world.semantics.version, 0
            self._live_pairs = np.empty(0, np.int64)  # ascending
            pairs = _impressions(world, world.events.rows)  # A snapshot is sorted by pair.
            self._viewers = np.bincount(split_keys(pairs[np.diff(pairs, prepend=-1) > 0])[1])
        unread, self._logged = logged[self._logged :], len(logged)
        self._viewers = grown(self._viewers, size)
        pairs = distinct(_impressions(world, unread[~unread.removed]))
        counted, positions = find_sorted(pairs, self._live_pairs)
        self._live_pairs = np.insert(self._live_pairs, positions[~counted], pairs[~counted])
        np.add.at(self._viewers, split_keys(pairs[~counted])[1], 1)
        return self._viewers[:size]


def _undecided(posterior: Rows, viewers: Array) -> Rows:
    """Those that are unjudged and not clearly poor, and the winners."""
    users, expected = posterior.shape - 1, posterior.rate - 1
    unjudged = np.maximum(users, expected) < ENOUGH_USERS
    winning = ~unjudged & (users >= WINNING_APPEAL * expected) & (users <= viewers[posterior.item])
    posterior = posterior[unjudged | winning]
    return posterior[gammaincc(posterior.shape, posterior.rate * POOR_APPEAL) >= POOR_CHANCE]


def _impressions(world: World, events: Rows) -> Array:
    shown = world.semantics.meaning[events.kind] == IMPRESSION
    users, items = events.user[shown], events.item[shown]
    return pair_keys(users, items)[world.flags[users] & UNCOUNTED == 0]


_TRIALS: WeakKeyDictionary[World, _Trials] = WeakKeyDictionary()
