import io

import pytest

from app.data.kinds import KINDS
from app.errors import InvalidInput
from app.store.backup import back_up, restore
from tests.town import ITEMS, rating


@pytest.fixture
def backup(kith):
    for kind in KINDS.values():
        kith.write(kind.name, kind.example)
    kith.write("users", {"id": "odd", "bio": "tab\tline\n\\. é", "aliases": ['{"a",b}']}, {"id": "gone"})
    kith.call("DELETE", "users/gone")
    reader, file = kith.key("read"), io.BytesIO()
    back_up(kith.runtime.database, file, lambda table: None)
    return file, reader


def test_a_restored_database_holds_the_same_and_a_running_server_follows(kith, backup, new_kith):
    file, reader = backup
    with new_kith() as other:
        other.call("POST", "keys", {"name": "made-before", "scopes": ["read"]})
        restore(other.runtime.database, file, lambda table: None)

        for path in (*KINDS, "audit"):
            assert other.everything(path) == kith.everything(path)
        assert other.write("ratings", rating("gone", "i"), rating("new", "i")) == {
            "written": 1,
            "skipped": 1,
            "superseded": 0,
        }
        assert other.write("decisions", {"user": "new", "verdict": "ok"})["written"] == 1
        assert other.http.get(f"/v1/{ITEMS}?user=new", headers=reader).json()["results"][0]["id"] == "blue-train"
        assert "made-before" in str(other.get("keys"))


def test_nothing_is_restored_over_records_or_from_half_a_file(kith, backup, database):
    file, _ = backup
    with pytest.raises(InvalidInput, match="holds event_kinds already"):
        restore(kith.runtime.database, file, lambda table: None)
    with pytest.raises(InvalidInput, match="not a whole backup"):
        restore(database, io.BytesIO(file.getvalue()[:-100]), lambda table: None)

    assert kith.get("users/ana")["name"] == "Ana"
