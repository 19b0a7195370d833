import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.models.spam.blocklist import Blocklist
from app.models.spam.minhash import sketch
from app.models.spam.normalization import fold, split_links
from app.models.spam.verdict import VERDICTS
from tests.models.spam.judging import draft_verdict, fitted
from tests.spammers import HONEST_WORDS, SPAM_WORDS
from tests.worlds import NOW, make_world, write

RUDE_WORDS = ["idiot", "moron", "loser", "stupid", "pathetic", "trash", "shut", "clown", "worthless", "hate"]
ENTRIES = {"casino": "spam", "free money": "suspect", "bad.example": "abuse", "казино": "spam", "赌场": "spam"}


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("see HTTPS://www.Shop.example/win/?utm_source=7&ref=a81&x=kq3#top.", ["shop.example/win"]),
        ("sh\u043ep.exam\u200bple/win and shop[.]example/win", ["shop.example/win"]),
        (
            "https://tube.example/watch?v=a https://tube.example/watch?v=b&si=x",
            [f"tube.example/watch?v={v}" for v in "ab"],
        ),
        ("https://forum.example/?thread=12&affiliate=99", ["forum.example?thread=12"]),
        ("node.js, 3.14/2, ana@mail.com and @ana@social.example", []),
    ],
)
def test_links_lose_their_disguises_and_keep_what_names_a_page(text, links):
    assert split_links(fold(text))[1] == links


@pytest.fixture(scope="module")
def blocklist():
    return Blocklist(make_world(blocklist=[{"id": entry, "verdict": verdict} for entry, verdict in ENTRIES.items()]))


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Best CASINO!", "spam"),
        ("c\u0430si\u200bno", "spam"),
        ("CASI\u039dO", "spam"),
        ("\uff43\uff41\uff53\uff49\uff4e\uff4f", "spam"),
        ("\u1d04\u1d00\ua731\u026a\u0274\u1d0f", "spam"),
        ("c\u0336a\u0336s\u0336i\u0336n\u0336o\u0336", "spam"),
        ("\u041a\u0041\u0417\u0418\u041d\u004f", "spam"),
        ("最好的赌场在这里", "spam"),
        ("cásino", "suspect"),
        ("c4sin0", "suspect"),
        ("the c a s i n o", "suspect"),
        ("FREE,\n money", "suspect"),
        ("free money at https://a.b.bad.example/x", "abuse"),
        ("write to ana@bad.example.", "abuse"),
        ("Montecasinos", None),
        ("free the money", None),
        ("https://notbad.example and https://bad.example.org", None),
    ],
)
def test_a_blocklist_sees_through_disguises_and_not_inside_words(blocklist, text, verdict):
    match = blocklist.find(text)

    assert (match and VERDICTS[match.verdict]) == verdict


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.text(max_size=80), st.text(max_size=30))
def test_any_text_is_sketched_the_same_alone_and_in_a_batch(blocklist, text, other):
    alone, together = sketch([text]), sketch([other, text])

    assert (alone.signature[0] == together.signature[1]).all()
    assert blocklist.find(f"{text} . bad.example").entry == "bad.example"


def test_stored_fingerprints_keep_their_meaning():
    sketched = sketch(["Get free gift cards today at https://gift.example/win hurry"])

    assert (sketched.signature[0, :8].tobytes().hex(), sketched.links[0, 0]) == ("fbe246cc8db3f8fa", -15658086243654732)


def decided_comments(counts):
    rng, comments, decisions = random.Random(0), [], []
    for verdict, words in (("ok", HONEST_WORDS), ("spam", SPAM_WORDS), ("abuse", RUDE_WORDS)):
        for k in range(counts.get(verdict, 0)):
            comments.append({"id": f"{verdict}{k}", "author": f"{verdict}{k}", "text": " ".join(rng.sample(words, 6))})
            decisions.append({"kind": "comment", "post": f"{verdict}{k}", "verdict": verdict})
    return {"comments": comments, "post_decisions": decisions}


@pytest.fixture(scope="module")
def taught():
    return fitted(**decided_comments({"ok": 100, "spam": 100, "abuse": 100}))


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("click here win free cash prize bonus offer", "comment", {"spam"}),
        ("stupid worthless pathetic idiot loser clown", None, {"abuse"}),
        ("stupid w\u043erthless p\u0430thetic idi\u200bot l\u043eser cl\u043ewn", None, {"abuse"}),
        ("lovely drums and a wonderful chorus", None, {"ok"}),
        ("stupid worthless pathetic idiot loser clown", "answer", {"suspect"}),
        ("lovely drums and a wonderful chorus", "answer", {"unknown"}),
        ("Du bist ein dummes Arschloch", None, {"unknown"}),
        ("你是个白痴", None, {"unknown"}),
        ("free cash", None, {"suspect", "unknown"}),
        ("free cash and the", None, {"suspect", "unknown"}),
    ],
)
def test_decisions_on_posts_teach_spam_and_abuse_and_nothing_about_other_texts(taught, text, kind, expected):
    assert draft_verdict(*taught, text, kind) in expected


def test_few_decisions_on_posts_make_suspect_at_most():
    world, model = fitted(**decided_comments({"ok": 15, "abuse": 15}))

    assert draft_verdict(world, model, "stupid worthless pathetic idiot loser clown") == "suspect"


def test_new_and_edited_posts_are_judged_without_a_refresh():
    world, model = fitted(**decided_comments({"ok": 40, "abuse": 40}))

    def flagged():
        return {name for name in world.comments.names(model.flagged_posts(world, NOW).n) if name.startswith("new")}

    write(world, "comments", {"id": "new1", "text": "pathetic stupid clown"}, {"id": "new2", "text": "great song"})
    assert flagged() == {"new1"}

    write(world, "comments", {"id": "new1", "text": "great voice"})
    write(world, "blocklist", {"id": "great song", "verdict": "suspect"})
    assert flagged() == {"new2"}
