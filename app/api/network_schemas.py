"""The queries and replies of the network's routes."""

from dataclasses import asdict
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, create_model, model_validator

from app.api.schemas import Name, Next, Paging, Ranking, Window, example
from app.models.network.analysis import Measure, Selection
from app.models.network.extraction import GraphName
from app.models.network.periods import Period
from app.models.network.spectral import MAX_CLUSTERS
from app.models.network.summary import Summary
from app.models.public import TEXT_KINDS, withheld_posts
from app.serving.state import State


class GraphQuery(Window):
    graph: GraphName = Field("ties", description="What links two users.")

    def selection(self, state: State) -> Selection:
        withheld = withheld_posts(state.world, () if self.graph in ("ties", "messages") else TEXT_KINDS)
        return Selection(self.graph, *self.span, tuple(state.closed_since.tolist()), withheld)


class EvolutionQuery(GraphQuery, Paging):
    period: Period = "month"
    cumulative: bool = Field(True, description="All links up to each period's end, or if false, those made within it.")


class WeightedQuery(GraphQuery, Paging):
    weighted: bool = Field(True, description="If false, all links count alike.")


class CentralityQuery(WeightedQuery):
    measure: Measure = "pagerank"


class ClusterQuery(GraphQuery, Paging):
    model: Literal["auto", "dice", "spectral"] = "auto"
    resolution: float | None = Field(None, ge=0.01, le=100, description="For `auto`: higher gives smaller clusters.")
    count: int | None = Field(None, ge=1, description="For `dice` and `spectral`: how many clusters.")

    @model_validator(mode="after")
    def _suits_the_model(self) -> Self:
        if self.count if self.model == "auto" else self.resolution:
            raise ValueError("`resolution` goes with `model=auto`, and `count` with `model=dice` or `spectral`")
        if self.model == "spectral" and not 0 < (self.count or 0) <= MAX_CLUSTERS:
            raise ValueError(f"`model=spectral` needs a `count` of clusters, up to {MAX_CLUSTERS}")
        return self


class PathQuery(GraphQuery):
    source: Name
    target: Name
    weighted: bool = Field(False, description="Prefer strong links, each 1 / weight long, to few steps.")


class ExportQuery(GraphQuery):
    sample: int | None = Field(None, ge=1, description="Only this many users, chosen to keep the graph's shape.")


Sources = Annotated[int | None, Field(description="If `sampled`, how many users the searches started from.")]
_SUMMARY = asdict(Summary(6, 7, 7, False, False, 0.47, 2.33, 1, 6, 0.78, 0.6, 1.0, 1.8, 2.625, 3, False, None))
_Summary = create_model("Summary", __doc__=Summary.__doc__, **Summary.__annotations__)


class NetworkSummary(_Summary):
    model_config = example({**_SUMMARY, "isolated": 1, "generation": 7})
    isolated: int = Field(description="Users who have no link, and so are not among `users`.")
    generation: int


class PeriodSummary(_Summary):
    start: str
    end: str


class Evolution(BaseModel):
    model_config = example(
        {
            "results": [{"start": "2024-03-01T00:00:00Z", "end": "2024-04-01T00:00:00Z", **_SUMMARY}],
            "next": None,
            "generation": 7,
        }
    )
    results: list[PeriodSummary]
    next: Next
    generation: int


class Centrality(Ranking):
    model_config = example(
        {"results": [{"id": "ana", "score": 6.0}], "next": None, "model": "betweenness", "generation": 7}
        | {"weighted": False, "sampled": False, "sources": None, "converged": True}
    )
    weighted: bool = Field(description="Whether links of different weights went into the scores.")
    sampled: bool = Field(description="Whether the scores are estimates.")
    sources: Sources
    converged: bool = Field(description="False if `authority` and `hub` were still changing when the rounds ran out.")


class Bridge(BaseModel):
    source: str
    target: str
    score: float = Field(description="Over all pairs of users, the share of shortest paths that use this link.")


class Bridges(BaseModel):
    model_config = example(
        {"results": [{"source": "ana", "target": "ben", "score": 9.0}], "next": None, "generation": 7}
        | {"weighted": False, "sampled": False, "sources": None}
    )
    results: list[Bridge]
    next: Next
    generation: int
    weighted: bool = Field(description="Whether links of different weights went into the scores.")
    sampled: bool = Field(description="Whether the scores are estimates.")
    sources: Sources


class Cluster(BaseModel):
    id: str = Field(description="Its rank by size, from 1.")
    size: int
    members: list[str] = Field(description="The best-linked first.")


class Clusters(BaseModel):
    model_config = example(
        {"results": [{"id": "1", "size": 2, "members": ["ana", "ben"]}], "next": None, "model": "auto", "generation": 7}
        | {"count": 1, "modularity": 0.36, "resolution": 1.0}
    )
    results: list[Cluster]
    next: Next
    model: str
    generation: int
    count: int = Field(description="On all pages.")
    modularity: float = Field(description="Of the whole division, at resolution 1.")
    resolution: float | None = Field(description="The one that `auto` used.")


class Path(BaseModel):
    model_config = example({"path": ["ana", "ben", "cy"]})
    path: list[str] | None = Field(description="From `source` to `target`, both included. `null`: there is no way.")
