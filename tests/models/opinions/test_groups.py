import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.models.opinions import corpus
from app.models.opinions.corpus import CommentFilter
from app.models.opinions.groups import Grouping, group_comments
from app.models.opinions.related import related_subjects
from tests.worlds import make_world

DAY = 86_400
REVIEWS = ["battery is great", "battery is not good", "delivery was awful, bad box", "great battery but awful delivery"]


def world_of(texts, **more):
    comments = [{"id": f"c{k}", "author": f"u{k}", "text": text, "at": k * DAY / 2} for k, text in enumerate(texts)]
    return make_world(comments=comments, **more)


def grouped(world, **grouping):
    return group_comments(world, CommentFilter(), Grouping(**grouping))


def test_a_keyword_is_judged_by_its_own_clauses():
    found = grouped(world_of([*REVIEWS, "batterypark"]), keywords=("Delivery", "battery", "c++")).groups

    summaries = [
        (group.name, group.sentiment.positive, group.sentiment.negative, group.sentiment.unrecognised)
        for group in found
    ]
    assert summaries == [("battery", 2, 1, 0), ("Delivery", 0, 2, 0), ("c++", 0, 0, 0), ("other", 0, 0, 1)]
    assert (found[-1].sentiment.neutral, found[-1].sentiment.polarity) == (0, None)


@pytest.mark.parametrize(
    ("text", "price", "delivery"),
    [
        ("The price is great and the delivery was awful", "positive", "negative"),
        ("Fair prices, although delivery is slow", "positive", "negative"),
        ("Price and delivery are both terrible", "negative", "negative"),
        ("I love the price", "positive", None),
        ("Die Lieferung war gut, der Price war es auch", None, None),
    ],
)
def test_each_subject_has_the_sentiment_of_the_part_that_speaks_of_it(text, price, delivery):
    labels = {
        group.name: group.sentiment.label for group in grouped(world_of([text]), keywords=("price", "delivery")).groups
    }

    assert labels == {"price": price, "delivery": delivery}


def test_related_subjects_come_with_the_context_of_their_texts():
    texts = ["battery charger is awful", "bad battery, bad chargers", "battery in the box", "box", "box", "lovely box"]
    world = make_world(
        comments=[{"id": str(k), "item": f"i{k}", "text": text, "at": k * DAY} for k, text in enumerate(texts)]
    )

    charger, box = related_subjects(world, CommentFilter(), "battery", "day").subjects

    assert (charger.name, charger.sentiment.size, charger.sentiment.label) == ("charger", 2, "negative")
    assert (box.name, box.first, box.last, box.items, len(box.periods)) == ("box", 2 * DAY, 2 * DAY, [(2, 1)], 1)
    assert (charger.score, box.score) == pytest.approx((2 * np.log(2), np.log(0.5)))
    assert related_subjects(world, CommentFilter(), "soup", None).subjects == []
    assert related_subjects(make_world(), CommentFilter(), "soup", None).subjects == []


def test_subjects_are_named_by_their_words_and_not_by_feelings():
    texts = ["great battery", "the battery is bad", "battery again", "great soup", "bad soup", "wonderful!"]

    found = grouped(world_of(texts), period="day").groups

    assert [(group.name, group.sentiment.size) for group in found] == [("battery", 3), ("soup", 2), ("other", 1)]
    assert [(start, summary.size) for start, summary in found[0].periods] == [(0, 2), (DAY, 1)]
    assert [number for number, _ in found[1].examples] == [3, 4]


def test_comments_are_filtered_by_label_time_and_author():
    world = world_of(REVIEWS, decisions=[{"user": "u2", "verdict": "spam"}])

    def shown(label=None, **chosen):
        found = group_comments(world, CommentFilter(**chosen), Grouping(label=label))
        return {number for group in found.groups for number, _ in group.examples}

    assert shown() == {0, 1, 3}
    assert shown(label="positive") == {0}
    assert shown(since=1, until=DAY) == {1}
    assert shown(item=-1) == set()


def test_a_sample_keeps_the_comments_with_a_rare_keyword(monkeypatch):
    monkeypatch.setattr(corpus, "MAX_COMMENTS", 5)

    found = grouped(world_of(["soup"] * 50 + REVIEWS), keywords=("battery",))

    assert (found.comments, found.overall.size, found.groups[0].sentiment.size) == (54, 5, 3)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.sampled_from([*REVIEWS, "", "the"]) | st.text(), max_size=8), st.none() | st.integers(1, 12))
def test_every_comment_is_in_one_group(texts, count):
    summaries = [group.sentiment for group in grouped(world_of(texts), groups=count).groups]

    assert sum(
        summary.positive + summary.negative + summary.neutral + summary.unrecognised for summary in summaries
    ) == len(texts)
    assert all(summary.size and np.isfinite(summary.polarity or 0) for summary in summaries)


def test_no_text_is_an_example_twice():
    (group,) = grouped(world_of(["good soup"] * 4 + ["cold soup"]), keywords=("soup",)).groups

    assert [number for number, _ in group.examples] == [0, 4]
