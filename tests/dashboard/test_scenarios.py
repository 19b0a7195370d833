"""The scenario editor and the page of results, without a browser."""

import re

import pytest

from app.dashboard.rankings import HANDLERS
from app.lists.scenarios import ROUTES
from tests.dashboard.experiment import ARMS, run_experiment
from tests.dashboard.visitor import MARKUP, logged_in, text_of

EDITOR, PREVIEW, RESULTS = "/dashboard/scenarios/edit", "/dashboard/scenarios/preview", "/dashboard/results"
ITEMS = "recommendations/items"


@pytest.fixture(scope="module")
def kith(new_kith):
    with new_kith() as service:
        service.write("items", *({"id": f"i{k}", "attributes": {"price": k}} for k in range(5)))
        yield service


@pytest.fixture(scope="module")
def admin(kith):
    return logged_in(kith)


def preview(admin, **fields):
    headers = {"X-Kith-Token": admin.token}
    return admin.send("POST", PREVIEW, headers, data={"id": "draft", "route": ITEMS} | fields)


def test_every_route_can_be_previewed(admin):
    assert HANDLERS.keys() == ROUTES.keys()
    for route in ROUTES:
        assert admin.get(EDITOR, id="new", route=route).status_code == 200
        assert preview(admin, route=route, user="ana", like="i1").status_code == 200, route


def test_a_preview_shows_each_arms_list_and_neither_saves_nor_counts(kith, admin):
    counted = kith.get("stats")["results"][0]["lists"]
    arms = {
        "arm_name": ["a", "b", ""],
        "arm_share": ["", "", ""],
        "arm_parameters": ["", '{"filter": "price > 3"}', ""],
    }

    page = preview(admin, filter="price < 2", user="ana", **arms).text

    assert [set(re.findall(r'<b title="(.*?)"', card)) for card in page.split("<section")[1:]] == [{"i0", "i1"}, {"i4"}]
    assert page.count("this user’s arm") == 1
    assert kith.get("stats")["results"][0]["lists"] == counted
    assert kith.http.get("/v1/scenarios/draft").status_code == 404


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"filter": "prize < 2"}, "filter, character 1: prize"),
        ({"n": "ten"}, "n: should be"),
        ({"others": "{diversity: 1}"}, "Other parameters: is not valid JSON, at line 1, column 2"),
        ({"others": "[]"}, "should be a JSON object"),
        ({"arm_name": ["a"], "arm_share": ["half"], "arm_parameters": [""]}, "arms, 1, share"),
    ],
)
def test_what_is_wrong_is_said_in_the_preview_and_nothing_is_saved(kith, admin, fields, cause):
    refused = admin.post(EDITOR, id="bad", route=ITEMS, user="kept", **fields)

    assert re.search(cause, text_of(preview(admin, **fields).text))
    assert (refused.status_code, 'value="kept"' in refused.text) == (422, True)
    assert kith.http.get("/v1/scenarios/bad").status_code == 404


def test_saving_an_untouched_form_changes_neither_the_scenario_nor_its_experiment(kith, admin):
    parameters = {"n": 3, "model": "popular", "filter": "price != 1", "pin": [{"id": MARKUP, "position": 1}]}
    arms = [{"name": MARKUP, "share": 1 / 3, "parameters": {}}, {"name": "b", "share": 2, "parameters": {"n": 2}}]
    kith.write("scenarios", {"id": MARKUP, "route": ITEMS, "parameters": parameters, "arms": arms})
    before = kith.get("scenarios", id=MARKUP), kith.get("stats", scenario=MARKUP)["experiment"]

    saved = admin.submit(admin.page(EDITOR, id=MARKUP), EDITOR)

    assert "Saved." in saved.text
    assert (kith.get("scenarios", id=MARKUP), kith.get("stats", scenario=MARKUP)["experiment"]) == before
    assert "<img src=x" not in saved.text + admin.page("/dashboard/scenarios") + admin.page(RESULTS, scenario=MARKUP)
    assert "ends the running experiment" in preview(admin, id=MARKUP).text
    admin.post("/dashboard/scenarios/delete", id=MARKUP)
    assert kith.get("scenarios", id=MARKUP)["results"] == []


def test_results_are_the_apis_and_a_stale_page_promotes_nothing(kith, admin):
    run_experiment(kith, "shelf")
    stats, page = kith.get("stats", scenario="shelf"), admin.page(RESULTS, scenario="shelf")
    best = stats["results"][1]

    assert stats["advice"] in text_of(page)
    assert f"{best['lift']:+.1%} {best['interval'][0]:+.1%} to {best['interval'][1]:+.1%}" in text_of(page)
    assert page.count("<polyline") == 2

    kith.write("scenarios", {"id": "shelf", "route": ITEMS, "arms": [ARMS[0], ARMS[1] | {"parameters": {"n": 9}}]})

    assert admin.submit(page, RESULTS).status_code == 409
    assert "Its winner was short" in admin.read(RESULTS, scenario="shelf", experiment=stats["experiment"])
    assert len(kith.get("scenarios/shelf")["arms"]) == 2
