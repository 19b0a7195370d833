import pickle

import numpy as np
import pytest

from app.data.live_counts import HOUR
from app.models.base import RecQuery, Training
from app.models.feed.content import Content
from app.models.feed.features import DEFAULT_WEIGHTS, FEATURES
from app.models.feed.fit import fit_feed
from app.models.feed.reader import current_reader, past_reader
from tests.worlds import NOW, make_world, write

USERS, POSTS = 40, 300


def simulated_app(hours_to_a_like, from_followed):
    """A post an hour. Each user follows those of their remainder by 8, and likes their posts with this chance."""
    rng = np.random.default_rng(0)
    posts = [{"id": f"p{k}", "author": f"u{k % USERS}", "at": NOW - (POSTS - k) * HOUR} for k in range(POSTS)]
    ends = [(a, b) for a in range(USERS) for b in range(a % 8, USERS, 8) if a != b]
    likes = []
    for k in rng.integers(0, POSTS, 500).tolist():
        user = (k + 8 * rng.integers(1, 5)) % USERS if rng.random() < from_followed else rng.integers(USERS)
        at = posts[k]["at"] + rng.exponential(hours_to_a_like * HOUR)
        likes += [{"user": f"u{user}", "item": f"p{k}", "kind": "like", "at": at}] * (at < NOW)
    follows = [{"source": f"u{a}", "target": f"u{b}", "kind": "follow"} for a, b in ends]
    return make_world(items=posts, edges=follows, events=likes)


@pytest.fixture(scope="module")
def fast_and_open():
    return fit_feed(simulated_app(hours_to_a_like=2, from_followed=0), Training())


@pytest.fixture(scope="module")
def slow_and_close():
    return fit_feed(simulated_app(hours_to_a_like=60, from_followed=0.9), Training())


def weight(ranker, name):
    return ranker.weights[FEATURES.index(name)]


def test_the_rate_of_ageing_is_learned(fast_and_open, slow_and_close):
    assert weight(fast_and_open, "age_hours") < -1 < -0.3 < weight(slow_and_close, "age_hours") < 0
    assert fast_and_open.recent_hours == 24 < 72 < slow_and_close.recent_hours


def test_the_weight_of_ties_is_learned_and_keeps_its_sign(fast_and_open, slow_and_close):
    assert 0 < weight(fast_and_open, "followed") < 1 < 2.5 < weight(slow_and_close, "followed")


def test_the_learned_ranking_beats_newest_first_where_ties_matter(slow_and_close):
    ndcg = {score.model: score.metrics["ndcg"] for score in slow_and_close.scores}

    assert ndcg["auto"] > 2 * ndcg["newest"]


def test_a_ranker_that_has_scored_can_travel_to_another_worker(slow_and_close):
    assert pickle.loads(pickle.dumps(slow_and_close)).weights.tolist() == slow_and_close.weights.tolist()


def test_an_import_that_is_stamped_with_one_time_teaches_nothing():
    posts = [{"id": f"p{k}", "author": "ana", "at": NOW - 60} for k in range(20)]
    likes = [{"user": f"u{u}", "item": f"p{k}", "kind": "like", "at": NOW - 1} for k in range(20) for u in range(20)]

    ranker = fit_feed(make_world(items=posts, events=likes), Training())

    assert ranker.weights.tolist() == pytest.approx(list(DEFAULT_WEIGHTS.values()))


def test_a_replayed_reader_knows_nothing_of_what_came_later():
    world = make_world(
        items=[{"id": "post", "author": "ben"}],
        edges=[{"source": "ben", "target": "ana", "kind": "friend", "at": 20}],
        memberships=[{"user": "ana", "community": "club", "at": 20}],
        events=[{"user": "ana", "item": "post", "kind": "like", "at": 20}],
    )
    ana = world.users.number("ana")

    for reader, known in ((past_reader(world, ana, 20), 0), (current_reader(world, RecQuery(ana)), 1)):
        assert {len(part) for part in (reader.followed, reader.communities, reader.engaged, *reader.authors)} == {known}


def test_a_post_that_is_newer_than_the_fit_is_matched_by_its_words_and_by_its_vector():
    subjects = {"saxophone": [1, 0, 1], "sourdough": [0, 1, 1]}
    items = [{"id": f"{word}-{k}", "title": word, "vector": subjects[word]} for word in subjects for k in range(2)]
    world = make_world(items=items, field_types=[{"id": "items.vector", "length": 3}])
    content = Content.fit(world)
    write(world, "items", *({"id": word, "title": f"My {word}", "vector": vector} for word, vector in subjects.items()))

    cosines = content.cosines(world, world.items.numbers(["saxophone-0"]), world.items.numbers(subjects))

    assert cosines == pytest.approx(np.array([[1, 0], [1, -1]]), abs=0.01)
