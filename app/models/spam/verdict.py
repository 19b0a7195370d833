"""The four verdicts, what a spam model answers, and the words that reasons are made of."""

from typing import Protocol

import numpy as np

from app.data.kinds import DECIDED_SPAM
from app.data.rows import Array, Rows
from app.data.world import World
from app.models.base import Reason

VERDICTS = ("unknown", "ok", "suspect", "spam")
UNKNOWN, OK, SUSPECT, SPAM = range(len(VERDICTS))
"""In rising order of gravity, so that the graver of two verdicts is their maximum."""


class Judge(Protocol):
    """A model's own opinion. Decisions override it afterwards."""

    def judge(self, world: World, users: Array, now: float) -> Rows:
        """A `verdict` and a `probability` of spam for each of these users, who are distinct and ascending."""

    def reasons(self, world: World, users: Array, now: float) -> list[list[Reason]]:
        """What speaks against each of them. No reason quotes a text or names another user."""


def unjudged(count: int) -> Rows:
    return Rows(verdict=np.full(count, UNKNOWN, np.int8), probability=np.zeros(count, np.float32))


def graver(first: Rows, second: Rows) -> Rows:
    return Rows(
        verdict=np.maximum(first.verdict, second.verdict), probability=np.maximum(first.probability, second.probability)
    )


def decided_verdicts(world: World, users: Array, now: float) -> Array:
    """OK or SPAM for each user on whom a decision stands, and UNKNOWN for the others."""
    decisions, decided = world.decisions.by("user", users), np.full(len(users), UNKNOWN, np.int8)
    standing = decisions.rows.expires > now
    decided[decisions.owners[standing]] = np.where(decisions.rows.verdict[standing] == DECIDED_SPAM, SPAM, OK)
    return decided


def padded(column: Array, users: Array) -> Array:
    """The values of these users, and zero for those who are new since the column was made."""
    values = np.zeros(len(users), column.dtype)
    known = (users >= 0) & (users < len(column))
    values[known] = column[users[known]]
    return values


def padded_rows(judged: Rows, users: Array) -> Rows:
    return Rows(verdict=padded(judged.verdict, users), probability=padded(judged.probability, users))


def counted(count: float, one: str, many: str = "") -> str:
    """`counted(3, "person", "people")` is "3 people"."""
    whole = round(float(count))
    return f"{whole:,} {one if whole == 1 else many or one + 's'}"
