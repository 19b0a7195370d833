"""Lists of experts, with the rules that hold for every model."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from app.data.rows import Array
from app.data.rules import allowed_experts
from app.data.world import CLOSED, UNDISCOVERABLE, UNSUGGESTED, World
from app.lists.pipeline import scored_page
from app.lists.request import ListRequest, Page, ResultType
from app.models.arrays import fitted
from app.models.base import NOTHING, Scored
from app.models.experts import reasons
from app.models.experts.communities import AskerCluster
from app.models.experts.rankings import Match, Question, TopicRankings

EXPERTS = ResultType("experts", lambda world: world.users, allowed_experts)


class Balancing(NamedTuple):
    """How to keep the same few people from getting every question."""

    load: Scored = NOTHING  # users' open questions
    spread: float = 0.0
    seed: int = 0

    def applied(self, found: Scored) -> Scored:
        """Gumbel noise on log scores makes each come first in proportion to their score, at a `spread` of 1."""
        load = fitted(np.bincount(*self.load), found.ids)
        noise = self.spread * np.random.default_rng(self.seed).gumbel(size=len(found.ids))
        return Scored(found.ids, found.scores * np.exp(noise) / (1 + load))


class ExpertPage(NamedTuple):
    page: Page
    columns: dict[str, list[Any]]  # further fields, with a value for each result
    subject_known: bool = False


def rank_experts(
    world: World, model: TopicRankings | None, request: ListRequest, topic: str | None, explain: bool
) -> ExpertPage:
    page = scored_page(world, request, model.rank(world, topic) if model else NOTHING)
    question = Question(topics=(topic,) if topic else ())
    return ExpertPage(page, _describe(world, model, page.results.ids, question, {}, explain) if model else {})


def match_experts(
    world: World,
    model: TopicRankings | None,
    request: ListRequest,
    question: Question,
    balancing: Balancing,
    explain: bool,
) -> ExpertPage:
    if model is None:
        return ExpertPage(scored_page(world, request, NOTHING), {})
    specialists, others, closest = model.match(world, question)
    match = Match(balancing.applied(specialists), balancing.applied(others), closest)
    page = scored_page(world, request, match.ranking())
    columns = _describe(world, model, page.results.ids, question, closest, explain)
    columns["knows_subject"] = np.isin(page.results.ids, specialists.ids).tolist()
    return ExpertPage(page, columns, bool(allowed_experts(world, question.author, specialists.ids, request.now).any()))


def _describe(
    world: World, model: TopicRankings, users: Array, question: Question, closest: dict[int, int], explain: bool
) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {"authority": model.are_authorities(users, question).tolist()}
    if explain:
        found = reasons.explain(world, users, model.topics_of(question), closest)
        columns["reasons"] = [[reason._asdict() for reason in own] for own in found]
    return columns


def shown_communities(world: World, found: Iterable[AskerCluster]) -> Iterator[AskerCluster]:
    """Less the members who may not be shown now. Whom one asks is a private tie."""
    for community in found:
        askers = community.askers[world.flags[community.askers] & (CLOSED | UNDISCOVERABLE) == 0]
        experts = community.experts[world.flags[community.experts] & UNSUGGESTED == 0]
        if len(askers) and len(experts):
            yield AskerCluster(askers, experts, community.topics)
