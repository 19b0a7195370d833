import random

import numpy as np
import pytest

from app.models.spam.track_record import track_record
from tests.models.spam.judging import codes, fitted, only, verdicts
from tests.spammers import HONEST_WORDS, SPAM_WORDS, campaign, chat, comments, decisions
from tests.worlds import NOW, make_world, write

DAY = 86_400
FORUM = comments("fan", 150, HONEST_WORDS) + comments("bot", 80, SPAM_WORDS)
DECIDED = decisions("ok", "fan", 50) + decisions("spam", "bot", 50)
ADVERT = "free money click here win cash prize"


def accepted(author, asker):
    question = {"id": f"q-{author}", "author": asker}
    return question, {"id": f"a-{author}", "question": question["id"], "author": author, "accepted": True}


def test_decisions_on_comments_say_nothing_of_answers():
    world, model = fitted(comments=FORUM, decisions=DECIDED, answers=comments("expert", 40, SPAM_WORDS))

    assert set(verdicts(world, model, "expert").values()) == {"unknown"}


def test_a_population_that_writes_about_something_else_is_not_judged():
    brewing = ["hops", "malt", "yeast", "barrel", "ferment", "lager", "bitter", "kettle"]
    rng = random.Random(0)
    texts = [" ".join([*rng.sample(brewing, 4), "click here free offer"]) for _ in range(150)]
    brewers = [{"id": f"brew{k}", "author": f"brew{k}", "text": text} for k, text in enumerate(texts)]

    world, model = fitted(comments=FORUM + brewers, decisions=DECIDED)

    assert set(verdicts(world, model, "brew").values()) == {"unknown"}
    assert set(verdicts(world, model, "bot").values()) <= {"spam", "suspect"}


@pytest.mark.parametrize(
    ("records", "established"),
    [
        (dict(zip(("questions", "answers"), zip(accepted("ana", "ben")), strict=True)), True),
        (dict(zip(("questions", "answers"), zip(accepted("ana", "ana")), strict=True)), False),
        ({"edges": [{"source": "ana", "target": f"p{k}", "kind": "friend"} for k in range(3)]}, True),
        (
            {
                "edges": [{"source": "ana", "target": f"p{k}", "kind": "follow"} for k in range(100)]
                + [{"source": f"p{k}", "target": "ana", "kind": "follow"} for k in range(10)]
            },
            False,
        ),
        ({"comments": [{"id": f"c{k}", "author": "ana", "at": NOW - 20 * k * DAY} for k in range(3)]}, True),
        ({"comments": [{"id": f"c{k}", "author": "ana", "at": NOW - 400 * k * DAY} for k in range(2)]}, False),
    ],
    ids=["accepted", "self-accepted", "friends", "follow-backs", "tenure", "sleeper"],
)
def test_what_makes_a_track_record(records, established):
    world = make_world(**records)

    record = track_record(world, world.users.numbers(["ana"]), suspected=world.users.numbers([]))

    assert record.established.tolist() == [established]


def test_a_track_record_keeps_an_account_from_spam():
    posts = [
        {"id": f"{author}{k}", "author": author, "text": ADVERT, "at": NOW - k * gap}
        for author, gap in (("veteran", 20 * DAY), ("upstart", 1))
        for k in range(3)
    ]

    found = verdicts(*fitted(comments=FORUM + posts, decisions=DECIDED))

    assert found["veteran"] != "spam"
    assert (found["veteran"], found["upstart"]) in {("suspect", "spam"), ("unknown", "suspect")}


def test_an_accepted_answer_keeps_a_bulk_sender_from_spam():
    question, answer = accepted("bot0", "p1")
    sent = chat() + [message for k in range(12) for message in campaign(f"bot{k}")]

    world, model = fitted(messages=sent, questions=[question], answers=[answer])

    assert only("suspect", world, model) == {"bot0"}


def test_an_implausible_share_is_held_at_suspect():
    senders = {f"shop{k}" for k in range(110)}

    world, model = fitted(messages=chat() + [message for name in sorted(senders) for message in campaign(name)])

    assert not len(model.accused)
    assert only("suspect", world, model) >= senders
    assert "of 410 accounts" in model.warning
    assert "held" in codes(world, model, "shop0")


def test_an_account_with_several_removed_posts_is_suspect():
    world, model = fitted(comments=[{"id": f"c{k}", "author": "ana"} for k in range(3)])

    for k, expected in enumerate([set(), set(), {"ana"}]):
        write(world, "post_decisions", {"kind": "comment", "post": f"c{k}", "verdict": "abuse"})
        assert only("suspect", world, model) == expected


def test_a_sign_up_is_judged_by_its_bio_before_it_does_anything():
    users = [{"id": post["author"], "bio": post["text"]} for post in FORUM]
    world, model = fitted(users=users, decisions=DECIDED)

    write(world, "users", {"id": "new-bot", "bio": ADVERT})
    write(world, "users", {"id": "new-fan", "bio": "lovely drums and a great voice"})

    assert verdicts(world, model, "new") == {"new-bot": "suspect", "new-fan": "unknown"}
    assert verdicts(world, model)["bot79"] in {"spam", "suspect"}


def test_a_sign_up_from_the_spammers_address_is_suspect_but_not_one_from_their_country():
    def user(name, address):
        return {"id": name, "attributes": {"_ip": address, "_country": "NL"}}

    users = [user(f"fan{k}", f"10.0.0.{k}") for k in range(60)] + [user(f"bot{k}", "10.6.6.6") for k in range(5)]
    world, model = fitted(users=users, decisions=decisions("spam", "bot", 4))

    write(world, "users", user("new-bot", "10.6.6.6"))
    write(world, "users", user("new-fan", "10.0.1.1"))

    assert only("suspect", world, model) == {"new-bot", *(f"bot{k}" for k in range(5))}
    assert "10.6" not in str(model.flagged(world))


def test_the_blocklist_applies_to_profiles_while_the_entry_and_the_profile_stand():
    world, model = fitted(
        users=[{"id": "a", "name": "Casino King"}, {"id": "b", "attributes": {"_mail": "b@bad.example"}}]
    )

    write(world, "blocklist", {"id": "casino", "verdict": "spam"})
    write(world, "blocklist", {"id": "bad.example", "verdict": "spam"})
    assert only("suspect", world, model) == {"a", "b"}

    write(world, "users", {"id": "a", "name": "King"})
    assert only("suspect", world, model) == {"b"}


def test_the_attributes_of_an_accounts_neighbours_are_evidence():
    """Only the hubs, which are undecided, have the attribute."""
    rng = np.random.default_rng(0)
    hubs = [
        {"id": f"hub-{who}{k}", "attributes": {"risk": risk + rng.random()}}
        for who, risk in (("fan", 0), ("bot", 2))
        for k in range(80)
    ]
    ties = [{"source": hub["id"], "target": hub["id"].removeprefix("hub-"), "kind": "follow"} for hub in hubs]

    world, model = fitted(users=hubs, edges=ties, decisions=DECIDED)

    assert set(verdicts(world, model, "bot").values()) <= {"spam", "suspect"}
    assert set(verdicts(world, model, "fan").values()) == {"ok"}


def test_a_decided_wave_does_not_outweigh_the_other_decisions():
    wave = [{"id": f"w{k}", "author": f"wave{k}", "text": "Hot singles are waiting in your area"} for k in range(300)]

    _, model = fitted(comments=FORUM + wave, decisions=DECIDED + decisions("spam", "wave", 300))

    assert model.accounts.spammers == 55
