import pytest

from app.errors import InvalidInput
from app.files.attributes import StoredTypes
from tests.files.samples import column, read, read_with_report

SHOP = """\
Handle,Title,Body (HTML),Vendor,Type,Tags,Published,Option1 Value,Variant SKU,Variant Price,Image Src
reed-ring,Reed Ring,<p>Thin &amp; light</p>,Elm Co,Ring,"Gold, Thin",false,S,1001,19.50,a.jpg
reed-ring,,,,,,,M,1002,19.50,
reed-ring,,,,,,,,,,b.jpg
elm-pin,Elm Pin,,Elm Co,Pin,Silver,true,,1003,8.00,
"""


def values(*cells, attributes="*", **options):
    rows = "".join(f"{n};{cell}\n" for n, cell in enumerate(cells))
    return [one.get("x") for one in column("attributes", "id;X\n" + rows, "items", attributes=attributes, **options)]


def test_a_shops_export_gives_one_item_for_each_product():
    records, report = read_with_report(
        SHOP, "items", attributes="vendor,price,sizes:list", columns="Option1 Value:sizes"
    )

    assert records[0] == {
        "id": "reed-ring",
        "title": "Reed Ring",
        "description": "Thin & light",
        "categories": ["Gold", "Thin"],
        "listed": False,
        "type": "Ring",
        "attributes": {"vendor": "Elm Co", "price": 19.5, "sizes": ["S", "M"]},
    }
    assert report.preview == records
    assert (len(records), report.repeated, report.ignored) == (2, 2, ["Variant SKU", "Image Src"])


def test_a_star_keeps_every_other_column_under_a_name_that_a_filter_can_use():
    _, report = read_with_report(SHOP, "items", attributes="*", columns="Image Src:_")

    assert report.attributes == {
        "vendor": "text",
        "option1_value": "text",
        "variant_sku": "text",
        "variant_price": "number",
    }


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["12", "0,5", "", "N/A"], [12, 0.5, None, None]),
        (["$19.99", "$1,200.00"], [19.99, 1200]),
        (["TRUE", "false", ""], [True, False, None]),
        (["no", "no"], ["no", "no"]),
        (["s|m", "xl", '["a", "b"]'], [["s", "m"], ["xl"], ["a", "b"]]),
        (["Tea | Shop", "NA"], ["Tea | Shop", "NA"]),
        (["01234", "90210", '="00501"'], ["01234", "90210", "00501"]),
        (["2024-01-31"], ["2024-01-31"]),
        (["", ""], [None, None]),
    ],
)
def test_a_columns_type_follows_its_cells(cells, expected):
    assert values(*cells) == expected


@pytest.mark.parametrize("cells", [("10", "20", "call us"), ("$10", "$20", "€30")])
def test_a_stray_value_does_not_turn_numbers_into_text(cells):
    with pytest.raises(InvalidInput, match=r"is not a number.*attributes=x:text"):
        values(*cells)
    assert values(*cells, attributes="x:text") == list(cells)


def test_a_stored_type_is_kept_to():
    stored = StoredTypes({"x": "flag"})

    assert values("1", "0", stored=stored) == [True, False]
    with pytest.raises(InvalidInput, match="first written as a flag"):
        values("1", attributes="x:number", stored=stored)
    with pytest.raises(InvalidInput, match="Line 1 has `x` as a text"):
        read('{"id":"a","attributes":{"x":"1"}}', "items", stored=stored)


def test_json_keys_keep_their_own_types_and_merge_key_by_key():
    lines = ['{"id":"a","zip":"123","inStock":true,"attributes":{"n":1,"m":2}}', '{"id":"a","attributes":{"m":null}}']

    assert column("attributes", "\n".join(lines), "items", attributes="*") == [
        {"n": 1, "m": None, "zip": "123", "inStock": True}
    ]


def test_columns_without_a_header_can_be_attributes():
    assert column("attributes", "a,3\nb,4\n", "users", columns="id,age", attributes="age") == [{"age": 3}, {"age": 4}]


@pytest.mark.parametrize(
    ("content", "attributes", "message"),
    [
        ("id,price\na,1\n", "cost", "no such column: id, price"),
        ("id,price\na,1\n", "price:float", "a type is one of"),
        ("id,title\na,1\n", "title", "`title` is a field of items"),
        ("id,Unit Price,unit_price\na,1,2\n", "*", "Both 'Unit Price' and 'unit_price'"),
        ("id,price\na,1e30\n", "*", "`price` = '1e30', which is not between"),
        ("id,notes\na," + "x" * 20_000, "*", "Line 2 has wrong attributes.*16,384 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_an_attribute_gets_the_cause(content, attributes, message):
    with pytest.raises(InvalidInput, match=message):
        read(content, "items", attributes=attributes)


@pytest.mark.parametrize("cell", ['"[0.5, -1]"', '"{0.5,-1}"', "[ 0.5 -1. ]", "0.5|-1"])
def test_vectors(cell):
    assert column("vector", f"id,embedding\na,{cell}\nb,\n", "items") == [[0.5, -1], None]
    with pytest.raises(InvalidInput, match="the other items' have 3"):
        read(f"id,embedding\na,{cell}\n", "items", stored=StoredTypes(vector_length=3))
