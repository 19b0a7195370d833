"""Demographic filtering: what users who share an attribute, such as a language or a country, chose."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from app.data.attributes import MODERATION_PREFIX, attribute_types, attributes_of
from app.data.kinds import USERS
from app.data.rows import Array
from app.data.world import World
from app.models.arrays import fitted
from app.models.blend.sparse import Sparse
from app.models.items.auto.lookups import TOP_LIST
from app.models.items.auto.queries import Queries
from app.models.items.auto.signal import Feature, Signal, TrainingData
from app.models.items.feedback import FEWEST_USERS

SEGMENTS = 2000  # the largest are kept
SAMPLED_USERS = 200_000
ITEMS = 2000  # of a segment, whose counts are kept
PSEUDO_COUNT = 2.0  # added to the observed and the expected count of a lift


@dataclass(frozen=True, eq=False)
class Segments(Signal):
    numbers: dict[str, int]
    """Of each segment, by "name=value"."""
    counts: Sparse  # (segments, items): users who chose the item, most first
    sizes: Array  # (segments,): all their choices
    shares: Array  # (items,): of everybody's choices

    features: ClassVar = (Feature("segment_popular", 0.0, 2.0), Feature("segment_lift", 0.0, 1.5, relative=False))

    @classmethod
    def fit(cls, data: TrainingData) -> Self | None:
        if all(name.startswith(MODERATION_PREFIX) for name in attribute_types(data.world, USERS)):
            return None
        plain, rng = data.profiles.plain, np.random.default_rng(data.training.seed)
        chosen = plain.with_values(np.ones(len(plain.ids))).where(data.profiles.column("positive"))
        users = np.sort(rng.permutation(np.flatnonzero(chosen.lengths))[:SAMPLED_USERS])
        labels = _segments_of(data.world, users)
        largest = Counter(label for own in labels for label in own).most_common(SEGMENTS)
        numbers = {label: number for number, (label, size) in enumerate(largest) if size >= FEWEST_USERS}
        members = _memberships(labels, numbers).transposed(len(numbers))
        counts = Sparse.build(members.starts, users[members.ids]).times(chosen)
        totals = np.bincount(chosen.ids, minlength=data.size)
        sizes, shares = counts.sums.astype(np.float32), (totals / max(totals.sum(), 1)).astype(np.float32)
        # One member's choice is that person's history, and no statistic.
        counts = counts.where((counts.values > 1) & ~data.isolated[counts.ids]).top(ITEMS)
        return cls(numbers, counts, sizes, shares) if len(counts.ids) else None

    def candidates(self, queries: Queries) -> list[Sparse]:
        segments = self._of(queries)
        return [segments.with_values(1 / self.sizes[segments.ids]).times(self.counts, reading=TOP_LIST)]

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        """The lift is the sum of the segments' log ratios of observed to expected users (naive Bayes), damped."""
        segments = self._of(queries)
        if not len(segments.ids):
            return
        own_ids = ids[segments.owners]  # a row for each pair of a query and a segment
        observed = Sparse.build(np.arange(len(own_ids) + 1), segments.ids).times(self.counts).at(own_ids)
        expected = fitted(self.shares, own_ids) * self.sizes[segments.ids, None]
        np.add.at(out[1], segments.owners, np.log((observed + PSEUDO_COUNT) / (expected + PSEUDO_COUNT)))
        out[1] /= np.sqrt(np.maximum(segments.lengths, 1))[:, None]  # Attributes overlap, as language and country do.
        out[0] = found[0].at(ids)

    def _of(self, queries: Queries) -> Sparse:
        labels = _segments_of(queries.world, np.maximum(queries.users, 0))
        return _memberships(
            [own if user >= 0 else [] for user, own in zip(queries.users, labels, strict=True)], self.numbers
        )


def _segments_of(world: World, users: Array) -> list[list[str]]:
    return [list(_labels(attributes)) for attributes in attributes_of(world.users, users)]


def _labels(attributes: dict[str, object]) -> Iterator[str]:
    for name, value in attributes.items():
        if not name.startswith(MODERATION_PREFIX):
            yield from (f"{name}={part}" for part in (dict.fromkeys(value) if isinstance(value, list) else [value]))


def _memberships(labels: list[list[str]], numbers: dict[str, int]) -> Sparse:
    """(users, segments)."""
    rows = [[numbers[label] for label in own if label in numbers] for own in labels]
    return Sparse.build(np.cumsum([0, *map(len, rows)]), np.array([number for row in rows for number in row]))
