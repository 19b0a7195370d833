import gzip

import pytest

from app import limits
from app.errors import InvalidInput, TooLarge
from app.files.report import FileRefused
from tests.files.samples import column, read, read_with_report


def weights(*cells, **options):
    rows = "".join(f"u;{n};play;{cell}\n" for n, cell in enumerate(cells))
    return column("weight", "user;item;kind;weight\n" + rows, "events", **options)


def times(*cells, **options):
    rows = "".join(f"u;{n};{cell}\n" for n, cell in enumerate(cells))
    return column("at", "user;community;at\n" + rows, "memberships", **options)


def labels(*cells, **options):
    rows = "".join(f"{n}\t{cell}\n" for n, cell in enumerate(cells))
    return column("categories", "id\tgenres\n" + rows, "items", **options)


@pytest.mark.parametrize(
    "cell", ["1234.5", "1234,5", "1,234.5", "1.234,5", "1\u00a0234,5", "1'234.5", "1.2345E+03", "１２３４.５"]
)
def test_numbers(cell):
    assert weights(cell, "", "NULL") == [1234.5, 1, 1]


@pytest.mark.parametrize(("cell", "point", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)])
def test_an_unclear_number_is_settled_by_an_option_or_by_another_number(cell, point, comma):
    with pytest.raises(InvalidInput, match=f"Line 3: '{cell}'.*decimal=point or decimal=comma"):
        weights("7", cell)
    assert weights(cell, decimal="point")[0] == weights(cell, "0.5")[0] == point
    assert weights(cell, decimal="comma")[0] == weights(cell, "0,5")[0] == comma


def test_a_point_is_decimal_between_commas_and_in_json():
    assert column("value", "a,b,1.234\n") == column("value", '{"user":"a","item":"b","value":1.234}') == [1.234]


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31T20:05:00Z",
        "2024-01-31 20:05",
        "2024-01-31 22:05:00+02",
        "2024-01-31t14:35:00.000-05:30",
        "2024-01-31 20:05:00 UTC",
        "2024/01/31 20:05:00",
        "31/01/2024 20:05",
        "31.01.2024 20:05",
        "1/31/24 8:05 PM",
        "31-Jan-24 20:05",
        "January 31st, 2024 8:05pm",
        "Wed, 31 Jan 2024 21:05:00 +0100",
        "1706731500",
        "1706731500000",
        "1706731500000000",
        "1706731500000000000",
        "2024-01-31 20:05:00 +0000 UTC",
        "2024-01-31 21:05:00.000000000 +0100 CET m=+0.000012",
        "2024-01-31 17:05:00 -0300 -03",
        "2024-01-31T21:05:00+01:00[Europe/Paris]",
        "Wed Jan 31 12:05:00 -0800 2024",
        "Wed Jan 31 20:05:00 2024",
        "Wed Jan 31 2024 21:05:00 GMT+0100 (Central European Standard Time)",
        "31/Jan/2024:20:05:00 +0000",
    ],
)
def test_times(cell):
    assert times(cell, "", "-infinity", "1999-12-31") == ["2024-01-31T20:05:00Z", None, None, "1999-12-31T00:00:00Z"]


@pytest.mark.parametrize("cell", ["0001-01-01 00:00:00 +0000 UTC", "0001-01-01T00:00:00Z", "0000-00-00 00:00:00"])
def test_a_zero_time_is_no_time(cell):
    assert times(cell) == [None]


def test_a_time_spread_over_columns():
    assert column("at", "user,community,day,month,year\nu,c,1,4,2009\n", "memberships") == ["2009-04-01T00:00:00Z"]
    assert column("at", "user,community,date,time\nu,c,2009-04-01,10:30\n", "memberships") == ["2009-04-01T10:30:00Z"]


@pytest.mark.parametrize(
    ("cell", "way", "day"),
    [
        ("01/02/2024", "day-first", "2024-02-01"),
        ("01/02/2024", "month-first", "2024-01-02"),
        ("24/01/31", "day-first", "2031-01-24"),
        ("45322", "serial", "2024-01-31"),
        ("45322", "unix", "1970-01-01"),
        ("20240131", "compact", "2024-01-31"),
    ],
)
def test_an_unclear_date_needs_an_option(cell, way, day):
    with pytest.raises(InvalidInput, match=f"Line 2: '{cell}'.*dates={way}"):
        times(cell)
    assert times(cell, dates=way)[0].startswith(day)


def test_small_counters_are_unix_times():
    assert times("0", "61") == ["1970-01-01T00:00:00Z", "1970-01-01T00:01:01Z"]


@pytest.mark.usefixtures("small_blocks")
def test_a_date_far_down_the_file_settles_those_above_it():
    assert times(*["01/02/2024"] * 20, "01/13/2024") == ["2024-01-02T00:00:00Z"] * 20 + ["2024-01-13T00:00:00Z"]


def test_a_file_keeps_to_one_date_order():
    with pytest.raises(InvalidInput, match=r"Line 3.*dates=day-first"):
        times("13/01/2024", "01/13/2024")


@pytest.mark.parametrize("cell", ["a|b c", "|a|b c|", '{a,"b c"}', '["a", "b c"]', "['a', 'b c']", "<a><b c>"])
def test_labels(cell):
    assert labels(cell, "", "{}", "one") == [["a", "b c"], [], [], ["one"]]


def test_a_comma_parts_labels_only_if_the_caller_says_so():
    with pytest.raises(InvalidInput, match="label_separator=comma"):
        labels("rock, pop")
    assert labels("rock, pop", label_separator="comma") == [["rock", "pop"]]
    assert labels("food, drink", "a|b") == [["food, drink"], ["a", "b"]]


def test_flags_and_their_defaults():
    assert column("listed", "id,listed\na,TRUE\nb,f\nc,\nd,No\n", "items") == [True, False, True, False]


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("ratings", "a,b,1\n,b,1", "Line 2 has no `user`"),
        ("ratings", "a,b,1\na,b,n/a", "Line 2 has no `value`"),
        ("ratings", "a,b,1\na,b,NaN", "`value` = 'NaN', which is not a number"),
        ("ratings", "a,b,1\na,b,#DIV/0!", "not a number"),
        ("ratings", "a,b,1e16", "not between"),
        ("ratings", "a,b,inf", "not between"),
        ("ratings", "a,b\x1b[0m,1", "control character"),
        ("ratings", f"a,{'b' * 513},1", "longer than 512"),
        ("ratings", "user,item,value,at\na,b,1,2024-02-30", "not a time"),
        ("ratings", "user,item,value,at\na,b,1,2024-02-03 10:00 EST", "not a time"),
        ("ratings", "user,item,value,at\na,b,1,1e30", "years 1 and 9999"),
        ("edges", "source,target,kind,weight\na,b,follow,-1", "not between 0"),
        ("edges", "a,b,1", "not one of friend, .*set=kind:friend"),
        ("items", "id,hidden\na,maybe", "neither true nor false"),
        ("items", '{"id":"a","categories":[["x"]]}', "not a list"),
        ("items", '{"id":"a","categories":[""]}', "label that is empty"),
        ("items", "id,categories\na," + "|".join(map(str, range(1001))), "more than 1,000"),
        ("items", 'id,vector\na,"[1,2]"\nb,[3]', "Line 3 has a `vector` of 1 numbers, and the other items' have 2"),
        ("items", 'id,vector\na,"[1,NaN]"', "not a list of numbers"),
        ("items", '{"id":"a","vector":[]}', "does not have 1 to 4,096"),
        ("items", '{"id":"a","attributes":{"size":{"secret":1}}}', "`size` should be a number"),
        ("items", "id,attributes\na,secret", "not a JSON object"),
        ("messages", "sender,recipient,serial\na,b,-1", "not a whole number"),
        ("scenarios", '{"id":"a","route":"feed","arms":[1]}', "not a JSON array of objects"),
        ("event_kinds", "id,public\nview,maybe", "neither true nor false"),
        ("comments", "id,text\na,secret\0", "NUL"),
        ("comments", "id,text\na," + "secret" * 9000, "longer than 50,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_value_is_named_with_its_line_but_no_text_is_quoted(kind, content, message):
    with pytest.raises(InvalidInput, match=message) as refusal:
        read(content, kind)
    assert "secret" not in str(refusal.value)


def test_a_refusal_names_several_bad_rows():
    with pytest.raises(FileRefused, match=r"Line 2 .*Line 6 .*At least 3 more") as refusal:
        read("a,b,1\n" + "a,c,x\n" * 8)
    assert len(refusal.value.problems) == 8


def test_skip_bad_counts_the_bad_rows_and_keeps_the_rest():
    records, report = read_with_report("a,b,1\n" + "a,c,x\n" * 30 + "a,d\na,e,2\n", skip_bad=True)

    assert [record["item"] for record in records] == ["b", "e"]
    assert (report.rows, report.rejected, len(report.problems)) == (2, 31, 20)


@pytest.mark.parametrize("end", ["", "\n"])
def test_a_line_past_the_limit_is_refused(end):
    with pytest.raises(TooLarge, match="Line 2 is longer"):
        read("a,b,1\n" + "x" * (limits.LINE_BYTES + 1) + end, skip_bad=True)


@pytest.mark.usefixtures("small_blocks")
def test_the_size_limit_counts_unpacked_bytes(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 500)
    with pytest.raises(TooLarge, match="unpacked"):
        read(gzip.compress(b"a,b,1\n" * 10_000))
