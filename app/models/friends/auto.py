"""The default for friends: a learned ranker over every signal, trained on ties that were hidden from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import World
from app.models.arrays import fitted, within
from app.models.base import RecQuery, Score, Training
from app.models.blend.fit import Examples, fit_blend, fixed_blend
from app.models.blend.model import BATCH, Blend, BlendedRecommender
from app.models.friends.candidates import Retrieved, SocialIndex
from app.models.friends.holdout import HoldOut, hold_outs
from app.models.friends.signals import PRIOR, describe
from app.models.friends.user_stats import prior_log_odds

MAX_FOLD_USERS = 6_000
ENOUGH_EXAMPLES, ENOUGH_PER_USER = 4_800, 2.5
"""Folds are added until the examples reach the first, about a hundred a feature, or the second for each user."""
ENOUGH_WITHOUT_TIES = 50
"""With fewer examples of users who have no tie, such users get the prior: a blend would only guess at them."""
UNLEARNED = fixed_blend(PRIOR, tuple(PRIOR))


@dataclass(frozen=True, eq=False)
class Auto(BlendedRecommender):
    index: SocialIndex
    blend: Blend
    user_log_odds: NDArray[np.float32]  # (users,): added to a candidate's score, whoever asks
    ranks_users_without_ties: bool
    scores: tuple[Score, ...]

    def score(
        self, world: World, users: NDArray[np.int32], query: RecQuery, among: Array | None
    ) -> tuple[Array, Array]:
        found = Retrieved.around(world, users, self.index)
        if among is None:
            ids = found.candidates(world, self.index, query.eligible)
        else:
            ids = among[within(among, len(found.near.flags))][None].astype(np.int32)
        batch = describe(self.index, found, ids)
        scores = self.blend.score(batch)
        if not self.ranks_users_without_ties and (without_ties := _without_ties(found)).any():
            scores[without_ties] = UNLEARNED.score(batch)[without_ties]
        return ids, scores + fitted(self.user_log_odds, ids)


def fit_auto(world: World, training: Training) -> Auto:
    index, examples, without_ties = SocialIndex.build(world), list[Examples](), 0
    for fold in hold_outs(world, np.random.default_rng(training.seed), MAX_FOLD_USERS):
        examples += _examples(fold, index)
        without_ties += int(np.sum(fold.ties == 0))
        if sum(len(part.queries) for part in examples) >= min(ENOUGH_EXAMPLES, ENOUGH_PER_USER * len(world.users)):
            break
    blend = fit_blend(examples, PRIOR, training, task="friends", size=len(world.users))
    log_odds = prior_log_odds(world, index.degrees)
    return Auto(index, blend, log_odds, without_ties >= ENOUGH_WITHOUT_TIES, blend.scores)


def _without_ties(found: Retrieved) -> Array:
    return np.diff(found.near.own.starts) == 0


def _examples(fold: HoldOut, whole: SocialIndex) -> list[Examples]:
    """A fold that goes back in time needs the interests of that time."""
    index = SocialIndex.build(fold.known, None if whole.graph.timed else whole.interests)
    examples = []
    for first in range(0, len(fold.users), BATCH):
        last = min(first + BATCH, len(fold.users))
        users, cold = fold.users[first:last], fold.cold[first:last]
        found = Retrieved.around(fold.known, users, index)
        batch = describe(index, found, found.candidates(fold.known, index, None))
        examples.append(Examples(batch, fold.answers.between(first, last), users, cold))
    return examples
