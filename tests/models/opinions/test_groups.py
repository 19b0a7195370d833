import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.models.opinions import groups
from app.models.opinions.groups import Inquiry, group_comments
from app.models.opinions.kmeans import kmeans, settle
from app.models.opinions.sentiment import label, polarity
from app.models.text.tfidf import Vocabulary
from tests.worlds import make_world

DAY = 86_400
REVIEWS = ["battery is great", "battery is not good", "delivery was awful, bad box", "great battery but awful delivery"]


def world_of(texts, **more):
    comments = [{"id": f"c{k}", "author": f"u{k}", "text": text, "at": k * DAY / 2} for k, text in enumerate(texts)]
    return make_world(comments=comments, **more)


def vectors_of(texts):
    vocabulary, counts = Vocabulary.fit(texts)
    return vocabulary.weigh(counts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("I love it!", "positive"), ("I don’t like it", "negative"), ("😢", "negative"), ("Good. Bad. Nice.", "positive")],
)
def test_negation_and_emoji_are_read(text, expected):
    assert label(polarity(text)) == expected


def test_no_known_word_is_not_the_same_as_mixed_feelings():
    assert [polarity(text) for text in ("", "It is a table.", "Das Essen schmeckt furchtbar", "很好")] == [None] * 4
    assert polarity("It is good. It is not good. It is a table.") == pytest.approx(0, abs=0.05)


def test_a_word_at_the_end_of_a_run_on_text_counts():
    assert label(polarity("table " * 5_000 + "horrible")) == "negative"


def test_the_worked_example_of_kmeans():
    vectors = vectors_of(["p q", "p", "r s", "s"])

    found = settle(vectors, vectors[[0, 2]].toarray())

    assert (found.labels.tolist(), found.cost) == ([0, 0, 1, 1], pytest.approx(0.400966, abs=1e-6))
    assert sorted(found.centres[0]) == pytest.approx([0, 0, 0.436388, 0.899758], abs=1e-6)
    assert kmeans(vectors, 2).cost == pytest.approx(found.cost)


def test_an_empty_cluster_takes_the_text_that_fits_worst():
    vectors = vectors_of(["p", "p", "q"])

    assert settle(vectors, vectors[[0, 1]].toarray()).labels.tolist() == [0, 0, 1]


def test_a_keyword_is_judged_by_its_own_clauses():
    found = group_comments(world_of([*REVIEWS, "batterypark"]), Inquiry(keywords=("Delivery", "battery", "c++"))).groups

    moods = [(group.name, group.mood.positive, group.mood.negative, group.mood.unrecognised) for group in found]
    assert moods == [("battery", 2, 1, 0), ("Delivery", 0, 2, 0), ("c++", 0, 0, 0), ("other", 0, 0, 1)]
    assert (found[-1].mood.neutral, found[-1].mood.polarity) == (0, None)


def test_subjects_are_named_by_their_words_and_not_by_feelings():
    texts = ["great battery", "the battery is bad", "battery again", "great soup", "bad soup", "wonderful!"]

    found = group_comments(world_of(texts), Inquiry(period="day")).groups

    assert [(group.name, group.mood.size) for group in found] == [("battery", 3), ("soup", 2), ("other", 1)]
    assert [(start, mood.size) for start, mood in found[0].periods] == [(0, 2), (DAY, 1)]
    assert [number for number, _ in found[1].examples] == [3, 4]


def test_comments_are_filtered_by_label_time_and_author():
    world = world_of(REVIEWS, decisions=[{"user": "u2", "verdict": "spam"}])

    def shown(**inquiry):
        return {number for group in group_comments(world, Inquiry(**inquiry)).groups for number, _ in group.examples}

    assert shown() == {0, 1, 3}
    assert shown(label="positive") == {0}
    assert shown(since=1, until=DAY) == {1}
    assert shown(left_out_users=(0,), left_out_comments=(3,)) == {1}
    assert shown(item=-1) == set()


def test_a_sample_keeps_the_comments_with_a_rare_keyword(monkeypatch):
    monkeypatch.setattr(groups, "MOST_COMMENTS", 5)

    found = group_comments(world_of(["soup"] * 50 + REVIEWS), Inquiry(keywords=("battery",)))

    assert (found.comments, found.analysed, found.groups[0].mood.size) == (54, 5, 3)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.sampled_from([*REVIEWS, "", "the"]) | st.text(), max_size=8), st.none() | st.integers(1, 12))
def test_every_comment_is_in_one_group(texts, count):
    moods = [group.mood for group in group_comments(world_of(texts), Inquiry(groups=count)).groups]

    assert sum(mood.positive + mood.negative + mood.neutral + mood.unrecognised for mood in moods) == len(texts)
    assert all(mood.size and np.isfinite(mood.polarity or 0) for mood in moods)


def test_no_text_is_an_example_twice():
    (group,) = group_comments(world_of(["good soup"] * 4 + ["cold soup"]), Inquiry(keywords=("soup",))).groups

    assert [number for number, _ in group.examples] == [0, 4]
