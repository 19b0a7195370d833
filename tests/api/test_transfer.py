import gzip

import orjson
import pytest

from app import limits
from app.data.kinds import KINDS
from app.files.batches import as_frame
from app.files.writing import spell, write_rows
from app.store import transfer
from app.store.database import driver
from app.store.transfer import PAGE_RECORDS
from app.synthetic.world import generate


@pytest.fixture(scope="module")
def kith(new_kith):
    """Shared, since the subprocess that reads files takes a moment to start. Each test uses ids of its own."""
    with new_kith() as service:
        yield service


def export(kith, kind, **params):
    reply = kith.http.get(f"/v1/export/{kind}", params=params)
    assert reply.status_code == 200, reply.text
    return reply.content


def test_an_import_is_stored_and_counts_on_the_next_request(kith):
    sheet = "User ID;Movie;Rating;Seen with\r\nana;é;4,5;ben\r\nben;é;5;\r\nben;007;5;\r\n"

    reply = kith.upload("ratings", gzip.compress(sheet.encode("utf-16")))

    assert (reply["written"], reply["ignored"], reply["rejected"]) == (3, ["Seen with"], 0)
    assert reply["columns"] == {"user": "User ID", "item": "Movie", "value": "Rating"}
    assert kith.everything("ratings", user="ana") == [{"user": "ana", "item": "é", "value": 4.5, "at": None}]
    listed = kith.ids("recommendations/items", user="ana", n=1000)
    assert "007" in listed
    assert "é" not in listed


def test_a_fault_in_the_last_line_of_a_long_file_writes_nothing(kith):
    content = "".join(f"careless,item-{n},3\n" for n in range(80_000)) + "careless,last,three\n"

    reply = kith.http.post("/v1/import/ratings", content=content)

    assert reply.status_code == 422
    assert "Line 80001 has `value` = 'three'" in reply.json()["detail"]
    assert kith.everything("ratings", user="careless") == []


def test_a_dry_run_shows_the_rows_and_writes_nothing(kith):
    reply = kith.upload("edges", "dry run 1\n", columns="source,target,weight", set="kind:trust", dry_run=True)

    assert (reply["written"], reply["rows"]) == (0, 1)
    assert reply["preview"] == [{"source": "dry", "target": "run", "kind": "trust", "weight": 1}]
    assert kith.everything("edges", source="dry") == []


def counts(reply):
    return reply["new"], reply["existing"], reply["repeated"]


@pytest.mark.parametrize(
    ("kind", "header", "stored", "new"),
    [
        ("items", "id", "count-1", "count-2"),
        ("ratings", "user,item,value", "counter,x,5", "counter,y,5"),
        ("events", "user,item,kind", "counter,x,play", "counter,x,view"),
        ("events", "user,item,kind,at", "counter,x,play,1700000000.1234567", "counter,x,play,1700000001"),
        ("edges", "source,target,kind", "z-counter,counter,friend", "z-counter,counter,follow"),
        ("post_decisions", "kind,post,verdict", "comment,count-1,spam", "answer,count-1,spam"),
    ],
)
def test_rows_are_counted_as_new_existing_or_repeated(kith, kind, header, stored, new):
    kith.upload(kind, f"{header}\n{stored}\n")
    content = f"{header}\n{stored}\n{new}\n{new}\n{stored}\n"

    assert counts(kith.upload(kind, content, dry_run=True)) == counts(kith.upload(kind, content)) == (1, 1, 2)
    assert counts(kith.upload(kind, content)) == (0, 2, 2)


@pytest.mark.parametrize(
    ("kind", "stored", "same", "different"),
    [
        (
            "ratings",
            {"user": "differ", "item": "x", "value": 4.1, "at": 1700000000.25},
            [{"value": 1, "at": "2020-01-01"}, {"value": 1, "at": None}],
            [{"value": 1}, {"at": "2024-01-01"}],
        ),
        ("events", {"user": "differ", "item": "x", "kind": "play", "weight": 2}, [], [{"weight": 3}]),
        (
            "items",
            {"id": "differ", "categories": ["a", "b"], "attributes": {"price": 2, "note": "\0"}},
            [{"attributes": {"price": 2.0, "absent": None}}, {"author": None, "title": ""}],
            [{"attributes": {"price": None}}, {"categories": ["a"]}, {"author": "never-seen"}, {"hidden": True}],
        ),
        ("decisions", {"user": "differ", "verdict": "spam", "note": "ads"}, [], [{"note": None}, {"verdict": "ok"}]),
    ],
)
def test_a_dry_run_counts_the_stored_records_that_would_change(kith, kind, stored, same, different):
    def changed(*records):
        reply = kith.upload(kind, orjson.dumps(records), dry_run=True)
        assert reply["existing"] == 1
        return reply["changed"]

    kith.upload(kind, orjson.dumps([stored]))

    assert {changed(stored | fields) for fields in ({}, *same)} == {0}
    assert {changed(stored | fields) for fields in different} == {1}
    if kind == "decisions":  # The last row stands, and a field that it leaves out returns to its default.
        assert (changed(stored | {"verdict": "ok"}, stored), changed({"user": "differ", "verdict": "spam"})) == (0, 1)


def test_repeated_events_and_messages_lose_nothing_and_a_second_import_changes_nothing(kith):
    for new in (4, 0):
        kith.upload("events", "user,item,kind\n" + "twice,song,play\n" * 50)
        reply = kith.upload(
            "messages", "sender,recipient,date,text\n" + "".join(f"twice,b,2024-01-31,{t}\n" for t in "abba")
        )

        assert counts(reply) == (new, 4 - new, 0)
        assert [event["weight"] for event in kith.everything("events", user="twice")] == [50]
        assert sorted(message["text"] for message in kith.everything("messages", sender="twice")) == list("aabb")


def test_ratings_that_lose_to_a_later_one_are_not_counted_as_written(kith):
    kith.write("ratings", {"user": "late", "item": "a", "value": 5})

    reply = kith.upload(
        "ratings", "user,item,value,at\nlate,a,1,2020-01-01\nlate,b,2,2021-01-01\nlate,b,3,2020-01-01\n"
    )

    assert (reply["written"], reply["superseded"], reply["rating_range"]) == (1, 2, [1, 3])
    assert [rating["value"] for rating in kith.everything("ratings", user="late")] == [5, 2]


def test_attributes_keep_to_their_stored_type_and_merge_with_those_stored(kith):
    kith.write("communities", {"id": "typed", "attributes": {"floor": "1a", "city": "Oslo", "fee": 3}})

    reply = kith.upload("communities", "id,Floor,Fee,Open\ntyped,2,,yes\n", attributes="*")

    assert reply["attributes"] == {"floor": "text", "fee": "number", "open": "flag"}
    assert kith.get("communities/typed")["attributes"] == {"floor": "2", "city": "Oslo", "open": True}


def test_scenarios_are_checked_as_on_their_own_route(kith):
    good = {"id": "short", "route": "recommendations/items", "parameters": {"n": 3}}
    bad = good | {"id": "wrong", "parameters": {"filter": "never_written > 1"}}

    refusal = kith.http.post("/v1/import/scenarios", content=orjson.dumps([good, bad]))

    assert (refusal.status_code, "never_written" in refusal.json()["detail"]) == (422, True)
    assert counts(kith.upload("scenarios", orjson.dumps([good]))) == (1, 0, 0)
    assert kith.get("scenarios/short")["parameters"] == {"n": 3}


def test_an_imported_decision_names_the_key_in_the_audit(kith):
    kith.http.post("/v1/import/decisions", content="audited,spam", headers=kith.key("moderate")).raise_for_status()

    [entry] = kith.get("audit", user="audited")["results"]
    assert entry["by"] in [key["name"] for key in kith.get("keys")["results"] if key["scopes"] == ["moderate"]]


def test_an_import_that_is_cut_off_says_what_was_written(kith):
    with kith.runtime.database.begin() as db:
        db.exec_driver_sql("ALTER TABLE communities ADD CHECK (name <> 'refused')")

    content = '{"id":"cut-1"}\n{"id":"cut-2"}\n{"id":"cut-3","name":"refused"}\n'
    detail = kith.http.post("/v1/import/communities", content=content).json()["detail"]

    assert "2 of its 3 records written" in detail
    assert "safe to import the whole file again" in detail


def test_an_exports_pages_are_bounded_in_bytes(kith, monkeypatch):
    kith.write("comments", *({"id": f"long-{n}", "author": "wordy", "text": "é" * 1000} for n in range(5)))
    monkeypatch.setattr(transfer, "PAGE_BYTES", 3000)

    sizes, after = [], None
    while after or not sizes:
        with kith.runtime.database.connect() as db:
            records, after = transfer.read_page(db, KINDS["comments"], "wordy", after)
        sizes.append(len(records))

    assert sizes == [2, 2, 1]


def test_fields_that_a_file_lacks_keep_their_value_and_deleted_users_stay_deleted(kith):
    kith.write("users", {"id": "kept", "bio": "as before"}, {"id": "gone"})
    kith.call("DELETE", "users/gone")

    kith.upload("users", "id,name\nkept,Kept\n")
    reply = kith.upload("memberships", "kept,club\ngone,club\n")

    assert kith.get("users/kept").items() >= {"name": "Kept", "bio": "as before"}.items()
    assert (reply["written"], reply["skipped"], reply["new"]) == (1, 1, 2)


@pytest.mark.parametrize("options", ["FORMAT text", "FORMAT text, HEADER", "FORMAT csv", "FORMAT csv, HEADER"])
def test_what_postgres_copies_out_is_read_as_it_was(kith, options):
    item = {"id": "007", "title": '"A"\tb,\n\\c', "categories": ["x", 'y, "z"'], "hidden": True, "expires": None}
    query = """SELECT %(id)s AS id, %(title)s AS title, %(categories)s::text[] AS categories, %(hidden)s AS hidden,
        'infinity'::timestamptz AS expires, to_timestamp(86400.5) AS at"""
    with (
        kith.runtime.database.connect() as db,
        driver(db).cursor().copy(f"COPY ({query}) TO STDOUT ({options})", item) as copy,
    ):
        content = b"".join(copy)

    reply = kith.upload("items", content, columns="id,title,categories,hidden,expires,at", dry_run=True)

    assert reply["preview"] == [item | {"at": "1970-01-02T00:00:00.500Z"}]


def test_a_stack_exchange_dump(kith):
    question = '<row Id="1" PostTypeId="1" AcceptedAnswerId="2" Tags="|tea|"/>'

    reply = kith.upload("stackexchange", f'<posts>{question}<row Id="2" PostTypeId="2" ParentId="1"/></posts>')

    assert reply["written"] == 2
    assert kith.get("questions/1")["topics"] == ["tea"]
    assert kith.get("answers/2")["accepted"] is True


def test_a_long_export_comes_whole_under_one_header(kith):
    kith.upload("tags", "".join(f"tagger-{n % 200},tagged-{n // 200},x\n" for n in range(PAGE_RECORDS + 5)))

    lines = export(kith, "tags", format="csv").splitlines()

    assert len(set(lines)) == len(lines) == 1 + PAGE_RECORDS + 5


def test_an_export_for_one_user_holds_what_names_them(kith):
    kith.upload("messages", "sender,recipient,text\nme,you,sent\nyou,me,received\nyou,them,private\n")

    texts = {orjson.loads(line)["text"] for line in export(kith, "messages", user="me").splitlines()}

    assert texts == {"sent", "received"}
    assert export(kith, "communities", user="me") == b""


@pytest.mark.parametrize(
    ("scope", "method", "path", "status"),
    [
        ("read", "POST", "import/ratings", 403),
        ("write", "POST", "import/ratings", 200),
        ("write", "POST", "import/decisions", 403),
        ("moderate", "POST", "import/decisions", 200),
        ("write", "POST", "import/blocklist", 403),
        ("write", "POST", "import/post_decisions", 403),
        ("moderate", "POST", "import/event_kinds", 403),
        ("write", "POST", "import/scenarios", 403),
        ("write", "GET", "export/ratings", 403),
        ("admin", "POST", "import/films", 422),
        ("admin", "POST", "import/ratings?dates=someday", 422),
        ("admin", "POST", "import/ratings?colums=a", 422),
        ("admin", "GET", "export/stackexchange", 422),
    ],
)
def test_scopes_kinds_and_parameters_are_checked(kith, scope, method, path, status):
    assert kith.http.request(method, f"/v1/{path}", headers=kith.key(scope)).status_code == status


def test_a_body_past_the_limit_and_a_form_are_refused(kith, monkeypatch):
    form = kith.http.post("/v1/import/ratings", files={"file": b"a,b,1"})
    monkeypatch.setattr(limits, "FILE_BYTES", 10)

    assert "--data-binary" in form.json()["detail"]
    assert kith.http.post("/v1/import/ratings", content=b"a,b,1\n" * 2).status_code == 413
    assert kith.http.post("/v1/import/ratings", content=iter([b"a,b,1\n"] * 2)).status_code == 413


def test_export_then_import_gives_the_same_records(new_kith):
    with new_kith() as first, new_kith() as second:
        for kind, columns in generate(20, 0, 1_700_000_000):
            first.upload(kind.name, write_rows(kind, spell(kind, as_frame(kind, columns)), "jsonl"))
        first.write("comments", {"id": "=1+1", "text": ' @"a",\r\n#b\\N ', "at": "2024-01-31T08:00:00.123456Z"})
        first.write("ratings", {"user": "'-", "item": "NULL", "value": 0.1 + 0.2, "at": None})

        for name, kind in KINDS.items():
            first.write(name, kind.example)
        first.write("event_kinds", {"id": "peek", "meaning": "impression", "public": True})
        first.write("items", {"id": "1.0", "vector": [0.1, -2], "attributes": {"kept": ["a|b"], "rank": 0.1}})

        for turn, kind in enumerate(KINDS):
            second.upload(kind, export(first, kind, format=("jsonl", "csv", "parquet")[turn % 3]))

        for kind in KINDS:
            records = sorted(export(first, kind).splitlines())
            assert records
            assert sorted(export(second, kind).splitlines()) == records
