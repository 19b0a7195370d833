"""Experiments: a scenario's arms, and which arm a user gets."""

import hashlib
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any

import orjson
from pydantic import Field, TypeAdapter

from app import limits
from app.data.inputs import Name, Strict

NO_ARM = 255
"""Stands for an arm's index where there are no arms."""
KEPT_EXPERIMENTS = 1024


class Arm(Strict):
    name: Name
    share: float = Field(ge=0, le=limits.NUMBER)
    parameters: dict[str, Any] = Field(default_factory=dict)


ARMS = TypeAdapter(list[Arm])


@dataclass(frozen=True, eq=False)
class Experiment:
    """What lists are counted under. A scenario without arms has one too, as has each route without a scenario."""

    id: int
    """A digest of the rest, so that every process finds the same, and other arms make another experiment."""
    scenario: str
    route: str
    arms: list[Arm]
    bounds: list[float]
    """The arms' cumulative shares of 1, without the last."""

    def assign(self, user: str) -> int:
        """The index of the user's arm. The hash holds the id, so that experiments are independent of each other."""
        digest = hashlib.blake2b(user.encode(), digest_size=6, salt=self.id.to_bytes(8)).digest()
        return bisect_right(self.bounds, int.from_bytes(digest) / 2**48)

    def name_of(self, arm: int) -> str | None:
        return None if arm == NO_ARM else self.arms[arm].name


@lru_cache(KEPT_EXPERIMENTS)
def experiment_of(scenario: str, route: str, arms_json: str = "[]") -> Experiment:
    arms = ARMS.validate_json(arms_json)
    definition = orjson.dumps([scenario, route, ARMS.dump_python(arms)], option=orjson.OPT_SORT_KEYS)
    id_ = int.from_bytes(hashlib.blake2b(definition, digest_size=8).digest()) >> 1  # It fits a signed integer.
    totals = list(accumulate(arm.share for arm in arms))
    return Experiment(id_, scenario, route, arms, [total / totals[-1] for total in totals[:-1]])
