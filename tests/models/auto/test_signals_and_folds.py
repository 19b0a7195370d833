from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.models.base import Training
from app.models.blend.sparse import Sparse, diagonal
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.event_weights import learn_event_weights
from app.models.items.auto.fit import Learner
from app.models.items.auto.folds import hide_latest, training_folds
from app.models.items.auto.profiles import Profiles
from app.models.items.auto.queries import Queries
from app.models.items.auto.ranker import Retriever
from app.models.items.auto.signals import NEWCOMER_SIGNALS, SIGNALS
from app.models.items.auto.signals.popularity import Popularity
from app.models.items.auto.signals.transitions import Transitions
from app.models.items.auto.signals.walks import Walks
from app.models.items.auto.svd import right_singular_vectors
from app.models.items.feedback import EQUAL_WEIGHTS, histories
from tests.worlds import make_world


def learner(**records):
    return Learner.prepare(Catalogue(), make_world(**records), Training())


def likes(**paths):
    """Each user liked these items, in this order."""
    rows = [(user, item, at) for user, items in paths.items() for at, item in enumerate(items)]
    return [{"user": user, "item": item, "kind": "like", "at": at} for user, item, at in rows]


@pytest.mark.parametrize("signals", [SIGNALS, NEWCOMER_SIGNALS], ids=["members", "newcomers"])
def test_no_two_features_share_a_name(signals):
    names = [feature.name for signal in signals for feature in signal.features]

    assert len(names) == len(set(names))


def test_a_walk_is_rp3beta():
    walks = Walks.fit(learner(events=likes(u="ab", v="abc", w="c")).training_data())

    expected = np.array([0, 2**-0.8 + 3**-0.8, 3**-0.8]) / (2**0.8 * 2**0.3)
    assert walks.table.to_scipy(3).toarray()[0] == pytest.approx(expected)


def test_transitions_follow_the_order_and_fade_with_each_step():
    rules = Transitions.fit(learner(events=likes(u="abcd", v="e")).training_data())

    following, after, before = (table.to_scipy(5).toarray()[1] for table in (rules.next, rules.after, rules.before))

    assert following / following.max() == pytest.approx([0, 0, 1, 0, 0])
    assert after / after.max() == pytest.approx([0, 0, 1, 0.85, 0])
    assert before / before.max() == pytest.approx([1, 0, 0, 0, 0])


def test_the_singular_vectors_are_numpys():
    rng = np.random.default_rng(0)
    dense = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 40)) + 0.1 * rng.normal(size=(60, 40))
    _, singular, right = np.linalg.svd(dense)

    vectors, squares = right_singular_vectors(Sparse.from_padded(np.tile(np.arange(40), (60, 1)), dense), 40, 3, 0)

    assert squares == pytest.approx(singular[:3] ** 2, rel=1e-3)
    assert np.abs(right[:3] @ vectors) == pytest.approx(np.eye(3), abs=1e-2)


def test_the_usual_rating_is_estimated():
    ratings = [{"user": "u", "item": str(k), "value": value} for k, value in enumerate([3, 5, 3, 5])]

    weights = learn_event_weights(make_world(ratings=ratings), 0)

    assert (weights.usual_rating, weights.rating_spread) == (0.75, 0.25)


def test_a_fold_hides_the_latest_fifth_with_its_tags():
    tags = [{"user": "u", "item": item, "tag": "t", "at": 0} for item in "aj"]
    prepared = learner(events=likes(u="abcdefghij", v="a"), tags=tags)
    world = prepared.world

    fold = hide_latest(prepared.feedback, np.arange(2), np.random.default_rng(0))
    known = Catalogue().without(world, fold)

    assert world.users.names(fold.queries.user) == ["u"]
    assert world.items.names(fold.examples(fold.queries)[1].ids) == ["i", "j"]
    assert (len(known.events), world.items.names(known.tags.rows.item)) == (9, ["a"])


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.dictionaries(st.sampled_from("uvwxyz"), st.text("abcde", min_size=2, max_size=9), min_size=1))
def test_a_query_knows_what_lies_before_its_cut_and_its_answer_is_hidden_from_the_fit(paths):
    prepared = learner(events=likes(**paths))
    world, records = prepared.world, prepared.feedback.records

    for fold in training_folds(prepared.feedback, prepared.config, np.empty(0, int), np.random.default_rng(0)):
        histories, answers = fold.examples(fold.queries)
        hidden = {(pair >> 32, at) for pair, at in zip(records.pair[fold.hidden], records.at[fold.hidden], strict=True)}
        for k, (user, cut) in enumerate(zip(fold.queries.user.tolist(), fold.queries.cut.tolist(), strict=True)):
            path, own = (
                paths[world.users.names([user])[0]],
                histories.rows[histories.starts[k] : histories.starts[k + 1]],
            )
            assert sorted(world.items.names(own.item.repeat(own.count.astype(int)))) == sorted(path[:cut])
            assert set(world.items.names(answers.between(k, k + 1).ids)) in ({path[cut]}, set(path[cut : cut + 2]))
            assert (user, cut) in hidden


def test_retrieval_gives_more_say_to_the_signal_that_finds_the_answers():
    pairs = {f"u{k}": ["a", "b"] for k in range(3)} | {f"v{k}": ["hit"] for k in range(200)} | {"w": ["a"]}
    prepared = learner(events=likes(**pairs))
    world, retriever = (
        prepared.world,
        replace(Retriever.fit((Walks, Popularity), prepared.training_data(), {}), count=1),
    )
    users = world.users.numbers(["w"] * 9)
    queries = Queries.of(world, users, Profiles.of(histories(world, users), EQUAL_WEIGHTS))

    def lead_of_walks(answer):
        weights = retriever.tune(queries, diagonal(world.items.numbers([answer] * 9)))
        return weights[Walks] / weights[Popularity]

    assert lead_of_walks("hit") < 1 < lead_of_walks("b")
