"""Hold-outs: hiding the end of some histories, so that the ranker can learn from what the signals make of the rest.

A user's feedback is a sequence of steps: in the order of time, and at random where there are no times. A query is such
a sequence cut at some step. What lies before the cut is its history, and the steps right after it are its answers.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.data.event_kinds import DISLIKE, INTEREST
from app.data.fields import UNKNOWN_TIME
from app.data.positives import find_sorted
from app.data.rows import Array, Groups, Rows
from app.data.sets import difference, distinct
from app.models.arrays import Mask, fitted, pair_keys, split_keys
from app.models.blend.sparse import Sparse, diagonal
from app.models.items.auto.config import Config
from app.models.items.feedback import COMMENT, MEANING, MOST_RECORDS, TAG, EventWeights, merge

HIDDEN_SHARE = 0.2
CUTS = 4  # queries from one user's hidden steps, if they are dated
SESSION_STEPS, VISITOR_SHARE = 20, 1 / 3  # Of the users with up to so many dated steps, this share is hidden whole.
NEWCOMER_SHARE, NEWCOMERS = 0.2, 4_000  # of the users with ties, in one fold; and in all folds together
ANSWER_DECAY = 0.5
"""After a shorter pause than usual, the k-th answer weighs k to the minus this. Else all count alike."""


@dataclass(frozen=True, eq=False)
class Feedback:
    """Everybody's records, and what hold-outs need to know of each user."""

    records: Rows
    weights: EventWeights
    askable: Mask
    """Which records are steps: ratings and events; tags and comments only where they are most of the feedback."""
    counts: Array  # (users,): of askable records
    latest: Array  # (users,): their time

    @classmethod
    def of(cls, records: Rows, user_count: int, weights: EventWeights) -> "Feedback":
        meaning = records.traits & MEANING
        acts = ((meaning == INTEREST) | (meaning == DISLIKE)) & (records.pair >= 0)
        main = acts & (records.kind != TAG) & (records.kind != COMMENT)
        askable = main if len(distinct(records.pair[acts & ~main])) < np.count_nonzero(main) else acts
        owners, latest = records.pair[askable] >> 32, np.full(user_count, UNKNOWN_TIME)
        np.maximum.at(latest, owners, records.at[askable])
        return cls(records, weights, askable, np.bincount(owners, minlength=user_count), latest)

    def testable(self, fewest: int = 2) -> Array:
        """The users who have something to hide and something to keep."""
        return np.flatnonzero((self.counts >= fewest) & (self.counts <= MOST_RECORDS))

    def sequences(self, users: Array, rng: np.random.Generator) -> Groups:
        """The records of distinct `users`, with their `position` among all, their `step` and their `gain` as answers.

        A record that is not askable, such as a tag, has the first step on its item.
        """
        slot = np.full(len(self.counts), -1)
        slot[users] = np.arange(len(users))
        owners = fitted(slot, self.records.pair >> 32, -1)
        positions = np.flatnonzero(owners >= 0)
        positions = positions[owners[positions].argsort(kind="stable")]
        rows, owners, askable = self.records[positions], owners[positions], self.askable[positions]
        pairs = np.unique(rows.pair, return_inverse=True)[1]
        order = np.lexsort((rng.random(len(rows))[pairs], rows.at, owners))
        order = order[askable[order]]
        begins = np.ones(len(order), bool)
        begins[1:] = (np.diff(pairs[order]) != 0) | (rows.at[order][1:] != rows.at[order][:-1])
        counted = begins.cumsum()
        steps = counted - counted[owners[order].searchsorted(owners[order])]
        first_steps = np.zeros(len(rows), np.int64)
        first_steps[pairs[order][::-1]] = steps[::-1]  # The last assignment stands.
        step, gain = first_steps[pairs], np.zeros(len(rows), np.float32)
        alone = merge(rows[order].replace(pair=np.arange(len(order))), 1, self.weights).rows
        step[order], gain[order] = steps, alone.positive * alone.intent
        return Groups.collect(owners, rows.replace(position=positions, step=step, gain=gain), len(users))


@dataclass(frozen=True, eq=False)
class Fold:
    feedback: Feedback
    sequences: Groups
    first_hidden: Array  # (sequences,): a step
    queries: Rows
    """Each one's `user` and `sequence`, its `cut` and when it is (`at`), the steps `asked` and their `decay`."""

    @property
    def hidden(self) -> Array:
        """Positions among all records."""
        rows = self.sequences.rows
        return rows.position[rows.step >= self.first_hidden[self.sequences.owners]]

    def hides(self, users: Array, items: Array) -> Mask:
        """Which of these pairs have no record left."""
        rows = self.sequences.rows
        known = rows.pair[rows.step < self.first_hidden[self.sequences.owners]]
        return find_sorted(pair_keys(users, items), difference(rows.pair, known))[0]

    def examples(self, queries: Rows) -> tuple[Groups, Sparse]:
        """The histories of some of the queries, and their answers, with weights up to 1. An answer may be a repeat."""
        sequences = self.sequences
        own = diagonal(queries.sequence).times(Sparse.build(sequences.starts, np.arange(len(sequences.rows))))
        rows, owners = sequences.rows[own.ids], own.owners
        items, ahead = split_keys(rows.pair)[1], rows.step - queries.cut[owners]
        histories = merge(rows.replace(pair=pair_keys(owners, items))[ahead < 0], len(queries), self.feedback.weights)
        gains = rows.gain * (1 + np.abs(ahead)) ** -queries.decay[owners]
        answers = Sparse.build(own.starts, items, gains).where(
            (ahead >= 0) & (ahead < queries.asked[owners]) & (gains > 0)
        )
        answers = answers.summed()
        return histories, answers.with_values(np.minimum(answers.values, 1))


def hide_latest(feedback: Feedback, users: Array, rng: np.random.Generator) -> Fold:
    """One query for each user with two steps or more, whose answers are the latest fifth."""
    sequences = feedback.sequences(users, rng)
    lengths = _lengths(sequences)
    first = np.maximum(lengths - _fifth(lengths), 1)
    return Fold(feedback, sequences, first, _queries(users, np.arange(len(users)), first, lengths - first))


def training_folds(feedback: Feedback, config: Config, barred: Array, rng: np.random.Generator) -> Iterator[Fold]:
    """Each hides the latest steps of up to half of the users, none `barred`. Later folds hide twice as much.

    The users are the latest to have been active, since a model is asked about the time after its fit.
    """
    users = rng.permutation(difference(feedback.testable(), barred))
    size = min((len(users) + 1) // 2, config.fold_users)
    users = users[np.argsort(-feedback.latest[users], kind="stable")]
    left_out = users[config.folds * size :]
    since = feedback.latest[left_out[0]] if len(left_out) else np.inf
    users = users[: config.folds * size]
    for number in range(config.folds if size else 0):
        users = users[::-1] if number % 2 else rng.permutation(users)
        yield _training_fold(feedback, users[:size], 1 + number // 2, since, rng)


def newcomer_folds(feedback: Feedback, config: Config, tied: Mask, rng: np.random.Generator) -> Iterator[Fold]:
    """Each hides everything of some users who have ties."""
    users = feedback.testable(1)
    users, count = rng.permutation(users[tied[users]]), max(config.newcomer_folds, 1)
    size = min(int(np.ceil(NEWCOMER_SHARE * len(users))), NEWCOMERS // max(count, 2))
    for chosen in (users[number * size : (number + 1) * size] for number in range(count)):
        if len(chosen):
            sequences, start = feedback.sequences(chosen, rng), np.zeros(len(chosen), np.int64)
            yield Fold(feedback, sequences, start, _queries(chosen, np.arange(len(chosen)), start, _lengths(sequences)))


def _training_fold(feedback: Feedback, users: Array, fifths: int, since: float, rng: np.random.Generator) -> Fold:
    """A visitor's session is not in the fit, and a member's history is. Hiding some sequences whole teaches both.

    So is every short one that began after `since`, the last time that a user outside the folds was active.
    """
    sequences, dated = feedback.sequences(users, rng), feedback.latest[users] != UNKNOWN_TIME
    lengths = _lengths(sequences)
    first = np.maximum(lengths - np.where(dated, fifths, 1) * _fifth(lengths), 1)
    is_new = np.minimum.reduceat(sequences.rows.at, sequences.starts[:-1]) > since
    is_visitor = dated & (lengths <= SESSION_STEPS) & (is_new | (rng.random(len(users)) < VISITOR_SHARE))
    first[is_visitor] = 1
    counts = np.minimum(lengths - first, np.select([is_visitor, dated], [SESSION_STEPS, CUTS], 1))
    owners = np.arange(len(users)).repeat(counts)
    turns = np.arange(len(owners)) - owners.searchsorted(owners)
    cuts = first[owners] + turns * (lengths - first)[owners] // counts[owners]
    horizons = np.where(is_visitor[owners], 1, _fifth(cuts / (1 - HIDDEN_SHARE)))
    queries = _queries(users, owners, cuts, np.where(dated[owners], horizons, lengths[owners]))
    at, before = (_times(feedback, sequences, owners, steps) for steps in (cuts, cuts - 1))
    pauses = at - np.maximum(before, 0)
    goes_on = dated[owners] & (pauses <= np.median(pauses[dated[owners]] if dated[owners].any() else 0))
    return Fold(feedback, sequences, first * ~is_visitor, queries.replace(at=at, decay=ANSWER_DECAY * goes_on))


def _queries(users: Array, owners: Array, cuts: Array, asked: Array) -> Rows:
    queries = Rows(user=users[owners].astype(np.int32), sequence=owners, cut=cuts, asked=asked)
    return queries.replace(at=np.full(len(owners), UNKNOWN_TIME), decay=np.zeros(len(owners)))[asked > 0]


def _times(feedback: Feedback, sequences: Groups, owners: Array, steps: Array) -> Array:
    """The time of one step of each of these sequences."""
    rows, firsts = sequences.rows, sequences.starts[sequences.owners]
    askable, times = feedback.askable[rows.position], np.empty(len(rows))
    times[(firsts + rows.step)[askable]] = rows.at[askable]
    return times[sequences.starts[owners] + steps]


def _lengths(sequences: Groups) -> Array:
    return np.maximum.reduceat(sequences.rows.step, sequences.starts[:-1]) + 1


def _fifth(lengths: Array) -> Array:
    return np.maximum(np.round(lengths * HIDDEN_SHARE), 1).astype(np.int64)
