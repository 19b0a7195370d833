"""Storing attributes and vectors."""

import pytest

from app import limits
from app.data.attributes import attribute_types, attributes_of
from app.data.kinds import ITEMS
from app.data.vectors import vector_length, vectors_of


def item(id_="a", **attributes):
    return {"id": id_, "attributes": attributes}


def refusal(service, *records):
    reply = service.http.post("/v1/items", json=records)
    assert reply.status_code == 422
    return reply.json()["detail"]


def test_attributes_merge_key_by_key_and_a_name_stays_known(kith):
    kith.write("items", item(price=5, sizes=["s"], größe="M"), item(sale=True, unset=None))
    kith.write("items", item(price=7.5, sizes=None), {"id": "a", "title": "Shirt"})

    world, merged = kith.runtime.state.world, {"price": 7.5, "größe": "M", "sale": True}
    assert kith.get("items/a")["attributes"] == attributes_of(world.items, [0])[0] == merged
    assert attribute_types(world, ITEMS) == {"price": "number", "sizes": "list", "größe": "text", "sale": "flag"}


def test_the_first_write_fixes_a_type_and_a_refused_one_fixes_none(kith):
    kith.write("items", item(price=5))

    assert "first written as a number" in refusal(kith, item("b", colour=1), item("c", price="5"))
    assert kith.write("items", item("b", colour="red"))["written"] == 1
    assert kith.write("users", item(price="high"))["written"] == 1


def test_what_is_not_flat_or_is_past_a_limit_is_refused_by_name(kith):
    many = {f"a{k}": 1 for k in range(limits.ATTRIBUTES)}
    kith.write("items", item(**many))
    causes = {
        "`deep` should be": {"deep": {"a": 1}},
        "`sizes` should be": {"sizes": [1]},
        "`price` should be a number within": {"price": 1e300},
        "'unit price' is no attribute's name": {"unit price": 1},
        "`title` is a field": {"title": "x"},
        "bytes": {"note": "x" * limits.ATTRIBUTE_BYTES},
        "with those that are stored": {"one_more": 1},
    }
    for cause, attributes in causes.items():
        assert cause in refusal(kith, {"id": "a", "attributes": attributes})
    names = range(limits.ATTRIBUTE_NAMES)
    assert "names already" in refusal(kith, *(item(f"i{k}", **{f"n{k}": 1}) for k in names))


def test_vectors_have_one_length_until_they_are_cleared(kith):
    kith.write("items", {"id": "a", "vector": [0.1, -2, 3e-5]}, {"id": "b"})
    assert [row["vector"] for row in kith.everything("items")] == [[0.1, -2, 3e-5], None]
    assert vectors_of(kith.runtime.state.world.items, [1, 0]).ravel() == pytest.approx([0, 0, 0, 0.1, -2, 3e-5])
    assert "DELETE /v1/vectors" in refusal(kith, {"id": "b", "vector": [1, 2]})

    assert kith.call("DELETE", "vectors") == {"deleted": 1}

    kith.write("items", {"id": "b", "vector": [1, 2]})
    assert [row["vector"] for row in kith.everything("items")] == [None, [1, 2]]
    assert vector_length(kith.runtime.state.world) == 2
