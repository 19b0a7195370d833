"""What holds for every model that recommends items, communities or people."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest

from app.data.fields import NOBODY
from app.data.world import World
from app.generations import codec
from app.models.base import (
    BatchRecommender,
    Comparer,
    LiveRecommender,
    ModelSpec,
    RecQuery,
    Scored,
    Training,
    UserComparer,
    Workers,
)
from app.models.communities import registry as communities
from app.models.friends import registry as friends
from app.models.items import registry as items
from tests.models.scenes import SCENES, ranked, scene_world, share_of
from tests.worlds import make_world, write


@dataclass(frozen=True)
class Case:
    entities: str
    name: str
    spec: ModelSpec

    def fit(self, world):
        return self.spec.fit(world.for_training(), Training(seed=3))


def cases(**registries):
    return [Case(entities, *entry) for entities, models in registries.items() for entry in models.items()]


def each(found):
    return pytest.mark.parametrize("case", found, ids=lambda case: f"{case.entities}-{case.name}")


ALL = cases(items=items.MODELS, communities=communities.MODELS, users=friends.MODELS)
PERSONAL = [case for case in ALL if case.name not in ("popular", "trending")]
COMPARERS = cases(items=items.COMPARERS, communities=communities.COMPARERS)
USER_COMPARERS = cases(items=items.USER_COMPARERS, communities=communities.USER_COMPARERS)
SMALL_WORLDS = {
    "empty": {},
    "no feedback": {"users": [{"id": "a"}], "items": [{"id": "i", "title": "The"}], "communities": [{"id": "c"}]},
    "one user": {
        "ratings": [{"user": "a", "item": "i", "value": 5}],
        "tags": [{"user": "a", "item": "i", "tag": "t"}],
        "memberships": [{"user": "a", "community": "c"}],
        "edges": [{"source": "a", "target": "a", "kind": "friend"}],
    },
    "only dislikes": {"ratings": [{"user": user, "item": "i", "value": 2} for user in "ab"]},
    "extremes": {
        "events": [
            {"user": "a", "item": "i", "kind": "play", "weight": 1e15, "at": 1e11},
            {"user": "b", "item": "i", "kind": "play", "weight": 0},
            {"user": "b", "item": "j", "kind": "play", "at": 0},
        ]
    },
}


@cache
def shared_snapshot():
    return scene_world().snapshot


@cache
def fitted(case):
    return case.fit(World(shared_snapshot()))


@pytest.fixture
def world():
    return World(shared_snapshot())


def answers(case, model, world, number):
    """Every kind of answer that the model gives about a number, each checked for its form."""
    size = len(getattr(world, case.entities))
    found = [(model.recommend(world, RecQuery(number)), size)]
    found.append((model.recommend(world, RecQuery(number), np.arange(size, dtype=np.int32)), size))
    if isinstance(model, Comparer) and number < size:
        found.append((model.similar(world, number), size))
    if isinstance(model, UserComparer):
        found.append((model.similar_users(world, number), len(world.users)))
    for (ids, scores), limit in found:
        assert ids.dtype == np.int32
        assert len(ids) == len(set(ids)) == len(scores)
        assert np.isfinite(scores).all()
        assert ((ids >= 0) & (ids < limit)).all()
    return [dict(zip(*scored, strict=True)) for scored, _ in found]


def join_scene(world, user, scene):
    write(world, "ratings", *({"user": user, "item": f"{scene}-{k}", "value": 5} for k in (0, 7, 14)))
    write(world, "memberships", *({"user": user, "community": f"{scene}-club-{k}"} for k in (0, 7, 14)))
    write(world, "edges", *({"source": user, "target": f"{scene}-fan-{k}", "kind": "friend"} for k in (0, 7)))


def reloaded(model, folder):
    with (folder / "model").open("wb") as file:
        codec.dump(model, file, finite=True)
    return codec.load(folder / "model")


def top(case, world, user):
    return ranked(getattr(world, case.entities), fitted(case).recommend(world, RecQuery(world.users.number(user))), 5)


@each(dict.fromkeys(ALL + COMPARERS))
@pytest.mark.parametrize("records", SMALL_WORLDS.values(), ids=list(SMALL_WORLDS))
def test_any_small_world_can_be_fitted_and_saved_and_then_grow(case, records, tmp_path):
    world = make_world(**records)
    model = reloaded(case.fit(world), tmp_path)
    for number in (NOBODY, *range(len(world.users))):
        answers(case, model, world, number)
    join_scene(world, "new", "jazz")
    for number in range(len(world.users)):
        answers(case, model, world, number)


@each(dict.fromkeys(ALL + COMPARERS))
def test_numbers_past_the_fit_are_safe(case, world):
    for user in ("new", "jazz-fan-0"):
        join_scene(world, user, "folk")
    for number in (NOBODY, world.users.number("jazz-fan-0"), world.users.number("new"), len(world.users) - 1):
        answers(case, fitted(case), world, number)


@each(dict.fromkeys(ALL + COMPARERS))
def test_the_same_seed_gives_the_same_answers(case, world):
    assert answers(case, case.fit(world), world, 5) == answers(case, fitted(case), world, 5)


@each(dict.fromkeys(ALL + COMPARERS))
def test_a_saved_model_gives_the_same_answers(case, world, tmp_path):
    assert answers(case, reloaded(fitted(case), tmp_path), world, 5) == answers(case, fitted(case), world, 5)


@each(ALL)
def test_only_what_was_offered_is_scored(case, world):
    own = fitted(case).recommend(world, RecQuery(5)).best(4).ids
    assert set(fitted(case).recommend(world, RecQuery(5), own).ids) == set(own)
    assert not len(fitted(case).recommend(world, RecQuery(5), own[:0]).ids)


@each(PERSONAL)
@pytest.mark.parametrize("scene", SCENES)
def test_fans_get_their_own_scene_even_if_they_came_after_the_fit(case, scene, world):
    join_scene(world, "new", scene)
    for user in (f"{scene}-fan-3", "new"):
        assert share_of(scene, top(case, world, user)) >= 0.8


@each(PERSONAL)
def test_new_feedback_changes_the_very_next_answer(case, world):
    user = world.users.number("jazz-fan-3")
    before = answers(case, fitted(case), world, user)[0]
    join_scene(world, "jazz-fan-3", "punk")
    assert answers(case, fitted(case), world, user)[0] != before


@each([case for case in PERSONAL if case.entities == "items"])
@pytest.mark.parametrize("scene", SCENES)
def test_a_visitor_is_known_by_the_items_they_name(case, scene, world):
    visitor = RecQuery(liked=world.items.numbers(f"{scene}-{k}" for k in (1, 2, 3)))
    assert share_of(scene, ranked(world.items, fitted(case).recommend(world, visitor), 5)) >= 0.8


@each(COMPARERS)
@pytest.mark.parametrize("scene", SCENES)
def test_similar_things_are_others_of_the_same_scene(case, scene, world):
    entities, name = getattr(world, case.entities), f"{scene}-1" if case.entities == "items" else f"{scene}-club-1"
    found = fitted(case).similar(world, entities.number(name))
    assert name not in ranked(entities, found)
    assert share_of(scene, ranked(entities, found, 5)) >= 0.8


@each(USER_COMPARERS)
@pytest.mark.parametrize("scene", SCENES)
def test_similar_users_are_others_of_the_same_scene(case, scene, world):
    join_scene(world, "new", scene)
    for name in (f"{scene}-fan-3", "new"):
        found = fitted(case).similar_users(world, world.users.number(name))
        assert name not in ranked(world.users, found)
        assert share_of(scene, ranked(world.users, found, 5)) >= 0.8


@each([case for case in ALL if case.entities != "users"])
def test_the_registries_list_every_model_that_compares(case):
    registry = items if case.entities == "items" else communities
    assert isinstance(fitted(case), Comparer) == (case.name in registry.COMPARERS)
    assert isinstance(fitted(case), UserComparer) == (case.name in items.USER_COMPARERS | registry.USER_COMPARERS)


@each([case for case in ALL if case.name == "auto"])
def test_a_list_in_a_batch_is_the_list_that_would_be_computed_alone(case, world):
    write(
        world, "ratings", {"user": "rater", "item": "jazz-1", "value": 5}, {"user": "sour", "item": "new", "value": 1}
    )
    write(world, "memberships", {"user": "rater", "community": "jazz-club-1"})
    write(
        world, "edges", *({"source": user, "target": "punk-fan-2", "kind": "friend"} for user in ("tied", "jazz-fan-5"))
    )
    names = ["jazz-fan-5", "punk-fan-10", "rater", "sour", "tied", "unknown"]
    model, users = fitted(case), world.users.numbers(names)
    assert isinstance(model, BatchRecommender)
    for user, ids, scores in zip(users.tolist(), *model.recommend_many(world, users, 10), strict=True):
        kept = Scored(ids, scores).where(ids != NOBODY)
        found = model.with_live_counts(world, [user], [kept])[0] if isinstance(model, LiveRecommender) else kept
        assert found.scores[:5] == pytest.approx(model.recommend(world, RecQuery(user)).best(5).scores, abs=1e-4)


@each([case for case in ALL if case.name in ("auto", "socialmf", "ccf")])
def test_a_fit_holds_no_lock_while_its_parts_run(case):
    """A second fit would wait for the lock on the worker thread that the first needs."""
    meeting, meetings = threading.Barrier(2, timeout=60), []

    class InStep(Workers):
        def map(self, *job):
            meetings.append(meeting.wait())
            return super().map(*job)

    def fit(_):
        case.spec.fit(World(shared_snapshot()).for_training(), Training(workers=InStep()))

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(fit, range(2)))

    assert meetings


@each(ALL)
def test_candidates_are_drawn_from_the_eligible(case, world):
    user, size = world.users.number("jazz-fan-3"), len(getattr(world, case.entities))
    eligible = np.arange(size - 3) % 3 == 0
    unfiltered = fitted(case).recommend(world, RecQuery(user))

    found = fitted(case).recommend(world, RecQuery(user, eligible=eligible))

    assert RecQuery(eligible=eligible).admits(found.ids).all()
    assert set(found.ids) >= set(unfiltered.ids[RecQuery(eligible=eligible).admits(unfiltered.ids)])


@each([case for case in PERSONAL if case.entities == "items"])
def test_what_was_consumed_is_a_candidate_if_that_is_allowed(case, world):
    user = world.users.number("jazz-fan-3")
    rated = set(world.ratings.values("user", user, "item"))

    assert rated & set(fitted(case).recommend(world, RecQuery(user, seen="allow")).ids)
