"""The four verdicts, and what a spam model answers."""

from typing import Protocol

import numpy as np

from app.data.kinds import DECIDED_SPAM
from app.data.rows import Array, Rows
from app.data.world import World
from app.models.arrays import fitted
from app.models.base import Reason

VERDICTS = ("unknown", "ok", "suspect", "spam")
UNKNOWN, OK, SUSPECT, SPAM = range(len(VERDICTS))
"""In rising order of severity, so that the more severe of two verdicts is their maximum."""


class Detector(Protocol):
    """A model's own opinion. Decisions override it afterwards."""

    def judge(self, world: World, users: Array, now: float) -> Rows:
        """A `verdict` and a `probability` of spam for each of these users, who are distinct and ascending."""

    def candidates(self, world: World) -> Array:
        """Everyone whom it may call `suspect` or `spam`, reports aside, so that the queue need not judge the rest."""

    def reasons(self, world: World, users: Array, now: float) -> list[list[Reason]]:
        """What speaks against each of them. No reason quotes a text or names another user."""


def unjudged(count: int) -> Rows:
    return Rows(verdict=np.full(count, UNKNOWN, np.int8), probability=np.zeros(count, np.float32))


def most_severe(first: Rows, second: Rows) -> Rows:
    return Rows(
        verdict=np.maximum(first.verdict, second.verdict), probability=np.maximum(first.probability, second.probability)
    )


def decided_verdicts(world: World, users: Array, now: float) -> Array:
    """OK or SPAM for each user on whom a decision stands, and UNKNOWN for the others."""
    decisions, decided = world.decisions.by("user", users), np.full(len(users), UNKNOWN, np.int8)
    in_force = decisions.rows.expires > now
    decided[decisions.owners[in_force]] = np.where(decisions.rows.verdict[in_force] == DECIDED_SPAM, SPAM, OK)
    return decided


def fitted_verdicts(judged: Rows, users: Array) -> Rows:
    """Those who are new since the fit are UNKNOWN."""
    return Rows(verdict=fitted(judged.verdict, users), probability=fitted(judged.probability, users))
