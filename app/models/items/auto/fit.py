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
from app.models.items.auto.folds import Fold, latest_folds, newcomer_folds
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

    def signals(self) -> Signals:
        taste = Taste(self.histories)
        crowd = self._crowd(taste, self.words)[0].offering(self.catalogue.offered(self.world))
        return Signals.fit(taste, crowd, self.training)

    def blend(self) -> Blend:
        folds = latest_folds(self.histories, np.random.default_rng(self.training.seed))
        return self._fit([part for fold in folds for part in self._regulars(fold)], PRIOR)

    def newcomer_blend(self) -> Blend:
        folds = newcomer_folds(self.histories, self.graph.lengths > 0, np.random.default_rng(self.training.seed))
        return self._fit([part for fold in folds for part in self._newcomers(fold)], NEWCOMER_PRIOR)

    def _fit(self, examples: list[Examples], prior: dict[str, float]) -> Blend:
        return fit_blend(examples, prior, self.training, task=self.catalogue.task, size=len(self.words.items))

    def _regulars(self, fold: Fold) -> Iterator[Examples]:
        everyone = Taste(fold.known())
        crowd, timeline = self._crowd(everyone, self._words_without(fold))
        signals = Signals.fit(everyone, crowd, self.training)
        for users in _batches(fold.users[everyone.telling[fold.users]]):
            taste = Taste(of_users(everyone.histories, users))
            wanted = taste.profiles["valued"].times(crowd.words.items)
            slate = signals.slate(
                self.world, users, taste, wanted, Past(timeline, taste) if timeline.flows else crowd.present
            )
            yield Examples(slate, fold.answers(users), users, taste.latest.lengths < COLD_UNDER)

    def _newcomers(self, fold: Fold) -> Iterator[Examples]:
        everyone = Taste(fold.known())
        crowd, _ = self._crowd(everyone, self._words_without(fold))
        for users in _batches(fold.users):
            slate, _ = crowd.slate(self.world, users, Taste(of_users(everyone.histories, users)))
            yield Examples(slate, fold.answers(users), users, np.zeros(len(users), bool))

    def _crowd(self, taste: Taste, words: Words) -> tuple[Crowd, Timeline]:
        timeline = Timeline.build(taste, self.training.seed)
        return Crowd.fit(taste, timeline, self.graph, words, self.training.seed), timeline

    def _words_without(self, fold: Fold) -> Words:
        documents = self.catalogue.documents_without(self.world, fold)
        return self.words if documents is None else Words.fit(documents)


def _batches(users: Array) -> list[Array]:
    return [users[first : first + BATCH].astype(np.int32) for first in range(0, len(users), BATCH)]
