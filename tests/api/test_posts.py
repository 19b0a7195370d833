import pytest

from tests.spammers import campaign, chat


def queue(kith, **params):
    return [(each["post"], each["verdict"]) for each in kith.everything("spam/posts", **params)]


def report(kith, post, *reporters, kind="comment"):
    kith.write("post_reports", *({"reporter": reporter, "kind": kind, "post": post} for reporter in reporters))


def test_reports_and_the_blocklist_fill_the_queue_of_posts_and_decisions_empty_it(kith):
    texts = {"rude": "You again?", "advert": "x " * 600 + "casino", "fine": "Lovely"}
    kith.write("comments", *({"id": name, "author": "ana", "text": text} for name, text in texts.items()))
    kith.write("messages", {"sender": "ana", "recipient": "ben", "text": "casino"})
    kith.write("blocklist", {"id": "casino", "verdict": "spam"})
    report(kith, "rude", "ben", "cy", "di")
    report(kith, "rude", "ben", kind="item")
    assert queue(kith, pending=True, n=1) == [("advert", "spam"), ("rude", "suspect"), ("rude", "unknown")]
    assert queue(kith, kind="item") == [("rude", "unknown")]

    decided = {"rude": "ok", "advert": "spam"}
    kith.write(
        "post_decisions", *({"kind": "comment", "post": name, "verdict": each} for name, each in decided.items())
    )
    kith.refresh()
    assert queue(kith, pending=True, kind="comment") == []
    assert dict(queue(kith, pending=False)) == decided

    report(kith, "rude", "eve")
    report(kith, "advert", "eve")
    assert queue(kith, pending=True, kind="comment") == [("rude", "ok")]
    found = kith.get("spam/posts/comment/rude")
    assert (found["author"], found["text"], found["reports"]) == ("ana", "You again?", 1)
    assert kith.get("spam/verdicts/ana")["verdict"] == "unknown"

    kith.call("DELETE", "users/ana")
    assert queue(kith, kind="comment") == []
    assert kith.http.get("/v1/spam/posts/comment/rude").status_code == 404


def test_an_appeal_waits_in_the_queue_until_the_next_decision(kith):
    def appeals():
        return [(each["user"], each["appeal"]["text"]) for each in kith.everything("spam/verdicts", appealed=True)]

    kith.write("decisions", {"user": "ana", "verdict": "spam"})
    kith.write("appeals", {"user": "ana", "text": "I am real"}, {"user": "ben", "text": "Me too", "at": "2099-01-01"})
    assert appeals() == [("ana", "I am real"), ("ben", "Me too")]
    assert kith.get("spam/verdicts/ana")["pending"]

    kith.write("decisions", {"user": "ana", "verdict": "spam"}, {"user": "ben", "verdict": "ok"})
    assert appeals() == kith.everything("spam/verdicts", pending=True) == []


@pytest.mark.parametrize(
    ("enforcement", "bots", "listed"), [("auto", 12, False), ("moderators", 12, True), ("auto", 110, True)]
)
def test_the_models_spam_changes_lists_unless_it_is_held_or_left_to_moderators(new_kith, enforcement, bots, listed):
    with new_kith(spam_enforcement=enforcement) as kith:
        kith.write("messages", *chat(), *(message for k in range(bots) for message in campaign(f"bot{k}")))
        kith.write("items", {"id": "wares", "author": "bot0"})
        kith.refresh()
        warnings = [model["warning"] for model in kith.get("models")["models"] if model["warning"]]

        assert ("wares" in kith.ids("recommendations/items", user="p1")) == listed
        assert (kith.get("spam/verdicts/bot0")["verdict"], len(warnings)) == (
            ("suspect", 1) if bots > 12 else ("spam", 0)
        )
