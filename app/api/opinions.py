"""What people say: the sentiment of texts, comments grouped by subject, and the subjects that go together."""

from typing import Annotated, Any, Self

from fastapi import Body, Query, Response
from pydantic import BaseModel, Field, StringConstraints, create_model, field_validator, model_validator

from app import limits
from app.api.network import cursors_for
from app.api.routing import RuntimeDep, json_response, scoped_router
from app.api.schemas import Name, Next, Paging, Text, Window, example
from app.data.values import format_time
from app.data.world import World
from app.errors import TooLarge
from app.models.network.periods import Period
from app.models.opinions.corpus import CommentFilter
from app.models.opinions.groups import Group, Grouping, group_comments
from app.models.opinions.related import MAX_ITEMS, RelatedSubject, related_subjects
from app.models.opinions.sentiment import Label, SentimentSummary, label, polarities, summarise
from app.models.public import withheld_posts

router = scoped_router("read", "Opinions")
MOST_CHARACTERS = 500_000  # of one request's texts together
THREAD_CHARACTERS = 5_000  # More would hold the interpreter too long, so they go to a subprocess.
MOST_KEYWORDS = 20
MOST_GROUPS = 30
EXAMPLE_CHARACTERS = 500

Keyword = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100, pattern=r"\w")]


class CommentQuery(Window, Paging):
    item: Name | None = Field(None, description="Only the comments on this item.")
    period: Period | None = Field(None, description="Also give each result's sentiment period by period.")

    def comment_filter(self, world: World) -> CommentFilter:
        item = None if self.item is None else world.items.number(self.item)
        return CommentFilter(item, *self.span, withheld_posts(world, ("comment",)))


class OpinionQuery(CommentQuery):
    keyword: list[Keyword] = Field(
        [], max_length=MOST_KEYWORDS, description="A group for each, instead of k-means. Commas separate keywords."
    )
    groups: int | None = Field(None, ge=1, le=MOST_GROUPS, description="How many groups k-means makes.")
    label: Label | None = Field(None, description="Only comments of this sentiment.")

    @field_validator("keyword", mode="before")
    @classmethod
    def _split_at_commas(cls, keywords: list[str]) -> list[str]:
        return [part for keyword in keywords for part in keyword.strip(", ").split(",")]

    @model_validator(mode="after")
    def _one_way_to_group(self) -> Self:
        if self.keyword and self.groups:
            raise ValueError("give either `keyword` or `groups`")
        return self


class RelatedQuery(CommentQuery):
    keyword: Keyword = Field(description="A word or a phrase.")


class Sentiment(BaseModel):
    polarity: float = Field(description="From −1 to 1.")
    label: Label
    recognised: bool = Field(
        description="False if the text is not English or has no known word. `neutral` then means nothing."
    )


class Sentiments(BaseModel):
    model_config = example({"results": [{"polarity": 0.57, "label": "positive", "recognised": True}], "language": "en"})
    results: list[Sentiment]
    language: str


class Example(Sentiment):
    id: str
    text: str = Field(description=f"Its first {EXAMPLE_CHARACTERS} characters.")


_Summary = create_model("SentimentSummary", __doc__=SentimentSummary.__doc__, **SentimentSummary.__annotations__)
_SUMMARY = vars(summarise([0.6, 0.4, -0.4, None]))
_ANALYSIS = {"next": None, "generation": 7, "comments": 4, "analysed": 4, "sampled": False, "language": "en"}


class PeriodSentiment(_Summary):
    start: str


class OpinionGroup(_Summary):
    id: str = Field(description="The keyword, the group's words, or `other`.")
    words: list[str]
    examples: list[Example] = Field(description="The most typical comments.")
    periods: list[PeriodSentiment] = Field(description="With `period`.")


class Analysis(BaseModel):
    next: Next
    generation: int
    comments: int = Field(description="How many there are for this item and time.")
    analysed: int = Field(description="How many of them the counts rest on.")
    sampled: bool
    language: str


class Opinions(Analysis):
    model_config = example(
        {"results": [{"id": "sound", "words": ["sound"], **_SUMMARY, "examples": [], "periods": []}]}
        | {"overall": _SUMMARY, **_ANALYSIS}
    )
    results: list[OpinionGroup]
    overall: _Summary = Field(description="Of all the analysed comments, each read whole.")


class ItemCount(BaseModel):
    id: str
    size: int


class Subject(_Summary):
    id: str = Field(description="A word. The other fields describe the comments that have both it and the keyword.")
    score: float = Field(description="`size` × the logarithm of how much more often it comes with the keyword.")
    first: str | None
    last: str | None
    items: list[ItemCount] = Field(description=f"The {MAX_ITEMS} items with most of those comments.")
    periods: list[PeriodSentiment] = Field(description="With `period`.")


class Subjects(Analysis):
    model_config = example(
        {"results": [{"id": "bass", "score": 2.8, **_SUMMARY, "first": None, "last": None, "items": [], "periods": []}]}
        | {"mentions": 4, **_ANALYSIS}
    )
    results: list[Subject]
    mentions: int = Field(description="How many of the analysed comments have the keyword.")


@router.post("/opinions/sentiment", response_model=Sentiments)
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
    state, grouping = runtime.state, Grouping(tuple(query.keyword), query.groups, query.label, query.period)
    chosen = await runtime.compute(query.comment_filter, state.world)
    found = await runtime.derive(state, group_comments, chosen, grouping)
    page, cursor = cursors_for(runtime, query).page(found.groups, query)
    results = await runtime.compute(lambda: [_group(state.world, group) for group in page])
    return json_response(
        {"results": results, "next": cursor, "generation": state.generation, "overall": vars(found.overall)}
        | _coverage(found.comments, found.overall.size)
    )


@router.get("/opinions/related", response_model=Subjects)
async def list_related_subjects(query: Annotated[RelatedQuery, Query()], runtime: RuntimeDep) -> Response:
    """The subjects that comments name together with a keyword: how often, when, on which items, with what sentiment."""
    state = runtime.state
    chosen = await runtime.compute(query.comment_filter, state.world)
    found = await runtime.derive(state, related_subjects, chosen, query.keyword, query.period)
    page, cursor = cursors_for(runtime, query).page(found.subjects, query)
    results = [_subject(state.world, subject) for subject in page]
    return json_response(
        {"results": results, "next": cursor, "generation": state.generation, "mentions": found.mentions}
        | _coverage(found.comments, found.analysed)
    )


def _coverage(comments: int, analysed: int) -> dict[str, Any]:
    return {"comments": comments, "analysed": analysed, "sampled": analysed < comments, "language": "en"}


def _sentiment(polarity: float | None) -> dict[str, Any]:
    return {"polarity": polarity or 0.0, "label": label(polarity), "recognised": polarity is not None}


def _periods(periods: list[tuple[float, SentimentSummary]]) -> list[dict[str, Any]]:
    return [{"start": format_time(start), **vars(sentiment)} for start, sentiment in periods]


def _group(world: World, group: Group) -> dict[str, Any]:
    def quote(number: int) -> dict[str, str]:
        (name,), (text,) = (world.comments.text(column, [number]) for column in ("id", "text"))
        return {"id": name, "text": text[:EXAMPLE_CHARACTERS]}

    return {
        "id": group.name,
        "words": group.words,
        **vars(group.sentiment),
        "examples": [quote(number) | _sentiment(polarity) for number, polarity in group.examples],
        "periods": _periods(group.periods),
    }


def _subject(world: World, subject: RelatedSubject) -> dict[str, Any]:
    items = [(item, size) for item, size in subject.items if world.items.rows.present[item]]
    return {
        "id": subject.name,
        "score": subject.score,
        **vars(subject.sentiment),
        "first": None if subject.first is None else format_time(subject.first),
        "last": None if subject.last is None else format_time(subject.last),
        "items": [{"id": world.items.names([item])[0], "size": size} for item, size in items],
        "periods": _periods(subject.periods),
    }
