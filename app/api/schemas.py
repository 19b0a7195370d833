"""The shapes that several routes share."""

from pydantic import BaseModel, Field

from app.data.inputs import Id, Name, Names, Paging, Strict, Text, Time, example, model_names

__all__ = ["Id", "Name", "Names", "Paging", "Ranking", "Result", "Strict", "Text", "Time", "example", "model_names"]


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
    next: str | None = Field(description="The `cursor` of the next page, if there is one.")
    model: str
    generation: int = Field(description="0 before the first refresh.")
