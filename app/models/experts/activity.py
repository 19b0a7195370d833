"""How much each user has answered, lately and ever."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array, Rows
from app.models.arrays import fitted
from app.models.base import Scored
from app.models.blend.sparse import Sparse
from app.models.experts.history import ages

HALF_LIVES = {"shortest": 0.01, "short": 0.05, "long": 0.25, "ever": np.inf}
"""As shares of all answers. They are a factor of five apart, and the blend learns which suit a site."""
SHORTEST, SHORT, LONG, EVER = range(len(HALF_LIVES))
MIN_HISTORY = 100  # answers
LEADERS = 100


def decay(age: Array | int, history: int) -> Array:
    """Exponential decay, (..., HALF_LIVES): the weight left to an answer once `age` others have followed it."""
    return np.exp2(-np.divide.outer(age, max(history, MIN_HISTORY) * np.array([*HALF_LIVES.values()])))


@dataclass(frozen=True, eq=False)
class Activity:
    """Time-decayed counts of each user's answers."""

    size: int  # of the history
    answered: NDArray[np.float32]  # (users, HALF_LIVES)
    accepted: NDArray[np.float32]
    idle: NDArray[np.int64]  # the age of each user's last answer
    leaders: tuple[Sparse, ...]  # two rankings of the most active, one row each

    @classmethod
    def build(cls, answers: Rows) -> "Activity":
        users, age = int(answers.author.max(initial=-1)) + 1, ages(answers)
        weights = decay(age, len(answers))
        answered, accepted = (
            np.column_stack([np.bincount(answers.author, column * counted, users) for column in weights.T]).astype("f4")
            for counted in (1, answers.accepted)
        )
        idle = np.full(users, len(answers))
        np.minimum.at(idle, answers.author, age)
        authors = np.flatnonzero(answered[:, EVER]).astype(np.int32)
        leaders = [
            Scored(authors, scores[authors]).best(LEADERS).ids
            for scores in (answered[:, SHORT], answered[:, LONG] + 3 * accepted[:, LONG])
        ]
        return cls(len(answers), answered, accepted, idle, tuple(Sparse.from_padded(ids[None]) for ids in leaders))

    def of(self, users: Array, fresh: Rows) -> tuple[Array, Array, Array]:
        """`answered`, `accepted` and `idle` for an array of users, after the `fresh` answers too."""
        wrote, age = users[..., None] == fresh.author, ages(fresh)
        weights, since = decay(age, self.size), decay(len(fresh), self.size)
        answered = fitted(self.answered, users) * since + wrote @ weights
        accepted = fitted(self.accepted, users) * since + (wrote & fresh.accepted) @ weights
        fresh_idle = np.where(wrote, age, np.inf).min(axis=-1, initial=np.inf)
        return answered, accepted, np.minimum(fitted(self.idle, users, self.size) + len(fresh), fresh_idle)
