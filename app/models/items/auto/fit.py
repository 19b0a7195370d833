"""Learning the blends for users with a history and for newcomers, from signals refitted without hidden feedback."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.data.rows import Array, Groups
from app.data.world import World
from app.models.base import Training
from app.models.blend.fit import Examples, fit_blend
from app.models.blend.metrics import COLD_UNDER
from app.models.blend.model import Blend
from app.models.blend.sparse import Sparse
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.circle import tie_graph
from app.models.items.auto.crowd import Crowd
from app.models.items.auto.folds import Fold, joined_if_slight, latest_folds, newcomer_folds
from app.models.items.auto.signals import Signals
from app.models.items.auto.taste import Taste, of_users
from app.models.items.auto.trends import Past, Timeline
from app.models.items.auto.words import Words

BATCH = 256
OBJECTIONS = {"walk_disliked": -4.0, "walk_refused": -4.0}
"""For a user who has told nothing but dislikes."""
PRIOR = {"walk_plain": 1.0, "walk_valued": 1.5, "walk_recent": 0.5, "next": 0.3, "fine_valued": 0.5, "broad": 1.0}
PRIOR |= {"friends": 0.7, "words": 1.0, "popular": 0.5, "trending": 0.3}
PRIOR |= {"walk_disliked": -1.5, "walk_refused": -3.0, "fine_refused": -1.0}
NEWCOMER_PRIOR = {"friends": 2.0, "few_friends": 1.0, "everyone": 0.5, "second_hand": 0.5, "broad": 0.5}
NEWCOMER_PRIOR |= {"popular": 1.0, "trending": 0.3, **OBJECTIONS}


@dataclass(frozen=True, eq=False)
class Trial:
    """The signals as they are without some hidden feedback, and the examples that they give for it."""

    world: World
    training: Training
    everyone: Taste
    timeline: Timeline
    crowd: Crowd

    def fit_signals(self) -> Signals:
        """Not a cached_property, whose lock on Python 3.11 would hold up other fits while this waits for its parts."""
        return Signals.fit(self.everyone, self.crowd, self.training)

    def regulars(self, fold: Fold, signals: Signals | None) -> Iterator[Examples]:
        signals = signals or self.fit_signals()
        for users in _batches(fold.users[self.everyone.telling[fold.users]]):
            taste = Taste(of_users(self.everyone.histories, users))
            wanted = taste.profiles["valued"].times(self.crowd.words.items)
            moment = Past(self.timeline, taste) if self.timeline.flows else self.crowd.present
            slate = signals.slate(self.world, users, taste, wanted, moment)
            yield Examples(slate, fold.answers(users), users, taste.latest.lengths < COLD_UNDER)

    def newcomers(self, fold: Fold) -> Iterator[Examples]:
        for users in _batches(fold.users):
            slate, _ = self.crowd.slate(self.world, users, Taste(of_users(self.everyone.histories, users)))
            yield Examples(slate, fold.answers(users), users, np.zeros(len(users), bool))


@dataclass(frozen=True, eq=False)
class Learner:
    catalogue: Catalogue
    world: World
    training: Training
    histories: Groups
    graph: Sparse
    words: Words

    @classmethod
    def prepare(cls, catalogue: Catalogue, world: World, training: Training) -> "Learner":
        words = Words.fit(catalogue.documents(world, catalogue.register(world).rows.n))
        return cls(catalogue, world, training, catalogue.all_histories(world), tie_graph(world), words)

    def learn(self) -> tuple[Signals, Blend, Blend]:
        """The signals that serve, the blend for users with a history, and the one for newcomers."""
        blend, newcomer_blend, tried = self._blends()
        return self._signals(tried), blend, newcomer_blend

    def _blends(self) -> tuple[Blend, Blend, Signals | None]:
        """Where the folds hide next to nothing, one trial serves them all, and its signals are worth keeping."""
        seed = self.training.seed
        latest = list(latest_folds(self.histories, np.random.default_rng(seed)))
        whole = list(newcomer_folds(self.histories, self.graph.lengths > 0, np.random.default_rng(seed)))
        joint = joined_if_slight(latest + whole)
        shared = self._trial(joint) if joint else None
        tried = shared.fit_signals() if shared else None
        regulars = (part for fold in latest for part in (shared or self._trial(fold)).regulars(fold, tried))
        newcomers = (part for fold in whole for part in (shared or self._trial(fold)).newcomers(fold))
        return self._fit(list(regulars), PRIOR), self._fit(list(newcomers), NEWCOMER_PRIOR), tried

    def _signals(self, tried: Signals | None) -> Signals:
        taste, seed = Taste(self.histories), self.training.seed
        low_rank = tried.crowd.low_rank if tried else None
        crowd = Crowd.fit(taste, Timeline.build(taste, seed), self.graph, self.words, seed, low_rank)
        crowd = crowd.offering(self.catalogue.offered(self.world))
        return tried.recounted(taste, crowd) if tried else Signals.fit(taste, crowd, self.training)

    def _fit(self, examples: list[Examples], prior: dict[str, float]) -> Blend:
        return fit_blend(examples, prior, self.training, task=self.catalogue.task, size=len(self.words.items))

    def _trial(self, fold: Fold) -> Trial:
        everyone, seed = Taste(fold.known()), self.training.seed
        timeline, documents = Timeline.build(everyone, seed), self.catalogue.documents_without(self.world, fold)
        crowd = Crowd.fit(
            everyone, timeline, self.graph, self.words if documents is None else Words.fit(documents), seed
        )
        return Trial(self.world, self.training, everyone, timeline, crowd)


def _batches(users: Array) -> list[Array]:
    return [users[first : first + BATCH].astype(np.int32) for first in range(0, len(users), BATCH)]
