import numpy as np
import pytest

from app.models.network.analysis import Selection, evolve, overview
from app.models.network.extraction import COOCCURRENCE_WINDOW, EXTRACTORS
from app.models.network.periods import period_starts
from app.models.public import TEXT_KINDS, withheld_posts
from tests.worlds import NOW, make_world, write

DAY = 86_400


def links(world, *selection, **more):
    graph = Selection(*selection, **more).graph(world)
    ids, arcs = world.users.names(graph.users), graph.weights.tocoo()
    pairs = zip(arcs.row, arcs.col, arcs.data, strict=True)
    return {ids[a] + ids[b]: weight for a, b, weight in pairs if graph.directed or a < b}


def tie(pair, kind="friend", **more):
    return {"source": pair[0], "target": pair[1], "kind": kind, **more}


def seconds(text):
    return float(np.datetime64(text, "s").astype(int))


def test_a_pair_has_the_weight_of_its_strongest_tie_and_barriers_are_no_links():
    edges = [tie("ab"), tie("ab", "trust", weight=3), tie("bc", "follow"), tie("cd", "block"), tie("ad", "request")]

    assert links(make_world(edges=[*edges, tie("dd"), tie("de", weight=0)])) == {"ab": 3, "ba": 1, "bc": 1}


def test_messages_are_counted_from_sender_to_recipient():
    sent = [{"sender": a, "recipient": b, "at": at} for at, (a, b) in enumerate(["ab", "ac", "ba", "ab", "cc"])]
    world = make_world(messages=sent)

    assert links(world, "messages") == {"ab": 2, "ac": 1, "ba": 1}
    assert links(world, "messages", since=1, until=3) == {"ac": 1, "ba": 1}


def test_askers_point_to_their_best_answerers_but_not_to_themselves():
    questions = [{"id": "q1", "author": "a"}, {"id": "q2", "author": "a"}, {"id": "q3"}]
    answers = [("q1", "b", True), ("q1", "c", False), ("q2", "a", True), ("q3", "c", True), (None, "c", True)]
    rows = [{"id": f"{q}{user}", "question": q, "author": user, "accepted": best} for q, user, best in answers]

    assert links(make_world(questions=questions, answers=rows), "answers") == {"ab": 1}


def test_commenters_are_linked_once_an_item_from_when_both_have_written():
    said = [("a", "x"), ("b", "x"), ("a", "x"), ("b", "y"), ("a", "y"), ("c", "y"), ("d", None), (None, "y")]
    comments = [{"id": str(k), "author": user, "item": item, "at": k} for k, (user, item) in enumerate(said)]
    world = make_world(comments=comments)

    assert links(world, "co_comments") == {"ab": 2, "ac": 1, "bc": 1}
    assert links(world, "co_comments", until=5) == {"ab": 2}


def test_a_crowd_makes_links_in_proportion_to_its_size():
    world = make_world(comments=[{"id": str(k), "author": f"u{k}", "item": "hit"} for k in range(500)])

    summary = overview(world, Selection("co_comments")).summary

    assert (summary.users, summary.components) == (500, 1)
    assert summary.links <= 500 * COOCCURRENCE_WINDOW


def test_people_named_together_are_linked_once_a_text():
    world = make_world(
        users=[{"id": "a", "name": "Ann"}, {"id": "b", "name": "Bob"}, {"id": "c", "aliases": ["Cy"]}],
        comments=[{"id": "1", "text": "Ann met BOB. Ann left."}, {"id": "2", "text": "Ann and Bobby"}],
        questions=[{"id": "1", "text": "Ann, Bob's friend, or @cy?"}],
        answers=[{"id": "1", "text": "Cy"}],
    )

    assert links(world, "co_mentions") == {"ab": 2, "ac": 1, "bc": 1}


def test_the_longest_name_wins_and_shared_names_and_common_words_name_nobody():
    names = {"a": "Ann", "l": "Ann Lee", "e": "Lee", "s": "Sam", "t": "Sam", "w": "Will", "z": "zed"}
    world = make_world(
        users=[{"id": user, "name": name} for user, name in names.items()],
        comments=[{"id": "1", "text": "ann lee will call Sam and zed"}],
    )

    assert links(world, "co_mentions") == {"lz": 1}


@pytest.mark.parametrize("name", EXTRACTORS)
def test_private_spamming_and_left_out_users_are_in_no_graph(name):
    world = make_world(
        users=[{"id": user, "name": user, "private_ties": user == "p"} for user in "abpsx"],
        decisions=[{"user": "s", "verdict": "spam"}],
        edges=[tie("a" + user) for user in "bpsx"],
        messages=[{"sender": "a", "recipient": user} for user in "bpsx"],
        comments=[{"id": user, "author": user, "item": "i", "text": "a b p s x" * (user != "a")} for user in "abpsx"],
        questions=[{"id": user, "author": "a"} for user in "bpsx"],
        answers=[{"id": user, "question": user, "author": user, "accepted": True} for user in "bpsx"],
    )

    assert links(world, name, left_out=(world.users.number("x"), 99)) == {"ab": 1}


@pytest.mark.parametrize("name", ["co_comments", "co_mentions"])
@pytest.mark.parametrize(
    ("kind", "record"),
    [
        ("communities", {"id": "club", "hidden": True}),
        ("event_kinds", {"id": "comment", "public": False}),
        ("post_decisions", {"kind": "comment", "post": "a", "verdict": "abuse"}),
        ("post_decisions", {"kind": "item", "post": "i", "verdict": "spam"}),
    ],
)
def test_a_comment_that_is_not_public_links_nobody_from_that_moment_on(name, kind, record):
    records = {
        "users": [{"id": user, "name": user} for user in "ab"],
        "items": [{"id": "i", "community": "club"}],
        "comments": [{"id": "a", "author": "a", "item": "i", "text": "a b"}, {"id": "b", "author": "b", "item": "i"}],
    }
    snapshot, live = make_world(**records), make_world(**records)
    write(live, kind, record)

    assert links(snapshot, name) == {"ab": 1}
    assert links(snapshot, name, withheld=withheld_posts(live, TEXT_KINDS)) == {}
    assert links(make_world(**records, **{kind: [record]}), name) == {}


@pytest.mark.parametrize(
    ("period", "start", "end"),
    [
        ("day", "2024-05-15", "2024-05-16"),
        ("week", "2024-05-13", "2024-05-20"),
        ("month", "2024-05-01", "2024-06-01"),
        ("quarter", "2024-04-01", "2024-07-01"),
        ("year", "2024-01-01", "2025-01-01"),
    ],
)
def test_periods_follow_the_calendar(period, start, end):
    at = np.array([seconds("2024-05-15T23:59:59") + 0.9])

    assert [period_starts(at, period, later)[0] for later in (0, 1)] == [seconds(start), seconds(end)]


def test_evolution_starts_with_undated_links_skips_quiet_periods_and_ends_now():
    world = make_world(edges=[tie("ab"), tie("bc", at=DAY), tie("cd", at=9 * DAY), tie("de", at=50 * NOW)])

    grown, alone = (evolve(world, Selection(), "day", cumulative, 0, 10) for cumulative in (True, False))

    assert [(start, summary.links) for start, _, summary in grown.summaries] == [
        (DAY, 2),
        (9 * DAY, 3),
        (NOW - NOW % DAY, 4),
    ]
    assert [summary.links for *_, summary in alone.summaries] == [1, 1, 1]
    assert evolve(world, Selection(), "day", True, 1, 1).summaries == grown.summaries[1:2]
