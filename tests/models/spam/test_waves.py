import random
import string

import pytest

from app.data.rows import Rows
from app.models.spam import live, window
from app.models.spam.rate_rules import bulk_messages
from tests.models.spam.judging import codes, fitted, only
from tests.spammers import LONG_AGO, messages
from tests.worlds import NOW, write

ADVERT = "Cheap watches for sale today, come and see our lovely shop"
BOTS = {f"bot{k}" for k in range(30)}
DAY = 86_400


def word(rng):
    return "".join(rng.choices(string.ascii_lowercase, k=6))


def words(rng, count):
    return " ".join(word(rng) for _ in range(count))


VARIATIONS = {
    "random words": lambda rng: f"{ADVERT} {words(rng, 2)}",
    "look-alikes": lambda rng: "".join(
        rng.choice([c, {"a": "\u0430", "o": "\u03bf"}.get(c, c + "\u200b")]) for c in ADVERT
    ),
    "handles": lambda rng: f"@{word(rng)}@{word(rng)}.example {ADVERT}",
    "random hosts": lambda rng: f"{ADVERT} https://{word(rng)}.example/{word(rng)}",
    "only the link": lambda rng: f"{words(rng, 3)} https://gift.example/win?{word(rng)}={word(rng)}",
    "Chinese": lambda rng: f"今天免费领取礼品卡快来我们的商店看看吧{rng.randrange(999)}",
}


def posted(authors, vary, **fields):
    rng = random.Random(0)
    return [
        {"id": f"c{k}", "author": author, "item": "a", "text": vary(rng), **fields} for k, author in enumerate(authors)
    ]


def waves(world, model):
    return model.live(world).findings(world, NOW).waves


@pytest.mark.parametrize("vary", VARIATIONS.values(), ids=VARIATIONS)
def test_a_wave_is_seen_at_once_and_is_the_same_after_a_refresh(vary):
    posts, (world, model) = posted(sorted(BOTS), vary), fitted()

    write(world, "comments", *posts[:7])
    assert waves(world, model) == []
    write(world, "comments", *posts[7:])

    assert only("suspect", world, model) == BOTS
    assert [wave.id for wave in waves(world, model)] == [wave.id for wave in waves(*fitted(comments=posts))]
    assert len(waves(world, model)) == 1


@pytest.mark.parametrize("vary", VARIATIONS.values(), ids=VARIATIONS)
def test_one_account_that_varies_its_advert_repeats_it(vary):
    world, model = fitted(comments=posted(["ana"] * 30, vary))

    assert codes(world, model, "ana") == ["repeats"]


@pytest.mark.parametrize(
    "vary",
    [
        lambda rng: f"https://news.example/story/{rng.randrange(10**9)}",
        lambda rng: f"A really interesting article: https://tube.example/watch?v={word(rng)}",
        lambda rng: words(rng, 12),
    ],
)
def test_different_links_and_texts_are_neither_repeats_nor_a_wave(vary):
    assert only("suspect", *fitted(comments=posted(["ana"] * 30 + sorted(BOTS), vary))) == set()


def test_newcomers_who_greet_one_person_are_no_wave():
    greetings = posted(BOTS, lambda rng: "Happy birthday, and many happy returns!")

    assert only("suspect", *fitted(comments=greetings)) == set()


def tenure(users):
    return [{"user": user, "item": f"i{k}", "value": 4, "at": NOW - k * 20 * DAY} for user in users for k in range(3)]


def test_a_link_that_established_members_share_is_no_wave_until_they_send_it_to_strangers():
    news, members = "Look: https://news.example/big", sorted(BOTS)[:20]
    world, model = fitted(ratings=tenure(members), comments=posted(BOTS, lambda rng: news))
    assert only("suspect", world, model) == set()

    write(world, "messages", *messages([(user, f"to-{user}") for user in members], NOW, text="https://phish.example"))
    assert only("suspect", world, model) == set(members)


def test_an_established_member_who_quotes_a_wave_is_not_in_it():
    world, model = fitted(ratings=tenure(["ana"]), comments=posted([*BOTS, "ana"], lambda rng: ADVERT))

    assert only("suspect", world, model) == BOTS


def test_bots_cannot_vouch_for_one_another():
    ring = [{"source": a, "target": b, "kind": "friend"} for a in BOTS for b in BOTS if a < b]

    assert only("suspect", *fitted(edges=ring, comments=posted(BOTS, lambda rng: ADVERT))) == BOTS


def test_one_link_posted_over_years_is_no_wave():
    posts = posted(BOTS, lambda rng: "https://wiki.example/Beer")

    assert waves(*fitted(comments=[post | {"at": LONG_AGO + k * 30 * DAY} for k, post in enumerate(posts)])) == []


def test_messages_leave_a_wave_once_they_are_answered_or_deleted():
    sent, (world, model) = messages([(bot, f"to-{bot}") for bot in sorted(BOTS)], text=ADVERT), fitted()
    write(world, "messages", *sent)
    assert only("suspect", world, model) == BOTS

    write(world, "messages", *messages((each["recipient"], each["sender"]) for each in sent[:10]))
    write(world, "messages", *sent[10:20], removed=True)

    assert only("suspect", world, model) == {each["sender"] for each in sent[20:]}


def test_sign_ups_with_one_bio_are_a_wave():
    world, model = fitted()

    for bot in BOTS:
        write(world, "users", {"id": bot, "bio": f"Hot pictures at https://pics.example/me?ref={bot}"})

    assert only("suspect", world, model) == BOTS


def test_the_window_stays_bounded_and_a_refresh_finds_the_repeats_outside_it(monkeypatch):
    for module in (live, window):
        monkeypatch.setattr(module, "WINDOW_POSTS", 40)
    rng = random.Random(0)
    old = [{"id": f"old{k}", "author": "ana", "text": ADVERT, "at": LONG_AGO} for k in range(10)]
    chatter = [{"id": f"x{k}", "author": f"p{k}", "text": words(rng, 5), "at": NOW - 9} for k in range(200)]
    world, model = fitted(comments=old + chatter[:50])

    for post in chatter[50:] + posted(BOTS, lambda rng: "https://gift.example", at=NOW):
        write(world, "comments", post)
        assert len(model.live(world).posts(world, NOW)) <= 80

    assert only("suspect", world, model) == BOTS | {"ana"}


def test_events_leave_the_findings_as_they_are():
    world, model = fitted(comments=posted(BOTS, lambda rng: ADVERT))
    findings = model.live(world).findings(world, NOW)

    write(world, "events", {"user": "visitor", "item": "new", "kind": "impression", "at": NOW})

    assert model.live(world).findings(world, NOW) is findings


def test_an_account_that_posts_two_adverts_is_a_member_of_the_larger_wave():
    second = posted(["bot0", *(f"other{k}" for k in range(9))], lambda rng: "https://gift.example")
    posts = posted(BOTS, lambda rng: ADVERT) + [post | {"id": f"second-{post['id']}"} for post in second]

    assert [len(wave.members) for wave in waves(*fitted(comments=posts))] == [30, 9]


def test_only_near_copies_to_many_strangers_are_sent_in_bulk():
    rng = random.Random(0)
    adverts = messages([("ana", f"a{k}") for k in range(8)], text=ADVERT)
    letters = [messages([("ana", f"b{k}")], text=f"{words(rng, 9)} https://ana.example")[0] for k in range(8)]
    world, _ = fitted(messages=adverts + letters)

    text_rows = bulk_messages(world, world.users.number("ana"))

    assert world.messages.texts("text", Rows(text_row=text_rows)) == [ADVERT] * 8


@pytest.mark.parametrize("authors", [["ana"] * 30, sorted(BOTS)], ids=["one account", "many"])
def test_a_chain_of_texts_that_each_resemble_the_next_is_not_one_text(authors):
    story = words(random.Random(1), 100).split()
    excerpts = (" ".join(story[first : first + 10]) for first in range(0, 60, 2))

    assert only("suspect", *fitted(comments=posted(authors, lambda rng: next(excerpts)))) == set()
