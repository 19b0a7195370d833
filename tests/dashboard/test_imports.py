"""The import page."""

from datetime import timedelta

import pytest

from app.dashboard.import_form import advice
from app.store import imports
from tests.dashboard.visitor import MARKUP, logged_in, text_of


@pytest.fixture(scope="module")
def kith(new_kith):
    with new_kith() as service:
        yield service


def test_a_file_is_checked_and_then_imported(kith):
    visitor = logged_in(kith, "write")
    kith.write("ratings", {"user": "cy", "item": "2", "value": 3, "at": None})
    rows = [f"ana\t{MARKUP}\t5", "ben\t2\tlots", "cy\t2\t1", "cy\t2\t2", "di\t2\tfew"]
    file = "User ID\tmovie_id\trating\t<i>\n" + "".join(f"{row}\tx\n" for row in rows)

    refused = visitor.upload("ratings", file, dry_run=True)
    checked = text_of(visitor.upload("ratings", file, dry_run=True, skip_bad=True).text)

    assert (refused.status_code, "Line 3" in refused.text, "Line 6" in refused.text) == (422, True, True)
    assert f"user User ID item movie_id value rating ana {MARKUP} 5" in checked
    assert "New 1 Changed 1 Unchanged 0" in checked
    assert "Repeated in the file 1 Ratings 1 to 5 Ignored columns: <i>" in checked
    assert kith.get("ratings", user="ana")["results"] == []
    assert "Imported 2 as ratings" in visitor.upload("ratings", file, skip_bad=True).text
    assert [rating["item"] for rating in kith.get("ratings", user="ana")["results"]] == [MARKUP]
    assert "done my file.csv as ratings" in visitor.read("/dashboard/import/latest")
    assert logged_in(kith, "write").read("/dashboard/import/latest") == ""


def test_a_file_that_changed_after_its_check_is_not_imported(kith):
    reply = logged_in(kith).upload("tags", "user,item,tag\nana,1,new\n", checked="user,item,tag\nana,1,old\n")

    assert (reply.status_code, "has changed since it was checked" in reply.text) == (422, True)
    assert kith.get("tags")["results"] == []


def test_an_import_whose_process_died_shows_as_cut_off(kith, monkeypatch):
    visitor = logged_in(kith)
    with kith.runtime.database.begin() as db:
        imports.start_import(db, "events", "big.csv", "someone")

    assert "running big.csv as events" in visitor.read("/dashboard/import/latest")
    monkeypatch.setattr(imports, "SILENCE", timedelta())
    assert "cut off big.csv as events someone, just now Part of it" in visitor.read("/dashboard/import/latest")


def test_advice_names_the_forms_fields():
    message = advice("Say header=true, or use set=kind:<b>. `x`")

    assert text_of(message) == "Say First row is a header: true , or use kind:<b> under Fixed value . x"
    assert 'data-field="header" value="true"' in message
