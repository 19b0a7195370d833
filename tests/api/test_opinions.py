import pytest

from app.api.opinions import MOST_CHARACTERS, THREAD_CHARACTERS

SAID = {"ana": "great battery", "ben": "awful battery", "cy": "lovely soup", "di": "the soup", "ed": "soup, too bad"}


@pytest.fixture(scope="module")
def shop(new_kith):
    with new_kith() as kith:
        for item in ("phone", "cafe"):
            rows = [{"id": f"{item}-{user}", "author": f"{item}-{user}", "text": text} for user, text in SAID.items()]
            kith.write("comments", *(row | {"item": item, "at": "2024-03-05"} for row in rows))
        kith.refresh()
        yield kith


@pytest.mark.parametrize("copies", [0, 1, THREAD_CHARACTERS // 10])
def test_sentiment_comes_in_order_and_owns_up_to_unknown_words(shop, copies):
    results = shop.call("POST", "opinions/sentiment", ["I love it", "not good", "sehr schlecht"] * copies)["results"]

    expected = [("positive", True), ("negative", True), ("neutral", False)]
    assert [(result["label"], result["recognised"]) for result in results] == expected * copies


@pytest.mark.parametrize(
    ("body", "status"),
    [(["x" * 50_000] * (MOST_CHARACTERS // 50_000 + 1), 413), ([""] * 10_001, 413), ([7], 422), ("good", 422)],
)
def test_too_much_and_what_is_not_text_are_refused(shop, body, status):
    assert shop.http.post("/v1/opinions/sentiment", json=body).status_code == status


def test_a_read_key_gets_a_group_for_each_typed_subject_and_an_overall_figure(shop):
    params = {"item": "phone", "keyword": "battery, price"}

    reply = shop.http.get("/v1/opinions", params=params, headers=shop.key("read")).json()

    battery, price, _ = reply["results"]
    assert (battery["size"], price["id"], price["size"], price["label"]) == (2, "price", 0, None)
    assert [reply["overall"][field] for field in ("size", "positive", "negative", "unrecognised")] == [5, 2, 2, 1]


def test_related_subjects_say_when_where_and_how(shop):
    (subject,) = shop.everything("opinions/related", keyword="lovely", period="year")

    assert (subject["id"], subject["size"], subject["label"]) == ("soup", 2, "positive")
    assert (subject["first"], subject["periods"][0]["start"]) == ("2024-03-05T00:00:00Z", "2024-01-01T00:00:00Z")
    assert subject["items"] == [{"id": "cafe", "size": 1}, {"id": "phone", "size": 1}]


def test_comments_are_grouped_by_subject_or_by_keyword(shop):
    soup, battery = shop.everything("opinions", item="phone", period="month", n=1)
    (complaints,) = shop.get("opinions", item="phone", keyword=["battery", "soup"], label="negative", n=1)["results"]

    assert (soup["words"], soup["size"], soup["unrecognised"], battery["id"]) == (["soup"], 3, 1, "battery")
    assert [(period["start"], period["size"]) for period in soup["periods"]] == [("2024-03-01T00:00:00Z", 3)]
    assert [(quote["id"], quote["text"]) for quote in complaints["examples"]] == [("phone-ben", "awful battery")]
    assert shop.ids("opinions", item="unknown") == []
    assert shop.http.get("/v1/opinions", params={"keyword": " "}).status_code == 422


def test_deleted_comments_and_those_of_an_erased_user_vanish_at_once(shop):
    assert shop.ids("opinions", item="cafe") == ["soup", "battery"]

    shop.call("DELETE", "users/cafe-ana")
    shop.call("DELETE", "comments/cafe-ben")

    reply = shop.get("opinions", item="cafe")
    assert (reply["comments"], "battery" in str(reply)) == (3, False)


def test_the_words_of_a_community_vanish_when_it_is_hidden(shop):
    shop.write("items", {"id": "phone", "community": "club"})
    shop.write("communities", {"id": "club", "hidden": True})

    assert shop.get("opinions", item="phone")["comments"] == 0
    assert shop.ids("opinions/related", keyword="great") == []
