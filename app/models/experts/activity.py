"""How much each user has answered, lately and ever."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array, Rows
from app.models.base import Scored
from app.models.blend.sparse import Sparse
from app.models.experts.history import ages

HALF_LIVES = {"just_now": 0.01, "lately": 0.05, "this_while": 0.25, "ever": np.inf}  # shares of the history
JUST_NOW, LATELY, THIS_WHILE, EVER = range(len(HALF_LIVES))
SHORTEST_HISTORY = 100  # answers
LEADERS = 100


def fading(age: Array | int, history: int) -> Array:
    """What is left of an answer at each half-life, as (..., HALF_LIVES), once `age` others have followed it."""
    return np.exp2(-np.divide.outer(age, max(history, SHORTEST_HISTORY) * np.array([*HALF_LIVES.values()])))


@dataclass(frozen=True, eq=False)
class Activity:
    """Arrays by user end in a place for those who never answered."""

    size: int  # of the history
    answered: NDArray[np.float32]  # (users + 1, HALF_LIVES)
    accepted: NDArray[np.float32]
    idle: NDArray[np.int64]  # the age of each user's last answer
    leaders: tuple[Sparse, ...]  # ballots of one row

    @classmethod
    def build(cls, answers: Rows) -> "Activity":
        users, age = int(answers.author.max(initial=-1)) + 2, ages(answers)
        weights = fading(age, len(answers))
        answered, accepted = (
            np.column_stack([np.bincount(answers.author, column * counted, users) for column in weights.T]).astype("f4")
            for counted in (1, answers.accepted)
        )
        idle = np.full(users, len(answers))
        np.minimum.at(idle, answers.author, age)
        authors = np.flatnonzero(answered[:, EVER]).astype(np.int32)
        leaders = [
            Scored(authors, scores[authors]).best(LEADERS).ids
            for scores in (answered[:, LATELY], answered[:, THIS_WHILE] + 3 * accepted[:, THIS_WHILE])
        ]
        return cls(len(answers), answered, accepted, idle, tuple(Sparse.from_padded(ids[None]) for ids in leaders))

    def of(self, users: Array, fresh: Rows) -> tuple[Array, Array, Array]:
        """`answered`, `accepted` and `idle` for an array of users, after the `fresh` answers too."""
        places = np.minimum(users, len(self.idle) - 1)
        wrote, age = users[..., None] == fresh.author, ages(fresh)
        weights, since = fading(age, self.size), fading(len(fresh), self.size)
        idle = np.minimum(self.idle[places] + len(fresh), np.where(wrote, age, np.inf).min(axis=-1, initial=np.inf))
        answered = self.answered[places] * since + wrote @ weights
        return answered, self.accepted[places] * since + (wrote & fresh.accepted) @ weights, idle
