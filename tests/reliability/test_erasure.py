from app.data.kinds import KINDS
from app.data.world import people_in
from app.store.schema import metadata
from tests.town import ANA, FRIENDS, ITEMS, edge, rating

GONE = "zqxjzq-person"


def tell_everything(service):
    """Every text of theirs holds "zqxjzq"."""
    records = {
        "users": {"id": GONE, "name": "zqxjzq name", "aliases": ["zqxjzq alias"], "bio": "zqxjzq bio"},
        "items": {"id": "zqxjzq-post", "author": GONE, "title": "zqxjzqtitle", "categories": ["zqxjzqcategory"]},
        "ratings": rating(GONE, "jazz-1"),
        "events": {"user": GONE, "item": "jazz-2", "kind": "play"},
        "tags": {"user": GONE, "item": "jazz-3", "tag": "zqxjzqtag"},
        "edges": edge(GONE, ANA),
        "memberships": {"user": GONE, "community": "jazz-club-1"},
        "messages": {"sender": GONE, "recipient": ANA, "text": "zqxjzqmessage"},
        "comments": {"id": "zqxjzq-c", "author": GONE, "item": "jazz-4", "text": "zqxjzqcomment"},
        "questions": {"id": "q", "author": GONE, "topics": ["zqxjzqtopic"], "text": "zqxjzqquestion"},
        "answers": {"id": "zqxjzq-a", "question": "other", "author": GONE, "text": "zqxjzqanswer"},
        "reports": {"reporter": ANA, "user": GONE, "reason": "zqxjzqreason"},
        "decisions": {"user": GONE, "verdict": "ok", "note": "zqxjzqnote"},
    }
    for kind, record in records.items():
        service.write(kind, record)
    withdrawn = {"user": GONE, "item": "jazz-3", "tag": "zqxjzqtag, withdrawn"}
    service.write("tags", withdrawn)
    service.call("POST", "tags/delete", [withdrawn])
    service.write("answers", {"id": "kept", "question": "q", "author": ANA, "text": "An answer."})


def traces(service):
    """The tables and files that hold any of the person's texts."""
    with service.runtime.database.connect() as db:
        dumps = {name: db.exec_driver_sql(f"SELECT t::text FROM {name} t").scalars().all() for name in metadata.tables}
        held = {name: "".join(rows).encode() for name, rows in dumps.items()}
        held["chunks"] = b"".join(db.exec_driver_sql("SELECT content FROM chunks ORDER BY digest, place").scalars())
    files = service.runtime.settings.data_dir.rglob("*")
    held |= {str(path): path.read_bytes() for path in files if path.is_file()}
    return {name for name, content in held.items() if b"zqxjzq" in content}


def test_an_erased_user_is_hidden_at_once_and_gone_after_the_refresh_that_follows(town):
    tell_everything(town)
    town.refresh()
    town.get(ITEMS, user=GONE, model="content")
    number = town.runtime.state.world.users.number(GONE)
    assert {"users", "chunks", "log", "audit", "terms"} <= traces(town)

    town.call("DELETE", f"users/{GONE}")

    assert "zqxjzq" not in str([town.everything(kind, n=1000) for kind in (*KINDS, "audit")])
    assert "zqxjzq-" not in str([town.get(path, user="jazz-fan-1", n=1000, explain=True) for path in (FRIENDS, ITEMS)])
    assert town.get("answers/kept")["question"] == "q"

    town.work()  # Nobody asks for this refresh.
    town.get(f"models/jobs/{town.call('POST', 'models/refresh')['job'] - 1}")

    assert traces(town) == set()
    manifest = town.runtime.state.manifest
    assert {path.name for path in town.runtime.settings.generations_dir.iterdir()} <= manifest.digests()
    for kind in KINDS.values():
        assert not any(number in people for people in people_in(kind, town.runtime.state.world.table(kind).frame.rows))
