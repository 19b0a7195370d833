"""One request for every route and every model, on a world from `kith generate`."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from app.models.communities import registry as communities
from app.models.items import registry as items
from app.models.registry import TASKS
from benchmarks.service import Server

Request = Callable[[], object]
CENTRALITIES = ("degree", "pagerank", "authority", "hub", "betweenness", "stress", "closeness")


class Picker:
    """Draws stored values at random, so that no cache of a few answers helps."""

    def __init__(self, folder: Path) -> None:
        files = (path for path in folder.glob("*.jsonl") if path.stat().st_size)
        self.tables = {path.stem: pl.read_ndjson(path, n_rows=200_000, infer_schema_length=None) for path in files}
        self._rng = random.Random(1)

    def __call__(self, kind: str, field: str = "id") -> Any:
        column = self.tables[kind][field]
        return column[self._rng.randrange(len(column))]


def routes(server: Server, pick: Picker) -> Iterator[tuple[str, Request]]:
    def get(path: str, drawn: dict[str, tuple[str, ...]], **fixed: Any) -> tuple[str, Request]:
        label = " ".join([path, *(f"{name}={value}" for name, value in fixed.items())])
        return label, lambda: server.get(path, **{name: pick(*source) for name, source in drawn.items()}, **fixed)

    def post(path: str, body: Callable[[], object], **fixed: Any) -> tuple[str, Request]:
        label = " ".join([path, *(f"{name}={value}" for name, value in fixed.items())])
        return label, lambda: server.call("POST", path, body(), **fixed)

    def pair() -> dict[str, Any]:
        return {"user": pick("users"), "item": pick("ratings", "item")}

    def question() -> dict[str, Any]:
        return {"topics": list(pick("questions", "topics")), "text": pick("questions", "text")}

    user = {"user": ("users",)}
    lists = {"items": items.MODELS, "friends": TASKS["friends"], "communities": communities.MODELS}
    for task, models in lists.items():
        yield from (get(f"recommendations/{task}", user, model=model) for model in models)
        yield get(f"recommendations/{task}", user, explain=True)
        yield get(f"recommendations/{task}", user, n=100)
    yield get("recommendations/items", user, diversity=0.5)
    yield get("recommendations/items", user, category=pick("items", "categories")[0:1].to_list() or ["none"])
    yield "recommendations/items liked", get("recommendations/items", {"liked": ("ratings", "item")})[1]
    yield get("recommendations/items", user, filter="price < 20 and stock > 0")
    yield from (get("recommendations/items", user, **more) for more in ({"seen": "only"}, {"explore": 0.2}))
    yield post("recommendations/batch", lambda: {"users": [pick("users") for _ in range(100)]})
    yield from (get("feed", user, **more) for more in ({}, {"explain": True}))
    yield get("similar/items", {"id": ("ratings", "item")}, model="together")
    yield post("recommendations/rank", lambda: {"user": pick("users"), "items": [pick("items") for _ in range(50)]})
    comparers = {"items": items.COMPARERS, "users": items.USER_COMPARERS | communities.USER_COMPARERS}
    for kind, models in (comparers | {"communities": communities.COMPARERS}).items():
        source = ("ratings", "item") if kind == "items" else (kind,)
        yield from (get(f"similar/{kind}", {"id": source}, model=model) for model in models)
    yield from (post("predictions", lambda: [pair()], model=model) for model in TASKS["ratings"])
    yield get("interests", user)
    for target in ("users", "communities"):
        yield get("audiences", {"text": ("communities", "description")}, target=target)
    for model in TASKS["experts"]:
        yield get("experts", {}, topic=pick("questions", "topics")[0], model=model)
        yield post("experts/match", question, model=model)
    yield get("experts/communities", {})
    yield get("experts/answers", {"question": ("answers", "question")})
    for model in TASKS["spam"]:
        yield get("spam/verdicts", {}, model=model)
        yield f"spam/verdicts/USER model={model}", lambda m=model: server.get(f"spam/verdicts/{pick('users')}", model=m)
    yield post("spam/check", lambda: {"author": pick("users"), "text": pick("comments", "text")})
    yield from (get(path, {}) for path in ("spam/mixture", "audit", "network/summary", "network/evolution"))
    yield from (get("audit/search", {}, **more) for more in ({}, {"text": "nothing"}))
    yield from (get(path, {}) for path in ("webhooks", "spam/posts", "spam/waves", "stats", "network/bridges"))
    yield get("network/clusters", {}, model="spectral", count=8)
    yield get("opinions/related", {}, keyword=pick("comments", "text").split()[-1])
    yield from (get("network/centrality", {}, measure=measure) for measure in CENTRALITIES)
    yield get("network/clusters", {})
    yield get("network/path", {"source": ("users",), "target": ("users",)})
    yield "network/export", lambda: server.http.get("/v1/network/export").raise_for_status()
    yield post("opinions/sentiment", lambda: [pick("comments", "text")])
    yield from (get(path, {}) for path in ("opinions", "models", "keys"))
    yield from ((f"GET {kind}", get(kind, {})[1]) for kind in ("users", "edges", "messages"))
    yield "GET ratings user=", get("ratings", user)[1]
    yield "GET users/ID", lambda: server.get(f"users/{pick('users')}")
    yield "metrics", lambda: server.http.get("/metrics").raise_for_status()
    yield "POST ratings, one", lambda: server.write("ratings", pair() | {"value": 4})
    yield "POST ratings, 1,000", lambda: server.write("ratings", *(pair() | {"value": 4} for _ in range(1000)))
    yield post("ratings/delete", lambda: [pair()])
