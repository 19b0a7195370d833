"""Hiding part of the histories, so that the blend can learn from what the signals make of the rest."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.data.rows import Array, Groups, Rows
from app.models.arrays import pair_keys
from app.models.blend.sparse import Sparse
from app.models.items.auto.taste import LARGE, of_users

HIDDEN_SHARE = 0.2
USERS = 3000  # in a fold
SMALL = 150_000  # records, up to which more folds cost little
NEWCOMER_FOLDS, NEWCOMERS = 5, 800
SLIGHT_SHARE = 0.005  # of all records; the folds hide less from about 600,000 users on


@dataclass(frozen=True, eq=False)
class Fold:
    histories: Groups
    users: Array
    hidden: Array  # a mask over the histories' rows
    asked: Array  # those of the hidden rows that are right answers, if liked

    def known(self) -> Groups:
        """The histories, in which what is hidden is neither seen nor liked, and so is in no Taste."""
        rows = self.histories.rows
        return Groups(
            self.histories.starts, rows.replace(seen=rows.seen & ~self.hidden, positive=rows.positive & ~self.hidden)
        )

    def answers(self, users: Array) -> Sparse:
        own = of_users(Groups(self.histories.starts, self.histories.rows.replace(asked=self.asked)), users)
        return Sparse.build(own.starts, own.rows.item, own.rows.intent).where(
            own.rows.asked & own.rows.positive & (own.rows.intent > 0)
        )

    def hides(self, users: Array, items: Array) -> Array:
        """Which of these pairs are hidden."""
        places = np.flatnonzero(self.hidden)
        owners = self.histories.starts.searchsorted(places, "right") - 1
        hidden = np.append(pair_keys(owners, self.histories.rows.item[places]), 2**62)
        pairs = pair_keys(users, items)
        return hidden[hidden.searchsorted(pairs)] == pairs


def latest_folds(histories: Groups, rng: np.random.Generator) -> Iterator[Fold]:
    """Each hides the latest fifth of some users' feedback, a random fifth without times. Where users are few, more
    folds step back by another fifth."""
    users, records = rng.permutation(testable(histories)), len(histories.rows)
    half = (len(users) + 1) // 2
    groups = [users[: min(half, USERS)]] if records > LARGE else [users[:half][:USERS], users[half:][:USERS]]
    steps = 2 if records <= SMALL else 1
    if records <= SMALL // 3 and len(users) < USERS and not np.isfinite(histories.rows.at).any():
        steps = 4  # Without times, a step back costs no history.
    for step in range(steps):
        for group in groups:
            fold = hide_latest(histories, np.sort(group), rng, step)
            if len(fold.users):
                yield fold


def testable(histories: Groups) -> Array:
    """The users who have something to hide and something to keep."""
    return np.flatnonzero(_count(histories, _askable(histories)) >= 2)


def hide_latest(histories: Groups, users: Array, rng: np.random.Generator, step: int = 0) -> Fold:
    """Never all of a history. With a `step`, that many later fifths are hidden as well, and not asked for."""
    numbered = Rows(place=np.arange(len(histories.rows)), at=histories.rows.at, askable=_askable(histories))
    own = of_users(Groups(histories.starts, numbered), users)
    rows, owners = own.rows[own.rows.askable], own.owners[own.rows.askable]
    rows = rows[np.lexsort((rng.random(len(rows)), -rows.at, owners))]
    counts = np.bincount(owners, minlength=len(users))
    fifths, later = np.maximum(np.round(counts * HIDDEN_SHARE), 1), np.arange(len(rows)) - owners.searchsorted(owners)
    usable, part = counts > (step + 1) * fifths, later // fifths[owners]
    hidden, asked = np.zeros((2, len(histories.rows)), bool)
    undated = rows.at == -np.inf
    asked[rows.place] = usable[owners] & (part == step)
    hidden[rows.place] = usable[owners] & ((part == step) | (part < step) & ~undated)
    return Fold(histories, users[usable], hidden, asked)


def newcomer_folds(histories: Groups, tied: Array, rng: np.random.Generator) -> Iterator[Fold]:
    """Each hides everything of a fifth of the users who have ties."""
    askable = _askable(histories)
    users = rng.permutation(np.flatnonzero(tied & (_count(histories, askable & histories.rows.positive) > 0)))
    folds, size = (1, 3 * NEWCOMERS) if len(askable) > LARGE else (NEWCOMER_FOLDS, NEWCOMERS)
    for group in np.array_split(users, NEWCOMER_FOLDS)[: min(folds, len(users))]:
        chosen = np.sort(group[:size])
        hidden = np.isin(np.arange(len(tied)), chosen).repeat(np.diff(histories.starts))
        yield Fold(histories, chosen, hidden, hidden & askable)


def joined_if_slight(folds: list[Fold]) -> Fold | None:
    """A fold that hides all that these hide and asks nothing, if that is a slight share of much feedback."""
    if not folds or len(folds[0].hidden) <= LARGE:
        return None
    hidden = np.any([fold.hidden for fold in folds], axis=0)
    joint = Fold(folds[0].histories, folds[0].users[:0], hidden, np.zeros_like(hidden))
    return joint if hidden.mean() <= SLIGHT_SHARE else None


def _askable(histories: Groups) -> Array:
    """Ratings and events; tags and comments only where they are most of the feedback."""
    rows = histories.rows
    return rows.used if 2 * np.count_nonzero(rows.used) > np.count_nonzero(rows.seen) else rows.seen


def _count(histories: Groups, mask: Array) -> Array:
    return np.diff(np.flatnonzero(mask).searchsorted(histories.starts))
