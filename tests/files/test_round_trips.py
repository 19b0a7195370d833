"""Properties: what is written is read back, and no input does worse than get a refusal."""

import contextlib
import csv
import io
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.data.fields import Type
from app.data.kinds import COMMENTS, KINDS
from app.data.values import EARLIEST, LATEST, format_time, parse_time
from app.errors import InvalidInput
from app.files import text
from app.files.batches import as_frame
from app.files.cells import Dialect
from app.files.choices import SEPARATORS
from app.files.labels import parse_labels
from app.files.writing import write_header, write_records, write_rows
from tests.files.samples import as_records, column, read

AWKWARD = [*"\"',;|\\ #%=+-@{}[]<>é😀1a", "\\N", "NULL", "# ", "user", "id", "\ufeff", "\u2028"]
IDS = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=4).map("".join)
TEXTS = st.lists(st.sampled_from([*AWKWARD, "\n", "\r", "\t", "\x85"]), max_size=6).map("".join)
TIMES = st.integers(int(EARLIEST), int(LATEST)).map(float) | st.integers(0, 4 * 10**15).map(lambda us: us / 1e6)
NOISE = [*AWKWARD, *"\n\n\n\r\t\t,,:.\0", "item", "at", "4,5", "1.234", "01/02/2024", "45322", '{"id":', "sep=", "::"]


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None)


def values_of(field):
    return {
        Type.ID: IDS,
        Type.REFERENCE: IDS if field.required else IDS | st.none(),
        Type.TEXT: TEXTS,
        Type.LABELS: st.lists(IDS, max_size=3),
        Type.NUMBER: st.floats(field.minimum or 0, 1e15) | st.just(1.234),
        Type.TIME: TIMES | st.just(field.default),
        Type.FLAG: st.booleans(),
        Type.CHOICE: st.sampled_from(field.choices or [""]),
    }[field.type]


@pytest.mark.parametrize("format", ["jsonl", "csv"])
@examples(50)
@given(data=st.data(), kind=st.sampled_from(list(KINDS.values())), count=st.integers(1, 4))
def test_an_export_imports_back_unchanged(format, data, kind, count):
    columns = {field.name: [data.draw(values_of(field)) for _ in range(count)] for field in kind.fields}

    records = as_records(kind, columns)

    assert read(write_header(kind, format) + write_records(kind, records, format), kind.name) == records


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_an_export_of_nothing_imports_as_nothing(format):
    assert read(write_header(COMMENTS, format) + write_records(COMMENTS, [], format), "comments") == []


def test_a_csv_export_holds_no_formula():
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "'=1"]
    comments = as_frame(COMMENTS, {"id": [one.strip() for one in texts], "text": texts})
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
    st.sampled_from(["", "id,categories,hidden,at\n", "id\tscore\n", '{"id":"a"}\n', "<posts>"]),
    st.lists(st.sampled_from(NOISE), max_size=25).map("".join),
    st.sampled_from(["items", "answers", "edges", "stackexchange"]),
    st.sampled_from([{}, {"skip_bad": True}, {"columns": "id,at"}, {"header": True}, {"separator": "space"}]),
)
def test_noise_is_read_or_refused(start, noise, kind, options):
    with contextlib.suppress(InvalidInput):
        assert all(record.get("id") or record["source"] for record in read(start + noise, kind, **options))
