import time
from contextlib import closing

import pytest

from app.serving import verdict_audit
from app.store.model_verdicts import AuditorLock
from tests.service import in_process
from tests.spammers import messages
from tests.waiting import eventually

ADVERT = "Get free gift cards today and hurry, since only a few are left"
LINK = "https://gift.example/win"


@pytest.fixture(autouse=True)
def _quick_audit(monkeypatch):
    monkeypatch.setattr(verdict_audit, "POLL_SECONDS", 0.05)


def post(kith, numbers, text=f"{ADVERT} {LINK}"):
    kith.write("comments", *({"id": f"c{k}", "author": f"bot{k}", "text": f"{text}?ref={k}"} for k in numbers))


def check(kith, text):
    return kith.call("POST", "spam/check", {"text": text})["verdict"]


def decide(kith, wave, verdict, **fields):
    body = {"verdict": verdict, "size": wave["size"]} | fields
    return kith.http.post(f"/v1/spam/waves/{wave['id']}/decision", json=body)


def history(kith, user):
    return [(entry["action"], entry["verdict"]) for entry in kith.everything("audit", user=user)]


def test_a_wave_is_decided_at_once_and_only_as_it_was_seen(kith):
    post(kith, range(12))
    [seen] = kith.everything("spam/waves")
    assert (seen["size"], seen["link"], seen["sample"][:20]) == (12, "gift.example/win", ADVERT[:20])
    assert kith.get("spam/verdicts/bot3")["wave"] == seen["id"]
    assert check(kith, f"Friends! {ADVERT}") == "suspect"

    post(kith, [12, 13])
    kith.write("decisions", {"user": "bot0", "verdict": "ok"})
    assert decide(kith, seen, "spam").status_code == 409
    assert decide(kith, kith.get(f"spam/waves/{seen['id']}"), "spam", note="scam").json() == {"decided": 13}

    decided = {each["user"]: (each["verdict"], each["note"]) for each in kith.everything("decisions", n=100)}
    assert decided == {f"bot{k}": ("spam", "scam") for k in range(1, 14)} | {"bot0": ("ok", "")}
    assert kith.everything("spam/waves") == []
    assert decide(kith, seen, "ok").status_code == 404


def test_a_decision_outlives_the_posts_a_refresh_and_a_restart(database, folder):
    with in_process(database, folder) as kith:
        post(kith, range(10))
        [wave] = kith.everything("spam/waves")
        decide(kith, wave, "abuse")
        kith.call("POST", "users/delete", [{"id": name} for name in wave["members"]])
        kith.refresh()

    with in_process(database, folder) as kith:
        assert [check(kith, text) for text in (f"Friends! {ADVERT}", f"hi {LINK}", "Gift cards")] == [
            *("abuse", "abuse", "unknown")
        ]
        post(kith, [20])
        assert [(each["post"], each["verdict"]) for each in kith.everything("spam/posts")] == [("c20", "abuse")]
        assert kith.get("spam/verdicts/bot20")["verdict"] == "suspect"

        kith.call("DELETE", f"wave_decisions/{wave['id']}")
        assert (check(kith, ADVERT), kith.everything("spam/posts")) == ("unknown", [])


def test_a_cleared_wave_does_not_form_again_and_clears_no_other_link(kith):
    post(kith, range(10))
    decide(kith, kith.everything("spam/waves")[0], "ok")

    post(kith, range(10, 30))
    assert kith.everything("spam/waves") == []
    assert [check(kith, f"{ADVERT} {link}") for link in (LINK, "https://phish.example")] == ["ok", "unknown"]

    post(kith, range(30, 40), f"{ADVERT} https://phish.example")
    assert [(wave["size"], wave["link"]) for wave in kith.everything("spam/waves")] == [(10, "phish.example")]


def test_private_messages_that_share_only_a_link_are_not_shown(kith):
    secrets = ["my divorce", "the biopsy result", "our debts", "a new job", "her affair", "the will", "rehab", "jail"]
    texts = [f"About {secret}: {LINK}" for secret in secrets]
    kith.write("messages", *({"sender": f"s{k}", "recipient": f"r{k}", "text": text} for k, text in enumerate(texts)))

    assert [wave["sample"] for wave in kith.everything("spam/waves")] == ["gift.example/win"]


def test_deciding_one_page_of_waves_does_not_shift_the_next(kith):
    for k in range(3):
        post(kith, range(20 * k, 20 * k + 10 + k), f"https://gift{k}.example")
    first = kith.get("spam/waves", n=2)

    decide(kith, first["results"][0], "spam")

    assert [wave["size"] for wave in kith.get("spam/waves", n=2, cursor=first["next"])["results"]] == [10]


def test_a_cleared_account_returns_to_the_queue_only_for_what_it_does_afterwards(kith):
    def flood(strangers):
        kith.write("messages", *messages([("ana", f"u{k}") for k in strangers], time.time()))

    def pending():
        return [(each["user"], each["verdict"]) for each in kith.everything("spam/verdicts", pending=True)]

    flood(range(100))
    kith.write("decisions", {"user": "ana", "verdict": "ok"})
    flood(range(100, 110))
    assert pending() == []

    flood(range(110, 200))
    assert pending() == [("ana", "ok")]
    assert eventually(lambda: history(kith, "ana")[-2:] == [("decided", "ok"), ("relapsed", "pending")])
    assert "strangers" in kith.everything("audit")[-1]["why"]
    assert kith.call("POST", "spam/check", {"author": "ana", "text": "hi"})["verdict"] == "suspect"

    kith.refresh()  # The auditor starts over, and must not repeat the entry.
    post(kith, range(8))
    assert eventually(lambda: history(kith, "bot0"))
    assert history(kith, "ana").count(("relapsed", "pending")) == 1

    kith.write("decisions", {"user": "ana", "verdict": "ok"})
    assert ("ana", "ok") not in pending()
    flood(range(200, 300))
    assert eventually(lambda: history(kith, "ana")[-2:] == [("decided", "ok"), ("relapsed", "pending")])


def test_verdicts_reach_the_audit_as_they_arise_and_only_once(kith):
    flagged, cleared = ("judged", "suspect"), ("judged", "cleared")
    post(kith, range(8))
    assert eventually(lambda: history(kith, "bot0") == [flagged])

    kith.refresh()
    kith.write("decisions", {"user": "bot1", "verdict": "spam"})
    kith.call("POST", "decisions/delete", [{"user": "bot1"}])
    assert eventually(lambda: history(kith, "bot1")[-2:] == [("withdrawn", "cleared"), flagged])

    kith.call("DELETE", "comments/c7")
    assert eventually(lambda: history(kith, "bot0") == [flagged, cleared])

    kith.write("blocklist", {"id": "gift.example", "verdict": "spam"})
    assert eventually(lambda: history(kith, "bot0") == [flagged, cleared, ("post_judged", "spam")])

    kith.call("DELETE", "users/model")
    assert {entry["by"] for entry in kith.everything("audit", user="bot0")} == {"model"}


def test_one_process_at_a_time_audits(database):
    with closing(AuditorLock(database)) as first, closing(AuditorLock(database)) as second:
        assert [first.acquire(), second.acquire(), first.acquire()] == [True, False, True]

        first.close()

        assert eventually(second.acquire)
