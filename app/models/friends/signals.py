"""All that `auto` knows about each candidate: paths, direction, recency, taste and messages."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import CLOSED, World
from app.models.arrays import within
from app.models.blend.candidates import CandidateBatch
from app.models.blend.sparse import Sparse
from app.models.friends import overlap, paths
from app.models.friends.candidates import CANDIDATES, NEAREST, Leads, circle, letters
from app.models.friends.graph import INCOMING, OUTGOING, Surroundings, TieGraph
from app.models.friends.habits import DIRECTED, MESSAGE_HABITS, TIE_HABITS, TIMED, message_habits, tie_habits
from app.models.friends.taste import INTERESTS, Taste, weighed

ONLY_DIRECTED = (*DIRECTED, "out_out", "out_in", "in_out", "in_in", "followed_by_alike")
ONLY_TIMED = (*TIMED, "recent", "recent_3")
FLOORS = {"mutual": 0.3, "resource": 0.003, "close": 0.0003, "spread": 0.0003, "inside": 0.3} | dict.fromkeys(
    INTERESTS, 0.01
)
"""The signals whose size means something beside their order, each with the floor under its logarithm."""
Columns = dict[str, Array]


@dataclass(frozen=True, eq=False)
class Signals:
    graph: TieGraph
    closeness: NDArray[np.float32]  # of each tie
    habits: NDArray[np.float32]  # (users + 1, TIE_HABITS and, if there are messages, MESSAGE_HABITS)
    tastes: dict[str, Taste]
    unused: tuple[str, ...]  # what this graph has no basis for
    popularity: str  # the habit that measures it
    popular: Sparse  # one row

    @classmethod
    def build(cls, world: World, tastes: dict[str, Taste]) -> "Signals":
        graph = TieGraph.build(world)
        habits = tie_habits(graph.ties)
        if len(world.messages):
            habits = np.hstack([habits, message_habits(world)])
        directed = bool((graph.ties.ways != OUTGOING | INCOMING).any())
        unused = (() if directed else ONLY_DIRECTED) + (() if graph.timed else ONLY_TIMED)
        popularity = "ties_lately" if graph.timed else "incoming" if directed else "ties"
        standing = habits[:, TIE_HABITS.index(popularity)]
        popular = Sparse.build(np.array([0, len(habits)]), np.arange(len(habits)), standing).where(standing > 0)
        return cls(graph, paths.tie_closeness(graph.ties), habits, tastes, unused, popularity, popular.top(CANDIDATES))

    @cached_property
    def links(self) -> Sparse:
        return Sparse(self.graph.ties.starts, self.graph.ties.others, self.closeness, len(self.habits))

    def slate(self, world: World, users: NDArray[np.int32], among: Array | None = None) -> CandidateBatch:
        leads = self._leads(world, users)
        if among is None:
            ids = leads.elect(world, self.links, self.popular, timed=self.graph.timed)
        else:
            ids = among[within(among, len(leads.near.flags))][None].astype(np.int32)
        signals, statistics = self._paths(leads, ids), self._habits(leads.near, ids)
        signals["popular"] = np.expm1(statistics[self.popularity])
        statistics["follow_recency"] = leads.followers.at(ids)
        signals["follows_you"] = np.sign(statistics["follow_recency"])
        signals |= {name: np.log1p(counts.at(ids)) for name, counts in leads.letters.items()}
        for name, taste in self.tastes.items():
            signals[name] = leads.profiles[name].dots(taste.profiles, ids)
            signals[f"{name}_circle"] = leads.circles[name].at(ids) * (leads.near.flags[ids] & CLOSED == 0)
            statistics[f"own_{name}"] = np.log1p(leads.profiles[name].lengths, dtype=np.float32)[:, None]
            statistics[f"their_{name}"] = taste.breadth.take(ids, mode="clip")
        statistics |= {f"log_{name}": np.log(signals[name] + FLOORS[name]) for name in FLOORS if name in signals}
        return CandidateBatch(ids, self._used(signals), self._used(statistics))

    def _leads(self, world: World, users: NDArray[np.int32]) -> Leads:
        profiles = {name: weighed(INTERESTS[name](world, users), taste.rarity) for name, taste in self.tastes.items()}
        alike = {name: taste.alike(profiles[name]).top(NEAREST + 1) for name, taste in self.tastes.items()}
        exchanged = letters(world, users)
        near = self.graph.around(world, users)
        reach = paths.Reach(*paths.two_hops(near, self.closeness, self.graph.degrees))
        ties = Sparse.build(near.own.starts, near.own.others, paths.RECENCY[near.own.ages])
        circles = {name: circle(found, near, self.links) for name, found in alike.items()}
        return Leads(near, reach, ties.where(near.own.ways == INCOMING), profiles, alike, circles, exchanged)

    def _paths(self, leads: Leads, ids: Array) -> Columns:
        counts = paths.count_paths(leads.reach, self.graph.ties, self.closeness, leads.near.flags, ids)
        signals = dict(zip(paths.TWO_HOPS + paths.THREE_HOPS, counts, strict=True))
        signals["katz"] = signals["mutual"] + overlap.BETA * signals.pop("walks")
        return signals

    def _habits(self, near: Surroundings, ids: Array) -> Columns:
        """The candidates' habits as of the fit, and the users' own as of now. CLOSED candidates show none."""
        blank, names = len(self.habits) - 1, (TIE_HABITS + MESSAGE_HABITS)[: self.habits.shape[1]]
        theirs = self.habits.take(np.where(near.flags[ids] & CLOSED, blank, ids), axis=0, mode="clip")
        own = self.habits[np.minimum(near.users, blank)]  # NOBODY, too, picks the last row.
        own[:, : len(TIE_HABITS)] = tie_habits(near.own)[:-1]
        habits = {name: theirs[:, :, column] for column, name in enumerate(names)}
        return habits | {f"own_{name}": own[:, column, None] for column, name in enumerate(names)}

    def _used(self, columns: Columns) -> Columns:
        return {name: values for name, values in columns.items() if name.removeprefix("own_") not in self.unused}
