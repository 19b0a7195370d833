from app.data.event_kinds import DISLIKE, IMPRESSION, INTEREST, NONE, UNDO
from tests.worlds import make_world, write


def test_a_kind_goes_by_its_name_in_any_spelling():
    semantics = make_world().semantics

    assert {semantics.of(name) for name in ("not_interested", "Not Interested", "thumbs-down")} == {
        (DISLIKE, True, False)
    }
    assert [semantics.of(name).meaning for name in ("SKIP", "unlike", "removeFromCart")] == [IMPRESSION, UNDO, NONE]
    assert [semantics.of(name).public for name in ("Like", "view", "comment")] == [True, False, False]
    assert semantics.ratings == semantics.tags == semantics.comments == (INTEREST, True, True)


def test_a_declaration_changes_only_what_it_gives_and_holds_at_once():
    world = make_world(events=[{"user": "u", "item": "i", "kind": "Page View"}])
    semantics, version = world.semantics, world.semantics.version

    write(world, "event_kinds", {"id": "page_view", "consumes": False}, {"id": "rating", "public": False})
    write(world, "event_kinds", {"id": "meh", "meaning": "dislike"})
    write(world, "events", {"user": "u", "item": "i", "kind": "meh"}, {"user": "u", "item": "i", "kind": "like"})

    kinds = world.terms.numbers(["Page View", "meh", "like"])
    assert semantics.meaning[kinds].tolist() == [INTEREST, DISLIKE, INTEREST]
    assert semantics.consumes[kinds].tolist() == [False, True, True]
    assert semantics.public[kinds].tolist() == semantics.like[kinds].tolist() == [False, False, True]
    assert semantics.ratings == (INTEREST, True, False)
    assert semantics.version > version
