from app.data.kinds import KINDS
from app.generations.ready import people_in
from app.store.schema import metadata
from tests.town import ANA, FRIENDS, ITEMS, edge, rating

GONE = "zq-person"


def tell_everything(service):
    """Every text of theirs holds "zq"."""
    records = {
        "users": {"id": GONE, "name": "zq name", "aliases": ["zq alias"], "bio": "zq bio"},
        "items": {"id": "zq-post", "author": GONE, "title": "zqtitle", "categories": ["zqcategory"]},
        "ratings": rating(GONE, "jazz-1"),
        "events": {"user": GONE, "item": "jazz-2", "kind": "play"},
        "tags": {"user": GONE, "item": "jazz-3", "tag": "zqtag"},
        "edges": edge(GONE, ANA),
        "memberships": {"user": GONE, "community": "jazz-club-1"},
        "messages": {"sender": GONE, "recipient": ANA, "text": "zqmessage"},
        "comments": {"id": "zq-c", "author": GONE, "item": "jazz-4", "text": "zqcomment"},
        "questions": {"id": "q", "author": GONE, "topics": ["zqtopic"], "text": "zqquestion"},
        "answers": {"id": "zq-a", "question": "other", "author": GONE, "text": "zqanswer"},
        "reports": {"reporter": ANA, "user": GONE, "reason": "zqreason"},
        "decisions": {"user": GONE, "verdict": "ok", "note": "zqnote"},
    }
    for kind, record in records.items():
        service.write(kind, record)
    service.write("answers", {"id": "kept", "question": "q", "author": ANA, "text": "An answer."})


def traces(service):
    """The tables and files that hold any of the person's texts."""
    marks = [
        b"zq-",
        b"zq ",
        *(f"zq{word}".encode() for word in ("tit", "cat", "tag", "mes", "com", "top", "que", "ans")),
    ]
    marks += [b"zqreason", b"zqnote"]
    with service.runtime.database.connect() as db:
        dumps = {name: db.exec_driver_sql(f"SELECT t::text FROM {name} t").scalars().all() for name in metadata.tables}
        held = {name: "".join(rows).encode() for name, rows in dumps.items()}
        held["chunks"] = b"".join(db.exec_driver_sql("SELECT content FROM chunks ORDER BY digest, place").scalars())
    files = service.runtime.settings.data_dir.rglob("*")
    held |= {str(path): path.read_bytes() for path in files if path.is_file()}
    return {name for name, content in held.items() if any(mark in content for mark in marks)}


def test_an_erased_user_is_hidden_at_once_and_gone_after_the_refresh_that_follows(town):
    tell_everything(town)
    town.refresh()
    town.get(ITEMS, user=GONE, model="content")
    number = town.runtime.state.world.users.number(GONE)
    assert {"users", "chunks", "log", "audit", "terms"} <= traces(town)

    town.call("DELETE", f"users/{GONE}")

    assert "zq" not in str([town.everything(kind, n=1000) for kind in (*KINDS, "audit")])
    assert "zq-" not in str([town.get(path, user="jazz-fan-1", n=1000, explain=True) for path in (FRIENDS, ITEMS)])
    assert town.get("answers/kept")["question"] == "q"

    town.work()  # Nobody asks for this refresh.
    town.get(f"models/jobs/{town.call('POST', 'models/refresh')['job'] - 1}")

    assert traces(town) == set()
    manifest = town.runtime.state.manifest
    assert {path.name for path in town.runtime.settings.generations_dir.iterdir()} <= manifest.digests()
    for kind in KINDS.values():
        assert not any(number in people for people in people_in(kind, town.runtime.state.world.table(kind).frame.rows))
