import io

import networkx as nx
import pytest

from app.models.network.analysis import Measure
from app.models.network.summary import Summary


@pytest.fixture(scope="module")
def town(new_kith):
    """Two triangles in January and February, joined in April; and three users apart, for tests that change things."""
    ties = {"2024-01-10": "12 13 23", "2024-02-10": "45 46 56", "2024-04-10": "34"}
    with new_kith() as kith:
        for at, pairs in ties.items():
            kith.write("edges", *({"source": a, "target": b, "kind": "friend", "at": at} for a, b in pairs.split()))
        sent = [(a, b, at) for a, b, count in ("xy3", "yz3", "xz1") for at in range(int(count))]
        kith.write("messages", *({"sender": a, "recipient": b, "at": at} for a, b, at in sent))
        kith.refresh()
        yield kith


def test_the_summary_of_a_graph_and_of_a_time(town):
    whole, early = town.get("network/summary"), town.get("network/summary", until="2024-03-01")

    assert set(whole) == {*Summary.__annotations__, "isolated", "generation"}
    assert (whole["users"], whole["isolated"], whole["mean_path_length"], whole["sampled"]) == (6, 3, 1.8, False)
    assert (early["links"], early["components"]) == (6, 2)
    assert town.get("network/summary", graph="co_mentions")["mean_path_length"] is None


def test_evolution_comes_in_pages(town):
    summaries = town.everything("network/evolution", n=2)

    assert [(stage["start"][:7], stage["links"]) for stage in summaries] == [
        ("2024-01", 3),
        ("2024-02", 6),
        ("2024-04", 7),
    ]


@pytest.mark.parametrize("measure", Measure.__args__)
def test_the_bridge_is_most_central(town, measure):
    ranking = town.everything("network/centrality", measure=measure, n=4)

    assert [user["id"] for user in ranking] == list("341256")


def test_the_link_between_the_triangles_is_the_first_bridge(town):
    bridges = town.everything("network/bridges", n=4)

    assert (bridges[0], len(bridges)) == ({"source": "3", "target": "4", "score": 9}, 7)
    assert town.get("network/bridges", graph="answers")["results"] == []


@pytest.mark.parametrize("method", [{"model": "auto"}, {"model": "dice"}, {"model": "spectral", "count": 2}])
def test_clusters(town, method):
    assert town.everything("network/clusters", **method, n=1) == [
        {"id": "1", "size": 3, "members": list("312")},
        {"id": "2", "size": 3, "members": list("456")},
    ]


def test_paths(town):
    def path(source, target, **params):
        return town.get("network/path", source=source, target=target, **params)["path"]

    assert (path("1", "6"), path("1", "1")) == (list("1346"), ["1"])
    assert path("1", "x") is path("1", "nobody") is path("z", "x", graph="messages") is None


def test_the_export_opens_in_networkx(town):
    whole, sample = (town.http.get("/v1/network/export", params=params) for params in ({}, {"sample": 4}))

    assert whole.headers["content-type"] == "application/graphml+xml"
    assert nx.read_graphml(io.BytesIO(whole.content)).size() == 7
    assert len(nx.read_graphml(io.BytesIO(sample.content))) == 4


def test_a_user_who_turns_private_leaves_at_once(town):
    between = {"graph": "messages", "source": "x", "target": "z"}
    assert town.get("network/path", **between)["path"] == ["x", "z"]
    assert town.get("network/path", **between, weighted=True)["path"] == ["x", "y", "z"]

    town.write("users", {"id": "y", "private_ties": True})

    assert town.get("network/path", **between, weighted=True)["path"] == ["x", "z"]
    assert town.ids("network/centrality", graph="messages") == ["z", "x"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("summary?graph=likes", "graph"),
        ("summary?since=2024-02-01&until=2024-01-01", "later than"),
        ("summary?since=yesterday", "ISO 8601"),
        ("centrality?measure=fame", "measure"),
        ("clusters?count=3", "model=dice"),
        ("clusters?model=spectral", "needs a `count`"),
        ("clusters?model=spectral&count=101", "up to 100"),
        ("clusters?resolution=nan", "resolution"),
        ("path?source=1", "target"),
        ("export?sample=0", "sample"),
    ],
)
def test_a_bad_query_names_its_fault(town, path, cause):
    reply = town.http.get(f"/v1/network/{path}")

    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True)


def test_the_network_is_for_admins(town):
    assert town.http.get("/v1/network/summary", headers=town.key("read", "write", "moderate")).status_code == 403
