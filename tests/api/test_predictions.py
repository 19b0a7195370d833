"""POST /v1/predictions."""

import pytest

from app.api import predictions
from tests.models.ratings.examples import ratings, ties, two_camps


def predict(kith, *pairs, **params):
    body = [{"user": user, "item": item} for user, item in pairs]
    return kith.call("POST", "predictions", body, **params)["results"]


def values(kith, *pairs, **params):
    return [result["value"] for result in predict(kith, *pairs, **params)]


@pytest.fixture(scope="module")
def camps(new_kith):
    with new_kith() as kith:
        for kind, records in two_camps()[0].items():
            kith.write(kind, *records)
        kith.refresh()
        yield kith


def test_before_the_first_refresh_auto_answers_from_the_first_rating_on(kith):
    nothing = [{"user": "ana", "item": "a", "value": None, "confidence": 0}]
    assert predict(kith, ("ana", "a")) == nothing
    kith.write("ratings", *ratings({"ben": {"a": 80}}))
    assert values(kith, ("ana", "a"), ("ana", "b")) == [80, 80]
    assert predict(kith, ("ana", "a"), model="socialmf") == nothing


@pytest.mark.parametrize("model", ["auto", "socialmf", "trustwalker"])
def test_each_camp_is_predicted_to_like_its_own_items(camps, model):
    even, odd, unknown = predict(camps, ("u2", "i4"), ("u2", "i5"), ("nobody", "i4"), model=model)
    assert 5 >= even["value"] > 3 > odd["value"] >= 1
    assert 1 >= even["confidence"] > unknown["confidence"] >= 0
    assert (unknown["value"] is None) == (model != "auto")


def test_a_full_batch_comes_back_in_order_with_its_ids_as_text(camps):
    pairs = [(f"u{k % 61}", f"i{k % 59}") for k in range(9_999)]
    reply = camps.call("POST", "predictions", [{"user": user, "item": item} for user, item in [*pairs, (7, "é/1")]])
    assert [(result["user"], result["item"]) for result in reply["results"]] == [*pairs, ("7", "é/1")]
    assert reply["results"][5_000]["value"] == pytest.approx(values(camps, pairs[5_000])[0])
    assert (reply["model"], reply["generation"]) == ("auto", 1)
    assert predict(camps) == []


def test_new_ratings_and_ties_change_the_next_prediction(camps):
    (before,) = values(camps, ("rater", "i20"))
    camps.write("ratings", *ratings({"rater": {"i2": 5, "i4": 4, "i1": 1}}))
    assert values(camps, ("rater", "i20"))[0] > before + 0.3
    camps.write("edges", *ties("joiner u2"))
    assert values(camps, ("joiner", "i20"), model="socialmf")[0] > 3


def test_an_erased_user_is_a_stranger_at_once(camps):
    camps.call("DELETE", "users/u7")
    for model in ("auto", "socialmf"):
        erased, stranger = values(camps, ("u7", "i1"), ("nobody", "i1"), model=model)
        assert erased == stranger


@pytest.mark.parametrize(
    ("body", "params", "status", "cause"),
    [
        ([{"user": "a", "item": "b"}, {"user": "a"}], {}, 422, "row 2, item"),
        ([{"user": "a", "item": "b", "value": 3}], {}, 422, "value"),
        ([{"user": "", "item": "b"}], {}, 422, "user"),
        ({"user": "a", "item": "b"}, {}, 422, "list"),
        ([], {"model": "svd"}, 422, "trustwalker"),
        ([{"user": "a", "item": "b"}] * 10_001, {}, 413, "10"),
    ],
)
def test_bad_requests_name_the_cause(camps, body, params, status, cause):
    reply = camps.http.post("/v1/predictions", json=body, params=params)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]


def test_a_batch_that_takes_too_long_is_stopped(camps, monkeypatch):
    monkeypatch.setattr(predictions, "MAX_SECONDS", 0)
    reply = camps.http.post("/v1/predictions", json=[{"user": "u1", "item": "i1"}] * 500)
    assert reply.status_code == 413
    assert "Send fewer" in reply.json()["detail"]


def test_it_needs_the_read_scope_and_is_documented(camps):
    for scope, status in (("read", 200), ("write", 403)):
        assert camps.http.post("/v1/predictions", json=[], headers=camps.key(scope)).status_code == status
    operation = camps.http.get("/openapi.json").json()["paths"]["/v1/predictions"]["post"]
    assert operation["requestBody"]["content"]["application/json"]["schema"]["maxItems"] == 10_000
