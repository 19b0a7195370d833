"""Whom `auto` considers: people near in ties, followers, people of like taste, correspondents and the popular."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.kinds import BLOCK, FRIEND, REQUEST
from app.data.rows import Array
from app.data.world import CLOSED, UNSUGGESTED, World
from app.models.blend.candidates import rank_fusion
from app.models.blend.sparse import Sparse
from app.models.friends import paths
from app.models.friends.graph import READING, Surroundings

CANDIDATES = 100
BRIDGES = 60  # users two ties away, through whom a third tie finds candidates
NEAREST = 30  # users of like taste, who are candidates along with their friends


@dataclass(frozen=True, eq=False)
class Leads:
    """What is found around each user of a batch. The dictionaries go by the names of signals."""

    near: Surroundings
    reach: paths.Reach
    followers: Sparse  # whose tie is not returned; the newest have the highest values
    profiles: dict[str, Sparse]
    alike: dict[str, Sparse]
    circles: dict[str, Sparse]
    letters: dict[str, Sparse]

    def elect(self, world: World, links: Sparse, popular: Sparse, *, timed: bool) -> NDArray[np.int32]:
        """The padded candidates. `links` is the graph, with each tie's closeness."""
        starts, ids, sums = self.reach
        flags, struck = self.near.flags, taken(world, self.near.users)
        shared = Sparse.build(starts, ids, sums[:, paths.RESOURCE])
        strong = shared.with_values(sums[:, paths.RECENT if timed else paths.CLOSE])
        bridges = shared.with_values(shared.values * sums[:, paths.DAMPING]).top(BRIDGES)
        by_ties = [
            shared.summed(without=struck),
            strong.summed(without=struck),
            bridges.times(links, without=struck, reading=READING),
            *self.circles.values(),
            *[self.followers] * (2 if len(self.followers.ids) else 0),  # They seldom have another vote.
        ]
        ballots = [_except(found.top(CANDIDATES), flags, CLOSED | UNSUGGESTED) for found in by_ties]
        ballots.append(_except(popular, flags, CLOSED | UNSUGGESTED))
        ballots += [_except(found, flags, UNSUGGESTED) for found in self.alike.values()]
        ballots += [_except(found.top(NEAREST), flags, UNSUGGESTED) for found in self.letters.values()]
        return rank_fusion(ballots, CANDIDATES, struck)


def circle(alike: Sparse, near: Surroundings, links: Sparse) -> Sparse:
    """The friends of those who are nearest in taste. Some may be CLOSED."""
    others = alike.where((alike.ids != near.users[alike.owners]) & (near.flags[alike.ids] & CLOSED == 0))
    return others.with_values(others.values**2).times(links, reading=READING)


def letters(world: World, users: Array) -> dict[str, Sparse]:
    """How many messages each user has exchanged with each other person. No third person's list depends on this."""
    if not len(world.messages) and not world.messages.version:
        return {}
    sent, received = world.messages.by("sender", users), world.messages.by("recipient", users)
    return {
        "wrote_to": Sparse.build(sent.starts, sent.rows.recipient).summed(),
        "heard_from": Sparse.build(received.starts, received.rows.sender).summed(),
    }


def taken(world: World, users: Array) -> Sparse:
    """Whom each user's own edges rule out, and the user. One who dismisses many people needs new ones."""
    made, received = world.edges.by("source", users), world.edges.by("target", users)
    kinds, real = received.rows.kind, np.flatnonzero(users >= 0)
    binding = (kinds == FRIEND) | (kinds == REQUEST) | (kinds == BLOCK)
    owners = np.concatenate([made.owners, received.owners[binding], real])
    order = owners.argsort(kind="stable")
    ids = np.concatenate([made.rows.target, received.rows.source[binding], users[real]])
    return Sparse.build(owners[order].searchsorted(np.arange(len(users) + 1)), ids[order])


def _except(ballot: Sparse, flags: Array, unwanted: int) -> Sparse:
    out = flags[ballot.ids] & unwanted
    return ballot.where(out == 0) if out.any() else ballot
