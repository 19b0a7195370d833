import pytest

from tests.models.scenes import SCENES, SIZE, scene_records, share_of


@pytest.fixture(scope="module")
def clubs(new_kith):
    with new_kith() as kith:
        for kind in ("communities", "memberships"):
            kith.write(kind, *scene_records()[kind])
        kith.refresh()
        yield kith


def test_both_lists_are_empty_before_the_first_refresh(kith):
    assert kith.ids("interests", user="ana") == kith.ids("audiences", text="jazz") == []


@pytest.mark.parametrize("scene", SCENES)
def test_interests_are_probabilities_that_follow_the_latest_membership(clubs, scene):
    assert clubs.ids("interests", user=f"{scene}-newcomer") == []
    clubs.write("memberships", {"user": f"{scene}-newcomer", "community": f"{scene}-club-1"})
    words = clubs.everything("interests", user=f"{scene}-newcomer", n=2)
    assert {word["id"] for word in words[:2]} == {scene, "talk"}
    assert sum(word["score"] for word in words) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("target", ["users", "communities"])
def test_an_advert_finds_its_scene(clubs, scene, target):
    assert share_of(scene, clubs.ids("audiences", text=f"Cheap {scene.upper()} tickets!", target=target, n=30)) == 1


def test_pages_of_an_audience_skip_and_repeat_nobody_while_others_leave(clubs):
    everyone = clubs.ids("audiences", text="jazz", n=1000)
    first = clubs.get("audiences", text="jazz", n=7)
    clubs.write("users", {"id": everyone[0], "discoverable": False}, {"id": everyone[9], "discoverable": False})
    assert len(everyone) >= 2 * SIZE
    assert clubs.ids("audiences", text="jazz", n=1000, cursor=first["next"]) == everyone[7:9] + everyone[10:]
    assert clubs.http.get("/v1/audiences", params={"text": "punk", "cursor": first["next"]}).status_code == 422


def test_a_new_community_is_recommended_explained_and_matched_until_it_is_hidden(clubs):
    clubs.write("communities", {"id": "fresh", "description": "Punk"})
    listed = clubs.get("recommendations/communities", user="punk-fan-3", model="ccf", explain=True, n=SIZE)["results"]
    (fresh,) = (result for result in listed if result["id"] == "fresh")
    assert "punk" in fresh["reasons"][0]["text"]
    assert share_of("punk", clubs.ids("similar/communities", id="fresh", model="description")) == 1
    assert "fresh" in clubs.ids("audiences", text="punk", target="communities", n=SIZE + 1)
    clubs.write("communities", {"id": "fresh", "hidden": True})
    assert "fresh" not in clubs.ids("audiences", text="punk", target="communities", n=1000)


@pytest.mark.parametrize(
    ("path", "named"), [("interests", "user"), ("audiences", "text"), ("audiences?text=a&target=items", "target")]
)
def test_a_bad_query_is_refused_by_name(clubs, path, named):
    reply = clubs.http.get(f"/v1/{path}")
    assert reply.status_code == 422
    assert named in reply.json()["detail"]


def test_the_scope_is_read(clubs):
    for path in ("/v1/interests?user=a", "/v1/audiences?text=a"):
        assert [clubs.http.get(path, headers=clubs.key(scope)).status_code for scope in ("read", "write")] == [200, 403]
