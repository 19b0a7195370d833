"""What people say: the sentiment of texts, and comments grouped by subject."""

from typing import Annotated, Any, Self

import numpy as np
from fastapi import Body, Query, Response
from pydantic import BaseModel, Field, StringConstraints, create_model, model_validator

from app import limits
from app.api.network import cursors_for
from app.api.network_schemas import Next, Window
from app.api.routing import RuntimeDep, direct, json_response, scoped_router
from app.api.schemas import Name, Paging, Text, example
from app.data.values import format_time
from app.data.world import ERASED, SPAMMER, World
from app.errors import TooLarge
from app.models.network.periods import Period
from app.models.opinions import groups
from app.models.opinions.sentiment import Label, label, polarities

sentiment_router = scoped_router("read", "Opinions")
router = scoped_router("admin", "Opinions")
MOST_CHARACTERS = 500_000  # of one request's texts together
THREAD_CHARACTERS = 5_000  # More would hold the interpreter too long, so they go to a subprocess.
MOST_KEYWORDS = 20
MOST_GROUPS = 30
EXAMPLE_CHARACTERS = 500

Keyword = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100, pattern=r"\w")]


class OpinionQuery(Window, Paging):
    item: Name | None = Field(None, description="Only the comments on this item.")
    keyword: list[Keyword] = Field([], max_length=MOST_KEYWORDS, description="A group for each, instead of k-means.")
    groups: int | None = Field(None, ge=1, le=MOST_GROUPS, description="How many groups k-means makes.")
    label: Label | None = Field(None, description="Only comments of this sentiment.")
    period: Period | None = Field(None, description="Also give each group's sentiment period by period.")

    @model_validator(mode="after")
    def _one_way_to_group(self) -> Self:
        if self.keyword and self.groups:
            raise ValueError("give either `keyword` or `groups`")
        return self


class Sentiment(BaseModel):
    polarity: float = Field(description="From −1 to 1.")
    label: Label
    recognised: bool = Field(description="False if the text has no known word. `neutral` then means nothing.")


class Sentiments(BaseModel):
    model_config = example({"results": [{"polarity": 0.57, "label": "positive", "recognised": True}], "language": "en"})
    results: list[Sentiment]
    language: str


class Example(Sentiment):
    id: str
    text: str = Field(description=f"Its first {EXAMPLE_CHARACTERS} characters.")


_Mood = create_model("Mood", __doc__=groups.Mood.__doc__, **groups.Mood.__annotations__)
_MOOD = vars(groups.Mood(size=4, polarity=0.21, positive=2, negative=1, neutral=0, unrecognised=1))


class PeriodMood(_Mood):
    start: str


class OpinionGroup(_Mood):
    id: str = Field(description="The keyword, the group's words, or `other`.")
    words: list[str]
    label: Label | None = Field(description="Of the mean polarity. `null` if no comment was recognised.")
    examples: list[Example] = Field(description="The most typical comments.")
    periods: list[PeriodMood] = Field(description="With `period`.")


class Opinions(BaseModel):
    model_config = example(
        {
            "results": [
                {"id": "sound", "words": ["sound"], **_MOOD, "label": "positive", "examples": [], "periods": []}
            ],
            "next": None,
            "generation": 7,
            "comments": 4,
            "analysed": 4,
            "sampled": False,
            "language": "en",
        }
    )
    results: list[OpinionGroup]
    next: Next
    generation: int
    comments: int = Field(description="How many there are for this item and time.")
    analysed: int = Field(description="How many of them the groups' counts rest on.")
    sampled: bool
    language: str


@sentiment_router.post("/opinions/sentiment", response_model=Sentiments)
@direct
async def read_sentiment(
    body: Annotated[list[Text], Body(max_length=limits.BATCH_RECORDS, examples=[["A wonderful record."]])],
    runtime: RuntimeDep,
) -> Response:
    """The sentiment of each English text, in order. Nothing is stored."""
    size = sum(map(len, body))
    if size > MOST_CHARACTERS:
        raise TooLarge(f"These texts have {size:,} characters. Send at most {MOST_CHARACTERS:,} in one request.")
    offload = runtime.compute if size <= THREAD_CHARACTERS else runtime.isolate
    return json_response(
        {"results": [_sentiment(value) for value in await offload(polarities, body)], "language": "en"}
    )


@router.get("/opinions", response_model=Opinions)
async def list_opinions(query: Annotated[OpinionQuery, Query()], runtime: RuntimeDep) -> Response:
    """Comments grouped by subject or by keyword, largest group first, each with its words, sentiment and examples."""
    state = runtime.state
    found = await runtime.derive(state, groups.group_comments, await runtime.compute(_inquiry, state.world, query))
    page, cursor = cursors_for(runtime, query).page(found.groups, query)
    results = await runtime.compute(lambda: [_describe(state.world, group) for group in page])
    return json_response(
        {"results": results, "next": cursor, "generation": state.generation, "language": "en"}
        | {"comments": found.comments, "analysed": found.analysed, "sampled": found.analysed < found.comments}
    )


def _inquiry(world: World, query: OpinionQuery) -> groups.Inquiry:
    """The generation's comments are read without those that have been deleted, or whose authors have gone, since."""
    changed = np.unique(world.comments.recent.n)
    return groups.Inquiry(
        None if query.item is None else world.items.number(query.item),
        *query.span,
        query.label,
        tuple(query.keyword),
        query.groups,
        query.period,
        left_out_users=tuple(np.flatnonzero(world.flags & (ERASED | SPAMMER)).tolist()),
        left_out_comments=tuple(changed[~world.comments.rows.present[changed]].tolist()),
    )


def _sentiment(polarity: float | None) -> dict[str, Any]:
    return {"polarity": polarity or 0.0, "label": label(polarity), "recognised": polarity is not None}


def _describe(world: World, group: groups.Group) -> dict[str, Any]:
    def quote(number: int) -> dict[str, str]:
        (name,), (text,) = (world.comments.text(column, [number]) for column in ("id", "text"))
        return {"id": name, "text": text[:EXAMPLE_CHARACTERS]}

    return {
        "id": group.name,
        "words": group.words,
        **vars(group.mood),
        "label": None if group.mood.polarity is None else label(group.mood.polarity),
        "examples": [quote(number) | _sentiment(polarity) for number, polarity in group.examples],
        "periods": [{"start": format_time(start), **vars(mood)} for start, mood in group.periods],
    }
