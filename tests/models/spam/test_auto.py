import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.data.fields import NOBODY
from app.models.base import Training
from app.models.spam.evaluation import evaluate
from app.models.spam.registry import MODELS
from app.models.spam.verdict import VERDICTS
from tests.models.spam.judging import draft_verdict, fitted, only, verdicts
from tests.spammers import HONEST_WORDS, LONG_AGO, SPAM_WORDS, campaign, chat, comments, decisions, messages, ring
from tests.worlds import NOW, make_world, write

BOTS = [f"bot{k}" for k in range(12)]
ADVERT = "Cheap watches for everyone, only today"


def campaigns(**options):
    return [message for bot in BOTS for message in campaign(bot, **options)]


def test_an_honest_network_has_no_spammers_and_one_unanswered_message_is_no_offence():
    world, model = fitted(messages=chat() + messages([("shy", "p1")]))

    assert set(verdicts(world, model, "p").values()) == {"ok"}
    assert verdicts(world, model)["shy"] == "unknown"


def test_bulk_senders_are_found_without_labels():
    world, model = fitted(messages=chat() + campaigns())

    assert only("spam", world, model) == set(BOTS) == set(world.users.names(model.accused))
    verdict, why = model.flagged(world)[world.users.number("bot0")]
    assert verdict == "spam"
    assert "28 strangers had time to answer and did not" in why


def test_a_ring_cannot_vouch_for_itself():
    world, model = fitted(messages=chat() + campaigns() + ring(BOTS))

    assert only("spam", world, model) == set(BOTS)
    assert "swaps messages with 11 other doubtful accounts" in model.flagged(world)[world.users.number("bot0")][1]


def test_a_ring_whose_victims_answer_often_is_at_least_suspect():
    world, model = fitted(messages=chat() + campaigns(answering=0.22, victims=40) + ring(BOTS))

    assert set(world.users.names(list(model.flagged(world)))) == set(BOTS)


def test_a_verdict_lifts_once_the_recipients_answer():
    world, model = fitted(messages=chat() + campaigns()[32:] + campaign("bot0", answering=0.8))

    assert verdicts(world, model)["bot0"] == "ok"


def test_recipients_get_time_to_answer():
    world, model = fitted(messages=chat() + campaign("eager", answering=0, at=NOW - 10))

    assert verdicts(world, model)["eager"] == "unknown"


def test_a_time_in_the_far_future_changes_no_verdict():
    world, model = fitted(messages=chat() + campaigns() + messages([("p1", "p150"), ("p150", "p1")], 1e11))

    assert only("spam", world, model) == set(BOTS)


def test_followers_are_no_strangers():
    news = campaign("club", 100, answering=0)
    follows = [{"source": message["recipient"], "target": "club", "kind": "follow"} for message in news]

    world, model = fitted(messages=chat() + news, edges=follows)

    assert verdicts(world, model)["club"] == "unknown"


def test_where_hardly_anyone_replies_everybody_is_unknown():
    world, model = fitted(messages=[each for k in range(40) for each in campaign(f"shop{k}", 20 + 2 * k)])

    assert set(verdicts(world, model).values()) == {"unknown"}


def test_the_lack_of_replies_stops_accusing_once_moderators_keep_clearing_such_accounts():
    world, model = fitted(messages=chat() + campaigns(), decisions=decisions("ok", "bot", 6))

    assert set(verdicts(world, model, "bot").values()) == {"suspect"}


def test_a_flood_is_suspect_before_any_refresh_and_lifts_with_the_answers():
    world, model = fitted()
    flood = campaign("new", 100, answering=0)

    write(world, "messages", *flood)
    assert only("suspect", world, model) == {"new"}
    assert only("suspect", *fitted(messages=flood)) == {"new"}

    write(world, "messages", *messages((message["recipient"], "new") for message in flood[:40]))
    assert only("suspect", world, model) == set()


def test_an_honest_past_does_not_hide_a_flood():
    world, model = fitted(messages=chat() + campaign("star", 60, answering=1))

    write(world, "messages", *messages([("star", f"stranger{k}") for k in range(80)], NOW))

    assert only("suspect", world, model) == {"star"}


def test_a_message_in_the_far_future_does_not_hide_a_flood():
    world, model = fitted(messages=chat() + campaign("star", 60, answering=1))

    write(world, "messages", *messages([("star", f"stranger{k}") for k in range(80)], NOW))
    write(world, "messages", *messages([("star", "one-more")], 2 * NOW))

    assert only("suspect", world, model) == {"star"}


@pytest.mark.parametrize(
    ("texts", "verdict"),
    [
        ([f"@user{k} {ADVERT.upper() if k % 2 else ADVERT} #{k}" for k in range(10)], "suspect"),
        (["BUY NOW"] * 25, "suspect"),
        ([ADVERT] * 3, "unknown"),
        (["Thanks!"] * 25 + [f"About {word}" for word in HONEST_WORDS], "unknown"),
        ([f"Track {k}" for k in range(40)], "unknown"),
        ([""] * 40, "unknown"),
    ],
)
def test_one_text_posted_many_times(texts, verdict):
    world, model = fitted(messages=chat(20))

    write(world, "comments", *({"id": f"c{k}", "author": "new", "text": text} for k, text in enumerate(texts)))

    assert verdicts(world, model)["new"] == verdict


def test_repeating_a_text_counts_only_towards_different_strangers():
    nightly = [each for day in range(30) for each in messages([("fond", "p1")], LONG_AGO + day, text=ADVERT)]
    invitation = messages([("host", f"p{k}") for k in range(10)], text=ADVERT)
    answers = messages([(f"p{k}", "host") for k in range(10)])
    adverts = messages([("seller", f"p{k}") for k in range(10)], text=ADVERT)

    assert only("suspect", *fitted(messages=nightly + invitation + answers + adverts)) == {"seller"}


def test_reports_count_by_their_reporters_record_and_never_make_spam():
    filed = [("keen", f"bad{k}") for k in range(9)] + [("crank", f"good{k}") for k in range(9)]
    filed += [("keen", "a"), ("newbie", "b"), ("crank", "c"), ("bad0", "d"), ("d", "d")]
    filed += [(f"sock{k}", "mobbed") for k in range(500)]
    world, model = fitted(
        reports=[{"reporter": reporter, "user": user, "at": 1} for reporter, user in filed],
        decisions=decisions("spam", "bad", 9, at=2) + decisions("ok", "good", 9, at=2),
    )

    a, b, c, d = model.judge(world, world.users.numbers("abcd"), NOW).probability

    assert a > b > c > d == 0
    assert only("suspect", world, model) == {"a", "mobbed"}
    assert not len(model.accused)


@pytest.fixture(scope="module")
def forum():
    return comments("fan", 150, HONEST_WORDS) + comments("bot", 80, SPAM_WORDS)


@pytest.fixture(scope="module")
def taught(forum):
    rater = [{"user": "rater", "item": "a", "value": 5}]
    decided = decisions("ok", "fan", 50) + decisions("spam", "bot", 50)
    return fitted(comments=forum, ratings=rater, messages=messages([("sender", "rater")]), decisions=decided)


def test_wording_is_learned_from_decisions(taught):
    assert set(verdicts(*taught, "fan").values()) == {"ok"}
    assert set(verdicts(*taught, "bot").values()) <= {"spam", "suspect"}
    assert len(only("spam", *taught)) >= 30
    assert verdicts(*taught)["rater"] == verdicts(*taught)["sender"] == "unknown"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("win FREE cash, click here", {"spam", "suspect"}),
        ("lovely song " * 500 + "win free cash click here " * 90, {"spam", "suspect"}),
        ("what a wonderful concert", {"ok"}),
        (" ", {"unknown"}),
    ],
    ids=["spam", "padded", "honest", "empty"],
)
def test_a_text_is_judged_before_it_is_posted(taught, text, expected):
    world, model = taught

    assert draft_verdict(world, model, text) in expected


def test_rare_spammers_are_suspect_though_half_of_the_decisions_are_spam():
    posts = comments("fan", 2000, HONEST_WORDS) + comments("bot", 50, SPAM_WORDS)

    world, model = fitted(comments=posts, decisions=decisions("ok", "fan", 40) + decisions("spam", "bot", 40))

    assert set(world.users.names(list(model.flagged(world)))) == {f"bot{k}" for k in range(50)}


def test_one_decision_makes_that_spammers_text_suspect(forum):
    world, model = fitted(comments=forum, decisions=decisions("spam", "bot", 1))

    [opinion] = model.judge_draft(world, NOBODY, forum[150]["text"].upper(), -1, NOW)

    assert (VERDICTS[opinion.verdict], opinion.reason.code) == ("suspect", "known_text")


def test_a_rating_crew_is_learned_from_decisions():
    rng = random.Random(0)
    ratings = [
        {"user": f"{who}{k}", "item": f"film{item}", "value": rng.choice(values)}
        for who, count, items, values in (("fan", 200, 80, (2, 3, 4, 5)), ("bot", 70, 15, (5,)))
        for k in range(count)
        for item in rng.sample(range(items), 8)
    ]

    world, model = fitted(ratings=ratings, decisions=decisions("ok", "fan", 40) + decisions("spam", "bot", 40))

    assert set(world.users.names(list(model.flagged(world)))) == {f"bot{k}" for k in range(70)}


@pytest.mark.parametrize(("spammers", "cleared"), [(3, 3), (0, 50), (12, 12), (50, 0)])
def test_few_or_one_sided_decisions_accuse_nobody(forum, spammers, cleared):
    world, model = fitted(
        comments=forum, decisions=decisions("ok", "fan", cleared) + decisions("spam", "bot", spammers)
    )

    assert not len(model.accused)
    assert set(verdicts(world, model, "fan").values()) <= ({"ok", "unknown"} if cleared else {"unknown"})
    suspects = only("suspect", world, model) & {f"bot{k}" for k in range(50, 80)}
    assert len(suspects) >= 15 if spammers >= 10 else not suspects


def test_decisions_that_follow_no_pattern_teach_nothing():
    world, model = fitted(
        comments=comments("fan", 150, HONEST_WORDS) + comments("other", 40, HONEST_WORDS),
        decisions=decisions("ok", "fan", 40) + decisions("spam", "other", 40),
    )

    assert model.flagged(world) == {}


def test_lapsed_decisions_teach_nothing(forum):
    lapsed = decisions("ok", "fan", 50) + decisions("spam", "bot", 50, expires=NOW - 1)

    assert set(verdicts(*fitted(comments=forum, decisions=lapsed)).values()) == {"unknown"}


def test_models_are_scored_on_held_out_decisions(taught):
    scores = {score.model: score for score in evaluate(taught[0], Training())}

    assert scores["auto, with suspects"].metrics == {"precision": 1, "recall": 1, "F1": 1, "false alarms": 0}
    assert scores["beta_mixture"].metrics["recall"] == 0
    assert scores["auto"].cases == 34
    assert evaluate(make_world(), Training()) == []


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.integers(0, 2**16), st.integers(1, 60), st.integers(0, 500), st.floats(0, 1))
def test_any_small_world_is_judged_with_finite_numbers(seed, people, count, answering):
    rng = random.Random(seed)
    pairs = [(f"p{rng.randrange(people)}", f"p{rng.randrange(people)}") for _ in range(count)]
    pairs += [(b, a) for a, b in pairs if rng.random() < answering]
    sent = [messages([pair], rng.choice([None, 5, 1e11]), text=rng.choice(["", " ", "é", ADVERT]))[0] for pair in pairs]
    decided = [{"user": f"p{k}", "verdict": rng.choice(["ok", "spam"])} for k in range(rng.randrange(people))]
    world = make_world(messages=sent, decisions=decided)

    for spec in MODELS.values():
        model, everyone = spec.fit(world, Training()), np.arange(len(world.users))
        probability = model.judge(world, everyone, NOW).probability
        assert ((probability >= 0) & (probability <= 1)).all()
        assert len(model.reasons(world, everyone, NOW)) == len(everyone)
