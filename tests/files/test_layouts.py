import bz2
import gzip
import lzma
from functools import partial

import pytest

from app.errors import InvalidInput
from tests.files.samples import column, read, read_with_report

gzipped = partial(gzip.compress, mtime=0)  # With the time in it, a test's id would differ between processes.

CLEAN = "user,item,value\n007,é,4.5\nNA,b,3\n"
RATINGS = [{"user": "007", "item": "é", "value": 4.5}, {"user": "NA", "item": "b", "value": 3}]
SAME_RATINGS = {
    "clean": CLEAN,
    "gzip": gzipped(CLEAN.encode()),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "big-endian UTF-16": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "German Excel": "\ufeffUser ID;Item ID;Rating\r\n007;é;4,5\r\n\r\nNA;b;3\r\n;;\r\n",
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Ratings, as exported,,\n,,\nBy:,somebody,\n" + CLEAN,
    "title without a header": "My ratings\n\n007,é,4.5\nNA,b,3\n",
    "groups above the header": "Who,,What\n" + CLEAN,
    "comments": "# made today\n% by me, for you, now\nuser,item,value\n007,é,4.5\n#later\nNA,b,3\n",
    "header in a comment": "# Ratings\n# item\tuser\tvalue\né\t007\t4.5\nb\tNA\t3\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "code fence and spaces": "```\n007 é 4.5\nNA b 3\n```\n",
    "all quoted": '"user","item","value"\n"007","é","4.5"\n"","",""\n"NA","b","3"\n',
    "quoted decimal comma": 'user,item,value\n007,é,"4,5"\nNA,b,3\n',
    "spaces after commas": 'user, item, value\n007, "é", 4.5\n   \nNA , b, 3\n',
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing commas without a header": "007,é,4.5,\nNA,b,3,\n",
    "other order": "RATING,movie_id,userId\n4.5,é,007\n3,b,NA\n",
    "runs of spaces": "  007   é  4.5 \nNA    b  3\n",
    "spaces and quotes": 'user item value\n007  "é" 4.5 \n NA b 3\n',
    "spaces and a decimal comma": "007 é 4,5\nNA b 3,0\n",
    "double colons": "007::é::4.5\nNA::b::3\n",
    "psql": " user | item | value\n------+------+-------\n 007  | é    |   4.5\n NA   | b    |     3\n(2 rows)\n",
    "two files joined": "user,item,value\n007,é,4.5\n\ufeffuser,item,value\nNA,b,3\n",
    "RecBole": "user_id:token\titem_id:token\trating:float\n007\té\t4.5\nNA\tb\t3\n",
    "JSON array": '[\n {"user": "007", "item": "é",\n "value": 4.5},\n {"user": "NA", "item": "b", "value": 3}\n]',
    "JSON Lines": '// ratings\n{"userId":"007","item":"é","stars":4.5}\n\n{"stars":"3","item":"b","userId":"NA"}',
}


@pytest.mark.parametrize("name", SAME_RATINGS)
def test_the_same_ratings_however_they_were_saved(name):
    assert read(SAME_RATINGS[name]) == RATINGS


def test_another_encoding_is_asked_for_and_not_guessed():
    with pytest.raises(InvalidInput, match=r"Line 2 is not utf-8.*encoding=windows-1252"):
        read(CLEAN.encode("cp1252"))
    assert read(CLEAN.encode("cp1252"), encoding="windows-1252") == RATINGS


@pytest.mark.parametrize("encoding", ["latin-1", "latin_1", "utf-8-sig", "utf_16_le", "cp850", "mac_roman"])
def test_an_encoding_may_have_pythons_name(encoding):
    assert read(CLEAN.encode(encoding), encoding=encoding) == RATINGS


def test_the_report_says_how_the_columns_were_read():
    _, report = read_with_report("userID\tartistID\tweight\tnote\n2\t51\t13\tx\n", "events", set=["kind:play"])

    assert report.columns == {"user": "userID", "item": "artistID", "weight": "weight", "kind": "always play"}
    assert report.ignored == ["note"]
    assert report.preview == [{"user": "2", "item": "51", "kind": "play", "weight": 13}]


def test_a_wide_file_without_a_header_needs_columns():
    wide = "1,10,7,99,5,2000-07-12\n"
    with pytest.raises(InvalidInput, match=r"6 columns and no header.*columns="):
        read(wide)
    assert read(wide, columns="user,item,_,_,value,at") == [
        {"user": "1", "item": "10", "value": 5, "at": "2000-07-12T00:00:00Z"}
    ]


def test_columns_overrides_a_header_by_position_or_by_name():
    content = "who,what,how much\n007,é,4.5\nNA,b,3\n"

    assert read(content, columns="user,item,value") == RATINGS
    assert read(content, columns="who:user,what:item,How Much:value") == RATINGS


def test_a_friend_column_implies_friendships_unless_set_says_otherwise():
    assert column("kind", "userID\tfriendID\n2\t275\n", "edges") == ["friend"]
    assert column("kind", "userID\tfriendID\n2\t275\n", "edges", set=["kind:trust"]) == ["trust"]


def test_ids_that_resemble_a_header_or_a_comment_are_records():
    assert column("source", "user1,user2\nuser2,user3\n", "edges", set=["kind:follow"]) == ["user1", "user2"]
    assert column("user", "ana,club\nben,club\n", "memberships") == ["ana", "ben"]
    assert column("user", "#jazz,a,1\n%20,b,2\n") == ["#jazz", "%20"]


def test_a_header_is_found_above_ids_that_resemble_it():
    assert column("user", "user,community\nuser1,community1\n", "memberships") == ["user1"]


@pytest.mark.parametrize("content", ["", "\n", "user,item,value\n"])
def test_a_file_may_hold_no_records(content):
    assert read(content) == []


def test_set_may_give_several_fields():
    assert read("a,b\n", "events", set=["kind:seen, liked,weight:2"]) == [
        {"user": "a", "item": "b", "kind": "seen, liked", "weight": 2}
    ]


def test_set_drops_the_spaces_around_a_value():
    assert read("a,b\n", "events", set=["kind: play , Weight: 2"]) == [
        {"user": "a", "item": "b", "kind": "play", "weight": 2}
    ]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("Account address,Hide notifications\nben,true\ncy,false\n", "target,_"),
        ("Handle of theirs,Languages\nben,en\ncy,fr\n", "Handle of theirs:target"),
        ("V1,V2\nben,17\ncy,18\n", "target,_"),
        ("Who,Mail\nben,b@a.example\ncy,c@a.example\n", "target,_"),
    ],
)
def test_a_header_with_names_of_its_own_is_no_record(content, columns):
    assert column("target", content, "edges", columns=columns, set=["source:ana,kind:mute"]) == ["ben", "cy"]


@pytest.mark.parametrize(
    "content", ["left,right\nu1,u2\nu2,u3\n", "follower_handle,followed_handle\nana,ben\nben,cy\n"]
)
def test_a_row_that_may_be_a_header_is_asked_about(content):
    options = {"columns": "source,target", "set": ["kind:follow"]}
    with pytest.raises(InvalidInput, match="Line 1 could be a header"):
        read(content, "edges", **options)
    assert [len(read(content, "edges", header=header, **options)) for header in (True, False)] == [2, 3]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("title", ['The "Best" Soups', '"Quoted"; whole', 'Single 12"'])
@pytest.mark.parametrize("rows_above", [0, 20])
def test_a_backslash_may_escape_a_quote(title, rows_above):
    rows = [*((n, "Plain") for n in range(rows_above)), ("x", title.replace('"', r"\"")), ("y", "Plain")]
    content = '"ISBN";"Book-Title";"Publisher"\n' + "".join(f'"{n}";"{text}";"Pier"\n' for n, text in rows)

    assert column("title", content, "items")[-2:] == [title, "Plain"]


def test_a_backslash_before_a_closing_quote_is_kept():
    assert column("title", 'id,title,url\n"1","C:\\","x"\n"2","a\\""b","y"\n', "items") == ["C:\\", 'a\\"b']


def test_one_column_is_not_split_at_spaces():
    assert column("id", "id\nAna Lee\nBen Fox\n", "users") == ["Ana Lee", "Ben Fox"]


def test_stray_quotes_are_kept():
    titles = ['"Odd Bob" Smith', '"Heroes', 'The "K"', "plain", '12" single']
    content = "id\ttitle\turl\n" + "".join(f"{n}\t{title}\tx\n" for n, title in enumerate(titles))

    assert column("title", content, "items") == titles


def test_two_stray_quotes_do_not_swallow_the_rows_between_them():
    content = 'id\ttitle\n1\t"Heroes\n2\tplain\n3\tSingle 12"\n'
    with pytest.raises(InvalidInput, match=r"Line 2 opens a quote.*quoting=none"):
        read(content, "items")
    assert column("title", content, "items", quoting="none") == ['"Heroes', "plain", 'Single 12"']


@pytest.mark.usefixtures("small_blocks")
def test_line_breaks_in_cells_cross_blocks_and_count_as_lines():
    text = 'a "b",\r\n\n# c\n' * 30
    content = 'id,text\n1,x\n2,"' + text.replace('"', '""') + '"\n3,y\n'

    assert column("text", content, "comments") == ["x", text, "y"]
    with pytest.raises(InvalidInput, match="Line 95 has no `id`"):
        read(content + ",z\n", "comments")


def test_postgres_copy_text():
    rows = 'a\t"two"\\nlines \\\\ \\t\t{x,"y, z"}\tt\t2024-01-31 10:00:00+02\nb\t\\N\t{}\tf\t\\N\n'
    dump = f"--\nSET x = 1;\nCOPY public.items (id, title, categories, hidden, at) FROM stdin;\n{rows}\\.\n"
    expected = [
        {
            "id": "a",
            "title": '"two"\nlines \\ \t',
            "categories": ["x", "y, z"],
            "hidden": True,
            "at": "2024-01-31T08:00:00Z",
        },
        {"id": "b", "title": "", "categories": [], "hidden": False, "at": None},
    ]

    assert read(rows, "items", columns="id,title,categories,hidden,at") == expected
    assert read(dump + "\n--\n-- PostgreSQL database dump complete\n--\n", "items") == expected


def test_backslashes_are_escapes_only_if_the_file_or_the_caller_says_so():
    content = "id\ttitle\n1\tC:\\new\n"
    with pytest.raises(InvalidInput, match=r"Line 2 has \\n.*quoting=postgres"):
        read(content, "items")
    assert column("title", content, "items", quoting="postgres") == ["C:\new"]
    assert column("title", content + "2\tC:\\Users\n", "items") == ["C:\\new", "C:\\Users"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("COPY a (user, item, value) FROM stdin;\n\\.\nCOPY b (x) FROM stdin;\n", {}, "several tables"),
        ("a,b,1," * 700, {}, "more than 2,000 columns"),
        ("# nothing\n", {}, "no rows"),
        (b"PK\x03\x04...", {}, "Excel workbook"),
        (gzipped(CLEAN.encode())[:-9], {}, "cut short"),
        (bz2.compress(CLEAN.encode()), {}, "bzip2 archive"),
        (lzma.compress(CLEAN.encode()), {}, "xz archive"),
        (gzipped(bytes(257) + b"ustar\0"), {}, "tar archive"),
        (b"PAR1\x15...", {}, "Parquet file is damaged"),
        ('[{"user": "a"},\n', {}, "Line 2 is not valid JSON"),
        ('[{"user":"a","item":"b","value":1}, 5]', {}, "Record 2 is not a JSON object"),
        (CLEAN, {"attributes": "*"}, "Only users, items and communities"),
        (CLEAN, {"encoding": "unicode_escape"}, "is not known"),
        ("<?xml version='1.0'?><posts/>", {}, "stackexchange"),
        ("user,item\na,b\n", {}, "No column holds `value`"),
        ("user,artist_id,track_id,value\na,b,c,1\n", {}, "Both 'artist_id' and 'track_id' could be `item`"),
        (CLEAN + "c,d\n", {}, "Line 4 has 2 cell"),
        (CLEAN + "c,d,4,5\n", {}, "Line 4 has 4 cell"),
        (CLEAN, {"columns": "user,item"}, "names 2 columns, but the file has 3"),
        (CLEAN, {"columns": "user,user,value"}, "`user` twice"),
        (CLEAN, {"columns": "user,film,value"}, "fields of ratings are user, item, value, at"),
        (CLEAN, {"set": ["value:1"]}, "the file has that column"),
        (CLEAN, {"set": ["at"]}, "a field and its value"),
        (CLEAN, {"encoding": "zlib"}, "is not known"),
        ('{"user":"a","item":"b","value":1}\n{"user":', {}, "Line 2 is not one whole JSON object"),
        ('{"user":1.5,"item":"b","value":1}', {}, "wrong type for `user`"),
        ('{"user":"\\ud800","item":"b","value":1}', {}, "Line 1"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_cannot_be_read_gets_the_cause(content, options, message):
    with pytest.raises(InvalidInput, match=message):
        read(content, **options)
