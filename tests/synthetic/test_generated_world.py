import polars as pl
import pytest

from app.data.kinds import KINDS
from app.errors import InvalidInput
from app.files.batches import as_frame
from app.synthetic.world import FIRST_USER, generate

NOW = 1_800_000_000.0


def frames(users, seed=0):
    parts = {}
    for kind, columns in generate(users, seed, NOW):
        parts.setdefault(kind.name, []).append(as_frame(kind, columns))
    return {name: pl.concat(batches, how="diagonal") for name, batches in parts.items()}


@pytest.fixture(scope="module")
def world():
    return frames(1000)


@pytest.mark.parametrize("users", [20, 97, 2000])
def test_keys_are_distinct_and_references_are_known(users):
    world = frames(users)

    assert world.keys() >= {"items", "events", "edges", "memberships", "answers", "decisions", "scenarios"}
    assert len(world["users"]) == users
    for name, rows in world.items():
        assert not rows.select(set(KINDS[name].key) & set(rows.columns)).is_duplicated().any(), name
        for field in KINDS[name].references:
            if field.refers in world:
                assert set(rows[field.name].drop_nulls()) <= set(world[field.refers]["id"]), (name, field.name)


def test_the_seed_decides_the_world():
    first, again, other = frames(60, 1), frames(60, 1), frames(60, 2)

    assert all(first[name].equals(again[name]) for name in first)
    assert not first["ratings"].equals(other["ratings"])


def test_times_end_at_now(world):
    assert all(rows["at"].max() <= NOW for rows in world.values() if "at" in rows.columns)
    assert world["ratings"]["at"].max() > NOW - 3600


def test_the_first_user_has_a_history_of_liking_jazz(world):
    liked = (
        world["ratings"]
        .filter(pl.col("value") >= 4, user=FIRST_USER)
        .join(world["items"], left_on="item", right_on="id")
    )

    assert len(liked) >= 10
    assert liked["categories"].list.first().mode().to_list() == ["jazz"]
    assert FIRST_USER in world["memberships"]["user"]
    assert len(
        world["edges"].filter((pl.col("source") == FIRST_USER) | (pl.col("target") == FIRST_USER), kind="friend")
    )


def test_a_question_has_at_most_one_accepted_answer(world):
    assert world["answers"].filter("accepted")["question"].is_unique().all()


def test_judged_spammers_write_to_many_and_hear_from_few(world):
    for spammer in world["decisions"].filter(verdict="spam")["user"]:
        assert len(world["messages"].filter(sender=spammer)) > 8 * len(world["messages"].filter(recipient=spammer))


def test_friends_write_to_each_other_only_once_they_are_friends(world):
    friendships = world["edges"].filter(kind="friend").select("source", "target", made="at")
    letters = pl.concat(
        world["messages"].join(friendships, left_on=ends, right_on=["source", "target"])
        for ends in (["sender", "recipient"], ["recipient", "sender"])
    )

    assert len(letters) > len(friendships)
    assert (letters["at"] < letters["made"]).mean() < 0.001  # A stranger who was written to may become a friend.


def test_a_purchase_weighs_its_books_price():
    batches = [(kind.name, columns) for kind, columns in generate(50, 0, NOW)]
    books = next(columns for name, columns in batches if name == "items")
    purchases = next(columns for name, columns in batches if name == "events" and "weight" in columns)
    prices = {book: attributes["price"] for book, attributes in zip(books["id"], books["attributes"], strict=True)}

    assert list(purchases["weight"]) == [prices[book] for book in purchases["item"]]


def test_a_post_is_liked_after_it_is_written_and_in_a_club_by_its_members(world):
    likes = world["events"].filter(kind="like").join(world["items"], left_on="item", right_on="id", suffix="_posted")
    in_clubs = likes.drop_nulls("community")

    assert (likes["at"] > likes["at_posted"]).all()
    assert len(in_clubs.join(world["memberships"], on=["user", "community"])) == len(in_clubs) > 100


def test_too_small_a_world_is_refused():
    with pytest.raises(InvalidInput, match="at least 20"):
        frames(5)
