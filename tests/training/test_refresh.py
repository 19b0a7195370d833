import errno
import time
from dataclasses import replace

import numpy as np
import pytest

from app.generations import codec
from app.models import registry
from app.models.base import Score
from app.store.generations import note_use
from app.training import previous
from tests.service import in_process
from tests.town import ANA, FRIENDS, ITEMS, edge, mostly, rating


def digests(service):
    return {name: model.digest for name, model in service.runtime.state.manifest.models.items()}


def fit_times(service):
    return {name: model.fitted_at for name, model in service.runtime.state.manifest.models.items()}


def test_empty_and_tiny_data_refresh_and_generations_rise(kith):
    first = kith.refresh()
    kith.write("ratings", rating("u", "i"))

    assert [first, kith.refresh(), kith.refresh(full=True)] == [1, 2, 3]
    assert kith.get("models")["last_failure"] is None


def test_only_models_whose_records_changed_are_fitted_again(town):
    before = fit_times(town)
    town.write("memberships", {"user": ANA, "community": "punk-club-1"})

    town.refresh()

    assert fit_times(town)["ratings/auto"] == before["ratings/auto"]
    assert fit_times(town)["communities/auto"] > before["communities/auto"]


def test_on_large_data_a_few_changes_only_rescore_their_users(town, monkeypatch):
    monkeypatch.setattr(previous, "LARGE_RECORDS", 100)
    before = digests(town)
    town.write("ratings", *(rating("new", f"punk-{k}") for k in range(3)))

    town.refresh()

    state = town.runtime.state
    assert digests(town)["items/auto"] == before["items/auto"]
    ready = state.list_caches["items"].ready(state.world.users.number("new"))
    assert mostly("punk", state.world.items.names(ready.ids[:10]))
    town.refresh(full=True)
    assert digests(town)["items/auto"] != before["items/auto"]


def test_on_large_data_a_user_who_turns_private_refits_nothing_and_shapes_no_list(town, monkeypatch):
    monkeypatch.setattr(previous, "LARGE_RECORDS", 100)
    monkeypatch.setattr(previous, "FEW_CHANGES", 0.1)
    town.write("edges", edge("newcomer", "jazz-fan-9"), edge("jazz-fan-9", "punk-fan-9"))
    town.refresh(full=True)
    before = digests(town)
    assert "punk-fan-9" in town.ids(FRIENDS, user="newcomer")
    town.write("users", {"id": "jazz-fan-9", "private_ties": True})
    at_once = town.ids(FRIENDS, user="newcomer")

    town.refresh()

    assert digests(town)["friends/auto"] == before["friends/auto"]
    assert town.ids(FRIENDS, user="newcomer") == at_once
    town.write("users", {"id": "jazz-fan-9", "private_ties": False})
    town.refresh()
    assert fit_times(town)["friends/auto"] == town.runtime.state.manifest.now


def test_a_failed_refresh_leaves_the_last_models_serving(town, monkeypatch):
    spec, shown = registry.SPECS["items/auto"], town.ids(ITEMS, user=ANA)

    def fit_with(fit):
        return lambda patch: patch.setitem(registry.SPECS, "items/auto", replace(spec, fit=fit))

    def fail(error):
        def raising(*_, **__):
            raise error

        return raising

    class Collapsed:
        scores = tuple(Score("items", name, "all", 999, {"ndcg": v}) for name, v in (("auto", 0.0), ("popular", 0.3)))

    faults = {
        "items/auto: the fit produced NaN": fit_with(lambda *_: {"factors": np.array([np.nan])}),
        "against 0.300 for popular": fit_with(lambda *_: Collapsed()),
        "MemoryError": fit_with(fail(MemoryError())),
        "No space left": lambda patch: patch.setattr(codec, "dump", fail(OSError(errno.ENOSPC, "No space left"))),
    }
    for cause, inject in faults.items():
        with monkeypatch.context() as patch:
            inject(patch)
            assert town.run_job("refresh", full=True)["state"] == "failed"
        assert cause in town.get("models")["last_failure"]["cause"]
        town.runtime._follower.swap()
        assert town.ids(ITEMS, user=ANA) == shown
    assert town.refresh() == 5
    assert not any(model.outdated for model in town.runtime.state.manifest.models.values())


@pytest.mark.parametrize("name", ["items/auto", "spam/auto"])
def test_a_model_that_fails_holds_back_neither_the_others_nor_an_erasure(town, monkeypatch, name):
    monkeypatch.setitem(registry.SPECS, name, replace(registry.SPECS[name], fit=lambda *_: 1 / 0))
    town.call("DELETE", "users/jazz-fan-1")

    job = town.run_job("refresh")

    town.runtime._follower.swap()
    assert (job["state"], name in job["outcome"]["cause"]) == ("failed", True)
    assert town.runtime.state.generation == 2
    assert {name, "ratings/auto", "friends/auto"} - town.runtime.state.models.keys() == {name}
    assert len(town.ids(ITEMS, user=ANA)) == 10
    assert town.get(f"spam/verdicts/{ANA}")["verdict"] != "spam"
    assert "kith_failed_refreshes 1.0" in town.http.get("/metrics").text  # for the erasure and the request together


def test_lifting_a_ban_starts_a_refresh_and_another_decision_does_not(new_kith):
    with new_kith(refresh_seconds=3600) as kith:
        kith.write("decisions", {"user": "banned", "verdict": "spam"})
        kith.refresh()
        for user, generation in (("other", 1), ("banned", 2)):
            kith.write("decisions", {"user": user, "verdict": "ok"})
            kith.work()
            kith.runtime._follower.swap()
            assert kith.runtime.state.generation == generation


def test_an_evaluation_gets_its_turn_between_refreshes(kith):
    evaluation = kith.call("POST", "models/evaluate")["job"]
    for _ in range(2):
        kith.call("POST", "models/refresh")
        kith.work()

    assert kith.get(f"models/jobs/{evaluation}")["state"] == "done"


def test_a_request_on_a_generation_that_an_erasure_has_just_removed_starts_over(town, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(town.runtime._follower._published, "set", lambda: None)  # This process is slow to swap.
        town.call("DELETE", "users/jazz-fan-1")
        town.work()

        exported = town.http.get("/v1/network/export")

    assert (exported.status_code, '"jazz-fan-1"' in exported.text, ANA in exported.text) == (200, False, True)


def test_old_records_go_by_their_retention_and_old_impressions_leave_memory(new_kith):
    times = [time.time() - days * 86_400 for days in (100, 40, 1)] + [None]
    with new_kith(retention_days="events=90, comments=7") as kith:
        kith.write(
            "events", *({"user": "u", "item": "i", "kind": k, "at": at} for k in ("skip", "play") for at in times)
        )
        kith.write("comments", *({"id": f"c{k}", "at": at} for k, at in enumerate(times)))
        kith.write("ratings", rating("u", "i", at=times[0]))

        kith.refresh()

        assert [len(kith.everything(kind)) for kind in ("events", "comments", "ratings")] == [6, 2, 1]
        assert len(kith.runtime.state.world.events) == 5


def test_a_named_model_that_fails_does_not_hold_up_the_refresh(town, monkeypatch):
    spec = registry.SPECS["items/item_cf"]
    monkeypatch.setitem(registry.SPECS, "items/item_cf", replace(spec, fit=lambda *_: 1 / 0))
    with town.runtime.database.begin() as db:
        note_use(db, "items/item_cf")

    assert town.refresh() == 2
    assert "items/item_cf was left out" in town.get("models")["last_failure"]["cause"]


def test_a_truncated_generation_gives_way_to_the_one_before(town, folder):
    town.write("ratings", rating(ANA, "punk-1"))
    town.refresh()
    database = town.runtime.database
    with database.begin() as db:
        damaged = town.runtime.state.manifest.records["ratings"]
        db.exec_driver_sql("UPDATE chunks SET content = substr(content, 1, 99) WHERE digest = %s", (damaged,))

    with in_process(database, folder) as replica:
        assert replica.get(ITEMS, user=ANA)["generation"] == 1
        assert "punk-1" not in replica.ids(ITEMS, user=ANA, n=1000)
        assert "truncated or damaged" in replica.get("models")["last_failure"]["cause"]
        assert replica.refresh() == replica.get(ITEMS, user=ANA)["generation"] == 3


def test_a_damaged_local_copy_is_fetched_again(town):
    folder = town.runtime.settings.generations_dir
    for path in [path for path in folder.iterdir() if path.is_file()]:
        start = path.read_bytes()[:10]
        path.unlink()
        path.write_bytes(start)

    with in_process(town.runtime.database, folder.parent) as restarted:
        assert restarted.get(ITEMS, user=ANA)["results"] == town.get(ITEMS, user=ANA)["results"]


def test_another_formats_generation_is_trained_again(town, folder):
    with town.runtime.database.begin() as db:
        db.exec_driver_sql("""UPDATE generations SET manifest = manifest || '{"format": 1}'""")

    with in_process(town.runtime.database, folder) as upgraded:
        assert set(upgraded.ids(ITEMS, user=ANA, n=1000)) == set(town.ids(ITEMS, user=ANA, n=1000))
        assert upgraded.http.get("/health/ready").json() == {"status": "degraded"}
        assert upgraded.http.get("/health/ready?models=true").status_code == 503
        assert upgraded.refresh() == upgraded.get(ITEMS, user=ANA)["generation"] == 2


def test_an_evaluation_scores_every_list_model_and_is_kept(town):
    scores = town.run_job("evaluate")["outcome"]["scores"]

    ndcg = {s["model"]: s["metrics"]["ndcg"] for s in scores if (s["task"], s["group"]) == ("items", "all")}
    assert ndcg.keys() == registry.items.MODELS.keys()
    assert ndcg["auto"] > ndcg["popular"]
    assert town.get("models")["evaluation"]["scores"] == scores


def test_a_visitor_whose_impressions_are_all_old_stays_a_visitor(kith):
    kith.write("events", *({"user": "cookie", "item": item, "kind": "impression", "at": 1e9} for item in "abc"))
    kith.write("ratings", rating("ben", "a"))

    kith.refresh()

    assert (kith.ids(FRIENDS, user="ana"), len(kith.runtime.state.world.events)) == (["ben"], 1)
