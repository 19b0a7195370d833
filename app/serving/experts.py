"""Lists of experts, with the rules that hold for every model."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from app.data.kinds import BLOCK
from app.data.rows import Array
from app.data.world import CLOSED, UNDISCOVERABLE, UNSUGGESTED, World
from app.models.base import NOTHING, Scored
from app.models.experts.communities import AskerCluster
from app.models.experts.rankings import Question, TopicRankings
from app.serving.lists import ListRequest, Page, ResultType, scored_page
from app.serving.rules import Mask
from app.serving.sets import absent


def allowed_experts(world: World, user: int, people: Array, now: float) -> Mask:
    """Not the user, nor anyone who has a block with them in either direction or who may not be suggested."""
    outward, inward = world.edges.of("source", user), world.edges.of("target", user)
    blocked = np.append(outward.target[outward.kind == BLOCK], inward.source[inward.kind == BLOCK])
    return (world.flags[people] & UNSUGGESTED == 0) & (people != user) & absent(people, blocked)


EXPERTS = ResultType("experts", lambda world: world.users, allowed_experts)


class ExpertPage(NamedTuple):
    page: Page
    authority: list[bool]


def rank_experts(world: World, model: TopicRankings | None, request: ListRequest, topic: str | None) -> ExpertPage:
    found = model.rank(world, topic) if model else NOTHING
    return _page(world, model, request, found, Question(topics=(topic,) if topic else ()))


def match_experts(world: World, model: TopicRankings | None, request: ListRequest, question: Question) -> ExpertPage:
    return _page(world, model, request, model.match(world, question) if model else NOTHING, question)


def _page(
    world: World, model: TopicRankings | None, request: ListRequest, found: Scored, question: Question
) -> ExpertPage:
    page = scored_page(world, request, found)
    return ExpertPage(page, model.are_authorities(page.results.ids, question).tolist() if model else [])


def shown_communities(world: World, found: Iterable[AskerCluster]) -> Iterator[AskerCluster]:
    """Less the members who may not be shown now. Whom one asks is a private tie."""
    for community in found:
        askers = community.askers[world.flags[community.askers] & (CLOSED | UNDISCOVERABLE) == 0]
        experts = community.experts[world.flags[community.experts] & UNSUGGESTED == 0]
        if len(askers) and len(experts):
            yield AskerCluster(askers, experts, community.topics)
