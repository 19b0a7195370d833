"""Candidate generation for `auto`: people near in ties, followers, similar users, correspondents and the popular."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.rules import barred_people
from app.data.world import CLOSED, UNSUGGESTED, World
from app.models.arrays import Mask, fitted
from app.models.blend.candidates import rank_fusion
from app.models.blend.sparse import Sparse
from app.models.friends import paths
from app.models.friends.graph import INCOMING, MAX_NEIGHBOURS, OLDEST, Neighbourhood, TieGraph
from app.models.friends.interests import INTERESTS, InterestIndex, fit_interests, tfidf
from app.models.friends.user_stats import INCOMING_TIES, RECENT_INCOMING, log_degrees

CANDIDATES = 100
INTERMEDIARIES = 60  # users two ties away, through whom a third tie finds candidates
NEAREST = 30  # similar users, who are candidates along with their friends


@dataclass(frozen=True, eq=False)
class SocialIndex:
    """What a fit knows of all users."""

    graph: TieGraph
    embeddedness: NDArray[np.float32]  # (ties,)
    degrees: NDArray[np.float32]  # (users, DEGREES)
    interests: dict[str, InterestIndex]

    @classmethod
    def build(cls, world: World, interests: dict[str, InterestIndex] | None = None) -> "SocialIndex":
        graph, interests = TieGraph.build(world), fit_interests(world) if interests is None else interests
        return cls(graph, paths.tie_embeddedness(graph.ties), log_degrees(graph.ties), interests)

    @cached_property
    def links(self) -> Sparse:
        return Sparse(self.graph.ties.starts, self.graph.ties.others, self.embeddedness, len(self.degrees))

    @cached_property
    def popularity(self) -> Array:
        """(users,): ties from others, the recent ones counting most. Following people makes nobody popular."""
        return np.expm1(self.degrees[:, RECENT_INCOMING if self.graph.timed else INCOMING_TIES])

    @cached_property
    def popular(self) -> Sparse:
        """One row, of everybody who has a follower."""
        return Sparse.from_scipy(csr_array(self.popularity[None]))

    @cached_property
    def most_popular(self) -> Sparse:
        return self.popular.top(CANDIDATES)


@dataclass(frozen=True, eq=False)
class Retrieved:
    """What is found around each user of a batch, a row each. The dictionaries go by INTERESTS."""

    near: Neighbourhood
    reach: paths.TwoHops
    followers: Sparse  # whose tie is not returned; the newest have the highest values
    profiles: dict[str, Sparse]
    similar: dict[str, Sparse]
    friends_of_similar: dict[str, Sparse]  # Some may be CLOSED.
    messages: tuple[Sparse, ...]  # how many were sent to each person, and received; none on a site without any

    @classmethod
    def around(cls, world: World, users: NDArray[np.int32], index: SocialIndex) -> "Retrieved":
        profiles, similar = {}, {}
        for name, known in index.interests.items():
            profiles[name] = tfidf(INTERESTS[name](world, users), known.idf)
            similar[name] = profiles[name].times(known.postings).top(NEAREST + 1)  # One of them is the user.
        messages = () if world.messages.empty else _message_counts(world, users)
        near = index.graph.around(world, users)
        reach = paths.TwoHops(*paths.two_hops(near, index.embeddedness, index.graph.degrees))
        ties = Sparse.build(near.own.starts, near.own.others, OLDEST + 1.0 - near.own.ages)
        friends = {name: _friends_of(found, near, index.links) for name, found in similar.items()}
        return cls(near, reach, ties.where(near.own.directions == INCOMING), profiles, similar, friends, messages)

    def candidates(self, world: World, index: SocialIndex, eligible: Mask | None) -> NDArray[np.int32]:
        """(users, CANDIDATES at most), padded with NOBODY."""
        starts, ids, sums = self.reach
        barred = _barred(world, self.near.users)

        def best(found: Sparse, count: int, unwanted: int = UNSUGGESTED) -> Sparse:
            if eligible is not None:
                found = found.where(fitted(eligible, found.ids))
            found = found.top(count)
            flags = self.near.flags[found.ids] & unwanted
            return found.where(flags == 0) if flags.any() else found

        resource = Sparse.build(starts, ids, sums[:, paths.RESOURCE])
        intermediaries = resource.with_values(resource.values * sums[:, paths.DAMPING]).top(INTERMEDIARIES)
        by_ties = [
            resource.summed(without=barred),
            resource.with_values(sums[:, paths.EMBEDDED]).summed(without=barred),
            intermediaries.times(index.links, without=barred, reading=MAX_NEIGHBOURS),
            *self.friends_of_similar.values(),
            *[self.followers] * (2 if len(self.followers.ids) else 0),  # Twice, as they are seldom in another ranking.
            index.most_popular if eligible is None else index.popular,
        ]
        rankings = [best(found, CANDIDATES, CLOSED | UNSUGGESTED) for found in by_ties]
        rankings += [best(found, NEAREST + 1) for found in (*self.similar.values(), *self.messages)]
        return rank_fusion(rankings, CANDIDATES, barred)


def _barred(world: World, users: Array) -> Sparse:
    """Whom the rules would strike out, so that one who dismisses many people still gets new ones."""
    barred = barred_people(world, users)
    return Sparse.build(barred.starts, barred.rows.other)


def _friends_of(similar: Sparse, near: Neighbourhood, links: Sparse) -> Sparse:
    others = similar.where((similar.ids != near.users[similar.owners]) & (near.flags[similar.ids] & CLOSED == 0))
    return others.with_values(others.values**2).times(links, reading=MAX_NEIGHBOURS)


def _message_counts(world: World, users: Array) -> tuple[Sparse, Sparse]:
    """Only a user's own messages are read, so no third person's list depends on them."""
    sent, received = world.messages.by("sender", users), world.messages.by("recipient", users)
    return (
        Sparse.build(sent.starts, sent.rows.recipient).summed(),
        Sparse.build(received.starts, received.rows.sender).summed(),
    )
