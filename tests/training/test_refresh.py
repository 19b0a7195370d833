import errno
from dataclasses import replace

import numpy as np

from app.generations import codec
from app.models import registry
from app.models.base import Score
from app.store.generations import note_use
from app.training import previous
from tests.service import in_process
from tests.town import ANA, ITEMS, mostly, rating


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

    assert fit_times(town)["items/als"] == before["items/als"]
    assert fit_times(town)["communities/auto"] > before["communities/auto"]


def test_on_large_data_a_few_changes_only_rescore_their_users(town, monkeypatch):
    monkeypatch.setattr(previous, "LARGE_RECORDS", 100)
    before = digests(town)
    town.write("ratings", *(rating("new", f"punk-{k}") for k in range(3)))

    town.refresh()

    state = town.runtime.state
    assert digests(town)["items/auto"] == before["items/auto"]
    ready = state.list_caches["items"].ready(state.world, state.models["items/auto"], state.world.users.number("new"))
    assert mostly("punk", state.world.items.names(ready.ids[:10]))
    town.refresh(full=True)
    assert digests(town)["items/auto"] != before["items/auto"]


def test_a_failed_refresh_leaves_the_last_generation_serving(town, monkeypatch):
    spec, shown = registry.SPECS["items/als"], town.get(ITEMS, user=ANA)

    def fit_with(fit):
        return lambda patch: patch.setitem(registry.SPECS, "items/als", replace(spec, fit=fit))

    def fail(error):
        def raising(*_, **__):
            raise error

        return raising

    class Collapsed:
        scores = tuple(Score("items", name, "all", 999, {"ndcg": v}) for name, v in (("auto", 0.0), ("popular", 0.3)))

    faults = {
        "items/als: the fit produced NaN": fit_with(lambda *_: {"factors": np.array([np.nan])}),
        "against 0.300 for popular": fit_with(lambda *_: Collapsed()),
        "MemoryError": fit_with(fail(MemoryError())),
        "No space left": lambda patch: patch.setattr(codec, "dump", fail(OSError(errno.ENOSPC, "No space left"))),
    }
    for cause, inject in faults.items():
        with monkeypatch.context() as patch:
            inject(patch)
            assert town.run_job("refresh", full=True)["state"] == "failed"
        assert cause in town.get("models")["last_failure"]["cause"]
        assert town.get(ITEMS, user=ANA) == shown
    assert town.refresh() == 2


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
        assert restarted.get(ITEMS, user=ANA) == town.get(ITEMS, user=ANA)


def test_another_releases_generation_is_trained_again(town, folder):
    with town.runtime.database.begin() as db:
        db.exec_driver_sql("""UPDATE generations SET manifest = manifest || '{"release": "0.0.0"}'""")

    with in_process(town.runtime.database, folder) as upgraded:
        assert set(upgraded.ids(ITEMS, user=ANA, n=1000)) == set(town.ids(ITEMS, user=ANA, n=1000))
        assert upgraded.refresh() == upgraded.get(ITEMS, user=ANA)["generation"] == 2


def test_an_evaluation_scores_every_list_model_and_is_kept(town):
    scores = town.run_job("evaluate")["outcome"]["scores"]

    ndcg = {s["model"]: s["metrics"]["ndcg"] for s in scores if (s["task"], s["group"]) == ("items", "all")}
    assert ndcg.keys() == registry.TASKS["items"].keys()
    assert ndcg["auto"] > ndcg["popular"]
    assert town.get("models")["evaluation"]["scores"] == scores
