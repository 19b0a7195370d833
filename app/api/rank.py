"""Ordering candidates that the app has chosen."""

import time
from itertools import compress
from typing import Annotated, Any, Self

import numpy as np
from fastapi import Query, Response
from pydantic import Field, model_validator

from app import limits
from app.api.routing import RuntimeDep, direct, json_response, scoped_router
from app.api.schemas import Id, Ranking, Strict, example
from app.data.fields import NOBODY
from app.lists import rank
from app.lists.experiments import NO_ARM, experiment_of
from app.lists.parameters import ItemModel
from app.models.base import RecQuery
from app.models.registry import TASKS
from app.serving.feed import feed_ranker

router = scoped_router("read", "Recommendations", "/v1/recommendations")
GivenScore = Annotated[float, Field(ge=-limits.NUMBER, le=limits.NUMBER)]


class RankQuery(Strict):
    model: ItemModel = ItemModel.auto


class RankBody(Strict):
    model_config = example({"user": "ana", "items": ["blue-train", "giant-steps"], "scores": [12.5, 9.1]})
    user: Id | None = None
    items: list[Id] = Field(max_length=limits.BATCH_RECORDS, fail_fast=True)
    scores: Annotated[list[GivenScore], Field(max_length=limits.BATCH_RECORDS, fail_fast=True)] | None = Field(
        None, description="Your own score for each item, such as a search engine's, on any scale. Higher is better."
    )
    weight: float = Field(0.5, ge=0, le=1, description="How much `scores` count: 1 keeps their order, 0 ignores them.")

    @model_validator(mode="after")
    def _a_score_for_each_item(self) -> Self:
        if self.scores is None and "weight" in self.model_fields_set:
            raise ValueError("`weight` blends your `scores` in, so give those too")
        if self.scores is not None and len(self.scores) != len(self.items):
            raise ValueError(f"`scores` needs one number for each item: {len(self.items)}, not {len(self.scores)}")
        return self


@router.post("/rank", response_model=Ranking)
@direct
async def rank_items(query: Annotated[RankQuery, Query()], body: RankBody, runtime: RuntimeDep) -> Response:
    """Order posts, search results or ads for a user. With `auto`, a post's author, age and engagement count at once.

    Seen, unlisted and unknown items stay in. Hidden, expired and deleted ones go, as do those whose author is blocked,
    muted or decided to be a spammer, and those in a hidden community that the user is not in.
    """
    state, now = runtime.state, time.time()
    world, model = state.world, await runtime.model(state, TASKS["items"][query.model])
    feed = await feed_ranker(runtime, state) if query.model == "auto" else None
    reader = RecQuery(NOBODY if body.user is None else world.users.number(body.user), now=now)

    def ranked() -> list[dict[str, Any]]:
        kept = rank.rankable(world, runtime.tombstones, body.items, reader.user, now)
        names = list(compress(body.items, kept))
        scores = rank.score_items(world, reader, world.items.numbers(names), model, feed)
        if body.scores is not None:
            scores = rank.blend(scores, np.array(body.scores)[kept], body.weight)
        order, scores = rank.best_first(scores)
        return [{"id": names[k], "score": score} for k, score in zip(order, scores.astype(np.float32), strict=True)]

    results = await runtime.compute(ranked)
    reply = {"results": results, "next": None, "model": query.model, "generation": state.generation}
    recommendation = runtime.attribution.count_list(experiment_of("", "recommendations/rank"), NO_ARM, body.user)
    return json_response(reply | {"recommendation": recommendation, "arm": None})
