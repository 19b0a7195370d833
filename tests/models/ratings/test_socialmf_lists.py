"""SocialMF as a recommender."""

import numpy as np
import pytest

from app.models.base import RecQuery
from app.models.ratings.social_factors import _descend
from tests.models.ratings.examples import ask, camps_world, fit, ratings, ties, two_camps
from tests.worlds import make_world, write


@pytest.fixture(params=["ratings", "events"])
def world(request):
    if request.param == "ratings":
        return camps_world()
    records, _ = two_camps()
    plays = [{"user": r["user"], "item": r["item"], "kind": "like"} for r in records["ratings"] if r["value"] > 3]
    return make_world(events=plays, edges=records["edges"])


def even_share(entities, scored):
    return np.mean([int(name[1:]) % 2 == 0 for name in entities.names(scored.best(10).ids)])


def test_each_camp_gets_its_own_items_and_none_that_it_has(world):
    model = fit("socialmf", world)
    even, odd = (model.recommend(world, RecQuery(world.users.number(user))) for user in ("u2", "u1"))
    assert even_share(world.items, even) >= 0.9
    assert even_share(world.items, odd) <= 0.1
    had = [table.of("user", world.users.number("u2")).item for table in (world.ratings, world.events)]
    assert not np.isin(even.ids, np.concatenate(had)).any()


def test_likes_new_ratings_or_friends_alone_are_enough(world):
    model, liked = fit("socialmf", world), ["i0", "i2", "i4", "i6"]
    write(world, "ratings", *ratings({"rater": dict.fromkeys([*liked, "new"], 5)}))
    write(world, "edges", *ties("friend u2, friend u4, friend rater"))
    visitor = RecQuery(liked=world.items.numbers([*liked, "nothing"]))
    for query in (visitor, RecQuery(world.users.number("rater")), RecQuery(world.users.number("friend"))):
        assert even_share(world.items, model.recommend(world, query)) >= 0.8
    ask(model, world, ("rater", "i8"), ("nobody", "i8"))
    assert len(_descend.signatures) == 1


def test_a_friend_who_turns_private_leads_to_nothing(world):
    model = fit("socialmf", world)
    write(world, "edges", *ties("new u2"))
    write(world, "users", {"id": "u2", "private_ties": True})
    assert len(model.recommend(world, RecQuery(world.users.number("new"))).ids) == 0


def test_private_acts_shape_their_users_own_list_alone():
    records, _ = two_camps()
    views = [{"user": r["user"], "item": r["item"], "kind": "view"} for r in records["ratings"] if r["value"] > 3]
    world = make_world(events=views, edges=records["edges"] + ties("follower u2"))
    model, (user, follower) = fit("socialmf", world), world.users.numbers(["u2", "follower"])
    assert even_share(world.items, model.recommend(world, RecQuery(user))) >= 0.9
    assert len(model.recommend(world, RecQuery(follower)).ids) == len(model.similar_users(world, user).ids) == 0


def test_among_scores_just_the_items_that_it_knows(world):
    model = fit("socialmf", world)
    write(world, "items", {"id": "new"})
    among = world.items.numbers(["i1", "new", "i2", "nothing"])
    ranked = model.recommend(world, RecQuery(world.users.number("u2")), among).best(4)
    assert world.items.names(ranked.ids) == ["i2", "i1"]


def test_similar_items_and_users_are_of_the_same_camp(world):
    model, item, user = fit("socialmf", world), world.items.number("i2"), world.users.number("u2")
    items, users = model.similar(world, item), model.similar_users(world, user)
    assert min(even_share(world.items, items), even_share(world.users, users)) >= 0.8
    assert item not in items.ids
    assert user not in users.ids
    assert len(model.similar(world, -1).ids) == len(model.similar_users(world, -1).ids) == 0


def test_an_empty_world_gives_empty_lists():
    world = make_world()
    model = fit("socialmf", world)
    assert len(model.recommend(world, RecQuery()).ids) == len(model.similar(world, 0).ids) == 0
