import numpy as np
import pytest

from app.models.base import RecQuery, Training
from app.models.communities import topics
from app.models.communities.ccf import fit_ccf, fit_description, fit_plsa
from app.models.communities.matching import audience, audience_communities, interests
from app.models.communities.reasons import explain
from app.models.communities.registry import MODELS
from app.models.text.tfidf import Vocabulary
from tests.models.scenes import SIZE, ranked, scene_records, scene_world, share_of
from tests.worlds import make_world, write

CCF = fit_ccf(scene_world(), Training())


@pytest.fixture
def world():
    return scene_world()


def listed(model, world, user):
    return ranked(world.communities, model.recommend(world, RecQuery(world.users.number(user))))


def reasons(model, world, user, community):
    (found,) = explain(world, model, RecQuery(world.users.number(user)), world.communities.numbers([community]))
    return {reason.code: reason for reason in found}


def test_the_worked_example_of_the_queries(monkeypatch):
    """The first user's P(z|u) is (5/7, 2/7): here it is the mixture of a third community, of no size."""
    monkeypatch.setattr(topics, "SMOOTHING", 0)
    world = make_world(communities=[{"id": c} for c in "abc"], memberships=[{"user": "u", "community": "c"}])
    mixtures, words = np.array([[0.6, 0.4], [0.4, 0.6], [5 / 7, 2 / 7]]), np.array([[0.7, 0.4], [0.3, 0.6]])
    model = topics.Topics(
        mixtures, np.array([2.0, 2, 0]), mixtures[2:], Vocabulary.fit(["p q"])[0], words, None, np.ones(1)
    )
    assert model.recommend(world, RecQuery(0)).scores == pytest.approx((0.542857, 0.457143), abs=1e-6)
    assert interests(world, model, 0).scores == pytest.approx((0.614286, 0.385714), abs=1e-6)
    assert audience(world, model, "p q unknown").scores == pytest.approx([(0.614286 * 0.385714) ** 0.5], abs=1e-6)


@pytest.mark.parametrize("refitted", [False, True])
def test_a_community_with_only_a_description_comes_before_the_other_scene(world, refitted):
    new = {"id": "new", "description": "Punk gigs"}
    write(world, "communities", new)
    model = CCF
    if refitted:
        records = scene_records()
        world = make_world(**records | {"communities": [*records["communities"], new]})
        model = fit_ccf(world, Training())
    for_punk, for_jazz = (listed(model, world, f"{scene}-fan-0") for scene in ("punk", "jazz"))
    assert for_punk.index("new") < SIZE < for_jazz.index("new")


def test_a_new_community_without_words_is_known_by_its_members(world):
    model = fit_plsa(world, Training())
    write(world, "memberships", *({"user": f"punk-fan-{k}", "community": "new"} for k in (1, 2)))
    assert share_of("punk", ranked(world.communities, model.similar(world, world.communities.number("new")), 10)) == 1
    assert "new" in listed(model, world, "punk-fan-0")


def test_descriptions_alone_relate_communities_that_nobody_has_joined():
    world = make_world(communities=scene_records()["communities"])
    assert share_of("jazz", ranked(world.communities, fit_description(world, Training()).similar(world, 0), 10)) == 1


def test_interests_follow_the_latest_memberships(world):
    write(world, "memberships", *({"user": "new", "community": f"punk-club-{k}"} for k in range(3)))
    words = CCF.vocabulary.words(interests(world, CCF, world.users.number("new")).best(9).ids)
    assert set(words[:2]) == {"punk", "talk"}
    assert not len(interests(world, CCF, world.users.number("stranger")).ids)


def test_an_audience_is_current_and_leaves_out_who_may_not_be_suggested(world):
    write(world, "memberships", {"user": "punk-new", "community": "punk-club-1"})
    write(world, "users", {"id": "punk-fan-1", "discoverable": False})
    write(world, "decisions", {"user": "punk-fan-2", "verdict": "spam"})
    found = ranked(world.users, audience(world, CCF, "Punk T-shirts, half price"), SIZE - 1)
    assert set(found) == {"punk-new", *(f"punk-fan-{k}" for k in range(SIZE))} - {"punk-fan-1", "punk-fan-2"}
    assert not len(audience(world, CCF, "words nobody used").ids)


def test_an_audience_of_communities_has_the_new_and_not_the_hidden(world):
    write(world, "communities", {"id": "punk-club-0", "hidden": True}, {"id": "punk-new", "name": "Punk"})
    found = ranked(world.communities, audience_communities(world, CCF, "punk"), SIZE)
    assert set(found) == {"punk-new", *(f"punk-club-{k}" for k in range(1, SIZE))}


@pytest.mark.parametrize("hidden_after_the_fit", [False, True])
@pytest.mark.parametrize("name", ["ccf", "plsa", "lda", "lsa"])
def test_a_hidden_community_shows_neither_its_members_nor_its_words(name, hidden_after_the_fit):
    records, secret = scene_records(), {"id": "secret", "description": "diagnosis treatment"}
    records["communities"].append(secret | {"hidden": not hidden_after_the_fit})
    records["memberships"] += [{"user": user, "community": "secret"} for user in ["jazz-fan-0", *map(str, range(99))]]
    world = make_world(**records)
    model = MODELS[name].fit(world, Training())
    write(world, "communities", secret | {"hidden": True})
    write(world, "memberships", {"user": "late", "community": "secret"})
    fan, member = world.users.numbers(["jazz-fan-0", "1"])

    assert all("fan" in user for user in ranked(world.users, model.similar_users(world, fan)))
    assert not len(model.similar_users(world, member).ids)
    assert not len(model.similar(world, world.communities.number("secret")).ids)
    if name == "ccf":
        assert set(model.vocabulary.words(interests(world, model, fan).ids)) == {"jazz", "punk", "talk"}
        assert not len(interests(world, model, member).ids) + len(audience(world, model, "diagnosis").ids)
        assert all("fan" in user for user in ranked(world.users, audience(world, model, "jazz diagnosis")))
        assert "diagnosis" not in str(explain(world, model, RecQuery(fan), world.communities.rows.n))


def test_a_reason_names_no_undiscoverable_friend_and_is_one_that_the_model_goes_by(world):
    write(world, "edges", {"source": "ana", "target": "jazz-fan-0", "kind": "friend"})
    club = world.memberships.of("user", world.users.number("jazz-fan-0")).community[:1]

    def codes(model):
        return [reason.code for reason in explain(world, CCF, RecQuery(world.users.number("ana")), club, model)[0]]

    assert [codes(model) for model in ("auto", "ccf", "popular")] == [
        ["topic", "friends_joined"],
        ["topic"],
        ["popular"],
    ]
    write(world, "users", {"id": "jazz-fan-0", "discoverable": False})
    assert codes("auto") == ["topic"]


def test_reasons_name_the_topic_the_friends_and_the_related_communities(world):
    write(world, "communities", {"id": "new", "description": "jazz"}, {"id": "own", "name": "Jazz"})
    write(world, "memberships", {"user": "ana", "community": "own"})
    write(world, "memberships", *({"user": user, "community": "new"} for user in ("ben", "shy", "stranger")))
    write(world, "edges", *({"source": "ana", "target": user, "kind": "friend"} for user in ("ben", "shy")))
    write(world, "users", {"id": "shy", "private_ties": True})
    found = reasons(CCF, world, "ana", "new")
    assert found["topic"].text.startswith("Its main topic: jazz")
    assert found["friends_joined"][1:] == ("1 friend has joined", ["ben"])
    assert found["related"][1:] == ("Because you joined Jazz", ["own"])
    assert set(reasons(CCF, world, "ana", "punk-club-0")) == {"topic"}
    assert set(reasons(None, world, "ana", "new")) == {"friends_joined"}
    assert reasons(None, world, "nobody", "new")["popular"].text == "3 members"


def test_an_audience_stays_current_when_the_model_outlives_its_snapshot():
    records = scene_records()
    for row in records["memberships"]:
        row["user"] = "jazz-fan-1" if row["user"] == "jazz-fan-0" else row["user"]
    later = make_world(**records)
    assert "jazz-fan-0" in ranked(later.users, audience(scene_world(), CCF, "jazz"))
    assert "jazz-fan-0" not in ranked(later.users, audience(later, CCF, "jazz"))


def test_a_private_users_own_ties_are_no_reason(world):
    write(world, "edges", {"source": "ana", "target": "ben", "kind": "follow"})
    write(world, "memberships", {"user": "ben", "community": "new"})
    assert reasons(None, world, "ana", "new")["friends_joined"].text == "1 person you follow has joined"
    write(world, "users", {"id": "ana", "private_ties": True})
    assert set(reasons(None, world, "ana", "new")) == {"popular"}
