"""The shapes that several routes share."""

import math
from typing import Annotated, Self

from pydantic import BaseModel, Field, WithJsonSchema, model_validator

from app.data.inputs import Id, Name, Paging, Strict, Text, Time, example, model_names

__all__ = ["Id", "Name", "Paging", "Ranking", "Result", "Strict", "Text", "Time", "example", "model_names"]

Next = Annotated[str | None, Field(description="The `cursor` of the next page, if there is one.")]
Bounds = Annotated[
    tuple[float, float], WithJsonSchema({"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2})
]
"""A tuple's own schema has `prefixItems`, which some OpenAPI tools cannot read."""


class Window(Strict):
    since: Time | None = Field(None, description="Only from this time on, which leaves out what has no time.")
    until: Time | None = Field(None, description="Only before this time.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.span[0] > self.span[1]:
            raise ValueError("`since` is later than `until`")
        return self

    @property
    def span(self) -> tuple[float, float]:
        return -math.inf if self.since is None else self.since, math.inf if self.until is None else self.until


class Reason(BaseModel):
    code: str
    text: str
    ids: list[str] = Field(description="The items, users or communities that the text speaks of.")


class Result(BaseModel):
    id: str
    score: float = Field(description="Higher is better. Comparable within one list only.")
    reasons: list[Reason] = Field([], description="With `explain=true`.")


class Attributed(BaseModel):
    recommendation: str | None = Field(None, description="Send it with the events that this list leads to.")
    arm: str | None = Field(None, description="The user's arm, if the scenario has arms.")


class Ranking(Attributed):
    model_config = example(
        {"results": [{"id": "blue-train", "score": 3.2}], "next": None, "model": "auto", "generation": 7}
    )
    results: list[Result]
    next: Next
    model: str
    generation: int = Field(description="0 before the first refresh.")
