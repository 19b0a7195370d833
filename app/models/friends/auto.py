"""The default for friends: a blend of every signal, learned from ties that were hidden from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import World
from app.models.base import Score, Training
from app.models.blend.candidates import CandidateBatch
from app.models.blend.fit import Examples, fit_blend, fixed_blend
from app.models.blend.model import BATCH, Blend, BlendedRecommender
from app.models.friends.holdout import HoldOut, hold_outs
from app.models.friends.signals import Signals
from app.models.friends.taste import INTERESTS, fit_tastes

MOST_USERS = 6_000  # of one fold
ENOUGH_EXAMPLES, ENOUGH_PER_USER = 4_800, 2.5  # whichever is less
PRIOR = (
    {"adamic_adar": 2.0, "resource": 1.0, "spread": 1.0, "follows_you": 2.0, "popular": 0.5}
    | {"wrote_to": 1.0, "heard_from": 0.5}
    | dict.fromkeys(INTERESTS, 1.5)
    | {f"{name}_circle": 0.5 for name in INTERESTS}
)
UNLEARNED = fixed_blend(PRIOR, tuple(PRIOR))
ENOUGH_LONERS = 50
"""With fewer examples of users who have no tie, such users get the prior: a blend would only guess at them."""


@dataclass(frozen=True, eq=False)
class Auto(BlendedRecommender):
    signals: Signals
    blend: Blend
    knows_loners: bool
    scores: tuple[Score, ...]

    def score(self, world: World, users: NDArray[np.int32], liked: Array, among: Array | None) -> tuple[Array, Array]:
        slate = self.signals.slate(world, users, among)
        scores = self.blend.score(slate)
        if not self.knows_loners and _loners(slate).any():
            scores = np.where(_loners(slate), UNLEARNED.score(slate), scores)
        return slate.ids, scores


def fit_auto(world: World, training: Training) -> Auto:
    signals = Signals.build(world, fit_tastes(world))
    examples: list[Examples] = []
    for fold in hold_outs(world, np.random.default_rng(training.seed), MOST_USERS):
        examples += _examples(fold, signals)
        if sum(len(part.queries) for part in examples) >= min(ENOUGH_EXAMPLES, ENOUGH_PER_USER * len(world.users)):
            break
    blend = fit_blend(examples, PRIOR, training, task="friends", size=len(world.users))
    loners = sum(int(_loners(part.slate).sum()) for part in examples)
    return Auto(signals, blend, loners >= ENOUGH_LONERS, blend.scores)


def _loners(slate: CandidateBatch) -> Array:
    return slate.statistics["own_ties"] == 0


def _examples(fold: HoldOut, whole: Signals) -> list[Examples]:
    """A fold that goes back in time needs the tastes of that time."""
    signals = Signals.build(fold.known, fit_tastes(fold.known) if whole.graph.timed else whole.tastes)
    examples = []
    for first in range(0, len(fold.users), BATCH):
        batch, last = slice(first, first + BATCH), min(first + BATCH, len(fold.users))
        slate = signals.slate(fold.known, fold.users[batch])
        examples.append(Examples(slate, fold.answers.between(first, last), fold.users[batch], fold.cold[batch]))
    return examples
