"""All-time, decayed and windowed counts of distinct users, for each item, person or community."""

import time
from collections.abc import Callable, Hashable

import numba
import numpy as np

from app.data.fields import NOBODY
from app.data.pacing import Paced
from app.data.positives import split_keys
from app.data.rows import Array, Rows, grown
from app.data.sets import distinct

HOUR = 3600
HALF_LIVES_HOURS = np.array([1, 8, 64, 512, 4096])
"""Each is 8 times the one before, so that `_accumulate` gets a weight as the 8th power of the next."""
TRENDING_WEIGHTS = np.array([0.3, 0.613, 0.077, 0.009, 0.001])
"""This mix of exponentials is close to 1 / (1 + age / 4 hours): a power law, which suits quiet and busy apps alike."""
UNDATED_WEIGHT = 1e-12
"""What every user adds to `trending` besides, so that undated and very old feedback still orders items."""
MAX_WINDOW_HOURS = 31 * 24
TOP_SIZE = 3000
RERANK_SECONDS = 300
"""Between full passes over the counts, a top list is chosen from the last one and the numbers that have changed."""
CACHED_WINDOWS = 16

_TOTAL, _GAINED, _DECAYED = 0, 1, slice(2, None)
_JOURNAL = {"user": "i4", "target": "i4", "seconds": "f4", "public_seconds": "f4", "sign": "i1"}


class LiveCounts:
    """One thread adds while others read. `ids` may have any shape; NOBODY and unknown numbers count 0."""

    def __init__(self, start: float) -> None:
        self.start = start
        """The time of the snapshot."""
        self.version = 0
        """Rises whenever a count changes."""
        self.journal = Rows(**{name: np.empty(0, dtype) for name, dtype in _JOURNAL.items()})
        """The positives counted (`sign` 1) and taken back (-1), in that order, if dated within the longest window
        before `start` or later. Their times are in `seconds` and `public_seconds` since `start`."""
        self._journal_space = self.journal
        # The decayed counts are held as of an origin in time. The last row stays 0, for NOBODY and unknown numbers.
        self._counts = start, np.zeros((1, 2 + len(HALF_LIVES_HOURS)))
        self._changed_in = np.zeros(0, np.int32)  # For each number, the version that last changed it.
        self._concealed = np.empty(0, bool)
        self._tops = {name: _TopList() for name in ("total", "gained", "trending")}
        self._windows: dict[float, Paced[tuple[Array, Array]]] = {}

    def total(self, ids: Array) -> Array:
        return self._look_up(self.totals, ids).astype(np.float32)

    @property
    def totals(self) -> Array:
        """`total` by number, for a kernel. It may be shorter than the table, and conceals nothing."""
        return self._counts[1][:, _TOTAL]

    def gained(self, ids: Array) -> Array:
        """The net change in `total` since the snapshot: feedback that no fitted model has seen."""
        return self._look_up(self._counts[1][:, _GAINED], ids).astype(np.float32)

    def decayed(self, ids: Array, now: float) -> Array:
        """(*ids.shape, half-lives): each user's weight halves with the time since their latest positive record."""
        origin, counts = self._counts
        decayed = self._look_up(counts, ids)[..., _DECAYED] * _decay(now - origin)
        return np.maximum(decayed, 0).astype(np.float32)

    def trending(self, ids: Array, now: float) -> Array:
        """Each user counts about 1 / (1 + the age of their latest positive record / 4 hours)."""
        origin, counts = self._counts
        return _trending(counts, self._unconcealed(ids).ravel(), now - origin).reshape(ids.shape)

    def within(self, ids: Array, hours: float, now: float) -> Array:
        """The users with a positive record in the last `hours`, which are at most MAX_WINDOW_HOURS."""
        return self._look_up(self._window(hours, now)[0], ids)

    def top(self) -> Array:
        """Up to TOP_SIZE numbers with the highest `total` above 0, best first."""
        return self._tops["total"].get(self, self.total)

    def top_gained(self) -> Array:
        return self._tops["gained"].get(self, self.gained)

    def top_trending(self, now: float) -> Array:
        return self._tops["trending"].get(self, lambda ids: self.trending(ids, now), now)

    def top_within(self, hours: float, now: float) -> Array:
        return self._window(hours, now)[1]

    def changed_since(self, version: int) -> Array:
        """The numbers whose counts have changed in a later version."""
        return np.flatnonzero(self._changed_in > version).astype(np.int32)

    def add(self, positives: Rows, signs: Array, *, live: bool = True) -> None:
        """Count the positives with a sign of 1, and take back those with -1. `live` ones are not the snapshot's."""
        if not len(positives):
            return
        users, targets = split_keys(positives.pair)
        origin, counts = self._counts
        if (size := int(targets.max()) + 2) > len(counts):
            counts = np.pad(counts, ((0, size + size // 8 - len(counts)), (0, 0)))
        if (latest := positives.at.max()) > origin + 24 * HOUR:  # Weights grow from the origin on, and would overflow.
            counts = counts * np.append([1, 1], _decay(latest - origin))
            origin = latest
        _accumulate(counts, targets, (origin - positives.at) / HOUR, signs, live)
        self._counts = origin, counts
        self._changed_in = grown(self._changed_in, size)
        self._changed_in[targets] = self.version + 1

        seconds, public_seconds = positives.at - self.start, positives.public_at - self.start
        entries = Rows(user=users, target=targets, seconds=seconds, public_seconds=public_seconds, sign=signs)
        self._extend_journal(entries[seconds >= -MAX_WINDOW_HOURS * HOUR])
        self.version += 1

    def conceal(self, concealed: Array) -> None:
        """Make the numbers in this mask count 0."""
        self._concealed = np.append(concealed, False)
        self._tops = {name: _TopList() for name in self._tops}
        self.version += 1

    def _look_up(self, table: Array, ids: Array) -> Array:
        return table[np.minimum(self._unconcealed(ids), len(table) - 1)]

    def _unconcealed(self, ids: Array) -> Array:
        concealed = self._concealed
        return np.where(concealed[np.minimum(ids, len(concealed) - 1)], NOBODY, ids) if len(concealed) else ids

    def _extend_journal(self, entries: Rows) -> None:
        start, end = len(self.journal), len(self.journal) + len(entries)
        self._journal_space = Rows(**{name: grown(column, end) for name, column in vars(self._journal_space).items()})
        for name, column in vars(self._journal_space).items():
            column[start:end] = vars(entries)[name]
        self.journal = self._journal_space[:end]

    def _window(self, hours: float, now: float) -> tuple[Array, Array]:
        """The count for each number, and the top list."""

        def count() -> tuple[Array, Array]:
            journal = self.journal
            inside = journal.seconds >= now - hours * HOUR - self.start
            counts = np.append(np.bincount(journal.target[inside], journal.sign[inside]), 0).astype(np.float32)
            ids = np.flatnonzero(counts).astype(np.int32)
            return counts, _best(ids, self._look_up(counts, ids))

        if (window := self._windows.get(hours)) is None:
            if len(self._windows) >= CACHED_WINDOWS:
                self._windows = {}
            window = self._windows[hours] = Paced()
        return window.get((self.version, int(now)), count)


class _TopList:
    def __init__(self) -> None:
        self._paced: Paced[Array] = Paced()
        self._ids = np.empty(0, np.int32)
        self._version = 0
        self._period: Hashable = None

    def get(self, counts: LiveCounts, measure: Callable[[Array], Array], now: float | None = None) -> Array:
        """`now` is given if the measure changes with time alone."""
        version = counts.version
        period = (time.monotonic() if now is None else now) // RERANK_SECONDS

        def update() -> Array:
            since = self._version if period == self._period else 0
            ids = distinct(self._ids, counts.changed_since(since))
            self._ids, self._version, self._period = _best(ids, measure(ids)), version, period
            return self._ids

        return self._paced.get((version, now is not None and period), update)


def _best(ids: Array, scores: Array) -> Array:
    """Ties go to the earlier of `ids`."""
    cut = np.partition(scores, -TOP_SIZE)[-TOP_SIZE] if len(ids) > TOP_SIZE else 0
    kept = (scores >= cut) & (scores > 0)
    return ids[kept][np.argsort(-scores[kept], kind="stable")[:TOP_SIZE]]


@numba.njit("f8[::1](f8)", cache=True)
def _decay(seconds: float) -> Array:
    """What is left after this time, for each half-life. A time before the counts' origin is taken as the origin."""
    return np.exp2(-max(seconds, 0) / HOUR / HALF_LIVES_HOURS)


@numba.njit(["f4[::1](f8[:, ::1], i4[:], f8)", "f4[::1](f8[:, ::1], i8[:], f8)"], cache=True)
def _trending(counts: Array, ids: Array, seconds: float) -> Array:
    weights, scores = TRENDING_WEIGHTS * _decay(seconds), np.zeros(len(ids), np.float32)
    for k, number in enumerate(ids):
        if 0 <= number < len(counts) and counts[number, _TOTAL] > 0:
            recent = 0.0
            for column, weight in enumerate(weights):
                recent += weight * counts[number, _GAINED + 1 + column]
            scores[k] = max(recent, 0.0) + UNDATED_WEIGHT * counts[number, _TOTAL]
    return scores


@numba.njit("void(f8[:, ::1], i4[::1], f8[::1], i1[::1], b1)", cache=True, nogil=True)
def _accumulate(counts: Array, targets: Array, ages_hours: Array, signs: Array, live: bool) -> None:
    for row, target in enumerate(targets):
        counts[target, _TOTAL] += signs[row]
        counts[target, _GAINED] += signs[row] * live
        weight = 2.0 ** (-ages_hours[row] / HALF_LIVES_HOURS[-1])
        for column in range(counts.shape[1] - 1, _GAINED, -1):
            counts[target, column] += signs[row] * weight
            weight = weight**8 if weight > 1e-4 else 0.0  # Subnormal numbers are slow.
