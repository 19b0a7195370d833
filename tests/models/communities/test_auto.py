import pytest

from app.lists.evaluation import evaluate_lists
from app.models.base import RecQuery, Training
from app.models.communities.auto import fit_auto
from app.models.communities.registry import MODELS
from tests.models.scenes import SCENES, ranked, scene_records, scene_world, share_of
from tests.worlds import make_world, write

NEW_CLUBS = [{"id": f"new-{scene}", "description": f"We talk about {scene}"} for scene in SCENES]


def listed(model, world, user):
    return ranked(world.communities, model.recommend(world, RecQuery(world.users.number(user))), 10)


def test_a_newcomer_gets_their_friends_communities():
    world = scene_world()
    model = fit_auto(world, Training())
    for scene in SCENES:
        write(world, "edges", *({"source": scene, "target": f"{scene}-fan-{k}", "kind": "friend"} for k in (1, 2)))

        assert share_of(scene, listed(model, world, scene)) >= 0.8


@pytest.mark.parametrize("before_the_fit", [True, False])
def test_a_new_community_with_only_a_description_is_recommended(before_the_fit):
    records = scene_records()
    records["communities"] += NEW_CLUBS * before_the_fit
    world = make_world(**records)
    model = fit_auto(world, Training())
    if not before_the_fit:
        write(world, "communities", *NEW_CLUBS)

    for scene in SCENES:
        assert [name for name in listed(model, world, f"{scene}-fan-0") if "new" in name] == [f"new-{scene}"]


def test_every_model_is_evaluated_and_auto_beats_popularity():
    figures = {
        score.model: score.metrics
        for score in evaluate_lists("communities", scene_world(), Training())
        if score.group == "all"
    }

    assert list(figures) == list(MODELS)
    assert figures["auto"]["recall"] > 1.5 * figures["popular"]["recall"]
