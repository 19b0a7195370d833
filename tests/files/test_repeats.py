"""Rows of one file that share a key."""

from collections import Counter
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.files import repeats, spool, text
from tests.files.samples import column, read, read_with_report

NAMES = st.sampled_from("abc")


def in_small_parts(content, kind):
    """As a file of gigabytes is read: in many blocks, and through both levels of partitions."""
    with patch.object(text, "BLOCK_BYTES", 100), patch.object(spool, "PARTITION_BYTES", 40):
        return read_with_report(content, kind)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.tuples(NAMES, NAMES, st.sampled_from(["", "0", "2.5"])), min_size=10, max_size=40))
def test_events_add_up_their_weights_across_the_whole_file(rows):
    expected = Counter()
    for user, item, weight in rows:
        expected[user, item] += float(weight or 1)

    records, report = in_small_parts(
        "user,item,weight,kind\n" + "".join(f"{','.join(row)},play\n" for row in rows), "events"
    )

    assert sorted((event["user"], event["item"], event["weight"]) for event in records) == sorted(
        (*key, weight) for key, weight in expected.items()
    )
    assert report.repeated == len(rows) - len(expected)


def test_an_event_that_does_not_repeat_keeps_its_stored_weight():
    assert [event.get("weight") for event in read("a,x,play\na,y,play\na,y,play\n", "events")] == [None, 2]


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.tuples(NAMES, st.sampled_from(["", "hi", "bye"])), min_size=1, max_size=20), st.randoms())
def test_messages_of_one_day_keep_their_keys_in_any_order(rows, random):
    def messages():
        content = "sender,text,recipient,date\n" + "".join(f"{','.join(row)},z,2024-01-31\n" for row in rows)
        return {(one["sender"], one["serial"]): one["text"] for one in in_small_parts(content, "messages")[0]}

    first = messages()
    assert sorted((sender, said) for (sender, _), said in first.items()) == sorted(rows)
    random.shuffle(rows)
    assert messages() == first


def test_messages_whose_digests_collide_are_all_kept(monkeypatch):
    monkeypatch.setattr(repeats, "_DIGESTS", 2)

    assert (
        len(set(column("serial", "sender,recipient,text\n" + "".join(f"a,b,t{n}\n" for n in range(9)), "messages")))
        == 9
    )


def test_only_the_first_message_at_a_precise_time_has_the_key_that_json_gives_it():
    rows = "a,b,2024-01-31 08:00:01,one\na,b,2024-01-31 08:00:01,two\na,b,2024-02-01,three\n"

    assert [serial == 0 for serial in column("serial", "from,to,at,text\n" + rows, "messages")] == [True, False, False]


def test_a_stated_serial_is_kept():
    assert column("serial", "sender,recipient,text,serial\na,b,x,7\na,b,y,0\n", "messages") == [7, 0]


@pytest.mark.usefixtures("small_blocks")
def test_an_empty_cell_does_not_wipe_an_earlier_rows_value():
    filler = "".join(f"other-{n},,,,\n" for n in range(20))
    content = f"id,title,tags,listed,author\nring,Ring,a|b,false,u1\n{filler}ring,,,,\nring,Gold ring,,,\n"

    assert read(content, "items")[-1] == {
        "id": "ring",
        "title": "Gold ring",
        "categories": ["a", "b"],
        "author": "u1",
        "listed": False,
    }


def test_the_latest_rating_wins_and_then_the_last_line():
    rows = "a,x,1,2024-02-01\na,x,2,2024-01-01\na,x,3,\na,y,4,\na,y,5,\n"

    assert column("value", "user,item,value,at\n" + rows) == [1, 5]


def test_a_friendship_repeats_from_either_end():
    _, report = read_with_report("a,b,friend\nb,a,friend\na,b,follow\nb,a,follow\n", "edges")

    assert (report.rows, report.repeated) == (4, 1)


@pytest.mark.usefixtures("small_blocks")
def test_json_keeps_what_a_record_leaves_out_and_clears_what_it_makes_null():
    lines = ['{"id":1,"name":"A","bio":"x"}', *['{"id":3}'] * 30, '{"id":2,"hidden":1}', '{"id":1,"bio":null}']

    records = read("\n".join(lines), "users")

    assert sorted(records, key=lambda user: user["id"]) == [
        {"id": "1", "name": "A", "bio": ""},
        {"id": "2"},
        {"id": "3"},
    ]


@pytest.mark.usefixtures("small_blocks")
def test_a_json_key_may_first_appear_far_down_the_file():
    play = '{"user":"a","item":"x","kind":"play"%s}\n'
    decision = '{"user":"a","verdict":"ok"%s}\n'

    assert column("weight", play % "" * 9 + play % ',"at":null,"weight":3', "events") == [12]
    assert column("note", decision % "" * 9 + decision % ',"note":"x"', "decisions") == [""] * 9 + ["x"]


def test_a_decision_inherits_nothing_from_an_earlier_row():
    assert column("note", "user,verdict,note\na,spam,adverts\na,ok,\n", "decisions") == ["adverts", ""]
