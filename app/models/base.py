"""What every model has in common.

A model is a frozen dataclass of arrays, sparse matrices, numbers and texts, so that it can be saved without pickle.
Fitting is a pure function of a world. Answering takes the current world too, which may hold users, items and feedback
that the fit never saw.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import World
from app.models.arrays import Mask, fitted
from app.models.blend.kernels import top

Shared = TypeVar("Shared")
Part = TypeVar("Part")
Result = TypeVar("Result")
Seen = Literal["exclude", "allow", "only"]


class Scored(NamedTuple):
    """Distinct numbers of users, items or communities, each with a finite score. Higher is better."""

    ids: NDArray[np.int32]
    scores: Array

    def where(self, which: Array | slice) -> "Scored":
        return tuple.__new__(Scored, (self.ids[which], self.scores[which]))  # a third of the constructor's time

    def best(self, count: int) -> "Scored":
        """Top k, best first, with float32 scores. Ties go to the lower number."""
        ids, scores = np.ascontiguousarray(self.ids, np.int32), np.ascontiguousarray(self.scores, np.float32)
        return Scored(*top(np.array([0, len(ids)]), ids, scores, count)[1:])


NOTHING = Scored(np.empty(0, np.int32), np.empty(0, np.float32))


def joined(*parts: Scored) -> Scored:
    return Scored(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(eq=False, slots=True)
class RecQuery:
    """Whom a list is for (a user, a visitor who names some items, or both), and where to look for candidates."""

    user: int = NOBODY
    liked: NDArray[np.int32] = field(default_factory=lambda: NOTHING.ids)
    """The latest of the history, oldest first, with repeats."""
    seen: Seen = "exclude"
    """Unless it is `exclude`, what the user has consumed or names in `liked` may be a candidate."""
    eligible: Mask | None = None
    """By number, what passes the request's filters; None for everything. Numbers past its end do not pass."""
    now: float | None = None
    """The time of the request; None for that of the snapshot."""
    window_hours: float | None = None
    """For `trending`: how far back feedback counts."""

    def admits(self, numbers: Array) -> Mask:
        """Which of these numbers, in an array of any shape, are eligible."""
        return numbers >= 0 if self.eligible is None else fitted(self.eligible, numbers, False)

    def barred(self, consumed: Array) -> Array:
        """Those of the user's consumed items that may not be candidates."""
        return consumed if self.seen == "exclude" else consumed[:0]


class Recommender(Protocol):
    """Scores are positive strengths, which a boost multiplies, unless the model sets `log_odds = True`."""

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        """Score the model's best candidates among the eligible, or those of `among` that it has a basis for.

        They may come in any order. The list pipeline applies the rules afterwards, and fills a list that is short.
        """


@runtime_checkable
class BatchRecommender(Recommender, Protocol):
    def recommend_many(
        self, world: World, users: NDArray[np.int32], count: int, eligible: Mask | None = None
    ) -> tuple[NDArray[np.int32], Array]:
        """The best `count` of `recommend` for each user, as two (users, count) arrays. NOBODY pads a short row."""


@runtime_checkable
class LiveRecommender(BatchRecommender, Protocol):
    """Brings a list from `recommend_many` up to date at a fraction of the cost of scoring it again."""

    def new_items_version(self, world: World) -> int:
        """0 at the snapshot. It rises whenever the set of items without feedback changes."""

    def with_new_items(self, world: World, users: Array, ids: Array, scores: Array) -> tuple[Array, Array]:
        """Padded lists, as from `recommend_many`, with the current new items that suit each user."""

    def with_live_counts(self, world: World, users: list[int], lists: list[Scored]) -> list[Scored]:
        """Each user's list moved by others' feedback since the snapshot, best first. It may gain items."""


@runtime_checkable
class Comparer(Protocol):
    def similar(self, world: World, number: int, eligible: Mask | None = None) -> Scored:
        """Others of the recommended kind that resemble this one, the best among the eligible, in any order."""


@runtime_checkable
class BasketCompleter(Protocol):
    def complete(self, world: World, basket: NDArray[np.int32], kind: int | None, eligible: Mask | None) -> Scored:
        """What goes with all of `basket`, in any order. `kind` is the term number of the only events that count."""


@runtime_checkable
class UserComparer(Protocol):
    def similar_users(self, world: World, user: int, eligible: Mask | None = None) -> Scored:
        """Users whose taste resembles this one's, the best among the eligible, in any order."""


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
