"""Fitting `auto`, and answering with it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import World
from app.models.base import Score, Training
from app.models.blend.fit import Examples, fit_blend, fixed_blend
from app.models.blend.metrics import COLD_UNDER
from app.models.blend.model import BATCH, Blend, BlendedRecommender
from app.models.blend.sparse import Sparse
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.circle import tie_graph
from app.models.items.auto.folds import Fold, latest_folds, newcomer_folds
from app.models.items.auto.signals import Crowd, Signals
from app.models.items.auto.taste import Taste, of_users
from app.models.items.auto.trends import Past, Timeline
from app.models.items.auto.words import Words

PRIOR = {
    **{"walk_plain": 1.0, "walk_valued": 1.5, "walk_recent": 0.5, "fine_valued": 0.5, "broad": 1.0, "next": 0.3},
    **{"walk_disliked": -1.0, "walk_refused": -2.0, "fine_refused": -1.0},
    **{"friends": 0.7, "words": 1.0, "popular": 0.5, "trending": 0.3},
}
NEWCOMER_PRIOR = {
    "friends": 2.0,
    "few_friends": 1.0,
    "second_hand": 0.5,
    "followers": 0.5,
    "popular": 1,
    "trending": 0.3,
}


@dataclass(frozen=True, eq=False)
class Auto(BlendedRecommender):
    catalogue: Catalogue
    signals: Signals
    blend: Blend
    newcomer_blend: Blend
    scores: tuple[Score, ...]

    def score(self, world: World, users: NDArray[np.int32], liked: Array, among: Array | None) -> tuple[Array, Array]:
        histories = self.catalogue.histories(world, users, liked)
        taste = Taste(histories)
        known = taste.mean(taste.plain.values) > 0
        if known.all():
            wanted = taste.profiles["valued"].times(self.signals.words.items)
            slate = self.signals.slate(world, users, taste, wanted, among, self.signals.crowd.present)
            return slate.ids, self.blend.score(slate)
        if not known.any():
            slate = self.signals.crowd.slate(world, users, taste.seen, among)
            return slate.ids, self.newcomer_blend.score(slate)
        ids, scores = np.full((len(users), 200), -1, np.int32), np.zeros((len(users), 200), np.float32)
        for group in (known, ~known):
            found, values = self.score(world, users[group], liked, among)
            ids[group, : found.shape[1]], scores[group, : found.shape[1]] = found, values
        return ids, scores


def fit_auto(world: World, training: Training) -> Auto:
    return fit_catalogue(Catalogue(), world, training)


def fit_catalogue(catalogue: Catalogue, world: World, training: Training) -> Auto:
    histories, graph, rng = catalogue.all_histories(world), tie_graph(world), np.random.default_rng(training.seed)
    words = Words.fit(catalogue.documents(world, catalogue.register(world).rows.n))
    size = len(words.items)

    def crowd_of(taste: Taste) -> tuple[Crowd, Timeline]:
        timeline = Timeline.build(taste, training.seed)
        return Crowd.fit(taste, timeline, graph, size), timeline

    def regulars(fold: Fold) -> list[Examples]:
        taste, documents = Taste(fold.known), catalogue.documents_without(world, fold)
        crowd, timeline = crowd_of(taste)
        signals = Signals.fit(taste, crowd, words if documents is None else Words.fit(documents), training)
        examples = []
        for users in _batches(fold.users[taste.mean(taste.plain.values)[fold.users] > 0]):
            own = Taste(of_users(fold.known, users))
            wanted = own.profiles["valued"].times(signals.words.items)
            slate = signals.slate(world, users, own, wanted, None, Past(timeline, own))
            examples.append(Examples(slate, fold.answers(users), users, own.latest.lengths < COLD_UNDER))
        return examples

    def newcomers(fold: Fold) -> list[Examples]:
        crowd, _ = crowd_of(Taste(fold.known))
        return [
            Examples(
                crowd.slate(world, users, Taste(of_users(fold.known, users)).seen),
                fold.answers(users),
                users,
                users < 0,
            )
            for users in _batches(fold.users)
        ]

    examples = [part for fold in latest_folds(histories, rng) for part in regulars(fold)]
    blend = fit_blend(examples, PRIOR, training, task=catalogue.task, size=size)
    examples = [part for fold in newcomer_folds(histories, graph.lengths > 0, rng) for part in newcomers(fold)]
    newcomer_blend = fit_blend(examples, NEWCOMER_PRIOR, training, task=catalogue.task, size=size)
    taste = Taste(histories)
    scores = (*blend.scores, *(replace(score, group="newcomers") for score in newcomer_blend.scores))
    return Auto(catalogue, Signals.fit(taste, crowd_of(taste)[0], words, training), blend, newcomer_blend, scores)


def _batches(users: Array) -> list[Array]:
    return [users[first : first + 4 * BATCH].astype(np.int32) for first in range(0, len(users), 4 * BATCH)]
