"""The signals that need nothing of a user but ties, and the slate of a newcomer, who has no more than that."""

from dataclasses import dataclass, replace

import numpy as np

from app.data.rows import Array
from app.data.world import World
from app.models.blend.candidates import CandidateBatch, rank_fusion
from app.models.blend.sparse import Sparse
from app.models.items.auto.circle import Circle, Ties
from app.models.items.auto.facts import Facts, chart
from app.models.items.auto.low_rank import BROAD, COARSE, FINE, LowRank
from app.models.items.auto.taste import LARGE, Taste
from app.models.items.auto.trends import Past, Present, Timeline
from app.models.items.auto.words import Words
from app.models.items.feedback import UNRATED

CANDIDATES = 200
VOTES = 100  # of one signal
MANY_WITHHELD = 0.1
RANK, RANK_IF_LARGE = 192, 64


def nominate(ballots: list[Sparse], seen: Sparse, among: Array | None) -> Array:
    """The candidates, followed by `among`: signals are relative, so those are scored beside the best there are."""
    ids = rank_fusion(ballots, CANDIDATES, seen)
    return ids if among is None else np.hstack([ids, among[None]], dtype=np.int32)


@dataclass(frozen=True, eq=False)
class Crowd:
    facts: Facts
    present: Present
    circle: Circle
    low_rank: LowRank
    words: Words
    offered: Array | None = None
    """Which items may be candidates, if not all."""

    @classmethod
    def fit(
        cls, taste: Taste, timeline: Timeline, graph: Sparse, words: Words, seed: int, low_rank: LowRank | None = None
    ) -> "Crowd":
        size, rank = len(words.items), RANK_IF_LARGE if len(taste.rows) > LARGE else RANK
        if low_rank is None:
            chosen = taste.plain.with_values(np.maximum(taste.plain.values, taste.rows.rating != UNRATED))
            low_rank = LowRank.fit(chosen, size, rank, seed)
        facts, present = Facts.fit(taste, size, graph.lengths > 0), Present.build(timeline, size)
        return cls(facts, present, Circle.fit(taste, graph), low_rank, words)

    def offering(self, offered: Array) -> "Crowd":
        """Where many items are expired or hidden, a crowd that wastes no candidates on them."""
        if np.count_nonzero(offered) >= (1 - MANY_WITHHELD) * len(offered):
            return self
        facts = replace(self.facts, ballot=chart(self.facts.table[:-1, 0] * offered))
        present = replace(self.present, ballot=chart(self.present.table[:-1, 0] * offered))
        return replace(self, facts=facts, present=present, offered=offered)

    def ballot(self, items: Sparse, count: int = VOTES) -> Sparse:
        return (items if self.offered is None else items.where(self.offered[items.ids])).top(count)

    def slate(
        self, world: World, users: Array, taste: Taste, among: Array | None = None
    ) -> tuple[CandidateBatch, Sparse]:
        """The newcomers' slate, and the words of what their ties like."""
        ties, skipped = Ties.of(world, users), taste.seen_except(among)
        found = self.circle.around(world, users, ties, skipped) if len(ties.everyone.ids) else {}
        ballots = {name: self.ballot(items) for name, items in found.items()}
        ids = nominate([*ballots.values(), self.facts.ballot, self.present.ballot], taste.seen, among)
        slate = self.describe(ids, found, self.present, ties)
        favourites = ballots.get("few_friends", taste.plain)  # With no ties, a profile as empty as the users' own.
        wanted = favourites.times(self.words.items)
        queries = {"broad": (favourites, BROAD), "fine": (favourites, FINE), "coarse": (favourites, COARSE)}
        slate.signals.update(self.low_rank.score(queries, ids), words=wanted.dots(self.words.items, ids))
        slate.statistics.update(
            friend_count=np.log1p(slate.signals.get("friends", 0)), circle=self.circle.active(ties.everyone)
        )
        return slate, wanted

    def describe(self, ids: Array, found: dict[str, Sparse], moment: Present | Past, ties: Ties) -> CandidateBatch:
        (likes, facts), (trending, trends) = self.facts.describe(ids), moment.describe(ids)
        signals = {name: items.at(ids) for name, items in found.items()} | {"popular": likes, "trending": trending}
        return CandidateBatch(ids, signals, facts | trends | {"ties": self.circle.active(ties.chosen)})
