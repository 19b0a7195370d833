import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.data.renumbering import Renumbering
from app.store import reclaiming
from app.store.backup import back_up, restore
from tests.town import ANA, ITEMS, mostly, rating, settle

OLD = [f"old-{k}" for k in range(60)]


@settings(derandomize=True, max_examples=50)
@given(st.sets(st.integers(0, 50), min_size=1))
def test_stored_numbers_and_rows_map_both_ways_also_past_the_snapshot(kept):
    stored = np.array([-1, *sorted(kept), max(kept) + 1, max(kept) + 2], np.int32)
    renumbering, rows = Renumbering(stored[1:-2]), np.arange(-1, len(kept) + 2)

    assert renumbering.to_world(stored).tolist() == rows.tolist()
    assert renumbering.to_stored(rows).tolist() == stored.tolist()


@pytest.fixture
def churned(kith, monkeypatch):
    """The town, numbered after sixty items that have been deleted since the refresh."""
    monkeypatch.setattr(reclaiming, "FEWEST_DELETED", 10)
    kith.write("ratings", *(rating("passer-by", item) for item in OLD))
    settle(kith).call("POST", "items/delete", OLD)
    return kith


def test_deleted_items_leave_the_arrays_and_everything_still_holds(churned):
    first = churned.get(ITEMS, user=ANA, n=5)

    churned.refresh()

    assert len(churned.runtime.state.world.items) == 81
    best = churned.ids(ITEMS, user=ANA)
    assert mostly("jazz", best)
    rest = churned.ids(ITEMS, user=ANA, n=1000, cursor=first["next"])
    assert sorted(rest + [row["id"] for row in first["results"]]) == sorted(churned.ids(ITEMS, user=ANA, n=1000))
    assert churned.write("ratings", rating(ANA, best[0]), rating(ANA, "old-1"), rating("cy", "new"))["skipped"] == 1
    assert churned.everything("ratings", item=best[0], user=ANA)
    churned.write("items", {"id": "old-2"}, {"id": best[1], "hidden": True})
    for _ in range(2):  # Before the next refresh, and after it.
        shown = set(churned.ids(ITEMS, user=ANA, n=1000))
        assert shown & {*best[:3], "new", "old-1", "old-2"} == {best[2], "new", "old-2"}
        ranked = churned.call("POST", "recommendations/rank", {"user": ANA, "items": ["old-1", "old-2", "unknown"]})
        assert {row["id"] for row in ranked["results"]} == {"old-2", "unknown"}
        churned.refresh()


def test_a_backup_remembers_what_was_reclaimed(churned, new_kith):
    churned.refresh()
    back_up(churned.runtime.database, file := io.BytesIO(), lambda table: None)

    with new_kith() as restored:
        restore(restored.runtime.database, file, lambda table: None)

        assert restored.write("ratings", rating(ANA, "old-1"), rating(ANA, "punk-1"))["skipped"] == 1
        assert set(churned.ids(ITEMS, user=ANA, n=1000)) - set(restored.ids(ITEMS, user=ANA, n=1000)) == {"punk-1"}
