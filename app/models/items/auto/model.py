"""The fitted `auto` model, and its answers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import World
from app.models.base import NOTHING, RecQuery, Score, Scored, Training
from app.models.blend.candidates import rank_fusion
from app.models.blend.fit import fixed_blend
from app.models.blend.model import Blend, BlendedRecommender, only_row
from app.models.blend.sparse import Sparse, diagonal
from app.models.items.auto.arrivals import Arrivals
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.crowd import CANDIDATES
from app.models.items.auto.fit import OBJECTIONS, PRIOR, Learner
from app.models.items.auto.signals import Signals
from app.models.items.auto.taste import Taste, look_up, of_users
from app.models.items.auto.worth import learn_worth

STRANGER_PRIOR = {"popular": 2.0, "trending": 2.0, "liked_share": 2.0, **OBJECTIONS}
STRANGER_BLEND = fixed_blend(STRANGER_PRIOR, ("popular", "trending", *OBJECTIONS), ("liked_share",))
"""For a user with neither a history nor ties."""
UNLEARNED_BLEND = fixed_blend(PRIOR, tuple(PRIOR))
POOR_RATINGS = 3  # Fewer, with nothing liked beside them, are verdicts on items and not on their kind.


@dataclass(frozen=True, eq=False)
class Auto(BlendedRecommender):
    catalogue: Catalogue
    signals: Signals
    blend: Blend
    newcomer_blend: Blend
    first_new: int
    scores: tuple[Score, ...]

    def score(self, world: World, users: NDArray[np.int32], liked: Array, among: Array | None) -> tuple[Array, Array]:
        taste = Taste(self.catalogue.histories(world, users, liked))
        if taste.telling.all() or not taste.telling.any():
            return self._score_alike(world, users, taste, among)
        groups = [np.flatnonzero(taste.telling), np.flatnonzero(~taste.telling)]
        parts = [self._score_alike(world, users[rows], Taste(of_users(taste.histories, rows)), None) for rows in groups]
        shape = len(users), max(found.shape[1] for found, _ in parts)
        ids, scores = np.full(shape, NOBODY, np.int32), np.zeros(shape, np.float32)
        for rows, (found, values) in zip(groups, parts, strict=True):
            ids[rows, : found.shape[1]], scores[rows, : found.shape[1]] = found, values
        return ids, scores

    def recommend_with(self, world: World, query: RecQuery, among: NDArray[np.int32]) -> tuple[Scored, Scored]:
        users = np.array([query.user], np.int32)
        taste = Taste(self.catalogue.histories(world, users, query.liked))
        ids, scores, wanted = self._blended(world, users, taste, among)
        own = slice(ids.shape[1] - len(among))
        chosen = self._arrivals.join(world, ids[:, own], scores[:, own], wanted, taste.seen)
        asked = self._asked(world, ids, scores, wanted, len(among))
        return only_row(*chosen), only_row(*asked)

    def similar(self, world: World, number: int) -> Scored:
        """By shared fans, by the low-rank space and by words, the last of which also serve a new item."""
        if not 0 <= number < len(self.catalogue.register(world)):
            return NOTHING
        crowd, own = self.signals.crowd, diagonal(np.array([number]))
        wanted = own.times(crowd.words.items) if number < self.first_new else self._arrivals.read(world, own.ids)
        walked = own.times(self.signals.walks)
        ids = rank_fusion([walked, crowd.ballot(crowd.words.find(wanted, own))], CANDIDATES, own)
        scores = walked.at(ids) / walked.values.max(initial=1e-30) + wanted.dots(crowd.words.items, ids)
        scores += crowd.low_rank.cosines(number, ids[0])
        return only_row(*self._arrivals.join(world, ids, scores, wanted, own))

    def similar_users(self, world: World, user: int) -> Scored:
        """By the cosine of what they like, in which rare items count more."""
        users, crowd = np.array([user], np.int32), self.signals.crowd
        taste = Taste(self.catalogue.histories(world, users))
        weights = taste.plain.values * ~taste.rows.disliked / (1 + crowd.facts.log_counts(taste.latest.ids))
        own = taste.latest.with_values(weights / (np.linalg.norm(weights) + 1e-12))
        ids = own.times(self.signals.fans, without=diagonal(users)).top(5 * CANDIDATES).ids
        scores = own.dots(crowd.circle.likes, ids[None])[0] * look_up(crowd.circle.scales, ids)[:, 0]
        return Scored(ids, scores).where(scores > 0)

    def _score_alike(self, world: World, users: Array, taste: Taste, among: Array | None) -> tuple[Array, Array]:
        """For users who all have a history, or who all have none."""
        ids, scores, wanted = self._blended(world, users, taste, among)
        if among is None:
            return self._arrivals.join(world, ids, scores, wanted, taste.seen)
        return self._asked(world, ids, scores, wanted, len(among))

    def _blended(self, world: World, users: Array, taste: Taste, among: Array | None) -> tuple[Array, Array, Sparse]:
        """The candidates followed by `among`, their scores, and the words that each user wants."""
        return (self._regulars if taste.telling.any() else self._newcomers)(world, users, taste, among)

    def _asked(self, world: World, ids: Array, scores: Array, wanted: Sparse, count: int) -> tuple[Array, Array]:
        last = slice(ids.shape[1] - count, None)
        return ids[:, last], self._arrivals.rescore(world, ids, scores, wanted)[:, last]

    def _regulars(self, world: World, users: Array, taste: Taste, among: Array | None) -> tuple[Array, Array, Sparse]:
        wanted = self._arrivals.words_of(world, taste.profiles["valued"])
        slate = self.signals.slate(world, users, taste, wanted, self.signals.crowd.present, among)
        scores = self.blend.score(slate)
        if taste.latest.width > self.first_new:  # No hold-out shows a user whose items are all new.
            settled = taste.plain.where(taste.plain.ids < self.first_new).sums[:, None] > 0
            scores = np.where(settled, scores, UNLEARNED_BLEND.score(slate))
        return slate.ids, scores, wanted

    def _newcomers(self, world: World, users: Array, taste: Taste, among: Array | None) -> tuple[Array, Array, Sparse]:
        slate, wanted = self.signals.crowd.slate(world, users, taste, among)
        slate.signals.update(self.signals.objections(taste, slate.ids))
        if "walk_disliked" in slate.signals:
            slate.signals["walk_disliked"] *= taste.latest.lengths[:, None] >= POOR_RATINGS
        tied = slate.statistics["circle"] > 0
        return slate.ids, np.where(tied, self.newcomer_blend.score(slate), STRANGER_BLEND.score(slate)), wanted

    @cached_property
    def _arrivals(self) -> Arrivals:
        return Arrivals(self.catalogue, self.signals.crowd.words, self.first_new)


def fit_auto(world: World, training: Training) -> Auto:
    return fit_catalogue(Catalogue(learn_worth(world, training.seed)), world, training)


def fit_catalogue(catalogue: Catalogue, world: World, training: Training) -> Auto:
    learner = Learner.prepare(catalogue, world, training)
    (signals, blend, newcomer_blend), rows = learner.learn(), learner.histories.rows
    scores = (*blend.scores, *(replace(score, group="newcomers") for score in newcomer_blend.scores))
    return Auto(catalogue, signals, blend, newcomer_blend, int(rows.item[rows.seen].max(initial=-1)) + 1, scores)
