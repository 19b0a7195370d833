"""The signals that start from a user's own history, and the slate of such a user."""

from dataclasses import dataclass, replace

import numpy as np

from app.data.rows import Array
from app.data.world import World
from app.models.base import Training
from app.models.blend.candidates import CandidateBatch
from app.models.blend.sparse import Sparse
from app.models.items.auto.circle import Ties
from app.models.items.auto.crowd import Crowd, nominate
from app.models.items.auto.factors import Factors
from app.models.items.auto.low_rank import BROAD, COARSE, FINE, LowRank
from app.models.items.auto.neighbours import fans_of, fit_sequels, fit_walks
from app.models.items.auto.taste import LARGE, NEGATIVE, Taste
from app.models.items.auto.trends import Past, Present

NEIGHBOURS, RANK = 100, 64
FANS = 100  # of an item, through whom similar users are found
WORD_VOTES = 20


@dataclass(frozen=True, eq=False)
class Signals:
    crowd: Crowd
    fans: Sparse
    walks: Sparse
    sequels: Sparse
    factors: Factors
    favourites: LowRank
    """Spanned by what users liked, where the crowd's is by all that they chose."""

    @classmethod
    def fit(cls, taste: Taste, crowd: Crowd, training: Training) -> "Signals":
        size = len(crowd.words.items)
        count, rank = (NEIGHBOURS // 2, RANK // 2) if len(taste.rows) > LARGE else (NEIGHBOURS, RANK)
        fans = fans_of(taste, size)
        walks = fit_walks(taste, fans, count, training.workers)
        sequels = fit_sequels(taste, size, count, training.workers)
        fans, factors = fans.top(FANS), Factors.fit(taste.plain, size, training.seed)
        liked = taste.plain.with_values(taste.plain.values * taste.rows.positive * np.exp(taste.surprises / 3))
        return cls(crowd, fans, walks, sequels, factors, LowRank.fit(liked, size, rank, training.seed))

    def recounted(self, taste: Taste, crowd: Crowd) -> "Signals":
        """For slightly more feedback: how items relate is kept, and who has which is brought up to date."""
        return replace(self, crowd=crowd, fans=fans_of(taste, len(crowd.words.items)).top(FANS))

    def slate(
        self,
        world: World,
        users: Array,
        taste: Taste,
        wanted: Sparse,
        moment: Present | Past,
        among: Array | None = None,
    ) -> CandidateBatch:
        """`wanted` has the words of each user's items."""
        crowd, ties = self.crowd, Ties.of(world, users)
        found = self._find(taste, ties, taste.seen_except(among))
        ballots = [crowd.ballot(items) for items in found.values()] + [crowd.facts.ballot, moment.ballot]
        if len(wanted.ids):
            ballots.append(crowd.ballot(crowd.words.find(wanted, taste.seen), WORD_VOTES))
        slate = crowd.describe(nominate(ballots, taste.seen, among), found, moment, ties)
        slate.signals.update(self._score(taste, wanted, slate.ids) | self.objections(taste, slate.ids))
        usual = taste.mean(crowd.facts.log_counts(taste.latest.ids))[:, None]
        slate.statistics.update(
            history=np.log1p(taste.latest.lengths)[:, None],
            generosity=taste.mean(taste.levels)[:, None],
            mainstream=usual,
            unusual=np.abs(slate.statistics["count"] - usual),
        )
        return slate

    def objections(self, taste: Taste, ids: Array) -> dict[str, Array]:
        """How near the candidates are to what the users disliked."""
        profiles = {name: taste.profiles[name] for name in NEGATIVE if name in taste.profiles}
        return {f"walk_{name}": profile.times(self.walks).at(ids) for name, profile in profiles.items()}

    def _find(self, taste: Taste, ties: Ties, seen: Sparse) -> dict[str, Sparse]:
        """The signals that name candidates."""
        profiles = {name: profile for name, profile in taste.profiles.items() if name not in NEGATIVE}
        found = {f"walk_{name}": profile.times(self.walks, without=seen) for name, profile in profiles.items()}
        if "recent" in profiles:
            found["next"] = taste.fading(0.6).times(self.sequels, without=seen)
            found["soon"] = profiles["recent"].times(self.sequels, without=seen)
        if len(ties.chosen.ids):
            found |= self.crowd.circle.near(ties.chosen, seen)
        return found

    def _score(self, taste: Taste, wanted: Sparse, ids: Array) -> dict[str, Array]:
        """The signals that only judge them."""
        queries = {f"fine_{name}": (profile, FINE) for name, profile in taste.profiles.items()}
        queries |= {"broad": (taste.plain, BROAD), "coarse": (taste.plain, COARSE)}
        scores = self.crowd.low_rank.score(queries, ids) | {"factors": self.factors.score(taste.plain, ids)}
        valued = taste.profiles["valued"]
        scores |= self.favourites.score({"liked_fine": (valued, FINE), "liked_broad": (valued, BROAD)}, ids)
        if len(wanted.ids):
            words = self.crowd.words.items
            scores["words"] = wanted.dots(words, ids)
            if "recent" in taste.profiles:
                scores["recent_words"] = taste.profiles["recent"].times(words).dots(words, ids)
        return scores
