"""Who knows about a topic, who should answer a question, and who helps whom."""

import zlib
from typing import Annotated

import numpy as np
from fastapi import Query, Response
from pydantic import BaseModel, Field

from app import limits
from app.api.cursors import Cursors
from app.api.rankings import open_list
from app.api.routing import RuntimeDep, direct, json_response, scoped_router
from app.api.schemas import Id, Name, Paging, Result, Strict, Text, example, model_names
from app.lists.building import Asked
from app.lists.parameters import ListQuery
from app.models.base import Scored
from app.models.experts.communities import find_communities
from app.models.experts.quality import UNTRAINED
from app.models.experts.rankings import Question
from app.models.experts.registry import MODELS
from app.serving.experts import EXPERTS, Balancing, match_experts, rank_experts, shown_communities

router = scoped_router("read", "Experts")
ExpertModel = model_names("ExpertModel", MODELS)
MAX_LOAD = 1_000_000


class ExplainedQuery(ListQuery):
    explain: bool = Field(False, description="Give each result its `reasons`.")


class MatchQuery(ExplainedQuery):
    model: ExpertModel = ExpertModel.auto  # type: ignore[valid-type]
    spread: float = Field(
        0, ge=0, le=1, description="Vary the order by question. At 1, each comes first in proportion to their score."
    )


class ExpertQuery(ExplainedQuery):
    model: ExpertModel = ExpertModel.auto  # type: ignore[valid-type]
    topic: Name | None = Field(None, description="In any letter case. Left out: all questions together.")
    user: Name | None = Field(None, description="A viewer, who is left out with everyone they have a block with.")


class CommunityQuery(Paging):
    topic: Name | None = Field(None, description="Only this topic's questions and authorities.")


class AnswerQuery(Paging):
    question: Name = Field(description="The question's id. An unknown one gives an empty list.")


class NewQuestion(Strict):
    model_config = example({"author": "ana", "topics": ["vinyl"], "text": "How do I clean a record?"})
    author: Id | None = Field(None, description="The asker, who is left out with everyone they have a block with.")
    topics: list[Id] = Field([], max_length=limits.LABELS)
    text: Text = ""
    load: dict[Name, Annotated[float, Field(ge=0, le=MAX_LOAD)]] = Field(
        {}, max_length=limits.REPEATED_VALUES, description="People's open questions. A score is divided by 1 + these."
    )


class Expert(Result):
    authority: bool = Field(description="Whether their number of best answers stands out from the others'.")


class Experts(BaseModel):
    model_config = example(
        {"results": [{"id": "ben", "score": 0.68, "authority": True}], "next": None, "model": "auto", "generation": 7}
    )
    results: list[Expert]
    next: str | None
    model: str
    generation: int


class MatchedExpert(Expert):
    knows_subject: bool = Field(description="False for those who only fill the list.")


class MatchedExperts(BaseModel):
    model_config = example(
        {"results": [{"id": "ben", "score": 0.68, "authority": True, "knows_subject": True}], "subject_known": True}
        | {"next": None, "model": "auto", "generation": 7}
    )
    results: list[MatchedExpert]
    subject_known: bool = Field(description="False if nobody who may be suggested has answered on this subject.")
    next: str | None
    model: str
    generation: int


class JudgedAnswer(BaseModel):
    id: str
    score: float = Field(description="The chance that it is of high quality, whether or not it has been accepted.")
    accepted: bool


class JudgedAnswers(BaseModel):
    model_config = example({"results": [{"id": "a1", "score": 0.71, "accepted": True}], "next": None, "generation": 7})
    results: list[JudgedAnswer]
    next: str | None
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
    call = await open_list(runtime, EXPERTS, Asked(query, (query.filter,), query.user), "experts", query.topic)
    state, request = call.state, call.request
    model = await runtime.model(state, MODELS[query.model])
    found = await runtime.compute(rank_experts, state.world, model, request, query.topic, query.explain)
    return json_response(call.reply(found.page, **found.columns))


@router.post("/experts/match", response_model=MatchedExperts)
@direct
async def match_question(body: NewQuestion, query: Annotated[MatchQuery, Query()], runtime: RuntimeDep) -> Response:
    """Who should answer a new question, by its topics and its words. Nothing is stored."""
    call = await open_list(runtime, EXPERTS, Asked(query, (query.filter,), body.author), "experts/match", body)
    state, request = call.state, call.request
    question = Question(request.query.user, tuple(body.topics), body.text)
    load = Scored(state.world.users.numbers(body.load), np.array([*body.load.values()]))
    balancing = Balancing(load.where(load.ids >= 0), query.spread, seed=zlib.crc32(repr(question).encode()))
    model = await runtime.model(state, MODELS[query.model])
    found = await runtime.compute(match_experts, state.world, model, request, question, balancing, query.explain)
    return json_response(call.reply(found.page, **found.columns) | {"subject_known": found.subject_known})


@router.get("/experts/answers", response_model=JudgedAnswers)
async def rank_answers(query: Annotated[AnswerQuery, Query()], runtime: RuntimeDep) -> Response:
    """A question's answers, best first, by their texts, authors and votes. New ones count at once."""
    state, cursors = runtime.state, Cursors(runtime.secret, "experts/answers", query.question)
    world, model = state.world, await runtime.model(state, MODELS["auto"])
    quality = model.quality if model else UNTRAINED
    numbers, chances = await runtime.compute(quality.judge, world, world.questions.number(query.question))
    columns = zip(
        world.answers.names(numbers), chances.tolist(), world.answers.rows.accepted[numbers].tolist(), strict=True
    )
    shown, cursor = cursors.page(columns, query)
    results = [{"id": name, "score": chance, "accepted": accepted} for name, chance, accepted in shown]
    return json_response({"results": results, "next": cursor, "generation": state.generation})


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
