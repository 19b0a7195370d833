"""Files whose rows are valid, but would be stored as something that they are not."""

import pytest

from app.errors import InvalidInput
from app.files.report import FileRefused
from tests.files.samples import column, read, read_with_report


def items(*cells, **options):
    return column("item", "user;item;value\n" + "".join(f"u{n};{cell};5\n" for n, cell in enumerate(cells)), **options)


def ratings(values, **options):
    return read_with_report("".join(f"u,i{n},{value}\n" for n, value in enumerate(values)), **options)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (['="0123"', '"=""0456"""', "\u00a0x\u200b"], ["0123", "0456", "x"]),
        (["1.0", "20.00", "3,0", "4"], ["1", "20", "3", "4"]),
        (["2.0", *"abcdefghijk"], ["2.0", *"abcdefghijk"]),
        (["007", "1e5", "NA", "nan", "#1"], ["007", "1e5", "NA", "nan", "#1"]),
    ],
)
def test_ids_are_repaired_where_that_is_clear(cells, expected):
    assert items(*cells) == expected


def test_whole_floats_among_other_ids_are_asked_about():
    with pytest.raises(InvalidInput, match=r"'1\.0' among others.*ids=tidy.*ids=exact"):
        items("1.0", "1.1")
    assert (items("1.0", "1.1", ids="exact"), items("1.0", "1.1", ids="tidy")) == (["1.0", "1.1"], ["1", "1.1"])


@pytest.mark.parametrize(
    "cell", ["#N/A", "#REF!", "9.78044E+12", "1e+05", "12345678901234568.0", "NULL", "NaN", "Total"]
)
def test_an_id_that_was_lost_is_a_bad_row(cell):
    with pytest.raises(InvalidInput, match=r"Line 3 has `item`.*ids=exact"):
        items("1", cell)
    assert items(cell, ids="exact") == [cell]


def test_null_for_an_optional_id_is_none_but_a_tag_is_a_word():
    assert column("author", "id,author\nc1,NULL\n", "comments") == [None]
    assert column("tag", "a,b,2.0\na,b,null\n", "tags") == ["2.0", "null"]


def test_a_spreadsheet_with_kiths_names_is_not_taken_for_an_export():
    assert column("user", '\ufeffuser,item,value\r\n"=""007""",1.0,5\r\n') == ["007"]


def test_ids_in_json_are_never_tidied():
    assert column("id", '{"id":"1.0"}\n{"id":"#N/A"}\n{"id":" =\\"7\\""}', "users") == ["1.0", "#N/A", ' ="7"']


@pytest.mark.parametrize("kind", ["items", "users"])
@pytest.mark.parametrize(
    ("content", "suggested"),
    [
        ("userId,movieId,rating,timestamp\n1,2,4,964982703\n", "ratings"),
        ("userId,movieId,tag\n1,2,funny\n", "tags"),
        ("user_id,item_id,timestamp\n1,2,964982703\n1,2,964982799\n", "events"),
    ],
)
def test_a_file_of_links_is_not_taken_for_users_or_items(kind, content, suggested):
    with pytest.raises(FileRefused, match=f"file of {suggested}.*columns=") as refusal:
        read(content, kind)
    assert refusal.value.suggested_kind == suggested


def test_items_that_have_an_owner_are_items():
    assert column("author", "post_id,user_id,created_at\n1,7,2024-01-31\n2,7,2024-01-31\n", "items") == ["7", "7"]
    assert column("id", "post_id,user_id,score\n1,7,12\n", "items", columns="post_id:id") == ["1"]


def test_a_kind_that_fits_better_is_suggested():
    with pytest.raises(FileRefused, match="looks like a file of items"):
        read("movieId,title,genres\n1,Up,Comedy\n", "ratings")
    assert read_with_report("id,title,genres\n1,Up,Comedy\n", "users")[1].suggested_kind == "items"
    assert read_with_report("user,item,rating\n1,2,3\n")[1].suggested_kind is None


@pytest.mark.parametrize("time", ["1700000000", "1700000000123", "2024-01-31 08:00", "31.01.2024", "14 Nov 2023"])
def test_events_do_not_lose_a_time_column_with_an_unknown_name(time):
    content = f"user,item,kind,wann,price\na,b,buy,{time},12.50\n"
    with pytest.raises(InvalidInput, match=r"columns=wann:at.*columns=wann:_"):
        read(content, "events")
    assert column("at", content, "events", columns="wann:at") != [None]
    assert "at" not in read(content, "events", columns="wann:_")[0]


def test_zeros_that_stand_out_are_asked_about():
    values = [0] * 12 + [1, 3, 4, 4, 5, 5]
    with pytest.raises(InvalidInput, match=r"12 of the 18 ratings are 0.*zeros=unrated.*zeros=lowest"):
        ratings(values)

    records, report = ratings(values, zeros="unrated")

    assert (len(records), report.rows, report.unrated, report.rating_range) == (6, 6, 12, (1, 5))
    assert len(ratings(values, zeros="lowest")[0]) == 18


@pytest.mark.parametrize("values", [[0, 1, 1, 2, 3, 4, 5, 5], [0, 0, 0, 1], [-5, 0, 0, 0, 5], list(range(101))])
def test_a_zero_that_belongs_to_the_scale_is_a_rating(values):
    assert len(ratings(values)[0]) == len(values)


@pytest.mark.parametrize("name", ["Jane Austen", '"Austen, Jane"', "Homer", "村上春樹"])
def test_a_writers_name_does_not_become_an_account(name):
    content = f"isbn,Author\n1,{name}\n"
    with pytest.raises(InvalidInput, match=r"columns=Author:creators.*columns=Author:author"):
        read(content, "items")
    assert column("author", content, "items", columns="Author:author") == [name.strip('"')]


@pytest.mark.parametrize("header", ["authors", "Book-Author", "Writer"])
def test_a_column_of_credits_goes_to_creators(header):
    assert read(f"id,{header}\n1,Jane Austen\n", "items") == [{"id": "1", "creators": ["Jane Austen"]}]
