"""Parquet, workbooks and JSON arrays."""

import io
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest

from app import limits
from app.errors import InvalidInput, TooLarge
from tests.files.samples import column, read

RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
DATE_STYLE = '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>'


def parquet(**columns):
    pl.DataFrame(columns).write_parquet(file := io.BytesIO())
    return file.getvalue()


def workbook(**sheets):
    """The least .xlsx file that holds these rows. A tuple is a day number that is formatted as a time."""

    def cell(value):
        if isinstance(value, str):
            return (
                f'<c t="e"><v>{value}</v></c>' if value == "#N/A" else f'<c t="inlineStr"><is><t>{value}</t></is></c>'
            )
        return f'<c s="1"><v>{value[0]}</v></c>' if isinstance(value, tuple) else f"<c><v>{value}</v></c>"

    def relations(type_name, targets):
        parts = (f'<Relationship Id="{one}" Type="{RELATIONS}/{type_name}" Target="{path}"/>' for one, path in targets)
        return f"<Relationships>{''.join(parts)}</Relationships>"

    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
        archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{RELATIONS}"><sheets>{listed}</sheets></workbook>')
        archive.writestr("xl/styles.xml", DATE_STYLE)
        archive.writestr("_rels/.rels", relations("officeDocument", [("book", "xl/workbook.xml")]))
        paths = [(name, f"worksheets/{name}.xml") for name in sheets]
        archive.writestr("xl/_rels/workbook.xml.rels", relations("worksheet", paths))
        for (_, path), rows in zip(paths, sheets.values(), strict=True):
            cells = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            archive.writestr(f"xl/{path}", f"<worksheet><sheetData>{cells}</sheetData></worksheet>")
    return file.getvalue()


def test_parquet_is_read_by_its_types():
    content = parquet(
        product_id=[7, 8],
        owner=[3.0, None],
        genres=[["a|b"], None],
        created=pl.Series([datetime(2024, 1, 31, 8, tzinfo=UTC), None]).dt.convert_time_zone("Asia/Tokyo"),
        expires=[date(2030, 1, 1), None],
        embedding=pl.Series([[0.5, 1], [2, 3]], dtype=pl.Array(pl.Float32, 2)),
        price=[Decimal("1.234"), None],
        zip=pl.Series(["123", "456"], dtype=pl.Categorical),
    )

    first, second = read(content, "items", attributes="*")

    assert first == {
        "id": "7",
        "categories": ["a|b"],
        "author": "3",
        "expires": "2030-01-01T00:00:00Z",
        "at": "2024-01-31T08:00:00Z",
        "attributes": {"price": 1.234, "zip": "123"},
        "vector": [0.5, 1],
    }
    assert (second["author"], second["categories"], second["at"]) == (None, [], None)


@pytest.mark.parametrize("ids", [[1.5, 2.0], [2.0**60, 2.0], [b"a", b"b"], [[1], [2]]])
def test_parquet_ids_are_text_or_exact_integers(ids):
    with pytest.raises(InvalidInput, match="Row 1 has a value of the wrong type for `id`"):
        read(parquet(id=ids), "users")


def test_a_sheet_is_read_like_text_below_its_title():
    rows = [
        ["Ratings, as exported"],
        [],
        ["User ID", "Movie", "Stars", "Date", "Time"],
        [7, "007", 4.125, (45322,), (0.5,)],
        [],
        [8, "C:\\new", "3", (45323,), (0.25,)],
    ]

    assert read(workbook(Empty=[], Ratings=rows)) == [
        {"user": "7", "item": "007", "value": 4.125, "at": "2024-01-31T12:00:00Z"},
        {"user": "8", "item": "C:\\new", "value": 3, "at": "2024-02-01T06:00:00Z"},
    ]


def test_a_bad_cell_is_named_by_its_row_in_the_sheet():
    with pytest.raises(InvalidInput, match="Row 4 has no `id`"):
        read(workbook(Items=[[], ["id", "title"], [1, "two\nlines"], ["#N/A", "x"]]), "items")


def test_an_id_that_excel_has_rounded_is_a_bad_row():
    assert column("id", workbook(Users=[["id"], ["123456789012345678"]]), "users") == ["123456789012345678"]
    with pytest.raises(InvalidInput, match=r"Row 2 .*has lost digits"):
        read(workbook(Users=[["id"], [123456789012345678]]), "users")


def test_one_of_several_sheets_must_be_named():
    content = workbook(Old=[["id"], ["a"]], New=[["id"], ["b"]])
    for options in ({}, {"sheet": "Other"}):
        with pytest.raises(InvalidInput, match=r"sheets are Old, New.*sheet=Old"):
            read(content, "users", **options)
    assert column("id", content, "users", sheet="new") == ["b"]


def test_formats_that_are_read_whole_have_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 100)
    monkeypatch.setattr(limits, "JSON_ARRAY_BYTES", 10)
    for content in (workbook(Users=[["id"]]), '[{"id": "ana"}]'):
        with pytest.raises(TooLarge, match="may hold"):
            read(content, "users")
