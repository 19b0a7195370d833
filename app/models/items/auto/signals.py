"""The slates of users who have a history, and of newcomers, who have at most their ties."""

from dataclasses import dataclass

import numpy as np

from app.data.rows import Array
from app.data.world import World
from app.models.base import Training
from app.models.blend.slate import Slate, vote
from app.models.blend.sparse import Sparse
from app.models.items.auto.circle import Circle, current_ties
from app.models.items.auto.facts import Facts
from app.models.items.auto.low_rank import BROAD, COARSE, FINE, LowRank
from app.models.items.auto.neighbours import fit_sequels, fit_walks
from app.models.items.auto.taste import Taste, look_up
from app.models.items.auto.trends import Past, Present, Timeline
from app.models.items.auto.words import Words

CANDIDATES = 200
VOTES = 100  # of one signal
LARGE = 500_000  # records, from which the rank and the lists of neighbours are smaller
NEGATIVE = ("disliked", "refused")


@dataclass(frozen=True, eq=False)
class Crowd:
    """The signals that need nothing of the user but ties."""

    facts: Facts
    present: Present
    circle: Circle

    @classmethod
    def fit(cls, taste: Taste, timeline: Timeline, graph: Sparse, size: int) -> "Crowd":
        return cls(Facts.fit(taste, size, graph.lengths > 0), Present.build(timeline, size), Circle.fit(taste, graph))

    def slate(self, world: World, users: Array, seen: Sparse, among: Array | None = None) -> Slate:
        ties, followers = current_ties(world, users)
        found = self.circle.around(world, users, ties, followers, seen) if len(ties.ids) + len(followers.ids) else {}
        ballots = [self.facts.ballot, self.present.ballot, *(items.top(VOTES) for items in found.values())]
        ids = vote(ballots, CANDIDATES, seen) if among is None else among[None]
        slate = self.describe(ids, found, self.present, ties)
        if found:
            slate.statistics["friend_count"] = np.log1p(slate.signals["friends"])
        return slate

    def describe(self, ids: Array, found: dict[str, Sparse], moment: Present | Past, ties: Sparse) -> Slate:
        (likes, facts), (trending, trends) = self.facts.describe(ids), moment.describe(ids)
        signals = {name: items.at(ids) for name, items in found.items()} | {"popular": likes, "trending": trending}
        return Slate(ids, signals, facts | trends | {"ties": self.circle.active(ties)})


@dataclass(frozen=True, eq=False)
class Signals:
    crowd: Crowd
    walks: Sparse
    sequels: Sparse
    low_rank: LowRank
    words: Words

    @classmethod
    def fit(cls, taste: Taste, crowd: Crowd, words: Words, training: Training) -> "Signals":
        size = len(words.items)
        rank, neighbours = (64, 50) if len(taste.rows) > LARGE else (192, 100)
        fans = Sparse.from_scipy(taste.plain.to_scipy(size).T)
        walks = fit_walks(taste, fans, neighbours, training.workers)
        sequels = fit_sequels(taste, size, neighbours, training.workers)
        return cls(crowd, walks, sequels, LowRank.fit(taste.latest, size, rank, training.seed), words)

    def slate(
        self, world: World, users: Array, taste: Taste, wanted: Sparse, among: Array | None, moment: Present | Past
    ) -> Slate:
        """`wanted` has the words of each user's items."""
        profiles, seen, (ties, _) = taste.profiles, taste.seen if among is None else None, current_ties(world, users)
        found = {f"walk_{name}": profile.times(self.walks, without=seen) for name, profile in profiles.items()}
        if "recent" in profiles:
            last = taste.plain.with_values(taste.plain.values * taste.dated * 0.6**taste.ranks * (taste.ranks < 10))
            recent = profiles["recent"].with_values(profiles["recent"].values * (taste.ranks < 60))
            found |= {"next": last.times(self.sequels, without=seen), "soon": recent.times(self.sequels, without=seen)}
        if len(ties.ids):
            found |= self.crowd.circle.near(ties, seen)
        if among is None:
            ballots = [items.top(VOTES) for name, items in found.items() if not name.endswith(NEGATIVE)]
            ballots += [self.words.find(wanted, seen).top(VOTES // 5), self.crowd.facts.ballot, moment.ballot]
        ids = vote(ballots, CANDIDATES, seen) if among is None else among[None]
        slate = self.crowd.describe(ids, found, moment, ties)
        queries = {f"fine_{name}": (profile, FINE) for name, profile in profiles.items()}
        queries |= {"broad": (taste.plain, BROAD), "coarse": (taste.plain, COARSE), "all": (taste.latest, FINE)}
        slate.signals.update(self.low_rank.score(queries, ids), words=wanted.dots(self.words.items, ids))
        if "recent" in profiles:
            slate.signals["recent_words"] = recent.times(self.words.items).dots(self.words.items, ids)
        usual = taste.mean(self.crowd.facts.log_counts.take(taste.latest.ids, mode="clip"))[:, None]
        slate.statistics.update(
            history=np.log1p(taste.latest.lengths)[:, None],
            generosity=taste.mean(taste.levels)[:, None],
            mainstream=usual,
            unusual=np.abs(slate.statistics["count"] - usual),
        )
        return slate
