"""Knowledge-sharing communities: askers who are helped by the same authorities, with those authorities."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from app.data.rows import Array
from app.data.world import CLOSED, World
from app.models.blend.sparse import diagonal
from app.models.experts.history import History
from app.models.experts.standings import Authorities
from app.models.experts.tranclus import tranclus

NAMING_TOPICS = 5


@dataclass(frozen=True, eq=False)
class Community:
    """In each field, what has most answers comes first."""

    askers: Array
    experts: Array
    topics: list[str]


def find_communities(world: World, topic: str | None) -> list[Community]:
    """Most askers first. Without a `topic`, an authority overall or in any of the main topics counts."""
    history = History.gather(world)
    authorities = Authorities.fit(history)
    subjects = range(len(authorities.cuts)) if topic is None else history.topics.known([topic])
    if not subjects:
        return []
    filed = history.filed
    helped = filed[(filed.topic == subjects[0]) & (filed.asker >= 0)]
    helped = helped[world.flags[helped.asker] & CLOSED == 0]
    helped = helped[np.isin(helped.author, np.concatenate([authorities.of(subject) for subject in subjects]))]

    helpers = defaultdict(set)
    for asker, author in zip(world.users.names(helped.asker), helped.author.tolist(), strict=True):
        helpers[asker].add(author)
    askers = sorted(helpers)
    cluster_of = dict(zip(askers, tranclus([list(helpers[asker]) for asker in askers]), strict=True))
    members = defaultdict(list)
    for place, asker in enumerate(world.users.names(helped.asker)):
        members[cluster_of[asker]].append(place)

    communities = []
    for rows in (helped[np.array(members[cluster])] for cluster in sorted(members)):
        topics = _commonest(diagonal(rows.position).times(history.vectors).ids)[:NAMING_TOPICS]
        communities.append(
            Community(_commonest(rows.asker), _commonest(rows.author), history.topics.names.take(topics))
        )
    return sorted(communities, key=lambda community: -len(community.askers))


def _commonest(numbers: Array) -> Array:
    return np.array([number for number, _ in Counter(numbers.tolist()).most_common()], np.int32)
