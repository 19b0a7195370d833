from app.store import retention


def test_retention_ends_though_an_old_answer_names_a_question_that_was_never_posted(kith, monkeypatch):
    kith.write("answers", {"id": "a", "question": "never-posted"})
    kith.write("questions", {"id": "posted"})
    with kith.runtime.database.begin() as db:
        db.exec_driver_sql("UPDATE questions SET at = at - interval '2 days'")
    deleted, delete_where = [], retention.delete_where

    def counting(*arguments):
        deleted.append(delete_where(*arguments))
        assert deleted == [1]

    monkeypatch.setattr(retention, "delete_where", counting)
    retention.apply_retention(kith.runtime.database, {"questions": 1})

    assert kith.everything("questions") == []
