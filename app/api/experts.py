"""Who knows about a topic, who should answer a question, and who helps whom."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, Field

from app import limits
from app.api.cursors import Cursors
from app.api.rankings import ListQuery, list_request_for
from app.api.routing import RuntimeDep, direct, json_response, scoped_router
from app.api.schemas import Id, Name, Paging, Strict, Text, example, model_names
from app.models.experts.communities import find_communities
from app.models.experts.rankings import Question
from app.models.experts.registry import MODELS
from app.serving.experts import EXPERTS, ExpertPage, match_experts, rank_experts, shown_communities
from app.serving.recommend import rec_query_for
from app.serving.state import State

router = scoped_router("read", "Experts")
ExpertModel = model_names("ExpertModel", MODELS)


class MatchQuery(ListQuery):
    model: ExpertModel = ExpertModel.auto  # type: ignore[valid-type]


class ExpertQuery(ListQuery):
    model: ExpertModel = ExpertModel.auto  # type: ignore[valid-type]
    topic: Name | None = Field(None, description="In any letter case. Left out: all questions together.")
    user: Name | None = Field(None, description="A viewer, who is left out with everyone they have a block with.")


class CommunityQuery(Paging):
    topic: Name | None = Field(None, description="Only this topic's questions and authorities.")


class NewQuestion(Strict):
    model_config = example({"author": "ana", "topics": ["vinyl"], "text": "How do I clean a record?"})
    author: Id | None = Field(None, description="The asker, who is left out with everyone they have a block with.")
    topics: list[Id] = Field([], max_length=limits.LABELS)
    text: Text = ""


class Expert(BaseModel):
    id: str
    score: float = Field(description="Higher is better. Comparable within one list only.")
    authority: bool = Field(description="Whether their number of best answers stands out from the others'.")


class Experts(BaseModel):
    model_config = example(
        {"results": [{"id": "ben", "score": 0.68, "authority": True}], "next": None, "model": "auto", "generation": 7}
    )
    results: list[Expert]
    next: str | None
    model: str
    generation: int


class KnowledgeCommunity(BaseModel):
    id: str = Field(description="Its rank in the list, from 1.")
    askers: list[str]
    experts: list[str] = Field(description="The authorities who answered these askers, most answers first.")
    topics: list[str]


class KnowledgeCommunities(BaseModel):
    model_config = example(
        {
            "results": [{"id": "1", "askers": ["ana", "cy"], "experts": ["ben"], "topics": ["vinyl"]}],
            "next": None,
            "generation": 7,
        }
    )
    results: list[KnowledgeCommunity]
    next: str | None
    generation: int


@router.get("/experts", response_model=Experts)
@direct
async def list_experts(query: Annotated[ExpertQuery, Query()], runtime: RuntimeDep) -> Response:
    """The best 1,000 answerers in a topic, or overall. `auto` favours those who are answering now."""
    state, cursors = runtime.state, Cursors(runtime.secret, "experts", query.topic, query.user)
    request = list_request_for(state, EXPERTS, rec_query_for(state, query.user), query, cursors)
    model = await runtime.model(state, MODELS[query.model])
    return _reply(state, await runtime.compute(rank_experts, state.world, model, request, query.topic), query, cursors)


@router.post("/experts/match", response_model=Experts)
@direct
async def match_question(body: NewQuestion, query: Annotated[MatchQuery, Query()], runtime: RuntimeDep) -> Response:
    """Who should answer a new question, by its topics and its words. Nothing is stored."""
    state, cursors = runtime.state, Cursors(runtime.secret, "experts/match", body)
    request = list_request_for(state, EXPERTS, rec_query_for(state, body.author), query, cursors)
    question = Question(request.query.user, tuple(body.topics), body.text)
    model = await runtime.model(state, MODELS[query.model])
    return _reply(state, await runtime.compute(match_experts, state.world, model, request, question), query, cursors)


@router.get("/experts/communities", response_model=KnowledgeCommunities)
async def list_expert_communities(query: Annotated[CommunityQuery, Query()], runtime: RuntimeDep) -> Response:
    """Askers who are helped by the same authorities, with those authorities (TRANCLUS). Most askers first."""
    state, cursors = runtime.state, Cursors(runtime.secret, "experts/communities", query.topic)
    found, names = await runtime.derive(state, find_communities, query.topic), state.world.users.names

    def describe() -> Response:
        shown, cursor = cursors.page(enumerate(shown_communities(state.world, found), 1), query)
        results = [
            {"id": str(position), "askers": names(one.askers), "experts": names(one.experts), "topics": one.topics}
            for position, one in shown
        ]
        return json_response({"results": results, "next": cursor, "generation": state.generation})

    return await runtime.compute(describe)


def _reply(state: State, found: ExpertPage, query: ListQuery, cursors: Cursors) -> Response:
    (ids, scores), following = found.page
    columns = zip(state.world.users.names(ids), scores, found.authority, strict=True)
    results = [{"id": name, "score": score, "authority": authority} for name, score, authority in columns]
    cursor = following and cursors.seal_state(following)
    return json_response({"results": results, "next": cursor, "model": query.model, "generation": state.generation})
