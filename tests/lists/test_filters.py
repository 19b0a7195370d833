"""The filter language, against a plain evaluation of each row."""

import operator
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app import limits
from app.errors import InvalidInput
from app.lists.building import Asked, RequestBuilder
from app.lists.filters import masks
from app.lists.parameters import ItemQuery
from app.lists.request import FIRST_PAGE, ITEMS
from tests.worlds import NOW, make_world, write

NUMBERS, WORDS = st.sampled_from([-1, 0, 2, 19.99]), st.sampled_from(["", "de", "en", "it's", "ü#"])
VALUES = {"number": NUMBERS, "text": WORDS, "flag": st.booleans(), "list": st.lists(WORDS, max_size=2)}
NAMES = {"number": ["price", "stock"], "text": ["lang", "origin"], "flag": ["adult"], "list": ["sizes"]}
FULL = {"price": 1, "stock": 1, "lang": "de", "origin": "en", "adult": True, "sizes": ["de"]}
ATTRIBUTES = st.fixed_dictionaries({}, optional={name: VALUES[type_] for type_ in NAMES for name in NAMES[type_]})
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
EQUALITIES = {"==": operator.eq, "!=": operator.ne}
MEMBERSHIPS = {"in": lambda a, b: a in b, "not in": lambda a, b: a not in b}


def constants(values):
    return values.map(lambda value: (repr(value), lambda item, user: value))


def operands(type_):
    """Each is its text, and a function of an item's and a user's attributes."""
    names = st.sampled_from(NAMES[type_])
    own = names.map(lambda name: (name, lambda item, user: item.get(name)))
    return own | constants(VALUES[type_]) | names.map(lambda name: (f"user.{name}", lambda item, user: user.get(name)))


def comparisons(lefts, operators, rights):
    def build(left, name, right):
        def holds(*row):
            values = left[1](*row), right[1](*row)
            return None not in values and operators[name](*values)

        return f"{left[0]} {name} {right[0]}", holds

    return st.builds(build, lefts, st.sampled_from(list(operators)), rights)


def junctions(parts):
    def join(name, combine):
        return st.lists(parts, min_size=2, max_size=3).map(
            lambda some: (
                f" {name} ".join(f"({text})" for text, _ in some),
                lambda *row: combine(f(*row) for _, f in some),
            )
        )

    negated = parts.map(lambda part: (f"not ({part[0]})", lambda *row: not part[1](*row)))
    return join("and", all) | join("or", any) | negated


FILTERS = st.recursive(
    st.one_of(
        *(comparisons(operands(type_), ORDERS | EQUALITIES, operands(type_)) for type_ in ("number", "text")),
        comparisons(operands("flag"), EQUALITIES, operands("flag")),
        comparisons(operands("text"), MEMBERSHIPS, operands("list")),
        comparisons(operands("number"), MEMBERSHIPS, constants(st.lists(NUMBERS, max_size=3))),
        operands("flag"),
    ),
    junctions,
    max_leaves=4,
)


def passing(world, text, builder=None, user="ana"):
    asked = Asked(ItemQuery(), (text,), user)
    request = (builder or RequestBuilder(world)).build(ITEMS, asked, FIRST_PAGE, NOW)
    return world.items.names(request.query.eligible.nonzero()[0])


@pytest.fixture(scope="module")
def shop():
    book = {"type": "book", "categories": ["a", "b"], "creators": ["Le Guin"], "author": "ana", "at": 1.7e9}
    return make_world(
        users=[{"id": "ana", "name": "Ana", "attributes": {"lang": "de", "_ip": "10.0.0.1"}}],
        items=[{"id": "book", **book, "attributes": FULL | {"class": "A", "_cost": 1}}, {"id": "bare"}],
    )


@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.lists(FILTERS, min_size=3, max_size=3), st.lists(ATTRIBUTES, min_size=7, max_size=7))
def test_a_mask_is_what_each_row_gives_before_and_after_writes(filters, drawn):
    viewer, rows = drawn[0], dict(zip("abcde", [FULL, *drawn[1:5]], strict=True))
    users = [{"id": "ana", "attributes": viewer}, {"id": "full", "attributes": FULL}]
    world = make_world(users=users, items=[{"id": name, "attributes": row} for name, row in rows.items()])
    builder = RequestBuilder(world)
    for written in ({}, {"b": drawn[5]}, {"new": drawn[6], "a": {}}):
        for name, row in written.items():
            write(world, "items", {"id": name, "attributes": row})
        rows |= written
        for text, holds in filters:
            assert passing(world, text, builder) == [name for name, row in rows.items() if holds(row, viewer)], text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("'a' in categories and type == 'book' and 'Le Guin' in creators", ["book"]),
        ("'c' not in categories", ["book", "bare"]),
        ("'xl' not in sizes", ["book"]),
        ("type != 'post'", ["book"]),
        ("not type == 'post'", ["book", "bare"]),
        ("not adult", ["bare"]),
        ("adult == true and listed", ["book"]),
        ("author == user.id", ["book"]),
        ("id in ('bare', 'other')", ["bare"]),
        ("'2023-01-01' < at < 1800000000", ["book"]),
        ("  -1 <= price\n\tand price < 2", ["book"]),
        ("attributes['class'] == 'A' and lang == user['lang']", ["book"]),
    ],
)
def test_fields_and_missing_values(shop, text, expected):
    assert passing(shop, text) == expected


def test_masks_that_are_dropped_are_computed_again(shop, monkeypatch):
    monkeypatch.setattr(masks, "KEPT_MASKS", 2)
    builder = RequestBuilder(shop)

    assert [len(passing(shop, f"price < {limit % 4}", builder)) for limit in range(8)] == [0, 0, 1, 1] * 2


def test_an_unknown_viewer_has_no_attributes(shop):
    assert passing(shop, "lang == user.lang or lang != user.lang", user="stranger") == []


@pytest.mark.parametrize(
    ("text", "character", "cause"),
    [
        ("lang == 'ü' and prise < 5", 17, "Did you mean `price`?"),
        ("lang == de", 9, "A text goes in quotes"),
        ("  price = 5", 9, "Write `==`"),
        ("price <", 8, "not valid syntax"),
        ("adult or price < 'cheap'", 10, "`price` is a number and `'cheap'` is a text"),
        ("sizes == 'xl'", 1, "`sizes` is a list of texts"),
        ("price", 1, "not a flag"),
        ("price in [1, 'a']", 10, "only texts, or only numbers"),
        ("at > 'yesterday'", 6, "is not a time"),
        ("adult is True", 1, "has no `is`"),
        ("price == None", 10, "not allowed"),
        ("price + 1 > 2", 1, "not allowed"),
        ("open('x')", 1, "not allowed"),
        ("user.lang.upper == 'DE'", 1, "not allowed"),
        ("price < 1e999", 9, "at most"),
        ("adult # and price < 1", 7, "only within quotes"),
        ("_cost > 0", 1, "moderation only"),
        ("lang == user._ip", 9, "moderation only"),
        ("title == user.name", 10, "never written"),
        ("not " * 30 + "adult", 81, "nested"),
        (" or ".join(["adult"] * 51), 451, "over 50 comparisons"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_pointed_at(shop, text, character, cause):
    with pytest.raises(InvalidInput, match=f"^filter, character {character}: .*{re.escape(cause)}"):
        passing(shop, text)


PIECES = [
    *(
        "price",
        "lang",
        "sizes",
        "adult",
        "at",
        "id",
        "user",
        "attributes",
        "true",
        "None",
        "'de'",
        "1",
        "-1",
        "1e9",
        "1j",
    ),
    *("b''", "f'{x}'", "==", "in", "not", "and", "or", "is", "if", "else", "lambda", "for", ":=", "..."),
    *".[](){},:;'\"<=*#\\\0é\ud800\n",
]


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
@settings(max_examples=600, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map(" ".join)
    | st.builds(operator.mul, st.sampled_from(PIECES), st.integers(1, limits.FILTER_CHARACTERS)).map("{} 1".format)
    | st.text(min_size=1)
)
def test_any_text_is_a_mask_or_a_clear_refusal(shop, text):
    try:
        assert set(passing(shop, f"{text} or false")) <= {"book", "bare"}
    except InvalidInput as error:
        assert re.match(r"filter, character \d+: ", str(error))  # noqa: PT017
