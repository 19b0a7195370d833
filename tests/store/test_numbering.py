from app.data.kinds import RATINGS, USERS
from app.store.batch import Batch
from app.store.deletes import delete_keys
from app.store.log import tick, writing
from app.store.numbering import Numbering
from app.store.writes import SKIPPED, WRITTEN, save
from tests.town import ITEMS, rating


def test_a_user_erased_in_the_same_commit_as_another_stays_erased(database):
    numbering, rated = Numbering(), Batch(RATINGS, {"user": ["a", "b"], "item": ["i", "i"], "value": [5, 5]})
    with writing(database) as write:
        save(write, numbering, rated)
        delete_keys(write, Batch(USERS, {"id": ["a"]}))
        assert save(write, numbering, rated).tolist() == [SKIPPED, WRITTEN]
        delete_keys(write, Batch(USERS, {"id": ["b"]}))

    with writing(database) as write:
        assert save(write, numbering, rated).tolist() == [SKIPPED, SKIPPED]


def test_a_user_whom_another_process_has_just_erased_is_not_recalled_from_memory(kith):
    kith.write("ratings", rating("ana", "a"), rating("ben", "a"))
    with kith.runtime.database.begin() as db:  # The service takes the notice of this write for its own.
        delete_keys(tick(db, keep_changes=True), Batch(USERS, {"id": ["ana"]}))

    assert kith.write("ratings", rating("ana", "b"), rating("ben", "b")) == {
        "written": 1,
        "skipped": 1,
        "superseded": 0,
    }


def test_after_a_dump_is_restored_underneath_no_number_is_mistaken(kith):
    kith.write("ratings", rating("ana", "a"))
    with kith.runtime.database.begin() as db:
        db.exec_driver_sql("TRUNCATE users, items, ratings, log")
        db.exec_driver_sql(
            "CREATE TABLE restored AS TABLE clock; DROP TABLE clock; ALTER TABLE restored RENAME TO clock"
        )

    kith.write("ratings", rating("ben", "b"))
    kith.write("ratings", rating("ana", "a"))

    assert [(row["user"], row["item"]) for row in kith.everything("ratings")] == [("ben", "b"), ("ana", "a")]
    assert kith.ids(ITEMS, user="ana") == ["b"]
