"""What release 0.1.0 stored opens whole. That release's own code, taken from git, makes the data."""

import hashlib
import io
import subprocess
import sys
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from app.errors import InvalidInput
from app.store import backup
from app.store.database import Database
from app.store.migrate import upgrade
from benchmarks.service import KEY, environment, running, scratch_folder, serve
from tests.spammers import campaign, chat
from tests.town import ANA, FRIENDS, ITEMS, edge, mostly, rating, settle

RELEASE_COMMIT = "96fa658"
GONE = "gone@example.org"
RECORDS = {
    "users": [{"id": "odd", "bio": "tab\tline\n\\. é", "aliases": ['{"a",b}'], "discoverable": False}, {"id": GONE}],
    "items": [{"id": "post", "author": ANA, "expires": "2090-01-01"}, {"id": "withdrawn"}],
    "events": [{"user": ANA, "item": "post", "kind": kind, "at": "2024-03-01"} for kind in ("dislike", "play")],
    "tags": [{"user": ANA, "item": "jazz-1", "tag": "hard bop"}],
    "edges": [edge("flooder", f"jazz-fan-{k}", "follow") for k in (1, 2, 38, 39)],
    "messages": chat() + [message for bot in ("flooder", *"abcdefghijk") for message in campaign(bot)],
    "comments": [{"id": "c", "author": ANA, "item": "jazz-1", "text": "Fine."}],
    "questions": [{"id": "q", "author": ANA, "topics": ["vinyl"], "text": "How?"}],
    "answers": [{"id": "a", "question": "q", "author": "jazz-fan-1", "accepted": True, "text": "So."}],
    "reports": [{"reporter": ANA, "user": "banned", "reason": "adverts"}],
    "decisions": [{"user": "banned", "verdict": "spam", "moderator": GONE, "expires": "2090-01-01"}],
}
PATHS = (*RECORDS, "communities", "ratings", "memberships", "audit", "keys")


@pytest.fixture(scope="module")
def released():
    """A folder with that release's data folder and backup, and what it said that they hold."""
    archive = subprocess.run(["git", "archive", RELEASE_COMMIT], cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip("needs the project's git history")
    with scratch_folder() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder / "code", filter="data")
        command = [sys.executable, "-P", "-m", "app.cli.main"]
        variables = environment(api_key=KEY, data_dir=folder / "data", refresh_seconds=0)
        variables["PYTHONPATH"] = str(folder / "code")
        with running([*command, "serve"], variables) as old:
            for kind, records in RECORDS.items():
                old.write(kind, *records)
            old.call("DELETE", f"users/{GONE}")
            old.call("DELETE", "items/withdrawn")
            old.call("POST", "keys", {"name": "web", "scopes": ["read"]})
            settle(old)
            old.write("ratings", rating("since-the-refresh", "jazz-1"))
            assert "attributes" not in old.get("users/odd")
            assert old.get("spam/verdicts/flooder")["verdict"] == "spam"
            held = {path: old.everything(path, **({} if path == "keys" else {"n": 1000})) for path in PATHS}
            subprocess.run([*command, "backup", folder / "backup.zip"], env=variables, check=True, capture_output=True)
        yield folder, held


def restore_into(kith, file):
    """The service learns of a restore as of any other process's write: a moment later."""
    backup.restore(kith.runtime.database, file, lambda table: None)
    kith.http.portal.call(kith.runtime.catch_up)


def assert_whole(service, held):
    for path, records in held.items():
        found = service.everything(path, **({} if path == "keys" else {"n": 1000}))[: len(records)]
        scrubbed = [{name: "an erased user" if value == GONE else value for name, value in r.items()} for r in records]
        assert [{name: new[name] for name in old} for new, old in zip(found, records, strict=True)] == scrubbed
    assert service.write("ratings", rating(GONE, "jazz-1"), rating(ANA, "withdrawn"))["skipped"] == 2
    assert not {"flooder", "banned"} & set(service.ids(FRIENDS, user=ANA, n=1000))


def test_its_data_folder_opens_whole_and_no_spammer_returns_before_the_first_refresh(released):
    folder, held = released
    with serve("--no-worker", data_dir=folder / "data") as server:
        assert server.get(ITEMS, user=ANA)["generation"] == 0
        assert_whole(server, held)


def test_its_backup_restores_whole_with_no_tombstone_that_a_plain_digest_finds(released, kith):
    folder, held = released
    with (folder / "backup.zip").open("rb") as file:
        restore_into(kith, file)

    assert_whole(kith, held)
    kith.refresh()
    assert mostly("jazz", kith.ids(ITEMS, user=ANA))
    with kith.runtime.database.connect() as db:
        ids = db.exec_driver_sql("SELECT string_agg(id, ' ') FROM users").scalar()
    assert hashlib.sha256(GONE.encode()).hexdigest()[:32] not in ids


def old_backup(new_database, style, days):
    """Of schema 0001, from a server whose DateStyle the release left as it was."""
    with new_database(migrated=False) as database:
        with database.begin() as db:
            upgrade(db, "0001")
            db.exec_driver_sql(
                "INSERT INTO items (n, id, at) VALUES (%s, %s, %s)", [(k, d, d) for k, d in enumerate(days)]
            )
            db.exec_driver_sql(f"SET DateStyle = '{style}'")
        backup.back_up(database, file := io.BytesIO(), lambda table: None)
    assert b"-03-" not in zipfile.ZipFile(file).read("items").split(b"\t")[-1]
    return file


@pytest.mark.parametrize("style", ["SQL, DMY", "SQL, MDY", "German", "Postgres, DMY"])
def test_a_backup_with_its_servers_date_style_keeps_its_dates(new_database, kith, style):
    days = ["2024-03-01", "2024-03-25"]

    restore_into(kith, old_backup(new_database, style, days))

    assert [item["at"][:10] for item in kith.everything("items")] == days


def test_dates_in_an_order_that_nothing_shows_are_not_guessed(new_database, database, monkeypatch):
    file = old_backup(new_database, "SQL, DMY", ["2024-03-01"])
    with pytest.raises(InvalidInput, match="01/03/2024"):
        backup.restore(database, file, lambda table: None)

    monkeypatch.setenv("PGDATESTYLE", "SQL, DMY")
    with closing(Database(database.url)) as told:
        backup.restore(told, file, lambda table: None)
        with told.connect() as db:
            assert db.exec_driver_sql("SELECT at::date::text FROM items").scalar() == "2024-03-01"
