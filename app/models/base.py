"""What every model has in common.

A model is a frozen dataclass of arrays, sparse matrices, numbers and texts, so that it can be saved without pickle.
Fitting is a pure function of a world. Answering takes the current world too, which may hold users, items and feedback
that the fit never saw.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import World

Shared = TypeVar("Shared")
Part = TypeVar("Part")
Result = TypeVar("Result")


class Scored(NamedTuple):
    """Distinct numbers of users, items or communities, each with a finite score. Higher is better."""

    ids: NDArray[np.int32]
    scores: Array

    def where(self, which: Array | slice) -> "Scored":
        return Scored(self.ids[which], self.scores[which])

    def best(self, count: int) -> "Scored":
        """The best `count`, best first. Ties go to the lower number."""
        pool = self
        if len(self.ids) > 4 * count > 0:
            cut = np.partition(self.scores, -count)[-count]
            tied = np.flatnonzero(self.scores == cut)
            tied = tied[np.argsort(self.ids[tied], kind="stable")[:count]]
            pool = self.where(np.concatenate([np.flatnonzero(self.scores > cut), tied]))
        return pool.where(np.lexsort((pool.ids, -pool.scores))[:count])


NOTHING = Scored(np.empty(0, np.int32), np.empty(0, np.float32))


@dataclass(frozen=True, eq=False)
class RecQuery:
    """Whom a list is for: a user, a visitor who names some items, or both."""

    user: int = NOBODY
    liked: NDArray[np.int32] = field(default_factory=lambda: NOTHING.ids)


class Recommender(Protocol):
    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        """Score the model's own candidates, or those of `among` that it has a basis for, in any order.

        The rules are applied afterwards, and what is popular fills a list that comes out short.
        """


@runtime_checkable
class BatchRecommender(Recommender, Protocol):
    def recommend_many(self, world: World, users: NDArray[np.int32], count: int) -> tuple[NDArray[np.int32], Array]:
        """The best `count` of `recommend` for each user, as two (users, count) arrays. NOBODY pads a short row."""


@runtime_checkable
class WideRecommender(Recommender, Protocol):
    def recommend_with(self, world: World, query: RecQuery, among: NDArray[np.int32]) -> tuple[Scored, Scored]:
        """`recommend` without and with `among`, for the price of one."""


@runtime_checkable
class Comparer(Protocol):
    def similar(self, world: World, number: int) -> Scored:
        """Others of the recommended kind that resemble this one, in any order."""


@runtime_checkable
class UserComparer(Protocol):
    def similar_users(self, world: World, user: int) -> Scored:
        """Users whose taste resembles this one's, in any order."""


class Reason(NamedTuple):
    code: str
    text: str
    ids: list[str]


class Workers:
    """Runs the parts of a job. This one runs them in turn; others use threads or a cluster."""

    def map(self, function: Callable[[Shared, Part], Result], shared: Shared, parts: Iterable[Part]) -> list[Result]:
        """`function` must be importable, and may not change `shared`, which is sent to each machine once."""
        return [function(shared, part) for part in parts]


@dataclass(frozen=True)
class Training:
    """What a fit gets beside the data."""

    seed: int = 0
    workers: Workers = field(default_factory=Workers)


@dataclass(frozen=True)
class ModelSpec:
    """A line in a task's registry of models."""

    fit: Callable[[World, Training], Any]
    reads: tuple[str, ...]
    """The record kinds that the fit learns from. A refresh keeps the old model while none of them has changed."""
    eager: bool = False
    """Fitted by every refresh. Otherwise it is fitted when a request first asks for it."""


@dataclass(frozen=True)
class Score:
    """How one model did on a hold-out. A model may carry the `scores` that it measured while it was fitted."""

    task: str
    model: str
    group: str  # "all", or "cold" for users with under five records
    cases: int
    metrics: dict[str, float]
