import random
import time

import pytest

from tests.spammers import HONEST_WORDS, SPAM_WORDS, campaign, chat, comments, decisions, messages
from tests.waiting import eventually

QUEUE = "spam/verdicts"
BOTS = [f"bot{k}" for k in range(12)]
SECRET = "Meet me behind the old mill at midnight"


def verdict(kith, user, **params):
    return kith.get(f"{QUEUE}/{user}", **params)


def queue(kith, **params):
    return [entry["user"] for entry in kith.everything(QUEUE, **params)]


def check(kith, **draft):
    return kith.call("POST", "spam/check", draft)


def report(kith, user, *reporters):
    kith.write("reports", *({"reporter": reporter, "user": user} for reporter in reporters))


@pytest.fixture(scope="module")
def judged(new_kith):
    """A refreshed service with bulk senders, and with decisions on commenters. Tests only read it."""
    with new_kith() as kith:
        sent = chat() + [message | {"text": SECRET} for bot in BOTS for message in campaign(bot)]
        kith.write("messages", *sent)
        kith.write("comments", *comments("fan", 100, HONEST_WORDS), *comments("seller", 60, SPAM_WORDS))
        kith.write("decisions", *decisions("ok", "fan", 40), *decisions("spam", "seller", 40))
        kith.refresh()
        yield kith


def test_a_verdict_gives_its_numbers_and_quotes_no_message(judged):
    found = verdict(judged, "bot0")

    assert (found["verdict"], found["reciprocity"], found["pending"]) == ("spam", pytest.approx(2 / 30), True)
    assert found["reasons"][0]["text"] == "wrote to 30 people; 2 replied"
    assert verdict(judged, "p0")["verdict"] == "ok"
    assert "mill" not in str(judged.everything(QUEUE, n=1000) + judged.everything("audit", n=1000))
    assert eventually(lambda: judged.everything("audit", user="bot0")[-1]["verdict"] == "spam")


def test_the_queue_is_ordered_and_pages_without_gaps(judged):
    whole = judged.get(QUEUE, n=1000)["results"]

    assert judged.everything(QUEUE, n=7) == whole
    assert [entry["probability"] for entry in whole] == sorted((entry["probability"] for entry in whole), reverse=True)
    assert set(queue(judged, pending=True, n=100)) == {*BOTS, *(f"seller{k}" for k in range(40, 60))}
    assert len(queue(judged, pending=False, n=100)) == 40
    assert len(queue(judged, verdict=["spam", "suspect", "ok", "unknown"], n=1000)) == 472
    assert all(entry == verdict(judged, entry["user"]) for entry in whole[::9])


def test_the_published_mixture_is_shown_and_has_a_queue_of_its_own(judged):
    mixture = judged.get("spam/mixture")

    assert mixture["senders"] == sum(each["count"] for each in mixture["histogram"]) == 312
    assert len(mixture["components"]) == min(mixture["icl_bic"], key=lambda each: each["icl_bic"])["components"]
    assert mixture["components"][0]["spam"]
    assert mixture["components"][0]["mean"] < 0.25
    assert set(queue(judged, model="beta_mixture", verdict="spam", pending=True)) >= set(BOTS)


def test_a_text_is_checked_by_its_wording_and_its_author_and_not_stored(judged):
    advert, praise = "click here to win free cash", "wonderful voice, great chorus"

    assert check(judged, author="newcomer", text=advert)["verdict"] in {"spam", "suspect"}
    assert check(judged, author="fan0", text=advert)["verdict"] == "suspect"
    assert check(judged, text=praise)["verdict"] == "ok"
    assert check(judged, author="bot0", text=praise)["verdict"] == "spam"
    assert judged.http.get("/v1/users/newcomer").status_code == 404


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("GET", "verdicts?verdict=bad", None),
        ("GET", "verdicts?model=svm", None),
        ("GET", "verdicts?cursor=abc", None),
        ("GET", "verdicts/" + "x" * 513, None),
        ("GET", "mixture?n=1", None),
        ("GET", "posts?kind=message", None),
        ("POST", "waves/1/decision", {"verdict": "suspect", "size": 1}),
        ("POST", "check", {"text": "hello", "kind": "poem"}),
        ("POST", "check", {"author": "ana"}),
        ("POST", "check", {"text": "x" * 50_001}),
        ("POST", "check?model=beta_mixture", {"text": "hello"}),
    ],
    ids=range(11),
)
def test_bad_input_is_refused(judged, method, path, body):
    assert judged.http.request(method, f"/v1/spam/{path}", json=body).status_code == 422


def test_only_moderators_see_verdicts(judged):
    others, moderator = judged.key("read", "write"), judged.key("moderate")

    for method, path in (
        ("GET", "verdicts"),
        ("GET", "verdicts/p0"),
        ("GET", "mixture"),
        ("GET", "waves"),
        ("GET", "posts"),
    ):
        for headers, status in ((others, 403), (moderator, 200)):
            reply = judged.http.request(method, f"/v1/spam/{path}", json={"text": ""}, headers=headers)
            assert reply.status_code == status
    for scope, status in (("read", 403), ("write", 200), ("moderate", 200)):
        assert judged.http.post("/v1/spam/check", json={"text": ""}, headers=judged.key(scope)).status_code == status


def test_an_empty_service_knows_nothing(kith):
    assert verdict(kith, "https://a.example/u/é")["verdict"] == "unknown"
    assert queue(kith) == queue(kith, model="beta_mixture") == kith.get("spam/mixture")["components"] == []
    assert check(kith, author=7, text="hello")["verdict"] == "unknown"


def test_floods_and_repeats_are_suspect_before_any_refresh(kith):
    kith.write("messages", *messages([("flooder", f"stranger{k}") for k in range(100)]))
    kith.write("comments", *({"id": f"c{k}", "author": "parrot", "text": SECRET} for k in range(7)))
    assert queue(kith) == ["flooder"]
    assert [reason["code"] for reason in check(kith, author="parrot", text=SECRET)["reasons"]] == ["repeats"]
    assert check(kith, author="parrot", text="Something else")["verdict"] == "unknown"

    kith.write("comments", {"id": "c7", "author": "parrot", "text": SECRET})

    assert queue(kith, verdict="suspect") == ["flooder", "parrot"]
    assert verdict(kith, "parrot")["reasons"][0]["text"] == "posted the same text 8 times"


def test_a_decision_overrides_at_once_and_lapses(kith, monkeypatch):
    now = time.time()
    kith.write("messages", *messages([("flooder", f"stranger{k}") for k in range(100)]))
    kith.write("decisions", {"user": "flooder", "verdict": "ok", "moderator": "mod", "expires": now + 600})
    kith.write("decisions", {"user": "rude", "verdict": "spam", "expires": now + 600})
    assert verdict(kith, "flooder")["decision"]["moderator"] == "mod"
    assert queue(kith) == queue(kith, model="beta_mixture") == ["rude"]

    monkeypatch.setattr(time, "time", lambda: now + 601)

    assert queue(kith) == ["flooder"]
    assert (verdict(kith, "rude")["verdict"], verdict(kith, "rude")["decision"]) == ("unknown", None)


def test_reports_fill_the_queue_and_reopen_a_decided_case(kith):
    report(kith, "once", "ana")
    report(kith, "often", *(f"user{k}" for k in range(50)))
    assert queue(kith, pending=True) == ["often", "once"]
    assert [verdict(kith, user)["verdict"] for user in ("often", "once")] == ["suspect", "unknown"]

    kith.write("decisions", {"user": "often", "verdict": "ok"})
    assert queue(kith, pending=True) == ["once"]

    report(kith, "often", "ben")
    assert set(queue(kith, pending=True)) == {"often", "once"}
    assert (verdict(kith, "often")["verdict"], verdict(kith, "often")["reports"]) == ("ok", 1)


def test_deciding_one_page_does_not_shift_the_next(kith):
    kith.write("reports", *({"reporter": f"r{k}", "user": f"u{k}"} for k in range(6)))
    first = kith.get(QUEUE, pending=True, n=3)

    kith.write("decisions", *({"user": entry["user"], "verdict": "ok"} for entry in first["results"]))
    second = kith.get(QUEUE, pending=True, n=3, cursor=first["next"])

    assert len({entry["user"] for entry in first["results"] + second["results"]}) == 6
    assert second["next"] is None


def test_an_erased_user_has_no_verdict_and_their_reports_go(kith):
    kith.write("decisions", {"user": "gone", "verdict": "spam"})
    report(kith, "victim", "also-gone")

    for user in ("gone", "also-gone"):
        kith.call("DELETE", f"users/{user}")

    assert verdict(kith, "gone") == verdict(kith, "never-seen") | {"user": "gone"}
    assert queue(kith) == []
    assert queue(kith, verdict="unknown") == ["victim"]


def test_a_ring_that_rates_an_item_up_stops_promoting_it_once_judged(kith):
    rng, ring = random.Random(0), [f"shill{k}" for k in range(25)]
    liked = [(f"p{k}", f"film{item}") for k in range(40) for item in rng.sample(range(20), 5)]
    liked += [(shill, item) for shill in ring for item in ("junk", f"film{rng.randrange(20)}")]
    kith.write("ratings", *({"user": user, "item": item, "value": 5} for user, item in liked))
    kith.refresh()
    assert kith.ids("recommendations/items", user="visitor", n=1) == ["junk"]

    sent = chat() + [message for shill in ring for message in campaign(shill)]
    kith.write("messages", *sent)
    kith.refresh()

    assert set(queue(kith, verdict="spam", n=100)) == set(ring)
    for model in ("auto", "popular"):
        for user in ("visitor", "p0", "p1"):
            assert "junk" not in kith.ids("recommendations/items", user=user, model=model)
