"""Knowledge-sharing communities: askers who are helped by the same authorities, with those authorities."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from app.data.rows import Array
from app.data.world import CLOSED, World
from app.models.blend.sparse import diagonal
from app.models.experts.history import AnswerHistory
from app.models.experts.rankings import Authorities
from app.models.experts.tranclus import tranclus

NAMING_TOPICS = 5


@dataclass(frozen=True, eq=False)
class AskerCluster:
    """In each field, what has most answers comes first."""

    askers: Array
    experts: Array
    topics: list[str]


def find_communities(world: World, topic: str | None) -> list[AskerCluster]:
    """Most askers first. Without a `topic`, an authority overall or in any of the main topics counts."""
    history = AnswerHistory.gather(world)
    authorities = Authorities.fit(history)
    searched = range(len(authorities.cuts)) if topic is None else history.topics.known([topic])
    if not searched:
        return []
    topical = history.topical
    helped = topical[(topical.topic == searched[0]) & (topical.asker >= 0)]
    helped = helped[world.flags[helped.asker] & CLOSED == 0]
    helped = helped[np.isin(helped.author, np.concatenate([authorities.of(number) for number in searched]))]

    asker_ids, helpers = world.users.names(helped.asker), defaultdict(set)
    for asker, author in zip(asker_ids, helped.author.tolist(), strict=True):
        helpers[asker].add(author)
    askers = sorted(helpers)
    cluster_of = dict(zip(askers, tranclus([list(helpers[asker]) for asker in askers]), strict=True))
    members = defaultdict(list)
    for position, asker in enumerate(asker_ids):
        members[cluster_of[asker]].append(position)

    communities = []
    for rows in (helped[np.array(members[cluster])] for cluster in sorted(members)):
        topics = _commonest(diagonal(rows.position).times(history.vectors).ids)[:NAMING_TOPICS]
        communities.append(
            AskerCluster(_commonest(rows.asker), _commonest(rows.author), history.topics.names.take(topics))
        )
    return sorted(communities, key=lambda community: -len(community.askers))


def _commonest(numbers: Array) -> Array:
    return np.array([number for number, _ in Counter(numbers.tolist()).most_common()], np.int32)
