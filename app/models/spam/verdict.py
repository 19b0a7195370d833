"""The verdicts, and what a spam model answers."""

from typing import NamedTuple, Protocol

import numpy as np

from app.data.kinds import DECIDED_SPAM
from app.data.rows import Array, Rows
from app.data.world import World
from app.models.arrays import fitted
from app.models.base import Reason

VERDICTS = ("unknown", "ok", "suspect", "spam", "abuse")
UNKNOWN, OK, SUSPECT, SPAM, ABUSE = range(len(VERDICTS))
"""In rising order of severity, so that the more severe of two verdicts is their maximum. ABUSE is for texts only."""
MAX_SUSPECT_PROBABILITY = 0.85  # so that every `suspect` comes after every `spam` in a queue


class Flag(NamedTuple):
    """A rule's finding against an account, which makes it `suspect`."""

    probability: float
    reason: Reason
    since: float = 0.0
    """What the account did from this time on is enough by itself, so that an earlier `ok` does not cover it."""


class Detector(Protocol):
    """A model's own opinion. Decisions override it afterwards."""

    def judge(self, world: World, users: Array, now: float) -> Rows:
        """A `verdict` and a `probability` of spam for each of these users, who are distinct and ascending.

        `since` is the latest of their flags' times, or 0.
        """

    def candidates(self, world: World, now: float) -> Array:
        """Everyone whom it may call `suspect` or `spam`, reports aside, so that the queue need not judge the rest."""

    def reasons(self, world: World, users: Array, now: float) -> list[list[Reason]]:
        """What speaks against each of them. No reason quotes a text or names another user."""


def flag_probability(excess: float) -> float:
    """It only orders the queue: 0.55 at a rule's threshold, and higher the more times the threshold is exceeded."""
    return MAX_SUSPECT_PROBABILITY - 0.3 / max(float(excess), 1)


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
