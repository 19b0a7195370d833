"""The ratings that users would give items."""

import time
from typing import Annotated, Any

from fastapi import Body, Query, Response
from pydantic import BaseModel, Field

from app import limits
from app.api.routing import RuntimeDep, json_response, scoped_router
from app.api.schemas import Id, Strict, example, model_names
from app.data.world import World
from app.errors import TooLarge
from app.models.ratings.baseline import BiasBaseline
from app.models.ratings.predictions import Predictor
from app.models.ratings.registry import MODELS

PAIRS_AT_ONCE = 200  # Other requests get their turn between the parts of a long batch.
MAX_SECONDS = 60

router = scoped_router("read", "Predictions")
RatingModel = model_names("RatingModel", MODELS)


class PredictionQuery(Strict):
    model: RatingModel = RatingModel.auto  # type: ignore[valid-type]


class Pair(Strict):
    model_config = example({"user": "ana", "item": "giant-steps"})
    user: Id
    item: Id


class Prediction(BaseModel):
    user: str
    item: str
    value: float | None = Field(description="On the ratings' scale. Null if the model has no basis for one.")
    confidence: float = Field(ge=0, le=1, description="1 less the expected error, as a share of half the scale.")


class PredictionList(BaseModel):
    model_config = example(
        {
            "results": [{"user": "ana", "item": "giant-steps", "value": 4.4, "confidence": 0.68}],
            "model": "auto",
            "generation": 7,
        }
    )
    results: list[Prediction] = Field(description="In the order asked.")
    model: str
    generation: int = Field(description="0 before the first refresh.")


@router.post("/predictions", response_model=PredictionList)
async def predict_ratings(
    query: Annotated[PredictionQuery, Query()],
    body: Annotated[list[Pair], Field(max_length=limits.BATCH_RECORDS, fail_fast=True), Body()],
    runtime: RuntimeDep,
) -> Response:
    """The rating that each user would give each item. Their latest ratings and ties count already.

    `auto` has a value for any pair once any rating exists. A named model gives null where it has no basis for one.
    """
    state = runtime.state
    model = await runtime.model(state, MODELS[query.model])
    if model is None and query.model == "auto":
        model = BiasBaseline()
    results: list[dict[str, Any]] = []
    deadline = time.monotonic() + MAX_SECONDS
    for first in range(0, len(body), PAIRS_AT_ONCE):
        if first and time.monotonic() > deadline:
            raise TooLarge(f"`{query.model}` got through {first:,} pairs in {MAX_SECONDS} s. Send fewer at a time.")
        results += await runtime.compute(_predict, state.world, model, body[first : first + PAIRS_AT_ONCE])
    return json_response({"results": results, "model": query.model, "generation": state.generation})


def _predict(world: World, model: Predictor | None, pairs: list[Pair]) -> list[dict[str, Any]]:
    """JSON has no NaN, so a missing value is written as null."""
    if model is None:
        return [{"user": pair.user, "item": pair.item, "value": None, "confidence": 0.0} for pair in pairs]
    users, items = world.users.numbers(pair.user for pair in pairs), world.items.numbers(pair.item for pair in pairs)
    values, confidence = model.predict(world, users, items)
    return [
        {"user": pair.user, "item": pair.item, "value": value, "confidence": sure}
        for pair, value, sure in zip(pairs, values.tolist(), confidence.round(4).tolist(), strict=True)
    ]
