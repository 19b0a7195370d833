"""The signals of `auto`. To add one, write how to read it, and add a line to SIGNALS."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import CLOSED
from app.models.arrays import fitted
from app.models.blend.candidates import CandidateBatch
from app.models.friends import paths
from app.models.friends.candidates import Retrieved, SocialIndex
from app.models.friends.interests import INTERESTS
from app.models.friends.user_stats import DEGREES, OUTGOING_TIES, RECENT_INCOMING, TIES, log_degrees


@dataclass(frozen=True, eq=False)
class Pairs:
    """A batch of users, each with their candidates. All arrays end in (users, candidates)."""

    index: SocialIndex
    found: Retrieved
    ids: NDArray[np.int32]
    open_ids: NDArray[np.int32]  # NOBODY in place of the CLOSED, whose ties may say nothing
    path_sums: Array


Reader = Callable[[Pairs], Array | None]
"""Gives (users, candidates), or None on a site that has no basis for the signal."""


class Signal(NamedTuple):
    name: str
    read: Reader
    prior: float = 0.0
    """Its weight, in log odds, where there is too little to learn from."""
    log_floor: float = 0.0
    """If its size means something beside its order: about its smallest value, which is added before a logarithm."""


def _paths(column: int, *, directed: bool = False) -> Reader:
    return lambda pairs: None if directed and not pairs.index.graph.directed else pairs.path_sums[column]


def _messages(direction: int) -> Reader:
    return lambda pairs: np.log1p(pairs.found.messages[direction].at(pairs.ids)) if pairs.found.messages else None


def _shared(interest: str) -> Reader:
    def read(pairs: Pairs) -> Array | None:
        known = pairs.index.interests.get(interest)
        return None if known is None else pairs.found.profiles[interest].dots(known.profiles, pairs.ids)

    return read


def _friend_of_similar(interest: str) -> Reader:
    def read(pairs: Pairs) -> Array | None:
        friends = pairs.found.friends_of_similar.get(interest)
        return None if friends is None else friends.at(pairs.open_ids)

    return read


SIGNALS = (
    Signal("mutual", _paths(paths.MUTUAL), prior=1.0, log_floor=0.3),
    Signal("resource", _paths(paths.RESOURCE), prior=2.0, log_floor=0.003),
    Signal("embedded", _paths(paths.EMBEDDED), log_floor=0.0003),
    Signal("resource_3", _paths(paths.RESOURCE_3), prior=1.0, log_floor=0.0003),
    Signal("embedded_3", _paths(paths.EMBEDDED_3)),
    Signal("via_similar", _paths(paths.VIA_SIMILAR)),
    Signal("out_out", _paths(paths.OUT_OUT, directed=True)),
    Signal("out_in", _paths(paths.OUT_IN, directed=True)),
    Signal("in_out", _paths(paths.IN_OUT, directed=True)),
    Signal("in_in", _paths(paths.IN_IN, directed=True)),
    Signal("followed_by_similar", _paths(paths.FOLLOWED_BY_SIMILAR, directed=True)),
    Signal("follows_you", lambda pairs: np.sign(pairs.found.followers.at(pairs.ids)), prior=2.0),
    Signal("popular", lambda pairs: fitted(pairs.index.popularity, pairs.open_ids), prior=0.5),
    Signal("wrote_to", _messages(0), prior=1.0),
    Signal("heard_from", _messages(1), prior=0.5),
    *(Signal(name, _shared(name), prior=1.5, log_floor=0.01) for name in INTERESTS),
    *(Signal(f"friend_of_similar_{name}", _friend_of_similar(name), prior=0.5) for name in INTERESTS),
)
PRIOR = {signal.name: signal.prior for signal in SIGNALS if signal.prior}


def describe(index: SocialIndex, found: Retrieved, ids: NDArray[np.int32]) -> CandidateBatch:
    """The signals for these candidates, and as statistics their degrees as of the fit and the users' own as of now."""
    flags = found.near.flags
    path_sums = paths.count_paths(found.reach, index.graph.ties, index.embeddedness, flags, ids)
    pairs = Pairs(index, found, ids, np.where(flags[ids] & CLOSED, NOBODY, ids), path_sums)
    signals, statistics = {}, {}
    for signal in SIGNALS:
        if (values := signal.read(pairs)) is not None:
            signals[signal.name] = values
            if signal.log_floor:
                statistics[f"log_{signal.name}"] = np.log(values + signal.log_floor)
    theirs, own = fitted(index.degrees, pairs.open_ids), log_degrees(found.near.own)
    by_direction = range(OUTGOING_TIES, len(DEGREES)) if index.graph.directed else ()
    for column in (TIES, *[RECENT_INCOMING] * index.graph.timed, *by_direction):
        statistics[DEGREES[column]] = theirs[:, :, column]
        statistics[f"own_{DEGREES[column]}"] = own[:, column, None]
    return CandidateBatch(ids, signals, statistics)
