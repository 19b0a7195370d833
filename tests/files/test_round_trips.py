"""Properties: what is written is read back, and no input does worse than get a refusal."""

import contextlib
import csv
import io
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.data.fields import MAX_INTEGER, Type
from app.data.kinds import COMMENTS, EDGES, ITEMS, KINDS
from app.data.values import EARLIEST, LATEST, format_time, parse_time
from app.errors import InvalidInput
from app.files import text
from app.files.batches import as_frame
from app.files.cells import Dialect
from app.files.choices import SEPARATORS
from app.files.labels import parse_labels
from app.files.writing import write_header, write_parquet, write_records, write_rows
from tests.files.samples import as_records, column, read

AWKWARD = [*"\"',;|\\ #%=+-@{}[]<>é😀1a", "\\N", "NULL", "# ", "user", "id", "\ufeff", "\u2028"]
AWKWARD += ["#N/A", ".0", '="7"', "Jane Austen", "\u00a0"]
IDS = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=4).map("".join)
TEXTS = st.lists(st.sampled_from([*AWKWARD, "\n", "\r", "\t", "\x85"]), max_size=6).map("".join)
TIMES = st.integers(int(EARLIEST), int(LATEST)).map(float) | st.integers(0, 4 * 10**15).map(lambda us: us / 1e6)
OBJECTS = st.fixed_dictionaries(
    {}, optional={"price": st.floats(-1e15, 1e15), "lang": TEXTS, "new": st.booleans(), "sizes": st.lists(TEXTS)}
)
NOISE = [*AWKWARD, *"\n\n\n\r\t\t,,:.\0", "item", "at", "4,5", "1.234", "01/02/2024", "45322", '{"id":', "sep=", "::"]


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None)


def values_of(field):
    return {
        Type.ID: IDS,
        Type.REFERENCE: IDS if field.required else IDS | st.none(),
        Type.TEXT: IDS if field.required else TEXTS,
        Type.LABELS: st.lists(IDS, max_size=3),
        Type.NUMBER: st.floats(field.minimum or 0, 1e15) | st.just(1.234),
        Type.TIME: TIMES | st.just(field.default),
        Type.FLAG: st.booleans(),
        Type.CHOICE: st.sampled_from(field.choices or [""]),
        Type.INTEGER: st.integers(0, MAX_INTEGER),
        Type.JSON: st.lists(OBJECTS, max_size=2) if field.default == [] else OBJECTS,
        Type.ATTRIBUTES: OBJECTS,
        Type.VECTOR: st.none() | st.lists(st.floats(-1e15, 1e15), min_size=2, max_size=2),
    }[field.type]


def export(kind, records, format):
    if format != "parquet":
        return write_header(kind, format) + write_records(kind, records, format)
    write_parquet(kind, [records[:1], records[1:]], file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
@examples(60)
@given(data=st.data(), kind=st.sampled_from([*KINDS.values(), *[ITEMS] * 3]), count=st.integers(1, 4))
def test_an_export_imports_back_unchanged(format, data, kind, count):
    columns = {field.name: [data.draw(values_of(field)) for _ in range(count)] for field in kind.fields}
    distinct = next(name for name in kind.key if not kind[name].choices)
    columns[distinct] = [name + "x" * row for row, name in enumerate(sorted(columns[distinct], key=len))]
    if kind is EDGES:  # A friendship is stored from the lower id to the higher.
        columns["target"] = [
            source + target for source, target in zip(columns["source"], columns["target"], strict=True)
        ]

    records = as_records(kind, columns)

    assert read(export(kind, records, format), kind.name) == records


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_an_export_of_nothing_imports_as_nothing(format):
    assert read(export(COMMENTS, [], format), "comments") == []


def test_an_export_from_before_a_field_was_added_is_still_read_exactly():
    content = '\ufeffid,name,aliases,bio,discoverable,private_ties\r\n"1.0","\'=1","[]","",true,false\r\n'

    assert [(user["id"], user["name"]) for user in read(content, "users")] == [("1.0", "=1")]


def test_a_csv_export_holds_no_formula():
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "'=1"]
    comments = as_frame(COMMENTS, {"id": [f"={n}" for n in range(len(texts))], "text": texts})
    content = write_header(COMMENTS, "csv") + write_rows(COMMENTS, comments, "csv")

    rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))

    assert [row["text"] for row in rows] == ["'" + one for one in texts]
    assert all(row["id"].startswith("'") for row in rows)
    assert column("text", content, "comments") == texts


@examples(40)
@given(TIMES)
def test_times_are_spelled_as_the_json_routes_spell_them(seconds):
    [spelled] = column("at", f"id,at\na,{format_time(seconds)}", "comments")

    assert parse_time(spelled) == parse_time(format_time(seconds))


@examples(100)
@given(st.lists(st.lists(TEXTS, min_size=1, max_size=3), min_size=1, max_size=3), st.sampled_from(list(SEPARATORS)[:3]))
def test_cells_are_cut_as_the_csv_module_wrote_them(rows, separator):
    file, dialect = io.StringIO(), Dialect(separator, "csv")
    csv.writer(file, delimiter=SEPARATORS[separator], quoting=csv.QUOTE_ALL).writerows(rows)

    cut, rest = dialect.split(file.getvalue(), 1)

    assert (cut["cells"].list.eval(dialect.value(pl.element())).to_list(), rest) == (rows, "")


@examples(40)
@given(st.lists(TEXTS, min_size=1, max_size=8), st.integers(12, 40))
def test_the_size_of_a_block_changes_nothing(texts, size):
    content = "id,text\r\n" + "".join('{},"{}"\r\n'.format(n, one.replace('"', '""')) for n, one in enumerate(texts))

    with patch.object(text, "BLOCK_BYTES", size):
        assert column("text", content, "comments") == texts


@examples(100)
@given(st.lists(IDS, min_size=1, max_size=4))
def test_postgres_arrays_come_apart(labels):
    quoted = ['"' + label.replace("\\", "\\\\").replace('"', '\\"') + '"' for label in labels]

    assert parse_labels("{" + ",".join(quoted) + "}") == labels


@examples(150)
@given(
    st.sampled_from(["", "id,categories,hidden,at\n", "id\tscore\n", "id,vector,price\n", '{"id":"a"}\n', "<posts>"]),
    st.lists(st.sampled_from(NOISE), max_size=25).map("".join),
    st.sampled_from(["items", "answers", "edges", "stackexchange"]),
    st.sampled_from(
        [{}, {"skip_bad": True}, {"columns": "id,at"}, {"header": True}, {"separator": "space"}, {"attributes": "*"}]
    ),
)
def test_noise_is_read_or_refused(start, noise, kind, options):
    with contextlib.suppress(InvalidInput):
        assert all(record.get("id") or record["source"] for record in read(start + noise, kind, **options))
